"""Time each hot path beside its plain torch formulation, on the same inputs, and compare their numbers."""

import copy
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike

from benchmarks import plain_torch
from gns_studio.api.experiments.statistics import median
from gns_studio.core.records import Intervals, Measurement, Progress, Record
from gns_studio.core.render import log_likelihood_gradient, stack
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.scoring import log_priors
from gns_studio.inference.matching.refit import Refit
from gns_studio.inference.matching.shape import Shape
from gns_studio.inference.parse import ParseResult
from gns_studio.model.likelihood import BLUR, EPSILON, TAPS, log_likelihood
from gns_studio.model.prior import Type
from gns_studio.model.training.trainer import TrainingSettings
from gns_studio.model.weights import Model
from gns_studio.settings import CHAINS, TEMPERATURE

_SAMPLES = 25
_BATCH = TrainingSettings.batch
_REPEATS = 2

_Work: TypeAlias = Callable[[], ArrayLike]
_Pair: TypeAlias = tuple[_Work, _Work]
"""Ours and then the plain one."""


class _Path(NamedTuple):
    name: str
    work: str
    unit: str
    """Of the numbers that it gives."""
    pairs: Callable[[Model, Sequence[ParseResult]], Iterator[_Pair]]


def time_hot_paths(model: Model, results: Sequence[ParseResult]) -> Iterator[Record]:
    """Times are of the processor, and the two sides take turns, so that a busy machine treats them alike."""
    gains = []
    for done, (name, work, unit, pairs) in enumerate(_PATHS):
        yield Progress("Timing the hot paths", done / len(_PATHS))
        ours, plain, differences = map(list, zip(*(_race(*pair) for pair in pairs(model, results)), strict=True))
        measure, gain = name.lower().replace(" ", "_"), float(np.median(np.divide(plain, ours)))
        yield median(measure, f"{name}: {work}, median", ours, "ms")
        yield median(f"{measure}_torch", f"{name}: the same in plain torch", plain, "ms")
        yield Measurement(f"{measure}_gain", f"{name}: times as fast as plain torch", gain)
        yield median(f"{measure}_difference", f"{name}: largest gap to plain torch, median", differences, unit)
        gains.append(Measurement(measure, name, gain))
    yield Intervals("Hot paths beside plain torch", "Times as fast", tuple(gains), 1.0)


def _race(ours: _Work, plain: _Work) -> tuple[float, float, float]:
    """The best time of each in ms, since a first run may load kernels, and the most that their numbers differ."""
    tick = time.get_clock_info("process_time").resolution
    times, values = np.empty((_REPEATS, 2)), {}
    for repeat, side in np.ndindex(times.shape):
        start = time.process_time()
        values[side] = (ours, plain)[side]()
        times[repeat, side] = 1000 * max(time.process_time() - start, tick)
    our_time, plain_time = times.min(0).tolist()
    return our_time, plain_time, float(np.abs(np.subtract(values[0], values[1])).max())


def _gradients(model: Model, results: Sequence[ParseResult]) -> Iterator[_Pair]:
    def pair(result: ParseResult) -> _Pair:
        curves = [stroke.curve for stroke in result.parses[0].strokes]
        points, bounds = stack(curves)

        def plain() -> ArrayLike:
            tensor = torch.tensor(points, dtype=torch.float32, requires_grad=True)
            plain_torch.log_likelihood(tensor.split(list(map(len, curves))), result.image, BLUR, EPSILON).backward()
            return np.asarray(tensor.grad)

        return lambda: log_likelihood_gradient(points, bounds, result.image, model.frame.pen, TAPS, EPSILON), plain

    return map(pair, results)


def _proposals(model: Model, results: Sequence[ParseResult]) -> Iterator[_Pair]:
    """Whole parses stand for proposals. A real step does less, as it scores only what its move changed."""

    def pair(result: ParseResult) -> _Pair:
        def proposals() -> list[Type]:
            parses = (result.parses * CHAINS)[:CHAINS]
            return [tuple(Stroke(stroke.controls) for stroke in parse.concept) for parse in parses]

        def ours() -> ArrayLike:
            types = proposals()
            return model.prior.score(types) + [log_likelihood(each, result.image, model.frame) for each in types]

        @torch.inference_mode()
        def plain() -> ArrayLike:
            types = proposals()
            inked = ([torch.from_numpy(stroke.curve).float() for stroke in each] for each in types)
            images = [plain_torch.log_likelihood(curves, result.image, BLUR, EPSILON) for curves in inked]
            return (log_priors(model.prior.networks, types) + torch.stack(images)).numpy()

        return ours, plain

    return map(pair, results)


def _refits(model: Model, results: Sequence[ParseResult]) -> Iterator[_Pair]:
    def pair(result: ParseResult) -> _Pair:
        strokes = result.parses[0].strokes
        bent = [Stroke(stroke.controls + 3 * np.sin(stroke.controls[:, ::-1] / 15)) for stroke in strokes]
        source, target = Shape.of(strokes), Shape.of(bent)
        return (
            lambda: Refit.of(source, target, model.matcher).token,
            lambda: plain_torch.refit(source, target, model.matcher),
        )

    return map(pair, results)


def _samples(model: Model, results: Sequence[ParseResult]) -> Iterator[_Pair]:
    """Both use the torch networks: in step, or one character after another."""

    def work(seed: int, together: int) -> _Work:
        def draw() -> ArrayLike:
            rngs = [np.random.default_rng([seed, index]) for index in range(_SAMPLES)]
            batches = (rngs[first : first + together] for first in range(0, _SAMPLES, together))
            return [trace.log_prior for batch in batches for trace in model.prior.sample(batch, TEMPERATURE)]

        return draw

    for seed in range(1 + len(results) // 10):
        yield work(seed, _SAMPLES), work(seed, 1)


def _batches(model: Model, results: Sequence[ParseResult]) -> Iterator[_Pair]:
    """Both use the torch networks: with the batch's strokes packed together, or one drawing after another."""
    networks = copy.deepcopy(model.prior.networks)
    concepts = [result.parses[0].concept for result in results]

    def work(types: Sequence[Type], together: int) -> _Work:
        def learn() -> ArrayLike:
            networks.zero_grad()
            parts = [log_priors(networks, types[first : first + together]) for first in range(0, _BATCH, together)]
            torch.cat(parts).mean().backward()
            return torch.cat([each.grad.ravel() for each in networks.parameters() if each.grad is not None]).numpy()

        return learn

    for first in range(0, len(concepts), 10):
        types = [concepts[(first + index) % len(concepts)] for index in range(_BATCH)]
        yield work(types, _BATCH), work(types, 1)


_PATHS = (
    _Path("Gradient", "one of a parse's image likelihood", "nats/px", _gradients),
    _Path("Chain step", f"scoring {CHAINS} whole proposals", "nats", _proposals),
    _Path("Refit", "bending one character onto another", "px", _refits),
    _Path("Sampling", f"{_SAMPLES} concepts", "nats", _samples),
    _Path("Training", f"the gradient of {_BATCH} drawings", "", _batches),
)
