"""What a domain brings if its latents are not walks on a skeleton. All inference turns to this where a prior has it."""

from collections.abc import Generator, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from gns_studio.core.framing import Framed
from gns_studio.core.geometry import Points
from gns_studio.core.spline import Stroke
from gns_studio.inference.graph import Walk, Walks
from gns_studio.inference.move_kinds import Move, Proposal
from gns_studio.inference.parse import ParseResult
from gns_studio.model.joint import Calibration, Terms
from gns_studio.model.prior import Type


class OwnPosterior(Protocol):
    @property
    def moves(self) -> Sequence[Move]: ...

    def log_joint(self, programs: Sequence[Walks]) -> list[Terms]: ...

    def densities(self, programs: Sequence[Walks]) -> list[tuple[float, float]]:
        """The log prior and the log likelihood of each."""

    def propose(self, move: Move, program: Walks, rng: np.random.Generator) -> Proposal | None: ...

    def stroke(self, walk: Walk) -> Stroke: ...

    def program_of(self, strokes: Type) -> Walks: ...

    def starts(self, result: ParseResult, count: int, rng: np.random.Generator) -> list[Walks]: ...


@runtime_checkable
class OwnInference(Protocol):
    def parse_in_steps(
        self, seen: Framed, calibration: Calibration, k: int, seed: int
    ) -> Generator[None, None, ParseResult]: ...

    def posterior_of(self, result: ParseResult, calibration: Calibration) -> OwnPosterior: ...

    def concept_of(self, paths: Sequence[Points], calibration: Calibration) -> Type:
        """Pen paths in the model's frame, as the prior scores them."""
