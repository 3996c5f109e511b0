"""What the window holds: the session, the tabs and the engine, and how they are connected."""

from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QMainWindow, QProgressBar, QScrollArea, QSplitter, QWidget

from gns_studio import api
from gns_studio.api.document import Document, Event
from gns_studio.api.specimens import specimen_of
from gns_studio.core.compiled import compiling_notice
from gns_studio.core.geometry import Drawing
from gns_studio.gui import dialogs
from gns_studio.gui.banner import Banner
from gns_studio.gui.classify.tab import ClassifyTab
from gns_studio.gui.collect.briefing import Briefing
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, Workbench
from gns_studio.gui.imagine.tab import ImagineTab
from gns_studio.gui.lab.tab import LabTab
from gns_studio.gui.models import ModelBox
from gns_studio.gui.omniglot import OmniglotSource
from gns_studio.gui.parse.tab import ParseTab
from gns_studio.gui.session.batch import Batch
from gns_studio.gui.session.exporting import Exporting, InView
from gns_studio.gui.session.files import Autosaving, Files
from gns_studio.gui.session.intake import Intake
from gns_studio.gui.session.side_panel import SidePanel
from gns_studio.gui.transport import Transport
from gns_studio.gui.widgets import Tabs, action, column, described, enable_unless, holding, readout, show_details
from gns_studio.io.sessions.items import Character, Classification, Experiment, Item, Provenance, Samples
from gns_studio.model.prior import Type
from gns_studio.paths import MODELS
from gns_studio.plot.products import Focus, Product

_DELIVERY_MS = 10
_SIZE, _LEAST_ROOM = QSize(1280, 720), QSize(640, 400)
_SIDE_WIDTH = 176
_UNCALIBRATED = "This model's calibration is inherited, so its percentages are rough. Run `gns-studio calibrate` on it."
_FOREIGN = "Another model made these results ({}, and not {}). Choose that model, or press Make Again for this one's."


