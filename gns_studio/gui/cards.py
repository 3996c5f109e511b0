"""A row of small pictures of programs, from which one can be chosen."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QScrollArea, QSizePolicy

from gns_studio.gui.painting import NOTE, Screen, paint_sheet, square_of
from gns_studio.gui.widgets import Align, described, enable_unless, row
from gns_studio.plot.marks import draw_picture
from gns_studio.plot.picture import Picture
from gns_studio.settings import PARSES

_MARGIN = 9


class Card(QAbstractButton):
    opened = Signal()

    def __init__(self, name: str, tip: str, smallest: tuple[int, int]) -> None:
        super().__init__(checkable=True)
        described(self, name, tip)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(*smallest)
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
            screen, bold = Screen(painter, palette), self.font()
            draw_picture(screen, square_of(QRectF(4, 4, rect.width() - 8, footer.top() - 4)), self.picture)
            for index, weight in enumerate(self._weights):
                screen.bar(footer.left(), footer.bottom() + 1 + 4 * index, footer.width(), weight, grey=index > 0)
            bold.setBold(True)
            room = int(footer.width() - QFontMetrics(bold).horizontalAdvance(self.text()) - _MARGIN)
            note = self.fontMetrics().elidedText(self.note, Qt.TextElideMode.ElideRight, room)
            screen.text(footer, note, Align.AlignRight, NOTE)
            painter.setFont(bold)
            screen.text(footer, self.text(), Align.AlignLeft)


class CardRow(QScrollArea):
    def __init__(self, name: str) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(name)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cards: list[Card] = []
        self._row = row()

    def empty_cards(self, count: int) -> None:
        """So many show, or the usual number if that is more."""
        while len(self.cards) < max(count, PARSES):
            self.cards.append(self._new_card(len(self.cards)))
            self._row.addWidget(self.cards[-1], 1)
        for index, card in enumerate(self.cards):
            card.setVisible(index < max(count, PARSES))
            card.show_picture(None)

    def _new_card(self, index: int) -> Card:
        raise NotImplementedError
