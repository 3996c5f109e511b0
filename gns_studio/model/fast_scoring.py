"""The networks' log densities again, in numpy, for the search and the chains.

They ask for a few strokes at a time, thousands of times, and then torch spends longer dispatching than computing.
`networks.py` is the definition: a change there is made here too, and a test holds the two together.
"""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.special import log_expit
from torch import Tensor, nn

from gns_studio.ink.geometry import CENTRE, SIZE, Floats, Ints, Points
from gns_studio.ink.spline import Stroke
from gns_studio.model.activations import Singles, lstm_step, silu
from gns_studio.model.networks import COARSE, FINE, MIN_VARIANCE, OFFSET_SPREAD, START_REACH, UNIT, Networks
from gns_studio.model.scoring import packed

_CHUNK = 32
"""Canvases worked on at once, so that their maps stay in the processor's cache."""


class Layers:
    """A copy of the weights, laid out for maps that have their channels last."""

    def __init__(self, networks: Networks) -> None:
        encoder, location, stroke = networks.encoder, networks.location, networks.stroke
        self.to_fine, self.to_coarse = _Convolution(encoder.to_fine, 2 * FINE), _Convolution(encoder.to_coarse, FINE)
        self.shrink, self.mix = (
            _Convolution(cast(nn.Conv2d, encoder.to_summary[0]), COARSE),
            _Convolution(encoder.mix, COARSE),
        )
        self.place = _array(encoder.place).reshape(FINE**2, -1)
        summary, up = cast(nn.Linear, encoder.to_summary[4]), encoder.from_coarse
        self.to_summary = _Linear(summary.weight.unflatten(1, (-1, 16)).transpose(1, 2).flatten(1), summary.bias)
        self.from_summary = _Linear.of(encoder.from_summary)
        self.from_coarse = _Linear(up.weight.permute(2, 3, 1, 0).flatten(0, 2), up.get_parameter("bias").repeat(4))
        self.termination = [_Linear.of(networks.termination[index]) for index in (0, 2)]
        self.from_map, self.location = _Linear.of(location.from_map), _Linear.of(location.output)
        self.from_pen = _array(location.from_pen.weight.T)
        self.fine_centres, self.coarse_centres = _array(location.centres), _array(stroke.centres) / UNIT
        self.embed, self.query = _Linear.of(stroke.embed), _Linear.of(stroke.query)
        self.output = [_Linear.of(stroke.output[index]) for index in (0, 2, 4)]
        self.lstm = [
            (_Linear(inputs, one + other), _array(hidden.T)) for inputs, hidden, one, other in stroke.lstm.all_weights
        ]


class FastCanvases:
    """The `Canvases` of a GNS prior."""

    def __init__(self, layers: Layers, canvases: Floats) -> None:
        self._layers = layers
        parts = [self._encode(canvases[first : first + _CHUNK]) for first in range(0, len(canvases), _CHUNK)]
        self._fine, self._coarse, self._summary = (np.concatenate(each) for each in zip(*parts, strict=True))

    def log_stop(self) -> Floats:
        first, second = self._layers.termination
        return log_expit(second(silu(first(self._summary))) * (-1.0, 1.0))

    def log_start(self, canvas: Ints, last_end: Points, query: Ints, start: Points) -> Floats:
        layers, result = self._layers, np.empty(len(query))
        for first in range(0, len(canvas), _CHUNK):
            part = slice(first, first + _CHUNK)
            x, y = (layers.fine_centres.T[:, None] - last_end[part].T[..., None].astype(np.float32)) / UNIT
            distance = np.sqrt(x * x + y * y)
            pen = np.stack([x, y, distance, np.exp(-distance), np.exp(-8 * np.minimum(distance, 3) ** 2)], -1)
            hidden = layers.from_map(self._fine[canvas[part]])
            hidden += pen @ layers.from_pen
            (asking,) = np.nonzero((first <= query) & (query < part.stop))
            output = layers.location(silu(hidden))[query[asking] - first]
            away = start[asking].T[..., None].astype(np.float32) - layers.fine_centres.T[:, None]
            result[asking] = _log_mixture(output, away, START_REACH, START_REACH)
        return result

    def log_shape(self, canvas: Ints, strokes: Sequence[Stroke]) -> Floats:
        size = 8 * _CHUNK
        parts = (slice(first, first + size) for first in range(0, len(strokes), size))
        return np.concatenate([self._log_shape(canvas[part], strokes[part]) for part in parts])

    def _encode(self, canvases: Floats) -> tuple[Singles, Singles, Singles]:
        layers, count = self._layers, len(canvases)
        fine = layers.to_fine(np.minimum(canvases, 1, dtype=np.float32).reshape(count, -1, 1))
        fine += layers.place
        coarse = silu(layers.to_coarse(silu(fine)))
        summary = silu(layers.to_summary(silu(layers.shrink(coarse)).reshape(count, -1)))
        coarse += silu(layers.mix(coarse) + layers.from_summary(summary)[:, None])
        quarters = fine.reshape(count, COARSE, 2, COARSE, -1)
        quarters += layers.from_coarse(coarse).reshape(count, COARSE, COARSE, 2, -1).swapaxes(2, 3)
        return fine, coarse, summary

    def _log_shape(self, canvas: Ints, strokes: Sequence[Stroke]) -> Floats:
        layers, moments = self._layers, packed(strokes)
        canvas = canvas[moments.owner]
        start, position, offset, following = moments.points.astype(np.float32)
        hidden = inputs = self._embed(canvas, start, position, offset)
        for from_inputs, from_hidden in layers.lstm:
            hidden = _lstm(from_inputs(hidden), from_hidden, moments.batch_sizes)
        cells, query, position = self._coarse[canvas], layers.query(hidden), position / UNIT
        centres = layers.coarse_centres
        nearness = 2 * (position + query[:, -3:-1]) @ centres.T - (centres**2).sum(-1)
        logits = (cells @ query[:, :-3, None])[..., 0] + np.logaddexp(0, query[:, -1:]) * nearness
        attention = np.exp(np.maximum(logits - _log_sum_exp(logits)[:, None], -40))
        attended = [(attention[:, None] @ cells)[:, 0], attention @ centres - position]
        first, second, third = layers.output
        output = third(silu(second(silu(first(np.concatenate([hidden, inputs, *attended], 1))))))
        log_offset = _log_mixture(
            output[:, 1:].reshape(len(output), -1, 6), following.T[..., None], UNIT, OFFSET_SPREAD
        )
        terms = np.where(moments.moving, log_expit(-output[:, 0]) + log_offset, log_expit(output[:, 0]))
        return cast(Floats, np.bincount(moments.owner, terms))

    def _embed(self, canvas: Ints, start: Singles, position: Singles, offset: Singles) -> Singles:
        offset, back = offset / UNIT, (start - position) / UNIT
        size, gap = np.hypot(*offset.T), np.hypot(*back.T)
        heading = offset / (size[:, None] + 0.01)
        cell = np.clip((position + 0.5) * (FINE / SIZE) - 0.5, 0, FINE - 1)
        corner = np.minimum(np.floor(cell), FINE - 2)
        x, y = (cell - corner).T
        shares = np.array([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y]).T
        around = self._fine[canvas[:, None], (corner @ (1, FINE)).astype(int)[:, None] + (0, 1, FINE, FINE + 1)]
        features = [
            (position - CENTRE) / UNIT,
            offset,
            2 * heading,
            np.log(size + 0.05),
            size == 0,
            back,
            np.exp(-2 * gap),
            (heading * back).sum(-1),
            heading[:, 0] * back[:, 1] - heading[:, 1] * back[:, 0],
            (shares[:, None] @ around)[:, 0],
            self._summary[canvas],
        ]
        return silu(self._layers.embed(np.column_stack(features)))


