"""The page of one `evaluate` command."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from gns_studio.api.document import Document, Event
from gns_studio.api.procedure import Procedure
from gns_studio.core.records import Measurement, Progress, Result
from gns_studio.errors import InputError
from gns_studio.gui.engine import Engine
from gns_studio.gui.lab.page import OTHER, TITLES, CommandPage
from gns_studio.gui.lab.results_view import ResultsView
from gns_studio.gui.omniglot import without_command
from gns_studio.gui.widgets import button, column, described, enable_unless, holding, label, row
from gns_studio.io.sessions.items import Experiment

ELSEWHERE = Procedure(OTHER, "", "", (), question="These were measured elsewhere.")
"""For the results of commands that have no page, such as the benchmarks. It cannot be run."""
_INVITATION = "Press Run to measure this. It takes some minutes."
_RUNNING = "It is running, and you can work elsewhere meanwhile."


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
