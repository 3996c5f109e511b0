"""The Imagine tab's work for the engine. The heavy imports happen here, on the worker."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from gns_studio.gui.engine import Workbench
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Points
from gns_studio.session.items import Provenance, SampleKind, Samples, as_name

if TYPE_CHECKING:
    from gns_studio.figures.story import Story
    from gns_studio.model.prior import Trace, Type, Value


@dataclass(frozen=True, eq=False)
class Branch:
    """The futures of a story from this step; with a `start`, those whose next stroke starts there."""

    story: "Story"
    step: int
    start: Points | None = None


Opening: TypeAlias = Branch | Drawing | Samples | None
"""How the samples begin: as a branch does, as a drawing in the model's frame, as earlier samples did, or freely."""


def imagine(
    name: str, kind: SampleKind, count: int, temperature: float, seed: int, opening: Opening, bench: Workbench
) -> Generator[Samples | None, None, None]:
    from gns_studio.tasks.concepts import sample_in_steps

    given, own = _given(opening)
    traces: list[Trace] = []
    for batch in sample_in_steps(bench.model, count, temperature, seed, given):
        traces += batch
        yield None
    drawing = opening if isinstance(opening, Drawing) else None
    yield Samples(as_name(name), kind, tuple(traces), Provenance.of(bench.model, seed), own, drawing=drawing)


def score(name: str, character: "Drawing | Type", bench: Workbench) -> Generator[Samples, None, None]:
    """A drawing is framed as the parser frames it. As ever, the prior scores the minimal splines."""
    from gns_studio.ink.framing import frame_drawing
    from gns_studio.ink.spline import as_type
    from gns_studio.tasks.concepts import replay

    if isinstance(character, Drawing):
        framed = character.transformed(frame_drawing(character).to_source.inverse())
    else:
        framed = Drawing([stroke.curve for stroke in character])
    trace = replay(bench.model, as_type(framed))
    yield Samples(as_name(name), "scored", (trace,), Provenance.of(bench.model), framed.paths)


def _given(opening: Opening) -> tuple[Sequence["Value"], tuple[Points, ...]]:
    """The choices that every sample opens with, and the user's own paths among them."""
    from gns_studio.tasks import concepts

    if opening is None:
        return (), ()
    if isinstance(opening, Drawing):
        return concepts.finishing(opening), opening.paths
    if isinstance(opening, Samples):
        return [choice.value for choice in opening.traces[0].choices if choice.given], opening.own
    trace, step, start = opening.story.trace, opening.step, opening.start
    given = concepts.branching(trace, step) if start is None else concepts.steering(trace, step, start)
    finished = sum(choice.name == "end" and bool(choice.value) for choice in trace.choices[: len(given)])
    return given, opening.story.own[:finished]
