"""Animate a parse's replay and a chain's steps."""

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from gns_studio.core.geometry import Floats
from gns_studio.io.sessions.items import ChainRun, Character
from gns_studio.plot.gif import gif
from gns_studio.plot.page import MUTED, RULE, TEXT, Page, styled
from gns_studio.plot.panels import CAPTION, LINE, Square, draw_ink, draw_picture
from gns_studio.plot.picture import OUTCOME_COLOURS, PEN_PACE, Picture, chain_colour
from gns_studio.plot.scene import scene_of
from gns_studio.plot.steps import TERMS, ShownStep, shown_step
from gns_studio.plot.subjects import Reading, about, about_run
from gns_studio.plot.words import nats_text

LAST_FRAME = 2000
"""Milliseconds before an animation starts again."""
_REPLAY_SIDE = 480
_REPLAY_FRAME, _STEP_FRAME = 40, 800
_MAX_REPLAY_FRAMES = 500
"""A longer replay is speeded up."""
_GAP, _PANE = 16, 360
_WIDTH = 3 * _GAP + 2 * _PANE
_PANES_TOP = 40
_TERMS_TOP = _PANES_TOP + _PANE + 56
_TRACE_TOP, _TRACE = _TERMS_TOP + 2 * LINE + 16, 76


@styled
def replay_animation(reading: Reading, order: bool) -> Iterator[bytes]:
    picture = reading.picture(order)
    end = float(picture.stroke_ends[-1])
    count = min(math.ceil(1000 * end / PEN_PACE / _REPLAY_FRAME) + 1, _MAX_REPLAY_FRAMES)
    frames = (
        (_replay_frame(picture, moment, order), LAST_FRAME if moment == end else _REPLAY_FRAME)
        for moment in np.linspace(0, end, count)
    )
    yield from gif(frames, about([reading.made], shows=reading.label))


@styled
def chain_animation(item: Character, chains: ChainRun, chain: int, steps: range) -> Iterator[bytes]:
    run, scene = chains.run, scene_of(item)
    log_joints = run.steps["log_joint"][steps.start : steps.stop, chain].astype(float)

    def frame(step: int) -> Image.Image:
        page = Page(_WIDTH, _TRACE_TOP + _TRACE + _GAP)
        page.text(_GAP, 27, item.name, CAPTION, room=_PANE)
        page.text(_WIDTH - _GAP, 27, f"Chain {chain + 1}, step {step:,} of {run.length:,}", CAPTION, MUTED, ha="right")
        _draw_step(page, shown_step(scene, run, step, chain), "Impossible here" if step else "No move yet")
        _draw_trace(page, log_joints, step - steps.start, chain_colour(chain))
        return page.frame()

    frames = ((frame(step), LAST_FRAME if step == steps[-1] else _STEP_FRAME) for step in steps)
    yield from gif(frames, about_run(chains, chain=chain + 1, first_step=steps.start))


def _replay_frame(picture: Picture, moment: float, order: bool) -> Image.Image:
    page = Page(_REPLAY_SIDE, _REPLAY_SIDE)
    (draw_picture if order else draw_ink)(page, Square(0, 0, _REPLAY_SIDE), picture, moment)
    return page.frame()


def _draw_step(page: Page, shown: ShownStep, no_proposal: str) -> None:
    left, right = Square(_GAP, _PANES_TOP, _PANE), Square(2 * _GAP + _PANE, _PANES_TOP, _PANE)
    for square, name in ((left, "Current parse"), (right, "Proposal")):
        page.boxes([(*square, _PANE)], edge=RULE)
        page.text(square.x + 10, square.y + 22, name, CAPTION, MUTED)
    draw_picture(page, left, shown.before.picture, faded=shown.before.faded)
    if shown.proposal:
        colour = OUTCOME_COLOURS[shown.verdict]
        draw_picture(page, right, shown.proposal.picture, faded=shown.proposal.faded, ghost=True)
        page.boxes([(*right, _PANE)], edge=colour, width=2)
        page.text(right.x + _PANE - 10, right.y + 22, shown.verdict, CAPTION, colour, ha="right", weight="bold")
    else:
        page.text(right.x + _PANE / 2, right.y + _PANE / 2, no_proposal, CAPTION, MUTED, ha="center")
    page.text(_GAP, _TERMS_TOP - 28, shown.headline, CAPTION + 1, weight="bold")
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
