"""One step of one chain: the state, the proposal, the terms of their ratio and the verdict."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from gns_studio.figures.picture import OUTCOME_COLOURS
from gns_studio.figures.scene import Scene
from gns_studio.figures.steps import TERMS, Side, shown_step
from gns_studio.figures.words import NO_VALUE
from gns_studio.gui.painting import paint_picture
from gns_studio.gui.sheet import Sheet
from gns_studio.gui.widgets import column, label, row, value_row

if TYPE_CHECKING:
    from gns_studio.inference.mcmc.run import Run

_ROWS = 3


class StepPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.current, self.proposal = _Pane("Current parse"), _Pane("Proposal")
        self.headline = label(tip="The move that was tried, and what came of it", bold=True)
        self.headline.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        grids = [QGridLayout() for _ in range(len(TERMS) // _ROWS)]
        self.terms = [
            value_row(grids[index // _ROWS], name, tip, bold=name == "Log ratio")[0]
            for index, (name, tip) in enumerate(TERMS.items())
        ]
        for grid in grids:
            grid.setSpacing(2)
        panes = row((self.current, 1), (self.proposal, 1))
        self.setLayout(column((panes, 1), self.headline, row(*grids, spacing=18), spacing=4))

    def clear(self, message: str) -> None:
        self.current.show_message(message)
        self.proposal.show_message("")
        self.headline.setText(NO_VALUE)
        for cell in self.terms:
            cell.setText(NO_VALUE)

    def show_step(self, scene: Scene, run: "Run", step: int, chain: int) -> None:
        shown = shown_step(scene, run, step, chain)
        self.current.show_side(shown.before)
        if shown.proposal:
            self.proposal.show_side(shown.proposal, shown.verdict)
        else:
            self.proposal.show_message("Step forward to see the first proposal" if step == 0 else "Impossible here")
        self.headline.setText(shown.headline)
        for cell, text in zip(self.terms, shown.terms, strict=True):
            cell.setText(text)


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
