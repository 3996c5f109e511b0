"""Draw in the real window and time it, for `gns-studio evaluate speed`.

Standard input is one JSON object, {"weights", "drawings"}. Standard output is a JSON line about the launch, and
then one for each drawing.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from gns_studio.gui.app import open_window, start_qt
from gns_studio.gui.window import MainWindow
from gns_studio.ink.geometry import SIZE

_FRAME_MS = 16
_IMAGINE_EVERY = 10
"""Every so many drawings a new grid of concepts is asked for too, so that the gaps cover sampling."""


class Probe(QObject):
    """Keeps the canvas repainting at 60 Hz, as a moving pen does, and notes when things are painted."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__()
        self._window, self._tab = window, window.parse_tab
        self._frames: list[float] = []
        self._parses_painted: dict[bool, float] = {}
        self._tab.pad.canvas.installEventFilter(self)
        self._tab.cards[1].installEventFilter(self)
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tab.pad.canvas.update)
        self._timer.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            if watched is self._tab.pad.canvas:
                self._frames.append(time.time())
            elif self._tab.shown:
                # A timer fires once this frame has been painted to its end and sent to the screen.
                refined = self._tab.shown.result.refined
                QTimer.singleShot(0, lambda: self._parses_painted.setdefault(refined, time.time()))
        return False

    def launch(self) -> dict[str, Any]:
        self._wait(self._settled)
        return {"visible": self._frames[0], "ready": self._parses_painted.get(True, time.time())}

    def draw(self, paths: list[list[list[float]]], imagine: bool) -> dict[str, Any]:
        self._tab.pad.clear.trigger()
        page = self._tab.pad.canvas.page
        for path in paths:
            points = [page.topLeft() + QPointF(x, y) * page.width() / SIZE for x, y in np.clip(path, 1, SIZE - 1)]
            self._mouse(QEvent.Type.MouseButtonPress, points[0])
            for point in points[1:]:
                self._mouse(QEvent.Type.MouseMove, point)
            lifted = time.time()
            self._mouse(QEvent.Type.MouseButtonRelease, points[-1])
        if imagine:
            self._window.imagine_tab.seed.stepUp()
        self._frames, self._parses_painted = [lifted], {}
        self._wait(self._settled)
        waits = {refined: painted - lifted for refined, painted in self._parses_painted.items()}
        return {
            "first_parse": min(waits.values(), default=None),
            "refined_parses": waits.get(True),
            "frame_gaps": np.diff(self._frames).tolist(),
            "memory": psutil.Process().memory_info().rss,
        }

    def _settled(self) -> bool:
        painted = self._tab.shown is None or True in self._parses_painted
        return bool(self._frames) and painted and not self._window.engine.busy

    def _wait(self, condition: Callable[[], bool]) -> None:
        while not condition():
            if not self._window.isVisible():
                sys.exit("The window was closed.")
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def _mouse(self, kind: QEvent.Type, point: QPointF) -> None:
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        button = none if kind == QEvent.Type.MouseMove else left
        held = none if kind == QEvent.Type.MouseButtonRelease else left
        QApplication.sendEvent(
            self._tab.pad.canvas, QMouseEvent(kind, point, point, button, held, Qt.KeyboardModifier.NoModifier)
        )


def main() -> None:
    request = json.load(sys.stdin)
    start_qt()
    window = open_window(request["weights"] and Path(request["weights"]))
    try:
        probe = Probe(window)
        print(json.dumps(probe.launch()), flush=True)
        for index, paths in enumerate(request["drawings"]):
            print(json.dumps(probe.draw(paths, imagine=index % _IMAGINE_EVERY == 0)), flush=True)
    finally:
        window.close()


if __name__ == "__main__":
    main()
