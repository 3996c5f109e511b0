"""The compiled parts of `fast_scoring.py`: the steps that numpy would take in many calls, or through large copies.

Maps have shape (N, side * side, channels).
"""

import math

import numpy as np

from gns_studio.core.compiled import kernel, summing_kernel
from gns_studio.core.geometry import FRAME, Floats, Ints, Points, Singles
from gns_studio.domains.characters.architecture import FINE, LEAST_REACH, MIN_VARIANCE
from gns_studio.domains.characters.moments import UNIT

# Single precision throughout, or the loops would widen to doubles.
_HALF, _ONE = np.float32(0.5), np.float32(1)
# Lambert's continued fraction for tanh, cut at its ninth term. It reaches 1 at _FLAT, and is within 7e-6 everywhere.
_ABOVE = tuple(map(np.float32, (34459425, 4729725, 135135, 990, 1)))
_BELOW = tuple(map(np.float32, (34459425, 16216200, 945945, 13860, 45)))
_FLAT = np.float32(6.297)
_SIZE = FRAME.size
_WIDEST, _EPSILON = np.float32(3), np.float32(1e-5)
_NEGLIGIBLE = 20
"""A term this many nats under the largest adds nothing to a sum in single precision."""


def silu(values: Singles) -> Singles:
    """It uses `values` up."""
    _silu(flat := values.reshape(-1))
    return flat.reshape(values.shape)


@kernel
def linear(inputs: Singles, weight: Singles, bias: Singles, block: int) -> Singles:
    """It multiplies `block` rows at a time."""
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    for first in range(0, len(inputs), block):
        np.dot(inputs[first : first + block], weight, outputs[first : first + block])
    for row in range(len(outputs)):
        for column in range(len(bias)):
            outputs[row, column] += bias[column]
    return outputs


@kernel
def convolve(maps: Singles, weight: Singles, bias: Singles, side: int, size: int, stride: int, pad: int) -> Singles:
    """Gather each map's windows and multiply, one map at a time so that they stay in the processor's cache.

    `bias` has a row for each cell of the result.
    """
    channels, cells = maps.shape[2], (side + 2 * pad - size) // stride + 1
    result = np.empty((len(maps), cells * cells, weight.shape[1]), np.float32)
    windows = np.zeros((cells * cells, len(weight)), np.float32)  # What lies beyond the edges stays zero.
    gathered, biases = windows.ravel(), bias.ravel()
    for index in range(len(maps)):
        source = maps[index].ravel()
        for cell in range(cells * cells):
            top, left = cell // cells * stride - pad, cell % cells * stride - pad
            first, last = max(left, 0), min(left + size, side)
            for y in range(max(top, 0), min(top + size, side)):
                # Unsigned, or a test for negative indices would keep the copy from being vectorised.
                here = np.uint64(((cell * size + y - top) * size + first - left) * channels)
                there = np.uint64((y * side + first) * channels)
                for step in range(np.uint64((last - first) * channels)):
                    gathered[here + step] = source[there + step]
        outputs = np.dot(windows, weight, result[index]).ravel()
        for place in range(len(outputs)):
            outputs[place] += biases[place]
    return result


@kernel
def start_features(centres: Singles, last_ends: Points) -> Singles:
    """Shape (N, cells, 5): how each cell stands to where the pen lifted."""
    features = np.empty((len(last_ends), len(centres), 5), np.float32)
    for row in range(len(last_ends)):
        for cell in range(len(centres)):
            x, y = (centres[cell, 0] - last_ends[row, 0]) / UNIT, (centres[cell, 1] - last_ends[row, 1]) / UNIT
            distance = math.sqrt(x * x + y * y)
            closeness = math.exp(-8 * distance**2) if 8 * distance**2 < _NEGLIGIBLE else 0.0
            for column, value in enumerate((x, y, distance, math.exp(-distance), closeness)):
                features[row, cell, column] = value
    return features


