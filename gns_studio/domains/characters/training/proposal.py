"""Train the proposal to draw ink as people did, on their strokes snapped to the skeletons of their own ink.

Each drawing is shown in other ink too, so that it learns how people draw and not how one image was thinned.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from gns_studio.core.framing import placed
from gns_studio.core.geometry import FRAME, Bitmap, Drawing, Floats, Ints, Points, Singles, resample
from gns_studio.core.records import Measurement, Progress, Work, tracked
from gns_studio.core.render import bitmap
from gns_studio.domains.characters.omniglot import Item, Omniglot, split_background, subset, validation_alphabets
from gns_studio.domains.characters.training.objectives import random_warp
from gns_studio.domains.models import load_model
from gns_studio.errors import DataError, InputError
from gns_studio.inference.policy import actions_of, sheet_of
from gns_studio.inference.policy_kernels import UP, teacher_forced
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.snap import covering, snap
from gns_studio.inference.survey import Survey, survey
from gns_studio.io.stroke_sets import read_strokes
from gns_studio.model.arc_roles import MEMBERS, WIDTH
from gns_studio.model.proposal import Choices, Member, Proposal
from gns_studio.model.tensor_file import from_torch
from gns_studio.model.training.checkpoints import checkpoint_path
from gns_studio.model.training.trainer import TrainingSettings, best_of, fit_networks
from gns_studio.model.weights import save_model

_MOST_EDGES = 40
"""Larger skeletons are scribbles, and slow."""
_LINEAR, _TURN = 0.06, 0.04
"""Standard deviations of a warp of strength 1: of each entry of its matrix, and of a turn in radians."""
_FACTS, _FACTOR = 3, 16
"""Of each arc: that it is drawn this way round, that it begins a stroke, and that one ends where it starts."""
_OF_ARCS, _OF_PAIRS = 0.1, 0.15
"""The weights of the hints, beside the program's own log probability."""
SETTINGS = TrainingSettings(batch=64 * MEMBERS, learning_rate=5e-3, weight_decay=0.2, first_warp=1.5, muon=True)
_OMNIGLOT, _OTHER = 40_000, 20_000
"""The most examples in an epoch: of Omniglot, and of each other source."""
_FEW = 5000
"""A source of fewer drawings has each inked three times."""
_VALIDATION = 1500
_SCALES = (0.8, 1.25)
_ROUND_PEN, _RADII = 0.3, (1.2, 3.8)
"""The share of drawings that get a round pen in place of the model's, whose radius is about 2.3 px."""
_JITTER = 0.6
"""How far each stroke moves against the others, in pixels."""
_MARGIN = 12
"""Room for a warped image to grow."""
_DISC = np.argwhere(np.ones((9, 9))) - 4

_Given = TypeVar("_Given")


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


def fit_proposal(
    weights: Path, data: Path, strokes: Sequence[Path], epochs: int, seed: int
) -> Iterator[Progress | Measurement]:
    """On the model's training alphabets and on the stroke files in `strokes`. The same call resumes a stopped run."""
    model, omniglot, rng = (
        load_model(weights).require("characters"),
        Omniglot(data, "background"),
        np.random.default_rng(seed),
    )
    training, validation = split_background(omniglot, validation_alphabets(model))

    def varied(item: Item) -> list[tuple[Bitmap, Drawing]]:
        own = image, drawing = omniglot.image(item), omniglot.drawing(item)
        again = (inked_again(each, rng) for each in (drawing, drawing, some_strokes(drawing, rng)))
        return [own, warped(image, drawing, rng), warped(image, drawing, rng), *again]

    sources = [(yield from _traced(training, varied))]
    for path in strokes:
        drawings = (yield from read_strokes(path)).drawings
        copies = drawings * (3 if len(drawings) < _FEW else 1)
        sources.append((yield from _traced(copies, lambda drawing: [inked_again(drawing, rng)])))
    held_out = subset(validation, _VALIDATION, seed)
    checks = yield from _traced(held_out, lambda item: [(omniglot.image(item), omniglot.drawing(item))])
    if not all((*sources, checks)):
        raise DataError("One of these sets has no drawing that is a program of its own skeleton.")
    sizes = [min(len(source), _OTHER if index else _OMNIGLOT) for index, source in enumerate(sources)]
    objective, settings = Programs(sources, sizes, checks), replace(SETTINGS, epochs=epochs, seed=seed)
    best, loss = yield from best_of(fit_networks(objective, settings, checkpoint_path(weights)), epochs)
    history = {**model.history, "proposal_epochs": epochs, "proposal_loss": loss}
    save_model(
        replace(model, proposal=from_torch(best.proposal.state_dict()), calibrated=False, history=history), weights
    )
    checkpoint_path(weights).unlink()
    yield Measurement("loss", "Validation loss of the drawer's program", loss, "nats")


def _traced(given: Sequence[_Given], inked: Callable[[_Given], list[tuple[Bitmap, Drawing]]]) -> Work[list[Example]]:
    found = yield from tracked(
        "Tracing the drawings", ([example(*one) for one in inked(each)] for each in given), len(given)
    )
    return [each for own in found for each in own if each]


def inked_again(drawing: Drawing, rng: np.random.Generator) -> tuple[Bitmap, Drawing]:
    """Warped, at another size, and at times with another pen."""
    scale, shift = rng.uniform(*_SCALES), rng.uniform(-0.5, 0.5, 2)
    paths = [
        resample((path - FRAME.centre) * scale + FRAME.centre + shift + rng.normal(0, _JITTER, 2))
        for path in placed(random_warp(1.5, rng)(drawing)).paths
    ]
    image = _round_pen(np.concatenate(paths), rng.uniform(*_RADII)) if rng.random() < _ROUND_PEN else bitmap(paths)
    return image, Drawing(paths)


def warped(image: Bitmap, drawing: Drawing, rng: np.random.Generator) -> tuple[Bitmap, Drawing]:
    """Both together. The image keeps the marks that its own pen left where it turned or lifted."""
    linear = rng.uniform(*_SCALES) ** 0.5 * (np.eye(2) + rng.normal(0, 0.07, (2, 2)))
    shift = FRAME.centre + _MARGIN + rng.uniform(-0.5, 0.5, 2) - linear @ (FRAME.centre, FRAME.centre)
    back = np.linalg.inv(linear)
    size = (FRAME.size + 2 * _MARGIN,) * 2
    shade = ndimage.affine_transform(image.T.astype(np.float32), back, -back @ shift, size, order=1)
    return shade.T > 0.5, Drawing([path @ linear.T + shift for path in drawing.paths])


def some_strokes(drawing: Drawing, rng: np.random.Generator) -> Drawing:
    """Most of its strokes make a character too, and one that has not been learned by heart."""
    count = len(drawing.paths)
    kept = rng.choice(count, max(count - 1 - rng.binomial(count - 1, 0.15), min(count, 2)), replace=False)
    return Drawing([drawing.paths[index] for index in sorted(kept)])


def _round_pen(points: Points, radius: float) -> Bitmap:
    near = points.round().astype(int)[:, None] + _DISC
    inked = near[np.linalg.norm(near - points[:, None], axis=-1) < radius].clip(0, FRAME.size - 1)
    image = np.zeros((FRAME.size, FRAME.size), bool)
    image[inked[:, 1], inked[:, 0]] = True
    return image
