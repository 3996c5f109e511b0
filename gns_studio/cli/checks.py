"""What `doctor` checks. Each check imports what it needs, as any of that may be missing."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module, metadata
from pathlib import Path

from gns_studio import system
from gns_studio.errors import GNSError

MEND_FIRST = "Mend the packages that failed first."
_REINSTALL = "Install GNS Studio again: `pip install --force-reinstall --no-deps` with its wheel or git URL."
_CPU_TORCH = " (on Linux without a GPU, add --index-url https://download.pytorch.org/whl/cpu)"
_MODULES = {
    "arviz-stats": "arviz_stats.base.array",
    "dask": "distributed",
    "matplotlib": "matplotlib.figure",
    "pillow": "PIL.Image",
    "pyqtgraph": "",  # It needs Qt's system libraries, so the display's check loads it.
    "PySide6-Essentials": "PySide6",
    "scikit-image": "skimage.morphology",
    "scipy": "scipy.ndimage",
}
"""What to import, where a package's name is not its module's or would load too little of it."""
_DISPLAY_SECONDS = 60


@dataclass(frozen=True)
class Finding:
    """A line of `doctor --json`."""

    check: str
    ok: bool
    required: bool
    detail: str
    remedy: str | None = None


class Lacking(Exception):
    """What is wrong and, if the check's usual remedy would not do, another."""


@dataclass(frozen=True)
class Check:
    name: str
    required: bool
    look: Callable[[], str]
    """Describes what it found, or raises."""
    remedy: str

    def run(self) -> Finding:
        try:
            return Finding(self.name, True, self.required, self.look())
        except Lacking as lack:
            return self.failed(*lack.args)
        except ImportError as error:
            return self.failed(f"It could not be checked ({_told(error)}).", MEND_FIRST)
        except Exception as error:  # A broken library can raise anything.
            return self.failed(f"{_told(error)}.")

    def failed(self, detail: str, remedy: str = "") -> Finding:
        return Finding(self.name, False, self.required, detail, remedy or self.remedy)


def all_checks(omniglot: Path | None) -> list[Check]:
    def folder(kind: str, variable: str, loss: str) -> Check:
        elsewhere = f", or set {variable} to another" * linux
        return Check(f"{kind} folder", False, partial(_folder, kind), f"{loss}. Make it writable{elsewhere}.")

    linux = sys.platform == "linux"
    screen = "a desktop or `ssh -X`" if linux else "a desktop"
    dask = f"Only --scheduler needs it. {_pip('dask[distributed]')}"
    data = "Training and experiments need it. Run `gns-studio data`, or point --data at your copy."
    gpu = "Only `train --device` can use one. It needs a driver and a GPU build of torch: https://pytorch.org"
    return [
        Check("Python", True, _python, "Install Python 3.11 or newer, and GNS Studio in an environment made with it."),
        Check("GNS Studio", True, _program, _REINSTALL),
        *_packages(),
        Check("weights", True, _weights, f"{_REINSTALL} In a checkout: git restore models"),
        Check("kernel cache", False, _kernel_cache, "Set NUMBA_CACHE_DIR to a folder that you can write to."),
        Check("Qt libraries", False, _libraries, _REINSTALL),
        Check("display", False, _display, f"The window needs {screen}. The other commands work without."),
        folder("cache", "XDG_CACHE_HOME", "Omniglot is kept there, and batches resume from it"),
        folder("config", "XDG_CONFIG_HOME", "The window's settings are kept there"),
        folder("recovery", "XDG_STATE_HOME", "Unsaved work is autosaved there"),
        Check("Omniglot", False, partial(_omniglot, omniglot), data),
        Check("dask", False, partial(_package, "dask", "", dask), dask),
        Check("GPU", False, _gpu, gpu),
    ]


def _packages() -> Iterator[Check]:
    """Those that the installed program declares."""
    with suppress(metadata.PackageNotFoundError):  # The check of the program says so.
        yield from (_package_check(each, True, _pip(each)) for each in system.requirements())
        yield from (_package_check(each, False, system.extra_advice()) for each in system.requirements("gui"))


def _package_check(requirement: str, required: bool, fetch: str) -> Check:
    name, _, oldest = requirement.partition(">=")
    name = next((known for known in _MODULES if known.lower() == name.lower()), name)
    mend = fetch
    with suppress(Lacking):  # The same version, which its neighbours are known to accept.
        mend = _pip(f"{name}=={_version(name)}", "--force-reinstall --no-deps ")
    return Check(name, required, partial(_package, name, oldest, fetch), mend)


def _pip(requirement: str, options: str = "") -> str:
    return system.pip_advice(requirement, options=options) + _CPU_TORCH * requirement.startswith("torch")


def _python() -> str:
    found = f"{platform.python_version()} on {platform.system()} {platform.machine()}, at {sys.executable}"
    if sys.version_info < (3, 11):  # noqa: UP036
        raise Lacking(f"{found} is too old.")
    return found