@kernel
def stroke_inputs(
    features: Singles, count: int, position: Points, canvas: Ints, fine: Singles, summary: Singles
) -> Singles:
    """For each moment: `count` of its features, the fine map under the pen, and the canvas's summary."""
    channels = fine.shape[2]
    inputs = np.empty((len(canvas), count + channels + summary.shape[1]), np.float32)
    for row in range(len(canvas)):
        for column in range(count):
            inputs[row, column] = features[row, column]
        (left, across), (top, down) = _cell_and_share(position[row, 0]), _cell_and_share(position[row, 1])
        cells, corner, rest = fine[canvas[row]], top * FINE + left, inputs[row, count:]
        for channel in range(channels):
            upper = (1 - across) * cells[corner, channel] + across * cells[corner + 1, channel]
            lower = (1 - across) * cells[corner + FINE, channel] + across * cells[corner + FINE + 1, channel]
            rest[channel] = (1 - down) * upper + down * lower
        for column in range(summary.shape[1]):
            rest[channels + column] = summary[canvas[row], column]
    return inputs


@summing_kernel
def attend(queries: Singles, position: Points, canvas: Ints, coarse: Singles, centres: Singles) -> Singles:
    """For each moment: the mean of the cells attended to, and of their `centres` as seen from the pen."""
    cells, channels = coarse.shape[1:]
    attended, logits = np.zeros((len(canvas), channels + 2), np.float32), np.empty(cells, np.float32)
    for row in range(len(canvas)):
        query, own, mean = queries[row], coarse[canvas[row]], attended[row]
        x, y = position[row, 0] / UNIT, position[row, 1] / UNIT
        sharpness = max(query[-1], 0) + math.log1p(math.exp(-abs(query[-1])))
        best = 0
        for cell in range(cells):
            content = np.float32(0)
            for channel in range(channels):
                content += own[cell, channel] * query[channel]
            away = (centres[cell, 0] - x - query[-3]) ** 2 + (centres[cell, 1] - y - query[-2]) ** 2
            logits[cell] = content - sharpness * away
            best = cell if logits[cell] > logits[best] else best
        total = np.float32(0)
        for cell in range(cells):
            if logits[cell] >= logits[best] - _NEGLIGIBLE:
                share = np.float32(math.exp(logits[cell] - logits[best]))
                total += share
                for channel in range(channels):
                    mean[channel] += share * own[cell, channel]
                mean[-2] += share * (centres[cell, 0] - x)
                mean[-1] += share * (centres[cell, 1] - y)
        for column in range(len(mean)):
            mean[column] /= total
    return attended


@summing_kernel
def normalised(stream: Singles) -> Singles:
    """Each row to a mean of 0 and a variance of 1, as by a `LayerNorm`."""
    result, share = np.empty_like(stream), np.float32(1 / stream.shape[1])
    for row in range(len(stream)):
        given, made, mean, squares = stream[row], result[row], np.float32(0), np.float32(0)
        for column in range(len(given)):
            mean += share * given[column]
        for column in range(len(given)):
            squares += (given[column] - mean) * (given[column] - mean)
        scale = _ONE / np.sqrt(share * squares + _EPSILON)
        for column in range(len(given)):
            made[column] = scale * (given[column] - mean)
    return result


@kernel
def gated(pairs: Singles) -> Singles:
    """The SiLU of the first half of each row, times the second half."""
    width = pairs.shape[1] // 2
    result = np.empty((len(pairs), width), np.float32)
    for row in range(len(pairs)):
        gate, value, made = pairs[row, :width], pairs[row, width:], result[row]
        for column in range(width):
            made[column] = gate[column] * _sigmoid(gate[column]) * value[column]
    return result


