"""An experiment's charts, for a paper and for the window."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gns_studio.core.records import Chart, Group, HeatMap, Intervals, Plot, Sheet
from gns_studio.io.sessions.items import Experiment
from gns_studio.plot.fonts import families_for
from gns_studio.plot.marks import MUTED, RULE, TEXT
from gns_studio.plot.page import INCH, Page, legal, styled, text_width
from gns_studio.plot.picture import stroke_colour
from gns_studio.plot.subjects import about
from gns_studio.plot.words import interval_text, value_text

_TITLE, _WORDS, _SMALL = 17, 14, 12
_TOP, _BOTTOM, _EDGE = 44, 56, 12
"""Room for the title, for the x axis, and at the sides."""
_LEAST_CELL, _MOST_CELL = 30, 105
_BLOCK_GAP, _LABEL = 18, 24
_UPRIGHT: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor"}
_MARKS = "os^Dv<>P"
_CROWD = 60
"""Marks in one series, above which they are drawn small and faint."""


@dataclass(frozen=True)
class Style:
    """The room that a chart has, in a page's units, and its colours. One that needs more height takes it."""

    width: float = 7 * INCH
    height: float = 5 * INCH
    text: str = TEXT
    muted: str = MUTED
    rule: str = RULE
    density: float | None = None
    """Pixels to a unit, on a screen."""

    @property
    def tallest(self) -> float:
        """On paper, a chart of characters may be square."""
        return self.height if self.density else self.width

    def page(self, title: str, width: float, height: float) -> Page:
        width = min(self.width, max(width, text_width(title, _TITLE, "bold") + 2 * _EDGE))
        page = Page(math.ceil(width), math.ceil(height), self.density)
        page.text(width / 2, 24, title, _TITLE, self.text, width - _EDGE, ha="center", weight="bold")
        return page

    def axes(self, page: Page, x: float, y: float, width: float, height: float, x_axis: str = "") -> Axes:
        axes = page.axes(x, y, width, height)
        axes.set_facecolor("none")
        axes.spines[:].set_color(self.muted)
        axes.tick_params(color=self.muted, labelcolor=self.text, width=0.6, length=3)
        axes.set_axisbelow(True)
        room = 2 * min(x + width / 2, page.width - x - width / 2)
        page.text(x + width / 2, y + height + 45, x_axis, _WORDS, self.text, room, ha="center")
        return axes


@styled
def chart_figure(item: Experiment, chart: Chart, suffix: str) -> Iterator[bytes]:
    page = _drawn(chart, Style())
    yield b""
    yield page.saved(suffix, about(item.provenances, page=item.page, priors=[weights for _, weights in item.priors]))


@styled
def chart_on_screen(chart: Chart, style: Style) -> Iterator[bytes]:
    """A transparent PNG."""
    page = _drawn(chart, style)
    yield b""
    yield page.overlay()


def _drawn(chart: Chart, style: Style) -> Page:
    if isinstance(chart, Intervals):
        return _intervals(chart, style)
    if isinstance(chart, Sheet):
        return _sheet(chart, style)
    return _heat_map(chart, style) if isinstance(chart, HeatMap) else _plot(chart, style)


def _intervals(chart: Intervals, style: Style) -> Page:
    """A value without an interval, such as a published one, has a hollow mark."""
    count = max(len(chart.rows), 1)
    pitch = float(np.clip((style.height - _TOP - _BOTTOM) / count, 22, 44 if style.density else 30))
    page = style.page(chart.title, style.width, _TOP + count * pitch + _BOTTOM)
    numbers = [value_text(row) + f" ({interval_text(row)})" * bool(row.interval) for row in chart.rows]
    left = min(max((text_width(row.label.strip(), _WORDS) for row in chart.rows), default=0), 0.46 * style.width)
    right = min(max((text_width(each, _SMALL) for each in numbers), default=0), 0.26 * style.width)
    axes = style.axes(page, left + 2 * _EDGE, _TOP, style.width - left - right - 4 * _EDGE, count * pitch, chart.axis)
    for index, (row, number) in enumerate(zip(chart.rows, numbers, strict=True)):
        baseline = _TOP + (index + 0.5) * pitch + 0.35 * _WORDS
        page.text(left + _EDGE, baseline, row.label, _WORDS, style.text, left + 1, ha="right")
        page.text(style.width - right - _EDGE, baseline, number, _SMALL, style.muted, right + 1)
        if row.value is not None and row.interval:
            axes.plot(row.interval, (index, index), "|-", color=stroke_colour(0), lw=1.2, ms=5)
            axes.plot(row.value, index, "o", color=stroke_colour(0), ms=4.5)
        elif row.value is not None:
            axes.plot(row.value, index, "D", color=stroke_colour(1), fillstyle="none", ms=4.2, mew=1.1)
    if chart.reference is not None:
        axes.axvline(chart.reference, color=style.muted, lw=0.8, ls="--")
    axes.margins(x=0.07)
    axes.set(ylim=(count - 0.5, -0.5), yticks=range(count), yticklabels=[])
    axes.xaxis.set_major_locator(MaxNLocator(max(2, int((style.width - left - right) / 85)), steps=[1, 2, 5, 10]))
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y", color=style.rule, lw=0.4)
    return page


