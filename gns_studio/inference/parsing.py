"""Parse an image: from a search's candidates to the parses and parts that are shown. Or weigh other strokes."""

import math
from collections.abc import Generator, Sequence
from functools import cache, lru_cache
from itertools import chain

import numpy as np

from gns_studio.core.framing import Framed
from gns_studio.core.geometry import Bitmap, Drawing, Points
from gns_studio.core.render import bitmap
from gns_studio.core.spline import Stroke, as_type, minimal_spline
from gns_studio.errors import InputError
from gns_studio.inference.agreement import Outline, Signature, overlap, parts_of
from gns_studio.inference.graph import Walk, Walks
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.own import OwnInference, OwnPosterior
from gns_studio.inference.parse import Parse, ParseResult, Parts, Program, Space
from gns_studio.inference.posterior import Posterior
from gns_studio.inference.refine import refine
from gns_studio.inference.search import ORDERS, Candidates, entropy, finish, search
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.model.joint import Terms
from gns_studio.model.likelihood import log_likelihood
from gns_studio.model.prior import MAX_STROKES, Type
from gns_studio.model.weights import Model
from gns_studio.settings import PARSES


def parse_in_steps(
    seen: Framed, model: Model, k: int = PARSES, seed: int = 0, plain: bool = False
) -> Generator[None, None, ParseResult]:
    """It yields wherever the work may be paused or dropped."""
    if isinstance(model.prior, OwnInference):
        return (yield from model.prior.parse_in_steps(seen, model.weighing(plain).calibration, k, seed))
    posterior = Posterior(model.weighing(plain), seen.image, skeleton_graph(seen.image))
    found = yield from search(posterior, max(k, PARSES), np.random.default_rng(seed))
    return (yield from listed(posterior, found, seen, k))


def searched(model: Model, image: Bitmap, seed: int) -> tuple[Posterior, Candidates]:
    model.require("characters")
    posterior = Posterior(model, image, skeleton_graph(image))
    return posterior, finish(search(posterior, PARSES, np.random.default_rng(seed)))


def best_glyph(model: Model, image: Bitmap, seed: int) -> Glyph:
    """The best of `parse`'s parses, without the work of listing the others."""
    posterior, found = searched(model, image, seed)
    best = next(iter(found.pools(found.evidence @ model.calibration.powers).values())).members[0]
    return glyph_of(posterior, found.programs[best])


def first_glyph(model: Model, result: ParseResult) -> Glyph:
    best = result.parses[0]
    if isinstance(posterior := posterior_of(model, result), Posterior):
        return glyph_of(posterior, best.walks)
    return Glyph(result.image, best.strokes, best.log_prior)


def glyph_of(posterior: Posterior, walks: Walks) -> Glyph:
    """A program as classification needs it: not yet fitted closely to the ink."""
    log_prior = posterior.evidence([walks])[0].log_prior - posterior.log_volume(walks)
    return Glyph(posterior.image, posterior.strokes(walks), log_prior)


@lru_cache(maxsize=1)
def posterior_of(model: Model, result: ParseResult) -> Posterior | OwnPosterior:
    if isinstance(model.prior, OwnInference) != bool(result.categories):
        raise InputError(f"This was not parsed by a model of {model.prior.domain}. Parse it again.")
    if isinstance(model.prior, OwnInference):
        return model.prior.posterior_of(result, model.calibration)
    return Posterior(model, result.image, (result.space and result.space.graph) or skeleton_graph(result.image))


def concept_of(model: Model | None, drawing: Drawing) -> Type:
    """Strokes in the model's frame, as its prior scores them. None stands for any other prior of characters."""
    if model and isinstance(model.prior, OwnInference):
        return model.prior.concept_of(drawing.paths, model.calibration)
    return as_type(drawing)


def program_of(posterior: Posterior | OwnPosterior, result: ParseResult, strokes: Type) -> Walks:
    """A parse's own walks if these are its strokes, in any order and direction; otherwise the nearest program."""
    if not isinstance(posterior, Posterior):
        return posterior.program_of(strokes)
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
    (terms,) = posterior.log_joint([walks])
    if isinstance(posterior, Posterior):
        return describe(posterior, [(strokes, walks)])[0], terms
    return Program(strokes, strokes, walks, *posterior.densities([walks])[0], result.parses[0].fit), terms


