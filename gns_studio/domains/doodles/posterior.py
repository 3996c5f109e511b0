"""The posterior over the namings of one sketch. The search and the chains both weigh a naming here."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor

from gns_studio.core.geometry import Floats
from gns_studio.core.parts import Label, PartStroke, labels_of
from gns_studio.domains.doodles.features import Ink, Parts
from gns_studio.domains.doodles.namer import Namer
from gns_studio.domains.doodles.namings import Naming, Namings
from gns_studio.domains.doodles.networks import MANNERS, Networks
from gns_studio.domains.doodles.scoring import layout_log_probs, log_volumes, steps_of, stroke_log_probs, strokes_of
from gns_studio.domains.doodles.sketch import PAGE, Layout, Sketch
from gns_studio.errors import InputError
from gns_studio.inference.graph import Walk, Walks
from gns_studio.inference.move_kinds import Move, Proposal
from gns_studio.inference.parse import ParseResult
from gns_studio.model.joint import Calibration, Evidence, Terms
from gns_studio.model.prior import Type

_UNFINISHED = 0.2
"""A sketch that the prior would go on with is taken to be seen part-way with this chance."""
_AFRESH = 0.3
"""The share of regrowths that keep nothing, not even the category."""
_POWERS = (1.0, 1.0, 0.6, 0.3)
"""A regrowth evens out the namer by one of these, there and back, so that it reaches what the namer neglects."""
_REMEMBERED = 20_000


class Scorer:
    """The prior's terms for layouts of one sketch. It keeps those of each part's strokes, which layouts share."""

    @torch.inference_mode()
    def __init__(self, networks: Networks, sketch: Sketch, ordered: bool = True) -> None:
        self._networks, self._sketch, self._ink = networks, sketch, Ink(sketch.points, sketch.starts)
        self._manner = networks.manners(torch.arange(MANNERS).float() * (not ordered))
        self.canvases = networks.eye(self._ink.canvases(np.column_stack([0 * sketch.bounds, sketch.bounds])))
        """Before each stroke, and after the last."""

    @torch.inference_mode()
    def scores(
        self, layouts: Sequence[Layout], categories: Sequence[int], known: dict[Walk, float], more: Tensor | None = None
    ) -> Floats:
        """For each: of its names and relations, of its stopping, of its strokes, and its boxes' log volume.

        The category -1 is none, and `more` is added to each one's vector. Strokes that are `known` are not scored.
        """
        networks, parts = self._networks, Parts.of(self._ink, layouts, np.zeros(len(layouts), np.int64))
        conditions = networks.categories.weight[list(categories)] + self._manner + (0 if more is None else more)
        steps, inked = steps_of(parts, boxes := parts.boxes[:-1])
        canvases = self.canvases[np.searchsorted(self._sketch.bounds, inked[:, 1])]
        going, stopping = layout_log_probs(networks, steps, canvases, conditions, networks.owned[list(categories)])
        whose = np.take(categories, parts.owners) if more is None else parts.owners
        keys = list(map(tuple, np.column_stack([whose, parts.names, parts.spans]).tolist()))
        if new := {key: row for row, key in enumerate(keys) if key not in known}:
            rows = np.array(list(new.values()))
            strokes = strokes_of(self._ink, 0 * rows, parts.spans[rows], parts.names[rows], boxes[rows])
            before = self.canvases[np.searchsorted(self._sketch.bounds, parts.spans[rows, 0])]
            scores = stroke_log_probs(networks, strokes, before, conditions[parts.owners[rows]])
            known.update(zip(new, scores.tolist(), strict=True))
        sums = (np.bincount(parts.owners, each) for each in ([known[key] for key in keys], log_volumes(boxes)))
        return np.column_stack([going.double().numpy(), stopping.double().numpy(), *sums])


class DoodlePosterior:
    """A program has a walk for each stroke: the stroke's index, and its category, name, part and parent."""

    moves = (Move.REGROW, Move.SPLIT, Move.MERGE)

    def __init__(
        self, networks: Networks, namer: Namer, calibration: Calibration, sketch: Sketch, traced: bool
    ) -> None:
        """The order of strokes that were `traced` from a picture is a guess, so the namer has a say in the category."""
        self.sketch, self.calibration, self.traced = sketch, calibration, traced
        self.categories, self._names = list(networks.sizes.categories), networks.sizes.names
        self.scorer, self.namings = Scorer(networks, sketch, not traced), Namings(namer, sketch, not traced)
        self.program = lru_cache(_REMEMBERED)(self._program)
        self.first = cache(lambda category: self.program(self.namings.likeliest(category, 1)[0]))
        """The namer's likeliest naming in a category."""
        self._layout = lru_cache(_REMEMBERED)(sketch.layout)
        self._known: dict[Walks, Floats] = {}
        self._strokes: dict[Walk, float] = {}
        self._lines = sketch.lines

    def log_joint(self, programs: Sequence[Walks]) -> list[Terms]:
        return list(map(self.calibration.terms, self.evidence(programs)))

    def evidence(self, programs: Sequence[Walks]) -> list[Evidence]:
        """The prior is that of the names and the relations, and the likelihood that of the strokes given those.

        Calibration tempers both, since people name and group strokes in many ways. They agree far more on categories,
        so the last entry gives those a power of their own: how well the program's explains the sketch, by its `first`.
        """
        firsts = [self.first(each) for each in (int(self.namings.categories.argmax()), *(p[0][1] for p in programs))]
        scores = np.array(self._scores([*programs, *firsts]))
        going, stop, strokes, volume, habit = scores.T
        prior = np.logaddexp(stop, np.log(_UNFINISHED * np.maximum(-np.expm1(stop), 1e-30))) + going + volume
        favourite, *explained = (prior + strokes)[len(programs) :]
        parts = [program[-1][3] + 1 for program in programs]
        return list(map(Evidence, prior, strokes, habit, parts, np.subtract(explained, favourite)))

    def densities(self, programs: Sequence[Walks]) -> list[tuple[float, float]]:
        """Of each, what replaying its choices comes to; and the part of that which is its strokes'."""
        return [
            (float(each[:3].sum()) - math.log(len(self.categories)), float(each[2])) for each in self._scores(programs)
        ]

    def stroke(self, walk: Walk) -> PartStroke:
        stroke, category, name, part, parent = walk
        label = Label(self.categories[category], self._names[name], part, None if parent == PAGE else parent)
        return PartStroke(self._lines[stroke], label)

    def program_of(self, strokes: Type) -> Walks:
        labels = labels_of(strokes)
        known = all(each.category in self.categories and each.name in self._names for each in labels)
        if len(labels) != len(self.sketch) or not known:
            raise InputError(
                "These are not the doodle's own strokes, with names that this model knows. Parse it again."
            )
        names, parts = tuple(self._names.index(each.name) for each in labels), [each.part for each in labels]
        joins = tuple((np.diff(parts, prepend=-1) == 0).tolist())
        return self.program(Naming(self.categories.index(labels[0].category), names, joins))

    def starts(self, result: ParseResult, count: int, rng: np.random.Generator) -> list[Walks]:
        """Far apart: the best parse, and namings at random in each of the likeliest categories."""
        ranked = np.resize(np.argsort(-self.namings.categories), count - 1).tolist()
        return [result.parses[0].walks, *(self.program(self.namings.drawn(each, rng, _POWERS[-1])) for each in ranked)]

    def propose(self, move: Move, program: Walks, rng: np.random.Generator) -> Proposal | None:
        old = naming_of(program)
        if move is Move.REGROW:
            return self._regrow(old, rng)
        if not (places := _flippable(old, move is Move.SPLIT)):
            return None
        place = places[int(rng.random() * len(places))]
        new = old._replace(joins=tuple(join != (index == place) for index, join in enumerate(old.joins)))
        return Proposal(self.program(new), -math.log(len(places)), -math.log(len(_flippable(new, move is Move.MERGE))))

    def _regrow(self, old: Naming, rng: np.random.Generator) -> Proposal:
        """Name a run of strokes again, or all of them and the category. Which run does not depend on the state."""
        power, among, category = _POWERS[int(rng.random() * len(_POWERS))], self.namings.strokes, old.category
        logits = power * self.namings.categories
        if rng.random() < _AFRESH:
            category = int(np.argmax(logits + rng.gumbel(size=len(logits))))
        else:
            among = among[(first := int(rng.random() * len(among))) : first + rng.geometric(0.5)]
        new = self.namings.drawn(category, rng, power, old, among)
        forward, reverse = (logits[each.category] + self.namings.log_prob(each, among, power) for each in (new, old))
        return Proposal(self.program(new), forward, reverse)

    def _program(self, naming: Naming) -> Walks:
        parents, parts = self._layout(naming.names, naming.joins).parents, np.logical_not(naming.joins).cumsum() - 1
        rows = zip(naming.names, parts.tolist(), parents[parts].tolist(), strict=True)
        return tuple([(stroke, naming.category, *row) for stroke, row in enumerate(rows)])

    def _scores(self, programs: Sequence[Walks]) -> list[Floats]:
        if len(self._known) > _REMEMBERED:
            self._known, self._strokes = {}, {}
        if new := {each: naming_of(each) for each in programs if each not in self._known}:
            layouts = [self._layout(each.names, each.joins) for each in new.values()]
            scores = self.scorer.scores(layouts, [each.category for each in new.values()], self._strokes)
            habits = [
                self.namings.log_prob(each) + self.traced * self.namings.categories[each.category]
                for each in new.values()
            ]
            self._known.update(zip(new, np.column_stack([scores, habits]), strict=True))
        return [self._known[each] for each in programs]


def naming_of(program: Walks) -> Naming:
    _, categories, names, parts, _ = zip(*program, strict=True)
    return Naming(categories[0], names, (False, *map(int.__eq__, parts, parts[1:])))


def _flippable(naming: Naming, joined: bool) -> list[int]:
    names = naming.names
    return [each for each in range(1, len(names)) if names[each] == names[each - 1] and naming.joins[each] == joined]
