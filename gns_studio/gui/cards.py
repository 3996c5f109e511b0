"""A small picture of one program, which can be chosen."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from gns_studio.gui.painting import NOTE, Align, Screen, paint_picture, paint_sheet
from gns_studio.gui.widgets import described, enable_unless
from gns_studio.plot.picture import Picture

_MARGIN = 9


class Card(QAbstractButton):
    opened = Signal()

    def __init__(self, name: str, tip: str = "") -> None:
        super().__init__(checkable=True)
        described(self, name, tip)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(110, 120)
        self.show_picture(None)

    def sizeHint(self) -> QSize:
        return QSize(180, 170)

    def show_picture(self, picture: Picture | None, note: str = "", weights: Sequence[float] = ()) -> None:
        """The heading is the button's text. Up to two weights are shown as bars beneath it, the second in grey."""
        self.picture, self.note, self._weights = picture, note, weights
        self.setAccessibleDescription(note)
        enable_unless("This card is empty." * (picture is None), self)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.opened.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        rect, palette = QRectF(self.rect()), self.palette()
        with QPainter(self) as painter:
            if self.picture is None:
                painter.setOpacity(0.45)
                paint_sheet(painter, rect, palette)
                return
            paint_sheet(painter, rect, palette, self.isChecked(), self.underMouse() or self.hasFocus())
            line = self.fontMetrics().height()
            footer = QRectF(_MARGIN, rect.bottom() - line - _MARGIN - 4, rect.width() - 2 * _MARGIN, line)
            paint_picture(painter, QRectF(4, 4, rect.width() - 8, footer.top() - 4), self.picture, palette)
            screen, bold = Screen(painter, palette), self.font()
            for index, weight in enumerate(self._weights):
                screen.bar(footer.left(), footer.bottom() + 1 + 4 * index, footer.width(), weight, grey=index > 0)
            bold.setBold(True)
            room = int(footer.width() - QFontMetrics(bold).horizontalAdvance(self.text()) - _MARGIN)
            note = self.fontMetrics().elidedText(self.note, Qt.TextElideMode.ElideRight, room)
            screen.text(footer, note, Align.AlignRight, NOTE)
            painter.setFont(bold)
            screen.text(footer, self.text(), Align.AlignLeft)
