"""Names of files: their order, their stray bytes, and new ones that clash with none."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable


class Distinct:
    """Gives out names that differ even where case and composition do not count, as on macOS and Windows."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._uses = Counter(map(_folded, reserved))

    def __call__(self, wanted: str) -> str:
        name = wanted
        while self._uses[_folded(name)]:
            self._uses[_folded(wanted)] += 1
            name = f"{wanted} ({self._uses[_folded(wanted)]})"
        self._uses[_folded(name)] += 1
        return name


def natural_order(name: str) -> list[str | int]:
    """A key for sorting that ignores case, and puts 2 before 10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.casefold()))]


def printable(text: str) -> str:
    """File names and JSON can hold lone surrogates, which no terminal or file will take."""
    return text.encode(errors="replace").decode()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name.upper().casefold())


def label_of(name: str) -> str:
    """macOS stores an accent apart from its letter, and a file's name can hold bytes that are not text."""
    return unicodedata.normalize("NFC", printable(name))
