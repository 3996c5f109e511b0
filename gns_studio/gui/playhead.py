"""A place in something recorded. Each view has its own, and the transport bar drives the one in front."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

_FRAME_MS = 16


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
