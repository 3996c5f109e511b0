"""How recognisable and how diverse exemplars are (the pair of Boutin et al., 2022), beside people's drawings."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import hypergeom

from gns_studio.api.experiments.judging import Hearing
from gns_studio.api.experiments.statistics import bootstrapped
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import Workers
from gns_studio.core.distances import modified_hausdorff
from gns_studio.core.geometry import Bitmap, Floats, Points
from gns_studio.core.records import Group, Measurement, Plot, Record, Series, Sheet
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.embedding import Embedding, centre_line, inked, load_embedding
from gns_studio.domains.characters.episodes import WAYS
from gns_studio.domains.characters.omniglot import Item, Omniglot, by_character, held_out
from gns_studio.domains.characters.people import People, known_and_new
from gns_studio.errors import DataError, OptionError
from gns_studio.inference.parsing import parse_in_steps
from gns_studio.inference.search import finish
from gns_studio.io.comparisons import PEOPLE, Comparison, read_comparison, write_comparison
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.model.exemplars import tokens_of
from gns_studio.model.weights import Model
from gns_studio.settings import EXEMPLARS, VARIABILITY

_SHOWN_TARGETS, _SHOWN_EXAMPLES = 6, 4
_JUDGED = 60
"""Drawings that the judge learns from, for each target."""


@dataclass(frozen=True, eq=False)
class Scores:
    """Each has a value for each target."""

    recognised: Floats
    diversity: Floats
    spread: Floats


def run(
    workers: Workers,
    data: Path,
    n: int,
    variability: Sequence[float],
    compare: Path | None,
    save: Path | None,
    validation: bool,
    embedding: Path | None,
    seed: int,
) -> Iterator[Record]:
    if not (n or compare):
        raise OptionError("-n 0 leaves Omniglot out, so it needs --compare.")
    judge, tables = load_embedding(embedding), {"Compared": read_comparison(compare)} if compare else {}
    if n:
        tables = {"Omniglot": omniglot_comparison(*held_out(data, workers.model, validation, False), n, seed), **tables}
    if save:
        write_comparison(tables["Omniglot"], save)
    for title, given in tables.items():
        yield from evaluate_exemplars(workers, judge, given, title, variability, seed)
    if n:
        yield from evaluate_judged(workers.model, data, validation, _JUDGED * n, variability, seed)


def evaluate_judged(
    model: Model, data: Path, validation: bool, n: int, variabilities: Sequence[float], seed: int
) -> Iterator[Record]:
    try:
        people = known_and_new(data, model, validation)
    except DataError as error:
        logging.getLogger(__name__).warning("The judge is left out, since it learns from strokes. %s", error)
        return
    hearing = yield from Hearing.of(*people, n, seed)
    for each in variabilities:
        images = _redrawn(model, hearing.people, each, seed)
        yield from hearing.verdicts(f"judged.gns_{each:g}", f"GNS at {each:g}", images, redrawn=True)


def _redrawn(model: Model, people: Sequence[People], variability: float, seed: int) -> Iterator[Bitmap]:
    """A token of each drawing's own strokes, so that the judge sees nothing of the parser."""
    for concept in (as_type(each.data.drawing(item)) for each in people for item in each.items):
        yield inked(tokens_of(model, [concept], [1.0], 1, variability, seed)[0].strokes)


def omniglot_comparison(data: Omniglot, items: Sequence[Item], n: int, seed: int) -> Comparison:
    """Up to `n` characters at random. One person's drawing of each is the target, and nine others are its examples."""
    rng = np.random.default_rng(seed)
    groups = [group for group in by_character(items) if len(group) > 2]
    if min(len(groups), n) < 2:
        raise DataError("This needs two characters or more, each drawn by three people or more.")
    chosen = [
        [groups[index][drawer] for drawer in rng.permutation(len(groups[index]))[: 1 + EXEMPLARS]]
        for index in rng.permutation(len(groups))[:n]
    ]
    return Comparison(
        [f"{target.alphabet}_{target.character:02}" for target, *_ in chosen],
        [data.image(target) for target, *_ in chosen],
        {PEOPLE: [list(map(data.image, others)) for _, *others in chosen]},
    )


