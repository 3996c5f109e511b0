"""The main window: it holds the tabs and the engine, and connects them."""

from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import (
    QFileDialog,
    QFrame,
    QMainWindow,
    QMenu,
    QMessageBox,
    QProgressBar,
)

from gns_studio.gui import jobs
from gns_studio.gui.chains.jobs import warm_up
from gns_studio.gui.engine import Engine, Job, Lane, Outcome
from gns_studio.gui.imagine.tab import ImagineTab
from gns_studio.gui.parse.tab import ParseTab
from gns_studio.gui.transport import Transport
from gns_studio.gui.widgets import Tabs, action, button, column, described, holding, label, row
from gns_studio.ink.drawing import Drawing

if TYPE_CHECKING:
    from gns_studio.model.prior import Type

_DELIVERY_MS = 10
_LOADING = "Loading the model… The first launch also compiles its kernels, which takes half a minute. You can draw now."
_UNCALIBRATED = "This model's calibration is inherited, so its percentages are rough. Run `gns-studio calibrate` on it."
_ABOUT = (
    "Generative neuro-symbolic modelling of handwritten characters, after Feinman and Lake (2020).\n\n"
    "The model was trained on Omniglot, by Lake, Salakhutdinov and Tenenbaum (2015)."
)


class MainWindow(QMainWindow):
    load_ended = Signal()

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__()
        self.setWindowTitle("GNS Studio")
        self.engine = Engine()
        self.parse_tab, self.imagine_tab = ParseTab(self.engine), ImagineTab(self.engine)
        self.tabs = Tabs()
        self.tabs.addTab(self.parse_tab, "Parse")
        self.tabs.addTab(self.imagine_tab, "Imagine")
        self.transport = Transport(self.parse_tab.playhead)
        self._open = action(self, "&Open Weights…", self._choose_weights, QKeySequence.StandardKey.Open)
        self.notice, self.status = label(), label()
        self._banner = QFrame(frameShape=QFrame.Shape.StyledPanel)
        self._banner.hide()
        self._busy = described(QProgressBar(maximum=0, textVisible=False), "The model is working")
        self._busy.setFixedSize(90, 10)
        self._lay_out()
        self._add_menus()

        for signal in (self.tabs.currentChanged, self.parse_tab.view_changed, self.imagine_tab.view_changed):
            signal.connect(self._on_view_changed)
        self.parse_tab.score_asked.connect(self._score)
        self.parse_tab.status.connect(self._say)
        self.imagine_tab.sent.connect(self._parse_concept)
        self._timer = QTimer(self, interval=_DELIVERY_MS)
        self._timer.timeout.connect(self._deliver)
        self._timer.start()
        self._on_view_changed()
        self.load(weights)

    def load(self, weights: Path | None) -> None:
        """Load in the background. The engine turns to the tabs' jobs once that has ended."""
        self.engine.submit(
            Lane.LOAD, Job(partial(jobs.load, weights), partial(self._on_loaded, weights), self._on_load_end)
        )
        self._loading = True
        self._say("")
        self.parse_tab.parse()
        self.imagine_tab.imagine()
        self.engine.submit(Lane.WARM_UP, Job(warm_up, lambda _: None, lambda *_: None))

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        with self.engine.paused():
            return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        """The order matters: nothing may be delivered to a widget once Qt starts to destroy them."""
        self.hide()
        self._timer.stop()
        self.engine.close()
        super().closeEvent(event)

    def _lay_out(self) -> None:
        self.notice.setWordWrap(True)
        self._banner.setLayout(row((self.notice, 1), button(self._open), margin=9))
        self.setCentralWidget(holding(column(self._banner, (self.tabs, 1), self.transport, spacing=2)))
        self.status.setMinimumWidth(1)
        self.status.setIndent(8)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().addPermanentWidget(self._busy)

    def _add_menus(self) -> None:
        parse, imagine, chains = self.parse_tab, self.imagine_tab, self.parse_tab.chains
        views = [
            action(self, f"&{inner.tabText(index)}", partial(self._show_view, tab, inner, index))
            for tab, inner in ((parse, parse.views), (imagine, imagine.pages))
            for index in range(inner.count())
        ]
        for number, view in enumerate(views, 1):
            view.setShortcut(f"Ctrl+{number}")
        self._add_menu("&File", [self._open, action(self, "&Quit", self.close, "Ctrl+Q")])
        self._edit_menu = self._add_menu("&Edit")
        self._add_menu("&View", views[:3], views[3:], [imagine.order])
        self._add_menu("&Parse", [parse.plain, parse.score], parse.edit.commands)
        self._add_menu("&Chains", chains.commands, chains.player.commands).addMenu(chains.settings.menu)
        self._add_menu("&Imagine", [imagine.more, imagine.branch, imagine.surprise, imagine.send])
        self._add_menu("&Replay", list(self.transport.commands.values()))
        self._add_menu("E&xamples", list(parse.examples))
        self._add_menu("&Help", [action(self, "&About GNS Studio", self._about)])
        # A command brings its own view to the front, so that nothing changes out of sight.
        for command in (*parse.pad.commands, parse.plain, *parse.examples):
            command.triggered.connect(partial(self.tabs.setCurrentWidget, parse))
        for command in (imagine.more, imagine.branch, imagine.surprise):
            command.triggered.connect(partial(self.tabs.setCurrentWidget, imagine))
        for command in (chains.run, chains.extend):
            command.triggered.connect(views[1].trigger)

    def _add_menu(self, title: str, *groups: list[QAction]) -> QMenu:
        menu = self.menuBar().addMenu(title)
        for group in groups:
            menu.addSeparator()
            menu.addActions(group)
        return menu

    def _show_view(self, tab: ParseTab | ImagineTab, views: Tabs, index: int) -> None:
        views.setCurrentIndex(index)
        self.tabs.setCurrentWidget(tab)

    def _deliver(self) -> None:
        with self.engine.paused():
            self.engine.deliver()
        self._busy.setVisible(self.engine.busy)

    def _on_view_changed(self) -> None:
        parse, imagine = self.parse_tab, self.imagine_tab
        parsing = self.tabs.currentWidget() is parse
        self.transport.attach(parse.playhead if parsing else imagine.playhead)
        self.status.setVisible(parsing)
        self._edit_menu.clear()
        self._edit_menu.addActions((imagine.pad if imagine.pad.isVisible() else parse.pad).commands)

    def _score(self, character: "Drawing | Type", title: str) -> None:
        self.imagine_tab.score(character, title)
        self.tabs.setCurrentWidget(self.imagine_tab)

    def _parse_concept(self, drawing: Drawing) -> None:
        self.tabs.setCurrentWidget(self.parse_tab)
        self.parse_tab.open(drawing)

    def _choose_weights(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open Weights", filter="Weights (*.safetensors);;All files (*)")
        if path:
            self.load(Path(path))

    def _on_loaded(self, weights: Path | None, loaded: jobs.Loaded) -> None:
        # Qt reads "[*]" in a title as the place for a modified mark, unless it is doubled.
        name = f"{weights.name} \N{EN DASH} ".replace("[*]", "[*][*]") if weights else ""
        self.setWindowTitle(f"{name}GNS Studio")
        self._show_notice("" if loaded.calibrated else _UNCALIBRATED)

    def _on_load_end(self, outcome: Outcome, message: str) -> None:
        self._loading = False
        self._say("")
        if outcome is Outcome.FAILED:
            self._show_notice(message)
        if outcome is not Outcome.CANCELLED:
            self.load_ended.emit()

    def _show_notice(self, text: str) -> None:
        self.notice.setText(text)
        self._banner.setVisible(bool(text))

    def _say(self, text: str) -> None:
        self.status.setText(_LOADING if self._loading else text)

    def _about(self) -> None:
        QMessageBox.about(self, "About GNS Studio", f"GNS Studio {version('gns-studio')}\n\n{_ABOUT}")
