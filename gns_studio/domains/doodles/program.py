"""GNS for doodles: a part is a few strokes in a box, and its relation says what it is, what it hangs on and where."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby

import numpy as np

from gns_studio.core.geometry import Floats, Ints, Points, Transform
from gns_studio.core.parts import MAX_POINTS, Label, PartStroke, labels_of
from gns_studio.core.render import stack
from gns_studio.domains.doodles.canvas import SMALLEST, boxes_of, glances
from gns_studio.domains.doodles.conditionals import Canvas, Conditionals, Relation
from gns_studio.domains.doodles.networks import Networks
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
_UNSEEN = -12.0
"""The log weight, as a parent, of a part that a blend's category does not see. A user may still choose it."""


class Doodles(Domain[list[Points], Relation, Canvas]):
    relation_first = True

    def __init__(self, networks: Networks, subject: str = "") -> None:
        """Without a `subject`, a concept is of any category."""
        self.names, self.categories = networks.sizes.names, networks.sizes.categories
        self.subjects = lru_cache(100)(partial(subjects_in, categories=self.categories))
        self._subjects = Categorical.of(list(map(str, self.subjects(subject) if subject else self.categories)))
        self._ask = Conditionals(networks)
        self._mains: dict[str, str] = {}

    async def blank(self) -> Canvas:
        none = np.zeros(0, np.int64)
        return await batched(
            self._ask.see, np.zeros((0, 2)), none > 0, Layout(none.reshape(0, 2), none, none), Subject(())
        )

    async def generate_relation(self, part: list[Points] | None, memory: Canvas, choose: Tracer) -> Relation:
        subject = memory.subject if memory.subject.categories else self.subjects(choose("category", self._subjects))[0]
        if loan := _loan(subject, choose):
            name, owner = choose("name", Categorical.of([loan.name])), loan.donor
        else:
            _, names, owners = await self._onward(memory, subject)
            owner = owners[name := choose("name", names)]
        seen, kept = await self._seen_by(owner, memory)
        asked, parent = (seen, self._ask.condition(owner), self.names.index(name)), PAGE
        if len(kept):
            logits = np.full(len(memory.layout.names), _UNSEEN)
            logits[kept] = await batched(self._ask.parents, *asked)
            parent = int(choose("parent", Categorical.of([str(each + 1) for each in range(len(logits))], logits))) - 1
        places, against, state = await batched(self._ask.places, *asked, _among(kept, parent))
        place = choose("place", places)
        size = choose("size", await batched(self._ask.sizes, state, place, against))
        return Relation(subject, *asked[1:], parent, np.array([*place, *np.exp(size) / 2]), seen)

    async def generate_part(self, relation: Relation | None, memory: Canvas, choose: Tracer) -> list[Points]:
        assert relation
        memory = relation.seen
        plan, box, first = await batched(self._ask.plan, relation), relation.box, len(memory.points)
        points, starts, history, lines = memory.points, memory.starts, None, list[list[Floats]]()
        while True:
            seen = glances(points, starts, np.zeros(1, np.int64), np.array([[first, len(points)]]), box[None])[0]
            end, done, start, offset, history = await batched(self._ask.move, seen, plan, history)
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
        return await batched(self._ask.see, np.vstack([memory.points, points]), starts, layout, relation.subject)

    async def terminate(self, memory: Canvas, choose: Tracer) -> bool:
        """Lent parts come last, and go on for as long as their donor would draw another."""
        subject, loan = memory.subject, _loan(memory.subject, choose)
        stop, names, _ = await self._onward(memory, Subject((loan.donor,)) if loan else subject)
        if loan:
            stop = Bernoulli(-_coin(stop.log_prob(False) + names.log_prob(loan.name)).logit)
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

    async def _onward(self, memory: Canvas, subject: Subject) -> tuple[Bernoulli, Categorical, dict[str, str]]:
        """Whether to stop, the next name, and the category that would draw each name: that which wants it most.

        Each category of a blend asks for its next part, until none has one. A lent part replaces any of its name.
        """
        lent, log_stop = [loan.name for loan in subject.loans], 0.0
        wishes = defaultdict[str, list[tuple[float, str]]](list)
        for category in subject.categories:
            if allowed := [name for name in self.names if name in self.categories[category] and name not in lent]:
                seen, _ = await self._seen_by(category, memory)
                stop, names = await batched(self._ask.onward, seen, category, allowed)
                if len(subject.categories) == 1:
                    return stop, names, dict.fromkeys(allowed, category)
                log_stop, going = log_stop + stop.log_prob(True), stop.log_prob(False) if len(memory.points) else 0
                for name, log_weight in zip(allowed, names.log_weights + going, strict=True):
                    wishes[name].append((log_weight, category))
        pooled = [np.logaddexp.reduce([log_weight for log_weight, _ in each]) for each in wishes.values()]
        owners = {name: max(each)[1] for name, each in wishes.items()}
        return _coin(log_stop), Categorical.of(list(wishes), pooled), owners

    async def _seen_by(self, category: str, memory: Canvas) -> tuple[Canvas, Ints]:
        """The memory as something that it could have drawn, and the parts that this keeps.

        It sees its own parts. Unless its main one is there, the largest of the others stands for that.
        """
        spans, names, parents = memory.layout
        visible = np.isin(names, list(map(self.names.index, self.categories[category])))
        if visible.all():
            return memory, np.arange(len(names))
        if (main := self.names.index(await self._main(category))) not in names:
            areas = boxes_of(memory.points, np.zeros(len(spans), np.int64), spans)[:, 2:].prod(1)
            stand_in = np.arange(len(names)) == np.where(visible, 0, areas).argmax()
            names, visible = np.where(stand_in, main, names), visible | stand_in
        (kept,) = visible.nonzero()
        points, bounds = stack([memory.points[first:last] for first, last in spans[kept]])
        hung = [PAGE, *(_among(kept[:index], parents[part]) for index, part in enumerate(kept) if index)]
        layout = Layout(np.column_stack([bounds[:-1], bounds[1:]]), names[kept], np.array(hung))
        starts = memory.starts[np.repeat(visible, np.diff(spans)[:, 0])]
        return await batched(self._ask.see, points, starts, layout, memory.subject), kept

    async def _main(self, category: str) -> str:
        """The name of the part that it likeliest begins with."""
        if category not in self._mains:
            own = [name for name in self.names if name in self.categories[category]]
            _, names = await batched(self._ask.onward, await self.blank(), category, own)
            self._mains[category] = own[names.log_weights.argmax()]
        return self._mains[category]


def _coin(log_prob: float) -> Bernoulli:
    log_prob = min(log_prob, -1e-9)
    return Bernoulli(log_prob - float(np.log(-np.expm1(log_prob))))


def _among(kept: Ints, part: int) -> int:
    """Its place among those that are kept, or else the first."""
    return int(np.argmax(kept == part)) if len(kept) else PAGE


def _loan(subject: Subject, choose: Tracer) -> Loan | None:
    """That which is being drawn."""
    begun = sum(each.name == "lend" and bool(each.value) for each in choose.choices) if subject.loans else 0
    return subject.loans[begun - 1] if begun else None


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
