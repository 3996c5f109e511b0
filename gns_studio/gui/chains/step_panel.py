"""One step of one chain: the state, the proposal, the terms of their ratio and the verdict."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from gns_studio.figures.picture import OUTCOME_COLOURS, Picture
from gns_studio.figures.scene import Scene
from gns_studio.figures.steps import describe
from gns_studio.gui.painting import paint_picture
from gns_studio.gui.sheet import Sheet
from gns_studio.gui.widgets import NO_VALUE, column, label, nats_text, percent_text, row, value_row

if TYPE_CHECKING:
    from gns_studio.inference.mcmc.run import Run

# In the order of `Ratio`.
_TERMS = {
    "Type prior": "The change in the log prior, over the prior's temperature",
    "Image": "The change in the image's log likelihood, times beta",
    "Tie": "The change in how far the control points stray from their walks' fits",
    "Strokes": "A fitted constant for each stroke gained",
    "Points": "A fitted constant for each control point gained",
    "Junctions": "The change in the junction odds, times a fitted weight",
    "Move odds": "Log chance of proposing the way back, less that of this proposal",
    "Draws": "Log density of drawing the control points that are given up, less that of those drawn",
    "Log ratio": "The sum of the terms, in nats. The move is accepted with chance min(1, exp(log ratio))",
}
_ROWS = 3


class StepPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.current, self.proposal = _Pane("Current parse"), _Pane("Proposal")
        self.headline = label(tip="The move that was tried, and what came of it", bold=True)
        self.headline.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        grids = [QGridLayout() for _ in range(len(_TERMS) // _ROWS)]
        self.terms = [
            value_row(grids[index // _ROWS], name, tip, bold=name == "Log ratio")[0]
            for index, (name, tip) in enumerate(_TERMS.items())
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
        record = run.record(step, chain)
        words, taken, made = describe(record)
        curves = {row: run.stroke(row).curve for row in {*record.before, *record.proposal}}
        pictures = dict(zip(curves, scene.picture(list(curves.values())).strokes, strict=True))
        before, proposal = (
            Picture(tuple(map(pictures.__getitem__, rows)), scene.ink) for rows in (record.before, record.proposal)
        )
        if record.ratio is None:
            self.clear("")
            self.current.show_picture(before, range(len(record.before)))
            self.proposal.show_message("Step forward to see the first proposal" if step == 0 else "Impossible here")
            self.headline.setText(words if step == 0 else f"{words}: impossible, so rejected")
            return
        verdict, total = "accepted" if record.accepted else "rejected", sum(record.ratio)
        self.current.show_picture(before, taken)
        self.proposal.show_picture(proposal, made, verdict)
        self.headline.setText(f"{words}: {verdict} (chance {percent_text(math.exp(min(total, 0)))})")
        for cell, value in zip(self.terms, (*record.ratio, total), strict=True):
            cell.setText(nats_text(value, "+") if value else "0")


class _Pane(Sheet):
    """Strokes that the move leaves alone are faded."""

    def __init__(self, name: str) -> None:
        super().__init__(name, smallest=130)

    def show_picture(self, picture: Picture, changed: Collection[int], verdict: str = "") -> None:
        self._picture, self._verdict = picture, verdict
        self._faded = [index for index in range(len(picture.strokes)) if index not in changed]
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
