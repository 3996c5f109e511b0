"""The system libraries that Qt needs on Linux. This module imports no Qt, so it works where they are missing."""

from gns_studio.paths import RESOURCES


def libraries_advice() -> str:
    rows = (RESOURCES / "qt-libraries.txt").read_text(encoding="utf-8").splitlines()
    packages = " ".join(row.split()[1] for row in rows if not row.startswith("#"))
    return f"A system library is probably missing. On Debian or Ubuntu, run: sudo apt-get install {packages}"
