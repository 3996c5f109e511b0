"""One step of one chain: the state, the proposal, the terms of their ratio and the verdict."""

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGridLayout, QWidget

from gns_studio.gui.painting import Screen, Sheet, square_of
from gns_studio.gui.widgets import Align, column, detail, holding, readout, row, value_row
from gns_studio.inference.mcmc.run import Run
from gns_studio.plot.marks import draw_picture
from gns_studio.plot.picture import OUTCOME_COLOURS, Picture
from gns_studio.plot.scene import Scene
from gns_studio.plot.steps import TERMS, shown_step
from gns_studio.plot.words import JOINT


class StepPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.current, self.proposal = _Pane("Now", smallest=110), _Pane("Proposal", smallest=110)
        self.proposed, self.why = readout("The move that was tried", bold=True), readout(lines=2)
        grids = [QGridLayout(), QGridLayout()]
        for grid in grids:
            grid.setVerticalSpacing(2)
            grid.setAlignment(Align.AlignTop)
        self.terms = {
            name: value_row(grids[name not in JOINT], *words, bold=name == "total")[0] for name, words in TERMS.items()
        }
        panes, table = row((self.current, 1), (self.proposal, 1)), detail(holding(row(*grids, spacing=18)))
        self.setLayout(column((panes, 100), self.proposed, self.why, table, 1, spacing=4))
        for pane in (self.current, self.proposal):
            pane.setMaximumHeight(320)

    def clear(self) -> None:
        for pane in (self.current, self.proposal):
            pane.show_message("")
        for words in (self.proposed, self.why, *self.terms.values()):
            words.clear()

    def show_step(self, scene: Scene, run: Run, step: int, chain: int) -> None:
        shown = shown_step(scene, run, step, chain)
        self.current.show_picture(shown.before)
        if shown.proposal:
            self.proposal.show_picture(shown.proposal, shown.verdict)
        else:
            self.proposal.show_message("Step forward to see the first proposal" if step == 0 else "No proposal")
        self.proposed.setText(shown.proposed)
        self.why.setText(shown.why)
        for name, text in shown.terms.items():
            self.terms[name].setText(text)


class _Pane(Sheet):
    def show_picture(self, picture: Picture, verdict: str = "") -> None:
        self._picture, self._verdict = picture, verdict
        self.show_message(None)

    def paint(self, screen: Screen) -> None:
        draw_picture(screen, square_of(self.square), self._picture)
        self.paint_note(screen, self.accessibleName(), Align.AlignLeft)
        self.paint_note(screen, "Faded strokes stay." * bool(self._picture.faded and not self._verdict))
        if self._verdict:
            self.paint_note(screen, self._verdict, Align.AlignRight, OUTCOME_COLOURS[self._verdict])
            screen.outline(QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5), OUTCOME_COLOURS[self._verdict], 2)
