"""What the Lab's pages share, and the page of one `evaluate` command."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from gns_studio import api
from gns_studio.api.catalogue import EXPERIMENTS
from gns_studio.api.document import Document, Event, Key
from gns_studio.api.games.trials import GAMES
from gns_studio.api.procedure import Procedure
from gns_studio.core.records import Line, Measurement, Progress, Result
from gns_studio.errors import InputError
from gns_studio.gui.banner import Banner
from gns_studio.gui.engine import Engine
from gns_studio.gui.lab.results_view import ResultsView
from gns_studio.gui.lab.settings_bar import SettingsBar
from gns_studio.gui.omniglot import without_command
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.widgets import button, column, described, enable_unless, holding, label, row
from gns_studio.io.sessions.items import Experiment
from gns_studio.paths import omniglot_cache

TRAINING, OTHER = "training", "other"
TITLES = {**{each.name: each.name.capitalize() for each in EXPERIMENTS}, **GAMES, TRAINING: "Training"}
_POLL_MS, _TICKS = 50, 1000
ELSEWHERE = Procedure(OTHER, "", "", (), question="These were measured elsewhere.")
"""For the results of commands that have no page, such as the benchmarks. It cannot be run."""
_INVITATION = "Press Run to measure this. It takes some minutes."
_RUNNING = "It is running, and you can work elsewhere meanwhile."


class Page(QWidget):
    """It shows one item of the session. Subclasses choose it in `_on_event`, and show it in `_refresh`."""

    view_changed = Signal()

    def __init__(self, name: str, document: Document) -> None:
        super().__init__()
        self.name, self._document, self.problem = name, document, Banner()
        self.key: Key | None = None
        document.watch(self._on_event)

    @property
    def item(self) -> Experiment | None:
        return self.own(self.key)

    def own(self, key: Key | None) -> Experiment | None:
        """The item, if it belongs on this page."""
        item = self._document.get(key)
        if isinstance(item, Experiment) and self.name == (item.page if item.page in TITLES else OTHER):
            return item
        return None

    def _show(self, key: Key | None) -> None:
        self.key = key
        self._refresh()
        self.view_changed.emit()

    def _on_event(self, event: Event) -> None:
        raise NotImplementedError

    def _refresh(self) -> None:
        raise NotImplementedError


class CommandPage(Page):
    """It runs a command in a process of its own. Subclasses hear of it in `_on_result` and `_on_end`."""

    state_changed = Signal()
    """A run has begun, moved on or ended, or other results are shown."""
    status = Signal(str)

    def __init__(self, name: str, spec: Procedure, document: Document) -> None:
        super().__init__(name, document)
        self._spec, self.settings = spec, SettingsBar(spec)
        self.weights: Path | None = None
        """Those that the window has loaded, if they are not the shipped ones."""
        self._process: api.background.Background | None = None
        self._started: tuple[str, ...] = ()
        """The arguments of the latest run."""
        self._bad_input = ""
        self.command = described(QLineEdit(readOnly=True), "Command", "This does the same in a terminal")
        self.command.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.progress = described(QProgressBar(), "Progress")
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._read)
        self.settings.changed.connect(self.show_command)

    @property
    def running(self) -> bool:
        return self._process is not None

    @property
    def progress_text(self) -> str:
        return f"{self.progress.value() / _TICKS:.0%}" if self.progress.maximum() else "…"

    def show_command(self) -> None:
        try:
            self.command.setText(_typed(*self._spec.command.split(), *self._arguments(omitting=omniglot_cache())))
        except InputError as error:
            self.command.setText(str(error))
        self.command.setCursorPosition(0)

    def copy_command(self) -> None:
        QGuiApplication.clipboard().setText(self.command.text())

    def stop(self) -> None:
        if self._process:
            self._timer.stop()
            self._process.cancel()
            self._process = None
            self._refresh()

    def _arguments(self, omitting: Path | None = None) -> list[str]:
        """The window's data and weights come first, so that More options can name others."""
        root = omniglot_folder()
        own = {
            "--data": "data" in self._spec.options and root != omitting and root,
            "--model": "model" in self._spec.options and self.weights,
        }
        return self.settings.arguments([(flag, str(path.absolute())) for flag, path in own.items() if path])

    def _launch(self, command: str, arguments: Sequence[str]) -> None:
        self.problem.say()
        self._started, self._bad_input = tuple(arguments), ""
        self._process = api.background.Background(command, arguments)
        self._timer.start()

    def _read(self) -> None:
        process = self._process
        for news in process.news() if process else ():
            if isinstance(news, Progress):
                self._on_progress(news)
            elif isinstance(news, Result):
                self._on_result(news)
            elif isinstance(news, Line):
                self._bad_input = self._bad_input or news.text * ("error" in news.fields)
            elif isinstance(news, Experiment | api.workers.jobs.Failed):
                self.stop()
                self._on_end(*(news, self._bad_input) if isinstance(news, Experiment) else (None, news.message))
            if self._process is not process:
                return

    def _on_progress(self, progress: Progress) -> None:
        self.progress.setRange(0, _TICKS)
        self.progress.setValue(round(_TICKS * progress.share))
        self.state_changed.emit()

    def _on_result(self, result: Result) -> None:
        raise NotImplementedError

    def _on_end(self, item: Experiment | None, problem: str) -> None:
        """With what went wrong, if anything. A run that is stopped does not end."""
        raise NotImplementedError


