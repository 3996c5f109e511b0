"""Find the heavy namings of a sketch, and estimate the mass of all the others."""

import math
from collections import Counter
from collections.abc import Generator, Sequence

import numpy as np
from scipy.special import softmax

from gns_studio.core.framing import Framed
from gns_studio.core.geometry import Frame
from gns_studio.core.render import bitmap
from gns_studio.domains.doodles.posterior import DoodlePosterior
from gns_studio.inference.agreement import NamedClasses, overlap
from gns_studio.inference.matching.results import Match, Ranking
from gns_studio.inference.parse import Parse, ParseResult, Parts, Space
from gns_studio.inference.search import Candidates, entropy

_SCORED = 20
"""Categories. If the model has more, these are the ones that the namer finds likeliest."""
_RIVALS, _BEHIND = 4, 6.0
"""The most categories that are searched beyond their first naming, and the nats by which one may trail the best."""
_BEAM, _DRAWS, _POWER = 2, 16, 0.6
"""The namer's likeliest namings for each answer; how many are drawn from it; and how far those draws even it out."""
_AT_ONCE = 400
"""Points scored between pauses."""


def search(
    posterior: DoodlePosterior, count: int, rng: np.random.Generator, among: Sequence[int] = ()
) -> Generator[None, None, Candidates]:
    """For `count` answers, in any category or in those `among`."""
    namings, powers = posterior.namings, posterior.calibration.powers
    categories = among or np.argsort(-namings.categories)[:_SCORED].tolist()
    firsts = list(map(posterior.first, categories))
    size = max(_AT_ONCE // len(posterior.sketch.points), 1)
    for first in range(0, len(firsts), size):
        posterior.evidence(firsts[first : first + size])
        yield
    log_joints, log_counts = np.array(posterior.evidence(firsts)) @ powers, dict.fromkeys(firsts, 0.0)
    for index in np.argsort(-log_joints)[:_RIVALS]:
        if (behind := log_joints.max() - log_joints[index]) < _BEHIND:
            category, effort = categories[index], math.exp(-behind / 3)
            found = namings.likeliest(category, math.ceil(effort * _BEAM * count))
            drawn = Counter(namings.drawn(category, rng, _POWER) for _ in range(math.ceil(effort * _DRAWS)))
            for naming, times in drawn.items():  # Importance sampling, of what was not found.
                log_count = math.log(times / drawn.total()) - namings.log_prob(naming, power=_POWER)
                log_counts[posterior.program(naming)] = log_count
            log_counts |= dict.fromkeys([firsts[index], *map(posterior.program, found)], 0.0)
            posterior.evidence(list(log_counts))
            yield
    programs = list(log_counts)
    return Candidates(
        programs, np.array(posterior.evidence(programs)), np.array([*log_counts.values()]), NamedClasses()
    )


def listed(
    posterior: DoodlePosterior, found: Candidates, seen: Framed, frame: Frame, count: int, unknown: float
) -> ParseResult:
    """Up to `count` parses, and as many ways to name the parts. Such a way's orders are its categories."""
    log_joints = found.evidence @ posterior.calibration.powers
    pools, cuts = found.pools(log_joints), list(found.pools(log_joints, found.classes.parts_of).values())[:count]
    masses = {pool.members[0]: pool.mass for pool in pools.values()}
    shown = list(dict.fromkeys([*list(masses)[:count], *(each for cut in cuts for each in cut.members[:count])]))
    programs, parses = [found.programs[each] for each in shown], {}
    fit = overlap(bitmap([posterior.stroke(walk).curve for walk in programs[0]], frame), seen.image)
    for index, walks, terms, densities in zip(
        shown, programs, posterior.log_joint(programs), posterior.densities(programs), strict=True
    ):
        strokes = tuple(map(posterior.stroke, walks))
        parses[index] = Parse(strokes, strokes, walks, *densities, fit, terms, masses[index])
    parts = tuple(Parts(cut.mass, tuple(parses[each] for each in cut.members[:count])) for cut in cuts)
    scores = np.full(len(posterior.categories), -np.inf)
    np.logaddexp.at(scores, [each[0][1] for each in found.programs], log_joints + found.log_counts)
    matches = map(Match, posterior.categories, scores.tolist(), softmax(scores).tolist(), range(len(scores)))
    ranking = Ranking(
        tuple(sorted((each for each in matches if each.score > -np.inf), key=lambda each: -each.score)), unknown
    )
    best, space = tuple(parses[each] for each in list(masses)[:count]), Space(None, (), 1.0, posterior.traced)
    return ParseResult(best, parts, entropy(list(pools.values())), seen.image, seen.to_source, None, space, ranking)
