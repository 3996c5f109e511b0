"""A run's losses. Importing pyqtgraph is slow, so this is imported when first shown."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt

from gns_studio.core.records import Plot
from gns_studio.gui.painting import blend
from gns_studio.gui.widgets import described
from gns_studio.model.training.checkpoints import loss_plot
from gns_studio.plot.picture import stroke_colour

_TIP = (
    "Lower is better. The training loss is of warped drawings, with dropout, so it may lie above the validation loss. "
    "The ring marks the best epoch, whose weights are kept."
)
_MARKED = 60
"""The most points that each get a mark."""


class Curves(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        described(self, "Training and validation loss", _TIP)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotItem.setContentsMargins(4, 10, 14, 4)
        self.plotItem.setMouseEnabled(x=False, y=False)
        self.plotItem.hideButtons()
        self._legend = self.plotItem.addLegend(offset=(-6, 2))
        self._blank = loss_plot([])
        self.lines = [
            self.plotItem.plot(
                name=series.label, pen=pg.mkPen(colour, width=2), symbolBrush=colour, symbolPen=None, antialias=True
            )
            for series, colour in zip(self._blank.series, map(stroke_colour, range(2)), strict=True)
        ]
        self.best = self.plotItem.plot(pen=None, symbol="o", symbolSize=13, symbolBrush=None, antialias=True)
        self._use_palette()

    def show_losses(self, plot: Plot | None, epochs: int) -> None:
        points = [series.points for series in (plot or self._blank).series]
        for line, own in zip(self.lines, points, strict=False):
            line.setData(*own.T, symbol="o" if len(own) <= _MARKED else None, symbolSize=5, symbolPen=None)
        self.best.setData(*points[-1][np.argsort(points[-1][:, 1], kind="stable")[:1]].T)
        epochs = max(epochs, int(np.concatenate(points)[:, 0].max(initial=1)))
        self.plotItem.setXRange(0, epochs, padding=0.02)
        self.plotItem.getAxis("bottom").setTickSpacing(levels=[(_tick(epochs), 0)])
        self.plotItem.getAxis("left").setStyle(showValues=any(map(len, points)))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "best" in vars(self):
            self._use_palette()

    def _use_palette(self) -> None:
        palette = self.palette()
        self.setBackground(palette.base().color())
        for side, title in (("left", self._blank.y_axis), ("bottom", self._blank.x_axis)):
            axis = self.plotItem.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(blend(palette, 0.3))
            axis.setTextPen(blend(palette, 0.75))
            axis.setLabel(title, color=blend(palette, 0.75).name())
        for _, name in self._legend.items:
            name.setText(name.text, color=blend(palette, 0.75))
        self.best.setSymbolPen(pg.mkPen(blend(palette, 0.75), width=1.5))


def _tick(epochs: int) -> int:
    return next(step * 10**power for power in range(10) for step in (1, 2, 5) if epochs <= 10 * step * 10**power)
