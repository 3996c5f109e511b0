"""Step through a run: the step in view, the plots, and the ways to move between steps."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QWidget

from gns_studio.gui.chains.step_panel import StepPanel
from gns_studio.gui.transport import Playhead, Timeline
from gns_studio.gui.widgets import action, button, column, combo, enable_unless, label, row
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.move_kinds import restructures
from gns_studio.model.prior import Type
from gns_studio.plot.picture import chain_colour
from gns_studio.plot.scene import Scene

if TYPE_CHECKING:
    from gns_studio.gui.chains.plots import Plots

NO_RUN = "There is no run yet."
_STOPS = {"Every step": "Step", "Accepted moves": "Accepted Move", "Changes of structure": "Change of Structure"}
_STEPS_A_SECOND = 3.0


class Player(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.run: Run | None = None
        self.plots: Plots | None = None
        self._scene: Scene | None = None
        self._span = 0
        self._place: tuple[int, int] | None = None
        self.panel, self.playhead = StepPanel(), Playhead(self)
        self.chain = combo("Chain", "The chain to step through", shortest=len("Chain 1"))
        self.stops = combo("Play", "Which steps Play and the arrow keys stop at", _STOPS, len("Chain 1"))
        for box in (self.chain, self.stops):
            box.activated.connect(self._update_timeline)
        go, tip = partial(self._go_to_next, bool), "Go to the next accepted move"
        self.next_accepted = action(self, "Next &Accepted", go, "A", tip, "Accepted")
        go, tip = partial(self._go_to_next, restructures), f"{tip} that divides the ink differently"
        self.next_structure = action(self, "Next S&tructure", go, "T", tip, "Structure")
        self.best = action(self, "&Best", self._go_to_best, "B", "Go to the state with the highest log joint")
        self.commands = [self.next_accepted, self.next_structure, self.best]
        self.beneath_plots = column()
        top = row(self.chain, (self.stops, 1), label("Go to"), *map(button, self.commands), spacing=4)
        left = column(top, (self.panel, 1))
        self.setLayout(row((left, 1), (self.beneath_plots, 1), spacing=14))
        self.playhead.changed.connect(self._show_step)

    def add_plots(self) -> "Plots":
        if self.plots is None:
            from gns_studio.gui.chains.plots import Plots

            self.plots = Plots()
            self.plots.step_chosen.connect(self.go_to)
            self.plots.move_chosen.connect(lambda move: self._go_to_next(move.__eq__))
            self.beneath_plots.insertWidget(0, self.plots, 1)
            self.plots.show_run(self.run, self._span)
        return self.plots

    def clear(self, message: str) -> None:
        self.run = self._place = None
        self.chain.clear()
        self.playhead.load(None)
        self.panel.clear(message)
        if self.plots:
            self.plots.show_run(None)
        self.enable()

    def show_run(self, scene: Scene, run: Run, span: int) -> None:
        """A new run, after `clear`; or more of the one in view. `span` is the length that it will reach."""
        first_steps = run.length and not (self.run and self.run.length)
        self._scene, self.run, self._span = scene, run, span
        for chain in range(self.chain.count(), run.chains):
            swatch = QPixmap(10, 10)
            swatch.fill(QColor(chain_colour(chain)))
            self.chain.addItem(swatch, f"Chain {chain + 1}")
        if self.plots:
            self.plots.show_run(run, span)
        self._update_timeline()
        self.enable()
        if first_steps and self.isVisible():
            self.playhead.play()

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

    def enable(self) -> None:
        """The keys are single letters, so they work only while this view is in front."""
        obstacle = NO_RUN * (self.run is None) if self.isVisible() else "This is for the Chains view."
        enable_unless(obstacle, *self.commands)

    def _update_timeline(self) -> None:
        if (run := self.run) is None:
            return
        chain = self.chain.currentIndex()
        structures = run.accepted_steps(chain, filter(restructures, run.moves))
        steps = (np.arange(run.length + 1), run.accepted_steps(chain, run.moves), structures)[self.stops.currentIndex()]

        def caption(step: float) -> str:
            return f"Chain {chain + 1}: step {step:,.0f} of {run.length:,}"

        name, leap = _STOPS[self.stops.currentText()], _STOPS["Changes of structure"]
        self.playhead.update(Timeline(run.length, steps, name, structures, leap, _STEPS_A_SECOND, caption))

    def _go_to_next(self, wanted: Callable[[str], bool]) -> None:
        """After the last comes the first."""
        chain = self.chain.currentIndex()
        if self.run and len(steps := self.run.accepted_steps(chain, filter(wanted, self.run.moves))):
            self.playhead.seek(steps[np.searchsorted(steps, self.playhead.position, "right") % len(steps)])

    def _go_to_best(self) -> None:
        if self.run:
            self.go_to(*self.run.best())

    def _show_step(self) -> None:
        if self.run and self._scene:
            place = round(self.playhead.position), self.chain.currentIndex()
            if place != self._place:
                self._place = place
                self.panel.show_step(self._scene, self.run, *place)
            if self.plots:
                self.plots.show_place(*place)
