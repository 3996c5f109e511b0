"""The system libraries that Qt needs on Linux. This module imports no Qt, so it works where they are missing."""

import ctypes
import sys

from gns_studio.paths import RESOURCES


def missing_libraries() -> dict[str, str]:
    """Those that do not load, each with its Debian package."""
    if sys.platform != "linux":
        return {}
    rows = (RESOURCES / "qt-libraries.txt").read_text(encoding="utf-8").splitlines()
    packages = dict(row.split() for row in rows if not row.startswith("#"))
    return {library: package for library, package in packages.items() if not _loads(library)}


def libraries_advice() -> str:
    if missing := missing_libraries():
        return f"Install Qt's system libraries. On Debian or Ubuntu: sudo apt-get install {' '.join(missing.values())}"
    return "Run `gns-studio doctor` to see what is missing."


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
