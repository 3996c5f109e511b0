"""A run's trace and its acceptance by move. Importing pyqtgraph is slow, so this is imported when first shown."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsItem

from gns_studio.gui.painting import blend
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.move_kinds import label_of
from gns_studio.plot.blocks import block_means, block_width, blocks_text
from gns_studio.plot.picture import OUTCOME_COLOURS, chain_colour

_HEIGHT, _MOST_BLOCKS = 140, 40
_OTHERS = 170
"""The opacity, out of 255, of the chains that are not being followed."""
_LEGEND = " ".join(f'<span style="color:{own}">\N{BLACK SQUARE}</span> {name}' for name, own in OUTCOME_COLOURS.items())
_TIP = "Click to go there, scroll to zoom in to single steps, and drag to pan"


class Plots(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    step_chosen = Signal(int, int)
    """A step and a chain."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Traces of the chains")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFixedHeight(_HEIGHT)
        self.ci.setContentsMargins(2, 4, 8, 2)
        self.trace, self.moves = (self.addPlot(0, place, enableMenu=False) for place in range(2))
        self.ci.layout.setColumnFixedWidth(
            1, self.fontMetrics().horizontalAdvance("accepted rejected impossible") + 130
        )
        self._values = np.zeros((0, 0))
        self._chain = self._span = 0
        self._width, self.cursor_line = 1, pg.InfiniteLine()
        self._warm_up = pg.LinearRegionItem((0, 0), movable=False, pen=pg.mkPen(None))
        for depth, item in ((10, self.cursor_line), (-10, self._warm_up)):
            self.trace.addItem(item, ignoreBounds=True)
            item.setZValue(depth)
        self._bars = [
            pg.BarGraphItem(x0=0, width=0, y=0, height=0.7, pen=pg.mkPen(None), brush=colour)
            for colour in OUTCOME_COLOURS.values()
        ]
        for bars in self._bars:
            self.moves.addItem(bars)
        for plot in (self.trace, self.moves):
            plot.setMouseEnabled(x=plot is self.trace, y=False)
            plot.hideButtons()
        self.moves.invertY()
        self.moves.hideAxis("bottom")
        self.moves.getAxis("left").setStyle(tickLength=0)
        self.trace.setToolTip(_TIP)
        self.scene().sigMouseClicked.connect(self._on_click)
        self.trace.sigXRangeChanged.connect(self._draw_trace)
        self._use_palette()

    def show_run(self, run: Run | None, span: int) -> None:
        """`span` is the length that it will reach. The user's zoom is kept while that stays the same."""
        self._values = np.zeros((0, 0))
        while len(self.trace.curves) > (run.chains if run else 0):
            self.trace.removeItem(self.trace.curves[-1])
        for item in (self.cursor_line, self._warm_up, *self._bars):
            item.setVisible(run is not None)
        if span != self._span:
            self._span = span
            self.trace.setLimits(xMin=0, xMax=max(span, 1))
            self.trace.setXRange(0, max(span, 1), padding=0)
        if run is None:
            return
        while len(self.trace.curves) < run.chains:
            line = self.trace.plot(antialias=True, skipFiniteCheck=True).curve
            line.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)  # Moving the cursor then redraws none.
        self._values, shares = run.steps["log_joint"], run.outcome_shares()
        self._draw_trace()
        self._colour_curves()
        self._warm_up.setRegion((0, run.warm_up))
        self.moves.setRange(xRange=(0, 1), yRange=(-0.5, len(shares) - 0.5), padding=0)
        self.moves.getAxis("left").setTicks([list(enumerate(map(label_of, run.moves)))])
        for bars, left, width in zip(self._bars, (shares.cumsum(1) - shares).T, shares.T, strict=True):
            bars.setOpts(x0=left, width=width, y=np.arange(len(width)))

    def show_place(self, step: int, chain: int) -> None:
        self.cursor_line.setValue(step)
        if chain != self._chain:
            self._chain = chain
            self._colour_curves()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_bars"):
            self._use_palette()

    def _draw_trace(self) -> None:
        """The steps in view, in blocks that narrow as the user zooms in."""
        if self._values.size:
            left, right = self.trace.viewRange()[0]
            self._width = block_width(right - left, _MOST_BLOCKS)
            steps, means = block_means(self._values, self._width, left, right)
            for curve, own in zip(self.trace.curves, means.T, strict=True):
                curve.setData(steps, np.ascontiguousarray(own))
            self.trace.setYRange(means.min() - 1, means.max() + 1)
            self._name_plots()

    def _name_plots(self) -> None:
        title = f"Each chain's log joint{blocks_text(self._width)}; the warm-up is shaded"
        for plot, words in ((self.trace, title), (self.moves, _LEGEND)):
            plot.setTitle(words, color=blend(self.palette(), 0.75), size=f"{self.font().pointSize()}pt")
            plot.titleLabel.setMaximumHeight(self.fontMetrics().height() + 2)
            plot.layout.setRowFixedHeight(0, self.fontMetrics().height() + 2)

    def _use_palette(self) -> None:
        palette = self.palette()
        self.setBackground(palette.base().color())
        self._name_plots()
        for axis in (plot.getAxis(side) for plot in (self.trace, self.moves) for side in ("left", "bottom")):
            axis.setPen(blend(palette, 0.3))
            axis.setTextPen(blend(palette, 0.75))
        self.cursor_line.setPen(pg.mkPen(blend(palette, 0.9)))
        self._warm_up.setBrush(blend(palette, 0.06))

    def _colour_curves(self) -> None:
        for chain, curve in enumerate(self.trace.curves):
            colour = QColor(chain_colour(chain))
            colour.setAlpha(255 if chain == self._chain else _OTHERS)
            if curve.opts["pen"] != (pen := pg.mkPen(colour, width=1 + (chain == self._chain))):
                curve.setPen(pen)
                curve.setZValue(chain == self._chain)

    def _on_click(self, event: Any) -> None:
        if self._values.size and self.trace.vb.sceneBoundingRect().contains(event.scenePos()):
            point = self.trace.vb.mapSceneToView(event.scenePos())
            step = int(np.clip(round(point.x()), 0, len(self._values) - 1))
            heights = np.array([np.interp(point.x(), *curve.getData()) for curve in self.trace.curves])
            self.step_chosen.emit(step, int(np.abs(heights - point.y()).argmin()))
