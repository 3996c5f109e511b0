"""What the prior and the namer maximise."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gns_studio.core.geometry import Floats
from gns_studio.domains.doodles.features import PAGE_BOX, Parts, moved, ragged, singles
from gns_studio.domains.doodles.namer import Namer, Sights, sights_of
from gns_studio.domains.doodles.networks import Networks
from gns_studio.domains.doodles.scoring import (
    SLACK,
    Steps,
    Strokes,
    layout_log_probs,
    log_volumes,
    steps_of,
    stroke_log_probs,
    strokes_of,
)
from gns_studio.domains.doodles.training.examples import NO_CATEGORY, Lesson, ahead, warped
from gns_studio.model.tensor_file import Network

_UNCONDITIONED, _BY_EXAMPLE, _SHUFFLED = 0.07, 0.08, 0.12
"""The shares of a category's sketches that are shown without it, with an example in its place, and out of order."""
_PAGE_SPREAD = 0.6
"""A first part is learned anywhere on the page and at any size, since where we frame a sketch says nothing of it."""
_FORMS, (_WHOLE, _UNFINISHED, _JUMBLED, _TRACED) = (0.4, 0.15, 0.2, 0.25), range(4)
"""How often the namer is shown a sketch in each form."""
_SHARPNESS = 12.0
_MOST_STROKES = 60
"""That the namer is shown. The picture of a scribble has hundreds of centre lines."""
_Batch = TypeVar("_Batch", bound=tuple[Any, ...])


