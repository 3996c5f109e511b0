"""The networks' log densities for given strokes, and the canvases that they see. Training and inference share these."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.core.geometry import Floats, Ints
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.architecture import CELLS, CHUNK, PEN_AT_REST, stroke_ink
from gns_studio.domains.characters.layers import Gaussians
from gns_studio.domains.characters.moments import HINTS, Moments, packed
from gns_studio.domains.characters.networks import Parts, Pen
from gns_studio.model.distributions import Mixture
from gns_studio.model.prior import Type

Move: TypeAlias = tuple[Tensor, Gaussians]
"""For each moment, the logit that its stroke ends, and the offset if it does not."""


def floats(values: ArrayLike, networks: nn.Module) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.float32), device=next(networks.parameters()).device)


def rows(values: ArrayLike, networks: nn.Module) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.int64), device=next(networks.parameters()).device)


def mixtures(batch: Gaussians) -> list[Mixture]:
    return [Mixture(*fields) for fields in zip(*(field.double().numpy() for field in batch), strict=True)]


@torch.no_grad()
def in_chunks(score: Callable[[Sequence[Type]], Tensor], types: Sequence[Type]) -> Floats:
    parts = (types[first : first + CHUNK] for first in range(0, len(types), CHUNK))
    return np.array([each for part in parts for each in score(part).tolist()])


def canvases_of(types: Sequence[Type]) -> tuple[Floats, Ints]:
    """The blank canvas and then the canvas after each stroke, and the row that each stroke is drawn on."""
    after = [np.cumsum([stroke_ink(stroke) for stroke in concept], axis=0) for concept in types]
    later = np.array([index > 0 for concept in types for index in range(len(concept))])
    return np.concatenate([np.zeros((1, CELLS, CELLS)), *after]), later * np.arange(len(later))


def pen_of(moments: Moments, canvas: Ints, on: nn.Module) -> Pen:
    """`canvas` has a row of `Memory` for each stroke."""
    fields = (moments.position, moments.offset, moments.features)
    return Pen(rows(canvas[moments.owner], on), *(floats(field, on) for field in fields))


def by_stroke(types: Sequence[Type], hints: Floats | None) -> tuple[list[Stroke], Floats]:
    """Their strokes, and the hints of each from those of its type."""
    hints = np.zeros((len(types), HINTS)) if hints is None else hints
    return [stroke for concept in types for stroke in concept], np.repeat(hints, list(map(len, types)), axis=0)


def log_priors(networks: Parts, types: Sequence[Type], hints: Floats | None = None) -> Tensor:
    """The log density of each type."""
    strokes, hints = by_stroke(types, hints)
    moments, (canvases, before) = packed(strokes, hints), canvases_of(types)
    memory = networks.memory_of(floats(canvases, networks))
    ends = np.array([PEN_AT_REST, *(stroke.controls[-1] for stroke in strokes)])
    start = networks.location(memory, rows(before, networks), floats(ends[before], networks), floats(hints, networks))
    pen = pen_of(moments, before, networks)
    move = networks.revised(networks.stroke(memory, pen, moments.batch_sizes.tolist()), pen)[:2]
    return log_choices(networks, types, hints, moments, start, move, networks.termination(memory.summary[1:]))


def log_choices(
    on: nn.Module, types: Sequence[Type], hints: Floats, moments: Moments, start: Gaussians, move: Move, stop: Tensor
) -> Tensor:
    """Of each type, from each stroke's `start` and `stop` logit, and each moment's `move`.

    A type that has hints is borrowed, and has no say in when to stop.
    """
    starts, counts = [stroke.controls[0] for concept in types for stroke in concept], list(map(len, types))
    moving, is_last = floats(moments.moving, on), rows(np.isin(range(len(starts)), np.cumsum(counts) - 1), on)
    moves = _log_flag(move[0], moving == 0) + moving * move[1].log_prob(floats(moments.following, on))
    shapes = moves.new_zeros(len(starts)).index_add(0, rows(moments.owner, on), moves)
    strokes = start.log_prob(floats(starts, on)) + shapes + floats(~hints.any(1), on) * _log_flag(stop, is_last == 1)
    return strokes.new_zeros(len(types)).index_add(0, rows(np.repeat(range(len(types)), counts), on), strokes)


def _log_flag(logit: Tensor, value: Tensor) -> Tensor:
    return functional.logsigmoid(torch.where(value, logit, -logit))
