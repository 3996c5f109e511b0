"""Figures of characters: parses, grids, exemplars and rankings."""

import math
from collections.abc import Iterator, Sequence

from gns_studio.core.parts import labels_of
from gns_studio.io.sessions.items import Character, Classification, Provenance, Samples, Specimen
from gns_studio.plot.answers import CELLS, QUESTIONS, Answer
from gns_studio.plot.marks import MUTED, RULE, Square, draw_ink, draw_picture
from gns_studio.plot.page import CAPTION, INCH, LINE, Page, styled
from gns_studio.plot.picture import Picture, View
from gns_studio.plot.products import MAX_CELLS, Focus
from gns_studio.plot.scene import Bending, original_of, scene_of, thumbnail
from gns_studio.plot.subjects import Cell, Reading, Subject, about, reading_of, subjects_of
from gns_studio.plot.words import nats_text, percent_text, strokes_text, what_text

FULL_WIDTH = 7 * INCH
"""Both columns of a journal's page."""
HEADING = 34
_SINGLE = 2.5 * INCH
_IN_A_ROW = 5
_BARE_CELL, _NAMED_CELL = FULL_WIDTH / 10, FULL_WIDTH / 7
_MARGIN = 6
_ROW_GAP = 16
"""Beneath a caption, so that it is not taken for the heading of the next row."""
_CELLS_AT_ONCE = 10


@styled
def parse_figure(reading: Reading, order: bool, suffix: str) -> Iterator[bytes]:
    """Plain ink has no caption."""
    page, square = Page(_SINGLE, _SINGLE + (2 * LINE + _MARGIN) * order), Square(0, 0, _SINGLE)
    _draw(page, square, reading, order)
    if order:
        page.captions(square, reading.name, reading.caption)
    yield b""
    yield page.saved(suffix, about([reading.made], shows=reading.label))


@styled
def parses_figure(item: Character, order: bool, suffix: str) -> Iterator[bytes]:
    """The strokes as drawn and the pinned parse, where there are any, come before the parses."""
    assert item.parsed
    drawn = [Focus(drawn=True)] if item.drawing and item.drawing.paths and not item.parsed.result.categories else []
    pinned = [Focus()] if item.pinned else []
    found = [Focus(parse=index) for index in range(len(item.parsed.result.parses))]
    readings = [reading_of(item, focus) for focus in (*drawn, *pinned, *found)]
    columns = len(readings) if len(readings) <= _IN_A_ROW + 2 else _IN_A_ROW + 1
    side = FULL_WIDTH / max(columns, _IN_A_ROW)
    page, squares = _laid_out(len(readings), columns, side, 2, HEADING)
    other = item.parsed.result.other
    draw_heading(page, item.name + f" (other ways: {percent_text(other)})" * (other > 0.005))
    for square, reading in zip(squares, readings, strict=True):
        _draw(page, square, reading, order)
        program = reading.program
        note = f"log prior {nats_text(program.log_prior)}" if program else strokes_text(len(reading.drawing().paths))
        page.captions(
            square, reading.caption, what_text(program.strokes) if program and labels_of(program.strokes) else note
        )
        yield b""
    yield page.saved(suffix, about([reading.made for reading in readings]))


@styled
def grid_figure(subjects: Sequence[Subject], order: bool, suffix: str) -> Iterator[bytes]:
    """The cells are named, unless they are all of one draw from the prior."""
    items = list(dict.fromkeys(subject.item for subject in subjects))
    named = len(items) > 1 or not isinstance(items[0], Samples)
    columns = len(subjects) if len(subjects) <= _IN_A_ROW else math.ceil(math.sqrt(len(subjects)))
    side = max(FULL_WIDTH / max(columns, _IN_A_ROW), _NAMED_CELL if named else _BARE_CELL)
    page, squares = _laid_out(len(subjects), columns, side, int(named), _MARGIN)
    for number, (square, subject) in enumerate(zip(squares, subjects, strict=True), 1):
        _draw(page, square, subject, order)
        if named:
            page.captions(square, subject.name)
        if isinstance(subject, Cell) and subject.story.trace.cut:
            page.text(square.x + side / 2, square.y + side - 2, "cut off", CAPTION, MUTED, ha="center")
        if number % _CELLS_AT_ONCE == 0:
            yield b""
    temperatures = sorted({item.traces[0].temperature for item in items if isinstance(item, Samples)})
    yield page.saved(suffix, about([subject.made for subject in subjects], temperatures=temperatures))


