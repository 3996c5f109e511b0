"""The Lab: a list of pages, and the one in front."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTreeWidget, QTreeWidgetItem, QWidget

from gns_studio.api.catalogue import EXPERIMENTS
from gns_studio.api.document import Document, Event, Key
from gns_studio.api.games.trials import GAMES
from gns_studio.gui import dialogs
from gns_studio.gui.engine import Engine
from gns_studio.gui.lab.games.page import GamePage
from gns_studio.gui.lab.page import ELSEWHERE, TITLES, CommandPage, ExperimentPage, Page
from gns_studio.gui.lab.training_page import TrainingPage
from gns_studio.gui.omniglot import Offer, OmniglotSource
from gns_studio.gui.widgets import action, column, enable_unless, label, quiet, row
from gns_studio.io.sessions.items import Experiment
from gns_studio.plot.products import Focus, Product


class LabTab(QWidget):
    view_changed = Signal()
    export_asked = Signal(Product)
    status = Signal(str)

    def __init__(self, document: Document, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._document, self.playhead, self.offer = document, None, Offer(omniglot)
        start, stop = partial(self._on_page, ExperimentPage.start), partial(self._on_page, ExperimentPage.stop)
        self.run = action(self, "&Run Experiment", start, "Ctrl+L", "Run this experiment in the background", "Run")
        self.cancel = action(self, "&Cancel Experiment", stop, tip="Stop this run", short="Cancel")
        self.copy = action(self, "Copy Co&mmand", partial(self._on_page, ExperimentPage.copy_command), short="Copy")
        tip = "Write this figure as PNG, SVG or PDF, or this table as CSV"
        self.export = action(self, "E&xport Result…", partial(self._on_page, self._export), tip=tip, short="Export…")
        self.commands = (self.run, self.cancel, self.copy, self.export)
        self.experiments = {spec.name: ExperimentPage(spec, document, engine, self.commands) for spec in EXPERIMENTS}
        self.turing, self.another = (GamePage(game, document, engine, omniglot) for game in GAMES)
        self.training = TrainingPage(document, engine, omniglot)
        self.other = ExperimentPage(ELSEWHERE, document, engine, self.commands)
        self._workers: list[CommandPage] = [*self.experiments.values(), self.training]
        self.list = QTreeWidget()
        self.list.setAccessibleName("Pages of the Lab")
        self.list.setHeaderHidden(True)
        self.list.setIndentation(0)
        self.list.setFixedWidth(self.fontMetrics().horizontalAdvance("Discrimination (100%)") + 16)
        self._stack, self._rows = QStackedWidget(), dict[Page, QTreeWidgetItem]()
        self._add_group("Experiments", *self.experiments.values())
        self._add_group("Try it yourself", self.turing, self.another)
        self._add_group("Your own", self.training, self.other)
        self._rows[self.other].setHidden(True)
        self.titles = {page: TITLES[page.name] for page in self._rows if page is not self.other}
        self.setLayout(row(self.list, (column(self.offer, (self._stack, 1)), 1), spacing=9, margin=9))
        for page in (*self._workers, self.other):
            page.state_changed.connect(self._show_state)
            page.status.connect(self.status)
        self.list.currentItemChanged.connect(self._on_row)
        omniglot.changed.connect(self._refresh)
        self.show_page(self.front)
        document.watch(self._on_event)

    @property
    def front(self) -> Page:
        return cast(Page, self._stack.currentWidget())

    @property
    def key(self) -> Key | None:
        return self.front.key

    def show_page(self, page: Page) -> None:
        self.list.setCurrentItem(self._rows[page])

    def in_view(self) -> tuple[Focus, Product]:
        chart = self.front.results.chart_index if isinstance(self.front, ExperimentPage) else None
        return Focus(chart=chart), Product.CHARTS

    def uses_weights(self, item: Experiment) -> bool:
        """Its results are those of one model, and running it again would use the one that is loaded."""
        return item.page in self.experiments and bool(item.provenance.weights)

    def use_weights(self, weights: Path | None, domain: str = "characters") -> None:
        """The pages of another domain use its shipped model."""
        for page, spec in zip(self.experiments.values(), EXPERIMENTS, strict=True):
            page.weights = weights if spec.domain == domain else None
            page.show_command()

    def make_again(self) -> None:
        if (page := self.experiments.get(self.front.name)) and page.item and not page.running:
            page.settings.take(page.item.arguments)
            page.start()

    def confirm(self, then: Callable[[], object]) -> None:
        running = [self.titles[page] for page in self._workers if page.running]
        unfinished = f"{' and '.join(running)} {'is' if len(running) == 1 else 'are'} still running." * bool(running)
        dialogs.ask_to_quit(self.window(), unfinished, "Quitting now stops that.", then)

    def shut_down(self) -> None:
        for page in self._workers:
            page.stop()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._show_state()

    def _add_group(self, heading: str, *pages: Page) -> None:
        top = self._add_row(heading)
        top.setFlags(Qt.ItemFlag.NoItemFlags)
        top.setForeground(0, Qt.GlobalColor.darkGray)  # That of disabled text is too faint.
        top.setFont(0, label(bold=True).font())
        for page in pages:
            self._rows[page] = self._add_row(TITLES.get(page.name, "Other results"))
            self._stack.addWidget(page)
            # Queued, because a page changes in the middle of an event that others have yet to hear of.
            page.view_changed.connect(self.view_changed, Qt.ConnectionType.QueuedConnection)

    def _add_row(self, text: str) -> QTreeWidgetItem:
        added = QTreeWidgetItem(self.list, [text])
        added.setSizeHint(0, QSize(1, self.fontMetrics().height() + 12))
        return added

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
        chosen = (page for page, each in self._rows.items() if each is self.list.currentItem())
        self._stack.setCurrentWidget(next(chosen, self.front))
        self.offer.check(needed=any(each.name == self.front.name and "data" in each.options for each in EXPERIMENTS))
        self._on_page(ExperimentPage.show_command)
        self._show_state()

    def _show_state(self) -> None:
        page = self.experiments.get(self.front.name)
        elsewhere = "This is for an experiment's page in the Lab." * (not (page and self.isVisible()))
        running = bool(page and page.running)
        has_results = self.isVisible() and isinstance(self.front, ExperimentPage) and self.front.results.product
        enable_unless(elsewhere or "It is running." * running, self.run)
        enable_unless("No experiment is running on this page." * (not running), self.cancel)
        enable_unless(elsewhere, self.copy)
        enable_unless("No experiment's results are in view." * (not has_results), self.export)
        for each in self._workers:
            self._rows[each].setText(0, self.titles[each] + f" ({each.progress_text})" * each.running)

    def _on_event(self, event: Event) -> None:
        self._rows[self.other].setHidden(self.other.key is None)
        for page in self._rows if event.shown or event.reset else ():
            if page.own(self._document.current):
                with quiet(self.list):
                    self.show_page(page)
                self._refresh()
