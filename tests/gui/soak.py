"""Seeded random actions on the real window: `python -m tests.gui.soak [ACTIONS] [SEED]`.

The seed fixes the choices. What they fall on also depends on how far the engine has got. Work may leave the session
only by a step that Undo takes back, or after a save or Discard; and what is saved must read back the same.
"""

import faulthandler
import gc
import logging
import os
import random
import re
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import psutil
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QTabWidget,
)

from gns_studio.errors import DataError
from gns_studio.gui.canvas import Canvas
from gns_studio.gui.collect.booth import Booth
from gns_studio.gui.painting import Sheet
from gns_studio.gui.preferences import remember
from gns_studio.io.sessions.storage import read_session, write_session
from tests.sessions import assert_same
from tests.support import CROSS, LOLLIPOP, TEE, png, write_omniglot

LEFT = Qt.MouseButton.LeftButton
AVOIDED = re.compile("Quit|Experiment|Train$|Resume$|Calibrate|Download|About|Manual|Full Screen")
"""These end the run, or start other programs or a download."""
WEIGHTS = {
    "draw": 14,
    "switch": 14,
    "command": 24,
    "click": 12,
    "scrub": 9,
    "choose": 4,
    "undo": 7,
    "redo": 3,
    "cancel": 3,
    "bring": 3,
    "save": 2,
    "reopen": 1,
    "wait": 4,
    "collect": 1,
    "compare": 1,
}
CHECKS = 10


class Soak:
    def __init__(self, window, folder, seed):
        self.window, self.folder, self.rng = window, folder, random.Random(seed)
        self.done, self.trail = Counter(), []
        for name, paths in (("tee", TEE), ("cross", CROSS), ("lollipop", LOLLIPOP), ("blank", [])):
            (folder / f"{name}.png").write_bytes(png(paths))
        write_omniglot(folder, "background", ["Alpha", "Greek"])
        remember("omniglot", str(folder))
        self.edits, self.at_risk, self.discarded = window.document.edits, False, False
        window.document.watch(self.check_losses)
        window.files.status.connect(self.follow_saves)

    def follow_saves(self, news):
        """A save can end, and the session give way to another, within one pass of the event loop."""
        if news.startswith("Saving "):
            self.being_saved = self.window.document.edits
        elif news.startswith("Saved "):
            self.at_risk = self.window.document.edits != self.being_saved

    def check_losses(self, event):
        document = self.window.document
        if event.reset:
            assert self.discarded or not self.at_risk, "Unsaved work was dropped without a question."
        elif not all(map(document.is_unasked, event.removed)):
            assert document.edits > self.edits, "An item went by no step that can be undone."
        self.edits = document.edits

    def compare(self):
        items, shown = self.window.document.snapshot()
        write_session(self.folder / "compared.hdf5", items, shown)
        assert_same(read_session(self.folder / "compared.hdf5").items, items)

    def collect(self):
        self.window.collect.trigger()
        briefing = self.dialog()
        briefing.code.setText(self.rng.choice("PQ"))
        briefing.prompts.setPlainText(f"one\ntwo\n{self.folder / 'tee.png'}")

    def act(self, name=None):
        if name is None:
            (name,) = self.rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
        self.trail.append(f"{name} {getattr(self, name)() or ''}")
        self.done[name] += 1
        self.pause(self.rng.choice((0, 0, 0.01, 0.03, 0.1)))
        while dialog := self.dialog():
            self.answer(dialog)
            self.pause(0)

    def pause(self, seconds):
        """QTest.qWait holds the GIL, so the engine would stand still."""
        end = time.monotonic() + seconds
        while True:
            self.at_risk = self.window.files.unsaved
            QApplication.processEvents()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if time.monotonic() >= end:
                return
            time.sleep(0.004)

    def settle(self):
        self.cancel()
        end = time.monotonic() + 180
        while self.window.engine.busy or self.window.files.writer.busy or self.dialog():
            assert time.monotonic() < end, f"It never came to rest after {self.trail[-10:]}"
            self.act("wait")

    def dialog(self):
        return next((each for each in reversed(self.window.findChildren(QDialog)) if each.isVisible()), None)

    def answer(self, dialog):
        if isinstance(dialog, QMessageBox):
            choice, self.at_risk = self.rng.choice(dialog.buttons()), self.window.files.unsaved
            self.discarded = choice.text() == "Discard"
            choice.click()
            self.discarded = False
        elif isinstance(dialog, Booth) and dialog.canvas.isVisible() and self.rng.random() < 0.85:
            self.rng.choice([partial(self.drag, dialog.canvas, 2), dialog.next.click, dialog.again.click])()
        elif isinstance(dialog, QFileDialog) and dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            dialog.findChild(QAbstractItemView, "listView").clearSelection()  # As typing would.
            dialog.findChild(QLineEdit).setText(str(self.folder / f"file {len(self.trail)} {time.monotonic_ns()}"))
            dialog.accept()
        else:
            dialog.reject() if isinstance(dialog, QFileDialog) or self.rng.random() < 0.3 else dialog.accept()

    def any(self, *kinds):
        found = [each for kind in kinds for each in self.window.findChildren(kind)]
        found = [each for each in found if each.isVisible() and each.isEnabled()]
        return self.rng.choice(found) if found else None

    def point(self, widget):
        return QPoint(self.rng.randrange(max(widget.width(), 1)), self.rng.randrange(max(widget.height(), 1)))

    def drag(self, widget, points):
        QTest.mousePress(widget, LEFT, pos=(at := self.point(widget)))
        for _ in range(points):
            QTest.mouseMove(widget, at := self.point(widget))
        QTest.mouseRelease(widget, LEFT, pos=at)

    def commands(self):
        found = (each for menu in self.window.menuBar().findChildren(QMenu) for each in menu.actions())
        usable = (each for each in found if each.isEnabled() and each.text() and not each.menu())
        return [each for each in usable if not AVOIDED.search(plain(each))]

    def draw(self):
        if not self.any(Canvas):
            self.window.tabs.setCurrentIndex(0)
            self.window.parse_tab.views.setCurrentIndex(0)
        if canvas := self.any(Canvas):
            self.drag(canvas, self.rng.randrange(4))

    def switch(self):
        tabs = self.any(QTabWidget)
        tabs.setCurrentIndex(self.rng.choice([index for index in range(tabs.count()) if tabs.isTabVisible(index)]))
        return tabs.tabText(tabs.currentIndex())

    def command(self):
        command = self.rng.choice(self.commands())
        name = plain(command)
        command.trigger()
        return name

    def click(self):
        widget = self.any(QAbstractItemView, Sheet, QAbstractButton)
        if isinstance(widget, QAbstractItemView):
            QTest.mouseClick(widget.viewport(), LEFT, pos=self.point(widget.viewport()))
        elif isinstance(widget, Sheet):
            self.drag(widget, self.rng.randrange(2))
        elif self.is_plain(widget):
            widget.click()
        return widget.accessibleName()

    def is_plain(self, button):
        """A button with a menu would wait for a choice."""
        command = getattr(button, "defaultAction", lambda: None)()
        words = plain(command or button)
        return not (AVOIDED.search(words) or words == "Run" or getattr(button, "menu", lambda: None)())

    def scrub(self):
        if slider := self.any(QAbstractSlider):
            slider.setSliderPosition(self.rng.randint(slider.minimum(), slider.maximum()))
            return slider.accessibleName()
        return None

    def choose(self):
        if (box := self.any(QComboBox)) and box.count():
            box.setCurrentIndex(index := self.rng.randrange(box.count()))
            box.activated.emit(index)
            return box.accessibleName()
        return None

    def undo(self):
        self.window.side.undo.trigger()

    def redo(self):
        self.window.side.redo.trigger()

    def cancel(self):
        for command in self.commands():
            if plain(command).startswith(("Cancel", "Stop")):
                command.trigger()

    def bring(self):
        self.window.intake.take(self.rng.sample(sorted(self.folder.glob("*.png"))[-4:], self.rng.randint(1, 3)))

    def save(self):
        self.window.files.save.trigger()

    def reopen(self):
        if sessions := sorted(self.folder.glob("*.h5")):
            self.window.files.open(self.rng.choice(sessions))

    def wait(self):
        self.pause(0.2)

    def resident(self):
        """In MB, with an empty session, so that what is left is not the user's work."""
        self.settle()
        self.at_risk = False
        self.window.files._start_afresh()
        self.settle()
        gc.collect()
        return psutil.Process().memory_info().rss / 1e6


