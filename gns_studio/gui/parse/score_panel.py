"""What the model sees, and why the chosen parse has its weight."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QLayout, QWidget

from gns_studio.core.geometry import FRAME, Bitmap
from gns_studio.gui.painting import Screen
from gns_studio.gui.parse.choices import Choice
from gns_studio.gui.widgets import Align, column, described, detail, holding, label, row, value_row
from gns_studio.inference.matching.results import Ranking
from gns_studio.inference.parse import AnyTerms, ParseResult
from gns_studio.plot.words import (
    JOINT,
    NO_VALUE,
    adding_up,
    categories_text,
    change_text,
    folded,
    nats_text,
    percent_text,
)

_HEADINGS = {"nats": "The chosen card's terms", "vs best": "The chosen card's terms, less those of the likeliest card"}
_SUM = ("Log joint", "The sum of the terms above. A card's percentage also counts its other orders")
_CATEGORIES, _CATEGORIES_TIP = 3, "What it is, by Bayes' rule from the model that names its parts"


class ScorePanel(QWidget):
    def __init__(self, commands: QLayout) -> None:
        """The `commands` go beneath the details."""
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
        self.terms = TermTable(_HEADINGS)
        self.categories = _Categories()
        seen = row(self._image, (detail(holding(column(figures, 1))), 1), spacing=12)
        details = detail(holding(column(self.terms, commands)))
        self.setLayout(column(label("What the model sees", bold=True), seen, self.categories, details, 1, spacing=8))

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
        own, best_rows = (rows_of(each.terms if each else None) for each in (choice, best))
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
    def __init__(self, headings: dict[str, str]) -> None:
        """`headings` gives each column's name and tooltip."""
        super().__init__()
        self.setVerticalSpacing(3)
        self.setColumnStretch(0, 1)
        for index, (name, tip) in enumerate(headings.items(), 1):
            self.addWidget(label(name, tip), 0, index, Qt.AlignmentFlag.AlignRight)
        self.cells = {
            name: value_row(self, title, tip, len(headings), bold=name == "joint")
            for name, (title, tip) in (JOINT | {"joint": _SUM}).items()
        }

    def show_column(self, index: int, rows: dict[str, float], less: dict[str, float] | None = None) -> None:
        """Fill it with `rows`, or with how much they exceed `less`."""
        for name, cells in self.cells.items():
            if not rows or less == {}:
                cells[index].setText(NO_VALUE)
            else:
                cells[index].setText(change_text(rows[name] - less[name]) if less else nats_text(rows[name]))


def rows_of(terms: AnyTerms | None) -> dict[str, float]:
    """Rounded so that they add up as they are written."""
    rows = adding_up(folded(terms._asdict())) if terms else {}
    return rows and rows | {"joint": sum(rows.values())}
