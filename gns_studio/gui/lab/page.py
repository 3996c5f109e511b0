"""The page of one `evaluate` command."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from gns_studio.api.document import Document, Event, Key
from gns_studio.api.procedure import Procedure
from gns_studio.core.records import Measurement, Progress
from gns_studio.errors import InputError
from gns_studio.gui.banner import Banner
from gns_studio.gui.engine import Engine
from gns_studio.gui.lab.results_view import ResultsView
from gns_studio.gui.lab.runner import Runner, typed
from gns_studio.gui.lab.settings_bar import SettingsBar
from gns_studio.gui.omniglot import (
    without_command,
)
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.widgets import button, column, described, enable_unless, holding, label, row
from gns_studio.io.sessions.items import Experiment
from gns_studio.paths import omniglot_cache

_TICKS = 1000
_INVITATION = "Press Run to measure this. It takes some minutes."


class Commands(NamedTuple):
    """The Lab has one of each, which is for the page in front."""

    run: QAction
    cancel: QAction
    copy: QAction
    export: QAction


class ExperimentPage(QWidget):
    view_changed = Signal()
    state_changed = Signal()
    """A run has begun, moved on or ended, or other results are shown."""

    def __init__(self, document: Document, engine: Engine, spec: Procedure, commands: Commands) -> None:
        super().__init__()
        self._document, self.spec, self.page = document, spec, spec.name
        self.key: Key | None = None
        self._weights: Path | None = None
        self._started: tuple[str, ...] = ()
        self._so_far: list[Measurement] = []
        self.runner, self.settings, self.problem = Runner(self), SettingsBar(spec), Banner()
        self.results = ResultsView(engine, _INVITATION, commands.export)
        self.command = described(QLineEdit(readOnly=True), "Command", "This does the same in a terminal")
        self.command.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.stage, self.progress = label(), described(QProgressBar(), "Progress of this stage")
        self.question = label(spec.question)
        self.question.setWordWrap(True)
        self.question.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._under_way = holding(row(self.stage, (self.progress, 1)))
        top = row((self.settings, 1), button(commands.run), button(commands.cancel))
        self.controls = holding(column(top, row((self.command, 1), button(commands.copy))))
        self.setLayout(column(self.question, self.controls, self._under_way, self.problem, (self.results, 1)))

        self.settings.changed.connect(self.show_command)
        self.runner.progressed.connect(self._on_progress)
        self.runner.measured.connect(self._on_measurement)
        self.runner.ended.connect(self._on_end)
        document.watch(self._on_event)
        self.show_command()
        self._show_state()

    @property
    def running(self) -> bool:
        return self.runner.running

    @property
    def progress_text(self) -> str:
        return self.progress.text() or "…"

    def shut_down(self) -> None:
        self.runner.cancel()

    def shows(self, item: Experiment) -> bool:
        return item.page == self.page

    def use_weights(self, weights: Path | None) -> None:
        self._weights = weights and weights.absolute()
        self.show_command()

    def show_command(self) -> None:
        try:
            self.command.setText(typed(["evaluate", self.page, *self._arguments(omitting=omniglot_cache())]))
        except InputError as error:
            self.command.setText(str(error))
        self.command.setCursorPosition(0)

    def copy_command(self) -> None:
        QGuiApplication.clipboard().setText(self.command.text())

    def start(self) -> None:
        if self.runner.running:
            return
        try:
            arguments = self._arguments()
        except InputError as error:
            self.problem.say(str(error))
            return
        self.problem.say()
        self._so_far, self._started = [], tuple(arguments)
        self.stage.setText("Starting")
        self.progress.setRange(0, 0)
        self.runner.start(self.spec.command, arguments)
        self._show_state()

    def stop(self) -> None:
        self.runner.cancel()
        self._show_state()
        self._show(self.key)

    def _arguments(self, omitting: Path | None = None) -> list[str]:
        """The window's data and weights come first, so that More options can name others."""
        root = omniglot_folder()
        own = {"--data": root != omitting and root, "--model": "model" in self.spec.options and self._weights}
        return self.settings.arguments([(flag, str(path)) for flag, path in own.items() if path])

    def _on_progress(self, progress: Progress) -> None:
        self.stage.setText(progress.stage)
        self.progress.setRange(0, _TICKS)
        self.progress.setValue(round(_TICKS * progress.share))
        self.state_changed.emit()

    def _on_measurement(self, measurement: Measurement) -> None:
        self._so_far.append(measurement)
        if self.key is None:
            self.results.show_results(self._so_far, finished=False)

    def _on_end(self, item: Experiment | None, problem: str) -> None:
        self.problem.say(without_command(problem))
        self._show_state()
        if item is None:
            self._show(self.key)
            return
        taken = {each.name for each in self._document.items.values()}
        name = next(each for n in count(1) if (each := item.name + f" {n}" * (n > 1)) not in taken)
        (key,) = self._document.add(f"Run {item.name}", [replace(item, name=name)], show=self.isVisible())
        if key != self.key:
            self._show(key)

    def _show_state(self) -> None:
        running = self.runner.running
        enable_unless("Cancel the run to change its settings." * running, self.settings)
        self._under_way.setVisible(running)
        self.results.empty.setText("It is running, and you can work elsewhere meanwhile." if running else _INVITATION)
        self.state_changed.emit()

    def _on_event(self, event: Event) -> None:
        """It shows the item that was chosen or, failing that, the latest of its own."""
        document = self._document

        def is_own(key: Key | None) -> bool:
            return isinstance(item := document.get(key), Experiment) and self.shows(item)

        if (event.shown or event.reset) and is_own(document.current):
            key = document.current
        elif self.key in event.removed or (self.key is None and any(map(is_own, event.added))):
            key = next(filter(is_own, reversed(document.keys)), None)
        else:
            return
        if key != self.key:
            self._show(key)
            item = document.get(key)
            if isinstance(item, Experiment) and not (self.running or (event.added and item.arguments == self._started)):
                self.settings.take(item.arguments)

    def _show(self, key: Key | None) -> None:
        self.key, item = key, self._document.get(key)
        self.results.show_results(item.results if isinstance(item, Experiment) else ())
        self.state_changed.emit()
        self.view_changed.emit()


class OtherPage(ExperimentPage):
    """The results of commands that have no page, such as the benchmarks."""

    def __init__(self, document: Document, engine: Engine, known: set[str], commands: Commands) -> None:
        super().__init__(
            document, engine, Procedure("other", "", "", (), question="These were measured elsewhere."), commands
        )
        self._known = known
        self.controls.hide()
        self.results.empty.clear()

    def shows(self, item: Experiment) -> bool:
        return item.page not in self._known

    def start(self) -> None:
        """It has no command."""
