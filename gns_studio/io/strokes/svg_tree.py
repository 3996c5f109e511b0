"""Parse an SVG into a tree that is safe to draw: bounded in size, with no link to another file, and no CSS left."""

import base64
import io
import re
import warnings
from contextlib import suppress
from functools import cache
from itertools import count, islice
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import cssselect2
import tinycss2
from PIL import Image

from gns_studio.errors import InputError
from gns_studio.io.pictures.decoding import MAX_PIXELS
from gns_studio.settings import MAX_TEXT_BYTES

MAX_ELEMENTS = 10_000
MAX_DEPTH = 100
MAX_TOKENS = 200_000
"""Numbers and commands in all paths and transforms."""
TOO_COMPLEX = "The SVG is too complex for one character or page. Export fewer characters, or export it as PNG."
TOKEN = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|[MmZzLlHhVvCcSsQqTtAa]", re.ASCII)
_MAX_SHEET, _MAX_INLINE, _MAX_VALUE = 100_000, 2_000_000, 500
"""Characters of CSS, without embedded fonts."""
_MAX_STEPS = 2_000_000
_EMBEDDED = re.compile(r"""data:[^"')]*+""")
_REFERENCE = re.compile(r"""url\(\s*+["']?(#[^"'()\s]++)""")
_CHART = """
[id^="matplotlib.axis"], [id^=legend_], [id^=axes_] > [id^=patch_]:not(:first-child) > :not([clip-path]),
[id^=axes_]:has([clip-path]) > [id^=text_], [id^=axes_]:has([clip-path]) ~ [id^=text_] {display: none}
"""
"""What matplotlib puts round a plot: ticks, grid, legend, spines and titles."""


def parsed_svg(data: bytes) -> tuple[Element, dict[str, Element], int]:
    """The root, the elements by their `#id`, and how many numbers and commands it takes to draw."""
    root = _parsed(data)
    if root.tag != "svg":
        raise InputError(f"This is not an SVG: it begins with <{root.tag[:40]}>, not <svg>.")
    targets = {f"#{each.get('id')}": each for each in reversed(list(root.iter())) if each.get("id")}
    try:
        _apply_styles(root)
    except (RecursionError, SyntaxError) as error:  # cssselect2 compiles each selector to Python.
        raise InputError(TOO_COMPLEX) from error
    _cut_links(root)
    return root, targets, _tokens(root, targets)


