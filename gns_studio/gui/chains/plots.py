"""A run's traces and its acceptance by move. Importing pyqtgraph is slow, so this is imported when first shown."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsItem

from gns_studio.gui.painting import blend
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.move_kinds import MOVES, label_of
from gns_studio.plot.blocks import block_means, block_width, blocks_text, count_limits, moved_apart
from gns_studio.plot.picture import OUTCOME_COLOURS, chain_colour

_AXIS_WIDTH = 38
_MOST_BLOCKS = 40
_OTHERS = 170
"""The opacity, out of 255, of the chains that are not being stepped through."""
_TIPS = (
    "Each chain's log joint; the warm-up is shaded. Click to go there, scroll to zoom in to single steps, drag to pan.",
    "Each chain's number of strokes, or of a doodle's parts, moved a little apart. Click to go there.",
    "Of each move's tries: accepted (green), rejected (orange), impossible (grey). Click for the next one accepted.",
)


class Plots(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    step_chosen = Signal(int, int)
    """A step and a chain."""
    move_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Traces of the chains")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.ci.setContentsMargins(2, 4, 8, 2)
        self.ci.setSpacing(2)
        self.traces = [self.addPlot(row, 0, enableMenu=False) for row in range(2)]
        self.moves = self.addPlot(0, 1, rowspan=2, enableMenu=False)
        self.ci.layout.setRowStretchFactor(0, 3)
        self.ci.layout.setRowStretchFactor(1, 2)
        self._values: list[np.ndarray] = []
        self._chain = self._span = 0
        self._width, self._counted = 1, "Strokes"
        self.cursors = [pg.InfiniteLine() for _ in self.traces]
        self._warm_ups = [pg.LinearRegionItem((0, 0), movable=False, pen=pg.mkPen(None)) for _ in self.traces]
        for plot, cursor, warm_up in zip(self.traces, self.cursors, self._warm_ups, strict=True):
            plot.setMouseEnabled(x=True, y=False)
            plot.getAxis("left").setWidth(_AXIS_WIDTH)
            plot.addItem(warm_up, ignoreBounds=True)
            plot.addItem(cursor, ignoreBounds=True)
            cursor.setZValue(10)
            warm_up.setZValue(-10)
        self.traces[0].hideAxis("bottom")
        self.traces[1].setXLink(self.traces[0])
        self._bars = [
            pg.BarGraphItem(x0=0, width=0, y=0, height=0.7, pen=pg.mkPen(None), brush=colour)
            for colour in OUTCOME_COLOURS.values()
        ]
        for bars in self._bars:
            self.moves.addItem(bars)
        self.moves.setMouseEnabled(x=False, y=False)
        self.moves.invertY()
        self.moves.hideAxis("bottom")
        self._name_moves(MOVES)
        self.moves.getAxis("left").setStyle(tickLength=0)
        for plot, tip in zip((*self.traces, self.moves), _TIPS, strict=True):
            plot.hideButtons()
            plot.setToolTip(tip)
        self.scene().sigMouseClicked.connect(self._on_click)
        self.traces[0].sigXRangeChanged.connect(self._draw_traces)
        self._use_palette()

    def show_run(self, run: Run | None, span: int = 0) -> None:
        """`span` is the length that it will reach. The user's zoom is kept while that stays the same."""
        chains, self._values = run.chains if run else 0, []
        for plot in self.traces:
            while len(plot.curves) > chains:
                plot.removeItem(plot.curves[-1])
            while len(plot.curves) < chains:
                line = plot.plot(antialias=True, skipFiniteCheck=True).curve
                line.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)  # Moving the cursor then redraws none.
        for item in (*self.cursors, *self._warm_ups, *self._bars):
            item.setVisible(run is not None)
        if span != self._span:
            self._span = span
            for plot in self.traces:
                plot.setLimits(xMin=0, xMax=max(span, 1))
            self.traces[0].setXRange(0, max(span, 1), padding=0)
        if run is None:
            return
        self._values = [run.steps["log_joint"], moved_apart(run.stroke_counts())]
        self._draw_traces()
        for warm_up in self._warm_ups:
            warm_up.setRegion((0, run.warm_up))
        if run.moves != self._moves:
            self._counted = run.counted
            self._name_moves(run.moves)
            self._name_plots()
        shares = run.outcome_shares()
        for bars, left, width in zip(self._bars, (shares.cumsum(1) - shares).T, shares.T, strict=True):
            bars.setOpts(x0=left, width=width, y=np.arange(len(width)))
        self._colour_curves()

    def show_place(self, step: int, chain: int) -> None:
        for cursor in self.cursors:
            cursor.setValue(step)
        if chain != self._chain:
            self._chain = chain
            self._colour_curves()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_bars"):
            self._use_palette()

    def _draw_traces(self) -> None:
        """The steps in view, in blocks that narrow as the user zooms in."""
        if not self._values:
            return
        left, right = self.traces[0].viewRange()[0]
        if (width := block_width(right - left, _MOST_BLOCKS)) != self._width:
            self._width = width
            self._name_plots()
        for plot, values in zip(self.traces, self._values, strict=True):
            steps, means = block_means(values, width, left, right)
            for curve, own in zip(plot.curves, means.T, strict=True):
                curve.setData(steps, np.ascontiguousarray(own))
            low, high = means.min() - 1, means.max() + 1
            if plot is self.traces[1]:
                low, high = count_limits(means.min(), means.max())
                plot.getAxis("left").setTickSpacing(levels=[(1 + (high - low) // 5, 0)])
            plot.setYRange(low, high)

    def _name_plots(self) -> None:
        titles = (f"Log joint{blocks_text(self._width)}", self._counted, "Acceptance")
        for plot, title in zip((*self.traces, self.moves), titles, strict=True):
            plot.setTitle(title, color=blend(self.palette(), 0.75), size=f"{self.font().pointSize()}pt")
            plot.titleLabel.setMaximumHeight(self.fontMetrics().height() + 2)
            plot.layout.setRowFixedHeight(0, self.fontMetrics().height() + 2)

    def _name_moves(self, moves: tuple[str, ...]) -> None:
        self._moves = moves
        self.ci.layout.setColumnFixedWidth(1, max(map(self.fontMetrics().horizontalAdvance, map(label_of, moves))) + 85)
        self.moves.setRange(xRange=(0, 1), yRange=(-0.5, len(moves) - 0.5), padding=0)
        self.moves.getAxis("left").setTicks([list(enumerate(map(label_of, moves)))])

    def _use_palette(self) -> None:
        palette = self.palette()
        self.setBackground(palette.base().color())
        self._name_plots()
        for plot in (*self.traces, self.moves):
            for side in ("left", "bottom"):
                plot.getAxis(side).setPen(blend(palette, 0.3))
                plot.getAxis(side).setTextPen(blend(palette, 0.75))
        for cursor, warm_up in zip(self.cursors, self._warm_ups, strict=True):
            cursor.setPen(pg.mkPen(blend(palette, 0.9)))
            warm_up.setBrush(blend(palette, 0.06))

    def _colour_curves(self) -> None:
        for plot in self.traces:
            for chain, curve in enumerate(plot.curves):
                colour = QColor(chain_colour(chain))
                colour.setAlpha(255 if chain == self._chain else _OTHERS)
                if curve.opts["pen"] != (pen := pg.mkPen(colour, width=1 + (chain == self._chain))):
                    curve.setPen(pen)
                curve.setZValue(chain == self._chain)

    def _on_click(self, event: Any) -> None:
        place = event.scenePos()
        if self._values and self.moves.sceneBoundingRect().contains(place):
            index = int(np.clip(round(self.moves.vb.mapSceneToView(place).y()), 0, len(self._moves) - 1))
            self.move_chosen.emit(self._moves[index])
        for plot, values in zip(self.traces, self._values, strict=False):
            if plot.vb.sceneBoundingRect().contains(place):
                point = plot.vb.mapSceneToView(place)
                step = int(np.clip(round(point.x()), 0, len(values) - 1))
                heights = np.array([np.interp(point.x(), *curve.getData()) for curve in plot.curves])
                self.step_chosen.emit(step, int(np.abs(heights - point.y()).argmin()))
