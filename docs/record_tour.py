"""Record the README's animation from the real window: `xvfb-run -s "-screen 0 1280x720x24" python docs/record_tour.py`.

It draws a built-in example twice with the mouse. Waits for the model are cut out, so it shows nothing of speed.
An argument names a file to write in place of `tour.gif`.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gns_studio.core.geometry import FRAME
from gns_studio.gui.app import open_window, start_qt
from gns_studio.gui.canvas import Canvas
from gns_studio.gui.parse.answers_view import ANOTHER, INVENTED, PARTS, SAME
from gns_studio.gui.transport import Playhead
from gns_studio.gui.window import MainWindow
from gns_studio.io.examples import example_drawings

_SIZE, _CHARACTER = (960, 540), "Crossed loop"
_LEFT = Qt.MouseButton.LeftButton


class Tour:
    def __init__(self, window: MainWindow) -> None:
        self.window = window
        self.frames: list[Image.Image] = []
        self.durations: list[int] = []

    def settle(self) -> None:
        quiet = 0
        while quiet < 20:
            QApplication.processEvents()
            quiet = 0 if self.window.engine.busy else quiet + 1
            time.sleep(0.01)

    def shoot(self, milliseconds: int) -> None:
        QApplication.processEvents()
        frame = ImageQt.fromqpixmap(self.window.grab()).convert("RGB")
        self.frames.append(frame.resize(_SIZE, Image.Resampling.LANCZOS))
        self.durations.append(milliseconds)

    def draw(self, canvas: Canvas, name: str, slant: float = 0.0) -> None:
        for upright in example_drawings()[name].paths:
            path = upright - slant * (upright[:, 1:] - FRAME.centre) * (1, 0.5)
            page = canvas.page
            points = [
                QPoint(*xy) for xy in (path * page.width() / FRAME.size + (page.x(), page.y())).astype(int).tolist()
            ]
            QTest.mousePress(canvas, _LEFT, pos=points[0])
            for index, point in enumerate(points):
                QTest.mouseMove(canvas, point)
                if index % 6 == 5:
                    self.shoot(60)
            QTest.mouseRelease(canvas, _LEFT, pos=points[-1])
            self.settle()
            self.shoot(400)

    def play(self, playhead: Playhead, places: np.ndarray, milliseconds: int) -> None:
        playhead.pause()
        for place in places:
            playhead.seek(place)
            self.shoot(milliseconds)
        self.shoot(900)

    def ask(self, question: int) -> None:
        """Open the view behind an answer."""
        self.window.parse_tab.answers.commands[question].trigger()
        self.settle()

    def go_back(self) -> None:
        self.window.tabs.setCurrentIndex(0)
        self.window.parse_tab.views.setCurrentIndex(0)
        self.settle()
        self.shoot(700)

    def record(self) -> None:
        window = self.window
        parse, imagine, classify = window.parse_tab, window.imagine_tab, window.classify_tab
        self.settle()
        parse.new.trigger()
        self.draw(parse.source.canvas, _CHARACTER)
        self.shoot(3000)
        parse.new.trigger()
        self.draw(parse.source.canvas, _CHARACTER, slant=0.3)
        self.shoot(3000)
        self.ask(PARTS)
        self.play(parse.playhead, np.geomspace(1, parse.playhead.end, 10).round(), 450)
        self.go_back()
        self.ask(ANOTHER)
        self.play(parse.playhead, np.linspace(0, parse.playhead.end, 14), 80)
        self.go_back()
        self.ask(SAME)
        self.play(classify.playhead, np.linspace(0, classify.playhead.end, 10), 100)
        self.go_back()
        self.ask(INVENTED)
        self.play(imagine.playhead, np.arange(0, imagine.playhead.end + 1, 2), 220)

    def save(self, path: Path) -> None:
        """One palette serves every frame, so that what has not changed is not stored again."""
        sample = Image.fromarray(np.vstack([np.asarray(frame) for frame in self.frames[::8]]))
        palette = sample.quantize(255, Image.Quantize.FASTOCTREE)
        first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self.frames)
        first.save(path, save_all=True, append_images=rest, duration=self.durations, loop=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}
        application = start_qt()
        tour = Tour(open_window(None))
        try:
            tour.record()
        finally:
            tour.window.shut_down(keep_unsaved=False)
    tour.save(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("tour.gif"))
