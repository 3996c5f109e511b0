"""The networks of the two comparison priors that remember in an LSTM, and not on a canvas.

They score the same variables as GNS, from the same features of the pen.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence

from gns_studio.core.geometry import FRAME
from gns_studio.domains.characters.canvas import PEN_AT_REST
from gns_studio.domains.characters.networks import (
    OFFSET_SPREAD,
    PARAMETERS,
    PEN_FEATURES,
    UNIT,
    Architecture,
    Gaussians,
    gaussians,
    pen_features,
    run_packed,
)
from gns_studio.domains.characters.scoring import floats, log_flag, log_moves, packed, rows
from gns_studio.model.prior import Type


class Step(NamedTuple):
    end_logit: Tensor
    offset: Gaussians
    state: Tensor


class RecurrentNetworks(nn.Module, ABC):
    """A `state` has one row for each character. A `pen` is (3, N, 2): start, position and last offset."""

    kind: ClassVar[str]

    def __init__(self, sizes: Architecture, history: int, moment: int) -> None:
        """`history` is the width of what is known between strokes, and `moment` of what is known within one."""
        super().__init__()
        self.sizes = sizes
        self.dropout = nn.Dropout(sizes.dropout)
        self.location = _head(history, sizes.hidden // 2, PARAMETERS * sizes.components)
        self.shape = _head(moment, sizes.hidden, 1 + PARAMETERS * sizes.components)
        self.termination = nn.Sequential(nn.Linear(history, sizes.summary), nn.SiLU(), nn.Linear(sizes.summary, 1))

    @abstractmethod
    def log_priors(self, types: Sequence[Type]) -> Tensor:
        """The log density of each type."""

    @abstractmethod
    def blank(self, count: int) -> Tensor:
        """The state before the first stroke."""

    @abstractmethod
    def step(self, state: Tensor, pen: Tensor) -> Step: ...

    @abstractmethod
    def lift(self, state: Tensor, pen: Tensor) -> Tensor:
        """The state between strokes, from that after a stroke's last step."""

    @abstractmethod
    def history(self, state: Tensor) -> Tensor:
        """What `start` and `stop_logit` read."""

    def start(self, history: Tensor, last_start: Tensor, last_end: Tensor) -> Gaussians:
        """Strokes often start where the last one started or ended, so some components are measured from there."""
        mixture = gaussians(self.location(self.dropout(history)).unflatten(1, (-1, PARAMETERS)), UNIT, OFFSET_SPREAD)
        anchors = torch.stack([torch.full_like(last_end, FRAME.centre)] * 2 + [last_start, last_end], 1)
        return mixture._replace(means=mixture.means + anchors[:, torch.arange(self.sizes.components) % 4])

    def stop_logit(self, history: Tensor) -> Tensor:
        return self.termination(self.dropout(history))[:, 0]

    def _move(self, hidden: Tensor, inputs: Tensor) -> tuple[Tensor, Gaussians]:
        output = self.shape(torch.cat([self.dropout(hidden), inputs], -1))
        return output[:, 0], gaussians(output[:, 1:].unflatten(1, (-1, PARAMETERS)), UNIT, OFFSET_SPREAD)

    def _totals(self, types: Sequence[Type], before: Tensor, shapes: Tensor, after: Tensor) -> Tensor:
        """Add each stroke's start and stop flag to its shape, given the histories on either side of it."""
        ends = [[stroke.controls[[0, -1]] for stroke in concept] for concept in types]
        previous = floats([pair for each in ends for pair in (np.tile(PEN_AT_REST, (2, 1)), *each[:-1])], self)
        starts = floats([pair[0] for each in ends for pair in each], self)
        is_last = rows([index == len(each) - 1 for each in ends for index in range(len(each))], self) == 1
        terms = self.start(before, *previous.unbind(1)).log_prob(starts) + shapes
        terms = terms + log_flag(self.stop_logit(after), is_last)
        owner = np.repeat(np.arange(len(types)), [len(each) for each in ends])
        return terms.new_zeros(len(types)).index_add(0, rows(owner, self), terms)


