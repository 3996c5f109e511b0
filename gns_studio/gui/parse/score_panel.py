"""What the model sees, and why the chosen parse has its weight."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from gns_studio.core.geometry import FRAME, Bitmap
from gns_studio.gui.painting import Screen
from gns_studio.gui.parse.choices import Choice
from gns_studio.gui.widgets import Align, column, described, label, row, value_row
from gns_studio.inference.matching.results import Ranking
from gns_studio.inference.parse import AnyTerms, ParseResult
from gns_studio.model.joint import Terms
from gns_studio.plot.words import JOINT, NO_VALUE, adding_up, categories_text, change_text, nats_text, percent_text

_HEADINGS = {"nats": "The chosen card's terms", "vs best": "The chosen card's terms, less those of the likeliest card"}
_JOINT = {"joint": ("Log joint", "The sum of the terms above. The search, the chains and an edit all go by this")}
_POOLING = {
    "lookalikes": ("Look-alikes", "What it gains by standing for the other programs that look the same"),
    "orders": ("Other orders", "What a card of parts gains by standing for all their orders, and not just this one"),
    "total": (
        "Log weight",
        "The sum, from the log joint down. A card's percentage is in proportion to its exponential",
    ),
}
_CATEGORIES, _CATEGORIES_TIP = 3, "What it is, by Bayes' rule from the model that names its parts"
_BLANK = (*Terms._fields, *_JOINT, *_POOLING)


class ScorePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        tip = "The drawing, centred, scaled and inked with the model's pen"
        self._image = described(QLabel(), "What the model sees", tip)
        self._image.setFixedSize(FRAME.size + 2, FRAME.size + 2)
        self._image.setFrameShape(QFrame.Shape.StyledPanel)
        figures = QGridLayout()
        tip = "Overlap of the parse's ink with what the model sees (intersection over union)"
        (self.fit,) = value_row(figures, "Fit", tip)
        tip = "The entropy of the whole posterior, in bits: 0 if there is one way to draw it"
        (self.ambiguity,) = value_row(figures, "Ambiguity", tip)
        self.terms = TermTable(_HEADINGS, pooled=True)
        self.categories = _Categories()
        seen = row(self._image, (column(figures, 1), 1), spacing=12)
        self.setLayout(column(label("What the model sees", bold=True), seen, self.categories, self.terms, 1, spacing=8))

    def show_image(self, image: Bitmap | None) -> None:
        if image is None:
            self._image.clear()
        else:
            grey, side = np.where(image, 0, 255).astype(np.uint8).tobytes(), len(image)
            whole = QImage(grey, side, side, side, QImage.Format.Format_Grayscale8).copy()
            self._image.setPixmap(QPixmap(whole.scaledToWidth(FRAME.size, Qt.TransformationMode.SmoothTransformation)))

    def show_scores(self, choice: Choice | None, best: Choice | None, result: ParseResult | None) -> None:
        self.fit.setText(f"{choice.program.fit:.2f}" if choice and choice.program else NO_VALUE)
        self.ambiguity.setText(f"{result.ambiguity:.1f} bits" if result else NO_VALUE)
        self.categories.show_ranking(result.categories if result else None)
        own, best_rows = (rows_of(each.terms, each.orders) if each else {} for each in (choice, best))
        self.terms.show_column(0, own)
        self.terms.show_column(1, {} if choice is best else own, less=best_rows)


class _Categories(QWidget):
    """A doodle's likeliest."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Categories", toolTip=_CATEGORIES_TIP)
        self.rows: list[tuple[str, float]] = []
        self._line = self.fontMetrics().height() + 6
        self.setFixedHeight(_CATEGORIES * self._line)
        self.hide()

    def show_ranking(self, ranking: Ranking | None) -> None:
        self.rows = [(each.label, each.probability) for each in ranking.matches[:_CATEGORIES]] if ranking else []
        self.setAccessibleDescription(categories_text(ranking) if ranking else "")
        self.setVisible(ranking is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            screen = Screen(painter, self.palette())
            for index, (name, chance) in enumerate(self.rows):
                line = QRectF(0, index * self._line, self.width(), self._line - 5)
                screen.text(line, name, Align.AlignLeft)
                screen.text(line, percent_text(chance), Align.AlignRight)
                screen.bar(0, line.bottom(), line.width(), chance)


class TermTable(QGridLayout):
    def __init__(self, headings: dict[str, str], pooled: bool) -> None:
        """`headings` gives each column's name and tooltip. If `pooled`, the rows go on from log joint to log weight."""
        super().__init__()
        self.setVerticalSpacing(3)
        self.setColumnStretch(0, 1)
        self.addWidget(label("Weight", "How the parse comes by its weight, in nats", bold=True), 0, 0)
        for index, (name, tip) in enumerate(headings.items(), 1):
            self.addWidget(label(name, tip), 0, index, Qt.AlignmentFlag.AlignRight)
        self.cells = {
            name: value_row(self, title, tip, len(headings), bold=name in ("joint", "total"))
            for name, (title, tip) in (JOINT | _JOINT | (_POOLING if pooled else {})).items()
        }
        self.show_column(0, {})

    def show_column(self, index: int, rows: dict[str, float], less: dict[str, float] | None = None) -> None:
        """Fill it with `rows`, or with how much they exceed `less`. The first column decides which rows show."""
        if less is not None and less.keys() != rows.keys():
            rows = {}
        for line, (name, cells) in enumerate(self.cells.items(), 1):
            if name in rows:
                cells[index].setText(change_text(rows[name] - less[name]) if less else nats_text(rows[name]))
            else:
                cells[index].setText(NO_VALUE)
            for place in range(self.columnCount() if index == 0 else 0):
                if (cell := self.itemAtPosition(line, place)) and (widget := cell.widget()):
                    widget.setHidden(name not in (rows or _BLANK))


def rows_of(terms: AnyTerms | None, orders: float = 0.0) -> dict[str, float]:
    """Rounded so that they add up as they are written. `orders` is the gain from the other orders of its parts."""
    if terms is None:
        return {}
    rows = adding_up(terms._asdict() | {"orders": orders})
    total = sum(rows.values())
    return rows | {"joint": total - rows["lookalikes"] - rows["orders"], "total": total}
