"""The one transport bar, which plays whichever replay is in front."""

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSlider, QWidget

from gns_studio.gui.icons import symbol_icon
from gns_studio.gui.replay import Replay
from gns_studio.gui.widgets import action, button, described, label

_SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)
_TICKS = 200


class Transport(QWidget):
    def __init__(self, replay: Replay) -> None:
        super().__init__()
        self._replay = replay
        self.commands = {
            "start": action(self, "To the Start", lambda: self._replay.seek(0), "Home"),
            "back": action(self, "Back One Stroke", lambda: self._replay.step(-1), ","),
            "play": action(self, "Play or Pause", self._toggle, "Space"),
            "forward": action(self, "Forward One Stroke", lambda: self._replay.step(1), "."),
            "end": action(self, "To the End", lambda: self._replay.seek(self._replay.duration), "End"),
        }
        self.slider = described(QSlider(Qt.Orientation.Horizontal), "Place in the replay")
        self.slider.setMaximum(_TICKS)
        self.slider.actionTriggered.connect(self._scrub)
        self.caption = label(tip="What is playing, and how far the pen has got")
        self.caption.setMinimumWidth(self.fontMetrics().horizontalAdvance("Concept 100: stroke 10 of 10"))
        self._speed = described(QComboBox(), "Replay speed")
        self._speed.addItems([f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in _SPEEDS])
        self._speed.setCurrentIndex(_SPEEDS.index(1.0))
        self._speed.currentIndexChanged.connect(lambda index: self._replay.set_speed(_SPEEDS[index]))

        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for command in self.commands.values():
            layout.addWidget(button(command))
        layout.addWidget(self.slider, 1)
        layout.addWidget(self.caption)
        layout.addWidget(self._speed)
        self._paint_icons()
        replay.changed.connect(self._show)

    def attach(self, replay: Replay) -> None:
        self._replay.changed.disconnect(self._show)
        self._replay.seek(self._replay.moment)
        self._replay = replay
        replay.set_speed(_SPEEDS[self._speed.currentIndex()])
        replay.changed.connect(self._show)
        self._show()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._paint_icons()

    def _paint_icons(self) -> None:
        for name, command in self.commands.items():
            command.setIcon(symbol_icon(name, self.palette()))
        self._play_icons = [symbol_icon(name, self.palette()) for name in ("play", "pause")]
        self._show()

    def _toggle(self) -> None:
        if self._replay.playing:
            self._replay.seek(self._replay.moment)
        else:
            self._replay.play()

    def _scrub(self) -> None:
        self._replay.seek(self.slider.sliderPosition() / _TICKS * self._replay.duration)

    def _show(self) -> None:
        replay = self._replay
        self.slider.setEnabled(replay.picture is not None)
        for command in self.commands.values():
            command.setEnabled(replay.picture is not None)
        self.commands["play"].setIcon(self._play_icons[replay.playing])
        if replay.picture is None:
            self.slider.setValue(0)
            self.caption.setText("Nothing to replay")
            return
        ends = replay.picture.stroke_ends
        self.slider.setValue(round(_TICKS * replay.moment / replay.duration))
        self.caption.setText(f"{replay.title}: stroke {np.searchsorted(ends[:-1], replay.moment) + 1} of {len(ends)}")
