"""Score strokes that the search did not propose, such as a parse edited by hand, against a parsed image."""

from functools import lru_cache

from gns_studio.errors import InputError
from gns_studio.inference.graph import Graph, Walk, reverse
from gns_studio.inference.odds import entries, odds_table
from gns_studio.inference.parse import ParseResult, Program
from gns_studio.inference.search import Fitted
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.snap import snap_to_cover
from gns_studio.inference.walks import Segmentation
from gns_studio.ink.geometry import Floats
from gns_studio.model.prior import MAX_STROKES, Type
from gns_studio.model.weights import Model


@lru_cache(maxsize=1)
def graph_and_odds(model: Model, result: ParseResult) -> tuple[Graph, Floats]:
    """The skeleton that the result's walks lie on, and its table of junction odds."""
    graph = skeleton_graph(result.image)
    return graph, odds_table(model.junctions, graph, result.image)


def walks_of(model: Model, result: ParseResult, strokes: Type) -> list[Walk]:
    """A parse's own walks if these are its strokes, in any order and direction; otherwise the closest that cover."""
    for parse in result.parses:
        known: dict[bytes, Walk] = {}
        for stroke, walk in zip(parse.strokes, parse.walks, strict=True):
            known |= {stroke.reversed().controls.tobytes(): reverse(walk), stroke.controls.tobytes(): walk}
        keys = [stroke.controls.tobytes() for stroke in strokes]
        if len(keys) == len(parse.walks) and known.keys() >= set(keys):
            return [known[key] for key in keys]
    return snap_to_cover(graph_and_odds(model, result)[0], tuple(stroke.curve for stroke in strokes))


@lru_cache(maxsize=2)  # A drag asks for the unedited strokes again at each move.
def score(model: Model, result: ParseResult, strokes: Type) -> Program:
    """Exactly as the search scores its own. The program's walks need not match its strokes one to one."""
    if len(strokes) > MAX_STROKES:
        raise InputError(f"A character can have at most {MAX_STROKES} strokes.")
    walks = tuple(walks_of(model, result, strokes))
    log_odds = float(graph_and_odds(model, result)[1][entries(walks)].sum())
    fitted = Fitted.of(Segmentation(walks, log_odds), strokes, result.image)
    concept = tuple(fitted.concept)
    log_prior = float(model.prior.score([concept])[0])
    return Program(strokes, concept, walks, log_prior, fitted.log_likelihood, log_odds, fitted.curvatures, fitted.fit)
