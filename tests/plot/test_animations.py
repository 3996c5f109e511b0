import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence

from gns_studio.core.geometry import FRAME
from gns_studio.plot.gif import gif
from gns_studio.plot.picture import DENSITY_COLOUR, OUTCOME_COLOURS
from gns_studio.plot.story import ShownChoice, Story
from tests.support import coloured, stroke_pixels


def frames(file):
    with Image.open(file) as animation:
        return [frame.convert("RGB") for frame in ImageSequence.Iterator(animation)]


def test_a_gif_gives_back_its_frames_and_their_durations():
    first = np.full((60, 80, 3), (230, 230, 230), np.uint8)
    first[:30, :, 0], first[:30, :, 2] = np.arange(80), np.arange(30)[:, None]
    second = first.copy()
    second[40:44, 50:53] = (232, 105, 11)
    given = [(first, 40), (second, 500), (second, 40), (first, 2000)]
    shown = frames(io.BytesIO(b"".join(gif(((Image.fromarray(pixels), time) for pixels, time in given), "note"))))
    for frame, (pixels, time) in zip(shown, given, strict=True):
        errors = np.abs(np.asarray(frame, int) - pixels)
        assert frame.info["duration"] == time and errors.max() < 8 and not errors[30:].any()
    assert (shown[0].info["loop"], shown[0].info["comment"]) == (0, b"note")


def test_a_replay_draws_one_stroke_after_the_other(items, write):
    shown = frames(*write(items[:1], "replay", "replay.gif"))
    first, second = (np.array([stroke_pixels(frame, index).sum() for frame in shown[::4]]) for index in range(2))
    assert first[0] == second[0] == 0 and min(first[-1], second[-1]) > 1000
    assert first[np.argmax(second > 0)] > 0.9 * first[-1]


def test_a_chain_shows_each_step_with_its_verdict_and_ends_with_the_run(items, write):
    run = items[0].runs[0].run
    shown = frames(*write(items[:1], "chain", "chain.gif", chain=1, step=34))
    assert json.loads(shown[0].info["comment"])["run"]["chains"] == 2
    for frame, step in zip(shown, range(34, 41), strict=True):
        record, edge = run.record(step, 1), frame.crop((frame.width - 24, 100, frame.width, 300))
        verdicts = [name for name in ("accepted", "rejected") if coloured(edge, OUTCOME_COLOURS[name]).sum() > 100]
        assert verdicts == (["accepted" if record.accepted else "rejected"] if record.proposal else [])
    assert len(frames(*write(items[:1], "chain", "chain.gif", steps=2))) == 2


def test_the_priors_choices_light_their_lines_and_show_the_density_where_it_is(items, write):
    trace = items[3].traces[0]
    short = replace(trace, choices=trace.choices[:3])
    shown = frames(*write([replace(items[3], traces=(trace, short))], "choices", "choices.gif", concept=1))
    lit = [np.nonzero(coloured(frame.crop((500, 40, 830, 240)), DENSITY_COLOUR))[0].mean() for frame in shown]
    assert len(lit) == 3 and lit[0] < lit[1] < lit[2]
    stage, density = (
        np.asarray(shown[0].crop((16, 40, 480, 504)), int),
        np.sqrt(ShownChoice(Story(short, FRAME), 0).density),
    )
    purple = (stage[..., 2] - stage[..., 1]) * (stage[..., 0] >= stage[..., 1])
    centres = [
        np.indices(mass.shape).reshape(2, -1) @ mass.ravel() / mass.sum() / len(mass) for mass in (purple, density)
    ]
    assert centres[0] == pytest.approx(centres[1], abs=0.03)
