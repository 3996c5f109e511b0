"""A character's parses, and the traces of its chains, as a figure for a paper."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from gns_studio.figures.picture import OUTCOME_COLOURS, chain_colour, stroke_colour
from gns_studio.files.atomic import replacing
from gns_studio.inference.mcmc.diagnostics import Diagnosis
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.parse import ParseResult
from gns_studio.ink.geometry import Bitmap, length, points_at
from gns_studio.model.prior import Type

_COLUMNS, _INCHES = 5, 1.8


def save_parse_figure(path: Path, result: ParseResult, chains: tuple[Run, Diagnosis] | None = None) -> None:
    """The format is the one that the suffix names."""
    if chains is None:
        panels = [(parse.strokes, f"{parse.weight:.0%}") for parse in result.parses]
    else:
        panels = [(each.strokes, _shares(each.share, each.search_weight)) for each in chains[1].programs[:_COLUMNS]]
    rows = -(-len(panels) // _COLUMNS)
    heights = [rows * (_INCHES + 0.3), *([4.2] if chains else [])]
    figure = Figure((_COLUMNS * _INCHES, sum(heights)), dpi=200, layout="constrained")
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).ravel()
    for index, (strokes, title) in enumerate(panels, 1):
        _draw_program(parts[0].add_subplot(rows, _COLUMNS, index), result.image, strokes, title)
    if chains:
        _draw_traces(parts[1], *chains)
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower())


def _shares(share: float, weight: float | None) -> str:
    return f"{share:.0%} of visits" + ("" if weight is None else f", search {weight:.0%}")


def _draw_program(axes: Axes, image: Bitmap, strokes: Type, title: str) -> None:
    axes.imshow(image, cmap="Greys", vmin=0, vmax=6, interpolation="none")
    for index, stroke in enumerate(strokes):
        curve, colour = stroke.curve, stroke_colour(index)
        axes.plot(*curve.T, color=colour, linewidth=1.8, solid_capstyle="round")
        if length(curve) > 4:
            behind = points_at(curve, np.array([length(curve) - 2]))[0]
            arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", tuple(2 * curve[-1] - behind), tuple(behind), arrowprops=arrow)
        disc = {"boxstyle": "circle,pad=0.18", "color": colour}
        x, y = curve[0]
        axes.text(x, y, str(index + 1), color="white", size=6, weight="bold", ha="center", va="center", bbox=disc)
    axes.set_title(title, size=9)
    axes.set_axis_off()


def _draw_traces(figure: SubFigure, run: Run, diagnosis: Diagnosis) -> None:
    axes = figure.subplot_mosaic([["log_joint", "moves"], ["stroke_count", "moves"]], width_ratios=(3, 1))
    for name, trace in (("log_joint", run.steps["log_joint"]), ("stroke_count", run.stroke_counts())):
        plot, rhat = axes[name], diagnosis.rhat[name]
        for chain in range(run.chains):
            apart = 0.3 * ((chain + 0.5) / run.chains - 0.5) * (name == "stroke_count")
            colour = chain_colour(chain)
            plot.step(range(run.length + 1), trace[:, chain] + apart, where="post", color=colour, linewidth=0.5)
        plot.axvspan(0, run.warm_up, color="0.93", zorder=0)
        plot.set_title("R-hat undefined" if rhat is None else f"R-hat {rhat:.2f}", size=9, loc="right")
        plot.set(xlim=(0, run.length), ylabel=name.replace("_", " ").capitalize())
    axes["stroke_count"].set_xlabel("Step (warm-up shaded; one colour a chain)")
    axes["stroke_count"].yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    labels, left = [move.label for move in diagnosis.moves], np.zeros(len(diagnosis.moves))
    for (outcome, colour), shares in zip(OUTCOME_COLOURS.items(), run.outcome_shares().T, strict=True):
        axes["moves"].barh(labels, shares, left=left, color=colour, label=outcome)
        left += shares
    axes["moves"].set(xlim=(0, 1), xlabel="Share of tries")
    axes["moves"].invert_yaxis()
    axes["moves"].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=7, columnspacing=1)
    for plot in axes.values():
        plot.spines[["top", "right"]].set_visible(False)
        plot.tick_params(labelsize=8)