class _Lessons(ABC, Generic[Network, _Batch]):
    def __init__(
        self,
        training: Sequence[Lesson],
    ) -> None:
        self.training, self.size = training, len(training)

    @abstractmethod
    def batch(self, lessons: Sequence[Lesson], warp: float, rng: np.random.Generator) -> _Batch:
        """Each in a form that is chosen at random."""

    @abstractmethod
    def scores(self, networks: Network, batch: _Batch) -> Tensor: ...

    def log_probs(
        self, networks: Network, batch: int, warps: Iterator[float], rng: np.random.Generator
    ) -> Iterator[Tensor]:
        # Sketches of one word come in twos, so that even a rare word meets its like in a batch.
        by_kind = np.lexsort((rng.random(self.size), np.array([each.kind for each in self.training])))
        order = by_kind[np.argsort(rng.random(self.size)[np.arange(self.size) // 2], kind="stable")]
        chosen = np.array_split(order, math.ceil(self.size / batch))
        lessons = ([self.training[index] for index in each] for each in chosen)
        for each in ahead(self.batch, zip(lessons, warps, rng.spawn(len(chosen)), strict=False)):
            yield self.scores(networks, moved(each, next(networks.parameters()).device))


class _Layouts(NamedTuple):
    steps: Steps
    strokes: Strokes
    canvases: Tensor
    """Of each step, and then of each example."""
    step_of: Tensor
    owner: Tensor
    """For each part."""
    categories: Tensor
    manners: Tensor
    by_example: Tensor
    log_volumes: Tensor


class Likelihood(_Lessons[Networks, _Layouts]):
    """The evidence lower bound of each sketch with its names, in pixel units. The boxes are the latents."""

    def __init__(self, training: Sequence[Lesson], validation: Sequence[Lesson]) -> None:
        super().__init__(training)
        self.validation, self._kinds = validation, defaultdict(list)
        for lesson in training:
            self._kinds[lesson.kind].append(lesson.drawn.sketch)

    def batch(self, lessons: Sequence[Lesson], warp: float, rng: np.random.Generator) -> _Layouts:
        categories, luck = np.array([each.category for each in lessons]), rng.random(len(lessons)) + (not warp)
        by_example = luck < np.where(categories == NO_CATEGORY, 0.75, _BY_EXAMPLE)
        categories[luck < _BY_EXAMPLE + _UNCONDITIONED] = NO_CATEGORY
        shuffled = ~by_example & (rng.random(len(lessons)) < _SHUFFLED * bool(warp))
        shown = [
            each.unnamed if like else each.shuffled if jumbled else each.drawn
            for each, like, jumbled in zip(lessons, by_example, shuffled, strict=True)
        ]
        kin = (self._kinds[each.kind] for each in compress(lessons, by_example))
        examples = [each[int(rng.random() * len(each))] for each in kin]
        ink, spans, _, mirrored = warped([*(each.sketch for each in shown), *examples], warp, rng)
        parts = Parts.of(ink, [each.layout for each in shown], spans[: len(shown), 0])
        exact, noise = parts.boxes[:-1], rng.standard_normal((len(parts.names), 4))
        boxes = np.hstack(
            [exact[:, :2] + SLACK * noise[:, :2] * exact[:, 2:], exact[:, 2:] * np.exp(SLACK * noise[:, 2:])]
        )
        chosen = boxes.copy()
        if warp:
            chosen[parts.firsts] = _anywhere(boxes[parts.firsts], rng)
        steps, inked = steps_of(parts, chosen)
        volumes = np.bincount(parts.owners, log_volumes(exact) + (noise**2).sum(1) / 2)
        return _Layouts(
            steps=steps,
            strokes=strokes_of(ink, parts.origins[parts.owners], parts.spans, parts.names, boxes),
            canvases=ink.canvases(np.vstack([inked, spans[len(shown) :]])),
            step_of=torch.from_numpy(np.arange(len(exact)) + parts.owners),
            owner=torch.from_numpy(parts.owners),
            categories=torch.from_numpy(categories),
            manners=singles(np.column_stack([mirrored[: len(shown)], shuffled])),
            by_example=torch.from_numpy(np.flatnonzero(by_example)),
            log_volumes=singles(volumes),
        )

    def scores(self, networks: Networks, batch: _Layouts) -> Tensor:
        canvases, examples = networks.eye(batch.canvases).split([len(batch.steps.owner), len(batch.by_example)])
        conditions = networks.categories.weight[batch.categories] + networks.manners(batch.manners)
        conditions = conditions.index_add(0, batch.by_example, networks.example(examples).float())
        going, stopping = layout_log_probs(
            networks, batch.steps, canvases, conditions, networks.owned[batch.categories]
        )
        strokes = stroke_log_probs(networks, batch.strokes, canvases[batch.step_of], conditions[batch.owner])
        return going.index_add(0, batch.owner, strokes) + stopping + batch.log_volumes

    def validation_loss(self, networks: Networks) -> float:
        return float(self.losses(networks, self.validation).mean())

    @torch.inference_mode()
    def losses(self, networks: Networks, lessons: Sequence[Lesson]) -> Floats:
        """Without a warp, each is shown as it was drawn, with its category."""
        rng, device = np.random.default_rng(0), next(networks.parameters()).device
        batches = (self.batch(lessons[first : first + 200], 0, rng) for first in range(0, len(lessons), 200))
        return -torch.cat([self.scores(networks, moved(each, device)) for each in batches]).double().cpu().numpy()


def _anywhere(boxes: Floats, rng: np.random.Generator) -> Floats:
    """With only their proportions kept."""
    moves = rng.normal(0, _PAGE_SPREAD, (len(boxes), 3))
    halves = boxes[:, 2:] / boxes[:, 2:].max(1, keepdims=True) * np.exp(moves[:, 2:] - _PAGE_SPREAD)
    return np.hstack([PAGE_BOX[:2] + moves[:, :2] * PAGE_BOX[2:] / 2, halves * PAGE_BOX[2:]])


class _Named(NamedTuple):
    sights: Sights
    kinds: Tensor
    categories: Tensor
    names: Tensor
    joins: Tensor
    times: Tensor
    weights: Tensor
    """Of each stroke's name, join and time in the loss."""


class Naming(_Lessons[Namer, _Named]):
    """The log probability of a sketch's category, names and joins; and its gist's nearness to others of its word."""

    def batch(self, lessons: Sequence[Lesson], warp: float, rng: np.random.Generator) -> _Named:
        forms = rng.choice(4, len(lessons), p=_FORMS)
        shown = [
            (each.drawn, each.drawn, each.shuffled, each.traced)[form]
            for each, form in zip(lessons, forms, strict=True)
        ]
        ink, spans, outlines, _ = warped([each.sketch for each in shown], warp, rng, outlines=True)
        counts = np.array([len(each.sketch) for each in shown])
        kept = np.where(forms == _UNFINISHED, rng.integers(1, counts + 1), counts).clip(max=_MOST_STROKES)
        spans[:, 1] = spans[:, 0] + [each.sketch.bounds[count] for each, count in zip(shown, kept, strict=True)]
        sketch, stroke = ragged(kept)
        rows = (counts.cumsum() - counts)[sketch] + stroke
        names, joins, times = (
            np.concatenate([getattr(each, field) for each in shown])[rows] for field in ("names", "joins", "times")
        )
        categories, lengths = (
            np.array([each.category for each in lessons]),
            np.hypot(*np.diff(outlines[rows], axis=1).T).sum(0),
        )
        can_join = (stroke > 0) & (names == np.roll(names, 1)) & (forms[sketch] != _TRACED)
        # A stroke counts half by its length, and half as one of so many.
        shares = 3 * ((lengths + 1) / np.bincount(sketch, lengths + 1)[sketch] + 1 / kept[sketch])
        shares *= categories[sketch] != NO_CATEGORY
        table = np.zeros((6, len(shown), kept.max()), np.float32)
        table[:, sketch, stroke] = names, joins, times, shares, can_join / 2, 3 * shares * (forms[sketch] >= _JUMBLED)
        cells = torch.from_numpy(table)
        sights = sights_of(ink, spans, outlines[rows], kept, [each.ordered for each in shown])
        kinds = torch.tensor([each.kind for each in lessons])
        return _Named(sights, kinds, torch.from_numpy(categories), cells[0].long(), cells[1], cells[2], cells[3:])

    def scores(self, networks: Namer, batch: _Named) -> Tensor:
        read, known = networks(batch.sights), batch.categories.clamp(min=0)
        names = networks.names(read.states, known).gather(2, batch.names[..., None])[..., 0]
        joins = functional.binary_cross_entropy_with_logits(read.joins, batch.joins, reduction="none")
        strokes = (torch.stack([names, -joins, -((read.times - batch.times) ** 2)]) * batch.weights).sum((0, 2))
        category = functional.cross_entropy(
            read.categories, batch.categories, ignore_index=NO_CATEGORY, reduction="none"
        )
        # Neighbourhood components (Goldberger and others, 2004): a sketch should pick out another of its word.
        others = ~torch.eye(len(known), dtype=torch.bool, device=known.device)
        near = (_SHARPNESS * read.gist @ read.gist.T).float().masked_fill(~others, -1e4).log_softmax(1)
        alike = (batch.kinds[:, None] == batch.kinds) & others
        return strokes - category + 2 * (near * alike).sum(1) / alike.sum(1).clamp(min=1)
