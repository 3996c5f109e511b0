"""One step of one chain: the state, the proposal, the terms of their ratio and the verdict."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGridLayout, QWidget

from gns_studio.gui.painting import Screen, Sheet, square_of
from gns_studio.gui.widgets import Align, column, holding, readout, row, value_row
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.move_kinds import Ratio
from gns_studio.plot.marks import draw_picture
from gns_studio.plot.picture import OUTCOME_COLOURS, Picture
from gns_studio.plot.scene import Scene
from gns_studio.plot.steps import TERMS, shown_step
from gns_studio.plot.words import NO_VALUE

_COLUMNS = 3


class StepPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.current, self.proposal = _Pane("Current parse", smallest=130), _Pane("Proposal", smallest=130)
        self.headline = readout("The move that was tried, and what came of it", bold=True)
        self._table = QWidget()
        self._column = column((row((self.current, 1), (self.proposal, 1)), 1), self.headline, self._table, spacing=4)
        self.setLayout(self._column)
        self._lay_out_terms((*Ratio._fields, "total"))

    def clear(self, message: str) -> None:
        self.current.show_message(message)
        self.proposal.show_message("")
        self.headline.setText(NO_VALUE)
        for cell in self.terms.values():
            cell.setText(NO_VALUE)

    def show_step(self, scene: Scene, run: Run, step: int, chain: int) -> None:
        shown = shown_step(scene, run, step, chain)
        self.current.show_picture(shown.before)
        if shown.proposal:
            self.proposal.show_picture(shown.proposal, shown.verdict)
        else:
            self.proposal.show_message("Step forward to see the first proposal" if step == 0 else "Impossible here")
        self.headline.setText(shown.headline)
        if list(self.terms) != list(shown.terms):
            self._lay_out_terms(tuple(shown.terms))
        for name, text in shown.terms.items():
            self.terms[name].setText(text)

    def _lay_out_terms(self, names: Sequence[str]) -> None:
        """Runs from older sessions have other terms."""
        depth, grids = math.ceil(len(names) / _COLUMNS), [QGridLayout() for _ in range(_COLUMNS)]
        self.terms = {
            name: value_row(grids[index // depth], *TERMS[name], bold=name == "total")[0]
            for index, name in enumerate(names)
        }
        for grid in grids:
            grid.setSpacing(2)
            grid.setAlignment(Align.AlignTop)
        old, self._table = self._table, holding(row(*grids, spacing=18))
        self._column.replaceWidget(old, self._table)
        old.deleteLater()


class _Pane(Sheet):
    def show_picture(self, picture: Picture, verdict: str = "") -> None:
        self._picture, self._verdict = picture, verdict
        self.show_message(None)

    def paint(self, screen: Screen) -> None:
        draw_picture(screen, square_of(self.square), self._picture)
        self.paint_note(screen, self.accessibleName(), Align.AlignLeft)
        if self._verdict:
            self.paint_note(screen, self._verdict, Align.AlignRight, OUTCOME_COLOURS[self._verdict])
            screen.outline(QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5), OUTCOME_COLOURS[self._verdict], 2)
