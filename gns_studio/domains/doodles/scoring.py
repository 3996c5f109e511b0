"""The prior's log density of whole layouts, in pixel units."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from gns_studio.core.geometry import Floats, Ints
from gns_studio.domains.doodles.features import Ink, Parts, Scenes, Settings, bearing, ragged, singles
from gns_studio.domains.doodles.networks import Networks, anchors_of
from gns_studio.domains.doodles.sketch import PAGE

SLACK = 0.04
"""Strokes fill their box only roughly. Given them, its centre varies by this share of its half sides, and its log sides
by as much. That makes the box a latent to be integrated out, where it would otherwise count four coordinates twice."""


class Steps(NamedTuple):
    """Each memory of some layouts, from the blank to the whole, and the choices that were made from it."""

    scenes: Scenes
    owner: Tensor
    is_blank: Tensor
    is_whole: Tensor
    name: Tensor
    slot: Tensor
    pair: Tensor
    """The parent's place in the order drawn, and its pair in `scenes`: one past the last for the page."""
    kin: Tensor
    place: Tensor
    size: Tensor
    log_area: Tensor
    """Of the parent's units."""


class Strokes(NamedTuple):
    """Each glance of the pen in some parts, in the order of a `PackedSequence`, and the choices that followed it."""

    settings: Settings
    names: Tensor
    batch_sizes: list[int]
    part: Tensor
    glances: Tensor
    flags: Tensor
    asked: Tensor
    """Whether the stroke ended and whether the part did; and whether each was a choice."""
    lifted: Tensor
    drawn: Tensor
    """The glances after which a stroke started, and those after which one went on."""
    moves: Tensor
    log_areas: Tensor
    """Of each part, the Jacobian from its box's units to pixels."""


def steps_of(parts: Parts, boxes: Floats) -> tuple[Steps, Ints]:
    """`boxes` are the ones that were chosen. It also gives the span of each memory's ink."""
    owner, counts = ragged(parts.counts + 1)
    is_whole = counts == parts.counts[owner]
    part = parts.firsts[owner] + np.where(is_whole, 0, counts)
    parent = parts.parents[part]
    slot, against = np.where(parent == PAGE, 0, parent - parts.firsts[owner]), parts.boxes[parent]
    relation = bearing(boxes[part], against)
    steps = Steps(
        scenes=parts.scenes(owner, counts),
        owner=torch.from_numpy(owner),
        is_blank=torch.from_numpy(counts == 0),
        is_whole=torch.from_numpy(is_whole),
        name=torch.from_numpy(parts.names[part]),
        slot=torch.from_numpy(slot),
        pair=torch.from_numpy(np.where(parent == PAGE, counts.sum(), counts.cumsum() - counts + slot)),
        kin=parts.kin(owner, counts, parts.names[part], parent),
        place=singles(np.sinh(relation[:, :2])),
        size=singles(relation[:, 2:]),
        log_area=singles(np.log(against[:, 2:].prod(1))),
    )
    return steps, parts.inked(owner, counts)


def strokes_of(ink: Ink, origins: Ints, spans: Ints, names: Ints, boxes: Floats) -> Strokes:
    lengths = spans[:, 1] - spans[:, 0]
    part, done = ragged(lengths + 1)
    order = np.lexsort((part, -lengths[part], done))
    part, done = part[order], done[order]
    following, last = spans[part, 0] + done, done == lengths[part]
    lifts = last | np.append(ink.starts, True)[following]
    pens = np.where(done[:, None] > 0, ink.points[following - 1], boxes[part, :2])
    moves = (ink.points[np.where(last, 0, following)] - pens) / boxes[part, 2:]
    return Strokes(
        settings=ink.settings(np.column_stack([origins, spans[:, 0]]), boxes),
        names=torch.from_numpy(names),
        batch_sizes=np.bincount(done).tolist(),
        part=torch.from_numpy(part),
        glances=ink.glances(origins[part], np.column_stack([spans[part, 0], following]), boxes[part]),
        flags=singles(np.column_stack([lifts, last])),
        asked=singles(np.column_stack([done > 0, lifts & (done > 0)])),
        lifted=torch.from_numpy(np.flatnonzero(lifts & ~last)),
        drawn=torch.from_numpy(np.flatnonzero(~lifts)),
        moves=singles(moves),
        log_areas=singles(lengths * np.log(boxes[:, 2:].prod(1))),
    )


def log_volumes(boxes: Floats) -> Floats:
    """Minus the log density of the box that strokes fill exactly. Laplace's approximation adds it."""
    return 2 * math.log(2 * math.pi * SLACK**2) + np.log(boxes[:, 2:].prod(1))


def layout_log_probs(
    networks: Networks, steps: Steps, canvases: Tensor, conditions: Tensor, allowed: Tensor
) -> tuple[Tensor, Tensor]:
    """Of each layout's names, relations and going on; and of its stopping, which is left out of the first.

    There is a canvas for each step, and a condition and the allowed names for each layout.
    """
    layout = networks.layout
    memory = layout.memory(steps.scenes, canvases, conditions[steps.owner])
    stop, names = layout.stop_and_names(memory, allowed[steps.owner])
    intent, parents = layout.parents(memory, networks.names(steps.name))
    state, place = layout.relation(intent, functional.pad(memory.tokens, (0, 0, 0, 1))[steps.pair], steps.kin)
    box = (
        place.log_prob(steps.place) + layout.sizes(state, steps.kin, steps.place).log_prob(steps.size) - steps.log_area
    )
    parent = torch.where(steps.is_blank, 0, parents.gather(1, steps.slot[:, None])[:, 0])
    part = torch.where(steps.is_whole, 0, names.gather(1, steps.name[:, None])[:, 0] + parent + box)
    going_on = torch.where(steps.is_blank | steps.is_whole, 0, functional.logsigmoid(-stop))
    terms = torch.stack([part + going_on, torch.where(steps.is_whole, functional.logsigmoid(stop), 0)], 1)
    going, stopping = terms.new_zeros(len(conditions), 2).index_add(0, steps.owner, terms).unbind(1)
    return going, stopping


def stroke_log_probs(networks: Networks, strokes: Strokes, canvases: Tensor, conditions: Tensor) -> Tensor:
    """Of each part's strokes, given its box. There is a canvas and a condition for each part."""
    pen, anchors = networks.pen, anchors_of(strokes.glances)
    plans = pen.plans(strokes.settings, canvases, conditions + networks.names(strokes.names))[strokes.part]
    inputs = pen.inputs(strokes.glances, plans)
    states = pen.states(inputs, pen.history(PackedSequence(inputs, torch.tensor(strokes.batch_sizes)))[0].data, plans)
    flags = functional.binary_cross_entropy_with_logits(pen.flags(states).float(), strokes.flags, reduction="none")
    total = (-strokes.log_areas).index_add(0, strokes.part, -(flags * strokes.asked).sum(1))
    for head, rows in ((pen.start, strokes.lifted), (pen.offset, strokes.drawn)):
        total = total.index_add(0, strokes.part[rows], head(states[rows], anchors[rows]).log_prob(strokes.moves[rows]))
    return total