class Workspace(QMainWindow):
    load_ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        document, engine, omniglot = Document(), Engine(), OmniglotSource(self)
        self.document, self.engine, self.omniglot = document, engine, omniglot
        self._feeder = Engine()
        self._model: Provenance | None = None
        self._weights_name = self._said = ""
        self._loading = False
        self.side, self.panes = SidePanel(document), QSplitter(childrenCollapsible=False)
        self.parse_tab = ParseTab(document, engine, omniglot, self.side)
        self.imagine_tab = ImagineTab(document, engine, omniglot)
        self.classify_tab = ClassifyTab(document, engine, omniglot)
        self.lab_tab = LabTab(document, engine, omniglot)
        self.tabs, self.transport = Tabs("Tabs"), Transport()
        self.files, self.batch = Files(self, document, engine), Batch(document, engine, self._feeder)
        self.intake = Intake(self, document, engine, self.files)
        self.autosaving = Autosaving(self, document, self.files)
        self.exporting = Exporting(self, document, engine, self.files, self._in_view)
        weights = ["Weights (*.safetensors)", "All files (*)"]
        choose_weights = partial(dialogs.choose_file, self, "Open Weights", weights, self.load)
        self.models, self._weights = ModelBox(), cast(Path | str | None, None)
        self.open_weights = action(self, "Open &Weights…", choose_weights)
        tip = "With the weights that are loaded now"
        self.again = action(self, "Make Again", lambda: self._front().make_again(), tip=tip)
        self.as_classes = action(self, "Selected Characters as Classes", self._as_classes)
        self.as_queries = action(self, "Selected Characters as Queries", self._as_queries)
        self.as_examples = action(self, "Selected Characters as Examples", self._as_examples)
        briefing = partial(Briefing, self, document, engine, self.files, self.batch)
        self.collect = action(self, "&Collect Drawings…", briefing, tip="Show a participant some prompts to draw")
        tip = "Show the numbers and the settings behind each view"
        self.details = action(self, "&Details", self._show_details, "Ctrl+I", tip, checkable=True)
        self.notice, self.weights_notice, self.foreign = Banner(), Banner(self.open_weights), Banner(self.again)
        self.status = readout()
        self._busy = described(QProgressBar(maximum=0, textVisible=False), "The model is working")
        self._delivery = QTimer(self, interval=_DELIVERY_MS)
        self._lay_out()
        self._connect()
        self._delivery.start()

    def load(self, weights: Path | str | None) -> None:
        """A shipped model or a file, in the background. The engine turns to the tabs' jobs once that has ended."""
        weights = weights if weights is None or weights in MODELS else Path(weights)
        job = Job(partial(_load, weights), partial(self._on_loaded, weights), self._on_load_end)
        self.engine.submit(Lane.LOAD, job)
        self.engine.cancel(Lane.CHAINS)  # A run belongs to one model.
        self.engine.submit(Lane.TORCH, Job(lambda _: api.warming.load_torch(), lambda _: None, lambda *_: None))
        self.engine.submit(
            Lane.WARM_UP, Job(lambda bench: api.warming.warm_up(bench.model), lambda _: None, self._on_warm)
        )
        self._loading = True
        self._say("")

    def reset_layout(self) -> None:
        if self.isVisible():
            self.showNormal()
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))
        self.panes.setSizes([_SIDE_WIDTH, self.width() - _SIDE_WIDTH - self.panes.handleWidth()])

    def _lay_out(self) -> None:
        self.tabs.add(
            {"Concept": self.parse_tab, "Imagine": self.imagine_tab, "Classify": self.classify_tab, "Lab": self.lab_tab}
        )
        self.panes.addWidget(self.side)
        # The tabs grow with the system's font. Where the screen is too small for them, they scroll.
        self.room = QScrollArea(widgetResizable=True)
        self.room.setFrameShape(QScrollArea.Shape.NoFrame)
        self.room.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.room.setMinimumSize(_LEAST_ROOM)
        self.room.setWidget(self.tabs)
        self.panes.addWidget(self.room)
        self.panes.setStretchFactor(1, 1)
        banners = (self.weights_notice, self.notice, self.foreign)
        self.setCentralWidget(holding(column(*banners, (self.panes, 1), self.transport, spacing=2)))
        self.parse_tab.add_export(self.exporting.answers)
        self.status.setIndent(8)
        self._busy.setFixedSize(90, 10)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().addPermanentWidget(self.batch)
        self.statusBar().addPermanentWidget(self._busy)

    def _connect(self) -> None:
        parse, imagine, lab = self.parse_tab, self.imagine_tab, self.lab_tab
        for signal in (self.tabs.currentChanged, parse.view_changed, imagine.view_changed):
            signal.connect(self._on_view_changed)
        for part in (parse, self.files, self.intake, self.exporting, self.batch, lab):
            part.status.connect(self._say)
        for signal in (self.intake.problem, self.autosaving.problem, self.classify_tab.problem, imagine.problem):
            signal.connect(self.notice.say)
        self.models.chosen.connect(self.load)
        self.omniglot.said.connect(self._say)
        self.omniglot.failed.connect(self.notice.say)
        parse.answer_opened.connect(self._open_answer)
        parse.score_asked.connect(self._score)
        imagine.sent.connect(parse.source.add)
        lab.view_changed.connect(self._on_lab_changed)
        lab.export_asked.connect(self.exporting.choose)
        lab.training.trained.connect(self._use_trained)
        self.intake.arrived.connect(self._place)
        self.files.changed.connect(self._show_title)
        self._delivery.timeout.connect(self._deliver)
        self.tabs.currentChanged.connect(imagine.keep_focus_on_grid)
        self.document.watch(self._on_event)
        self._on_view_changed()

    def _front(self) -> ParseTab | ImagineTab | ClassifyTab | LabTab:
        return (self.parse_tab, self.imagine_tab, self.classify_tab, self.lab_tab)[self.tabs.currentIndex()]

    def _deliver(self) -> None:
        with self.engine.paused():
            self.engine.deliver()
            self._feeder.deliver()
        if self._loading:  # The worker finds out only as it goes whether it must compile.
            self._say(self._said)
        self._busy.setVisible(self.engine.busy and self.batch.isHidden())

    def _on_event(self, event: Event) -> None:
        item = self.document.get(self.document.current)
        if event.reset:
            self.notice.say()
        if (event.shown and item) or event.reset:
            self.tabs.setCurrentIndex((Character, Samples, Classification, Experiment).index(type(item)) if item else 0)
        self._show_title()
        self._check_weights()

    def _on_view_changed(self) -> None:
        """The list follows the view, as the view follows the list."""
        front = self._front()
        self.transport.attach(front.playhead)
        if front is not self.parse_tab:
            self._say("")
        if front.key != self.document.current:
            self.document.show(front.key)
        self.imagine_tab.offer_concepts()
        self.classify_tab.offer_classes()

    def _on_lab_changed(self) -> None:
        if self._front() is self.lab_tab and self.lab_tab.key != self.document.current:
            self.document.show(self.lab_tab.key)

    def _use_trained(self, weights: Path, kind: str) -> None:
        if kind == "gns":
            self.load(weights)
        else:
            self.imagine_tab.prior.use(weights)
            self.tabs.setCurrentWidget(self.imagine_tab)

    def _place(self, characters: list[Character]) -> None:
        """In the Classify tab, what comes in is there to be classified; on the Alphabet page, to be followed."""
        parse = self.parse_tab
        if self._front() is self.classify_tab:
            self.classify_tab.editor.add_queries(characters)
        elif self.imagine_tab.examples.isVisible():
            self.imagine_tab.examples.take(characters)
        else:
            self.document.add("Add", characters)
            if len(characters) > 1:
                parse.views.setCurrentWidget(parse.table)
            elif parse.views.currentWidget() is parse.browser:
                parse.views.setCurrentIndex(0)

    def _selected_characters(self, tab: QWidget) -> list[Character]:
        characters = list(filter(None, map(self.document.character, self.side.items.selected)))
        if characters:
            self.tabs.setCurrentWidget(tab)
        else:
            self.notice.say("Select one or more characters in the session's list first.")
        return characters

    def _as_classes(self) -> None:
        """Characters that have the same name are one class."""
        if characters := self._selected_characters(self.classify_tab):
            self.classify_tab.editor.add_classes([specimen_of(each, each.name) for each in characters])

    def _as_queries(self) -> None:
        if characters := self._selected_characters(self.classify_tab):
            self.classify_tab.editor.add_queries(characters)

    def _as_examples(self) -> None:
        if characters := self._selected_characters(self.imagine_tab):
            self.imagine_tab.show_alphabet()
            self.imagine_tab.examples.take(characters, keep=False)

    def _in_view(self) -> InView:
        front, keys = self._front(), self.side.items.selected
        if front is self.parse_tab and front.table.isVisible():
            keys = front.table.in_order(keys)
        items, (focus, figure) = [self.document.items[key] for key in keys], front.in_view()
        if keys != [front.key]:  # The chosen parse, run or concept says nothing of other items.
            return InView(items, Focus(order=focus.order), Product.GRID)
        return InView(
            items, focus, figure, front is self.parse_tab and front.shows_loose_edit, self.parse_tab.answers.whole
        )

    def _open_answer(self, item: Classification | Samples, picture: int) -> None:
        self.document.offer(item)
        self.imagine_tab.play(picture) if isinstance(item, Samples) else self.classify_tab.choose_class(picture)

    def _show_details(self) -> None:
        show_details(self, self.details.isChecked())

    def _score(self, character: Drawing | Type, name: str) -> None:
        self.imagine_tab.score(character, name)
        self.tabs.setCurrentWidget(self.imagine_tab)

    def _on_loaded(self, weights: Path | str | None, model: "api.Model") -> None:
        file, categories = weights if isinstance(weights, Path) else None, getattr(model.prior, "categories", {})
        self._model, self._weights, self._weights_name = Provenance.of(model), weights, file.name if file else ""
        self.lab_tab.use_weights(file, model.prior.domain)
        self.parse_tab.show_domain(bool(categories))
        self.imagine_tab.show_domain(categories)
        self.classify_tab.show_domain(bool(categories))
        self.weights_notice.say("" if model.calibrated else _UNCALIBRATED)
        self._show_title()
        self._check_weights()
        self.parse_tab.parse_if_waiting()
        self.imagine_tab.offer_concepts()
        self.classify_tab.editor.complete()
        self.batch.start(model)

    def _on_load_end(self, outcome: Outcome, message: str) -> None:
        if outcome is Outcome.FAILED:
            self.weights_notice.say(message)
        if outcome is not Outcome.CANCELLED:
            self.models.show_model(self._weights)

    def _on_warm(self, outcome: Outcome, message: str) -> None:
        self._loading = False
        self._say(self._said)
        if outcome is not Outcome.CANCELLED:
            self.load_ended.emit()

    def _check_weights(self) -> None:
        item, model = self.document.get(self.document.current), self._model
        results = item.provenances if item and self._uses_weights(item) else []
        others = {made.weights[:6] for made in results if model and not model.same_model(made)}
        enable_unless("This item has no results from other weights." * (not others), self.again)
        self.foreign.say(_FOREIGN.format(", ".join(sorted(others)), model.weights[:6]) if model and others else "")

    def _uses_weights(self, item: Item) -> bool:
        if isinstance(item, Experiment):
            return self.lab_tab.uses_weights(item)
        return not isinstance(item, Samples) or item.prior == "gns"

    def _show_title(self) -> None:
        # Qt reads "[*]" in a title as the place for the modified mark, unless it is doubled.
        name, weights = (text.replace("[*]", "[*][*]") for text in (self.files.name, self._weights_name))
        self.setWindowTitle(" \N{EN DASH} ".join(filter(None, (f"{name}[*]", weights, "GNS Studio"))))
        self.setWindowModified(self.files.unsaved)

    def _say(self, text: str) -> None:
        self._said = text
        loading = compiling_notice() or "Loading the model… You can draw now." * (self._model is None)
        self.status.setText(text or loading * self._loading)


def _load(path: Path | str | None, bench: Workbench) -> Generator["api.Model", None, None]:
    """A file that fails leaves the model that was there."""
    bench.loaded = api.warming.loaded(path)
    yield bench.model
