"""The terms of a parse's log weight, side by side."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from gns_studio.figures.words import JOINT, NO_VALUE, nats_text
from gns_studio.gui.widgets import label, value_row
from gns_studio.model.calibration import Terms

if TYPE_CHECKING:
    from gns_studio.inference.parse import AnyTerms

_SUMS = {
    "joint": ("Log joint", "The sum of the terms above. The search, the chains and an edit all go by this"),
    "lookalikes": ("Look-alikes", "What it gains by standing for the other programs that look the same"),
    "total": ("Log weight", "The sum of the two above. A weight is in proportion to its exponential"),
}


class TermTable(QGridLayout):
    def __init__(self, headings: dict[str, str], lookalikes: bool) -> None:
        """`headings` gives each column's name and tooltip."""
        super().__init__()
        self.setVerticalSpacing(3)
        self.setColumnStretch(0, 1)
        self.addWidget(label("Weight", "How the parse comes by its weight, in nats", bold=True), 0, 0)
        for index, (name, tip) in enumerate(headings.items(), 1):
            self.addWidget(label(name, tip), 0, index, Qt.AlignmentFlag.AlignRight)
        rows = JOINT | dict(list(_SUMS.items())[: None if lookalikes else 1])
        self.cells = {
            name: value_row(self, title, tip, len(headings), bold=name in ("joint", "total"))
            for name, (title, tip) in rows.items()
        }
        self._show_rows(Terms._fields)

    def show_terms(self, index: int, terms: "AnyTerms | None", less: "AnyTerms | None" = None) -> None:
        """Fill a column with `terms`, or with how much they exceed `less`. The first column decides the rows."""
        if index == 0:
            self._show_rows((terms or Terms)._fields)
        values = _summed(terms) if terms and (less is None or type(less) is type(terms)) else {}
        for name, cells in self.cells.items():
            known = name in values
            change = known and values[name] - (_summed(less)[name] if less else 0)
            cells[index].setText(nats_text(change, "+" * bool(less)) if known else NO_VALUE)

    def _show_rows(self, names: Sequence[str]) -> None:
        for row, name in enumerate(self.cells, 1):
            for column in range(self.columnCount()):
                if (cell := self.itemAtPosition(row, column)) and (widget := cell.widget()):
                    widget.setHidden(name not in names and name not in _SUMS)


def _summed(terms: "AnyTerms") -> dict[str, float]:
    return terms._asdict() | {"joint": sum(terms) - terms.lookalikes, "total": sum(terms)}