def plain(command):
    return command.text().replace("&", "")


@contextmanager
def faults():
    """Exceptions in slots, in threads and in jobs. Nothing may reach the network."""
    found = []

    def keep(error):
        found.append("".join(traceback.format_exception(error)))

    handler = logging.Handler(logging.ERROR)
    handler.emit = lambda record: found.append(handler.format(record))
    logging.getLogger("gns_studio").addHandler(handler)
    try:
        with (
            patch("sys.excepthook", lambda _, error, __: keep(error)),
            patch("threading.excepthook", lambda raised: keep(raised.exc_value)),
            patch("gns_studio.domains.characters.download.download", side_effect=DataError("There is no network.")),
        ):
            yield found
    finally:
        logging.getLogger("gns_studio").removeHandler(handler)


def main(actions=2000, seed=0):
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as home, faults() as found:
        os.environ |= {"XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}
        from gns_studio.gui.app import open_window, start_qt

        application = start_qt()
        soak, memory = Soak(open_window(None), Path(home), seed), []
        for count in range(1, actions + 1):
            known = len(found)
            soak.act()
            if found[known:]:
                print(f"After {soak.trail[-8:]}:\n{found[known]}", flush=True)
            if count % (actions // CHECKS) == 0:
                memory.append(soak.resident())
                print(f"{count} actions: {memory[-1]:.0f} MB, {len(application.allWidgets())} widgets", flush=True)
        soak.window.shut_down(keep_unsaved=False)
    left = [thread.name for thread in threading.enumerate()[1:]] + [each.name() for each in psutil.Process().children()]
    growth = memory[-1] / memory[CHECKS // 2 - 1] - 1
    print(
        f"{dict(soak.done)}\nExceptions: {len(found)}. Left running: {left}. Memory in the second half: {growth:+.1%}"
    )
    return bool(found or left or growth > 0.05)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
