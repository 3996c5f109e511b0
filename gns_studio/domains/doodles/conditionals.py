"""The distributions that the program of doodles chooses from. Each method answers a batch of copies of it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gns_studio.core.geometry import Bitmap, Floats, Ints, Points
from gns_studio.core.render import stack
from gns_studio.domains.doodles.features import Ink, Parts, singles
from gns_studio.domains.doodles.networks import Gaussians, Memory, Networks, anchors_of
from gns_studio.domains.doodles.sketch import PAGE, Layout
from gns_studio.domains.doodles.subjects import Subject
from gns_studio.model.distributions import Bernoulli, Categorical, Mixture


class Relation(NamedTuple):
    subject: Subject
    condition: Tensor
    """Of the category that draws this part."""
    name: int
    parent: int
    box: Floats
    seen: "Canvas"
    """The memory, as that category sees it."""


class Canvas(NamedTuple):
    points: Points
    starts: Bitmap
    layout: Layout
    code: Tensor
    """What the networks' eye makes of the ink."""
    subject: Subject = Subject(())


class Conditionals:
    def __init__(self, networks: Networks) -> None:
        self.networks, self.names, self.categories = networks.eval(), networks.sizes.names, networks.sizes.categories

    def condition(self, category: str) -> Tensor:
        return self.networks.categories.weight[list(self.categories).index(category)]

    def see(
        self, points: Sequence[Points], starts: Sequence[Bitmap], layouts: Sequence[Layout], subjects: Sequence[Subject]
    ) -> Iterator[Canvas]:
        ink, spans = _ink(points, starts)
        return map(Canvas, points, starts, layouts, self.networks.eye(ink.canvases(spans)), subjects)

    def _recall(self, canvases: Sequence[Canvas], conditions: Sequence[Tensor]) -> tuple[Parts, Memory]:
        points, starts, layouts, codes, _ = zip(*canvases, strict=True)
        ink, spans = _ink(points, starts)
        parts = Parts.of(ink, layouts, spans[:, 0])
        scenes = parts.scenes(np.arange(len(canvases)), parts.counts)
        return parts, self.networks.layout.memory(scenes, torch.stack(codes), torch.stack(tuple(conditions)))

    def onward(
        self, canvases: Sequence[Canvas], categories: Sequence[str], options: Sequence[Sequence[str]]
    ) -> Iterator[tuple[Bernoulli, Categorical]]:
        _, memory = self._recall(canvases, list(map(self.condition, categories)))
        allowed = np.array([[name in own for name in self.names] for own in options])
        stops, names = self.networks.layout.stop_and_names(memory, torch.from_numpy(allowed))
        for stop, logits, mask, own in zip(stops.tolist(), names.numpy(), allowed, options, strict=True):
            yield Bernoulli(stop), Categorical.of(own, logits[mask])

    def parents(
        self, canvases: Sequence[Canvas], conditions: Sequence[Tensor], names: Sequence[int]
    ) -> Iterator[Floats]:
        parts, memory = self._recall(canvases, conditions)
        _, parents = self.networks.layout.parents(memory, self.networks.names(torch.tensor(names)))
        return (logits[:count] for count, logits in zip(parts.counts.tolist(), parents.numpy(), strict=True))

    def places(
        self, canvases: Sequence[Canvas], conditions: Sequence[Tensor], names: Sequence[int], parents: Sequence[int]
    ) -> Iterator[tuple[Mixture, Floats, tuple[Tensor, Tensor]]]:
        (parts, memory), layout = self._recall(canvases, conditions), self.networks.layout
        intent, _ = layout.parents(memory, self.networks.names(torch.tensor(names)))
        rows = np.where(parts.counts > 0, parts.firsts + parents, PAGE)
        kin = parts.kin(np.arange(len(rows)), parts.counts, np.array(names), rows)
        states, places = layout.relation(intent, functional.pad(memory.tokens, (0, 0, 0, 1))[rows], kin)
        for place, box, state, own in zip(_mixtures(places), parts.boxes[rows], states, kin, strict=True):
            yield place.transformed(box[2:], box[:2]), box, (state, own)

    def sizes(
        self, states: Sequence[tuple[Tensor, Tensor]], places: Sequence[Floats], against: Sequence[Floats]
    ) -> Iterator[Mixture]:
        """Over the logs of a box's sides, in pixels."""
        boxes, (state, kin) = np.array(against), map(torch.stack, zip(*states, strict=True))
        sizes = self.networks.layout.sizes(state, kin, singles((places - boxes[:, :2]) / boxes[:, 2:]))
        return (size.transformed(1, np.log(2 * box[2:])) for size, box in zip(_mixtures(sizes), boxes, strict=True))

    def plan(self, relations: Sequence[Relation]) -> Tensor:
        _, conditions, names, _, boxes, canvases = zip(*relations, strict=True)
        points, starts, _, codes, _ = zip(*canvases, strict=True)
        ink, spans = _ink(points, starts)
        named = torch.stack(conditions) + self.networks.names(torch.tensor(names))
        return self.networks.pen.plans(ink.settings(spans, np.array(boxes)), torch.stack(codes), named)

    def move(
        self, seen: Sequence[Floats], plans: Sequence[Tensor], histories: Sequence[Tensor | None]
    ) -> Iterator[tuple[Bernoulli, Bernoulli, Mixture, Mixture, Tensor]]:
        """The mixtures are of a move of the pen, in the units of the box."""
        pen, glance, plan = self.networks.pen, torch.from_numpy(np.array(seen)), torch.stack(tuple(plans))
        before = torch.stack([torch.zeros(pen.history.hidden_size) if each is None else each for each in histories])
        after = pen.history((inputs := pen.inputs(glance, plan))[None], before[None])[0][0]
        state = pen.states(inputs, after, plan)
        ends, dones = (map(Bernoulli, each) for each in pen.flags(state).T.tolist())
        starts, offsets = (_mixtures(head(state, anchors_of(glance))) for head in (pen.start, pen.offset))
        return zip(ends, dones, starts, offsets, after, strict=True)


def _ink(points: Sequence[Points], starts: Sequence[Bitmap]) -> tuple[Ink, Ints]:
    joined, bounds = stack(points)
    return Ink(joined, np.concatenate(starts)), np.column_stack([bounds[:-1], bounds[1:]])


def _mixtures(rows: Gaussians) -> Iterator[Mixture]:
    log_weights, means, log_deviations, correlations = (each.double().numpy() for each in rows)
    x, y = np.exp(log_deviations).transpose(2, 0, 1)
    return map(Mixture, log_weights, means, np.stack([x * x, correlations * x * y, y * y], 2))
