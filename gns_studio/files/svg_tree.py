"""Reduce an SVG to the plain, bounded part of it that draws.

svgelements expands `<use>` without limit, draws the insides of symbols, markers and masks, lets `x` and `width` be
inherited, and stops without a word at a fault in a path. It is therefore given only what this module has vetted.
"""

import re
from itertools import islice
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers import expat

from gns_studio.errors import InputError
from gns_studio.files.strokes import MAX_TEXT_BYTES
from gns_studio.files.svg_style import MAX_VALUE, declarations, joined, properties, style_sheet

MAX_ELEMENTS = 2_000
MAX_DEPTH = 100
MAX_TOKENS = 50_000
"""Numbers and commands in all paths and transforms. svgelements gets through this many in under a second."""
_TOO_COMPLEX = "The SVG is too complex for one character. Export the character alone, or as PNG."
_GROUPS = {"g", "a", "switch", "use"}
_LENGTHS = {
    "svg": ("x", "y", "width", "height", "viewBox", "preserveAspectRatio"),
    "rect": ("x", "y", "width", "height", "rx", "ry"),
    "circle": ("cx", "cy", "r"),
    "ellipse": ("cx", "cy", "rx", "ry"),
    "line": ("x1", "y1", "x2", "y2"),
}
_DEFAULTS = {
    "svg": {"x": "0", "y": "0", "width": "100%", "height": "100%"},
    "rect": {"x": "0", "y": "0", "width": "0", "height": "0"},
    "circle": {"r": "0"},
}
_DRAWN = {*_GROUPS, *_LENGTHS, "path", "polyline", "polygon", "text", "image"}
_TOKEN = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|[MmZzLlHhVvCcSsQqTtAa]", re.ASCII)
_FAULT = re.compile(rf"(?:[\s,]++|{_TOKEN.pattern})*+(\S{{1,20}})", re.ASCII)


def plain_svg(data: bytes) -> bytes:
    root = _parsed(data)
    if root.tag != "svg":
        raise InputError(f"This is not an SVG: it begins with <{root.tag[:40]}>, not <svg>.")
    holder = Element("holder")
    _Copier(root).copy(root, holder, depth=0, inherited=0)
    plain = holder[0] if len(holder) else Element("svg")
    sheet = Element("style")
    sheet.text = style_sheet("".join(each.text or "" for each in root.iter("style")))
    plain.insert(0, sheet)  # svgelements applies a rule only to what follows it.
    return tostring(plain)


def _parsed(data: bytes) -> Element:
    """Namespace prefixes are dropped, so that a snippet reads without their declarations."""
    builder, parser, ampersands, elements = TreeBuilder(), expat.ParserCreate(), data.count(b"&"), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements
        elements += 1
        if elements > MAX_ELEMENTS:
            raise InputError(_TOO_COMPLEX)
        builder.start(tag.rpartition(":")[2], {key.removeprefix("xlink:"): text for key, text in attributes.items()})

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


class _Copier:
    """Copies what draws, with each `<use>` replaced by what it names, and counts it against the limits."""

    def __init__(self, root: Element) -> None:
        self._targets = {f"#{each.get('id')}": each for each in reversed(list(root.iter())) if each.get("id")}
        self._elements = self._tokens = self._characters = 0

    def copy(self, source: Element, parent: Element, depth: int, inherited: int) -> None:
        """`inherited` counts the tokens of the transforms above, which are parsed again for every element."""
        self._elements += 1
        self._characters += sum(len(text) for text in source.attrib.values())
        if depth > MAX_DEPTH:
            raise InputError("The SVG is nested too deeply, or has a <use> that refers to itself.")
        if self._elements > MAX_ELEMENTS or self._characters > MAX_TEXT_BYTES:
            raise InputError(_TOO_COMPLEX)
        plain, style = properties(source.attrib.items()), declarations(source.get("style", ""))
        if source.tag not in _DRAWN or (plain | style).get("display") == "none":
            return
        tag, children = source.tag, list(source)
        plain |= {"style": joined(style)} | {key: source.get(key, "")[:MAX_VALUE] for key in ("id", "class")}
        if tag == "use" or (tag == "svg" and depth and "viewBox" not in source.attrib):
            shift = f"translate({source.get('x', 0)}, {source.get('y', 0)})"
            tag, plain["transform"] = "g", f"{plain.get('transform', '')} {shift}"
            children = self._used(source) if source.tag == "use" else children
        elif tag == "path":
            plain["d"] = self._path(source.get("d", ""))
        elif tag in ("polyline", "polygon") and (points := source.get("points", "").strip()):
            tag, plain["d"] = "path", self._path(f"M{points}{'Z' if tag == 'polygon' else ''}")
        plain |= _DEFAULTS.get(tag, {})
        plain |= {key: source.attrib[key] for key in _LENGTHS.get(tag, ()) if source.get(key, "auto") != "auto"}
        inherited += len(self._counted((plain | style).get("transform", ""), inherited))
        copied = SubElement(parent, "g" if tag in _GROUPS else tag, plain)
        for child in children if copied.tag in ("g", "svg") else ():
            self.copy(child, copied, depth + 1, inherited)

    def _used(self, use: Element) -> list[Element]:
        link = use.get("href", "")
        if (target := self._targets.get(link)) is None:
            raise InputError(f"The SVG uses {link[:40]!r}, which is not in the file. Export it as PNG.")
        if target.tag not in ("symbol", "svg"):
            return [target]
        size = {key: use.attrib[key] for key in ("width", "height") if key in use.attrib}
        viewport = Element("svg", target.attrib | size)
        viewport.extend(target)
        return [viewport]

    def _path(self, commands: str) -> str:
        tokens = self._counted(commands)
        if fault := _FAULT.match(commands):
            raise InputError(f"A path in the SVG has {fault[1]!r} where a number or a command should be.")
        spaced = re.sub(r"\.(?!\d)", "", " ".join(tokens))  # svgelements stops at "5.", which SVG allows.
        return re.sub(r"[Zz](?= [^Mm])", "z m0 0", spaced)  # Drawing on after a close starts a new subpath.

    def _counted(self, text: str, extra: int = 0) -> list[str]:
        tokens = [match[0] for match in islice(_TOKEN.finditer(text), MAX_TOKENS + 1)]
        self._tokens += len(tokens) + extra
        if self._tokens > MAX_TOKENS:
            raise InputError(_TOO_COMPLEX)
        return tokens
