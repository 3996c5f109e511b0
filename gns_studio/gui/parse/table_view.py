"""The session's characters in a table that sorts, for finding the odd ones."""

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from gns_studio.api.document import Document, Event, Key
from gns_studio.gui.session.item_list import ItemList
from gns_studio.gui.widgets import Align, Index, action, plain_tip, quiet, select_rows
from gns_studio.io.names import natural_order
from gns_studio.plot.summary import Row, row_of
from gns_studio.plot.words import nats_text

_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
# In the order of `Row`: each heading, its width in digits, and what it means.
_COLUMNS = (
    ("Name", 12, "The character's name"),
    ("Fit", 6, "Overlap of the parse's ink with what the model sees (intersection over union)"),
    ("Parts", 7, "The strokes of the pinned parse, or else of the best"),
    ("Log prior", 10, "Log density of those strokes under the prior, in nats. Low is unusual, or just complex"),
    ("Ambiguity", 11, "The entropy of the posterior, in bits: 0 when one parse has all the weight"),
    ("Pinned", 8, "Whether you have settled on a parse"),
    ("Error", 8, "Why it could not be parsed"),
)
_WIDEST_NAME = 32
_TEXT_COLUMNS = (0, len(_COLUMNS) - 1)


class _Rows(QAbstractTableModel):
    """Rows stay where they are as results come in, until a heading is clicked again."""

    def __init__(self, document: Document, parent: QTableView) -> None:
        super().__init__(parent)
        self._document = document
        self.keys: list[Key] = []
        self.places: dict[Key, int] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        heading, _, tip = _COLUMNS[section]
        roles = {_Role.DisplayRole: heading, _Role.ToolTipRole: tip, _Role.TextAlignmentRole: _side(section)}
        return roles.get(_Role(role))

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.TextAlignmentRole:
            return _side(index.column())
        if role not in (_Role.DisplayRole, _Role.ToolTipRole) or not (row := self._row(self.keys[index.row()])):
            return None
        text = _text(Row._fields[index.column()], row[index.column()])
        if role == _Role.DisplayRole:
            return text
        return plain_tip(text) if text and index.column() in _TEXT_COLUMNS else _COLUMNS[index.column()][2]

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Empty cells come last either way. Column -1 is the session's own order."""
        keys = list(filter(self._document.character, self._document.keys))
        if column >= 0:
            cells: dict[Key, Any] = {key: row[column] for key in keys if (row := self._row(key))}
            filled = {key: _sortable(cell) for key, cell in cells.items() if cell not in (None, "")}
            ranked = sorted(filled, key=filled.__getitem__, reverse=order == Qt.SortOrder.DescendingOrder)
            keys = ranked + [key for key in keys if key not in filled]
        self.beginResetModel()
        self.keys, self.places = keys, {key: place for place, key in enumerate(keys)}
        self.endResetModel()

    def _row(self, key: Key) -> Row | None:
        character = self._document.character(key)
        return row_of(character) if character else None


class _Name(QStyledItemDelegate):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        """The files of a folder often differ only in how their names end."""
        super().initStyleOption(option, index)
        option.textElideMode = Qt.TextElideMode.ElideMiddle


class TableView(QTableView):
    """Its selection is that of the session's list."""

    def __init__(self, document: Document, items: ItemList) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._document, self._items = document, items
        self._stale, self._in_step = True, False
        tip = "In the order of the table"
        self.next = action(self, "Next C&haracter", partial(self._step, 1), "Ctrl+Down", tip)
        self.previous = action(self, "Pre&vious Character", partial(self._step, -1), "Ctrl+Up", tip)
        self.rows = _Rows(document, self)
        self.setModel(self.rows)
        self.setAccessibleName("Table of the session's characters")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.setItemDelegateForColumn(0, _Name(self))
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        for index, (_, digits, _) in enumerate(_COLUMNS):
            header.resizeSection(index, self.fontMetrics().horizontalAdvance("0" * digits) + 6)
        self.setSortingEnabled(True)
        header.sectionClicked.connect(self.scrollToTop, Qt.ConnectionType.QueuedConnection)
        self.rows.modelReset.connect(self._follow)
        self.selectionModel().selectionChanged.connect(self._open)
        items.itemSelectionChanged.connect(self._follow, Qt.ConnectionType.QueuedConnection)
        document.watch(self._on_event)

    def showEvent(self, event: QShowEvent) -> None:
        self._on_event(Event())

    def in_order(self, keys: list[Key]) -> list[Key]:
        """Those that are not in the table come last."""
        return sorted(keys, key=lambda key: self.rows.places.get(key, len(self.rows.keys)))

    def _on_event(self, event: Event) -> None:
        self._stale |= bool(event.added or event.removed)
        if not self.isVisible():
            return
        self._list_if_stale()
        if event.changed:
            self.viewport().update()
        if not event.changed or event.shown:
            self._follow()

    def _list_if_stale(self) -> None:
        if self._stale:
            self._stale, header, width = False, self.horizontalHeader(), self.fontMetrics().horizontalAdvance
            self.rows.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
            longest = max((self._document.items[key].name for key in self.rows.keys), key=len, default="")
            header.resizeSection(0, max(header.sectionSize(0), min(width(f"{longest}00"), width("0" * _WIDEST_NAME))))

    def _step(self, by: int) -> None:
        self._list_if_stale()
        if keys := self.rows.keys:
            current = self._document.current
            place = self.rows.places[current] + by if current in self.rows.places else 0
            self._document.show(keys[min(max(place, 0), len(keys) - 1)])

    def _follow(self) -> None:
        if self._in_step or not self.isVisible():
            return
        self._in_step, places = True, self.rows.places
        if (current := self._document.current) in places:
            self.updateGeometries()  # Or it could scroll only as far as the rows that it had before.
            index = self.rows.index(places[current], 0)
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        select_rows(self, (places[key] for key in self._items.selected if key in places))
        self._in_step = False

    def _open(self) -> None:
        selection = self.selectionModel().selection()  # Asking for its rows would call our model for every cell.
        ranges = map(selection.at, range(selection.count()))
        rows = [row for each in ranges for row in range(each.top(), each.bottom() + 1)]
        if self._in_step or not rows:
            return
        self._in_step, keys, current = True, self.rows.keys, self.currentIndex().row()
        if (key := keys[current if current in rows else rows[0]]) != self._document.current:
            self._document.show(key)
        with quiet(self._items):
            self._items.select([keys[row] for row in rows])
        self._in_step = False


def _side(column: int) -> Qt.AlignmentFlag:
    return (Align.AlignLeft if column in _TEXT_COLUMNS else Align.AlignHCenter) | Align.AlignVCenter


def _text(field: str, value: object) -> str:
    if isinstance(value, bool) or value is None:
        return "\N{CHECK MARK}" if value else ""
    return nats_text(value, digits=1 if field == "log_prior" else 2) if isinstance(value, float) else str(value)


def _sortable(cell: Any) -> Any:
    return natural_order(cell) if isinstance(cell, str) else cell