class _Linear:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._weight, self._bias = _array(weight.T), _array(bias)

    @classmethod
    def of(cls, layer: nn.Module) -> "_Linear":
        return cls(layer.get_parameter("weight"), layer.get_parameter("bias"))

    def __call__(self, inputs: Singles) -> Singles:
        outputs = inputs.reshape(-1, len(self._weight)) @ self._weight
        outputs += self._bias
        return outputs.reshape(*inputs.shape[:-1], -1)


class _Convolution:
    """Of maps with shape (N, side * side, channels): gather each window, and multiply."""

    def __init__(self, layer: nn.Conv2d, side: int) -> None:
        self._side, self._pad = side, int(layer.padding[0])
        self._size, self._stride = layer.kernel_size[0], layer.stride[0]
        self._linear = _Linear(layer.weight.permute(0, 2, 3, 1).flatten(1), layer.get_parameter("bias"))

    def __call__(self, maps: Singles) -> Singles:
        (count, _, channels), side, pad = maps.shape, self._side, self._pad
        padded = np.zeros((count, side + 2 * pad, side + 2 * pad, channels), np.float32)
        padded[:, pad:-pad, pad:-pad] = maps.reshape(count, side, side, channels)
        cells = (side + 2 * pad - self._size) // self._stride + 1
        by_map, by_row, by_column, by_channel = padded.strides
        strides = (by_map, self._stride * by_row, self._stride * by_column, by_row, by_channel)
        windows = np.ndarray((count, cells, cells, self._size, self._size * channels), np.float32, padded, 0, strides)
        return self._linear(windows.reshape(count, cells**2, -1))


def _lstm(gates: Singles, from_hidden: Singles, batch_sizes: Ints) -> Singles:
    """`gates` has the inputs' share of each moment's gates, in packed order, and is used up."""
    width = len(from_hidden)
    hidden, cell = np.empty((len(gates), width), np.float32), np.zeros((batch_sizes[0], width), np.float32)
    first = last = 0
    for size in batch_sizes.tolist():
        now = gates[first : first + size]
        if first:
            now += hidden[last : last + size] @ from_hidden
        lstm_step(now, cell, hidden[first : first + size])
        first, last = first + size, first
    return hidden


def _log_mixture(output: Singles, away: Singles, reach: float, spread: float) -> Singles:
    """Raw outputs (N, K, 6) are read as in `networks.py`. `away` has the values' x and y, from each mean's origin."""
    logit, x, y, log_a, b, log_c = np.ascontiguousarray(output.transpose(2, 0, 1))
    a, b, c = spread * np.exp(np.minimum(log_a, 3)), spread * b, spread * np.exp(np.minimum(log_c, 3))
    xx, xy, yy = a * a + MIN_VARIANCE, a * b, b * b + c * c + MIN_VARIANCE
    dx, dy = away[0] - reach * x, away[1] - reach * y
    determinant = np.maximum(xx * yy - xy * xy, MIN_VARIANCE**2)
    distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant
    return _log_sum_exp(logit - 0.5 * (distance + np.log(determinant))) - _log_sum_exp(logit) - math.log(2 * math.pi)


def _log_sum_exp(values: Singles) -> Singles:
    top = values.max(-1)
    # The floor keeps out denormal numbers, which are slow.
    return top + np.log(np.exp(np.maximum(values - top[:, None], -60)).sum(-1))


def _array(weights: Tensor) -> Singles:
    return np.ascontiguousarray(weights.detach().numpy())
