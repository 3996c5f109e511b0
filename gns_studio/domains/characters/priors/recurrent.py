"""The H-LSTM and the Baseline: comparison priors whose memory is an LSTM's state, and not a canvas.

They score the same variables as GNS, from the same features of the pen.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence

from gns_studio.core.geometry import FRAME, Floats, Singles
from gns_studio.domains.characters.architecture import OFFSET_SPREAD, PARAMETERS, PEN_AT_REST, Architecture
from gns_studio.domains.characters.layers import Gaussians, gaussians, head, move_of, run_packed
from gns_studio.domains.characters.moments import HINTS, UNIT, Moments, latest, packed
from gns_studio.domains.characters.scoring import Move, by_stroke, floats, in_chunks, log_choices, mixtures, rows
from gns_studio.model.batching import batched
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.generate import Domain
from gns_studio.model.prior import Type
from gns_studio.model.tensor_file import Header, Tensors, loaded
from gns_studio.model.tracer import Tracer

_Part: TypeAlias = tuple[list[Floats], Tensor]
"""The control points as the pen lifts, and the state then."""


class RecurrentNetworks(nn.Module, ABC):
    """A `state` has one row for each character."""

    kind: ClassVar[str]
    width: int
    """Of a state. It is all zeros before the first stroke."""

    def __init__(self, sizes: Architecture, history: int, moment: int) -> None:
        """`history` is the width of what is known between strokes, and `moment` of what is known within one."""
        super().__init__()
        self.sizes = sizes
        self.dropout = nn.Dropout(sizes.dropout)
        self.location = head(history, sizes.hidden // 2, PARAMETERS * sizes.components)
        self.from_hints = nn.Linear(HINTS, history, bias=False) if sizes.turning else None
        self.shape = head(moment, sizes.hidden, 1 + PARAMETERS * sizes.components, sizes.blocks)
        self.termination = nn.Sequential(nn.Linear(history, sizes.summary), nn.SiLU(), nn.Linear(sizes.summary, 1))

    @abstractmethod
    def log_priors(self, types: Sequence[Type], hints: Floats | None = None) -> Tensor:
        """The log density of each type."""

    @abstractmethod
    def step(self, state: Tensor, features: Tensor, offset: Floats) -> tuple[Move, Tensor]: ...

    @abstractmethod
    def history(self, state: Tensor) -> Tensor:
        """What `start` and `stop_logit` read."""

    def lift(self, state: Tensor, features: Tensor) -> Tensor:
        """The state between strokes, from that after a stroke's last step."""
        return state

    def read(self, features: Singles) -> Tensor:
        return floats(features[:, : self.sizes.features], self)

    def start(self, history: Tensor, last_start: Tensor, last_end: Tensor) -> Gaussians:
        """Strokes often start where the last one started or ended, so some components are measured from there."""
        mixture = gaussians(self.location(self.dropout(history)).unflatten(1, (-1, PARAMETERS)), UNIT, OFFSET_SPREAD)
        anchors = torch.stack([torch.full_like(last_end, FRAME.centre)] * 2 + [last_start, last_end], 1)
        return mixture._replace(means=mixture.means + anchors[:, torch.arange(self.sizes.components) % 4])

    def stop_logit(self, history: Tensor) -> Tensor:
        return self.termination(self.dropout(history))[:, 0]

    def _move(self, hidden: Tensor, inputs: Tensor, offset: Floats) -> Move:
        output = self.shape(torch.cat([self.dropout(hidden), inputs], -1))
        return move_of(output, floats(offset, self), self.sizes.turning)

    def _before(self, types: Sequence[Type], after: Tensor) -> Tensor:
        """The history before each stroke, from that after each."""
        return after.roll(1, 0) * floats([[index > 0] for concept in types for index in range(len(concept))], self)

    def _totals(self, types: Sequence[Type], hints: Floats, moments: Moments, move: Move, after: Tensor) -> Tensor:
        """Of each type, given the hints of each stroke and the history after it."""
        ends = [[stroke.controls[[0, -1]] for stroke in concept] for concept in types]
        previous = floats([pair for each in ends for pair in (np.tile(PEN_AT_REST, (2, 1)), *each[:-1])], self)
        before = self._before(types, after) + (self.from_hints(floats(hints, self)) if self.from_hints else 0)
        start = self.start(before, *previous.unbind(1))
        return log_choices(self, types, hints, moments, start, move, self.stop_logit(after))


