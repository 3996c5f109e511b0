"""What the model sees, and why the chosen parse has its weight."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QLabel, QVBoxLayout, QWidget

from gns_studio.gui.jobs import ShownParses
from gns_studio.gui.widgets import described, label, nats_text
from gns_studio.ink.geometry import SIZE

# In the order of `Terms`.
_TERMS = {
    "Type prior": "Log density of these strokes in this order, over the prior's temperature",
    "Image": "Log likelihood of the image, times beta",
    "Volume": "Log of the room that the control points have to move; it turns a density into a mass",
    "Strokes": "A fitted constant for each stroke",
    "Control points": "A fitted constant for each control point",
    "Junctions": "How often people join, lift and retrace like this at such junctions, times a fitted weight",
    "Look-alikes": "The mass of other parses that look the same as this one",
    "Log weight": "The sum of the terms above. Weights are its exponential, scaled to sum to 1",
}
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
        figures, terms = QGridLayout(), QGridLayout()
        self.figures = [_row(figures, row, name, tip, 1)[0] for row, (name, tip) in enumerate(_FIGURES.items())]
        headings = {
            "nats": "This parse's terms",
            "vs best": "This parse's terms less those of the best parse",
        }
        terms.addWidget(label("Weight", "How the chosen parse came by its weight", bold=True), 0, 0)
        for column, (name, tip) in enumerate(headings.items(), 1):
            terms.addWidget(label(name, tip), 0, column, Qt.AlignmentFlag.AlignRight)
        self.terms = [
            _row(terms, row, name, tip, 2, bold=row == len(_TERMS)) for row, (name, tip) in enumerate(_TERMS.items(), 1)
        ]
        terms.setVerticalSpacing(3)
        terms.setColumnStretch(0, 1)

        seen = QHBoxLayout()
        seen.addWidget(self._image)
        seen.addSpacing(6)
        seen.addLayout(figures, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(seen)
        layout.addSpacing(8)
        layout.addLayout(terms)
        layout.addStretch()

    def show_scores(self, shown: ShownParses | None, index: int | None = None) -> None:
        """Of parse `index`; with None, the image alone."""
        for cell in (*self.figures, *(cell for row in self.terms for cell in row)):
            cell.setText("\N{EN DASH}")
        if shown is None:
            self._image.clear()
            return
        grey = np.where(shown.image, 0, 255).astype(np.uint8).tobytes()
        self._image.setPixmap(QPixmap.fromImage(QImage(grey, SIZE, SIZE, SIZE, QImage.Format.Format_Grayscale8).copy()))
        if index is None:
            return
        parse, best = shown.parses[index].parse, shown.parses[0].parse
        figures = (f"{parse.fit:.2f}", nats_text(parse.log_prior), nats_text(parse.log_likelihood))
        for cell, text in zip(self.figures, figures, strict=True):
            cell.setText(text)
        own, bests = ((*each.terms, sum(each.terms)) for each in (parse, best))
        for (value, difference), mine, theirs in zip(self.terms, own, bests, strict=True):
            value.setText(nats_text(mine))
            if index:
                difference.setText(nats_text(mine - theirs, "+"))


def _row(grid: QGridLayout, row: int, name: str, tip: str, columns: int, bold: bool = False) -> list[QLabel]:
    grid.addWidget(label(name, tip, bold), row, 0)
    cells = [label(tip=tip, bold=bold) for _ in range(columns)]
    for column, cell in enumerate(cells, 1):
        cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        cell.setMinimumWidth(cell.fontMetrics().horizontalAdvance("-0000.0"))
        grid.addWidget(cell, row, column)
    return cells