@kernel
def log_mixtures(
    outputs: Singles,
    origins: Singles,
    reach: float,
    spread: float,
    turning: int,
    last: Points,
    asked: Ints,
    values: Points,
) -> Floats:
    """The log density of each value under its `asked` row of raw outputs (N, K, 6), as `layers.gaussians` reads them.

    The K means are measured from `origins`, and the first `turning` are laid along the row's `last` offset as by
    `layers.move_of`. A row is read once for each run of values that ask for it.
    """
    count = outputs.shape[1]
    result, terms, read = np.empty(len(asked)), np.empty(count), np.empty((count, 6))
    log_total = size = cos = sin = 0.0
    for index in range(len(asked)):
        if index == 0 or asked[index] != asked[index - 1]:
            raw, size = (
                outputs[asked[index]],
                math.hypot(last[asked[index], 0], last[asked[index], 1]) if turning else 0.0,
            )
            if size:
                cos, sin = last[asked[index], 0] / size, last[asked[index], 1] / size
            for k in range(count):
                unit = size + LEAST_REACH if size and k < turning else reach
                width = spread * unit / reach
                a, c = width * math.exp(min(raw[k, 3], _WIDEST)), width * math.exp(min(raw[k, 5], _WIDEST))
                b = width * raw[k, 4]
                xx, xy, yy = a * a + MIN_VARIANCE, a * b, b * b + c * c + MIN_VARIANCE
                inverse = 1 / max(xx * yy - xy * xy, MIN_VARIANCE**2)
                terms[k], read[k, 0] = raw[k, 0], raw[k, 0] + 0.5 * math.log(np.float32(inverse))
                read[k, 1] = origins[k, 0] + unit * raw[k, 1] + (size if k < turning // 2 else 0.0)
                read[k, 2] = origins[k, 1] + unit * raw[k, 2]
                read[k, 3], read[k, 4], read[k, 5] = 0.5 * yy * inverse, xy * inverse, 0.5 * xx * inverse
            log_total = _log_sum_exp(terms) + math.log(2 * math.pi)
        x, y = values[index, 0], values[index, 1]
        for k in range(count):
            dx, dy = (cos * x + sin * y, cos * y - sin * x) if size and k < turning else (x, y)
            dx, dy = dx - read[k, 1], dy - read[k, 2]
            terms[k] = read[k, 0] - read[k, 3] * dx * dx + read[k, 4] * dx * dy - read[k, 5] * dy * dy
        result[index] = _log_sum_exp(terms) - log_total
    return result


@kernel
def lstm(gates: Singles, from_hidden: Singles, block: int, batch_sizes: Ints) -> Singles:
    """`gates` has the inputs' share of each moment's gates, in packed order, and is used up."""
    width = len(from_hidden)
    hidden, cell = np.empty((len(gates), width), np.float32), np.zeros((batch_sizes[0], width), np.float32)
    no_bias = np.zeros(4 * width, np.float32)
    first = last = 0
    for size in batch_sizes:
        now = gates[first : first + size]
        if first:
            totals, added = now.ravel(), linear(hidden[last : last + size], from_hidden, no_bias, block).ravel()
            for index in range(len(totals)):
                totals[index] += added[index]
        _lstm_step(now, cell, hidden[first : first + size])
        first, last = first + size, first
    return hidden


@kernel
def _lstm_step(gates: Singles, cell: Singles, hidden: Singles) -> None:
    """Update `cell` and fill `hidden`. A row of `gates` is in torch's order: input, forget, candidate, output."""
    width = cell.shape[1]
    for row in range(len(gates)):
        enter, keep = gates[row, :width], gates[row, width : 2 * width]
        candidate, leave = gates[row, 2 * width : 3 * width], gates[row, 3 * width :]
        memory, output = cell[row], hidden[row]
        for unit in range(width):
            memory[unit] = _sigmoid(keep[unit]) * memory[unit] + _sigmoid(enter[unit]) * _tanh(candidate[unit])
        for unit in range(width):
            output[unit] = _sigmoid(leave[unit]) * _tanh(memory[unit])


@kernel
def _cell_and_share(coordinate: float) -> tuple[int, float]:
    """The first of the two fine cells that a coordinate lies between, and the second's share of it."""
    cell = min(max((coordinate + 0.5) * FINE / _SIZE - 0.5, 0.0), FINE - 1.0)
    first = min(max(int(cell), 0), FINE - 2)
    return first, cell - first


@kernel
def _log_sum_exp(terms: Floats) -> float:
    top, total = -math.inf, 0.0
    for index in range(len(terms)):
        top = max(top, terms[index])
    for index in range(len(terms)):
        if terms[index] > top - _NEGLIGIBLE:
            total += math.exp(np.float32(terms[index] - top))
    return top + math.log(total)


@kernel
def _silu(values: Singles) -> None:
    for index in range(len(values)):
        values[index] *= _sigmoid(values[index])


@kernel
def _sigmoid(x: np.float32) -> np.float32:
    return _HALF * (_ONE + _tanh(_HALF * x))


@kernel
def _tanh(x: np.float32) -> np.float32:
    x = min(max(x, -_FLAT), _FLAT)
    s = x * x
    above = _ABOVE[0] + s * (_ABOVE[1] + s * (_ABOVE[2] + s * (_ABOVE[3] + s * _ABOVE[4])))
    below = _BELOW[0] + s * (_BELOW[1] + s * (_BELOW[2] + s * (_BELOW[3] + s * _BELOW[4])))
    return np.divide(x * above, below)  # Unlike `/`, this has no test for zero to keep a loop from vectorising.
