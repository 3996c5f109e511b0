"""The networks' log densities again, in numpy and compiled kernels, for the search and the chains.

They ask for a few strokes at a time, thousands of times, and then torch spends longer dispatching than computing.
`networks.py` is the definition: a change there is made here too, and a test holds the two together.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any, TypeAlias, cast

import numpy as np
from scipy.special import log_expit
from threadpoolctl import threadpool_info

from gns_studio.core.geometry import Floats, Ints, Points, Singles
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters import fast_kernels
from gns_studio.domains.characters.architecture import (
    CELLS,
    COARSE,
    FINE,
    OFFSET_SPREAD,
    PARAMETERS,
    PEN_AT_REST,
    START_REACH,
    Architecture,
    cell_centres,
    stroke_ink,
)
from gns_studio.domains.characters.fast_kernels import silu
from gns_studio.domains.characters.moments import UNIT, packed
from gns_studio.model.prior import Type
from gns_studio.model.tensor_file import Tensors, under

_CHUNK = 32
"""Canvases worked on at once, so that their maps stay in the processor's cache."""
_FEWEST_ROWS = 6
_Canvas: TypeAlias = tuple[int, ...]
"""The numbers of the inks on it, sorted."""
_Turn: TypeAlias = tuple[_Canvas, Stroke | None, Stroke]
"""All that the prior knows as it draws a stroke: the canvas, the stroke before, and the stroke."""

_canvas, _pen, _shape = itemgetter(0), itemgetter(0, 1), itemgetter(0, 2)
"""What each of the prior's networks depends on, of a turn."""


class Layers:
    """The weights of `Networks`, laid out for maps that have their channels last."""

    def __init__(self, sizes: Architecture, tensors: Tensors) -> None:
        pair, linear = partial(_pair, tensors), partial(_linear, tensors)
        self.sizes, places = sizes, tensors["encoder.place"].reshape(FINE**2, -1)
        self.to_fine = _Convolution(*pair("encoder.to_fine"), CELLS, 2, 2, places)
        self.to_coarse = _Convolution(*pair("encoder.to_coarse"), FINE, 2, 1)
        self.mix = _Convolution(*pair("encoder.mix"), COARSE, 1, 1)
        self.shrink = _Convolution(*pair("encoder.to_summary.0"), COARSE, 2, 1)
        weight, bias = pair("encoder.to_summary.4")
        self.to_summary = _Linear(weight.reshape(len(bias), -1, 16).swapaxes(1, 2).reshape(len(bias), -1), bias)
        weight, bias = pair("encoder.from_coarse")
        self.from_coarse = _Linear(_rows(weight.transpose(2, 3, 1, 0)), np.tile(bias, 4))
        self.from_summary = linear("encoder.from_summary")
        self.termination = [linear(f"termination.{index}") for index in (0, 2)]
        self.from_map, self.location = linear("location.from_map"), linear("location.output")
        self.from_pen = tensors["location.from_pen.weight"].T.copy()
        self.fine_centres, self.coarse_centres = cell_centres(FINE), cell_centres(COARSE) / UNIT
        self.offset_origins = np.zeros((sizes.components, 2), np.float32)
        self.embed, self.query = linear("stroke.embed"), linear("stroke.query")
        self.output = _head(under("stroke.output", tensors), sizes.blocks)
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        lstm = ([tensors[f"stroke.lstm.{name}_l{layer}"] for name in names] for layer in range(sizes.layers))
        self.lstm = [(_Linear(inputs, one + other), hidden.T.copy()) for inputs, hidden, one, other in lstm]


