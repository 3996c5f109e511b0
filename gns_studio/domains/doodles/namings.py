"""Ways to name and group a sketch's strokes, and the namer's distribution q over them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import log_expit, log_softmax

from gns_studio.core.geometry import Floats
from gns_studio.domains.doodles.features import Ink
from gns_studio.domains.doodles.namer import Namer, Reading, sights_of
from gns_studio.domains.doodles.sketch import Sketch


class Naming(NamedTuple):
    """The parents follow from it by `Sketch.layout`."""

    category: int
    names: tuple[int, ...]
    joins: tuple[bool, ...]
    """Whether each stroke goes on with the part before it, which it can only if they have the same name."""


@torch.inference_mode()
def reading_of(namer: Namer, sketch: Sketch, ordered: bool) -> Reading:
    whole, ink = sketch.bounds[None, [0, -1]], Ink(sketch.points, sketch.starts)
    return namer(sights_of(ink, whole, sketch.outlines, np.array([len(sketch)]), [ordered]))


class Namings:
    """A `power` under 1 evens out each choice."""

    @torch.inference_mode()
    def __init__(self, namer: Namer, sketch: Sketch, ordered: bool) -> None:
        read, count = reading_of(namer, sketch, ordered), namer.given.num_embeddings
        self.names: Floats = namer.names(read.states.expand(count, -1, -1), torch.arange(count)).double().numpy()
        """Log probabilities, indexed [category, stroke, name]."""
        self.categories: Floats = log_softmax(read.categories[0].double().numpy())
        self.strangeness = -float(read.categories.max())
        """No category's logit is high for an object of a new kind."""
        self.joins: Floats = read.joins[0].double().numpy()
        self.times: Floats = read.times[0].double().numpy()
        self.strokes = range(len(sketch))

    def log_prob(self, naming: Naming, among: range | None = None, power: float = 1.0) -> float:
        """Given its category. Of the names of the strokes `among`, and of the joins on either side of them."""
        among = among or self.strokes
        table = log_softmax(power * self.names[naming.category, among], 1)
        named = table[range(len(among)), naming.names[among.start : among.stop]].sum()
        logits = [self.joins[each] * (1 if naming.joins[each] else -1) for each in self._joinable(naming.names, among)]
        return float(named + log_expit(power * np.array(logits)).sum())

    def drawn(
        self,
        category: int,
        rng: np.random.Generator,
        power: float,
        kept: Naming | None = None,
        among: range | None = None,
    ) -> Naming:
        """With all but the strokes `among` as they are `kept`."""
        among = among or self.strokes
        names, joins = (list(kept.names), list(kept.joins)) if kept else ([0] * len(among), [False] * len(among))
        logits = power * self.names[category, among]
        names[among.start : among.stop] = (logits + rng.gumbel(size=logits.shape)).argmax(1).tolist()
        joinable = self._joinable(names, among)
        for each in range(among.start, min(among.stop + 1, len(names))):
            joins[each] = each in joinable and bool(rng.logistic() < power * self.joins[each])
        return Naming(category, tuple(names), tuple(joins))

    def likeliest(self, category: int, count: int) -> list[Naming]:
        """By beam search, best first."""
        beam = [(0.0, Naming(category, (), ()))]
        for logit, table in zip(self.joins.tolist(), self.names[category], strict=True):
            options = [(name, table[name]) for name in np.argsort(-table)[:count].tolist() if table[name] > -20]
            either = [(join, -math.log1p(math.exp(-logit if join else logit))) for join in (False, True)]
            grown = [
                (score + named + joined, Naming(category, (*so_far.names, name), (*so_far.joins, join)))
                for score, so_far in beam
                for name, named in options
                for join, joined in (either if so_far.names[-1:] == (name,) else [(False, 0.0)])
            ]
            beam = sorted(grown, reverse=True)[:count]
        return [naming for _, naming in beam]

    def _joinable(self, names: Sequence[int], among: range) -> list[int]:
        after = range(max(among.start, 1), min(among.stop + 1, len(names)))
        return [each for each in after if names[each] == names[each - 1]]
