"""The Parse tab's work for the engine. The heavy imports happen here, on the worker."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gns_studio.figures.picture import Picture
from gns_studio.figures.scene import Scene
from gns_studio.gui.engine import Workbench
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Points
from gns_studio.session.sketch import HandEdit

if TYPE_CHECKING:
    from gns_studio.inference.parse import Parse, ParseResult, Terms
    from gns_studio.model.prior import Type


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
    result: "ParseResult"
    plain: bool
    scene: Scene
    yours: "Type"
    """The user's own strokes, as splines in the model's frame."""


def parse(drawing: Drawing, plain: bool, bench: Workbench) -> Generator[ShownParses | None, None, None]:
    from gns_studio.inference.agreement import Outline
    from gns_studio.inference.search import PATH_TOLERANCE
    from gns_studio.ink.spline import minimal_spline
    from gns_studio.tasks.parsing import parse_in_steps

    for result in parse_in_steps(drawing, bench.model, plain=plain):
        if result is None:
            yield None
            continue
        scene, framed = Scene(drawing, result.to_source), drawing.transformed(result.to_source.inverse()).paths
        outline, shown = Outline.of(framed), []
        for each in result.parses:
            curves = [stroke.curve for stroke in each.strokes]
            on_page = list(map(result.to_source, curves))
            shown.append(ShownParse(each, on_page, scene.picture(curves), each.outline.same_program(outline)))
        yield ShownParses(shown, result, plain, scene, tuple(minimal_spline(path, PATH_TOLERANCE) for path in framed))


def score_edit(shown: ShownParses, edit: HandEdit, bench: Workbench) -> Generator[list["Terms"], None, None]:
    """The terms of the original and of the edited strokes."""
    from gns_studio.tasks.scoring import score

    programs = [score(bench.model, shown.result, strokes) for strokes in (edit.original, edit.strokes)]
    yield [program.weighed(bench.model.weighing(shown.plain)) for program in programs]
