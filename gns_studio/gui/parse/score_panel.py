"""What the model sees, and why the chosen parse has its weight."""

import numpy as np
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from gns_studio.core.geometry import FRAME, Bitmap
from gns_studio.gui.parse.choices import Choice
from gns_studio.gui.parse.term_table import TermTable, rows_of
from gns_studio.gui.widgets import column, described, label, row, value_row
from gns_studio.inference.parse import ParseResult
from gns_studio.plot.words import NO_VALUE

_HEADINGS = {"nats": "The chosen card's terms", "vs best": "The chosen card's terms, less those of the likeliest card"}
_FIGURES = {
    "Fit": "Overlap of the parse's ink with what the model sees (intersection over union)",
    "Ambiguity": "The entropy of the whole posterior, in bits: 0 if there is one way to draw it",
}


class ScorePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        tip = "The character, centred, scaled and inked with the model's pen: 105 by 105 pixels"
        self._image = described(QLabel(), "What the model sees", tip)
        self._image.setFixedSize(FRAME.size + 2, FRAME.size + 2)
        self._image.setFrameShape(QFrame.Shape.StyledPanel)
        figures = QGridLayout()
        self.figures = [value_row(figures, name, tip)[0] for name, tip in _FIGURES.items()]
        self.terms = TermTable(_HEADINGS, pooled=True)
        seen = row(self._image, (column(figures, 1), 1), spacing=12)
        self.setLayout(column(label("What the model sees", bold=True), seen, self.terms, 1, spacing=8))

    def show_image(self, image: Bitmap | None) -> None:
        if image is None:
            self._image.clear()
        else:
            grey, side = np.where(image, 0, 255).astype(np.uint8).tobytes(), len(image)
            self._image.setPixmap(QPixmap(QImage(grey, side, side, side, QImage.Format.Format_Grayscale8).copy()))

    def show_scores(self, choice: Choice | None, best: Choice | None, result: ParseResult | None) -> None:
        figures = (
            f"{choice.program.fit:.2f}" if choice and choice.program else NO_VALUE,
            f"{result.ambiguity:.1f} bits" if result else NO_VALUE,
        )
        for cell, text in zip(self.figures, figures, strict=True):
            cell.setText(text)
        own, best_rows = (rows_of(each.terms, each.orders) if each else {} for each in (choice, best))
        self.terms.show_column(0, own)
        self.terms.show_column(1, {} if choice is best else own, less=best_rows)
