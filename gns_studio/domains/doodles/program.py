"""GNS for doodles: a part is a few strokes in a box, and its relation says what it is, what it hangs on and where."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gns_studio.core.geometry import Bitmap, Floats, Ints, Points, Transform
from gns_studio.core.parts import MAX_POINTS, Label, PartStroke, labels_of
from gns_studio.core.render import stack
from gns_studio.domains.doodles.canvas import SMALLEST, boxes_of, glances
from gns_studio.domains.doodles.features import Ink, Parts, singles
from gns_studio.domains.doodles.networks import Gaussians, Memory, Networks, anchors_of
from gns_studio.domains.doodles.sketch import DOODLE_FRAME, PAGE, Layout
from gns_studio.domains.doodles.subjects import Loan, Subject, subjects_in
from gns_studio.errors import InputError
from gns_studio.model import prior
from gns_studio.model.batching import batched
from gns_studio.model.distributions import Bernoulli, Categorical, Mixture
from gns_studio.model.generate import Domain
from gns_studio.model.prior import MAX_STROKES, Choice, Trace, Type, Value
from gns_studio.model.tracer import Tracer

_CERTAIN = Bernoulli(30.0)


class Relation(NamedTuple):
    subject: Subject
    condition: Tensor
    """The categories that this part follows, as one vector."""
    name: int
    parent: int
    box: Floats


class Canvas(NamedTuple):
    points: Points
    starts: Bitmap
    layout: Layout
    code: Tensor
    """What the networks' eye makes of the ink."""
    subject: Subject = Subject(())


