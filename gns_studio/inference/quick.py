"""One parse, without refinement or alternatives: enough for classification, at a twentieth of the cost."""

import numpy as np

from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.odds import odds_table
from gns_studio.inference.ordering import best_orders
from gns_studio.inference.search import PATH_TOLERANCE, check_strokes, finish
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.walks import segmentations
from gns_studio.ink.geometry import Bitmap
from gns_studio.ink.spline import Stroke, minimal_spline, type_of
from gns_studio.model.weights import Model

_ANNEALS, _BEAM = 4, 2


def quick_strokes(model: Model, image: Bitmap, seed: int) -> list[Stroke]:
    """In no particular order or direction."""
    graph, rng = skeleton_graph(image), np.random.default_rng(seed)
    (found,) = segmentations(graph, odds_table(model.junctions, graph, image), 1, rng, _ANNEALS)
    check_strokes(len(found.walks))
    return [minimal_spline(graph.path(walk), PATH_TOLERANCE) for walk in found.walks]


def quick_parse(model: Model, image: Bitmap, seed: int) -> Glyph:
    strokes = quick_strokes(model, image, seed)
    (order,) = finish(best_orders(model.prior, type_of(strokes), 1, _BEAM))
    return Glyph(image, order.arranged(strokes), order.log_prior)
