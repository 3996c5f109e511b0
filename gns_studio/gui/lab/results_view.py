"""An experiment's charts and tables on screen. A chart is drawn by the code that exports it, in the view's colours."""

from collections.abc import Generator, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, Qt, QTimer
from PySide6.QtGui import QPalette, QPixmap
from PySide6.QtWidgets import QHeaderView, QScrollArea, QTabBar, QTableView, QWidget

from gns_studio import plot
from gns_studio.core.records import Chart, Measurement, Result, Table
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, Workbench
from gns_studio.gui.painting import blend
from gns_studio.gui.widgets import Align, Index, column, described, label, plain_tip, quiet, row, stack
from gns_studio.plot.products import Product
from gns_studio.plot.words import interval_text, value_text

_SETTLE_MS = 60
_CHANGES = (QEvent.Type.Show, QEvent.Type.Resize, QEvent.Type.PaletteChange, QEvent.Type.DevicePixelRatioChange)
_ROOT = QModelIndex()
_MEASUREMENTS = ("Measurement", "Value", "Unit", "95% interval")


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


class _Cells(QAbstractTableModel):
    _table = Table("", (), ())

    def show(self, table: Table) -> None:
        self.beginResetModel()
        self._table = table
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_name = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self._table.columns[section] if is_name else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        cell = self._table.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else str(cell)
        if role == Qt.ItemDataRole.ToolTipRole and cell is not None:
            return plain_tip(f"{self._table.columns[index.column()]}: {cell}")
        is_number = not isinstance(cell, str) or (self._table.columns == _MEASUREMENTS and index.column() == 1)
        if role == Qt.ItemDataRole.TextAlignmentRole and is_number:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None


class ResultsView(QWidget):
    def __init__(self, engine: Engine, export: QWidget) -> None:
        super().__init__()
        self._results: Sequence[Result] | None = None
        self._parts: list[Chart | Table] = []
        self._export_button, self._cells = export, _Cells(self)
        self.tabs = QTabBar(drawBase=False, expanding=False, elideMode=Qt.TextElideMode.ElideRight)
        described(self.tabs, "Figures and tables")
        self.chart, self.empty = ChartView(engine), label(align=Align.AlignCenter)
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.table.setAccessibleName("Table of results")
        self.table.setAlternatingRowColors(True)
        self.table.setTabKeyNavigation(False)
        self.table.setModel(self._cells)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.table.horizontalHeader().setResizeContentsPrecision(100)
        self._stack = stack(self.empty, self.chart, self.table)
        self.setLayout(column(row((self.tabs, 1), self._export_button), (self._stack, 1), spacing=0))
        self.tabs.currentChanged.connect(self._show)

    @property
    def chart_index(self) -> int | None:
        """Charts come first."""
        return self.tabs.currentIndex() if self._stack.currentWidget() is self.chart else None

    @property
    def product(self) -> Product | None:
        """What there is to export of the part in view."""
        if self._export_button.isHidden():
            return None
        if isinstance(part := self._parts[self.tabs.currentIndex()], Table):
            return Product.MEASURES if part.columns == _MEASUREMENTS else Product.DATA
        return Product.CHARTS

    def show_results(self, results: Sequence[Result], finished: bool) -> None:
        if results is self._results:
            return
        self._results = results
        measured = [each for each in results if isinstance(each, Measurement)]
        rows = tuple((each.label, value_text(each), each.unit, interval_text(each)) for each in measured)
        self._parts = [each for each in results if isinstance(each, Chart)]
        self._parts += [Table("Measurements", _MEASUREMENTS, rows)] * bool(rows)
        self._parts += [each for each in results if isinstance(each, Table)]
        with quiet(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for part in self._parts:
                self.tabs.setTabToolTip(self.tabs.addTab(part.title.replace("&", "&&")), plain_tip(part.title))
        self._export_button.setVisible(finished and bool(self._parts))
        self._show()

    def _show(self) -> None:
        part = self._parts[self.tabs.currentIndex()] if self._parts else None
        if isinstance(part, Table):
            self._cells.show(part)
            header = self.table.horizontalHeader()
            header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
            self.table.resizeColumnsToContents()
            if part.columns == _MEASUREMENTS:
                header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        elif part:
            self.chart.show_chart(part)
        self._stack.setCurrentWidget(self.table if isinstance(part, Table) else self.chart if part else self.empty)