class HierarchicalLSTM(RecurrentNetworks):
    """A reader sums up each finished stroke for a character's LSTM, which guides the writer of the next."""

    kind = "h-lstm"

    def __init__(self, sizes: Architecture) -> None:
        embedding, reader = sizes.hidden // 2, 2 * sizes.channels
        super().__init__(sizes, sizes.summary, sizes.hidden + embedding)
        self.read_embed = nn.Linear(PEN_FEATURES, reader)
        self.reader = nn.LSTM(reader, reader)
        self.character = nn.LSTM(reader + PEN_FEATURES, sizes.summary)
        self.embed = nn.Linear(PEN_FEATURES + sizes.summary, embedding)
        self.writer = nn.LSTM(embedding, sizes.hidden, sizes.layers)
        self._widths = [2 * sizes.summary, 2 * reader, 2 * sizes.layers * sizes.hidden]

    def log_priors(self, types: Sequence[Type]) -> Tensor:
        strokes, counts = [stroke for concept in types for stroke in concept], [len(concept) for concept in types]
        owner, points, moving, batch_sizes = packed(strokes)
        *pen, offsets = floats(points, self)
        features, batches = pen_features(*pen), torch.from_numpy(batch_sizes)
        read = run_packed(self.reader, functional.silu(self.read_embed(features)), batches)
        lasts = np.flatnonzero(~moving)
        summaries = torch.cat([read, features], -1)[rows(lasts[np.argsort(owner[lasts])], self)]
        after = _along(self.character, summaries, counts)
        is_first = floats([index == 0 for count in counts for index in range(count)], self)
        before = after.roll(1, 0) * (1 - is_first[:, None])
        inputs = self._inputs(features, before[rows(owner, self)])
        hidden = run_packed(self.writer, inputs, batches)
        terms = log_moves(*self._move(hidden, inputs), floats(moving, self), offsets)
        return self._totals(types, before, terms.new_zeros(len(strokes)).index_add(0, rows(owner, self), terms), after)

    def blank(self, count: int) -> Tensor:
        return floats(np.zeros((count, sum(self._widths))), self)

    def step(self, state: Tensor, pen: Tensor) -> Step:
        character, reader, writer = state.split(self._widths, 1)
        features = pen_features(*pen)
        inputs = self._inputs(features, self.history(state))
        reader = _advance(self.reader, functional.silu(self.read_embed(features)), reader)
        writer = _advance(self.writer, inputs, writer)
        return Step(*self._move(_output(self.writer, writer), inputs), torch.cat([character, reader, writer], 1))

    def lift(self, state: Tensor, pen: Tensor) -> Tensor:
        character, reader, _ = state.split(self._widths, 1)
        summary = torch.cat([_output(self.reader, reader), pen_features(*pen)], -1)
        return functional.pad(_advance(self.character, summary, character), (0, sum(self._widths[1:])))

    def history(self, state: Tensor) -> Tensor:
        return _output(self.character, state)

    def _inputs(self, features: Tensor, history: Tensor) -> Tensor:
        return functional.silu(self.embed(torch.cat([features, self.dropout(history)], -1)))


class BaselineLSTM(RecurrentNetworks):
    """One LSTM over every control point. Its three pen states are an end flag and, after an end, a stop flag."""

    kind = "baseline"

    def __init__(self, sizes: Architecture) -> None:
        embedding = sizes.hidden // 2
        super().__init__(sizes, sizes.hidden, sizes.hidden + embedding)
        self.embed = nn.Linear(PEN_FEATURES, embedding)
        self.lstm = nn.LSTM(embedding, sizes.hidden, sizes.layers)

    def log_priors(self, types: Sequence[Type]) -> Tensor:
        strokes = [stroke for concept in types for stroke in concept]
        owner, points, moving, _ = packed(strokes)
        in_order = np.argsort(owner, kind="stable")
        owner, moving = owner[in_order], moving[in_order]
        *pen, offsets = floats(points[:, in_order], self)
        inputs = functional.silu(self.embed(pen_features(*pen)))
        hidden = _along(self.lstm, inputs, [sum(len(stroke.controls) for stroke in concept) for concept in types])
        terms = log_moves(*self._move(hidden, inputs), floats(moving, self), offsets)
        after = hidden[rows(np.flatnonzero(~moving), self)]
        is_first = floats([index == 0 for concept in types for index in range(len(concept))], self)
        before = after.roll(1, 0) * (1 - is_first[:, None])
        return self._totals(types, before, terms.new_zeros(len(strokes)).index_add(0, rows(owner, self), terms), after)

    def blank(self, count: int) -> Tensor:
        return floats(np.zeros((count, 2 * self.sizes.layers * self.sizes.hidden)), self)

    def step(self, state: Tensor, pen: Tensor) -> Step:
        inputs = functional.silu(self.embed(pen_features(*pen)))
        state = _advance(self.lstm, inputs, state)
        return Step(*self._move(self.history(state), inputs), state)

    def lift(self, state: Tensor, pen: Tensor) -> Tensor:
        return state

    def history(self, state: Tensor) -> Tensor:
        return _output(self.lstm, state)


RECURRENT: dict[str, type[HierarchicalLSTM | BaselineLSTM]] = {
    HierarchicalLSTM.kind: HierarchicalLSTM,
    BaselineLSTM.kind: BaselineLSTM,
}


def _head(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU(), nn.Linear(hidden, outputs)
    )


def _along(lstm: nn.LSTM, inputs: Tensor, lengths: list[int]) -> Tensor:
    """The outputs for sequences that lie end to end, laid out likewise."""
    places = pack_sequence(list(torch.arange(len(inputs)).split(lengths)), enforce_sorted=False)
    order = places.data.to(inputs.device)
    return run_packed(lstm, inputs[order], places.batch_sizes)[order.argsort()]


def _advance(lstm: nn.LSTM, inputs: Tensor, state: Tensor) -> Tensor:
    """One step. A row of `state` holds every layer's output, then every layer's cell."""
    before = state.unflatten(1, (2, lstm.num_layers, -1)).permute(1, 2, 0, 3).contiguous()
    return torch.stack(lstm(inputs[None], before.unbind())[1]).permute(2, 0, 1, 3).flatten(1)


def _output(lstm: nn.LSTM, state: Tensor) -> Tensor:
    return state[:, (lstm.num_layers - 1) * lstm.hidden_size : lstm.num_layers * lstm.hidden_size]
