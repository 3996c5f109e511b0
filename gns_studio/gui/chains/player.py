"""Step through a run: the map, the step in view, and the plots."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QColor, QPixmap, QShowEvent
from PySide6.QtWidgets import QWidget

from gns_studio.gui.chains.map import LEGEND, PosteriorMap
from gns_studio.gui.chains.step_panel import StepPanel
from gns_studio.gui.transport import Playhead, Timeline
from gns_studio.gui.widgets import column, combo, detail, label, readout, row
from gns_studio.inference.mcmc.diagnostics import Diagnosis, visits_until
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.move_kinds import restructures
from gns_studio.model.prior import Type
from gns_studio.plot.picture import chain_colour
from gns_studio.plot.scene import ShownParses

if TYPE_CHECKING:
    from gns_studio.gui.chains.plots import Plots

_STEPS_A_SECOND = 1.0
_FIGURES_TIP = (
    "R-hat compares the spread between chains with that within them: near 1 they agree. "
    "ESS is how many independent samples the run is worth. Both leave out the warm-up, and are undefined for a "
    "trace that never changes."
)


class Player(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.run: Run | None = None
        self._shown: ShownParses | None = None
        self._ways: np.ndarray | None = None
        """The way to cut it that each chain is in, at each step. None for a run from before there were any."""
        self._place: tuple[int, int] | None = None
        self.map, self.panel, self.playhead = PosteriorMap(), StepPanel(), Playhead(self)
        self.traces, self.chain = detail(Traces(self)), combo("Chain", "The chain to follow", shortest=len("Chain 1"))
        legend = readout(lines=2)
        legend.setText(LEGEND)
        step = column(row(label("Follow"), self.chain, 1), (self.panel, 1))
        top = row((column((self.map, 1), legend, spacing=2), 4), (step, 3), spacing=12)
        self.setLayout(column((top, 1), self.traces))
        self.chain.activated.connect(self._update_timeline)
        self.map.chosen.connect(self._go_to_visit)
        self.playhead.changed.connect(self._show_step)

    def clear(self, message: str) -> None:
        self.run = self._ways = self._place = None
        self.chain.clear()
        self.playhead.load(None)
        self.map.show_message(message)
        self.panel.clear()
        self.traces.show_run(None, 0)

    def show_run(self, shown: ShownParses, run: Run, span: int, ways: np.ndarray | None) -> None:
        """A new run, after `clear`; or more of the one in view. `span` is the length that it will reach."""
        first_steps = run.length and not (self.run and self.run.length)
        if ways is not None and self._ways is None:
            parts, beside = shown.result.parts, shown.scene.beside
            self.map.show_ways([(beside(parts[0].strokes, each.strokes)[0], each.weight) for each in parts])
            self._place = None
        self._shown, self.run, self._ways = shown, run, ways
        for chain in range(self.chain.count(), run.chains):
            swatch = QPixmap(10, 10)
            swatch.fill(QColor(chain_colour(chain)))
            self.chain.addItem(swatch, f"Chain {chain + 1}")
        self.traces.show_run(run, span)
        self._update_timeline()
        if first_steps and self.isVisible():
            self.playhead.play()

    def show_earlier(self, diagnosis: Diagnosis) -> None:
        """Of a run from a session of format 3 or before, only the visits in all are known."""
        assert self._shown
        visited = diagnosis.programs
        self.map.show_ways([(self._shown.scene.parse(each.strokes), each.search_weight or 0) for each in visited])
        self.map.show_visits([each.share for each in visited])

    def state(self) -> tuple[Type, str] | None:
        """The strokes of the pane that shows the current parse, and what to call them."""
        if self.run is None or self._place is None:
            return None
        step, chain = self._place
        return tuple(map(self.run.stroke, self.run.record(step, chain).before)), f"Chain {chain + 1}, step {step:,}"

    def go_to(self, step: int, chain: int) -> None:
        self.chain.setCurrentIndex(chain)
        self._update_timeline()
        self.playhead.seek(step)

    def _go_to_visit(self, ways: list[int]) -> None:
        """The next arrival of any chain. After the last comes the first."""
        if self._ways is not None:
            steps, chains = np.nonzero(np.diff(np.isin(self._ways, ways).astype(np.int8), axis=0, prepend=0) > 0)
            if len(steps):
                index = np.searchsorted(steps, self.playhead.position, "right") % len(steps)
                self.go_to(int(steps[index]), int(chains[index]))

    def _update_timeline(self) -> None:
        if (run := self.run) is None:
            return
        chain = self.chain.currentIndex()

        def caption(step: float) -> str:
            return f"Chain {chain + 1}: step {step:,.0f} of {run.length:,}"

        steps, leaps = np.arange(run.length + 1), run.accepted_steps(chain, filter(restructures, run.moves))
        self.playhead.update(Timeline(run.length, steps, "Step", leaps, "Change of Strokes", _STEPS_A_SECOND, caption))

    def _show_step(self) -> None:
        step, chain = place = round(self.playhead.position), self.chain.currentIndex()
        if self.run and self._shown and place != self._place:
            self._place = place
            self.panel.show_step(self._shown.scene, self.run, step, chain)
            self.traces.show_place(step, chain)
            if self._ways is not None:
                self.map.show_visits(
                    visits_until(self._shown.result, self._ways, step), self._ways[step].tolist(), chain
                )


class Traces(QWidget):
    """The plots, which are made when they are first shown, and the run's figures."""

    def __init__(self, player: Player) -> None:
        super().__init__()
        self.plots: Plots | None = None
        self.figures, self._go_to = readout(_FIGURES_TIP), player.go_to
        self._run: tuple[Run | None, int] = None, 0
        self._place, self._column = (0, 0), column(self.figures, spacing=2)
        self.setLayout(self._column)

    def show_run(self, run: Run | None, span: int) -> None:
        self._run = run, span
        if self.plots and (self.isVisible() or run is None):
            self.plots.show_run(run, span)

    def show_place(self, step: int, chain: int) -> None:
        self._place = step, chain
        if self.plots:
            self.plots.show_place(step, chain)

    def showEvent(self, event: QShowEvent) -> None:
        if self.plots is None:
            from gns_studio.gui.chains.plots import Plots

            self.plots = Plots()
            self.plots.step_chosen.connect(self._go_to)
            self._column.insertWidget(0, self.plots)
        self.plots.show_run(*self._run)
        self.plots.show_place(*self._place)
