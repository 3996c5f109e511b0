"""The stroked paths of an SVG, in document order."""

import io

import numpy as np

from gns_studio.errors import InputError
from gns_studio.files.strokes import checked_drawing
from gns_studio.ink.drawing import Drawing


def read_svg(data: bytes) -> Drawing:
    import svgelements as se

    try:
        shapes = [each for each in se.SVG.parse(io.BytesIO(data)).elements() if isinstance(each, se.Shape)]
    except (SyntaxError, ValueError) as error:
        raise InputError(f"The SVG cannot be read: {error}.") from error
    stroked = (se.Path(shape) for shape in shapes if shape.stroke.value is not None)
    along = np.linspace(0, 1, 17)
    return checked_drawing(
        [
            np.concatenate([segment.npoint(along) for segment in subpath if not isinstance(segment, se.Move)])
            for path in stroked
            for subpath in path.as_subpaths()
            if len(subpath) > 1
        ]
    )
