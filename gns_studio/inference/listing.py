"""From a search's candidates to the parses and the parts that are shown."""

import math
from collections.abc import Generator, Sequence
from functools import cache
from itertools import chain

from gns_studio.core.framing import Framed
from gns_studio.core.geometry import Points
from gns_studio.core.render import bitmap
from gns_studio.core.spline import Stroke, minimal_spline
from gns_studio.inference.agreement import Outline, Signature, overlap, parts_of
from gns_studio.inference.graph import Walk, Walks
from gns_studio.inference.parse import Parse, ParseResult, Parts, Program, Space
from gns_studio.inference.posterior import Posterior
from gns_studio.inference.refine import refine
from gns_studio.inference.search import ORDERS, Candidates, entropy
from gns_studio.model.likelihood import log_likelihood
from gns_studio.model.prior import Type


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
