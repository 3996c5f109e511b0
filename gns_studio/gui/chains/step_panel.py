"""One step of one chain: the state, the proposal, the terms of their ratio and the verdict."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from gns_studio.gui.painting import paint_picture
from gns_studio.gui.sheet import Sheet
from gns_studio.gui.widgets import column, label, row
from gns_studio.inference.mcmc.kinds import Ratio
from gns_studio.inference.mcmc.run import Run
from gns_studio.plot.picture import OUTCOME_COLOURS
from gns_studio.plot.scene import Scene
from gns_studio.plot.steps import TERMS, Side, shown_step
from gns_studio.plot.words import NO_VALUE

_COLUMNS, _MOST_TERMS = 3, 9


class StepPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.current, self.proposal = _Pane("Current parse"), _Pane("Proposal")
        self.headline = label(tip="The move that was tried, and what came of it", bold=True)
        self.headline.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        grids = [QGridLayout() for _ in range(_COLUMNS)]
        self._rows = [[_term_row(grid) for _ in range(_MOST_TERMS // _COLUMNS)] for grid in grids]
        self.terms: dict[str, QLabel] = {}
        self._lay_out_terms((*Ratio._fields, "total"))
        panes = row((self.current, 1), (self.proposal, 1))
        self.setLayout(column((panes, 1), self.headline, row(*grids, spacing=18), spacing=4))

    def clear(self, message: str) -> None:
        self.current.show_message(message)
        self.proposal.show_message("")
        self.headline.setText(NO_VALUE)
        for cell in self.terms.values():
            cell.setText(NO_VALUE)

    def show_step(self, scene: Scene, run: Run, step: int, chain: int) -> None:
        shown = shown_step(scene, run, step, chain)
        self.current.show_side(shown.before)
        if shown.proposal:
            self.proposal.show_side(shown.proposal, shown.verdict)
        else:
            self.proposal.show_message("Step forward to see the first proposal" if step == 0 else "Impossible here")
        self.headline.setText(shown.headline)
        if list(self.terms) != list(shown.terms):
            self._lay_out_terms(tuple(shown.terms))
        for name, text in shown.terms.items():
            self.terms[name].setText(text)

    def _lay_out_terms(self, names: Sequence[str]) -> None:
        depth, waiting, self.terms = math.ceil(len(names) / _COLUMNS), iter(names), {}
        for place, cells in (pair for rows in self._rows for pair in enumerate(rows)):
            name = next(waiting, "") if place < depth else ""
            title, tip = TERMS.get(name, ("", ""))
            for cell, text in zip(cells, (title, NO_VALUE * bool(name)), strict=True):
                font = cell.font()
                font.setBold(name == "total")
                cell.setFont(font)
                cell.setText(text)
                cell.setToolTip(tip)
                cell.setHidden(place >= depth)
            if name:
                self.terms[name] = cells[1]


def _term_row(grid: QGridLayout) -> tuple[QLabel, QLabel]:
    title, line = label(), grid.rowCount()
    value = label()
    value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    value.setMinimumWidth(value.fontMetrics().horizontalAdvance("-0000.0"))
    grid.setSpacing(2)
    grid.addWidget(title, line, 0)
    grid.addWidget(value, line, 1)
    return title, value


class _Pane(Sheet):
    """Strokes that the move leaves alone are faded."""

    def __init__(self, name: str) -> None:
        super().__init__(name, smallest=130)

    def show_side(self, side: Side, verdict: str = "") -> None:
        self._picture, self._faded, self._verdict = side.picture, side.faded, verdict
        self.show_message(None)

    def paint(self, painter: QPainter) -> None:
        paint_picture(painter, self.square, self._picture, self.palette(), faded=self._faded, ghost=bool(self._verdict))
        self.paint_note(painter, self.accessibleName(), Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
        if self._verdict:
            painter.setPen(QPen(QColor(OUTCOME_COLOURS[self._verdict]), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5), 7, 7)
            corner = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
            painter.drawText(QRectF(self.rect()).adjusted(10, 7, -10, -7), corner, self._verdict)
