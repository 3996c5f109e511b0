"""What parts buy: the prior of doodles beside a flat sequence model of the same size, data and training.

The flat model is the prior's own pen, which draws a whole sketch as one part. It too sees the ink near it.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
import torch

from gns_studio.api.experiments.statistics import bootstrapped, rate
from gns_studio.core.records import Group, Measurement, Record, Sheet, staged
from gns_studio.domains.doodles.judge import picture_of, thumbnail, trained_judge
from gns_studio.domains.doodles.networks import UNNAMED, Architecture, Networks
from gns_studio.domains.doodles.program import Doodles
from gns_studio.domains.doodles.sketch import DOODLE_FRAME, Sketch
from gns_studio.domains.doodles.subjects import plain
from gns_studio.domains.doodles.training.examples import Example, Lesson
from gns_studio.domains.doodles.training.objectives import Likelihood
from gns_studio.domains.doodles.training.prior import TUNED
from gns_studio.domains.doodles.training.sketch_sets import TEST, TRAIN, split_of, words_of
from gns_studio.errors import DataError
from gns_studio.io.stroke_sets import read_strokes
from gns_studio.model.training.trainer import descend
from gns_studio.settings import TEMPERATURE

_SHOWN = 10


def run(sketches: Path, epochs: int, width: int, n: int, seed: int) -> Iterator[Record]:
    found, rng = (yield from read_strokes(sketches, DOODLE_FRAME)), np.random.default_rng(seed)
    categories: dict[str, list[str]] = {}
    rows = []
    for word, drawing, names, folders in zip(words_of(found), found.drawings, found.names, found.folders, strict=True):
        if names and split_of(folders) in (TRAIN, TEST):
            rows.append((split_of(folders), word, Sketch.of(drawing.paths), list(map(plain, names))))
            categories[word] = sorted({*categories.get(word, ()), *rows[-1][-1]})
    sizes, words = Architecture(categories, width, dropout=0.05), list(categories)
    splits: dict[str, list[Lesson]] = {TRAIN: [], TEST: []}
    for split, word, sketch, own in rows:
        drawn, kind = Example.of(sketch, np.array(list(map(sizes.names.index, own)))), words.index(word)
        splits[split].append(Lesson(kind, kind, drawn, drawn.unnamed(), drawn.shuffled(rng), drawn))
    if not all(splits.values()):
        raise DataError(f"{sketches} must have sketches with part names in sub-folders {TRAIN} and {TEST}.")
    pictures = np.array([picture_of(each.drawn.sketch.lines) for each in splits[TRAIN]])
    judge = yield from staged("The judge", trained_judge(pictures, [each.kind for each in splits[TRAIN]], seed))

    # The flat model's layout network chooses only the one box, so it does not count.
    wider = (Architecture({word: [UNNAMED] for word in words}, each, dropout=0.05) for each in count(width, 8))
    flat = next(each for each in wider if _parameters(each, layout=False) >= _parameters(sizes))
    forms: dict[str, tuple[Architecture, Callable[[Lesson], Lesson]]] = {
        "parts": (sizes, replace),
        "flat": (flat, _flat),
    }
    losses = {}
    for key, (own_sizes, form) in forms.items():
        torch.manual_seed(seed)
        networks, objective = Networks(own_sizes), Likelihood(list(map(form, splits[TRAIN])), [])
        each_epoch, rng = math.ceil(objective.size / TUNED.batch), np.random.default_rng(seed)
        warps = iter(np.linspace(TUNED.first_warp, TUNED.last_warp, epochs * each_epoch).tolist())
        batches = chain.from_iterable(
            objective.log_probs(networks, TUNED.batch, islice(warps, each_epoch), rng) for _ in range(epochs)
        )
        yield from staged(f"Training: {key}", descend(networks, TUNED, epochs * each_epoch, batches))
        losses[key] = objective.losses(networks.eval(), list(map(form, splits[TEST])))
        yield Measurement(f"{key}.parameters", f"{key}: parameters", _parameters(own_sizes, key == "parts"))
        yield Measurement(f"{key}.loss", f"{key}: held-out loss", float(losses[key].mean()), "nats")
        for temperature in (1.0, TEMPERATURE):
            traces = [Doodles(networks, word).sample(rng.spawn(n), temperature) for word in words]
            drawings = [[[stroke.curve for stroke in trace.strokes] for trace in each] for each in traces]
            verdicts, _ = judge.look(np.array([picture_of(paths) for each in drawings for paths in each]))
            hits = (verdicts == np.arange(len(words)).repeat(n)).tolist()
            yield rate(f"{key}.recognised.{temperature:g}", f"{key}: recognised at temperature {temperature:g}", hits)
        shown = (np.array(list(map(thumbnail, each[:_SHOWN]))) for each in drawings)
        yield Sheet(key, tuple(map(Group, words, shown)), _SHOWN // 2)
    gaps = losses["parts"] - losses["flat"]
    yield Measurement("gap", "Loss of parts over flat", float(gaps.mean()), "nats", bootstrapped(np.mean, [gaps], seed))


def _flat(lesson: Lesson) -> Lesson:
    def whole(example: Example) -> Example:
        joins = np.arange(len(example.sketch)) > 0
        return replace(example, layout=example.sketch.layout([0] * len(joins), joins))

    return replace(lesson, drawn=(drawn := whole(lesson.drawn)), unnamed=drawn, shuffled=whole(lesson.shuffled))


def _parameters(sizes: Architecture, layout: bool = True) -> int:
    return sum(each.numel() for name, each in Networks(sizes).named_parameters() if layout or "layout" not in name)
