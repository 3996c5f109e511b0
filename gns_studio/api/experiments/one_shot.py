"""One-shot classification: the official runs, and random episodes within alphabets."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gns_studio.api.experiments.statistics import bootstrapped, calibration_error, median, rate
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import Workers
from gns_studio.core.geometry import Bitmap, Floats
from gns_studio.core.records import Intervals, Measurement, Progress, Record, Work
from gns_studio.domains.characters.episodes import Episode, Run, official_runs, random_episodes
from gns_studio.domains.characters.omniglot import Item, Omniglot, held_out
from gns_studio.errors import DataError, InputError, OptionError
from gns_studio.inference.matching.ranking import ranked
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.matching.scores import SCORERS, Pair
from gns_studio.inference.parsing import best_glyph
from gns_studio.io.pictures.decoding import decode_image
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.model.matcher import Odds
from gns_studio.model.weights import Model
from gns_studio.settings import Score

PUBLISHED = {
    "gns": ("GNS, with its two-way score", 5.7),
    "people": ("people", 4.5),
    "bpl": ("BPL", 3.3),
    "hausdorff": ("modified Hausdorff distance", 38.8),
}
"""Errors on the official trials, in percent: Feinman and Lake's, and those of Lake, Salakhutdinov and Tenenbaum."""
_NAMES = {
    Score.MODEL: "the model's score (ours; not the paper's)",
    Score.LEARNED: "learned matcher",
    Score.BEADS: "bead energy alone",
    Score.TWO_WAY: "two-way score (the paper's)",
    Score.HAUSDORFF: "modified Hausdorff distance",
}
_BOTH = "  Error, with the log odds of the model and of the matcher added"
_ERROR_AXIS = "Error (%), with its 95% interval"

Named: TypeAlias = tuple[str, bytes | Bitmap]
"""A name, and an image file or an image in the model's frame."""


def run(workers: Workers, data: Path, episodes: int, score: list[str], validation: bool, seed: int) -> Iterator[Record]:
    if validation and not episodes:
        raise OptionError("--validation leaves the official trials out, so it needs --episodes above 0.")
    scores, runs = list(map(Score, dict.fromkeys(score) or Score)), [] if validation else official_runs(data)
    drawings = held_out(data, workers.model, validation, strokes=False) if episodes else None
    if runs:
        yield from evaluate_official(workers, runs, scores, seed)
    if drawings:
        yield from evaluate_episodes(workers, *drawings, episodes, scores, seed)


def evaluate_official(workers: Workers, runs: Sequence[Run], scores: Sequence[Score], seed: int) -> Iterator[Record]:
    start = time.perf_counter()
    found, query_seconds = yield from scored(workers, official_episodes(runs), scores, seed, "Official runs")
    seconds = None if workers.resumed else time.perf_counter() - start
    yield Measurement("official_trials", "Official trials", sum(len(run.queries) for run in runs))
    rows = []
    for score in scores:
        wrong = _wrong(found[score]).ravel().tolist()
        yield (row := rate(f"official_error_{score.name.lower()}", f"  Error, {_NAMES[score]}", wrong))
        rows.append(replace(row, label=f"Here: {_NAMES[score]}"))
    if {Score.MODEL, Score.LEARNED} <= found.keys():
        yield rate("official_error_both", _BOTH, _wrong(_together(found, workers.model)).ravel().tolist())
    for name, (who, error) in PUBLISHED.items():
        yield (row := Measurement(f"published_error_{name}", f"  Published error, {who}", error, "%"))
        rows.append(replace(row, label=f"Published: {who}"))
    yield Intervals("Errors on the official trials", _ERROR_AXIS, tuple(rows), 0.0)
    yield Measurement("official_seconds", "  Time for all of them, parsing included, unless resumed", seconds, "s")
    label = f"  One query parsed and compared with all the classes by {scores[0].value}, median"
    yield median("query_seconds", label, query_seconds, "s")


def evaluate_episodes(
    workers: Workers, data: Omniglot, items: Sequence[Item], count: int, scores: Sequence[Score], seed: int
) -> Iterator[Record]:
    """Intervals resample whole episodes, whose trials share their classes."""
    episodes = drawn_episodes(data, items, count, np.random.default_rng(seed))
    found, _ = yield from scored(workers, episodes, scores, seed, "Random episodes")
    errors = {score: 100 * _wrong(own).mean(1) for score, own in found.items()}
    ways = len(episodes[0].queries)
    yield Measurement("episode_trials", f"Random {ways}-way trials, in {count} episodes", count * ways)
    rows = []
    for score in scores:
        interval = bootstrapped(np.mean, [errors[score]], 0)
        name, label = f"episode_error_{score.name.lower()}", f"  Error, {_NAMES[score]}"
        yield (row := Measurement(name, label, float(errors[score].mean()), "%", interval))
        rows.append(replace(row, label=_NAMES[score][0].upper() + _NAMES[score][1:]))
    yield Intervals("Errors on random episodes", _ERROR_AXIS, tuple(rows), 0.0)
    if {Score.MODEL, Score.LEARNED} <= found.keys():
        both = 100 * _wrong(_together(found, workers.model)).mean(1)
        yield Measurement("episode_error_both", _BOTH, float(both.mean()), "%", bootstrapped(np.mean, [both], 0))
    yield from _calibration(found[scores[0]], scores[0], workers.model.matcher.odds[scores[0].value])


