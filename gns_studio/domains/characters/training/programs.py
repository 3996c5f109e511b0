"""The proposal's objective: people's strokes, snapped to the skeletons of their own ink."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from gns_studio.core.geometry import Bitmap, Drawing, Floats, Ints, Singles
from gns_studio.errors import InputError
from gns_studio.inference.policy import actions_of, sheet_of
from gns_studio.inference.policy_kernels import UP, teacher_forced
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.snap import covering, snap
from gns_studio.inference.survey import Survey, survey
from gns_studio.model.proposal import WIDTH, Choices, Member, Proposal

_MOST_EDGES = 40
"""Larger skeletons are scribbles, and slow."""
_LINEAR, _TURN = 0.06, 0.04
"""Standard deviations of a warp of strength 1: of each entry of its matrix, and of a turn in radians."""
_FACTS, _FACTOR = 3, 16
"""Of each arc: that it is drawn this way round, that it begins a stroke, and that one ends where it starts."""
_OF_ARCS, _OF_PAIRS = 0.1, 0.15
"""The weights of the hints, beside the program's own log probability."""


@dataclass(frozen=True, eq=False)
class Example:
    survey: Survey
    actions: Ints
    known: Ints
    """0 for the arcs of dots that the record of the strokes lacks. Where they came in the order is not learned."""

    def warped(self, strength: float, rng: np.random.Generator) -> "Example":
        turn = rng.normal(0, _TURN)
        linear: Floats = np.eye(2) + strength * (rng.normal(0, _LINEAR, (2, 2)) + [[0, -turn], [turn, 0]])
        return replace(self, survey=self.survey.warped(linear))

    def facts(self) -> Singles:
        """For each arc its `_FACTS`, then the numbers of its stroke and its step from 1, or 0 if it was not drawn."""
        lifts = self.actions == UP
        (steps,) = (~lifts).nonzero()
        arcs, table = self.actions[steps], np.zeros((len(self.known), _FACTS + 2), np.float32)
        table[arcs, 0] = table[arcs[lifts[steps - 1]], 1] = table[arcs[lifts[steps + 1]] ^ 1, 2] = 1
        table[arcs, _FACTS:] = table[arcs ^ 1, _FACTS:] = np.column_stack([lifts.cumsum()[steps], steps]) + 1
        return table


def example(image: Bitmap, drawing: Drawing) -> Example | None:
    """Of the nearest program. None where that has two or more strokes that the drawing does not."""
    try:
        graph = skeleton_graph(image)
    except InputError:
        return None
    if len(graph.edges) > _MOST_EDGES:
        return None
    surveyed, snapped = survey(graph, image), snap(graph, drawing.paths)
    known = np.isin(surveyed.pieces, [surveyed.pieces[walk[0]] for walk in snapped if walk])
    program = [walk for walk in covering(graph, snapped) if known[walk[0]]]
    if not 0 < len(program) <= len(drawing.paths) + 1:
        return None
    return Example(surveyed, actions_of(program), known.astype(np.int64))


