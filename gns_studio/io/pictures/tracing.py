"""Recover the path of the pen from the ink that it left."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree
from skimage.measure import find_contours
from skimage.morphology import remove_small_holes

from gns_studio.core.centreline import Line, thinned, trace
from gns_studio.core.geometry import Drawing, Floats, Points, Transform, length, spaced
from gns_studio.errors import InputError

# Lengths are in pixels of the working picture, four to each of the model's.
_WORKING_EXTENT = 248
_BORDER = 6
_PINHOLE = 12
_MAX_SKELETON = 6000
"""Pixels of centre line: about 25 strokes across the whole character, which is twice what fills the frame.
An object may have twice that."""
_SPUR = 0.5
"""A stub is a bump unless its ink reaches this many pen radii beyond its root's."""
_SPACING = 2.0
_ROUNDS = 6
_STIFFNESS = 1.0
_DAMPING = 0.05
_JOINING = 10.0
_MISFIT = 1.5
_STRETCH = 10
_EVEN = 0.05


def pen_paths(inkiness: Floats, is_object: bool = False) -> Drawing:
    """The lines along the middle of the ink, which is where `inkiness` is positive, in the array's own pixels."""
    field, to_source = _working_picture(inkiness)
    ink = remove_small_holes(field > 0, max_size=_PINHOLE)
    skeleton = thinned(ink)
    if not skeleton.any():
        raise InputError("There is no ink to parse: the image is all but blank.")
    if skeleton.sum() > _MAX_SKELETON * (1 + is_object):
        raise InputError("This is too much ink for one character: it looks like noise, a scribble or text. Crop it.")
    depth = ndimage.distance_transform_edt(ink)
    radius = float(np.median(depth[skeleton]))
    lines = _without_spurs(trace(skeleton), depth, radius)
    outline = np.concatenate(find_contours(np.where(ink, np.abs(field), field), 0))[:, ::-1]
    for _ in range(_ROUNDS):
        lines, radius = _fitted(lines, outline)
    return Drawing([line.points for line in lines], pen_width=2 * radius).transformed(to_source)


def _working_picture(inkiness: Floats) -> tuple[Floats, Transform]:
    """The ink at one size, with a border of paper, and the way back."""
    rows, columns = (np.flatnonzero((inkiness > 0).any(axis)) for axis in (1, 0))
    low, size = np.array([columns[0], rows[0]]), np.array([np.ptp(columns), np.ptp(rows)]) + 1
    step = float(size.max() + 1) / _WORKING_EXTENT
    width, height = (np.ceil((size + 1) / step) + 2 * _BORDER).astype(int).tolist()
    corner = low + size / 2 - step * np.array([width, height]) / 2
    pad = int(step * (_BORDER + 2)) + 3
    paper = np.median(inkiness[inkiness <= 0])
    padded = Image.fromarray(np.pad(inkiness.astype(np.float32), pad, constant_values=paper))
    box = (*(corner + pad), *(corner + pad + step * np.array([width, height])))
    field = np.asarray(padded.resize((width, height), Image.Resampling.BICUBIC, box))
    x, y = (corner + step / 2 - 0.5).tolist()
    return field, Transform(step, (x, y))


def _without_spurs(lines: list[Line], depth: Floats, radius: float) -> list[Line]:
    degrees = Counter(node for line in lines for node in line.nodes)
    kept = []
    for line in sorted(lines, key=lambda line: length(line.points)):
        tip, root = sorted((0, -1), key=lambda end: degrees[line.nodes[end]])
        tip_depth, root_depth = (depth[round(y), round(x)] for x, y in line.points[[tip, root]])
        is_stub = degrees[line.nodes[tip]] == 1 and degrees[line.nodes[root]] > 2
        if is_stub and length(line.points) + tip_depth - root_depth < _SPUR * radius:
            degrees[line.nodes[root]] -= 1
        else:
            kept.append(line)
    return kept


def _fitted(lines: list[Line], outline: Points) -> tuple[list[Line], float]:
    """One least-squares step towards smooth lines from which all of the outline is one pen radius away.

    Thinning is right only to a pixel, stops short at ends and dents junctions. The outline has none of these faults.
    """
    paths = [spaced(line.points, max(round(length(line.points) / _SPACING), 1) + 1) for line in lines]
    points, bounds = np.concatenate(paths), np.cumsum([0, *map(len, paths)])
    count = len(points)

    # Each point of the outline belongs to the nearest place on a line: `share` of the way from `first` to the next.
    starts = np.delete(np.arange(count), bounds[1:] - 1)
    first = starts[KDTree((points[starts] + points[starts + 1]) / 2).query(outline)[1]]
    along, away = points[first + 1] - points[first], outline - points[first]
    share = np.clip((away * along).sum(1) / np.maximum((along**2).sum(1), 1e-9), 0, 1)
    away -= share[:, None] * along
    distance = np.maximum(np.hypot(*away.T), 1e-9)
    radius = float(np.median(distance))
    misfit = distance - _local_radii(points[first], distance, radius)
    weight = (1 + (misfit / _MISFIT) ** 2) ** -0.25
    pull = away * (weight / distance)[:, None]
    entries = np.hstack([pull * (1 - share[:, None]), pull * share[:, None]])
    places = (np.repeat(np.arange(len(outline)), 4), (2 * first[:, None] + np.arange(4)).ravel())
    fit = sparse.csr_array((entries.ravel(), places), shape=(len(outline), 2 * count))

    shape = sparse.kron(_shape_terms(lines, bounds), sparse.eye_array(2), format="csr")
    normal = fit.T @ fit + shape.T @ shape + _DAMPING * sparse.eye_array(2 * count)
    step = spsolve(normal.tocsc(), fit.T @ (weight * misfit) - shape.T @ (shape @ points.ravel()))
    moved = np.split(points + step.reshape(-1, 2), bounds[1:-1])
    return [Line(line.nodes, path) for line, path in zip(lines, moved, strict=True)], radius


def _local_radii(feet: Points, distances: Floats, usual: float) -> Floats:
    """Where a line is clearly wider or narrower than usual, its own radius, or it would snake to fill the ink."""
    count = min(int(_STRETCH * max(usual, 2)), len(feet))
    excess = np.median(distances[KDTree(feet).query(feet, range(1, count + 1))[1]], axis=1) - usual
    return usual + excess - np.clip(excess, -_EVEN * usual, _EVEN * usual)


def _shape_terms(lines: list[Line], bounds: np.ndarray) -> sparse.csr_array:
    """Rows that give zero for points which lie evenly on straight lines, and meet where they should."""
    identity = sparse.eye_array(bounds[-1], format="csr")
    inner = np.delete(np.arange(bounds[-1]), np.concatenate([bounds[:-1], bounds[1:] - 1]))
    ends = defaultdict(list)
    for line, (start, stop) in zip(lines, pairwise(bounds), strict=True):
        ends[line.nodes[0]].append(start)
        ends[line.nodes[1]].append(stop - 1)
    one, other = np.array([pair for met in ends.values() for pair in pairwise(met)], dtype=int).reshape(-1, 2).T
    bends = identity[inner - 1] - 2 * identity[inner] + identity[inner + 1]
    return sparse.vstack([_STIFFNESS * bends, _JOINING * (identity[one] - identity[other])])