class FastCanvases:
    """What the networks make of some canvases. A `canvas` argument gives the row of each query's canvas."""

    def __init__(self, layers: Layers, canvases: Floats, finished: int = 0) -> None:
        """Each canvas is a sum of `stroke_ink`. Of the last `finished`, only `log_stop` will be asked."""
        self._layers, unfinished = layers, len(canvases) - finished
        firsts = range(0, len(canvases), _CHUNK)
        parts = [self._encode(canvases[first : first + _CHUNK], max(unfinished - first, 0)) for first in firsts]
        self._fine, self._coarse, self._summary = (
            np.concatenate(each) if len(parts) > 1 else each[0] for each in zip(*parts, strict=True)
        )

    def log_stop(self) -> Floats:
        """Shape (canvases, 2): the log probabilities of going on and of stopping."""
        first, second = self._layers.termination
        return log_expit(second(silu(first(self._summary))) * (-1.0, 1.0))

    def log_start(self, canvas: Ints, last_end: Points, query: Ints, start: Points) -> Floats:
        """The log density of each `start`, given the row of `canvas` and `last_end` that `query` names."""
        layers, result = self._layers, np.empty(len(query))
        from_maps = layers.from_map(_rows(self._fine)).reshape(len(self._fine), FINE**2, -1)
        for first in range(0, len(canvas), _CHUNK):
            part = slice(first, first + _CHUNK)
            hidden = fast_kernels.start_features(layers.fine_centres, last_end[part]) @ layers.from_pen
            hidden += from_maps[canvas[part]]
            outputs = layers.location(silu(_rows(hidden))).reshape(len(hidden), -1, PARAMETERS)
            (asking,) = ((first <= query) & (query < part.stop)).nonzero()
            result[asking] = fast_kernels.log_mixtures(
                outputs,
                layers.fine_centres,
                START_REACH,
                START_REACH,
                0,
                last_end,
                query[asking] - first,
                start[asking],
            )
        return result

    def log_shape(self, canvas: Ints, strokes: Sequence[Stroke]) -> Floats:
        size = 8 * _CHUNK
        parts = (slice(first, first + size) for first in range(0, len(strokes), size))
        return np.concatenate([self._log_shape(canvas[part], strokes[part]) for part in parts])

    def _encode(self, canvases: Floats, mapped: int) -> tuple[Singles, Singles, Singles]:
        """Only the first `mapped` of them get feature maps."""
        layers, count = self._layers, len(canvases)
        fine = silu(layers.to_fine(np.minimum(canvases, 1, dtype=np.float32).reshape(count, -1, 1)))
        coarse = silu(layers.to_coarse(fine))
        summary = silu(layers.to_summary(silu(layers.shrink(coarse)).reshape(count, -1)))
        fine, coarse = fine[:mapped], coarse[:mapped]
        if mapped:
            coarse += silu(layers.mix(coarse) + layers.from_summary(summary[:mapped])[:, None])
            quarters = fine.reshape(len(fine), COARSE, 2, COARSE, -1)
            quarters += layers.from_coarse(_rows(coarse)).reshape(len(fine), COARSE, COARSE, 2, -1).swapaxes(2, 3)
        return fine, coarse, summary

    def _log_shape(self, canvas: Ints, strokes: Sequence[Stroke]) -> Floats:
        layers, (owner, position, offset, following, features, moving, batch_sizes) = self._layers, packed(strokes)
        if (canvas := canvas[owner]).max() >= len(self._fine):  # The kernels do not check their indices.
            raise IndexError("Nothing can be drawn on a finished canvas.")
        read = fast_kernels.stroke_inputs(features, layers.sizes.features, position, canvas, self._fine, self._summary)
        hidden = inputs = silu(layers.embed(read))
        for from_inputs, from_hidden in layers.lstm:
            hidden = fast_kernels.lstm(from_inputs(hidden), from_hidden, _block(from_hidden), batch_sizes)
        attended = fast_kernels.attend(layers.query(hidden), position, canvas, self._coarse, layers.coarse_centres)
        output = np.concatenate([hidden, inputs, attended], 1)
        for layer in layers.output:
            output = layer(output)
        terms = log_expit(np.where(moving, -1.0, 1.0) * output[:, 0])
        mixtures, (moves,) = output[:, 1:].copy().reshape(len(output), -1, PARAMETERS), moving.nonzero()
        terms[moves] += fast_kernels.log_mixtures(
            mixtures, layers.offset_origins, UNIT, OFFSET_SPREAD, layers.sizes.turning, offset, moves, following[moves]
        )
        return cast(Floats, np.bincount(owner, terms))


