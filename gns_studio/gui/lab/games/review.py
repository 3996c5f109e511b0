"""Go through a game's trials again, with the answers."""

from PySide6.QtWidgets import QCheckBox, QListWidget, QWidget

from gns_studio.api.games.trials import SIDES, TASKS, Log, Row
from gns_studio.gui.lab.games.board import Board
from gns_studio.gui.widgets import column, described, label, quiet, row


class Review(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._log = Log()
        self._numbers: list[int] = []
        self.mistakes = described(QCheckBox("Mistakes only"), "Mistakes only", "Leave out the others")
        self.mistakes.setChecked(True)
        self.trials = described(QListWidget(), "Trials", "Choose a trial to see it again")
        self.trials.setFixedWidth(190)
        self.board, self.note = Board("The chosen trial"), label()
        self.note.setMinimumWidth(1)
        self.setLayout(row(column(self.mistakes, (self.trials, 1)), (column(self.note, (self.board, 1)), 1), margin=6))
        self.mistakes.toggled.connect(self._list)
        self.trials.currentRowChanged.connect(self._show)

    def present(self, log: Log) -> None:
        self._log = log
        self._list()

    def _list(self) -> None:
        rows, everything = self._log.rows, not self.mistakes.isChecked()
        self._numbers = [number for number, each in enumerate(rows, 1) if everything or _mistaken(each)]
        with quiet(self.trials):
            self.trials.clear()
            self.trials.addItems([f"{number}: {_verdict(rows[number - 1])}" for number in self._numbers])
            self.trials.setCurrentRow(0)
        self._show()

    def _show(self) -> None:
        number = self._numbers[self.trials.currentRow()] if self._numbers else 0
        groups = self._log.shown(number)
        if not groups:
            self.note.setText("There are no mistakes.")
            self.board.present()
            return
        answer = self._log.rows[number - 1]
        self.note.setText(f"Trial {number}, answered in {answer.get('response_ms')} ms")
        if "machine_side" in answer:
            given, left, right = groups
            chosen = int(answer["response"] == SIDES[1])
            captions = ["Machine" if side == answer["machine_side"] else "People" for side in SIDES]
            captions[chosen] += " (chosen)"
            marks = {chosen: bool(answer["correct"])}
            self.board.present(list(given.images), [left.images, right.images], captions, marks)
        else:
            images, captions = groups[0].images, list(groups[0].captions)
            marks = {at: bool(answer[name]) for at, name in ((1, "correct"), (2, "model_correct"))[: len(images) - 2]}
            self.board.present([images[0]], list(images[1:, None]), captions[1:], marks)


def _mistaken(answer: Row) -> bool:
    return not (answer.get("correct") and answer.get("model_correct", True))


def _verdict(answer: Row) -> str:
    right = bool(answer.get("correct"))
    if "model_correct" not in answer:
        return f"{TASKS.get(str(answer.get('task')), 'Trial')}, {'right' if right else 'wrong'}"
    return (("both wrong", "player wrong"), ("model wrong", "both right"))[right][bool(answer["model_correct"])]
