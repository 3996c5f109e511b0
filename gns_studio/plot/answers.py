"""The talk's four questions about one concept, and the model's answers as words and pictures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gns_studio.core.parts import labels_of, parts_in
from gns_studio.io.sessions.items import Classification, Exemplars, Samples
from gns_studio.model.prior import Type
from gns_studio.plot.picture import Picture, View
from gns_studio.plot.scene import ShownParses, in_frame, thumbnail
from gns_studio.plot.words import percent_text, strokes_text

QUESTIONS = ("What are its parts?", "Draw another.", "Which of these is the same?", "Invent a new one like it.")
CELLS = 5
"""Pictures in an answer."""
REDRAWN = "Model's copy"
"""In a line-up, the label of an exemplar."""
AS_DRAWN = "\N{CHECK MARK} as drawn"
_POOR_FIT = 0.7


class Cell(NamedTuple):
    picture: Picture
    note: str = ""
    weight: float | None = None
    plain: bool = True
    """Ink alone, without the order or the names of its strokes."""


class Answer(NamedTuple):
    sentence: str
    cells: Sequence[Cell] = ()
    advice: str = ""
    """What to do next in the window. A figure leaves it out."""


def parts_answer(shown: ShownParses) -> Answer:
    if shown.result.categories:
        return _named_parts(shown)
    ways = shown.result.parts[:CELLS]
    drawn = [shown.agreements.get(each.orders[0]) in ("program", "parts") for each in ways]
    cells = [
        Cell(shown.pictures[each.orders[0]], AS_DRAWN * real, each.weight, plain=False)
        for each, real in zip(ways, drawn, strict=True)
    ]
    if ways[0].orders[0].fit < _POOR_FIT:
        return Answer("No strokes fit this ink well: its lines run together.", cells, "Draw it larger, or more openly.")
    truth = "" if not shown.drawn else " That is how it was drawn." if drawn[0] else " It was drawn another way."
    count = strokes_text(len(ways[0].strokes))
    return Answer(f"From the image alone: most likely {count}, as numbered.{truth}", cells)


def _named_parts(shown: ShownParses) -> Answer:
    """The likeliest naming, a name at a time."""
    assert shown.result.categories
    best = shown.result.parts[0].orders[0]
    labels, cells = labels_of(best.strokes), []
    for name in dict.fromkeys(each.name for each in labels):
        count = sum(each.name == name for each in parts_in(labels))
        faded = [index for index, each in enumerate(labels) if each.name != name]
        note = name + f" \N{MULTIPLICATION SIGN}{count}" * (count > 1)
        cells.append(Cell(replace(shown.pictures[best], faded=faded, linked=False), note, plain=False))
    more = f" It also has: {', '.join(each.note for each in cells[CELLS:])}." * (len(cells) > CELLS)
    if shown.result.categories.unknown > 0.5:
        words = f"It is unfinished, or new to the model. These are its parts as {labels[0].category}.{more}"
        return Answer(words, cells[:CELLS], "Add more parts.")
    (chance,) = (each.probability for each in shown.result.categories.matches if each.label == labels[0].category)
    return Answer(f"{labels[0].category.capitalize()}, with a chance of {percent_text(chance)}.{more}", cells[:CELLS])


def another_answer(drawn: Exemplars) -> Answer:
    cells = [Cell(in_frame(each.strokes, drawn.provenance.frame)) for each in drawn.tokens[:CELLS]]
    return Answer("New examples from those parts, as other people might draw them.", cells)


def same_answer(lineup: Classification) -> Answer:
    (query,) = lineup.queries
    if query.ranking is None:
        return Answer(query.character.error)
    chances, best = {each.label: each.probability for each in query.ranking.matches}, query.ranking.matches[0].label
    cells = [Cell(thumbnail(each), each.label, chances.get(each.label)) for each in lineup.examples]
    advice = "Press New and draw it again, to test it on a person's." * (query.label == REDRAWN)
    if query.ranking.nothing_fits:
        return Answer(f"{best} is nearest, but none fits well.", cells, advice)
    if query.mistaken:
        return Answer(f"It picks {best}, over its own copy.", cells, advice)
    return Answer("The model finds its own copy." if advice else f"{best} fits best.", cells, advice)


def invented_answer(item: Samples) -> Answer:
    cells = [Cell(_filling(each.strokes, item.provenance.frame.extent)) for each in item.traces]
    return Answer(f"New kinds of {item.category}." if item.category else "New characters in its style.", cells)


def _filling(strokes: Type, extent: float) -> Picture:
    curves = [each.curve for each in strokes]
    return Picture(View.around(curves, smallest=extent).scaled(curves), labels=labels_of(strokes))
