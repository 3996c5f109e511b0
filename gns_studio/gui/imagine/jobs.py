"""The Imagine tab's work for the engine. The heavy imports happen here, on the worker."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from gns_studio.figures.picture import Picture
from gns_studio.gui.engine import Workbench
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Points

if TYPE_CHECKING:
    from gns_studio.figures.story import Story
    from gns_studio.model.prior import Type, Value

Batch: TypeAlias = list[tuple["Story", Picture]]


@dataclass(frozen=True, eq=False)
class Branch:
    """The futures of a story from this step; with a `start`, those whose next stroke starts there."""

    story: "Story"
    step: int
    start: Points | None = None


def imagine(
    count: int, temperature: float, seed: int, opening: Branch | Drawing | None, bench: Workbench
) -> Generator[Batch, None, None]:
    """New concepts, futures of a branch, or completions of a drawing in the model's frame."""
    from gns_studio.figures.story import Story
    from gns_studio.tasks import concepts

    given: Sequence[Value] = ()
    own: tuple[Points, ...] = ()
    if isinstance(opening, Drawing):
        given, own = concepts.finishing(opening), opening.paths
    elif opening is not None:
        story, step, start = opening.story, opening.step, opening.start
        given = concepts.branching(story.trace, step) if start is None else concepts.steering(story.trace, step, start)
        own = story.own[
            : sum(choice.name == "end" and bool(choice.value) for choice in story.trace.choices[: len(given)])
        ]
    for traces in concepts.sample_in_steps(bench.model, count, temperature, seed, given):
        stories = [Story(trace, own) for trace in traces]
        yield [(story, story.thumbnail()) for story in stories]


def score(character: "Drawing | Type", bench: Workbench) -> Generator["Story", None, None]:
    """A drawing is framed as the parser frames it. As ever, the prior scores the minimal splines."""
    from gns_studio.figures.story import Story
    from gns_studio.ink.framing import frame_drawing
    from gns_studio.ink.spline import as_type
    from gns_studio.tasks.concepts import replay

    if isinstance(character, Drawing):
        framed = character.transformed(frame_drawing(character).to_source.inverse())
    else:
        framed = Drawing([stroke.curve for stroke in character])
    yield Story(replay(bench.model, as_type(framed)), framed.paths)