class Batch(NamedTuple):
    """Some examples, padded to one size."""

    arcs: Tensor
    pairs: Tensor
    present: Tensor
    choices: Choices
    taken: Tensor
    """The rows of the options that the drawers chose."""

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Batch":
        arcs, steps = max(len(each.known) for each in examples), max(len(each.actions) for each in examples)
        pools, present = np.zeros((len(examples), 2, steps, arcs), np.float32), np.zeros((len(examples), arcs), bool)
        options, features, taken, offered = [], [], [], 0
        for row, each in enumerate(examples):
            shares, own, described, chosen = teacher_forced(sheet_of(each.survey), each.actions, each.known)
            pools[row, :, : len(chosen), : len(each.known)], present[row, : len(each.known)] = shares, True
            options.append(np.where(own < 0, -1, own + np.array([steps, arcs, 0, arcs, arcs]) * row))
            features.append(described)
            taken.append(chosen + offered)
            offered += len(own)
        table, about, rows = (torch.from_numpy(np.concatenate(each)) for each in (options, features, taken))
        return cls(
            _padded([each.survey.arcs() for each in examples]),
            _padded([each.survey.pairs() for each in examples]),
            torch.from_numpy(present),
            Choices(torch.from_numpy(pools), table[:, 3:], table[:, :3], about),
            rows,
        )

    def log_probs(self, logits: Tensor) -> Tensor:
        """Of each example's program, from a logit for each option."""
        (count, _, steps, _), step = self.choices.pools.shape, self.choices.options[:, 0]
        blank = logits.new_zeros(count * steps)
        logits = logits - blank.scatter_reduce(0, step, logits.detach(), "amax", include_self=False)[step]
        totals, own = blank.index_add(0, step, logits.exp()), step[self.taken]
        return logits.new_zeros(count).index_add(0, own // steps, logits[self.taken] - totals[own].log())


class Hinted(nn.Module):
    """A proposal in training. Each member is also asked what the drawer did with each arc, and with each pair of them.

    A program makes few choices, so these hints teach it much more from each drawing.
    """

    def __init__(self, proposal: Proposal) -> None:
        super().__init__()
        self.proposal = proposal
        self.hints = nn.ModuleList(nn.Linear(WIDTH, _FACTS + 4 * _FACTOR) for _ in proposal.members)

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """Each example goes to one member, so that the members learn apart and make different mistakes."""
        shares = (examples[index :: len(self.hints)] or examples for index in range(len(self.hints)))
        return torch.cat(list(map(_taught, self.proposal.members, self.hints, shares)))


def _taught(member: Member, hints: nn.Module, examples: Sequence[Example]) -> Tensor:
    batch, facts = Batch.of(examples), _padded([each.facts() for each in examples])
    codes = member.encode(batch.arcs, batch.pairs, batch.present)
    of_arcs, *factors = hints(codes).split([_FACTS, *[_FACTOR] * 4], -1)
    together, later = (left @ right.mT / _FACTOR**0.5 for left, right in (factors[:2], factors[2:]))
    stroke, step = facts[..., _FACTS:].unbind(-1)
    drawn, missed = step > 0, partial(binary_cross_entropy_with_logits, reduction="none")
    pairs = missed(together, (stroke[:, :, None] == stroke[:, None]).float())
    pairs = pairs + missed(later - later.mT, ((step[:, :, None] - step[:, None]).sign() + 1) / 2)
    means = (pairs * drawn[:, None]).sum(-1) / drawn.sum(-1, keepdim=True)
    errors = (drawn * (_OF_ARCS * missed(of_arcs, facts[..., :_FACTS]).sum(-1) + _OF_PAIRS * means)).sum(-1)
    return batch.log_probs(member.logits(member.roles_of(codes), batch.choices)) - errors


class Programs:
    """An `Objective`. Each example is shown under a fresh warp."""

    def __init__(
        self, sources: Sequence[Sequence[Example]], sizes: Sequence[int], validation: Sequence[Example]
    ) -> None:
        """`sizes` says how many examples of each source an epoch has."""
        self._sources, self._sizes, self.size = sources, sizes, sum(sizes)
        self._validation = sorted(validation, key=lambda each: len(each.known))

    def identity(self) -> Any:
        return ["proposal", list(map(len, self._sources)), list(self._sizes)]

    def networks(self) -> Hinted:
        return Hinted(Proposal())

    def log_probs(
        self, networks: Hinted, batch: int, warps: Iterator[float], rng: np.random.Generator
    ) -> Iterator[Tensor]:
        picks = zip(self._sources, self._sizes, strict=True)
        shown = [source[index] for source, size in picks for index in rng.choice(len(source), size, replace=False)]
        # Skeletons of a size go together, so that little is padding.
        shown.sort(key=lambda each: len(each.known) * rng.uniform(0.9, 1.1))
        batches = np.array_split(np.arange(len(shown)), math.ceil(len(shown) / batch))
        for number, warp in zip(rng.permutation(len(batches)), warps, strict=False):
            yield networks([shown[index].warped(warp, rng) for index in batches[number]])

    @torch.no_grad()
    def validation_loss(self, networks: Hinted) -> float:
        parts = (self._validation[first : first + 64] for first in range(0, len(self._validation), 64))
        return -float(torch.cat([log_probs(networks.proposal, part) for part in parts]).mean())


def log_probs(proposal: Proposal, examples: Sequence[Example]) -> Tensor:
    """Of each example's program."""
    batch = Batch.of(examples)
    return batch.log_probs(proposal(batch.arcs, batch.pairs, batch.present, batch.choices))


def _padded(arrays: Sequence[np.ndarray]) -> Tensor:
    whole = np.zeros((len(arrays), *max(each.shape for each in arrays)), np.float32)
    for row, each in zip(whole, arrays, strict=True):
        row[tuple(map(slice, each.shape))] = each
    return torch.from_numpy(whole)
