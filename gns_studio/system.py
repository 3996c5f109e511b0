"""What the window needs, and how to get it. This module imports no Qt, so it works where that is missing."""

import ctypes
import sys
from importlib import metadata
from importlib.util import find_spec


def pip_advice(*requirements: str, options: str = "") -> str:
    """Through this Python, as the `pip` on the path may be another's."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"Run: {python} -m pip install {options}" + " ".join(f'"{each}"' for each in requirements)


def requirements(extra: str = "") -> list[str]:
    """Those of an extra, or else those of every installation."""
    declared = (each.partition(";") for each in metadata.requires("gns-studio") or ())
    return [requirement.strip() for requirement, _, marker in declared if (extra in marker if extra else not marker)]


def missing_libraries() -> dict[str, str]:
    """The system libraries that Qt needs on Linux and that do not load, each with its Debian package."""
    from gns_studio.paths import RESOURCES

    if sys.platform != "linux":
        return {}
    rows = (RESOURCES / "qt-libraries.txt").read_text(encoding="utf-8").splitlines()
    packages = dict(row.split() for row in rows if not row.startswith("#"))
    return {library: package for library, package in packages.items() if not _loads(library)}


def libraries_advice() -> str:
    """For a window that does not load."""
    if not (find_spec("PySide6") and find_spec("pyqtgraph")):
        return extra_advice()
    return system_advice() if missing_libraries() else "Run `gns-studio doctor` to see what is missing."


def extra_advice() -> str:
    """It names the packages, because pip cannot find GNS Studio by its own name."""
    return f"The window needs the `gui` extra. {pip_advice(*requirements('gui'))}"


def system_advice() -> str:
    packages = " ".join(missing_libraries().values())
    return f"Install Qt's system libraries. On Debian or Ubuntu: sudo apt-get install {packages}"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
