"""Cut an SVG's styles down to the properties that decide what is drawn, in a form that svgelements reads rightly."""

import re
from collections.abc import Iterable

MAX_VALUE = 500
"""Characters kept of a value. Only embedded fonts and pictures are longer."""
_PROPERTIES = {
    *("display", "visibility", "opacity", "color", "transform", "fill", "fill-opacity"),
    *("stroke", "stroke-opacity", "stroke-width", "stroke-linecap"),
}
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)")
_SIMPLE_SELECTOR = re.compile(r"\*|[\w.#-]+")
"""svgelements matches a tag, a class or an id, and no combination of elements."""


def properties(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    values = ((key.strip().lower(), value.replace("!important", "").strip()) for key, value in pairs)
    return {key: value[:MAX_VALUE] for key, value in values if key in _PROPERTIES and value not in ("", "inherit")}


def declarations(text: str) -> dict[str, str]:
    return properties(each.partition(":")[::2] for each in _COMMENT.sub("", text).split(";"))


def joined(style: dict[str, str]) -> str:
    return "".join(f"{key}:{value};" for key, value in style.items())


def style_sheet(text: str) -> str:
    """One rule for each selector. Rules inside `@media` and its like are left out."""
    rules: dict[str, dict[str, str]] = {}
    depth = 0
    for block in _COMMENT.sub("", text).split("}"):
        depth += block.count("{")
        selectors, _, body = block.partition("{")
        if depth == 1 and (style := declarations(body)):
            for selector in map(str.strip, selectors.rpartition(";")[2].split(",")):
                if _SIMPLE_SELECTOR.fullmatch(selector):
                    rules.setdefault(selector, {}).update(style)
        depth = max(depth - 1, 0)
    return "\n".join(f"{selector}{{{joined(style)}}}" for selector, style in rules.items())
