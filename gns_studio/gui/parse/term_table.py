"""The terms of a parse's log weight, side by side."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from gns_studio.gui.widgets import label, value_row
from gns_studio.inference.parse import AnyTerms
from gns_studio.model.joint import Terms
from gns_studio.plot.words import JOINT, NO_VALUE, adding_up, change_text, nats_text

_JOINT = {"joint": ("Log joint", "The sum of the terms above. The search, the chains and an edit all go by this")}
_POOLING = {
    "lookalikes": ("Look-alikes", "What it gains by standing for the other programs that look the same"),
    "orders": ("Other orders", "What a card of parts gains by standing for all their orders, and not just this one"),
    "total": (
        "Log weight",
        "The sum, from the log joint down. A card's percentage is in proportion to its exponential",
    ),
}
_BLANK = (*Terms._fields, *_JOINT, *_POOLING)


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
        for row, (name, cells) in enumerate(self.cells.items(), 1):
            if name in rows:
                cells[index].setText(change_text(rows[name] - less[name]) if less else nats_text(rows[name]))
            else:
                cells[index].setText(NO_VALUE)
            for column in range(self.columnCount() if index == 0 else 0):
                if (cell := self.itemAtPosition(row, column)) and (widget := cell.widget()):
                    widget.setHidden(name not in (rows or _BLANK))


def rows_of(terms: AnyTerms | None, orders: float = 0.0) -> dict[str, float]:
    """Rounded so that they add up as they are written. `orders` is the gain from the other orders of its parts."""
    if terms is None:
        return {}
    rows = adding_up(terms._asdict() | {"orders": orders})
    total = sum(rows.values())
    return rows | {"joint": total - rows["lookalikes"] - rows["orders"], "total": total}
