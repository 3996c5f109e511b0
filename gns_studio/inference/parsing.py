"""Parse an image, and weigh strokes that the search did not list, such as a parse edited by hand."""

from collections.abc import Generator
from functools import lru_cache

import numpy as np

from gns_studio.core.framing import Framed
from gns_studio.core.geometry import Bitmap
from gns_studio.errors import InputError
from gns_studio.inference.graph import Walk, Walks
from gns_studio.inference.listing import describe, listed
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.parse import ParseResult, Program
from gns_studio.inference.posterior import Posterior
from gns_studio.inference.search import Candidates, finish, search
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.model.joint import Terms
from gns_studio.model.prior import MAX_STROKES, Type
from gns_studio.model.weights import Model
from gns_studio.settings import PARSES


def parse_in_steps(
    seen: Framed, model: Model, k: int = PARSES, seed: int = 0, plain: bool = False
) -> Generator[None, None, ParseResult]:
    """It yields wherever the work may be paused or dropped."""
    posterior = Posterior(model.weighing(plain), seen.image, skeleton_graph(seen.image))
    found = yield from search(posterior, max(k, PARSES), np.random.default_rng(seed))
    return (yield from listed(posterior, found, seen, k))


def searched(model: Model, image: Bitmap, seed: int) -> tuple[Posterior, Candidates]:
    posterior = Posterior(model, image, skeleton_graph(image))
    return posterior, finish(search(posterior, PARSES, np.random.default_rng(seed)))


def best_glyph(model: Model, image: Bitmap, seed: int) -> Glyph:
    """The best of `parse`'s parses, without the work of listing the others."""
    posterior, found = searched(model, image, seed)
    best = next(iter(found.pools(found.evidence @ model.calibration.powers).values())).members[0]
    return glyph_of(posterior, found.programs[best])


def glyph_of(posterior: Posterior, walks: Walks) -> Glyph:
    """A program as classification needs it: not yet fitted closely to the ink."""
    log_prior = posterior.evidence([walks])[0].log_prior - posterior.log_volume(walks)
    return Glyph(posterior.image, posterior.strokes(walks), log_prior)


@lru_cache(maxsize=1)
def posterior_of(model: Model, result: ParseResult) -> Posterior:
    return Posterior(model, result.image, result.space.graph if result.space else skeleton_graph(result.image))


def program_of(posterior: Posterior, result: ParseResult, strokes: Type) -> Walks:
    """A parse's own walks if these are its strokes, in any order and direction; otherwise the nearest program."""
    keys = [stroke.controls.tobytes() for stroke in strokes]
    for parse in (*result.parses, *(each for parts in result.parts for each in parts.orders)) if result.space else ():
        known: dict[bytes, Walk] = {}
        for stroke, walk in zip(parse.strokes, parse.walks, strict=True):
            known[stroke.reversed().controls.tobytes()] = posterior.graph.reverse(walk)
            known[stroke.controls.tobytes()] = walk
        if len(keys) == len(parse.walks) and known.keys() >= set(keys):
            return tuple(known[key] for key in keys)
    if len(strokes) <= MAX_STROKES and posterior.allows(nearest := posterior.nearest([each.curve for each in strokes])):
        return nearest
    raise InputError(f"A concept can have at most {MAX_STROKES} strokes, and on its skeleton this has more.")


@lru_cache(maxsize=2)  # A drag asks for the unedited strokes again at each move.
def weigh(model: Model, result: ParseResult, strokes: Type, plain: bool = False) -> tuple[Program, Terms]:
    """The strokes as they are, and the log joint of their program. Its walks need not match them one to one."""
    posterior = posterior_of(model.weighing(plain), result)
    walks = program_of(posterior, result, strokes)
    return describe(posterior, [(strokes, walks)])[0], posterior.log_joint([walks])[0]