class CanvasScorer:
    """Scores many types. The prior's only memory is the canvas and the pen's place, so they share most of the work.

    It remembers each turn and each canvas that it has scored. Strokes are told apart by their identity.
    """

    def __init__(self, layers: Layers) -> None:
        self._layers = layers
        self._inks: list[Floats] = []
        self._numbers: dict[bytes, int] = {}
        self._log_drawn: dict[_Turn, float] = {}
        self._log_stop: dict[_Canvas, list[float]] = {}

    def score(self, types: Sequence[Type]) -> list[float]:
        """The log density of each type. What is new in them is scored in one batch."""
        drawn = list(map(self._turns, types))
        self._ask((turn for turns, _ in drawn for turn in turns), (whole for _, whole in drawn))
        return [
            sum(map(self._log_drawn.__getitem__, turns))
            + sum(self._log_stop[canvas][False] for canvas, _, _ in turns[1:])
            + self._log_stop[whole][True]
            for turns, whole in drawn
        ]

    def _turns(self, concept: Type) -> tuple[list[_Turn], _Canvas]:
        """And the canvas that they leave."""
        inks = list(map(self._ink, concept))
        *canvases, whole = (tuple(sorted(inks[:count])) for count in range(len(inks) + 1))
        return list(zip(canvases, (None, *concept), concept, strict=False)), whole

    def _ink(self, stroke: Stroke) -> int:
        """Its number, which is its reverse's too."""
        if (key := stroke.controls.tobytes()) not in self._numbers:
            self._numbers[key] = self._numbers[stroke.controls[::-1].tobytes()] = len(self._inks)
            self._inks.append(stroke_ink(stroke))
        return self._numbers[key]

    def _ask(self, turns: Iterable[_Turn], wholes: Iterable[_Canvas]) -> None:
        asked = [turn for turn in dict.fromkeys(turns) if turn not in self._log_drawn]
        canvases, pens, shapes = (_numbered(map(key, asked)) for key in (_canvas, _pen, _shape))
        finished = [canvas for canvas in dict.fromkeys(wholes) if canvas not in self._log_stop]
        if not (every := [*canvases, *finished]):
            return
        blank = np.zeros((CELLS, CELLS))
        inked = np.array([sum(map(self._inks.__getitem__, canvas), blank) for canvas in every])
        seen = FastCanvases(self._layers, inked, len(finished))
        self._log_stop.update(zip(every, seen.log_stop().tolist(), strict=True))
        if not asked:
            return
        log_starts = seen.log_start(
            np.array([canvases[canvas] for canvas, _ in pens]),
            np.array([last.controls[-1] if last else PEN_AT_REST for _, last in pens]),
            np.array([pens[_pen(turn)] for turn in asked]),
            np.array([stroke.controls[0] for *_, stroke in asked]),
        )
        log_shapes = seen.log_shape(np.array([canvases[canvas] for canvas, _ in shapes]), [each for _, each in shapes])
        totals = log_starts + log_shapes[[shapes[_shape(turn)] for turn in asked]]
        self._log_drawn.update(zip(asked, totals.tolist(), strict=True))


class _Linear:
    def __init__(self, weight: Singles, bias: Singles) -> None:
        self._weight, self._bias, self._block = weight.T.copy(), bias, _block(weight)

    def __call__(self, inputs: Singles) -> Singles:
        """Inputs have two axes."""
        return fast_kernels.linear(inputs, self._weight, self._bias, self._block)


class _Convolution:
    def __init__(
        self, weight: Singles, bias: Singles, side: int, stride: int, pad: int, added: Singles | float = 0.0
    ) -> None:
        """`added` (cells, channels) joins the bias."""
        size = weight.shape[-1]
        self._geometry, cells = (side, size, stride, pad), (side + 2 * pad - size) // stride + 1
        self._weight, self._bias = _rows(weight.transpose(2, 3, 1, 0)).copy(), np.tile(bias, (cells**2, 1)) + added

    def __call__(self, maps: Singles) -> Singles:
        return fast_kernels.convolve(maps, self._weight, self._bias, *self._geometry)


def _pair(tensors: Tensors, name: str | int) -> tuple[Singles, Singles]:
    return tensors[f"{name}.weight"], tensors[f"{name}.bias"]


def _linear(tensors: Tensors, name: str | int) -> _Linear:
    return _Linear(*_pair(tensors, name))


def _head(tensors: Tensors, blocks: int) -> list[Callable[[Singles], Singles]]:
    """The layers of `layers.head`."""
    linear = partial(_linear, tensors)

    def gated(index: int) -> Callable[[Singles], Singles]:
        up, down = linear(f"{index}.up"), linear(f"{index}.down")
        return lambda stream: stream + down(fast_kernels.gated(up(fast_kernels.normalised(stream))))

    def norm(stream: Singles) -> Singles:
        return tensors[f"{blocks + 1}.weight"] * fast_kernels.normalised(stream) + tensors[f"{blocks + 1}.bias"]

    if not blocks:
        return [linear(0), silu, linear(2), silu, linear(4)]
    return [linear(0), *map(gated, range(1, blocks + 1)), norm, linear(blocks + 2)]


def _block(weight: Singles) -> int:
    """How many rows to multiply by `weight` at once."""
    return max(_quickest_product() // weight.size, _FEWEST_ROWS)


@cache
def _quickest_product() -> int:
    """With AVX-512, OpenBLAS takes up to a million multiplications without first copying the weights."""
    kinds = {library.get("architecture") for library in threadpool_info()}
    return 10**6 if kinds & {"SkylakeX", "Cooperlake", "SapphireRapids"} else 2**40


def _rows(maps: Singles) -> Singles:
    return maps.reshape(-1, maps.shape[-1])


def _numbered(keys: Iterable[Any]) -> dict[Any, int]:
    return {key: number for number, key in enumerate(dict.fromkeys(keys))}
