"""Start Qt and open the window."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

if sys.platform == "win32":  # There, torch's libraries can fail to load after Qt's.
    import torch  # noqa: F401

from PySide6.QtCore import QMessageLogContext, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QFontInfo, QIcon
from PySide6.QtWidgets import QApplication

from gns_studio.gui.window import MainWindow
from gns_studio.paths import RESOURCES
from gns_studio.system import libraries_advice

_COLLECTIONS_MS = {1: 500, 2: 30_000}
"""By the oldest generation collected. A full collection takes two frames."""


def run(weights: Path | str | None = None, paths: Sequence[Path] = ()) -> int:
    application = start_qt()
    window = open_window(weights, paths)
    window.autosaving.offer()
    # A handler runs between any two lines, where closing could wait for a lock that this thread holds.
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: QTimer.singleShot(0, lambda: application.exit()))
    try:
        return application.exec()
    finally:
        window.shut_down()


def start_qt() -> QApplication:
    """Where Qt cannot reach a display it aborts, which nothing can catch. Say what to do and exit instead."""
    complaints: list[str] = []

    def on_message(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        complaints.append(message)
        if kind == QtMsgType.QtFatalMsg:
            print(f"Error: {_advice(complaints)}", file=sys.stderr, flush=True)
            os._exit(1)

    previous = qInstallMessageHandler(on_message)
    application = QApplication(["gns-studio"])
    qInstallMessageHandler(previous)
    application.setApplicationName("GNS Studio")
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    return application


def describe_screen() -> str:
    """For `doctor`. Like `start_qt`, it exits with a sentence and its remedy if the window could not be used."""
    application = start_qt()
    platform, size = application.platformName(), application.primaryScreen().size()
    if platform in ("offscreen", "minimal"):
        sys.exit(f"Error: Qt's platform is {platform}, which shows nothing. Unset QT_QPA_PLATFORM.")
    if not QFontInfo(application.font()).family():
        sys.exit("Error: Qt finds no fonts. On Debian or Ubuntu: sudo apt-get install fonts-dejavu-core")
    return f"{size.width()}x{size.height()}, through {platform}"


def open_window(weights: Path | str | None, paths: Sequence[Path] = ()) -> MainWindow:
    # The window's thread asks for the GIL many times a frame, and by default would wait 5 ms for it each time.
    # Windows waits in whole milliseconds, and would spin on less.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0005)
    window = MainWindow(weights, paths)
    _collect_garbage_on_this_thread(window)
    window.show()
    return window


def _collect_garbage_on_this_thread(window: MainWindow) -> None:
    """Python collects on whichever thread allocates, and a widget freed on the worker brings Qt down."""
    gc.disable()
    for generation, interval in _COLLECTIONS_MS.items():
        timer = QTimer(window, interval=interval)
        timer.timeout.connect(partial(gc.collect, generation))
        timer.start()
    window.load_ended.connect(_freeze_survivors, Qt.ConnectionType.SingleShotConnection)


def _freeze_survivors() -> None:
    """The modules just imported hold most of the objects, and live for ever. Walking them would drop frames.

    Only once: what is frozen is never collected, and at a later load it would include the user's work.
    """
    gc.collect(1)
    gc.freeze()


def _advice(complaints: list[str]) -> str:
    headless = sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    if headless or any("could not connect to display" in complaint for complaint in complaints):
        return (
            "There is no display to open the window on. Run GNS Studio from a desktop, or connect with `ssh -X`. "
            "The other commands need no display."
        )
    return f"Qt cannot open the window ({complaints[0].splitlines()[0]}). {libraries_advice()}"
