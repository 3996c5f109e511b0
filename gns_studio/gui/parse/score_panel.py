"""What the model sees, and why the chosen parse has its weight."""

import numpy as np
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from gns_studio.gui.parse.jobs import ShownParses
from gns_studio.gui.parse.term_table import TermTable
from gns_studio.gui.widgets import NO_VALUE, column, described, label, nats_text, row, value_row
from gns_studio.ink.geometry import SIZE

_HEADINGS = {"nats": "This parse's terms", "vs best": "This parse's terms less those of the best parse"}
_FIGURES = {
    "Fit": "Overlap of the parse's ink with what the model sees (intersection over union)",
    "Log prior": "Log density of the strokes under the type prior, in nats, without calibration",
    "Log likelihood": "Log probability of the image given the strokes, in nats, without calibration",
}


class ScorePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        tip = "Your drawing, centred, scaled and inked with the model's pen: 105 by 105 pixels"
        self._image = described(QLabel(), "What the model sees", tip)
        self._image.setFixedSize(SIZE + 2, SIZE + 2)
        self._image.setFrameShape(QFrame.Shape.StyledPanel)
        figures = QGridLayout()
        self.figures = [value_row(figures, name, tip)[0] for name, tip in _FIGURES.items()]
        self.terms = TermTable(_HEADINGS, lookalikes=True)
        seen = row(self._image, (column(figures, 1), 1), spacing=12)
        self.setLayout(column(label("What the model sees", bold=True), seen, self.terms, 1, spacing=8))

    def show_scores(self, shown: ShownParses | None, index: int | None = None) -> None:
        """Of parse `index`; with None, the image alone."""
        if shown is None:
            self._image.clear()
        else:
            grey = np.where(shown.result.image, 0, 255).astype(np.uint8).tobytes()
            image = QImage(grey, SIZE, SIZE, SIZE, QImage.Format.Format_Grayscale8).copy()
            self._image.setPixmap(QPixmap.fromImage(image))
        figures, terms, best = [NO_VALUE] * len(self.figures), None, None
        if shown and index is not None:
            parse = shown.parses[index].parse
            figures = [f"{parse.fit:.2f}", nats_text(parse.log_prior), nats_text(parse.log_likelihood)]
            terms, best = parse.terms, shown.parses[0].parse.terms
        for cell, text in zip(self.figures, figures, strict=True):
            cell.setText(text)
        self.terms.show_terms(0, terms)
        self.terms.show_terms(1, terms if index else None, less=best)
