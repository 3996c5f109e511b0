"""Characters as an experiment or another program takes them: as strokes, or as Omniglot's images."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from PIL import Image, PngImagePlugin

from gns_studio import core
from gns_studio.core.geometry import FRAME, Drawing, resample
from gns_studio.io.strokes.json_lines import json_line
from gns_studio.io.strokes.omniglot_text import omniglot_text
from gns_studio.plot.products import Focus
from gns_studio.plot.subjects import Reading, Subject, about

_DECIMALS = 3


def stroke_lines(subjects: Sequence[Subject]) -> Iterator[bytes]:
    for subject in subjects:
        made = {"provenance": asdict(subject.made)} if subject.made else {}
        line = json_line(_rounded(subject), name=subject.name, notes=subject.item.notes, **subject.fields(), **made)
        yield f"{line}\n".encode()


def stroke_text(subject: Subject) -> Iterator[bytes]:
    yield omniglot_text(_rounded(subject)).encode()


def stimulus(subject: Subject, focus: Focus) -> Iterator[bytes]:
    """Black on white, one bit deep: the strokes inked with the model's pen.

    A character's is the image that the model saw, unless a parse has been pinned or asked for.
    """
    seen, item = None, subject.item if isinstance(subject, Reading) else None
    if item and item.parsed and (focus.drawn or (focus.parse is None and not item.pinned)):
        seen = item.parsed.result.image
    frame = subject.made.frame if subject.made else FRAME
    image = core.render.bitmap([resample(path) for path in subject.drawing().paths], frame) if seen is None else seen
    file, metadata = io.BytesIO(), PngImagePlugin.PngInfo()
    shows = subject.fields() if seen is None else {"shows": "What the model saw"}
    shows.pop("source", None)  # An image may be published, and a path on the user's disk should not be.
    metadata.add_text("Comment", about([subject.made], **shows))
    Image.fromarray(~image).save(file, "PNG", pnginfo=metadata)
    yield file.getvalue()


def _rounded(subject: Subject) -> Drawing:
    drawing = subject.drawing()
    return replace(drawing, paths=tuple(path.round(_DECIMALS) for path in drawing.paths))
