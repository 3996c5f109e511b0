"""Put trials to the player, and time the answers."""

import time
from datetime import datetime

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPaintEvent

from gns_studio.api.games.trials import EPISODES, OFFICIAL, Response, Trial
from gns_studio.gui.lab.games.board import COLUMNS, Board

BLANK_MS = 500
"""Before every trial. It also keeps a double click from answering two."""
_Key = Qt.Key
_SIDES = {_Key.Key_F: 0, _Key.Key_Left: 0, _Key.Key_J: 1, _Key.Key_Right: 1}
_CAPTIONS = ("F or \N{LEFTWARDS ARROW}", "J or \N{RIGHTWARDS ARROW}")
_MOVES = {_Key.Key_Left: -1, _Key.Key_Right: 1, _Key.Key_Up: -COLUMNS, _Key.Key_Down: COLUMNS}
_ACCEPT = (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Space)
_COMMAND = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
_QUESTIONS = {
    "exemplars": "Nine people drew the top character, and a machine drew it nine times. Which grid is the machine's?",
    "alphabet": "One grid has other characters of the top alphabet, and a machine made up the other. "
    "Which is the machine's?",
    "free": "One grid has characters of real alphabets, and a machine made up the other. Which is the machine's?",
    **dict.fromkeys((OFFICIAL, EPISODES), "Which is another drawing of the character on the left?"),
}


class Play(Board):
    answered = Signal(object, object)
    """A `Trial` and its `Response`."""
    ready = Signal()
    """For the next trial."""
    stopped = Signal()
    said = Signal(str)

    def __init__(self) -> None:
        super().__init__("Trial")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.blank = QTimer(self, singleShot=True, interval=BLANK_MS, timerType=Qt.TimerType.PreciseTimer)
        self.blank.timeout.connect(self._reveal)
        self._trial: Trial | None = None
        self._onset: float | None = None
        self._feedback = self._after_break = False

    @property
    def asking(self) -> bool:
        return self._onset is not None and not self.marks

    def ask(self, trial: Trial, feedback: bool, after_break: bool) -> None:
        self.clear()
        self._trial, self._feedback, self._after_break = trial, feedback, after_break
        self.blank.start()

    def clear(self) -> None:
        self.blank.stop()
        self._trial = self._onset = None
        self.present()
        self.said.emit("")

    def event(self, event: QEvent) -> bool:
        """The window has commands on bare keys, and a player's stray finger must not set one off."""
        bare = isinstance(event, QKeyEvent) and not event.modifiers() & _COMMAND
        if bare and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._onset is None and self.options:
            self._onset = time.perf_counter()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """A menu, a dialog or another window is a break too."""
        self._after_break |= self.asking

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, count = event.key(), len(self.options)
        if event.modifiers() & _COMMAND:
            super().keyPressEvent(event)
        elif self.asking and count != 2 and key in _MOVES:
            moved = 0 if self.lit is None else self.lit + _MOVES[_Key(key)]
            self._light(moved if 0 <= moved < count else self.lit)
        elif event.isAutoRepeat():
            pass  # A key that is held down would answer trial after trial.
        elif key == _Key.Key_Escape:
            self.stopped.emit()
        elif self.marks and key in _ACCEPT:
            self.ready.emit()
        elif self.asking and count == 2 and key in _SIDES:
            self._answer(_SIDES[_Key(key)], "keys")
        elif self.asking and count != 2 and key in _ACCEPT and self.lit is not None:
            self._answer(self.lit, "keys")

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.asking:
            self._light(self.option_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if self.marks:
            self.ready.emit()
        elif self.asking and (option := self.option_at(event.position())) is not None:
            self._answer(option, "mouse")

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Qt would pass it on as a second press, which would skip the feedback."""

    def _light(self, option: int | None) -> None:
        if option != self.lit:
            self.lit = option
            self.update()

    def _reveal(self) -> None:
        if trial := self._trial:
            self.present(list(trial.given), list(trial.options), _CAPTIONS if len(trial.options) == 2 else ())
            self.said.emit(_QUESTIONS[trial.task])

    def _answer(self, option: int, device: str) -> None:
        trial, onset = self._trial, self._onset
        assert trial and onset is not None
        milliseconds, clock = 1000 * (time.perf_counter() - onset), datetime.now().astimezone()
        response = Response(option, milliseconds, device, self._after_break, clock.isoformat(timespec="seconds"))
        self.answered.emit(trial, response)
        if self._trial is not trial:
            return
        if not self._feedback:
            self.ready.emit()
            return
        marks = {option: False, trial.answer: True}
        plays = len(trial.options) != 2
        captions = () if plays else ["Machine" if side == trial.answer else "People" for side in range(2)]
        self.present(self.given, self.options, captions, marks)
        model = f" The model was {'right' if trial.model == trial.answer else 'wrong'}." * plays
        self.said.emit(f"{'Right' if option == trial.answer else 'Wrong'}.{model} Click or press Space to go on.")
