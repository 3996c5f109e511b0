"""Weigh strokes that the search did not list, such as a parse edited by hand, in a parsed image's posterior."""

from functools import lru_cache

from gns_studio.errors import InputError
from gns_studio.inference.graph import Walk, Walks
from gns_studio.inference.listing import describe
from gns_studio.inference.parse import ParseResult, Program
from gns_studio.inference.posterior import Posterior
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.model.calibration import Calibration, Terms
from gns_studio.model.prior import MAX_STROKES, Type
from gns_studio.model.weights import Model


@lru_cache(maxsize=1)
def posterior_of(model: Model, calibration: Calibration, result: ParseResult) -> Posterior:
    return Posterior(
        model, calibration, result.image, result.space.graph if result.space else skeleton_graph(result.image)
    )


def program_of(posterior: Posterior, result: ParseResult, strokes: Type) -> Walks:
    """A parse's own walks if these are its strokes, in any order and direction; otherwise the nearest program."""
    keys = [stroke.controls.tobytes() for stroke in strokes]
    for parse in (*result.parses, *(each for parts in result.parts for each in parts.orders)) if result.space else ():
        known: dict[bytes, Walk] = {}
        for stroke, walk in zip(parse.strokes, parse.walks, strict=True):
            known |= {
                stroke.reversed().controls.tobytes(): posterior.graph.reverse(walk),
                stroke.controls.tobytes(): walk,
            }
        if len(keys) == len(parse.walks) and known.keys() >= set(keys):
            return tuple(known[key] for key in keys)
    if len(strokes) > MAX_STROKES or not posterior.allows(
        nearest := posterior.nearest([each.curve for each in strokes])
    ):
        raise InputError(f"A character can have at most {MAX_STROKES} strokes, and on its skeleton this has more.")
    return nearest


@lru_cache(maxsize=2)  # A drag asks for the unedited strokes again at each move.
def score(model: Model, result: ParseResult, strokes: Type, plain: bool = False) -> tuple[Program, Terms]:
    """The strokes as they are, and the log joint of their program. Its walks need not match them one to one."""
    posterior = posterior_of(model, model.weighing(plain), result)
    walks = program_of(posterior, result, strokes)
    return describe(model.prior, result.image, [(strokes, walks)])[0], posterior.log_joint([walks])[0]
