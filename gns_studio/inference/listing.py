"""From a search's candidates to the parses and the parts that are shown."""

import math
from collections.abc import Generator, Sequence
from functools import cache

from gns_studio.inference.agreement import Outline, overlap
from gns_studio.inference.graph import Walk, Walks
from gns_studio.inference.looks import Look, parts_of
from gns_studio.inference.parse import Parse, ParseResult, Parts, Program, Space
from gns_studio.inference.posterior import Posterior
from gns_studio.inference.refine import refine
from gns_studio.inference.search import ORDERS, Candidates, entropy
from gns_studio.ink.framing import Framed
from gns_studio.ink.geometry import Bitmap, Points
from gns_studio.ink.render import bitmap
from gns_studio.ink.spline import Stroke, minimal_spline
from gns_studio.model.image import log_likelihood
from gns_studio.model.prior import ScoringPrior, Type


def listed(
    posterior: Posterior, found: Candidates, prior: ScoringPrior, seen: Framed, count: int
) -> Generator[None, None, ParseResult]:
    """Up to `count` of each. The strokes that were really drawn play no part in choosing or weighing them."""
    log_joints = found.evidence @ posterior.calibration.powers
    pools, inside = found.pools(log_joints), posterior.calibration.inside(len(posterior.graph.edges))
    cuts = dict(list(found.pools(log_joints, parts_of).items())[:count])
    orders = {cut: [look for look in pools if parts_of(look) == cut][:ORDERS] for cut in cuts}
    best, log_total = list(pools)[:count], found.log_total(log_joints)
    shown = [*best, *(each[0] for each in orders.values()), *(look for each in orders.values() for look in each)]
    programs = {look: found.programs[pools[look].members[0]] for look in shown}
    strokes = yield from _refined(posterior, programs, leading=shown[: len(best) + len(cuts)])
    masses = {look: pool.mass for look, pool in pools.items()}
    real = drawn_program(posterior, seen.drawn) if seen.drawn else None
    if real and (own := found.looks.of(real)) not in programs:
        programs[own], strokes[own] = real, posterior.strokes(real)
        masses[own] = masses.get(own, 0.0) or min(math.exp(sum(posterior.log_joint([real])[0]) - log_total), 1.0)
    parses = {}
    described = describe(prior, posterior.image, [(strokes[look], walks) for look, walks in programs.items()])
    for look, program, terms in zip(programs, described, posterior.log_joint(list(programs.values())), strict=True):
        gain = math.log(masses[look]) + log_total - sum(terms) if masses[look] else 0.0
        parses[look] = Parse(**vars(program), terms=terms._replace(lookalikes=gain), weight=inside * masses[look])
    # Parts that are met once count as that one program does, so they can fall short of their orders' sum by a little.
    parts = [
        Parts(
            max(inside * pool.mass, sum(parses[look].weight for look in orders[cut])),
            tuple(map(parses.__getitem__, orders[cut])),
        )
        for cut, pool in cuts.items()
    ]
    outline = Outline.of(seen.drawn) if seen.drawn else None
    alike = (parses[look] for look in shown if outline and parses[look].outline.same_program(outline))
    return ParseResult(
        tuple(map(parses.__getitem__, best)),
        tuple(sorted(parts, key=lambda each: -each.weight)),
        entropy(list(pools.values())),
        seen.image,
        seen.to_source,
        drawn=next(alike, parses[own] if real else None),
        space=Space(posterior.graph, tuple(found.looks.leaders), inside),
    )


def drawn_program(posterior: Posterior, paths: Sequence[Points]) -> Walks | None:
    """None if no program looks like these strokes."""
    nearest = posterior.nearest(paths)
    alike = Outline.of(list(map(posterior.graph.path, nearest))).same_program(Outline.of(paths))
    return nearest if alike and posterior.allows(nearest) else None


def describe(prior: ScoringPrior, image: Bitmap, programs: Sequence[tuple[Type, Walks]]) -> list[Program]:
    minimal = cache(lambda stroke: minimal_spline(stroke.curve))
    concepts = [tuple(map(minimal, strokes)) for strokes, _ in programs]
    return [
        Program(
            strokes,
            concept,
            walks,
            log_prior,
            log_likelihood(strokes, image),
            overlap(bitmap([stroke.curve for stroke in strokes]), image),
        )
        for (strokes, walks), concept, log_prior in zip(programs, concepts, prior.score(concepts).tolist(), strict=True)
    ]


def _refined(
    posterior: Posterior, programs: dict[Look, Walks], leading: Sequence[Look]
) -> Generator[None, None, dict[Look, Type]]:
    """Strokes fitted to the ink, to be looked at. The later orders borrow those of the `leading` programs."""
    fitted: dict[Walks, dict[Walk, Stroke]] = {}
    for parts in dict.fromkeys(posterior.parts(programs[look]) for look in leading):
        own = dict(zip(parts, refine(posterior.strokes(parts), posterior.image), strict=True))
        fitted[parts] = {posterior.graph.reverse(walk): stroke.reversed() for walk, stroke in own.items()} | own
        yield
    known = {walk: stroke for each in reversed(fitted.values()) for walk, stroke in each.items()}
    return {
        look: tuple(fitted.get(posterior.parts(walks), known).get(walk) or posterior.fit(walk).path for walk in walks)
        for look, walks in programs.items()
    }
