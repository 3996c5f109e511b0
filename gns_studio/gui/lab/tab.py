"""The Lab: a list of pages, and the one in front."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from gns_studio.api.catalogue import EXPERIMENTS
from gns_studio.api.document import Document, Event, Key
from gns_studio.gui import dialogs
from gns_studio.gui.dialogs import Role
from gns_studio.gui.engine import Engine
from gns_studio.gui.lab.games.pages import AnotherPage, TuringPage
from gns_studio.gui.lab.page import Commands, ExperimentPage, OtherPage
from gns_studio.gui.lab.page_list import PageList
from gns_studio.gui.lab.training.page import TrainingPage
from gns_studio.gui.omniglot import (
    Offer,
    OmniglotSource,
)
from gns_studio.gui.playhead import Playhead
from gns_studio.gui.widgets import action, column, enable_unless, quiet, row
from gns_studio.io.sessions.items import Experiment
from gns_studio.plot.products import Focus, Product

_Page: TypeAlias = ExperimentPage | TuringPage | AnotherPage | TrainingPage


class LabTab(QWidget):
    view_changed = Signal()
    export_asked = Signal(Product)
    status = Signal(str)

    def __init__(self, document: Document, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._document, self.playhead = document, Playhead(self)
        start, stop = partial(self._on_page, ExperimentPage.start), partial(self._on_page, ExperimentPage.stop)
        self.run = action(self, "&Run Experiment", start, "Ctrl+L", "Run this experiment in the background", "Run")
        self.cancel = action(self, "&Cancel Experiment", stop, tip="Stop this run", short="Cancel")
        self.copy = action(self, "Copy Co&mmand", partial(self._on_page, ExperimentPage.copy_command), short="Copy")
        tip = "Write this figure as PNG, SVG or PDF, or this table as CSV"
        self.export = action(self, "E&xport Result…", partial(self._on_page, self._export), tip=tip, short="Export…")
        self.commands = commands = Commands(self.run, self.cancel, self.copy, self.export)
        self.experiments = {spec.name: ExperimentPage(document, engine, spec, commands) for spec in EXPERIMENTS}
        self.turing, self.another = TuringPage(document, engine, omniglot), AnotherPage(document, engine, omniglot)
        self.training = TrainingPage(document, omniglot)
        self.titles: dict[_Page, str] = {page: name.capitalize() for name, page in self.experiments.items()}
        self.titles |= {self.turing: "Human or machine?", self.another: "Where is another?", self.training: "Training"}
        self.other = OtherPage(document, engine, {page.page for page in self.titles}, commands)
        self._pages: list[_Page] = [*self.titles, self.other]
        firsts = {self._pages[0]: "Experiments", self.turing: "Try it yourself", self.training: "Your own"}
        headings = {self._pages.index(page): heading for page, heading in firsts.items()}
        self.list, self._stack = PageList([*self.titles.values(), "Other results"], headings), QStackedWidget()
        self.offer = Offer(omniglot)
        for page in self._pages:
            self._stack.addWidget(page)
            # Queued, because a page changes in the middle of an event that others have yet to hear of.
            page.view_changed.connect(self.view_changed, Qt.ConnectionType.QueuedConnection)
        for experiment in (*self.experiments.values(), self.other):
            experiment.state_changed.connect(self._show_state)
            experiment.runner.ended.connect(partial(self._on_end, experiment))
        self.training.state_changed.connect(self._show_state)
        self.training.status.connect(self.status)
        self.list.setRowHidden(len(self.titles), True)
        self.setLayout(row(self.list, (column(self.offer, (self._stack, 1)), 1), spacing=9, margin=9))
        self.list.currentRowChanged.connect(self._on_row)
        omniglot.changed.connect(self._refresh)
        self.list.setCurrentRow(0)
        document.watch(self._on_event)

    @property
    def front(self) -> _Page:
        return self._pages[self._stack.currentIndex()]

    @property
    def key(self) -> Key | None:
        return self.front.key

    def show_page(self, page: _Page) -> None:
        self.list.setCurrentRow(self._pages.index(page))

    def in_view(self) -> tuple[Focus, Product]:
        return Focus(
            chart=self.front.results.chart_index if isinstance(self.front, ExperimentPage) else None
        ), Product.CHARTS

    def uses_weights(self, item: Experiment) -> bool:
        """Its results are those of one model, and running it again would use the one that is loaded."""
        return item.page in self.experiments and bool(item.provenance.weights)

    def use_weights(self, weights: Path | None) -> None:
        for page in self.experiments.values():
            page.use_weights(weights)

    def make_again(self) -> None:
        if isinstance(self.front, ExperimentPage) and isinstance(item := self._document.get(self.key), Experiment):
            if not self.front.running:
                self.front.settings.take(item.arguments)
            self.front.start()

    def confirm(self, then: Callable[[], object]) -> None:
        """Go on to quit, unless that would stop some work and the user would rather wait."""
        if running := [self.titles[page] for page in self._workers() if page.running]:
            question = f"{' and '.join(running)} {'is' if len(running) == 1 else 'are'} still running."
            answers = {"Wait": (Role.RejectRole, None), "Quit": (Role.DestructiveRole, then)}
            dialogs.ask(self.window(), question, "Quitting now stops that.", answers)
        else:
            then()

    def shut_down(self) -> None:
        for page in self._workers():
            page.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._show_state()

    def _on_page(self, do: Callable[[ExperimentPage], object]) -> None:
        if isinstance(self.front, ExperimentPage):
            do(self.front)

    def _export(self, page: ExperimentPage) -> None:
        self.export_asked.emit(page.results.product)

    def _on_row(self) -> None:
        self._refresh()
        self.status.emit("")
        self.view_changed.emit()

    def _refresh(self) -> None:
        self._stack.setCurrentIndex(self.list.currentRow())
        self.offer.check(needed=self.front.page in self.experiments)
        self._on_page(ExperimentPage.show_command)
        self._show_state()

    def _show_state(self) -> None:
        front = self.front
        elsewhere = "This is for an experiment's page in the Lab." * (
            not (self.isVisible() and front.page in self.experiments)
        )
        running, results = (
            (front.running, front.results.product) if isinstance(front, ExperimentPage) else (False, None)
        )
        enable_unless(elsewhere or "It is running." * running, self.run)
        enable_unless("No experiment is running on this page." * (not running), self.cancel)
        enable_unless(elsewhere, self.copy)
        enable_unless("No experiment's results are in view." * (not (results and self.isVisible())), self.export)
        for page in self._workers():
            self.list.item(self._pages.index(page)).setText(
                self.titles[page] + f" ({page.progress_text})" * page.running
            )

    def _workers(self) -> list[ExperimentPage | TrainingPage]:
        return [*self.experiments.values(), self.training]

    def _on_end(self, page: ExperimentPage, item: Experiment | None, problem: str) -> None:
        if not page.isVisible():
            self.status.emit(f"{self.titles[page]} has {'finished' if item else 'failed'}. See its page in the Lab.")

    def _on_event(self, event: Event) -> None:
        self.list.setRowHidden(len(self.titles), self.other.key is None)
        item = self._document.get(self._document.current)
        if (event.shown or event.reset) and isinstance(item, Experiment):
            with quiet(self.list):
                self.show_page(next((page for page in self.titles if page.page == item.page), self.other))
            self._refresh()
