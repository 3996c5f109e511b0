"""What the model sees, and why the chosen parse has its weight."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from gns_studio.figures.words import NO_VALUE, nats_text
from gns_studio.gui.parse.choices import Choice
from gns_studio.gui.parse.term_table import TermTable
from gns_studio.gui.widgets import column, described, label, row, value_row
from gns_studio.ink.geometry import SIZE, Bitmap

if TYPE_CHECKING:
    from gns_studio.inference.parse import Terms

_HEADINGS = {"nats": "This parse's terms", "vs best": "This parse's terms less those of the best parse"}
_FIGURES = {
    "Fit": "Overlap of the parse's ink with what the model sees (intersection over union)",
    "Log prior": "Log density of the strokes under the type prior, in nats, without calibration",
    "Log likelihood": "Log probability of the image given the strokes, in nats, without calibration",
}


class ScorePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        tip = "The character, centred, scaled and inked with the model's pen: 105 by 105 pixels"
        self._image = described(QLabel(), "What the model sees", tip)
        self._image.setFixedSize(SIZE + 2, SIZE + 2)
        self._image.setFrameShape(QFrame.Shape.StyledPanel)
        figures = QGridLayout()
        self.figures = [value_row(figures, name, tip)[0] for name, tip in _FIGURES.items()]
        self.terms = TermTable(_HEADINGS, lookalikes=True)
        seen = row(self._image, (column(figures, 1), 1), spacing=12)
        self.setLayout(column(label("What the model sees", bold=True), seen, self.terms, 1, spacing=8))

    def show_image(self, image: Bitmap | None) -> None:
        if image is None:
            self._image.clear()
        else:
            grey = np.where(image, 0, 255).astype(np.uint8).tobytes()
            self._image.setPixmap(QPixmap(QImage(grey, SIZE, SIZE, SIZE, QImage.Format.Format_Grayscale8).copy()))

    def show_scores(self, choice: Choice | None, best: "Terms | None") -> None:
        figures, terms = [NO_VALUE] * len(self.figures), choice.terms if choice else None
        if choice and (program := choice.program):
            figures = [f"{program.fit:.2f}", nats_text(program.log_prior), nats_text(program.log_likelihood)]
        for cell, text in zip(self.figures, figures, strict=True):
            cell.setText(text)
        self.terms.show_terms(0, terms)
        self.terms.show_terms(1, None if terms is best else terms, less=best)