@styled
def exemplars_figure(item: Character | Samples, order: bool, suffix: str) -> Iterator[bytes]:
    """The original in a box, above its exemplars. Each fills the model's frame, so that sizes and places compare."""
    assert item.exemplars
    tokens, frame = subjects_of(item, Focus(exemplars=True))[:MAX_CELLS], item.exemplars.provenance.frame
    columns = math.ceil(math.sqrt(len(tokens)))
    side = max(FULL_WIDTH / max(columns, _IN_A_ROW + 2), _BARE_CELL)
    page, squares = _laid_out(len(tokens), columns, side, 0, side + 2 * _MARGIN)
    top = Square((page.width - side) / 2, _MARGIN, side)
    page.boxes([(top.x + 1, top.y, side - 2, side)], edge=RULE)
    draw_ink(page, top, Picture(View.of(frame).scaled(original_of(item))))
    for number, (square, token) in enumerate(zip(squares, tokens, strict=True), 1):
        _draw(page, square, token, order)
        if number % _CELLS_AT_ONCE == 0:
            yield b""
    yield page.saved(suffix, about([item.exemplars.provenance], variability=item.exemplars.variability))


@styled
def ranking_figure(item: Classification, query: Specimen, suffix: str) -> Iterator[bytes]:
    """A query, its likeliest classes, and how each bends onto it."""
    assert query.glyph and query.ranking
    matches, side = query.ranking.matches[:_IN_A_ROW], FULL_WIDTH / (_IN_A_ROW + 1)
    page = Page(side * (len(matches) + 1), 2 * (side + LINE + _MARGIN))
    square = Square(0, _MARGIN, side)
    page.boxes([(_MARGIN, 2 * _MARGIN, side - 2 * _MARGIN, side - 2 * _MARGIN)], edge=RULE)
    draw_ink(page, square, thumbnail(query))
    truth = f"truly {query.label}" if query.label else ""
    page.captions(square, query.name, "nothing fits well" if query.ranking.nothing_fits else truth)
    for column, match in enumerate(matches, 1):
        square = Square(column * side, _MARGIN, side)
        draw_ink(page, square, thumbnail(item.examples[match.example]))
        page.captions(square, match.label, percent_text(match.probability))
        if match.fit:
            Bending(query.glyph, match.fit).draw(page, square._replace(y=square.y + side + 2 * LINE))
        yield b""
    yield page.saved(suffix, about(item.provenances, score=item.score.value))


@styled
def answers_figure(
    item: Character, answers: Sequence[Answer], made: Sequence[Provenance], suffix: str
) -> Iterator[bytes]:
    """The concept in a box, beside the four questions and their answers."""
    side = FULL_WIDTH / (CELLS + 2)
    pitch, left = side + 4.4 * LINE, 2 * side
    page, original = Page(FULL_WIDTH, len(answers) * pitch), Square(_MARGIN, 2 * _MARGIN, left - 5 * _MARGIN)
    page.boxes([(*original, original.side)], edge=RULE)
    draw_ink(page, original, Picture(scene_of(item).ink, labels=answers[0].cells[0].picture.labels))
    page.captions(original._replace(y=original.y + _MARGIN), item.name)
    for row, (question, answer) in enumerate(zip(QUESTIONS, answers, strict=True)):
        top, room = row * pitch + _MARGIN, FULL_WIDTH - left
        page.text(left, top + LINE, question, 1.2 * CAPTION, weight="bold")
        page.text(left, top + 2 * LINE, answer.sentence, CAPTION, MUTED, room)
        for column, cell in enumerate(answer.cells):
            square = Square(left + column * side, top + 2.2 * LINE, side)
            (draw_ink if cell.plain else draw_picture)(page, square, cell.picture)
            page.captions(square, *filter(None, ("" if cell.weight is None else percent_text(cell.weight), cell.note)))
        yield b""
    yield page.saved(suffix, about(made))


def draw_heading(page: Page, name: str) -> None:
    page.text(page.width / 2, HEADING - 10, name, 1.2 * CAPTION, room=page.width - 2 * _MARGIN, ha="center")


def _laid_out(count: int, columns: int, side: float, captions: int, top: float) -> tuple[Page, list[Square]]:
    height = side + captions * LINE
    pitch = height + _ROW_GAP * bool(captions)
    squares = [Square(index % columns * side, top + index // columns * pitch, side) for index in range(count)]
    return Page(columns * side, squares[-1].y + height + _MARGIN), squares


def _draw(page: Page, square: Square, subject: Subject, order: bool) -> None:
    (draw_picture if order else draw_ink)(page, square, subject.picture(order))
