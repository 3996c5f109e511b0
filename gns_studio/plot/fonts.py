"""Find installed fonts for names in scripts that matplotlib's own font lacks."""

from functools import cache

from matplotlib.font_manager import FontProperties, fontManager, get_font

_OWN = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """matplotlib takes each character from the first of these that has it."""
    found = (_family_with(character) for character in text if not character.isascii())
    return ["sans-serif", *dict.fromkeys(family for family in found if family not in (None, _OWN))]


@cache
def _family_with(character: str) -> str | None:
    return next((family for family in _families() if ord(character) in _characters(family)), None)


@cache
def _families() -> list[str]:
    """Those with a regular face, sans first. Last Resort has only a box for each script, and matplotlib adds it."""
    regular = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    named = (name for name in regular if "lastresort" not in name.replace(" ", "").lower())
    return sorted(named, key=lambda name: (name != _OWN, "Sans" not in name, "Mono" in name, name))


@cache
def _characters(family: str) -> frozenset[int]:
    return frozenset(get_font(fontManager.findfont(FontProperties(family=[family]))).get_charmap())
