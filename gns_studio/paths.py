"""Where the program's own files are."""

from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries models/ and resources/ inside the package; a checkout has them beside it.
_SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

SHIPPED_WEIGHTS = _SHIPPED / "models" / "gns.safetensors"
MODELS = {"characters": SHIPPED_WEIGHTS, "doodles": _SHIPPED / "models" / "doodles.safetensors"}
SHIPPED_EMBEDDING = _SHIPPED / "models" / "embedding.safetensors"
RESOURCES = _SHIPPED / "resources"


def shipped_prior(kind: str) -> Path:
    return _SHIPPED / "models" / f"{kind}.safetensors"


def omniglot_cache() -> Path:
    """The folder that `gns-studio data` fills, and that commands read without `--data`."""
    return platformdirs.user_cache_path("gns-studio", appauthor=False) / "omniglot"


def batches_folder() -> Path:
    """Where an unfinished batch keeps its results."""
    return platformdirs.user_cache_path("gns-studio", appauthor=False) / "batches"


def neighbours_folder() -> Path:
    """Where the training drawings are kept as vectors, to find the nearest."""
    return platformdirs.user_cache_path("gns-studio", appauthor=False) / "neighbours"


def recovery_folder() -> Path:
    """Where each window autosaves its unsaved work."""
    return platformdirs.user_state_path("gns-studio", appauthor=False) / "recovery"


def preferences_file() -> Path:
    return platformdirs.user_config_path("gns-studio", appauthor=False) / "window.ini"
