"""The list of the Lab's pages, in groups."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem

from gns_studio.gui.painting import blend

_Index = QModelIndex | QPersistentModelIndex


class PageList(QListWidget):
    def __init__(self, titles: Sequence[str], headings: dict[int, str]) -> None:
        """Each heading stands above the row with its number."""
        super().__init__()
        self.setAccessibleName("Pages of the Lab")
        self.setItemDelegate(_Row(self, headings))
        self.addItems(titles)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("Discrimination (100%)") + 16)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


class _Row(QStyledItemDelegate):
    def __init__(self, pages: PageList, headings: dict[int, str]) -> None:
        super().__init__(pages)
        self._headings, self._height = headings, pages.fontMetrics().height() + 12

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(1, self._height * (1 + (index.row() in self._headings)))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        beneath = QStyleOptionViewItem(option)
        if heading := self._headings.get(index.row()):
            beneath.rect = option.rect.adjusted(0, self._height, 0, 0)
            font = QFont(option.font)
            font.setBold(True)
            painter.save()
            painter.setFont(font)
            painter.setPen(blend(option.palette, 0.62))
            painter.drawText(option.rect.adjusted(3, 0, 0, -self._height - 2), Qt.AlignmentFlag.AlignBottom, heading)
            painter.restore()
        super().paint(painter, beneath, index)
