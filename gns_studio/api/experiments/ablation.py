"""What each term of the log joint adds to agreement with the drawer, and how far people agree with each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations

import numpy as np
from scipy.optimize import linear_sum_assignment

from gns_studio.api.experiments.statistics import clustered_mean, rate
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import Workers
from gns_studio.core.geometry import Bitmap, Drawing, Floats
from gns_studio.core.records import Intervals, Progress, Record
from gns_studio.domains.characters.omniglot import Item, Omniglot, by_character
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.domains.characters.training.calibration import case_of
from gns_studio.domains.priors import find_prior
from gns_studio.inference.agreement import Outline, parts_of
from gns_studio.inference.calibration import Case, fit_powers
from gns_studio.inference.graph import Walks
from gns_studio.inference.parsing import drawn_program, searched
from gns_studio.inference.search import Candidates
from gns_studio.model.prior import scores_of
from gns_studio.model.weights import Model
from gns_studio.settings import PARSES

_FAR = 0.25
"""Of a character's size: the most that two people's strokes lie apart on average, if they are the same stroke."""
_NO_HABIT = (True, True, False, True, True)
_VARIANTS = {
    "none": ("No prior", "gns", (False, True, False, True, True)),
    **{name: (f"{title} alone", name, _NO_HABIT) for name, title in reversed(PRIORS.items())},
    "plain": ("GNS by Bayes' rule, not calibrated", "gns", (1.0, 1.0, 0.0, 0.0, 0.0)),
    "policy": ("The proposal alone", "gns", (0.0, 0.0, 1.0, 0.0, 0.0)),
    "default": ("GNS and the proposal, the default", "gns", None),
}
"""Each has its title, its prior, and either which of `Calibration.powers` to fit or the powers themselves."""


@dataclass(frozen=True, eq=False)
class _Weighed:
    found: Candidates
    cases: dict[str, Case]
    """By the prior whose scores they hold."""
    right_parts: list[bool]


def evaluate_ablation(
    workers: Workers, tuning: Sequence[tuple[Drawing, Bitmap]], tested: Sequence[tuple[Drawing, Bitmap]], seed: int
) -> Iterator[Record]:
    """Every variant weighs the default search's candidates, with constants of its own that are fitted on `tuning`."""
    results = yield from workers.all("Weighing by each prior", partial(_weighed, seed), [*tuning, *tested], False)
    weighed = [None if isinstance(result, Failed) else result for result in results]
    known, rows = list(filter(None, weighed[: len(tuning)])), []
    for name, (title, prior, given) in _VARIANTS.items():
        powers = workers.model.calibration.powers if given is None else np.array(given)
        if powers.dtype == bool:
            powers = fit_powers([each.cases[prior] for each in known], powers.tolist())
        hits = (_hits(each, prior, powers) if each else (False,) * 3 for each in weighed[len(tuning) :])
        first, among, parts = zip(*hits, strict=True)
        rows.append(rate(f"ablation_{name}", title, first))
        yield replace(rows[-1], label=f"{title}: best parse")
        yield rate(f"ablation_{name}_top_5", f"{title}: among five", among)
        yield rate(f"ablation_{name}_parts", f"{title}: best parts", parts)
    yield Intervals("What each term adds", "Best parse is the drawer's program (%)", tuple(rows))


def _weighed(seed: int, model: Model, job: tuple[Drawing, Bitmap]) -> _Weighed:
    drawing, image = job
    posterior, found = searched(model, image, seed)
    case, truth = case_of(posterior, found, drawing), Outline.of(drawing.paths)
    programs: list[Walks] = [*found.programs, drawn_program(posterior, drawing.paths) or ()][: len(case.right)]
    types = [tuple(posterior.fit(walk).minimal for walk in each) for each in programs]
    volumes, cases = list(map(posterior.log_volume, programs)), {"gns": case}
    for name in PRIORS.keys() - cases:
        masses = scores_of(find_prior(name, model).prior, types) + volumes
        cases[name] = replace(case, evidence=np.column_stack([masses, case.evidence[:, 1:]]))
    outlines = (Outline.of([stroke.curve for stroke in posterior.strokes(each)]) for each in found.programs)
    return _Weighed(found, cases, [each.same_strokes(truth) for each in outlines])


def _hits(weighed: _Weighed, prior: str, powers: Floats) -> tuple[bool, bool, bool]:
    case = weighed.cases[prior]
    log_joints = case.evidence[: len(weighed.found.programs)] @ powers
    best = [pool.members[0] for pool in weighed.found.pools(log_joints).values()][:PARSES]
    parts = next(iter(weighed.found.pools(log_joints, parts_of).values()))
    return bool(case.right[best[0]]), bool(case.right[best].any()), weighed.right_parts[parts.members[0]]


def evaluate_ceiling(data: Omniglot, items: Sequence[Item]) -> Iterator[Record]:
    """How often two people draw a character in the same way, and how often one does as most of the others do."""
    pairs, usual, alphabets = [], [], []
    characters = [each for each in by_character(items) if len(each) > 2]
    for drawn in characters:
        outlines = [_squared(Outline.of(data.drawing(item).paths).points) for item in drawn]
        same = np.zeros((len(drawn), len(drawn)))
        for one, other in permutations(range(len(drawn)), 2):
            same[one, other] = same[other, one] if other < one else _same_way(outlines[one], outlines[other])
        # The usual way is that of whoever agrees with most of the others, leaving out the one who is asked about.
        leaders = (same.sum(1) - same - np.diag(np.full(len(drawn), np.inf))).argmax(1)
        pairs.append(100 * same.sum() / (len(drawn) * (len(drawn) - 1)))
        usual.append(100 * same[np.arange(len(drawn)), leaders].mean())
        alphabets.append(drawn[0].alphabet)
        yield Progress("Comparing people", len(pairs) / len(characters))
    if characters:
        yield clustered_mean("people_agree", "Two people draw a character in the same way", pairs, alphabets, "%")
        yield clustered_mean("people_usual", "A person draws it in the others' usual way", usual, alphabets, "%")


def _squared(points: Floats) -> Floats:
    low, high = points.min((0, 1)), points.max((0, 1))
    return (points - (low + high) / 2) / np.maximum(high - low, 0.3 * (high - low).max() + 1e-9)


def _same_way(one: Floats, other: Floats) -> bool:
    """Two people's strokes seldom lie within 6 px. They have as many, and pair off best in order and direction."""
    if len(one) != len(other):
        return False
    forwards, backwards = (np.linalg.norm(one[:, None] - each, axis=-1).mean(-1) for each in (other, other[:, ::-1]))
    _, partners = linear_sum_assignment(np.minimum(forwards, backwards))
    alike = forwards.diagonal() <= np.minimum(backwards.diagonal(), _FAR)
    return bool((partners == np.arange(len(one))).all() and alike.all())
