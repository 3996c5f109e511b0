"""What is drawn of a training run: its losses, and what the networks imagine so far."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from gns_studio.core import records
from gns_studio.gui.painting import blend, tinted
from gns_studio.gui.sheet import Sheet
from gns_studio.gui.widgets import column, described, label, row
from gns_studio.model.training.checkpoints import loss_plot
from gns_studio.plot.picture import stroke_colour

_LOSSES_TIP = (
    "Lower is better. The training loss is of warped drawings, with dropout, so it may lie above the validation loss. "
    "The ring marks the best epoch, whose weights are kept."
)
_SAMPLES_TIP = "Always drawn with the same random numbers, so what changes is what the networks have learned"
_MARKED = 60
"""The most points that each get a mark."""
_BLANK = loss_plot([])


class Monitor(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Any] = []
        self.heading, self.samples = label(bold=True), described(_Samples("", smallest=160), "Samples", _SAMPLES_TIP)
        self._losses = column(label("Loss", bold=True), spacing=2)
        self.setLayout(row((self._losses, 3), (column(self.heading, (self.samples, 1), spacing=2), 2), spacing=9))

    def add_curves(self) -> None:
        import pyqtgraph as pg  # It is slow to import, so the curves wait until they are first seen.

        self._view = described(pg.PlotWidget(enableMenu=False), "Training and validation loss", _LOSSES_TIP)
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._plot = plot = self._view.plotItem
        plot.setContentsMargins(4, 10, 14, 4)
        plot.setMouseEnabled(x=False, y=False)
        plot.hideButtons()
        plot.addLegend(offset=(-6, 2))
        self.lines = [
            plot.plot(name=series.label, pen=pg.mkPen(colour, width=2), symbolBrush=colour, antialias=True)
            for series, colour in zip(_BLANK.series, map(stroke_colour, range(2)), strict=True)
        ]
        self._best = plot.plot(pen=None, symbol="o", symbolSize=13, symbolBrush=None, antialias=True)
        self._losses.addWidget(self._view, 1)
        self._use_palette()

    def show_results(self, results: Sequence[records.Result], epochs: int) -> None:
        group = next((each.groups[0] for each in results if isinstance(each, records.Sheet) and each.groups), None)
        self.heading.setText(f"Samples {group.label.lower()}" if group else "Samples")
        self.samples.group = group
        self.samples.show_message(None if group and len(group.images) else "Samples appear here after each epoch.")
        if not self.lines:
            return
        losses = next((each for each in results if isinstance(each, records.Plot) and each.series), _BLANK)
        points = [series.points for series in losses.series]
        for line, own in zip(self.lines, points, strict=False):
            line.setData(*own.T, symbol="o" if len(own) <= _MARKED else None, symbolSize=5, symbolPen=None)
        self._best.setData(*points[-1][np.argsort(points[-1][:, 1], kind="stable")[:1]].T)
        epochs = max(epochs, int(np.concatenate(points)[:, 0].max(initial=1)))
        self._plot.setXRange(0, epochs, padding=0.02)
        self._plot.getAxis("bottom").setTickSpacing(levels=[(_tick(epochs), 0)])
        self._plot.getAxis("left").setStyle(showValues=any(map(len, points)))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.lines:
            self._use_palette()

    def _use_palette(self) -> None:
        palette, ink = self.palette(), blend(self.palette(), 0.75)
        self._view.setBackground(palette.base().color())
        for side, title in (("left", _BLANK.y_axis), ("bottom", _BLANK.x_axis)):
            axis = self._plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(blend(palette, 0.3))
            axis.setTextPen(ink)
            axis.setLabel(title, color=ink.name())
        for _, name in self._plot.legend.items:
            name.setText(name.text, color=ink)
        self._best.setSymbolPen(ink, width=1.5)


class _Samples(Sheet):
    group: records.Group | None = None

    def paint(self, painter: QPainter) -> None:
        assert self.group
        square, columns = self.square.adjusted(6, 6, -6, -6), math.ceil(math.sqrt(len(self.group.images)))
        side = square.width() / columns
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for index, image in enumerate(self.group.images):
            cell = QRectF(square.left() + index % columns * side, square.top() + index // columns * side, side, side)
            painter.drawImage(cell, tinted(image.astype(float), blend(self.palette(), 0.88)))


def _tick(epochs: int) -> int:
    return next(step * 10**power for power in range(10) for step in (1, 2, 5) if epochs <= 10 * step * 10**power)
