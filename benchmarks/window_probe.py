"""Draw in the real window and time it, for `python -m benchmarks speed`.

Standard input is one JSON object, {"model", "size", "drawings", "long_run"}. Standard output is JSON lines, each
with lists of readings by name: one line for the launch, one for each drawing, and one for the long run of chains.
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from gns_studio.gui.app import open_window, start_qt
from gns_studio.gui.window import MainWindow
from gns_studio.settings import CHAINS, STEPS

_FRAME_MS = 16
_EVERY = 10
"""Every so many drawings, concepts are sampled and chains are run too, so that the gaps cover all kinds of work."""
_SCRUBS = 100
_PASSES = 3
"""Of the event loop, until all is painted: a plot asks for its repaint in one, and gets it in the next."""

Readings: TypeAlias = dict[str, list[float]]


class Probe(QObject):
    """Notes when things are painted. After the launch it keeps the canvas, or the map, repainting at 60 Hz."""

    def __init__(self, window: MainWindow, size: int) -> None:
        super().__init__()
        self._window, self._tab, self._size = window, window.parse_tab, size
        self._frames: list[float] = []
        self._parses_painted: list[float] = []
        self._answers_painted: list[float] = []
        self._steps_painted: list[float] = []
        self._tab.source.canvas.installEventFilter(self)
        self._card, self._last_card = (self._tab.answers.rows[row].cards[0] for row in (0, -1))
        for watched in (self._card, self._last_card, self._tab.chains.player.map):
            watched.installEventFilter(self)
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        for moving in (self._tab.source.canvas, self._tab.chains.player.map):
            self._timer.timeout.connect(moving.update)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            if watched is self._tab.source.canvas:
                self._frames.append(time.time())
            elif watched is self._last_card:
                if self._tab.answers.inventions:
                    _note_when_shown(self._answers_painted)
            elif watched is not self._card:
                self._frames.append(time.time())
                if (run := self._tab.chains.player.run) and run.length and not self._steps_painted:
                    _note_when_shown(self._steps_painted)
            elif self._tab.shown:
                _note_when_shown(self._parses_painted)
        return False

    def launch(self) -> Readings:
        self._wait(self._settled)
        self._timer.start()
        return {"visible": self._frames[:1], "ready": self._parses_painted[:1], "filled": self._answers_painted[:1]}

    def draw(self, paths: list[list[list[float]]], imagine: bool) -> Readings:
        self._tab.new.trigger()
        page = self._tab.source.canvas.page
        for path in paths:
            points = [
                page.topLeft() + QPointF(x, y) * page.width() / self._size for x, y in np.clip(path, 1, self._size - 1)
            ]
            self._mouse(QEvent.Type.MouseButtonPress, points[0])
            for point in points[1:]:
                self._mouse(QEvent.Type.MouseMove, point)
            lifted = time.time()
            self._mouse(QEvent.Type.MouseButtonRelease, points[-1])
        if imagine:
            self._window.imagine_tab.seed.stepUp()
        self._frames, self._parses_painted, self._answers_painted = [lifted], [], []
        self._wait(self._settled)
        return {
            "parses": [painted - lifted for painted in self._parses_painted[:1]],
            "answers": [painted - lifted for painted in self._answers_painted[:1]],
            "frame_gaps": np.diff(self._frames).tolist(),
            "memory": _memory(),
        }

    def run_chains(self, steps: int, scrubs: int = 0) -> Readings:
        """Open the Chains view on the drawing that was parsed last, and then drag the slider about."""
        view, slider, redraws = self._tab.chains, self._window.transport.slider, []
        if self._tab.shown is None:
            return {}
        view.settings.steps.setValue(steps)
        asked = time.time()
        self._frames, self._steps_painted = [asked], []
        self._tab.views.setCurrentWidget(view)
        self._wait(lambda: not self._window.engine.busy and bool(self._steps_painted or view.player.run is None))
        gaps, seconds = np.diff(self._frames).tolist(), time.time() - asked
        for step in np.random.default_rng(0).integers(steps + 1, size=scrubs).tolist():
            start = time.perf_counter()
            slider.setSliderPosition(step)
            for _ in range(_PASSES):
                QApplication.processEvents()
            redraws.append(time.perf_counter() - start)
        self._tab.views.setCurrentIndex(0)
        QApplication.processEvents()
        first = [painted - asked for painted in self._steps_painted[:1]]
        readings = {"first_steps": first, "chain_frame_gaps": gaps, "scrub": redraws, "memory": _memory()}
        return readings if scrubs else readings | {"chain_seconds": [seconds]}

    def _settled(self) -> bool:
        painted = self._tab.shown is None or bool(self._answers_painted)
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
            self._tab.source.canvas, QMouseEvent(kind, point, point, button, held, Qt.KeyboardModifier.NoModifier)
        )


def _note_when_shown(times: list[float]) -> None:
    """A timer fires once this frame has been painted to its end and sent to the screen."""
    QTimer.singleShot(0, lambda: times.append(time.time()))


def _memory() -> list[float]:
    return [psutil.Process().memory_info().rss]


def _give_up(*error: Any) -> None:
    """Qt would go on, and a view that fails to paint would be timed as a fast one."""
    sys.__excepthook__(*error)
    os._exit(1)


def main() -> None:
    request = json.load(sys.stdin)
    sys.excepthook = _give_up
    start_qt()
    window = open_window(request["model"])
    try:
        window.resize(1280, 720)  # On a smaller screen the plots would be scrolled out of view, and never painted.
        probe = Probe(window, request["size"])
        print(json.dumps(probe.launch()), flush=True)
        for index, paths in enumerate(request["drawings"]):
            readings = probe.draw(paths, imagine=index % _EVERY == 0)
            if index % _EVERY == 0:
                readings |= probe.run_chains(STEPS)
            print(json.dumps(readings), flush=True)
        probe.draw(request["drawings"][0], imagine=False)
        print(json.dumps(probe.run_chains(math.ceil(request["long_run"] / CHAINS), _SCRUBS)), flush=True)
    finally:
        window.shut_down(keep_unsaved=False)


if __name__ == "__main__":
    main()