def _typed(*arguments: str) -> str:
    """The command for this system's shell."""
    words = ["gns-studio", *arguments]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


class ExperimentPage(CommandPage):
    def __init__(self, spec: Procedure, document: Document, engine: Engine, commands: Sequence[QAction]) -> None:
        """The `commands` are the Lab's, which act on the page in front."""
        super().__init__(spec.name, spec, document)
        run, cancel, copy, export = map(button, commands)
        self.results = ResultsView(engine, export)
        self._so_far: tuple[Measurement, ...] = ()
        self._stage, question = label(), label(spec.question, wrap=True)
        question.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._under_way = holding(row(self._stage, (described(self.progress, "Progress of this stage"), 1)))
        controls = holding(column(row((self.settings, 1), run, cancel), row((self.command, 1), copy)))
        self.setLayout(column(question, controls, self._under_way, self.problem, (self.results, 1)))
        controls.setHidden(spec is ELSEWHERE)
        self._refresh()

    def start(self) -> None:
        try:
            self._launch(self._spec.command, self._arguments())
        except InputError as error:
            self.problem.say(str(error))
            return
        self._so_far = ()
        self._stage.setText("Starting")
        self.progress.setRange(0, 0)
        self._refresh()

    def _on_progress(self, progress: Progress) -> None:
        self._stage.setText(progress.stage)
        super()._on_progress(progress)

    def _on_result(self, result: Result) -> None:
        if isinstance(result, Measurement):
            self._so_far += (result,)
            self._refresh()

    def _on_end(self, item: Experiment | None, problem: str) -> None:
        self.problem.say(without_command(problem))
        if item:
            taken = {each.name for each in self._document.items.values()}
            name = next(each for n in count(1) if (each := item.name + f" {n}" * (n > 1)) not in taken)
            self._show(*self._document.add(f"Run {item.name}", [replace(item, name=name)], show=self.isVisible()))
        if not self.isVisible():
            self.status.emit(f"{TITLES[self.name]} has {'finished' if item else 'failed'}. See its page in the Lab.")

    def _on_event(self, event: Event) -> None:
        """It shows the item that was chosen or, failing that, the latest of its own."""
        if (event.shown or event.reset) and self.own(self._document.current):
            key = self._document.current
        elif self.key in event.removed or (self.key is None and any(map(self.own, event.added))):
            key = next(filter(self.own, reversed(self._document.keys)), None)
        else:
            return
        if key != self.key:
            self._show(key)
            if (item := self.item) and not (self.running or (event.added and item.arguments == self._started)):
                self.settings.take(item.arguments)

    def _refresh(self) -> None:
        enable_unless("Cancel the run to change its settings." * self.running, self.settings)
        self._under_way.setVisible(self.running)
        self.results.empty.setText(_RUNNING if self.running else _INVITATION * (self._spec is not ELSEWHERE))
        results = self.item.results if self.item else self._so_far if self.running else ()
        self.results.show_results(results, finished=self.item is not None)
        self.state_changed.emit()