def listed(posterior: Posterior, found: Candidates, seen: Framed, count: int) -> Generator[None, None, ParseResult]:
    """Up to `count` of each. The strokes that were really drawn play no part in choosing or weighing them."""
    log_joints = found.evidence @ posterior.calibration.powers
    pools, inside = found.pools(log_joints), posterior.calibration.inside(len(posterior.graph.edges))
    cuts = dict(list(found.pools(log_joints, parts_of).items())[:count])
    orders = {cut: [signature for signature in pools if parts_of(signature) == cut][:ORDERS] for cut in cuts}
    best, log_total = list(pools)[:count], found.log_total(log_joints)
    leading = [*best, *(each[0] for each in orders.values())]
    shown = [*leading, *chain.from_iterable(orders.values())]
    programs = {signature: found.programs[pools[signature].members[0]] for signature in shown}
    strokes = yield from _refined(posterior, programs, leading)
    masses = {signature: pool.mass for signature, pool in pools.items()}
    real = drawn_program(posterior, seen.drawn) if seen.drawn else None
    if real and (own := found.classes.of(real)) not in programs:
        programs[own], strokes[own] = real, posterior.strokes(real)
        masses[own] = masses.get(own, 0.0) or min(math.exp(sum(posterior.log_joint([real])[0]) - log_total), 1.0)
    parses = {}
    described = describe(posterior, [(strokes[signature], walks) for signature, walks in programs.items()])
    joints = posterior.log_joint(list(programs.values()))
    for signature, program, terms in zip(programs, described, joints, strict=True):
        mass = masses[signature]
        gain = math.log(mass) + log_total - sum(terms) if mass else 0.0
        parses[signature] = Parse(**vars(program), terms=terms._replace(lookalikes=gain), weight=inside * mass)
    parts = []
    for cut, pool in cuts.items():
        ways = tuple(parses[signature] for signature in orders[cut])
        # Parts that are met once count as that one program does, so they can fall a little short of their orders' sum.
        parts.append(Parts(max(inside * pool.mass, sum(each.weight for each in ways)), ways))
    outline = Outline.of(seen.drawn) if seen.drawn else None
    alike = (parses[signature] for signature in shown if outline and parses[signature].outline.same_program(outline))
    return ParseResult(
        tuple(map(parses.__getitem__, best)),
        tuple(sorted(parts, key=lambda each: -each.weight)),
        entropy(list(pools.values())),
        seen.image,
        seen.to_source,
        drawn=next(alike, parses[own] if real else None),
        space=Space(posterior.graph, tuple(found.classes.leaders), inside),
    )


def drawn_program(posterior: Posterior, paths: Sequence[Points]) -> Walks | None:
    """None if no program looks like these strokes."""
    nearest = posterior.nearest(paths)
    alike = Outline.of(list(map(posterior.graph.path, nearest))).same_program(Outline.of(paths))
    return nearest if alike and posterior.allows(nearest) else None


def describe(posterior: Posterior, programs: Sequence[tuple[Type, Walks]]) -> list[Program]:
    prior, frame, image = posterior.model.prior, posterior.model.frame, posterior.image
    minimal = cache(lambda stroke: minimal_spline(stroke.curve))
    concepts = [tuple(map(minimal, strokes)) for strokes, _ in programs]
    described = []
    for (strokes, walks), concept, log_prior in zip(programs, concepts, prior.score(concepts).tolist(), strict=True):
        fit = overlap(bitmap([stroke.curve for stroke in strokes], frame), image)
        described.append(Program(strokes, concept, walks, log_prior, log_likelihood(strokes, image, frame), fit))
    return described


def _refined(
    posterior: Posterior, programs: dict[Signature, Walks], leading: Sequence[Signature]
) -> Generator[None, None, dict[Signature, Type]]:
    """Strokes fitted to the ink, to be looked at. The later orders borrow those of the `leading` programs."""
    fitted: dict[Walks, dict[Walk, Stroke]] = {}
    for parts in dict.fromkeys(posterior.parts(programs[signature]) for signature in leading):
        own = dict(zip(parts, refine(posterior.strokes(parts), posterior.image, posterior.model.frame), strict=True))
        fitted[parts] = {posterior.graph.reverse(walk): stroke.reversed() for walk, stroke in own.items()} | own
        yield
    known = {walk: stroke for each in reversed(fitted.values()) for walk, stroke in each.items()}
    strokes = {}
    for signature, walks in programs.items():
        own = fitted.get(posterior.parts(walks), known)
        strokes[signature] = tuple(own.get(walk) or posterior.fit(walk).path for walk in walks)
    return strokes
