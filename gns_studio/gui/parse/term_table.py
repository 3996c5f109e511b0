"""The terms of a parse's log weight, side by side."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from gns_studio.figures.words import NO_VALUE, nats_text
from gns_studio.gui.widgets import label, value_row

# In the order of `Terms`.
_TERMS = {
    "Type prior": "Log density of these strokes in this order, over the prior's temperature",
    "Image": "Log likelihood of the image, times beta",
    "Volume": "Log of the room that the control points have to move; it turns a density into a mass",
    "Strokes": "A fitted constant for each stroke",
    "Control points": "A fitted constant for each control point",
    "Junctions": "How often people join, lift and retrace like this at such junctions, times a fitted weight",
    "Look-alikes": "The mass of other parses that look the same as this one",
}
_TOTAL = ("Log weight", "The sum of the terms above. Weights are its exponential, scaled to sum to 1")


class TermTable(QGridLayout):
    def __init__(self, headings: dict[str, str], lookalikes: bool) -> None:
        """`headings` gives each column's name and tooltip."""
        super().__init__()
        self.setVerticalSpacing(3)
        self.setColumnStretch(0, 1)
        self.addWidget(label("Weight", "How the parse comes by its weight, in nats", bold=True), 0, 0)
        for index, (name, tip) in enumerate(headings.items(), 1):
            self.addWidget(label(name, tip), 0, index, Qt.AlignmentFlag.AlignRight)
        terms = list(_TERMS.items())[: None if lookalikes else -1]
        self.cells = [value_row(self, name, tip, len(headings)) for name, tip in terms]
        self.cells.append(value_row(self, *_TOTAL, len(headings), bold=True))

    def show_terms(self, index: int, terms: Sequence[float] | None, less: Sequence[float] | None = None) -> None:
        """Fill a column with `terms`, or with how much they exceed `less`."""
        if terms is None:
            texts = [NO_VALUE] * len(self.cells)
        else:
            values = [mine - theirs for mine, theirs in zip(terms, less, strict=True)] if less else terms
            texts = [nats_text(value, "+" * bool(less)) for value in (*values[: len(self.cells) - 1], sum(values))]
        for cells, text in zip(self.cells, texts, strict=True):
            cells[index].setText(text)
