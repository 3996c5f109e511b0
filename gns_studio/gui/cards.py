"""A small picture that can be chosen, with a note and a weight."""

from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from gns_studio.gui.painting import INK, NOTE, Screen, paint_sheet, square_of
from gns_studio.gui.widgets import Align, described, enable_unless
from gns_studio.plot.marks import draw_ink, draw_picture
from gns_studio.plot.picture import Picture
from gns_studio.plot.words import percent_text

_MARGIN = 9


class Card(QAbstractButton):
    opened = Signal()

    def __init__(self, name: str, tip: str, smallest: tuple[int, int], checkable: bool = False) -> None:
        super().__init__(checkable=checkable)
        self.title = ""
        described(self, name, tip)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(*smallest)
        self.show_picture(None)

    def sizeHint(self) -> QSize:
        return QSize(180, 170)

    def show_picture(
        self, picture: Picture | None, note: str = "", weight: float | None = None, plain: bool = False
    ) -> None:
        """Its heading is the weight, or else its title. The note goes beside that or, on a narrow card, at the top."""
        self.picture, self.note, self._weight, self._plain = picture, note, weight, plain
        self.setText(self.title if weight is None else percent_text(weight))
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
            draw = partial(draw_ink, colour=INK) if self._plain else draw_picture
            upright = rect.height() > 1.15 * rect.width()
            above, below = (line * upright + 4, footer.top()) if self.note or self.text() else (4, rect.height() - 4)
            draw(screen, square_of(QRectF(3, above, rect.width() - 6, below - above)), self.picture)
            if self._weight is not None:
                screen.bar(footer.left(), footer.bottom() + 1, footer.width(), self._weight)
            bold.setBold(True)
            place = footer.adjusted(QFontMetrics(bold).horizontalAdvance(self.text()) + _MARGIN, 0, 0, 0)
            place, side = (
                (QRectF(4, 5, rect.width() - 8, line), Align.AlignHCenter) if upright else (place, Align.AlignRight)
            )
            screen.text(
                place,
                self.fontMetrics().elidedText(self.note, Qt.TextElideMode.ElideRight, int(place.width())),
                side,
                NOTE,
            )
            painter.setFont(bold)
            screen.text(footer, self.text(), Align.AlignLeft)
