"""The main window: it holds the tabs and the engine, and connects them."""

from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWidgets import (
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QMainWindow,
    QMessageBox,
    QProgressBar,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from gns_studio.gui import jobs
from gns_studio.gui.engine import Engine, Job, Lane, Outcome
from gns_studio.gui.imagine_tab import ImagineTab
from gns_studio.gui.parse_tab import ParseTab
from gns_studio.gui.transport import Transport
from gns_studio.gui.widgets import action, button, described, label
from gns_studio.ink.drawing import Drawing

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
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.parse_tab, "Parse")
        self.tabs.addTab(self.imagine_tab, "Imagine")
        self.transport = Transport(self.parse_tab.replay)
        self._open = action(self, "&Open Weights…", self._choose_weights, QKeySequence.StandardKey.Open)
        self.notice, self.status = label(), label()
        self._banner = QFrame(frameShape=QFrame.Shape.StyledPanel)
        self._banner.hide()
        self._busy = described(QProgressBar(maximum=0, textVisible=False), "The model is working")
        self._busy.setFixedSize(90, 10)
        self._lay_out()
        self._add_menus()

        self.tabs.currentChanged.connect(self._on_tab_changed)
        self.parse_tab.status.connect(self._say)
        self.imagine_tab.sent.connect(self._parse_concept)
        self._timer = QTimer(self, interval=_DELIVERY_MS)
        self._timer.timeout.connect(self._deliver)
        self._timer.start()
        self._on_tab_changed()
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

    def closeEvent(self, event: QCloseEvent) -> None:
        """The order matters: nothing may be delivered to a widget once Qt starts to destroy them."""
        self.hide()
        self._timer.stop()
        self.engine.close()
        super().closeEvent(event)

    def _lay_out(self) -> None:
        self.notice.setWordWrap(True)
        banner = QHBoxLayout(self._banner)
        banner.addWidget(self.notice, 1)
        banner.addWidget(button(self._open))
        transport = QHBoxLayout()
        transport.setContentsMargins(10, 0, 10, 0)
        transport.addWidget(self.transport)
        page = QWidget()
        self.setCentralWidget(page)
        layout = QVBoxLayout(page)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        layout.addWidget(self._banner)
        layout.addWidget(self.tabs, 1)
        layout.addLayout(transport)
        self.status.setMinimumWidth(1)
        self.status.setIndent(8)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().addPermanentWidget(self._busy)

    def _add_menus(self) -> None:
        parse, imagine = self.parse_tab, self.imagine_tab
        views = [
            action(
                self,
                f"&{self.tabs.tabText(index)}",
                partial(self.tabs.setCurrentIndex, index),
                f"Ctrl+{index + 1}",
            )
            for index in range(self.tabs.count())
        ]
        menus = {
            "&File": [self._open, action(self, "&Quit", self.close, "Ctrl+Q")],
            "&Edit": [parse.undo, parse.redo, parse.clear],
            "&View": [*views, imagine.order],
            "&Model": [parse.plain, imagine.more, imagine.send],
            "&Replay": list(self.transport.commands.values()),
            "E&xamples": list(parse.examples),
            "&Help": [action(self, "&About GNS Studio", self._about)],
        }
        for title, commands in menus.items():
            self.menuBar().addMenu(title).addActions(commands)
        # A command brings its own tab to the front, so that nothing changes out of sight.
        for command in (parse.undo, parse.redo, parse.clear, parse.plain, *parse.examples):
            command.triggered.connect(views[0].trigger)
        imagine.more.triggered.connect(views[1].trigger)

    def _deliver(self) -> None:
        self.engine.deliver()
        self._busy.setVisible(self.engine.busy)

    def _on_tab_changed(self) -> None:
        tab = self.tabs.currentWidget()
        assert isinstance(tab, ParseTab | ImagineTab)
        self.transport.attach(tab.replay)
        self.status.setVisible(tab is self.parse_tab)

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
