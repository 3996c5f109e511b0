"""The work that the window gives the engine. The heavy imports happen here, on the worker."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gns_studio.figures.picture import Picture, View
from gns_studio.files.examples import example_drawings
from gns_studio.gui.engine import Workbench
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Points

if TYPE_CHECKING:
    from gns_studio.inference.parse import Parse
    from gns_studio.ink.geometry import Bitmap
    from gns_studio.tasks.concepts import Concept


@dataclass(frozen=True)
class Loaded:
    calibrated: bool


@dataclass(frozen=True, eq=False)
class ShownParse:
    parse: "Parse"
    on_page: list[Points]
    """Its strokes where the user drew."""
    picture: Picture
    is_yours: bool


@dataclass(frozen=True, eq=False)
class ShownParses:
    parses: list[ShownParse]
    image: "Bitmap"
    refined: bool


def load(path: Path | None, bench: Workbench) -> Generator[Loaded | None, None, None]:
    """A file that fails leaves the model that was there."""
    import torch

    from gns_studio.model.weights import load_model

    torch.set_num_threads(1)  # The batches are small, and the window needs a core.
    yield None
    bench.loaded = load_model(path)
    yield None
    from gns_studio.tasks.parsing import parse_in_steps

    # Compile the kernels now, or fetch them from the cache, so that the first stroke does not wait.
    for _ in parse_in_steps(next(iter(example_drawings().values())), bench.model, k=1):
        yield None
    yield Loaded(bench.model.calibrated)


def view_of(drawing: Drawing) -> View:
    return View.around(drawing.paths, smallest=8 * drawing.pen_width)


def parse(drawing: Drawing, plain: bool, bench: Workbench) -> Generator[ShownParses | None, None, None]:
    from gns_studio.inference.agreement import Outline
    from gns_studio.tasks.parsing import parse_in_steps

    view = view_of(drawing)
    for result in parse_in_steps(drawing, bench.model, plain=plain):
        if result is None:
            yield None
            continue
        yours, shown = Outline.of(drawing.transformed(result.to_source.inverse()).paths), []
        for each in result.parses:
            on_page = [result.to_source(stroke.curve) for stroke in each.strokes]
            picture = Picture.of(on_page, view, drawing.paths)
            shown.append(ShownParse(each, on_page, picture, each.outline.same_program(yours)))
        yield ShownParses(shown, result.image, result.refined)


def imagine(
    count: int, temperature: float, seed: int, bench: Workbench
) -> Generator[list[tuple["Concept", Picture]], None, None]:
    from gns_studio.tasks.concepts import sample_in_steps

    for batch in sample_in_steps(bench.model, count, temperature, seed):
        shown = []
        for concept in batch:
            curves = [stroke.curve for stroke in concept.strokes]
            shown.append((concept, Picture.of(curves, View.around(curves, smallest=View().side))))
        yield shown
