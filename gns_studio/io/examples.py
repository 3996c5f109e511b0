"""The example drawings that ship with the program."""

import json

from gns_studio.core.geometry import Drawing
from gns_studio.io.strokes.json_lines import drawing_in
from gns_studio.paths import RESOURCES


def example_drawings(doodles: bool = False) -> dict[str, Drawing]:
    lines = (RESOURCES / "examples.jsonl").read_text(encoding="utf-8").splitlines()
    return {each["name"]: drawing_in(each) for each in map(json.loads, lines) if each.get("doodle", False) == doodles}
