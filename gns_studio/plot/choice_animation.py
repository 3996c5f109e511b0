"""Animate the prior as it draws a concept, one choice to a frame."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from gns_studio.plot.animations import LAST_FRAME
from gns_studio.plot.choices import FACTS, facts, headline, program
from gns_studio.plot.gif import gif
from gns_studio.plot.page import MUTED, RULE, TEXT, Page, styled
from gns_studio.plot.panels import CAPTION, LINE, Square, draw_picture
from gns_studio.plot.picture import DENSITY_COLOUR, Picture, View, stroke_colour
from gns_studio.plot.story import Story
from gns_studio.plot.subjects import Cell, about

_FRAME = 500
_GAP = 16
_STAGE = Square(_GAP, 40, 464)
_STRIP_TOP, _STRIP = _STAGE.y + _STAGE.side + 10, 70
_MIND_LEFT, _MIND = 2 * _GAP + _STAGE.side, 336
_BOTTOM = _STRIP_TOP + _STRIP
_MAP = (_MIND - 12) / 2
_FULL_SURPRISE = 5.0
"""Nats in a full bar, unless some choice was more surprising still."""
_SMALL = 13


@styled
def choices_animation(concept: Cell) -> Iterator[bytes]:
    story = concept.story
    count = len(story.trace.choices)

    def frame(step: int) -> Image.Image:
        page = Page(_MIND_LEFT + _MIND + _GAP, _BOTTOM + _GAP)
        page.text(_GAP, 27, concept.name, CAPTION, room=_STAGE.side)
        page.text(_MIND_LEFT + _MIND, 27, f"Choice {step + 1} of {count}", CAPTION, MUTED, ha="right")
        for draw in (_draw_stage, _draw_surprises, _draw_program, _draw_maps):
            draw(page, story, step)
        return page.frame()

    frames = ((frame(step), LAST_FRAME if step == count - 1 else _FRAME) for step in range(count))
    yield from gif(frames, about([concept.made], **concept.fields()))


def _draw_stage(page: Page, story: Story, step: int) -> None:
    view, choice = story.view, story.trace.choices[step]
    page.boxes([(*_STAGE, _STAGE.side)], edge=RULE)
    frame = story.frame.size * np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) - 0.5
    page.lines([_STAGE.at(view.transform(frame))], RULE, 1, dashed=True)
    draw_picture(page, _STAGE, Picture((), view.scaled(story.curves)))
    if (density := story.density(step)) is not None:
        # The square root lets the lesser modes show beside a sharp peak.
        page.tint(0.8 * np.sqrt(density / (density.max() or 1)), DENSITY_COLOUR, *_STAGE, smooth=True)
    draw_picture(page, _STAGE, Picture(view.scaled(story.so_far(step))))
    if choice.name != "stop":
        controls = _STAGE.at(view.transform(story.controls(step)))
        page.lines([controls], MUTED, 1, dashed=True)
        page.discs(list(controls), 4, "white", stroke_colour(story.strokes[step]), 1.6)
        if choice.name != "end":
            page.discs([controls[-1]], 8, "none", TEXT, 2)


def _draw_surprises(page: Page, story: Story, step: int) -> None:
    left, width, floor = _GAP + 10, (_STAGE.side - 20) / len(story.surprises), _BOTTOM - 7
    heights = 2 + (_STRIP - 34) * story.surprises.clip(0) / max(_FULL_SURPRISE, story.surprises.max())
    bars = np.column_stack(
        [left + (np.arange(len(heights)) + 0.15) * width, floor - heights, np.full_like(heights, 0.7 * width), heights]
    )
    page.boxes([(_GAP, _STRIP_TOP, _STAGE.side, _STRIP)], edge=RULE)
    page.boxes([(left + step * width, floor - _STRIP + 30, width, _STRIP - 30)], "0.86")
    for stroke in range(len(story.curves)):
        page.boxes(bars[story.strokes == stroke].tolist(), stroke_colour(stroke))
    page.text(left, _STRIP_TOP + 18, "Surprise at each choice", _SMALL, MUTED)


def _draw_program(page: Page, story: Story, step: int) -> None:
    height = len(program(story)) * LINE + 12
    page.boxes([(_MIND_LEFT, _STAGE.y, _MIND, height)], edge=RULE)
    for row, (name, words) in enumerate(program(story)):
        top, lit = _STAGE.y + 6 + row * LINE, name == story.trace.choices[step].name
        if lit:
            page.boxes([(_MIND_LEFT + 5, top, _MIND - 10, LINE)], DENSITY_COLOUR)
        page.text(_MIND_LEFT + 10, top + 15, words, 14, "white" if lit else TEXT if name else MUTED, family="monospace")
    top = _STAGE.y + height + 26
    page.text(_MIND_LEFT, top, headline(story, step), CAPTION - 1, weight="bold")
    for row, (name, value) in enumerate(zip(FACTS, facts(story, step), strict=True), 1):
        page.text(_MIND_LEFT, top + 2 + row * LINE, name, CAPTION, MUTED)
        page.text(_MIND_LEFT + _MIND, top + 2 + row * LINE, value, CAPTION, ha="right")


def _draw_maps(page: Page, story: Story, step: int) -> None:
    choice = story.trace.choices[step]
    memory, attention = (Square(x, _BOTTOM - _MAP, _MAP) for x in (_MIND_LEFT, _MIND_LEFT + _MIND - _MAP))
    if choice.canvas is not None:
        page.tint(choice.canvas, TEXT, *memory)
    if choice.attention is not None:
        page.tint(0.85 * choice.attention / choice.attention.max(), DENSITY_COLOUR, *attention)
        page.lines(
            [attention.at(line.clip(0, 1)) for line in View.of(story.frame).scaled(story.so_far(step))], "0.2", 1.6
        )
    for square, name, values in ((memory, "Canvas memory", choice.canvas), (attention, "Attention", choice.attention)):
        if values is None or not values.any():
            words = "Not used here" if values is None else "Blank"
            page.text(square.x + _MAP / 2, square.y + _MAP / 2 + 4, words, _SMALL, MUTED, ha="center")
        page.boxes([(*square, _MAP)], edge=RULE)
        page.text(square.x, square.y - 7, name, _SMALL, MUTED)