def _plot(chart: Plot, style: Style) -> Page:
    labels = [series.label for series in chart.series]
    legend = min(max(text_width(each, _WORDS) for each in labels) + 56, 0.35 * style.width) if any(labels) else _EDGE
    height = min(style.height, 0.6 * style.width) - _TOP - _BOTTOM
    page = style.page(chart.title, style.width, _TOP + max(height, 22 * len(labels)) + _BOTTOM)
    axes = style.axes(page, 84, _TOP, style.width - 84 - legend - _EDGE, height, chart.x_axis)
    page.text(22, _TOP + height / 2, chart.y_axis, _WORDS, style.text, height + _TOP, ha="center", **_UPRIGHT)
    lines = []
    for index, series in enumerate(chart.series):
        crowded = len(series.points) > _CROWD
        lines += axes.plot(
            *np.reshape(series.points, (-1, 2)).T,
            color=stroke_colour(index),
            marker="" if series.joined and crowded else _MARKS[index % len(_MARKS)],
            ms=2.8 if crowded else 4,
            mew=0,
            alpha=0.65 if crowded and not series.joined else 1,
            lw=1.1 * series.joined,
        )
    axes.grid(color=style.rule, lw=0.4)
    if any(labels):
        font = {"family": families_for("".join(labels))}
        options = {"frameon": False, "labelcolor": style.text, "handlelength": 1.4, "handletextpad": 0.5}
        axes.legend(lines, list(map(legal, labels)), loc="upper left", bbox_to_anchor=(1, 1), prop=font, **options)
    return page


def _heat_map(chart: HeatMap, style: Style) -> Page:
    group, scale = chart.rows, 100
    count = max(len(group.images), 1)
    names = min(max((text_width(each, _SMALL) for each in group.captions), default=0), 0.22 * style.width)
    widest = (style.width - names - scale - 2 * _EDGE) / (count + 1)
    tallest = style.tallest - _TOP - _EDGE
    cell = min(widest, max(tallest / (count + 1), 14), 64)
    left, top, side = _EDGE + names + cell, _TOP - 8 + cell, count * cell
    page = style.page(chart.title, left + side + scale + _EDGE, top + max(side, 220) + _EDGE)
    left += (page.width - left - side - scale - _EDGE) / 2
    steps = cell * np.arange(len(group.images))
    page.bitmaps(group.images, [(left + step, top - cell) for step in steps], cell, style.text)
    page.bitmaps(group.images, [(left - cell, top + step) for step in steps], cell, style.text)
    size = min(_SMALL, 0.9 * cell)
    for step, name in zip(steps, group.captions, strict=False):
        page.text(left - cell - 4, top + step + cell / 2 + 0.35 * size, name, size, style.muted, names + 1, ha="right")
    axes = page.axes(left, top, side, side)
    axes.set_axis_off()
    if len(group.images):
        image = axes.imshow(np.ma.masked_invalid(chart.values), cmap="viridis", interpolation="none")
        tall = max(side, 220)
        bar = axes.figure.colorbar(image, style.axes(page, left + side + 14, top, 14, tall))
        bar.ax.spines[:].set_visible(False)
        page.text(left + side + scale, top + tall / 2, chart.scale, _WORDS, style.text, tall, ha="center", **_UPRIGHT)
    return page


def _sheet(chart: Sheet, style: Style) -> Page:
    """As many blocks lie side by side as makes the characters largest."""
    groups, columns = chart.groups, chart.columns
    label = _LABEL * any(group.label for group in groups)

    def shelves(across: int) -> list[tuple[Group, ...]]:
        return [groups[first : first + across] for first in range(0, len(groups), across)]

    def lines(group: Group) -> int:
        return math.ceil(len(group.images) / columns)

    def height(group: Group, cell: float) -> float:
        return label + lines(group) * (cell + (_SMALL + 4) * bool(group.captions)) + _BLOCK_GAP / 2

    def cell_of(across: int) -> tuple[float, float]:
        widest = (style.width - 2 * _EDGE - (across - 1) * _BLOCK_GAP) / (across * columns)
        tallest = [max(shelf, key=lines) for shelf in shelves(across)]
        spare = style.tallest - _TOP - sum(height(group, 0) for group in tallest)
        fitting = spare / max(sum(map(lines, tallest)), 1)
        return min(widest, max(fitting, _LEAST_CELL), _MOST_CELL), fitting

    across = max(range(1, max(len(groups), 1) + 1), key=cell_of)
    cell = cell_of(across)[0]
    block, heights = columns * cell, [max(height(group, cell) for group in shelf) for shelf in shelves(across)]
    width = across * (block + _BLOCK_GAP) - _BLOCK_GAP
    longest = max((text_width(group.label, _WORDS) for group in groups), default=0)
    lettering = float(np.clip(_WORDS * block / max(longest, 1), 10, _WORDS))
    page, top = style.page(chart.title, width + 2 * _EDGE, _TOP + sum(heights)), _TOP - 6.0
    for shelf, own in zip(shelves(across), heights, strict=True):
        for index, group in enumerate(shelf):
            left = (page.width - width) / 2 + index * (block + _BLOCK_GAP)
            page.text(left + block / 2, top + label - 7, group.label, lettering, style.text, block + _EDGE, ha="center")
            pitch = cell + (_SMALL + 4) * bool(group.captions)
            corners = [
                (left + n % columns * cell, top + label + n // columns * pitch) for n in range(len(group.images))
            ]
            page.boxes([(x, y, cell, cell) for x, y in corners], edge=style.rule, width=0.8)
            page.bitmaps(group.images, corners, cell, style.text)
            for (x, y), caption in zip(corners, group.captions, strict=False):
                size = float(np.clip(cell / 5.5, 9, _SMALL))
                page.text(x + cell / 2, y + cell + _SMALL, caption, size, style.muted, cell - 3, ha="center")
        top += own
    return page
