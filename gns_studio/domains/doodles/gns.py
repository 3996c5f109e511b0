"""A model of doodles, as its weights file gives it: the prior, with the inference that is its own."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn

from gns_studio.core.framing import Framed
from gns_studio.core.geometry import Floats, Frame, Points
from gns_studio.core.render import stack
from gns_studio.core.spline import Stroke
from gns_studio.domains.doodles.namer import Namer
from gns_studio.domains.doodles.namings import reading_of
from gns_studio.domains.doodles.networks import Architecture, Networks
from gns_studio.domains.doodles.posterior import DoodlePosterior, Scorer
from gns_studio.domains.doodles.program import Doodles
from gns_studio.domains.doodles.search import listed, search
from gns_studio.domains.doodles.sketch import DOODLE_FRAME, Sketch
from gns_studio.domains.doodles.tracing import traced
from gns_studio.errors import InputError
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.parse import ParseResult
from gns_studio.inference.search import finish
from gns_studio.model.joint import Calibration
from gns_studio.model.matcher import Odds
from gns_studio.model.prior import Type, replayed_scores
from gns_studio.model.tensor_file import Tensors, from_torch, loaded, typed
from gns_studio.settings import PARSES, Score

MAX_DOODLE_STROKES, MAX_DOODLE_POINTS = 200, 3000
"""Of a doodle that is parsed, once its strokes are simplified."""


class DoodleNetworks(nn.Module):
    traced: Tensor
    """For strokes that were traced from a picture: the powers of the evidence, in place of the calibration's."""
    strange: Tensor
    """The log odds of no known category, from the namer's `strangeness`. For pen strokes and for pictures, a scale and
    an offset."""
    alike: Tensor
    """The log odds that a query is of an example's class: the weight of each of `likenesses`, and an offset."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.sizes, self.prior, self.namer = sizes, Networks(sizes), Namer(sizes)
        for name, values in {"traced": Calibration().powers, "strange": [(0, -9)] * 2, "alike": (0.05, 5, -3)}.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))


class DoodlePrior:
    """A `ModelPrior` with its `OwnInference`."""

    domain = "doodles"

    def __init__(self, networks: DoodleNetworks, subject: str = "") -> None:
        self.networks, self._subject, program = networks.eval(), subject, Doodles(networks.prior, subject)
        self.sample, self.values_of, self._program = program.sample, program.values_of, program
        self.sizes, self.categories = networks.sizes, networks.sizes.categories
        self._ready: WeakKeyDictionary[Glyph, tuple[Sketch, Tensor, Tensor]] = WeakKeyDictionary()

    @property
    def tensors(self) -> Tensors:
        return typed(from_torch(self.networks.state_dict()), np.float16)

    def conditioned(self, subject: object) -> "DoodlePrior":
        if not isinstance(subject, str):
            raise InputError("Doodles follow a category, and not examples. `exemplars` draws an example again.")
        return DoodlePrior(self.networks, subject)

    def score(self, types: Sequence[Type]) -> Floats:
        return replayed_scores(self, types)

    def scorer(self) -> Callable[[Sequence[Type]], Sequence[float]]:
        return lambda types: self.score(types).tolist()

    def sketch_of(self, paths: Sequence[Points]) -> Sketch:
        if len(paths) > MAX_DOODLE_STROKES or len((sketch := Sketch.of(paths)).points) > MAX_DOODLE_POINTS:
            raise InputError(
                f"This is too dense to be one doodle: the limits are {MAX_DOODLE_STROKES} strokes, "
                f"and {MAX_DOODLE_POINTS:,} corners and bends."
            )
        return sketch

    def posterior(self, sketch: Sketch, is_traced: bool, calibration: Calibration) -> DoodlePosterior:
        if is_traced and calibration.habit:
            calibration = Calibration.of(self.networks.traced.tolist())
        return DoodlePosterior(self.networks.prior, self.networks.namer, calibration, sketch, is_traced)

    def posterior_of(self, result: ParseResult, calibration: Calibration) -> DoodlePosterior:
        assert result.space
        posterior = self.posterior(_sketch((best := result.parses[0]).strokes), result.space.traced, calibration)
        if posterior.program_of(best.strokes) != best.walks:
            raise InputError("This was parsed by a model with other categories or names. Parse it again.")
        return posterior

    def parse_in_steps(
        self, seen: Framed, calibration: Calibration, k: int, seed: int
    ) -> Generator[None, None, ParseResult]:
        posterior = self.posterior(
            self.sketch_of(seen.drawn or traced(self.networks.namer, seen.image)), not seen.drawn, calibration
        )
        yield
        found = yield from search(posterior, max(k, PARSES), np.random.default_rng(seed))
        scale, offset = self.networks.strange[int(posterior.traced)].tolist()
        unknown = float(expit(scale * posterior.namings.strangeness + offset))
        return listed(posterior, found, seen, DOODLE_FRAME, k, unknown)

    def concept_of(self, paths: Sequence[Points], calibration: Calibration) -> Type:
        """Their best naming, within the subject if there is one. A blend's is that of one of its categories."""
        posterior = self.posterior(self.sketch_of(paths), False, calibration)
        subject = self._program.subjects(self._subject)[0] if self._subject else None
        among = [posterior.categories.index(each) for each in dict.fromkeys(subject.categories)] if subject else []
        found = finish(search(posterior, PARSES, np.random.default_rng(0), among))
        best = map(posterior.stroke, found.programs[np.argmax(found.evidence @ calibration.powers)])
        return tuple(
            replace(each, label=each.label._replace(category=str(subject))) if subject else each for each in best
        )

    def compared(self, examples: Sequence[Glyph], query: Glyph, score: Score) -> tuple[list[float], Odds]:
        if score not in (Score.MODEL, Score.LEARNED):
            raise InputError(f"The score {score.value} bends one character onto another. Doodles have only model.")
        *weights, offset = self.networks.alike.tolist()
        return (self.likenesses(examples, query) @ weights).tolist(), Odds(1.0, offset)

    @torch.inference_mode()
    def likenesses(self, examples: Sequence[Glyph], query: Glyph) -> Floats:
        """For each example: the nats by which it helps the prior predict the query, and the cosine of their gists."""
        (sketch, _, gist), (_, hints, gists) = (
            self._made_ready(query),
            zip(*map(self._made_ready, examples), strict=True),
        )
        more, layout = torch.stack([0 * hints[0], *hints]), sketch.layout([0] * len(sketch), sketch.joins(None))
        scores = Scorer(self.networks.prior, sketch).scores([layout] * len(more), [-1] * len(more), {}, more).sum(1)
        return np.column_stack([scores[1:] - scores[0], torch.stack(gists) @ gist])

    def _made_ready(self, glyph: Glyph) -> tuple[Sketch, Tensor, Tensor]:
        if glyph not in self._ready:
            sketch, prior = _sketch(glyph.strokes), self.networks.prior
            hint = prior.example(Scorer(prior, sketch).canvases[-1])
            self._ready[glyph] = sketch, hint, reading_of(self.networks.namer, sketch, ordered=False).gist[0]
        return self._ready[glyph]


def _sketch(strokes: Sequence[Stroke]) -> Sketch:
    return Sketch(*stack([stroke.controls for stroke in strokes]))


def build_prior(tensors: Tensors, architecture: dict[str, Any], frame: Frame) -> DoodlePrior:
    if frame != DOODLE_FRAME:
        raise ValueError("the networks of doodles were made for another frame")
    return DoodlePrior(loaded(lambda: DoodleNetworks(Architecture(**architecture)), tensors))
