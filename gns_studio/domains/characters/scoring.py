"""The networks' log densities for given strokes. Training and inference share these."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

from gns_studio.core.geometry import Bitmap, Floats, Ints
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters.canvas import CELLS, PEN_AT_REST, stroke_ink
from gns_studio.domains.characters.networks import Gaussians, Memory, OnDevice, Parts, Pen
from gns_studio.model.distributions import Mixture
from gns_studio.model.prior import Type

CHUNK = 64
"""Types scored at once. Larger batches are no faster, and their memory would have no bound."""


def floats(values: ArrayLike, networks: OnDevice) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.float32), device=next(networks.parameters()).device)


def rows(values: ArrayLike, networks: OnDevice) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.int64), device=next(networks.parameters()).device)


def mixtures(batch: Gaussians) -> list[Mixture]:
    return [Mixture(*fields) for fields in zip(*(field.double().numpy() for field in batch), strict=True)]


@torch.no_grad()
def in_chunks(score: Callable[[Sequence[Type]], Tensor], types: Sequence[Type]) -> Floats:
    return np.array(
        [each for first in range(0, len(types), CHUNK) for each in score(types[first : first + CHUNK]).tolist()]
    )


def log_flag(logit: Tensor, value: Tensor) -> Tensor:
    return functional.logsigmoid(torch.where(value, logit, -logit))


def log_moves(end_logit: Tensor, offset: Gaussians, moving: Tensor, offsets: Tensor) -> Tensor:
    """Each moment's end flag and, where `moving` is 1, its offset."""
    return log_flag(end_logit, moving == 0) + moving * offset.log_prob(offsets)


class Moments(NamedTuple):
    """Each control point of some strokes, in packed order: step by step, and within a step the longest first."""

    owner: Ints
    """The index of its stroke."""
    points: Floats
    """Shape (4, moments, 2): the stroke's start, this point, the offset that led here and the one that follows."""
    moving: Bitmap
    """False at a stroke's last point."""
    batch_sizes: Ints


def packed(strokes: Sequence[Stroke]) -> Moments:
    counts = np.array([len(stroke.controls) for stroke in strokes])
    controls = np.concatenate([stroke.controls for stroke in strokes])
    firsts, by_length = counts.cumsum() - counts, (-counts).argsort(kind="stable")
    step, rank = (np.arange(counts[by_length[0]])[:, None] < counts[by_length]).nonzero()
    owner = by_length[rank]
    first, moving = firsts[owner], step < counts[owner] - 1
    here = first + step
    points = controls.take(np.array([first, here, here - (step > 0), here + moving]), axis=0)
    points[2], points[3] = points[1] - points[2], points[3] - points[1]
    return Moments(owner, points, moving, np.bincount(step))


def log_shapes(networks: Parts, memory: Memory, canvas: Ints, strokes: Sequence[Stroke]) -> Tensor:
    """The log density of each stroke's offsets and end flags, given its start and its row of `memory`."""
    owner, points, moving, batch_sizes = packed(strokes)
    start, position, offset, offsets = floats(points, networks)
    pen = Pen(rows(canvas[owner], networks), start, position, offset)
    prediction = networks.stroke(memory, pen, torch.from_numpy(batch_sizes))
    terms = log_moves(prediction.end_logit, prediction.offset, floats(moving, networks), offsets)
    return terms.new_zeros(len(strokes)).index_add(0, rows(owner, networks), terms)


def canvases_of(types: Sequence[Type]) -> tuple[Floats, Ints]:
    """The blank canvas and then the canvas after each stroke, and the row that each stroke is drawn on."""
    after = [np.cumsum([stroke_ink(stroke) for stroke in concept], axis=0) for concept in types]
    later = np.array([index > 0 for concept in types for index in range(len(concept))])
    return np.concatenate([np.zeros((1, CELLS, CELLS)), *after]), later * np.arange(len(later))


def log_priors(networks: Parts, types: Sequence[Type]) -> Tensor:
    """The log density of each type."""
    strokes = [stroke for concept in types for stroke in concept]
    counts = np.array([len(concept) for concept in types])
    owner = np.repeat(np.arange(len(types)), counts)
    lasts = np.cumsum(counts) - 1
    index = np.arange(len(strokes))
    canvases, before = canvases_of(types)
    memory = networks.encoder(floats(canvases, networks))
    ends = np.array([PEN_AT_REST, *(stroke.controls[-1] for stroke in strokes)])

    location = networks.location(memory, rows(before, networks), floats(ends[before], networks))
    terms = (
        location.log_prob(floats([stroke.controls[0] for stroke in strokes], networks))
        + log_shapes(networks, memory, before, strokes)
        + log_flag(networks.termination(memory.summary[1:]), rows(np.isin(index, lasts), networks) == 1)
    )
    return terms.new_zeros(len(types)).index_add(0, rows(owner, networks), terms)
