"""Paint a trial, put it to the player, and time the answer."""

import math
import time
from collections.abc import Mapping, Sequence
from datetime import datetime

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gns_studio.api.games.trials import EPISODES, OFFICIAL, Response, Trial
from gns_studio.core.geometry import FRAME, Bitmap
from gns_studio.gui.painting import Screen, blend, paint_sheet, tinted
from gns_studio.plot.picture import OUTCOME_COLOURS

COLUMNS = 5
"""Of many options, and of many given characters."""
_ROWS, _WIDTH = 4, 7
"""In cells, what every layout fits in. A character is then the same size in all the tasks."""
_GAP, _PAD = 14, 4
_LARGEST = 1.5 * FRAME.size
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


class Board(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name)
        self.setMinimumSize(420, 280)
        self.present()

    def present(
        self,
        given: Sequence[Bitmap] = (),
        options: Sequence[Bitmap] = (),
        captions: Sequence[str] = (),
        marks: Mapping[int, bool] | None = None,
    ) -> None:
        """Each option is a stack of images, for a square grid. Those with `marks` are framed as right or wrong."""
        self.given, self.options, self.captions, self.marks = given, options, captions, marks or {}
        self.lit: int | None = None
        self.update()

    def places(self) -> tuple[QRectF, list[QRectF]]:
        """The given characters' sheet, and each option's. A few options go below it, and many beside it."""
        cell, count, caption = self._cell(), len(self.options), self.fontMetrics().height() + _PAD
        side = cell * math.ceil(math.sqrt(max(map(len, self.options), default=1))) + 2 * _PAD
        rows = math.ceil(len(self.given) / COLUMNS)
        given = QRectF(0, 0, cell * min(len(self.given), COLUMNS) + 2 * _PAD, cell * rows + 2 * _PAD if rows else 0)
        if count > COLUMNS:
            options = [QRectF(at % COLUMNS * side, at // COLUMNS * side, side, side) for at in range(count)]
            given.moveCenter(QPointF(-side, options[-1].bottom() / 2))
            whole = given.united(QRectF(0, 0, COLUMNS * side, options[-1].bottom()))
        else:
            step = side + 3 * _GAP
            options = [QRectF(at * step, 0, side, side) for at in range(count)]
            whole = QRectF(0, 0, count * step - 3 * _GAP, side + caption)
            given.moveBottomLeft(QPointF(whole.center().x() - given.width() / 2, -_GAP if rows else 0))
            whole = whole.united(given)
        shift = QRectF(self.rect()).center() - whole.center()
        return given.translated(shift), [each.translated(shift) for each in options]

    def option_at(self, point: QPointF) -> int | None:
        return next((index for index, place in enumerate(self.places()[1]) if place.contains(point)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        given, options = self.places()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if len(self.given):
                self._paint_grid(painter, given, self.given, lit=False)
            for index, (place, images) in enumerate(zip(options, self.options, strict=True)):
                self._paint_grid(painter, place, list(images), index == self.lit)
            for index, right in self.marks.items():
                colour = OUTCOME_COLOURS["accepted" if right else "rejected"]
                Screen(painter, self.palette()).outline(options[index].adjusted(2, 2, -2, -2), colour, 3, not right)
            painter.setPen(self.palette().windowText().color())
            for place, caption in zip(options, self.captions, strict=False):
                below = QRectF(place.bottomLeft(), place.size()).adjusted(-1.5 * _GAP, _PAD, 1.5 * _GAP, 0)
                painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, caption)

    def _cell(self) -> int:
        spare = max(4 * _PAD + _GAP + self.fontMetrics().height() + _PAD, 2 * _PAD * _ROWS)
        return int(min((self.height() - spare) / _ROWS, self.width() / _WIDTH - 2 * _PAD, _LARGEST))

    def _paint_grid(self, painter: QPainter, place: QRectF, images: Sequence[Bitmap], lit: bool) -> None:
        """Cells start on whole pixels, so that the two sides are sampled alike."""
        cell = self._cell()
        paint_sheet(painter, place, self.palette(), chosen=lit)
        columns, corner = round((place.width() - 2 * _PAD) / cell), place.topLeft().toPoint()
        for index, image in enumerate(images):
            x, y = corner.x() + _PAD + index % columns * cell, corner.y() + _PAD + index // columns * cell
            painter.drawImage(QRectF(x, y, cell, cell), tinted(image.astype(float), blend(self.palette(), 0.88)))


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