class HierarchicalLSTM(RecurrentNetworks):
    """A reader sums up each finished stroke for a character's LSTM, which guides the writer of the next."""

    kind = "h-lstm"

    def __init__(self, sizes: Architecture) -> None:
        embedding, reader = sizes.hidden // 2, 2 * sizes.channels
        super().__init__(sizes, sizes.summary, sizes.hidden + embedding)
        self.read_embed = nn.Linear(sizes.features, reader)
        self.reader = nn.LSTM(reader, reader)
        self.character = nn.LSTM(reader + sizes.features, sizes.summary)
        self.embed = nn.Linear(sizes.features + sizes.summary, embedding)
        self.writer = nn.LSTM(embedding, sizes.hidden, sizes.layers)
        self._widths = [2 * sizes.summary, 2 * reader, 2 * sizes.layers * sizes.hidden]
        self.width = sum(self._widths)

    def log_priors(self, types: Sequence[Type], hints: Floats | None = None) -> Tensor:
        strokes, hints = by_stroke(types, hints)
        moments = packed(strokes, hints)
        features, batches = self.read(moments.features), moments.batch_sizes.tolist()
        read = run_packed(self.reader, functional.silu(self.read_embed(features)), batches)
        lasts = np.flatnonzero(~moments.moving)
        summaries = torch.cat([read, features], -1)[rows(lasts[np.argsort(moments.owner[lasts])], self)]
        after = _along(self.character, summaries, list(map(len, types)))
        inputs = self._inputs(features, self._before(types, after).index_select(0, rows(moments.owner, self)))
        move = self._move(run_packed(self.writer, inputs, batches), inputs, moments.offset)
        return self._totals(types, hints, moments, move, after)

    def step(self, state: Tensor, features: Tensor, offset: Floats) -> tuple[Move, Tensor]:
        character, reader, writer = state.split(self._widths, 1)
        inputs = self._inputs(features, self.history(state))
        reader = _advance(self.reader, functional.silu(self.read_embed(features)), reader)
        writer = _advance(self.writer, inputs, writer)
        return self._move(_output(self.writer, writer), inputs, offset), torch.cat([character, reader, writer], 1)

    def lift(self, state: Tensor, features: Tensor) -> Tensor:
        character, reader, _ = state.split(self._widths, 1)
        summary = torch.cat([_output(self.reader, reader), features], -1)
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
        self.embed = nn.Linear(sizes.features, embedding)
        self.lstm = nn.LSTM(embedding, sizes.hidden, sizes.layers)
        self.width = 2 * sizes.layers * sizes.hidden

    def log_priors(self, types: Sequence[Type], hints: Floats | None = None) -> Tensor:
        strokes, hints = by_stroke(types, hints)
        moments = packed(strokes, hints)
        in_order = np.argsort(moments.owner, kind="stable")
        moments = Moments._make([*(field[in_order] for field in moments[:-1]), moments.batch_sizes])
        inputs = functional.silu(self.embed(self.read(moments.features)))
        hidden = _along(self.lstm, inputs, [sum(len(stroke.controls) for stroke in concept) for concept in types])
        after = hidden[rows(np.flatnonzero(~moments.moving), self)]
        return self._totals(types, hints, moments, self._move(hidden, inputs, moments.offset), after)

    def step(self, state: Tensor, features: Tensor, offset: Floats) -> tuple[Move, Tensor]:
        inputs = functional.silu(self.embed(features))
        state = _advance(self.lstm, inputs, state)
        return self._move(self.history(state), inputs, offset), state

    def history(self, state: Tensor) -> Tensor:
        return _output(self.lstm, state)


