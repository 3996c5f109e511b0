"""A figure of a run of chains: what they visited, their traces, their acceptance and the verdict."""

import textwrap
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.move_kinds import label_of
from gns_studio.io.sessions.items import ChainRun, Character
from gns_studio.plot.blocks import block_means, block_width, blocks_text, count_limits, moved_apart
from gns_studio.plot.marks import MUTED, Square, draw_picture
from gns_studio.plot.page import CAPTION, LINE, Page, styled
from gns_studio.plot.picture import OUTCOME_COLOURS, chain_colour
from gns_studio.plot.scene import scene_of
from gns_studio.plot.stills import FULL_WIDTH, HEADING, draw_heading
from gns_studio.plot.subjects import about_run
from gns_studio.plot.words import mixing_text, percent_text, weight_text

_PROGRAMS = 6
_SIDE = FULL_WIDTH / _PROGRAMS
_TOP = HEADING + _SIDE + 2 * LINE + 44
"""Of the plots."""
_HEIGHT = 340
_MOST_BLOCKS = 60
_LEGEND_COLUMNS = 6
_LEGEND = {"frameon": False, "handlelength": 1.1, "handletextpad": 0.4, "columnspacing": 0.9, "borderaxespad": 0}


@styled
def traces_figure(item: Character, chains: ChainRun, suffix: str) -> Iterator[bytes]:
    run, diagnosis, scene = chains.run, item.diagnosis(chains), scene_of(item)
    verdict = textwrap.wrap(diagnosis.sentence, 115)
    verdict_top = _TOP + _HEIGHT + 84 + LINE * ((run.chains - 1) // _LEGEND_COLUMNS + 1)
    page = Page(FULL_WIDTH, verdict_top + LINE * len(verdict))
    draw_heading(page, item.name)
    programs = (diagnosis.parts or diagnosis.programs)[:_PROGRAMS]
    for index, program in enumerate(programs):
        square = Square((index + (_PROGRAMS - len(programs)) / 2) * _SIDE, HEADING, _SIDE)
        draw_picture(page, square, scene.parse(program.strokes))
        page.captions(square, f"{percent_text(program.share)} of visits", weight_text(program.search_weight))
    yield b""

    joint, counts = page.axes(90, _TOP, 560, 190), page.axes(90, _TOP + _HEIGHT - 115, 560, 115)
    _draw_trace(joint, run, run.steps["log_joint"], mixing_text(diagnosis, "log_joint"))
    joint.set(ylabel="Log joint (nats)", xticklabels=[])
    yield b""
    _draw_trace(counts, run, moved_apart(run.stroke_counts()), mixing_text(diagnosis, "stroke_count"))
    counts.set(ylabel=run.counted, ylim=count_limits(*counts.dataLim.intervaly))
    counts.set_xlabel(f"Step (warm-up shaded{blocks_text(block_width(run.length, _MOST_BLOCKS))})")
    counts.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    legend = counts.legend(loc="upper left", bbox_to_anchor=(-0.02, -0.52), ncols=_LEGEND_COLUMNS, **_LEGEND)
    for line in legend.get_lines():
        line.set_linewidth(2)
    yield b""
    _draw_moves(page.axes(785, _TOP, 195, _HEIGHT), run)
    for row, words in enumerate(verdict):
        page.text(FULL_WIDTH / 2, verdict_top + row * LINE, words, CAPTION, MUTED, ha="center")
    yield b""
    yield page.saved(suffix, about_run(chains))


def _draw_trace(axes: Axes, run: Run, trace: np.ndarray, title: str) -> None:
    steps, means = block_means(trace, block_width(run.length, _MOST_BLOCKS), 0, run.length)
    for chain in range(run.chains):
        axes.plot(steps, means[:, chain], color=chain_colour(chain), lw=0.8, label=f"Chain {chain + 1}")
    axes.axvspan(0, run.warm_up, color="0.93", linewidth=0, zorder=0)
    axes.set_xlim(0, max(run.length, 1))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_label_coords(-0.12, 0.5)
    axes.set_title(title, loc="right", size=7, pad=3, y=1, color=MUTED)


def _draw_moves(axes: Axes, run: Run) -> None:
    shares = run.outcome_shares()
    lefts = shares.cumsum(1) - shares
    for (outcome, colour), left, own in zip(OUTCOME_COLOURS.items(), lefts.T, shares.T, strict=True):
        axes.barh(range(len(own)), own, 0.7, left, color=colour, label=outcome.capitalize())
    axes.set(xlim=(0, 1), xticks=(0, 0.5, 1), ylim=(len(run.moves) - 0.4, -0.6), xlabel="Share of tries")
    axes.set_yticks(range(len(shares)), list(map(label_of, run.moves)))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params("y", length=0)
    axes.legend(loc="upper right", bbox_to_anchor=(1.12, -0.176), ncols=3, **_LEGEND)