def evaluate_exemplars(
    workers: Workers, judge: Embedding, given: Comparison, title: str, variabilities: Sequence[float], seed: int
) -> Iterator[Record]:
    """The rows of `given`, and one of ours at each variability. Measures are named `TITLE.ROW.QUANTITY`."""
    work = partial(_drawn, variabilities=tuple(variabilities), seed=seed)
    drawn = yield from workers.all(f"{title}: drawing exemplars", work, given.targets)
    ours = {index: each for index, each in enumerate(drawn) if not isinstance(each, Failed)}
    kept = list(ours)
    if len(kept) < 2:
        raise DataError("Fewer than two of the targets could be parsed. Each must be one character.")
    label = f"{title}: targets, leaving out {len(given.targets) - len(kept)} that could not be parsed"
    yield Measurement(f"{title.lower()}.targets", label, len(kept))
    targets = [centre_line(given.targets[index]) for index in kept]
    rows = [(name, name, [list(map(centre_line, row[index])) for index in kept]) for name, row in given.rows.items()]
    for position, variability in enumerate(variabilities):
        rows.append((f"gns_{variability:g}", f"GNS at {variability:g}", [each[position] for each in ours.values()]))
    people, points = None, []
    for key, name, examples in rows:
        scores = score(judge, targets, examples)
        points.append((scores.diversity.mean(), 100 * scores.recognised.mean()))
        people = scores if name == PEOPLE else people
        yield from _summary(f"{title.lower()}.{key}", f"{title}, {name}", scores, people, seed)
    series = [Series(name, np.array([point])) for name, point in zip(given.rows, points, strict=False)]
    curve = np.reshape(points[len(series) :], (-1, 2))[np.argsort(variabilities)]
    label = f"GNS, variability {', '.join(f'{each:g}' for each in sorted(variabilities))}"
    series.append(Series(label, curve, joined=True))
    axis = f"Recognised, {min(WAYS, len(kept))}-way (%)"
    yield Plot(f"{title}: recognisability against diversity", "Diversity", axis, tuple(series))
    yield _sheet(workers.model, given, kept[:_SHOWN_TARGETS], f"{title}: exemplars", variabilities, seed)


def score(judge: Embedding, targets: Sequence[Points], examples: Sequence[Sequence[Points]]) -> Scores:
    """All are centre lines, so that no pen shows."""
    classes, vectors = judge.of(targets), list(map(judge.of, examples))
    found = [recognised(each @ classes.T, index).mean() for index, each in enumerate(vectors)]
    diversity = [np.sqrt(each.var(0, ddof=1).sum()) for each in vectors]
    spread = [np.mean([distance(target, line) for line in row]) for target, row in zip(targets, examples, strict=True)]
    return Scores(np.array(found), np.array(diversity), np.array(spread))


def recognised(similarities: Floats, target: int) -> Floats:
    """For each row, the chance that `target` is the most similar of itself and 19 other columns drawn at random."""
    others = similarities.shape[1] - 1
    ahead = (similarities >= similarities[:, [target]]).sum(1) - 1
    return hypergeom.pmf(0, others, ahead, min(WAYS - 1, others))


def distance(first: Points, second: Points) -> float:
    """In pixels, with the centres of mass put together."""
    return modified_hausdorff(first - first.mean(0), second - second.mean(0))


def _drawn(model: Model, target: Bitmap, variabilities: Sequence[float], seed: int) -> list[list[Points]]:
    """For each variability, the centre lines of the exemplars' images: they are read as people's are."""
    return [list(map(centre_line, row)) for row in _images(model, target, variabilities, seed)]


def _sheet(
    model: Model, given: Comparison, shown: Sequence[int], title: str, variabilities: Sequence[float], seed: int
) -> Sheet:
    """A line for each target, in every block. Ours are the very exemplars that were measured."""
    nearest = min(variabilities, key=lambda each: abs(each - VARIABILITY))
    rows = {name: [row[index] for index in shown] for name, row in given.rows.items()}
    rows[f"GNS at {nearest:g}"] = [_images(model, given.targets[index], [nearest], seed)[0] for index in shown]
    blank, groups = [np.zeros_like(given.targets[0])] * _SHOWN_EXAMPLES, []
    for name, lines in rows.items():
        cells = [[given.targets[index], *line, *blank] for index, line in zip(shown, lines, strict=True)]
        groups.append(Group(name, np.concatenate([line[: 1 + _SHOWN_EXAMPLES] for line in cells])))
    return Sheet(f"{title}, with each target at the left", tuple(groups), 1 + _SHOWN_EXAMPLES)


def _images(model: Model, target: Bitmap, variabilities: Sequence[float], seed: int) -> list[list[Bitmap]]:
    parses = finish(parse_in_steps(frame_picture(~target), model, seed=seed)).parses
    types, weights = [each.strokes for each in parses], [each.weight for each in parses]
    rows = (tokens_of(model, types, weights, EXEMPLARS, variability, seed) for variability in variabilities)
    return [[inked(each.strokes) for each in row] for row in rows]


def _summary(key: str, name: str, scores: Scores, people: Scores | None, seed: int) -> Iterator[Measurement]:
    """Intervals are by the bootstrap over targets, and a ratio's two sides share each resample."""
    count = len(scores.spread)

    def ratio(values: Floats, over: Floats) -> float:
        return float(values.sum() / over.sum())

    def mean(measure: str, label: str, values: Floats, unit: str = "", over: Floats | None = None) -> Measurement:
        over = np.ones(count) if over is None else over
        if not over.all():
            return Measurement(f"{key}.{measure}", f"{name}: {label}, which is zero for a target", None)
        interval = bootstrapped(ratio, (values, over), seed)
        return Measurement(f"{key}.{measure}", f"{name}: {label}", ratio(values, over), unit, interval)

    yield mean("recognised", f"recognised, {min(WAYS, count)}-way", 100 * scores.recognised, "%")
    yield mean("diversity", "diversity", scores.diversity)
    yield mean("spread", "spread", scores.spread, "px")
    if people is not None and people is not scores:
        yield mean("spread_ratio", "spread over people's", scores.spread, over=people.spread)
