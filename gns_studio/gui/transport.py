"""A place in something recorded. Each view has its own, and the one transport bar plays that of the view in front."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QElapsedTimer, QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from gns_studio.gui.icons import symbol_icon
from gns_studio.gui.widgets import action, button, combo, enable_unless, label, rename, row, slider

_FRAME_MS = 16
_SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 16.0, 64.0)
_SMOOTH_TICKS = 200


@dataclass(frozen=True, eq=False)
class Timeline:
    """Positions run from 0 to `end`. Stepping always stops at both, besides the stops listed."""

    end: float
    steps: np.ndarray
    step_name: str
    leaps: np.ndarray
    """Fewer stops, further apart."""
    leap_name: str
    pace: float
    """Steps a second; or for a smooth timeline, units of position."""
    caption: Callable[[float], str]
    smooth: bool = False

    @classmethod
    def of_strokes(cls, title: str, ends: np.ndarray, step: float, pace: float) -> "Timeline":
        """A smooth one, in which each stroke is complete at its end."""

        def caption(moment: float) -> str:
            return f"{title}: stroke {np.searchsorted(ends[:-1], moment) + 1} of {len(ends)}"

        steps = np.union1d(np.arange(0, ends[-1], step), ends)
        return cls(ends[-1], steps, "Moment", ends, "Stroke", pace, caption, smooth=True)


class Playhead(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.timeline: Timeline | None = None
        self.position = 0.0
        self.speed = 1.0
        self._direction, self._owed = 1, 0.0
        self._clock = QElapsedTimer()
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def end(self) -> float:
        return self.timeline.end if self.timeline else 0.0

    def load(self, timeline: Timeline | None, position: float = 0.0) -> None:
        self.timeline = timeline
        self.seek(position)

    def update(self, timeline: Timeline) -> None:
        """Keep the place, and go on playing, in a recording that has grown."""
        self.timeline = timeline
        self.changed.emit()

    def seek(self, position: float) -> None:
        """Pause there."""
        self._timer.stop()
        self._move(position)

    def pause(self) -> None:
        self.seek(self.position)

    def play(self, direction: int = 1) -> None:
        """From here, or from the other end if there is no further to go."""
        if self.timeline:
            first, last = (0.0, self.end)[::direction]
            self._direction, self._owed = direction, 0.0
            self._clock.start()
            self._timer.start()
            self._move(first if self.position == last else self.position)

    def step(self, direction: int) -> None:
        if self.timeline:
            self.seek(self.stop_after(self.timeline.steps, direction))

    def leap(self, direction: int) -> None:
        if self.timeline:
            self.seek(self.stop_after(self.timeline.leaps, direction))

    def stop_after(self, stops: np.ndarray, count: int) -> float:
        """The position so many of these stops ahead, or behind if `count` is negative."""
        index = int(np.searchsorted(stops, self.position, "right" if count > 0 else "left")) + count - (count > 0)
        return 0.0 if index < 0 else self.end if index >= len(stops) else float(stops[index])

    def _tick(self) -> None:
        assert self.timeline
        self._owed += self._clock.restart() / 1000 * self.timeline.pace * self.speed
        if self.timeline.smooth:
            position, self._owed = self.position + self._direction * self._owed, 0.0
        else:
            count, self._owed = divmod(self._owed, 1)
            if not count:
                return
            position = self.stop_after(self.timeline.steps, self._direction * int(count))
        if not 0 < position < self.end and self._direction * (position - self.end / 2) >= 0:
            self._timer.stop()
        self._move(position)

    def _move(self, position: float) -> None:
        self.position = min(max(float(position), 0.0), self.end)
        self.changed.emit()


class Transport(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._playhead = self._idle = Playhead(self)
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
        self._idle.changed.connect(self._show)

    def attach(self, playhead: Playhead | None) -> None:
        """A view that has nothing to play has no bar."""
        self.setHidden(playhead is None)
        if (playhead := playhead or self._idle) is not self._playhead:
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
