"""An experiment's results: a tab for each chart, one for the measurements, and one for each table."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTabBar, QTableView, QWidget

from gns_studio.core.records import Chart, Measurement, Result, Table
from gns_studio.gui.engine import Engine
from gns_studio.gui.lab.chart_view import ChartView
from gns_studio.gui.widgets import Align, Index, column, described, label, plain_tip, quiet, row, stack
from gns_studio.plot.products import Product
from gns_studio.plot.words import interval_text, value_text

_ROOT = QModelIndex()
_MEASUREMENTS = ("Measurement", "Value", "Unit", "95% interval")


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