RECURRENT = {networks.kind: networks for networks in (HierarchicalLSTM, BaselineLSTM)}


class RecurrentPrior(Domain[_Part, Floats, Tensor]):
    """A `ScoringPrior`."""

    relation_first = True

    def __init__(self, networks: RecurrentNetworks) -> None:
        self.networks = networks.eval()

    @classmethod
    def of(cls, tensors: Tensors, header: Header) -> "RecurrentPrior":
        return cls(loaded(lambda: RECURRENT[header["kind"]](Architecture(**header["architecture"])), tensors))

    def score(self, types: Sequence[Type]) -> Floats:
        return in_chunks(self.networks.log_priors, types)

    async def blank(self) -> Tensor:
        return torch.zeros(self.networks.width)

    async def generate_relation(self, part: _Part | None, memory: Tensor, choose: Tracer) -> Floats:
        ends = choose.strokes[-1].controls[[0, -1]] if choose.strokes else [PEN_AT_REST] * 2
        return choose.start(await batched(self._location, memory, ends))

    async def generate_part(self, relation: Floats | None, memory: Tensor, choose: Tracer) -> _Part:
        while True:
            end, offset, memory = await batched(self._stroke, memory, choose.controls)
            if choose.end(end):
                return choose.controls, memory
            choose.offset(offset)

    async def render(self, part: _Part, relation: Floats, memory: Tensor) -> Tensor:
        return await batched(self._lift, *part)

    async def terminate(self, memory: Tensor, choose: Tracer) -> bool:
        return choose.stop(await batched(self._termination, memory))

    def _location(self, states: tuple[Tensor], ends: Sequence[Floats]) -> list[Mixture]:
        history = self.networks.history(torch.stack(states))
        return mixtures(self.networks.start(history, *floats(ends, self.networks).unbind(1)))

    def _stroke(
        self, states: tuple[Tensor], begun: Sequence[list[Floats]]
    ) -> Iterator[tuple[Bernoulli, Mixture, Tensor]]:
        _, last, features = latest(begun)
        (end, offset), after = self.networks.step(torch.stack(states), self.networks.read(features), last)
        return zip(map(Bernoulli, end.tolist()), mixtures(offset), after, strict=True)

    def _lift(self, ended: Sequence[list[Floats]], states: tuple[Tensor]) -> tuple[Tensor, ...]:
        return self.networks.lift(torch.stack(states), self.networks.read(latest(ended)[2])).unbind()

    def _termination(self, states: tuple[Tensor]) -> Iterator[Bernoulli]:
        return map(Bernoulli, self.networks.stop_logit(self.networks.history(torch.stack(states))).tolist())


def _along(lstm: nn.LSTM, inputs: Tensor, lengths: list[int]) -> Tensor:
    """The outputs for sequences that lie end to end, laid out likewise."""
    places = pack_sequence(list(torch.arange(len(inputs)).split(lengths)), enforce_sorted=False)
    order = places.data.to(inputs.device)
    return run_packed(lstm, inputs.index_select(0, order), places.batch_sizes.tolist()).index_select(0, order.argsort())


def _advance(lstm: nn.LSTM, inputs: Tensor, state: Tensor) -> Tensor:
    """One step. A row of `state` holds every layer's output, then every layer's cell."""
    before = state.unflatten(1, (2, lstm.num_layers, -1)).permute(1, 2, 0, 3).contiguous()
    return torch.stack(lstm(inputs[None], before.unbind())[1]).permute(2, 0, 1, 3).flatten(1)


def _output(lstm: nn.LSTM, state: Tensor) -> Tensor:
    return state[:, (lstm.num_layers - 1) * lstm.hidden_size : lstm.num_layers * lstm.hidden_size]