def official_episodes(runs: Sequence[Run]) -> list[Episode[Named]]:
    return [
        Episode(
            [(f"{run.name}/{label}", run.examples[label]) for _, label in run.queries.values()],
            [(f"{run.name}/{name}", png) for name, (png, _) in run.queries.items()],
        )
        for run in runs
    ]


def drawn_episodes(data: Omniglot, items: Sequence[Item], count: int, rng: np.random.Generator) -> list[Episode[Named]]:
    def named(part: Sequence[Item]) -> list[Named]:
        return [(f"{item.alphabet}/{item.character}/{item.drawer}", data.png(item)) for item in part]

    return [Episode(*map(named, episode)) for episode in random_episodes(items, count, rng)]


def image_of(picture: bytes | Bitmap) -> Bitmap:
    return frame_picture(decode_image(picture)).image if isinstance(picture, bytes) else picture


def scored(
    workers: Workers, episodes: Sequence[Episode[Named]], scores: Sequence[Score], seed: int, stage: str
) -> Work[tuple[dict[Score, Floats], list[float]]]:
    """Scores indexed [episode, query, class], with the right classes on the diagonal; and each query's time."""
    results: list[tuple[Floats, list[float]]] = []
    for result in workers.map(partial(_episode, tuple(scores), seed), episodes, resume=stage):
        if isinstance(result, Failed):
            raise DataError(f"{stage}: number {len(results) + 1} could not be scored. {result.message}")
        results.append(result)
        yield Progress(stage, len(results) / len(episodes))
    found = {score: np.array([each[index] for each, _ in results]) for index, score in enumerate(scores)}
    return found, [seconds for _, own in results for seconds in own]


def _episode(scores: Sequence[Score], seed: int, model: Model, episode: Episode[Named]) -> tuple[Floats, list[float]]:
    """Indexed [score, query, class]; and the time that each query took, up to its first score."""

    def glyph(name: str, picture: bytes | Bitmap) -> Glyph:
        try:
            return best_glyph(model, image_of(picture), seed)
        except InputError as error:
            raise InputError(f"A drawing of {name!r} cannot be parsed. {error}") from error

    examples = [glyph(*each) for each in episode.examples]
    found, seconds = np.empty((len(scores), len(episode.queries), len(examples))), []
    for row, named in enumerate(episode.queries):
        start = time.perf_counter()
        query = glyph(*named)
        pairs = [Pair(example, query, model) for example in examples]
        for index, score in enumerate(scores):
            found[index, row] = SCORERS[score.value](pairs)
            seconds += [time.perf_counter() - start] * (index == 0)
    return found, seconds


def _wrong(scores: Floats) -> np.ndarray:
    """A tie with another class counts as wrong."""
    return (scores >= np.diagonal(scores, axis1=1, axis2=2)[..., None]).sum(2) > 1


def _together(found: dict[Score, Floats], model: Model) -> Floats:
    return np.add(*(model.matcher.odds[score.value].scale * found[score] for score in (Score.MODEL, Score.LEARNED)))


def _calibration(scores: Floats, score: Score, odds: Odds) -> Iterator[Measurement]:
    labels = list(map(str, range(scores.shape[1])))
    rows = [(own, row) for episode in scores for own, row in enumerate(episode)]
    whole = [ranked(labels, row, odds) for _, row in rows]
    right = [each.matches[0].label == labels[own] for each, (own, _) in zip(whole, rows, strict=True)]
    error = calibration_error([each.matches[0].probability for each in whole], right)
    yield Measurement("calibration_error", f"  Expected calibration error of the best class, {score.value}", error)
    absent = [ranked(labels[1:], np.delete(row, own), odds).nothing_fits for own, row in rows]
    yield rate("nothing_fits_rightly", '  Says "nothing fits" when the right class is taken away', absent)
    yield rate("nothing_fits_wrongly", "  Says so when it is there", [each.nothing_fits for each in whole])
    if alarms := [each.nothing_fits for each, is_right in zip(whole, right, strict=True) if is_right]:
        yield rate("nothing_fits_of_right", "  Says so when it is there and is ranked first", alarms)
