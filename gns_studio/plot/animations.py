"""Animate a parse's replay, a chain's steps and the prior's choices."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from gns_studio.core.geometry import Floats
from gns_studio.io.sessions.items import ChainRun, Character
from gns_studio.plot.gif import gif
from gns_studio.plot.marks import MUTED, RULE, TEXT, Square, draw_ink, draw_picture
from gns_studio.plot.page import CAPTION, LINE, Page, styled
from gns_studio.plot.part_story import shown_choice
from gns_studio.plot.picture import DENSITY_COLOUR, OUTCOME_COLOURS, PEN_PACE, chain_colour
from gns_studio.plot.scene import scene_of
from gns_studio.plot.steps import TERMS, ShownStep, shown_step
from gns_studio.plot.story import STRIP, STRIP_MARGIN, ShownChoice, program
from gns_studio.plot.subjects import Cell, Reading, about, about_run
from gns_studio.plot.words import nats_text

_REPLAY_FRAME, _STEP_FRAME, _CHOICE_FRAME, _LAST_FRAME = 40, 800, 500, 2000
"""In milliseconds."""
_REPLAY_SIDE = 480
_MAX_REPLAY_FRAMES = 500
"""A longer replay is speeded up."""
_GAP, _PANE = 16, 360
_WIDTH = 3 * _GAP + 2 * _PANE
_PANES_TOP = 40
_TERMS_TOP = _PANES_TOP + _PANE + 56
_TRACE_TOP, _TRACE = _TERMS_TOP + 2 * LINE + 16, 76
_STAGE = Square(_GAP, _PANES_TOP, 464)
_STRIP_TOP = _STAGE.y + _STAGE.side + 10
_MIND_LEFT, _MIND = 2 * _GAP + _STAGE.side, 336
_BOTTOM = _STRIP_TOP + STRIP
_MAP = (_MIND - 12) / 2
_SMALL = 13


@styled
def replay_animation(reading: Reading, order: bool) -> Iterator[bytes]:
    picture = reading.picture(order)
    end = float(picture.stroke_ends[-1])
    count = min(math.ceil(1000 * end / PEN_PACE / _REPLAY_FRAME) + 1, _MAX_REPLAY_FRAMES)
    moments = np.linspace(0, end, count)

    def frame(index: int) -> Page:
        page = Page(_REPLAY_SIDE, _REPLAY_SIDE)
        (draw_picture if order else draw_ink)(page, Square(0, 0, _REPLAY_SIDE), picture, moments[index])
        return page

    yield from _animated(frame, range(count), _REPLAY_FRAME, about([reading.made], shows=reading.label))


@styled
def chain_animation(item: Character, chains: ChainRun, chain: int, steps: range) -> Iterator[bytes]:
    run, scene = chains.run, scene_of(item)
    log_joints = run.steps["log_joint"][steps.start : steps.stop, chain].astype(float)

    def frame(step: int) -> Page:
        page = Page(_WIDTH, _TRACE_TOP + _TRACE + _GAP)
        page.text(_GAP, 27, item.name, CAPTION, room=_PANE)
        page.text(_WIDTH - _GAP, 27, f"Chain {chain + 1}, step {step:,} of {run.length:,}", CAPTION, MUTED, ha="right")
        _draw_step(page, shown_step(scene, run, step, chain), "Impossible here" if step else "No move yet")
        _draw_trace(page, log_joints, step - steps.start, chain_colour(chain))
        return page

    yield from _animated(frame, steps, _STEP_FRAME, about_run(chains, chain=chain + 1, first_step=steps.start))


@styled
def choices_animation(concept: Cell) -> Iterator[bytes]:
    story = concept.story
    count = len(story.trace.choices)

    def frame(step: int) -> Page:
        page, shown = Page(_MIND_LEFT + _MIND + _GAP, _BOTTOM + _GAP), shown_choice(story, step)
        page.text(_GAP, 27, concept.name, CAPTION, room=_STAGE.side)
        page.text(_MIND_LEFT + _MIND, 27, f"Choice {step + 1} of {count}", CAPTION, MUTED, ha="right")
        page.boxes([(*_STAGE, _STAGE.side), (_GAP, _STRIP_TOP, _STAGE.side, STRIP)], edge=RULE)
        shown.draw_stage(page, _STAGE)
        shown.draw_surprises(page, _GAP, _STRIP_TOP, _STAGE.side)
        page.text(_GAP + STRIP_MARGIN, _STRIP_TOP + 18, "Surprise at each choice", _SMALL, MUTED)
        _draw_program(page, shown)
        _draw_maps(page, shown)
        return page

    yield from _animated(frame, range(count), _CHOICE_FRAME, about([concept.made], **concept.fields()))


def _animated(frame: Callable[[int], Page], steps: range, duration: int, comment: str) -> Iterator[bytes]:
    return gif(((frame(step).frame(), _LAST_FRAME if step == steps[-1] else duration) for step in steps), comment)


def _draw_step(page: Page, shown: ShownStep, no_proposal: str) -> None:
    left, right = Square(_GAP, _PANES_TOP, _PANE), Square(2 * _GAP + _PANE, _PANES_TOP, _PANE)
    for square, name in ((left, "Current parse"), (right, "Proposal")):
        page.boxes([(*square, _PANE)], edge=RULE)
        page.text(square.x + 10, square.y + 22, name, CAPTION, MUTED)
    draw_picture(page, left, shown.before)
    if shown.proposal:
        colour = OUTCOME_COLOURS[shown.verdict]
        draw_picture(page, right, shown.proposal)
        page.boxes([(*right, _PANE)], edge=colour, width=2)
        page.text(right.x + _PANE - 10, right.y + 22, shown.verdict, CAPTION, colour, ha="right", weight="bold")
    else:
        page.text(right.x + _PANE / 2, right.y + _PANE / 2, no_proposal, CAPTION, MUTED, ha="center")
    page.text(_GAP, _TERMS_TOP - 28, shown.proposed, CAPTION + 1, weight="bold")
    column = (_WIDTH - 2 * _GAP + 48) / 3
    rows = math.ceil(len(shown.terms) / 3)
    for index, (term, value) in enumerate(shown.terms.items()):
        x, y, is_sum = _GAP + index // rows * column, _TERMS_TOP + index % rows * LINE, term == "total"
        page.text(x, y, TERMS[term][0], CAPTION, TEXT if is_sum else MUTED, weight="bold" if is_sum else None)
        page.text(x + column - 48, y, value, CAPTION, ha="right", weight="bold" if is_sum else None)


def _draw_trace(page: Page, log_joints: Floats, now: int, colour: str) -> None:
    page.boxes([(_GAP, _TRACE_TOP, _WIDTH - 2 * _GAP, _TRACE)], edge=RULE)
    page.text(_GAP + 10, _TRACE_TOP + 34, "Log joint", CAPTION, MUTED)
    page.text(_GAP + 10, _TRACE_TOP + 34 + LINE, nats_text(log_joints[now]), CAPTION)
    heights = (log_joints - (log_joints.min() + log_joints.max()) / 2) / max(np.ptp(log_joints), 1)
    places = np.column_stack(
        [np.linspace(_GAP + 100, _WIDTH - _GAP - 14, len(heights)), _TRACE_TOP + _TRACE / 2 - (_TRACE - 24) * heights]
    )
    stairs = np.column_stack([places[:, 0].repeat(2)[1:], places[:, 1].repeat(2)[:-1]])
    page.lines([stairs], RULE, 1.5)
    page.lines([stairs[: 2 * now + 1]], colour, 2)
    page.discs([places[now]], 4.5, colour)


def _draw_program(page: Page, shown: ShownChoice) -> None:
    height = len(program(shown.story)) * LINE + 12
    page.boxes([(_MIND_LEFT, _STAGE.y, _MIND, height)], edge=RULE)
    for row, (made, words) in enumerate(program(shown.story)):
        top, lit = _STAGE.y + 6 + row * LINE, shown.choice.name in made
        if lit:
            page.boxes([(_MIND_LEFT + 5, top, _MIND - 10, LINE)], DENSITY_COLOUR)
        page.text(_MIND_LEFT + 10, top + 15, words, 14, "white" if lit else TEXT if made else MUTED, family="monospace")
    top = _STAGE.y + height + 26
    page.text(_MIND_LEFT, top, shown.headline, CAPTION - 1, weight="bold")
    for row, (name, value) in enumerate(shown.facts.items(), 1):
        page.text(_MIND_LEFT, top + 2 + row * LINE, name, CAPTION, MUTED)
        page.text(_MIND_LEFT + _MIND, top + 2 + row * LINE, value, CAPTION, ha="right")


def _draw_maps(page: Page, shown: ShownChoice) -> None:
    memory, attention = (Square(x, _BOTTOM - _MAP, _MAP) for x in (_MIND_LEFT, _MIND_LEFT + _MIND - _MAP))
    shown.draw_memory(page, memory)
    shown.draw_attention(page, attention)
    for square, title, absent in zip((memory, attention), shown.titles, shown.absent, strict=True):
        if absent:
            words = "Blank" if absent.startswith("Blank") else "Not used here"
            page.text(square.x + _MAP / 2, square.y + _MAP / 2 + 4, words, _SMALL, MUTED, ha="center")
        page.boxes([(*square, _MAP)], edge=RULE)
        page.text(square.x, square.y - 7, title, _SMALL, MUTED)
