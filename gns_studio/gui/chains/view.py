"""The Chains view: start, stop and extend a run, and say what it has found."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from gns_studio.errors import InputError
from gns_studio.gui.chains import jobs
from gns_studio.gui.chains.gallery import Gallery
from gns_studio.gui.chains.player import Player
from gns_studio.gui.chains.settings_bar import SettingsBar
from gns_studio.gui.engine import Engine, Job, Lane, Outcome
from gns_studio.gui.parse.jobs import ShownParses
from gns_studio.gui.widgets import NO_VALUE, action, button, column, described, label, row
from gns_studio.tasks.settings import ChainSettings

if TYPE_CHECKING:
    from gns_studio.inference.mcmc.diagnostics import Diagnosis
    from gns_studio.inference.mcmc.run import Run
    from gns_studio.model.prior import Type

_FIGURES_TIP = (
    "R-hat compares the spread between chains with that within them: near 1 they agree. "
    "ESS is how many independent samples the run is worth. Both leave out the warm-up, and are undefined for a "
    "trace that never changes."
)


class ChainsView(QWidget):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self._shown: ShownParses | None = None
        self._chosen: ChainSettings | None = None
        self._running = False
        self.diagnosis: Diagnosis | None = None
        self.settings, self.player, self.gallery = SettingsBar(), Player(), Gallery()
        self.playhead = self.player.playhead
        self.gallery.chosen.connect(self.player.go_to)
        self.figures, self.verdict = label(tip=_FIGURES_TIP, bold=True), label(tip=_FIGURES_TIP)
        self.verdict.setWordWrap(True)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.verdict.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.player.beneath_plots.addLayout(column(self.figures, self.verdict, spacing=2))
        self._progress = described(QProgressBar(textVisible=False), "Progress of the run")
        self._progress.setFixedHeight(10)

        self.run = action(self, "&Run", self.start, "F5", "Start new chains with these settings")
        self.stop = action(self, "&Stop", self._stop, "Esc", "Stop the chains, and keep the steps so far")
        self.extend = action(self, "&Extend", self._extend, "Ctrl+E", "Add steps to this run, with its own settings")
        self.commands = [self.run, self.stop, self.extend]
        self.setLayout(column(row(self.settings, (self._progress, 1), *map(button, self.commands)), (self.player, 1)))

    def offer(self, shown: ShownParses) -> None:
        """Chains start on it as soon as this view is in front."""
        self._shown = shown
        self._start_if_new()

    def clear(self, message: str) -> None:
        self._shown = None
        self._forget(message)

    def start(self, start: "Type | None" = None) -> None:
        if self._shown is None:
            return
        try:
            chosen = self.settings.chosen(self._shown.plain)
        except InputError as error:
            self.verdict.setText(str(error))
            return
        self._forget("Starting…")
        self._chosen = chosen
        self._submit(start, None)

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(0, self, self.player.add_plots)
        self.player.enable()
        self._start_if_new()

    def hideEvent(self, event: QHideEvent) -> None:
        self.player.enable()

    def _start_if_new(self) -> None:
        if self.isVisible() and self._chosen is None:
            self.start()
        self._enable()

    def _forget(self, message: str) -> None:
        self._engine.cancel(Lane.CHAINS)
        self._chosen = self.diagnosis = None
        self.player.clear(message)
        self.gallery.show_programs(None)
        self.figures.clear()
        self.verdict.clear()
        self._progress.reset()
        self._enable()

    def _submit(self, start: "Type | None", earlier: "Run | None") -> None:
        assert self._shown and self._chosen
        steps, done = self.settings.steps.value(), earlier.length if earlier else 0
        work = partial(jobs.run, self._shown, self._chosen, steps, start, earlier)
        self._engine.submit(Lane.CHAINS, Job(work, self._on_record, self._on_end))
        self._progress.setRange(done, done + steps)
        self._running = True
        self._enable()

    def _extend(self) -> None:
        self._submit(None, self.player.run)

    def _stop(self) -> None:
        self._engine.cancel(Lane.CHAINS)
        if self._shown and (run := self.player.run):
            self.player.show_run(self._shown.scene, run, run.length)
            self._engine.submit(
                Lane.CHAINS, Job(partial(jobs.diagnose, self._shown, run), self._on_record, self._on_end)
            )
        else:
            self.player.clear("Stopped before the first step. Press Run to start again.")

    def _on_record(self, record: "Run | jobs.Diagnosed") -> None:
        assert self._shown
        if isinstance(record, jobs.Diagnosed):
            self.diagnosis = record.diagnosis
            self.gallery.show_programs(record)
            self.figures.setText(_figures(record.diagnosis))
            self.verdict.setText("So far: " * self._unfinished() + record.diagnosis.sentence)
        else:
            self._progress.setValue(record.length)  # First, because it paints at once whatever is waiting.
            self.player.show_run(self._shown.scene, record, self._progress.maximum())

    def _unfinished(self) -> bool:
        return self._running and self._progress.value() < self._progress.maximum()

    def _on_end(self, outcome: Outcome, message: str) -> None:
        self._running = False
        if outcome is Outcome.FAILED:
            self.verdict.setText(message)
            if self.player.run is None:
                self.player.clear(message)
        self._enable()

    def _enable(self) -> None:
        self.run.setEnabled(self._shown is not None)
        self.stop.setEnabled(self._running)
        self.extend.setEnabled(self.player.run is not None and not self._running)


def _figures(diagnosis: "Diagnosis") -> str:
    def text(value: float | None, digits: int) -> str:
        return NO_VALUE if value is None else f"{value:.{digits}f}"

    names = {"log_joint": "Log joint", "stroke_count": "Strokes"}
    return "     ".join(
        f"{shown}: R-hat {text(diagnosis.rhat[name], 2)}, ESS {text(diagnosis.ess[name], 0)}"
        for name, shown in names.items()
    )