def _parsed(data: bytes) -> Element:
    """Namespace prefixes are dropped, so that a snippet reads without their declarations."""
    builder, parser, ampersands, elements = TreeBuilder(), expat.ParserCreate(), data.count(b"&"), count(1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        if next(elements) > MAX_ELEMENTS:
            raise InputError(TOO_COMPLEX)
        named = {"href" if key.endswith(":href") else key: text for key, text in attributes.items() if key != "xmlns"}
        builder.start(tag.rpartition(":")[2], {key: text for key, text in named.items() if ":" not in key})

    def declare(name: str, is_parameter: bool, text: str | None, *others: str | None) -> None:
        # Illustrator declares a few short entities, so they cannot all be refused.
        if text is None or "&" in text or len(text) * ampersands > MAX_TEXT_BYTES:
            raise InputError("The SVG declares entities that nest, are huge or lie in other files. Save a plain SVG.")

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EntityDeclHandler = start, declare
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    try:
        parser.Parse(data.removeprefix(b"\xef\xbb\xbf").lstrip(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # The last two are for an unknown encoding.
        raise InputError(f"The SVG is damaged or cut short ({error}).") from error
    return builder.close()


def _apply_styles(root: Element) -> None:
    """Write what cssselect2's cascade gives each element into its attributes."""
    sheet = _EMBEDDED.sub("", "\n".join(each.text or "" for each in root.iter("style")))
    if len(sheet) > _MAX_SHEET or sum(map(len, {each.get("style", "") for each in root.iter()})) > _MAX_INLINE:
        raise InputError(TOO_COMPLEX)
    matcher, inline, spent = cssselect2.Matcher(), cache(_declarations), 0

    def spend(steps: int) -> None:
        nonlocal spent
        spent += steps
        if spent > _MAX_STEPS:
            raise InputError(TOO_COMPLEX)

    class Counted(cssselect2.ElementWrapper):  # type: ignore[misc]
        def __getattribute__(self, name: str) -> Any:
            spend(1)  # A selector such as `a g g g g g` takes exponential time.
            return object.__getattribute__(self, name)

    for rule in tinycss2.parse_stylesheet(_CHART + sheet):
        if rule.type == "qualified-rule" and (declared := _declarations(rule.content)):
            with suppress(cssselect2.SelectorError):  # A viewer skips such a rule too.
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, declared)
    styles = {}
    for each in Counted.from_xml_root(root).iter_subtree():
        found = [one for *_, pseudo, declared in matcher.match(each) if not pseudo for one in declared]
        found += inline(each.etree_element.get("style", ""))
        spend(len(found) + len(matcher.other_selectors))
        styles[each.etree_element] = {name: value for _, name, value in sorted(found, key=lambda one: one[0])}
    for element, style in styles.items():
        element.attrib |= style
        # A filter is an effect on the ink, and may cost any time.
        for name in ("style", "class", "filter"):
            element.attrib.pop(name, None)
        element.text = element.tail = None


def _declarations(css: Any) -> list[tuple[bool, str, str]]:
    """Whether each is important, its name and its value."""
    return [
        (each.important, each.lower_name, value)
        for each in tinycss2.parse_blocks_contents(css)
        if each.type == "declaration" and re.fullmatch(r"(?:--)?(?!xml)[a-z][-\w]*", each.lower_name, re.ASCII)
        if (value := tinycss2.serialize(part for part in each.value if part.type != "comment").strip())
        if len(value) <= _MAX_VALUE
    ]


def _cut_links(root: Element) -> None:
    """resvg would open any file that an image names. Only embedded bitmaps, and links within the file, are kept."""
    pixels = 0
    for element in root.iter():
        link = element.attrib.pop("href", "").strip()
        if element.tag not in ("image", "feImage") and link.startswith("#"):
            element.set("href", link)
        elif element.tag == "image" and link.startswith("data:"):
            with suppress(OSError, ValueError, Image.DecompressionBombError), warnings.catch_warnings(action="ignore"):
                data = base64.b64decode(link.partition(",")[2])
                image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"])
                pixels += image.width * image.height
                kind = str(image.format).lower().replace("mpo", "jpeg")
                element.attrib = {"width": str(image.width), "height": str(image.height)} | element.attrib
                element.set("pixels", str(max(image.size)))
                element.set("href", f"data:image/{kind};base64,{base64.b64encode(data).decode()}")
    if pixels > MAX_PIXELS // 4:
        raise InputError(TOO_COMPLEX)


def _tokens(root: Element, targets: dict[str, Element]) -> int:
    """Count what is drawn against the limits, again for each use of it, of its mask, its clip or its pattern."""
    sizes: dict[Element, tuple[int, int, int, int]] = {}

    def size(element: Element, depth: int) -> tuple[int, int, int, int]:
        """Its levels, elements, tokens and characters."""
        if element not in sizes and depth <= MAX_DEPTH:
            texts = [text for key, text in element.items() if key != "href"]
            links = [element.get("href", ""), *(link for text in texts for link in _REFERENCE.findall(text))]
            parts = [size(each, depth + 1) for each in (*element, *(targets[to] for to in links if to in targets))]
            levels, elements, tokens, characters = zip((0, 0, 0, 0), *parts, strict=True)
            numbers = TOKEN.finditer(" ".join(element.get(key, "") for key in ("d", "points", "transform")))
            sizes[element] = (
                1 + max(levels),
                1 + sum(elements),
                sum(1 for _ in islice(numbers, MAX_TOKENS + 1)) + sum(tokens),
                sum(len(key) + len(text) for key, text in element.items()) + sum(characters),
            )
        if element not in sizes or sizes[element][0] > MAX_DEPTH:
            raise InputError("The SVG is nested too deeply, or has a part that refers to itself.")
        _, in_all, counted, length = sizes[element]
        if in_all > 3 * MAX_ELEMENTS or counted > MAX_TOKENS or length > 3 * MAX_TEXT_BYTES:
            raise InputError(TOO_COMPLEX)
        return sizes[element]

    return size(root, 0)[2]