class Doodles(Domain[list[Points], Relation, Canvas]):
    relation_first = True

    def __init__(self, networks: Networks, subject: str = "") -> None:
        """Without a `subject`, a concept is of any category."""
        self.networks, self.names, self.categories = networks.eval(), networks.sizes.names, networks.sizes.categories
        self.subjects = lru_cache(100)(partial(subjects_in, categories=self.categories))
        self._subjects = Categorical.of(list(map(str, self.subjects(subject) if subject else self.categories)))

    async def blank(self) -> Canvas:
        none = np.zeros(0, np.int64)
        return await batched(self._see, np.zeros((0, 2)), none > 0, Layout(none.reshape(0, 2), none, none), Subject(()))

    async def generate_relation(self, part: list[Points] | None, memory: Canvas, choose: Tracer) -> Relation:
        subject = memory.subject if memory.subject.categories else self.subjects(choose("category", self._subjects))[0]
        if loan := _loan(subject, choose):
            name, owners = choose("name", Categorical.of([loan.name])), [loan.donor]
        else:
            name = choose("name", (await batched(self._next, memory, subject))[1])
            owners = [each for each in subject.categories if name in self.categories[each]]
        asked = memory, self._condition(owners), self.names.index(name)
        parents = await batched(self._parents, *asked)
        parent = int(choose("parent", parents)) - 1 if parents.options else PAGE
        places, against, state = await batched(self._places, *asked, parent)
        place = choose("place", places)
        size = choose("size", await batched(self._sizes, state, place, against))
        return Relation(subject, *asked[1:], parent, np.array([*place, *np.exp(size) / 2]))

    async def generate_part(self, relation: Relation | None, memory: Canvas, choose: Tracer) -> list[Points]:
        assert relation
        plan, box, first = await batched(self._plan, memory, relation), relation.box, len(memory.points)
        points, starts, history, lines = memory.points, memory.starts, None, list[list[Floats]]()
        while True:
            seen = glances(points, starts, np.zeros(1, np.int64), np.array([[first, len(points)]]), box[None])[0]
            end, done, start, offset, history = await batched(self._move, seen, plan, history)
            lifted = not lines or choose("end of stroke", _CERTAIN if len(lines[-1]) == MAX_POINTS else end)
            if lifted and lines and choose("end of part", done):
                return list(map(np.array, lines))
            if lifted:
                lines.append([choose("start", start.transformed(box[2:], points[-1] if lines else box[:2]))])
            else:
                lines[-1].append(points[-1] + choose("offset", offset.transformed(box[2:], 0)))
            points, starts = np.vstack([points, lines[-1][-1]]), np.append(starts, lifted)

    async def render(self, part: list[Points], relation: Relation, memory: Canvas) -> Canvas:
        (points, bounds), (spans, names, parents) = stack(part), memory.layout
        spans = np.vstack([spans, len(memory.points) + bounds[[0, -1]]])
        layout = Layout(spans, np.append(names, relation.name), np.append(parents, relation.parent))
        starts = np.append(memory.starts, np.isin(np.arange(len(points)), bounds))
        return await batched(self._see, np.vstack([memory.points, points]), starts, layout, relation.subject)

    async def terminate(self, memory: Canvas, choose: Tracer) -> bool:
        """Lent parts come last, and go on for as long as their donor would draw another."""
        subject, loan = memory.subject, _loan(memory.subject, choose)
        stop, names = await batched(self._next, memory, Subject((loan.donor,)) if loan else subject)
        if loan:
            another = min(stop.log_prob(False) + names.log_prob(loan.name), -1e-9)
            stop = Bernoulli(float(np.log(-np.expm1(another)) - another))
        if subject.loans and loan != subject.loans[-1] and memory.starts.sum() < MAX_STROKES:
            choose("lend", stop)
            return False
        return choose("stop", stop)

    def values_of(self, concept: Type, stop: bool = True) -> list[Value]:
        """The choices that draw these strokes, each part in the box that it fills exactly."""
        if not (labels := labels_of(concept)):
            raise InputError("This prior draws named parts, and these strokes have no names. Parse them first.")
        (points, bounds), values, first = stack([stroke.controls for stroke in concept]), list[Value](), 0
        lent = [loan.name for loan in self.subjects(labels[0].category)[0].loans]
        for label, own in groupby(labels):
            last = first + len(list(own))
            box = boxes_of(points, np.zeros(1, np.int64), bounds[None, [first, last]])[0]
            values.append(label.name in lent and label.name != labels[first - 1].name if first else label.category)
            values += [
                label.name,
                *([] if label.parent is None else [str(label.parent + 1)]),
                box[:2],
                np.log(2 * box[2:]),
            ]
            values += prior.values_of(concept[first:last])
            first = last
        return [*values, stop]

    def trace(self, concept: list[tuple[list[Points], Relation]], choose: Tracer) -> Trace:
        """The networks know no page, so the finished doodle is brought onto it, with its choices."""
        lines = [line for part, _ in concept for line in part]
        low, high = np.concatenate(lines).min(0), np.concatenate(lines).max(0)
        scale = DOODLE_FRAME.extent / max(float((high - low).max()), SMALLEST)
        move = Transform(scale, tuple((DOODLE_FRAME.centre - scale * (low + high) / 2).tolist()))
        if choose.choices[0].given and low.min() >= 0 and high.max() <= DOODLE_FRAME.size - 1:
            move = Transform()
        strokes = [
            PartStroke(
                move(line), Label(str(each.subject), self.names[each.name], index, each.parent if index else None)
            )
            for index, (part, each) in enumerate(concept)
            for line in part
        ]
        trace = choose.trace(strokes)
        opening = [each.name for each in trace.choices].index("start")
        choices = (_moved(each, move, index < opening) for index, each in enumerate(trace.choices))
        return replace(trace, choices=tuple(choices))

    def _condition(self, categories: Sequence[str]) -> Tensor:
        return self.networks.categories.weight[list(map(list(self.categories).index, categories))].mean(0)

    def _allowed(self, subject: Subject) -> list[bool]:
        """A lent part takes the place of any of its name."""
        own = {name for each in subject.categories for name in self.categories[each]}
        own -= {loan.name for loan in subject.loans}
        return [name in own for name in self.names]

    def _see(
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

    def _next(self, canvases: Sequence[Canvas], subjects: Sequence[Subject]) -> Iterator[tuple[Bernoulli, Categorical]]:
        _, memory = self._recall(canvases, [self._condition(each.categories) for each in subjects])
        allowed = np.array(list(map(self._allowed, subjects)))
        stops, names = self.networks.layout.stop_and_names(memory, torch.from_numpy(allowed))
        for stop, logits, own in zip(stops.tolist(), names.numpy(), allowed, strict=True):
            yield Bernoulli(stop), Categorical.of(np.array(self.names)[own].tolist(), logits[own])

    def _parents(
        self, canvases: Sequence[Canvas], conditions: Sequence[Tensor], names: Sequence[int]
    ) -> Iterator[Categorical]:
        parts, memory = self._recall(canvases, conditions)
        _, parents = self.networks.layout.parents(memory, self.networks.names(torch.tensor(names)))
        for count, logits in zip(parts.counts.tolist(), parents.numpy(), strict=True):
            yield Categorical.of([str(index + 1) for index in range(count)], logits[:count])

    def _places(
        self, canvases: Sequence[Canvas], conditions: Sequence[Tensor], names: Sequence[int], parents: Sequence[int]
    ) -> Iterator[tuple[Mixture, Floats, tuple[Tensor, Tensor]]]:
        (parts, memory), layout = self._recall(canvases, conditions), self.networks.layout
        intent, _ = layout.parents(memory, self.networks.names(torch.tensor(names)))
        rows = np.where(parts.counts > 0, parts.firsts + parents, PAGE)
        kin = parts.kin(np.arange(len(rows)), parts.counts, np.array(names), rows)
        states, places = layout.relation(intent, functional.pad(memory.tokens, (0, 0, 0, 1))[rows], kin)
        for place, box, state, own in zip(_mixtures(places), parts.boxes[rows], states, kin, strict=True):
            yield place.transformed(box[2:], box[:2]), box, (state, own)

    def _sizes(
        self, states: Sequence[tuple[Tensor, Tensor]], places: Sequence[Floats], against: Sequence[Floats]
    ) -> Iterator[Mixture]:
        """Over the logs of a box's sides, in pixels."""
        boxes, (state, kin) = np.array(against), map(torch.stack, zip(*states, strict=True))
        sizes = self.networks.layout.sizes(state, kin, singles((places - boxes[:, :2]) / boxes[:, 2:]))
        return (size.transformed(1, np.log(2 * box[2:])) for size, box in zip(_mixtures(sizes), boxes, strict=True))

    def _plan(self, canvases: Sequence[Canvas], relations: Sequence[Relation]) -> Tensor:
        (points, starts, _, codes, _), (_, conditions, names, _, boxes) = (
            zip(*each, strict=True) for each in (canvases, relations)
        )
        ink, spans = _ink(points, starts)
        named = torch.stack(conditions) + self.networks.names(torch.tensor(names))
        return self.networks.pen.plans(ink.settings(spans, np.array(boxes)), torch.stack(codes), named)

    def _move(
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


def _loan(subject: Subject, choose: Tracer) -> Loan | None:
    """That which is being drawn."""
    begun = sum(each.name == "lend" and bool(each.value) for each in choose.choices) if subject.loans else 0
    return subject.loans[begun - 1] if begun else None


def _ink(points: Sequence[Points], starts: Sequence[Bitmap]) -> tuple[Ink, Ints]:
    joined, bounds = stack(points)
    return Ink(joined, np.concatenate(starts)), np.column_stack([bounds[:-1], bounds[1:]])


def _mixtures(rows: Gaussians) -> Iterator[Mixture]:
    log_weights, means, log_deviations, correlations = (each.double().numpy() for each in rows)
    x, y = np.exp(log_deviations).transpose(2, 0, 1)
    return map(Mixture, log_weights, means, np.stack([x * x, correlations * x * y, y * y], 2))


def _moved(choice: Choice, move: Transform, on_page: bool) -> Choice:
    """The first box is chosen against the page, which stays where it is."""
    if not isinstance(mixture := choice.distribution, Mixture):
        return choice
    scale, shift = {"size": (1.0, np.log(move.scale)), "offset": (move.scale, 0.0)}.get(
        choice.name, (move.scale, move.shift)
    )
    value, mixture = scale * np.asarray(choice.value) + shift, mixture if on_page else mixture.transformed(scale, shift)
    log_prob = mixture.log_prob(value) if on_page else choice.log_prob - 2 * np.log(scale)
    return Choice(choice.name, value, mixture, float(log_prob), choice.given)
