"""The one transport bar, which plays whichever view is in front."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QWidget

from gns_studio.gui.icons import symbol_icon
from gns_studio.gui.playhead import Playhead
from gns_studio.gui.widgets import action, button, combo, enable_unless, label, rename, row, slider

_SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 16.0)
_SMOOTH_TICKS = 200


class Transport(QWidget):
    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self.commands = {
            "start": action(self, "To the Start", lambda: self._playhead.seek(0), "Home"),
            "leap_back": action(self, "", lambda: self._playhead.leap(-1), "Shift+Left"),
            "back": action(self, "", lambda: self._playhead.step(-1), "Left"),
            "backwards": action(self, "Play Backwards", lambda: self._playhead.play(-1), "Shift+Space"),
            "play": action(self, "Play or Pause", self._toggle, "Space"),
            "forward": action(self, "", lambda: self._playhead.step(1), "Right"),
            "leap": action(self, "", lambda: self._playhead.leap(1), "Shift+Right"),
            "end": action(self, "To the End", lambda: self._playhead.seek(self._playhead.end), "End"),
        }
        self._name_steps("Step", "Stroke")
        self.slider = slider("Place in the replay")
        self.slider.actionTriggered.connect(self._scrub)
        self.caption = label(tip="What is playing, and how far it has got")
        self.caption.setFixedWidth(self.fontMetrics().horizontalAdvance("Completion 24: stroke 10, choice 100 of 100"))
        self._speed = combo("Replay speed", choices=[f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in _SPEEDS])
        self._speed.setCurrentIndex(_SPEEDS.index(1.0))
        self._speed.currentIndexChanged.connect(self._set_speed)

        buttons = row(*map(button, self.commands.values()), spacing=3)
        self.setLayout(row(buttons, (self.slider, 1), row(self.caption, self._speed, spacing=3), spacing=9))
        self.setContentsMargins(10, 0, 10, 0)
        self._paint_icons()
        playhead.changed.connect(self._show)

    def attach(self, playhead: Playhead) -> None:
        if playhead is not self._playhead:
            self._playhead.changed.disconnect(self._show)
            self._playhead.pause()
            self._playhead = playhead
            self._set_speed()
            playhead.changed.connect(self._show)
            self._show()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._paint_icons()

    def _paint_icons(self) -> None:
        for name, command in self.commands.items():
            command.setIcon(symbol_icon(name, self.palette()))
        self._shows_pause = False
        self._show()

    def _name_steps(self, step: str, leap: str) -> None:
        self._names = (step, leap)
        for back, forward, name in (("back", "forward", step), ("leap_back", "leap", leap)):
            rename(self.commands[back], f"Previous {name}")
            rename(self.commands[forward], f"Next {name}")

    def _set_speed(self) -> None:
        self._playhead.speed = _SPEEDS[self._speed.currentIndex()]

    def _toggle(self) -> None:
        self._playhead.pause() if self._playhead.playing else self._playhead.play()

    def _scrub(self) -> None:
        self._playhead.seek(self.slider.sliderPosition() * self._playhead.end / max(self.slider.maximum(), 1))

    def _show(self) -> None:
        playhead, timeline = self._playhead, self._playhead.timeline
        enable_unless("There is nothing to replay here." * (timeline is None), self.slider, *self.commands.values())
        if self._shows_pause != playhead.playing:
            self._shows_pause = playhead.playing
            self.commands["play"].setIcon(symbol_icon("pause" if playhead.playing else "play", self.palette()))
        if timeline is None:
            self.slider.setValue(0)
            self.caption.setText("Nothing to replay")
            return
        if self._names != (timeline.step_name, timeline.leap_name):
            self._name_steps(timeline.step_name, timeline.leap_name)
        ticks = _SMOOTH_TICKS if timeline.smooth else int(timeline.end)
        self.slider.setMaximum(ticks)
        self.slider.setPageStep(max(ticks // 10, 1))
        self.slider.setValue(round(ticks * playhead.position / (timeline.end or 1)))
        self.caption.setText(timeline.caption(playhead.position))
