"""Render SVG with resvg, in a process of its own: nothing else can stop a file that takes too much time or memory."""

import io
import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from subprocess import PIPE, Popen, TimeoutExpired
from tempfile import TemporaryFile
from xml.etree.ElementTree import Element, tostring

import numpy as np
import psutil
import resvg_py
from PIL import Image

from gns_studio.core.geometry import Floats, Points
from gns_studio.errors import InputError
from gns_studio.io.strokes.svg_tree import TOO_COMPLEX

MAX_SECONDS, MAX_BYTES = 10.0, 10**9
_PROGRAM = """
import json, sys
job = json.load(sys.stdin)
sys.path.insert(0, job["library"])
from resvg_py import svg_to_bytes
for sheet in job["sheets"]:
    png = svg_to_bytes(job["svg"], style_sheet=sheet, background=job["background"], skip_system_fonts=True, dpi=96)
    print(png.hex())
"""


@dataclass(frozen=True, eq=False)
class View:
    """A part of a page, as pixels."""

    corner: Points
    pixel: float
    """Its side, in the page's units."""
    size: tuple[int, int]

    @classmethod
    def of(cls, box: Points, side: float) -> "View":
        pixel = float(np.ptp(box, axis=0).max()) / side
        width, height = np.maximum((np.ptp(box, axis=0) / pixel).round(), 1).astype(int).tolist()
        return cls(box[0], pixel, (width, height))

    def at(self, image: np.ndarray, points: Points) -> np.ndarray:
        x, y = ((points - self.corner) / self.pixel).clip(0, np.subtract(self.size, 1)).astype(int).T
        return image[y, x]


def renderings(content: Element, view: View, backdrop: Floats, sheets: Sequence[str] = ("",)) -> Iterator[np.ndarray]:
    """As uint8 RGB, once under each style sheet."""
    box = " ".join(map(str, [*view.corner, *np.multiply(view.size, view.pixel)]))
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=box)
    root.attrib |= {"width": str(view.size[0]), "height": str(view.size[1])}
    root.append(content)
    job = {"svg": tostring(root, "unicode"), "sheets": sheets, "library": f"{resvg_py.__path__[0]}/.."}
    job["background"] = "rgb({:.0f},{:.0f},{:.0f})".format(*255 * backdrop)
    return (np.asarray(Image.open(io.BytesIO(bytes.fromhex(each))).convert("RGB")) for each in _output(job).split())


def _output(job: object) -> str:
    with TemporaryFile() as file:
        file.write(json.dumps(job).encode())
        file.seek(0)
        command, deadline = [sys.executable, "-I", "-S", "-c", _PROGRAM], time.monotonic() + MAX_SECONDS
        with Popen(command, stdin=file, stdout=PIPE, stderr=PIPE, text=True, errors="replace") as child:
            try:
                while time.monotonic() < deadline and _memory(child.pid) < MAX_BYTES:
                    with suppress(TimeoutExpired):
                        output, complaint = child.communicate(timeout=0.1)
                        if child.returncode:
                            cause = complaint.strip().partition("\nValueError: ")[2][:200] or "it is too large"
                            raise InputError(f"The SVG cannot be drawn: {cause}. Export it as PNG.")
                        return output
            finally:
                child.kill()
    raise InputError(TOO_COMPLEX)


def _memory(pid: int) -> int:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return sum(each.memory_info().rss for each in (process, *process.children()))  # Windows has a launcher.
    return 0


def as_png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=3)
    return file.getvalue()
