"""The networks' log densities for given strokes. Training and inference share these."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

from gns_studio.ink.geometry import Ints
from gns_studio.ink.spline import Stroke
from gns_studio.model.canvas import CELLS, PEN_AT_REST, stroke_ink
from gns_studio.model.networks import Memory, Networks, Pen
from gns_studio.model.prior import Type


def floats(values: ArrayLike, networks: Networks) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.float32), device=networks.encoder.place.device)


def rows(values: ArrayLike, networks: Networks) -> Tensor:
    return torch.as_tensor(np.asarray(values, dtype=np.int64), device=networks.encoder.place.device)


def log_flag(logit: Tensor, value: Tensor) -> Tensor:
    return functional.logsigmoid(torch.where(value, logit, -logit))


def log_shapes(networks: Networks, memory: Memory, canvas: Ints, strokes: Sequence[Stroke]) -> Tensor:
    """The log density of each stroke's offsets and end flags, given its start and its row of `memory`."""
    counts = np.array([len(stroke.controls) for stroke in strokes])
    controls = np.concatenate([stroke.controls for stroke in strokes])
    firsts = np.cumsum(counts) - counts
    # Packed order: step by step, and within a step the longest strokes first. Nothing is padded.
    by_length = np.argsort(-counts, kind="stable")
    step, rank = np.nonzero(np.arange(counts.max())[:, None] < counts[by_length])
    owner = by_length[rank]
    here = firsts[owner] + step
    moving = step < counts[owner] - 1
    pen = Pen(
        canvas=rows(canvas[owner], networks),
        start=floats(controls[firsts[owner]], networks),
        position=floats(controls[here], networks),
        offset=floats(controls[here] - controls[here - (step > 0)], networks),
    )
    prediction = networks.stroke(memory, pen, torch.from_numpy(np.bincount(step)))
    moves = floats(moving, networks)
    offsets = floats(controls[here + moving] - controls[here], networks)
    terms = log_flag(prediction.end_logit, moves == 0) + moves * prediction.offset.log_prob(offsets)
    return terms.new_zeros(len(strokes)).index_add(0, rows(owner, networks), terms)


def log_priors(networks: Networks, types: Sequence[Type]) -> Tensor:
    """The log density of each type."""
    strokes = [stroke for concept in types for stroke in concept]
    counts = np.array([len(concept) for concept in types])
    owner = np.repeat(np.arange(len(types)), counts)
    lasts = np.cumsum(counts) - 1
    index = np.arange(len(strokes))
    is_first = np.isin(index, lasts - counts + 1)
    # Row 0 is the blank canvas, and row i + 1 the canvas once stroke i is on it.
    after = [np.cumsum([stroke_ink(stroke) for stroke in concept], axis=0) for concept in types]
    memory = networks.encoder(floats(np.concatenate([np.zeros((1, CELLS, CELLS)), *after]), networks))
    before = np.where(is_first, 0, index)
    ends = np.array([PEN_AT_REST, *(stroke.controls[-1] for stroke in strokes)])

    location = networks.location(memory, rows(before, networks), floats(ends[before], networks))
    terms = (
        location.log_prob(floats([stroke.controls[0] for stroke in strokes], networks))
        + log_shapes(networks, memory, before, strokes)
        + log_flag(networks.termination(memory.summary[1:]), rows(np.isin(index, lasts), networks) == 1)
    )
    return terms.new_zeros(len(types)).index_add(0, rows(owner, networks), terms)