def _program() -> str:
    from gns_studio.paths import RESOURCES

    for name in ("examples.jsonl", "guide.html", "icon.svg", "qt-libraries.txt"):
        (RESOURCES / name).read_bytes()
    return f"{_version('gns-studio')}, in {Path(__file__).parents[1]}"


def _version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        raise Lacking("Not installed.") from None


def _package(name: str, oldest: str, fetch: str) -> str:
    """`fetch` says how to install it, with whatever it depends on."""
    version = _version(name)
    if _release(version) < _release(oldest):
        raise Lacking(f"{version} is older than {oldest}.", fetch)
    try:
        if module := _MODULES.get(name, name.replace("-", "_")):
            import_module(module)
    except Exception as error:
        needs_another = isinstance(error, ModuleNotFoundError) and not module.startswith(str(error.name))
        raise Lacking(f"{version} does not load ({_told(error)}).", fetch if needs_another else "") from error
    return version


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _weights() -> str:
    """Whole files, so that torch is not needed and their headers are covered too."""
    from gns_studio.paths import RESOURCES, SHIPPED_WEIGHTS

    rows = (RESOURCES / "weights.sha256").read_text(encoding="utf-8").splitlines()
    folder, faults = SHIPPED_WEIGHTS.parent, []
    for digest, name in map(str.split, rows):
        if not (folder / name).is_file():
            faults.append(f"{name} is missing")
        elif hashlib.sha256((folder / name).read_bytes()).hexdigest() != digest:
            faults.append(f"{name} does not match its checksum")
    if faults:
        raise Lacking(f"In {folder}, {', and '.join(faults)}.")
    return f"{len(rows)} files match their checksums, in {folder}"


def _kernel_cache() -> str:
    from gns_studio.core.compiled import cache_folders

    import_module("gns_studio.inference.matching.ranking")  # For the kernels that it imports.
    if None in cache_folders:
        raise Lacking("No folder can keep the kernels, so every launch compiles them.")
    folders = sorted(filter(None, cache_folders))
    for folder in folders:
        _try_writing(folder)
    import_module("gns_studio.api.warming").compile_kernels()
    return f"Compiled, under {os.path.commonpath(folders)}"


def _libraries() -> str:
    if missing := system.missing_libraries():
        raise Lacking(f"The window needs {', '.join(missing)}.", system.system_advice())
    return "None is missing"


def _display() -> str:
    """As the window does it, and in a process of its own, since Qt ends the one in which it fails."""
    code = "from gns_studio.gui.app import describe_screen; print(describe_screen())"
    ran = subprocess.run(
        [sys.executable, "-P", "-c", code], capture_output=True, text=True, errors="replace", timeout=_DISPLAY_SECONDS
    )
    if not ran.returncode:
        return ran.stdout.strip()
    last = "".join(ran.stderr.strip().splitlines()[-1:])
    if not last.startswith("Error: "):
        raise Lacking(f"The window does not load ({last or ran.returncode}).", "Mend the packages and libraries first.")
    problem, _, remedy = last.removeprefix("Error: ").partition(". ")
    raise Lacking(f"{problem}.", "" if "doctor" in remedy else remedy)


def _folder(kind: str) -> str:
    from gns_studio.paths import omniglot_cache, preferences_file, recovery_folder

    folders = {"cache": omniglot_cache().parent, "config": preferences_file().parent, "recovery": recovery_folder()}
    _try_writing(folders[kind])
    return str(folders[kind])


def _try_writing(folder: Path) -> None:
    """It leaves nothing behind, so a folder that is yet to be made is judged by the nearest above it."""
    from gns_studio.core.atomic import check_writable

    try:
        check_writable(folder / "probe")
    except OSError as error:
        raise Lacking(f"{folder} cannot be written ({error.strerror}).") from error
    # A run under sudo leaves these behind.
    if barred := [path for path in folder.glob("*/") if not os.access(path, os.W_OK)]:
        raise Lacking(f"{barred[0]} cannot be written.")


def _omniglot(root: Path | None) -> str:
    from gns_studio.domains.characters.episodes import official_runs
    from gns_studio.domains.characters.omniglot import Omniglot
    from gns_studio.paths import omniglot_cache

    root = root or omniglot_cache()
    try:
        background, evaluation = (len(Omniglot(root, split).drawn_items()) for split in ("background", "evaluation"))
        runs = len(official_runs(root))
    except GNSError as error:
        raise Lacking(str(error).partition(" Run `gns-studio data`")[0]) from error
    return f"{background:,} background and {evaluation:,} evaluation drawings, and {runs} one-shot runs, in {root}"


def _gpu() -> str:
    import torch

    if torch.cuda.is_available():
        return f"{torch.cuda.get_device_name()}, for `train --device cuda`"
    if torch.backends.mps.is_available():
        return "Apple's, for `train --device mps`"
    if shutil.which("nvidia-smi") and not torch.version.cuda:
        raise Lacking("NVIDIA's driver is installed, but this is the CPU build of torch.")
    raise Lacking("torch finds none.")


def _told(error: Exception) -> str:
    return (str(error).strip().partition("\n")[0] or type(error).__name__).removesuffix(".")
