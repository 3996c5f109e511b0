"""A chart on screen. It is drawn by the code that exports it, at the size and in the colours of the view."""

from collections.abc import Generator
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QPalette, QPixmap
from PySide6.QtWidgets import QScrollArea

from gns_studio import plot
from gns_studio.core.records import Chart
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, Workbench
from gns_studio.gui.painting import blend
from gns_studio.gui.widgets import Align, label

_SETTLE_MS = 60
_CHANGES = (QEvent.Type.Show, QEvent.Type.Resize, QEvent.Type.PaletteChange, QEvent.Type.DevicePixelRatioChange)


class ChartView(QScrollArea):
    def __init__(self, engine: Engine, smallest: tuple[int, int] = (560, 300)) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._engine, self._smallest = engine, smallest
        self.chart: Chart | None = None
        self._asked: tuple[Chart, dict[str, Any]] | None = None
        self._drawing = False
        self.picture = label(wrap=True, align=Align.AlignCenter)
        self.setWidget(self.picture)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._timer = QTimer(self, interval=_SETTLE_MS, singleShot=True)
        self._timer.timeout.connect(self._draw)

    def show_chart(self, chart: Chart | None, without: str = "") -> None:
        """A later chart of the same title takes the picture's place once it is drawn."""
        if chart is not self.chart or chart is None:
            if not (chart and self.chart and chart.title == self.chart.title and self.picture.pixmap()):
                self.picture.setText("Drawing…" if chart else without)
            self.chart, self._asked = chart, None
            self.setAccessibleName(f"Figure: {chart.title}" if chart else without)
            self._timer.start()

    def event(self, event: QEvent) -> bool:
        if event.type() in _CHANGES and self.isVisible():
            self._timer.start()
        return super().event(event)

    def _style(self) -> dict[str, Any]:
        """There is always room for a scroll bar, so that its coming does not call for another drawing."""
        room, palette = self.maximumViewportSize(), self.palette()
        return {
            "width": max(room.width() - self.verticalScrollBar().sizeHint().width() - 2, self._smallest[0]),
            "height": max(room.height() - 4, self._smallest[1]),
            **{name: blend(palette, share).name() for name, share in (("text", 0.92), ("muted", 0.62), ("rule", 0.2))},
            "density": self.devicePixelRatioF(),
        }

    def _draw(self) -> None:
        """One drawing at a time, and then another if anything has changed meanwhile."""
        chart, style = self.chart, self._style()
        if chart is None or self._drawing or not self.isVisible() or self._asked == (chart, style):
            return

        def show(png: bytes) -> None:
            if chart is self.chart:
                pixmap = QPixmap()
                pixmap.loadFromData(png)
                pixmap.setDevicePixelRatio(style["density"])
                self.picture.setPixmap(pixmap)

        def on_end(outcome: Outcome, message: str) -> None:
            self._drawing = False
            if outcome is Outcome.FAILED and chart is self.chart:
                self.picture.setText(message)
            self._timer.start()

        self._drawing, self._asked = True, (chart, style)
        self._engine.enqueue(Lane.EXPORT, Job(partial(_png, chart, style), show, on_end))


def _png(chart: Chart, style: dict[str, Any], bench: Workbench) -> Generator[bytes | None, None, None]:
    yield None
    for chunk in plot.charts.chart_on_screen(chart, plot.charts.Style(**style)):
        yield chunk or None
