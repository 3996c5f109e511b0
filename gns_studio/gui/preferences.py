"""What the window keeps between launches. Whatever is missing or damaged takes its default."""

from functools import cache
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSettings

from gns_studio.paths import omniglot_cache, preferences_file

_Value = TypeVar("_Value")


def recall(name: str, default: _Value) -> _Value:
    settings = _settings(preferences_file())
    settings.sync()  # Another window may have written.
    value = settings.value(name)
    if isinstance(default, list) and isinstance(value, str):  # A list of one is written like its element.
        value = [value]
    texts = value if isinstance(value, list) else [value] * isinstance(value, str)
    sound = all(isinstance(text, str) and text and "\0" not in text for text in texts)
    return value if sound and isinstance(value, type(default)) else default


def remember(name: str, value: object) -> None:
    settings = _settings(preferences_file())
    settings.setValue(name, value)
    settings.sync()


def omniglot_folder() -> Path:
    return Path(recall("omniglot", str(omniglot_cache())))


@cache
def _settings(path: Path) -> QSettings:
    """One that lives on keeps its values even if the file cannot be written."""
    return QSettings(str(path), QSettings.Format.IniFormat)
