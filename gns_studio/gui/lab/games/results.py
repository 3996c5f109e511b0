"""A game's score, and its trials again with the answers."""

from PySide6.QtWidgets import QCheckBox, QListWidget, QWidget

from gns_studio.api.games.trials import ANOTHER, SIDES, TASKS, TURING, Log, Row
from gns_studio.core.records import Intervals
from gns_studio.gui.engine import Engine
from gns_studio.gui.lab.games.play import Board
from gns_studio.gui.lab.results_view import ChartView
from gns_studio.gui.widgets import Tabs, column, described, holding, label, quiet, readout, row
from gns_studio.io.sessions.items import Experiment

_CAVEATS = {
    TURING: "Bars are 95% intervals. BPL's figures are from Lake, Salakhutdinov and Tenenbaum (2015), with other "
    "judges and other drawings: their people invented characters, and ours copied real ones.",
    ANOTHER: "Bars are 95% intervals. The model uses our learned score, which is not the GNS paper's. Published "
    "figures are for all 400 official trials, and are shown only beside those trials.",
}


class Results(Tabs):
    def __init__(self, game: str, engine: Engine) -> None:
        super().__init__("Results of the game")
        self._results: object = None
        self.verdict, self.chart, self.review = label(wrap=True), ChartView(engine), Review()
        self.addTab(holding(column(self.verdict, (self.chart, 1), label(_CAVEATS[game], wrap=True), margin=6)), "Score")
        self.addTab(self.review, "Review")

    def present(self, item: Experiment) -> None:
        if item.results is self._results:
            return
        self._results = item.results
        self.verdict.setText(_verdict(item))
        self.review.present(Log.of(item.results))
        for chart in item.charts:
            if isinstance(chart, Intervals):
                self.chart.show_chart(chart)


class Review(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._log, self._numbers = Log(), list[int]()
        self.mistakes = described(QCheckBox("Mistakes only"), "Mistakes only", "Leave out the others")
        self.mistakes.setChecked(True)
        self.trials = described(QListWidget(), "Trials", "Choose a trial to see it again")
        self.trials.setFixedWidth(190)
        self.board, self.note = Board("The chosen trial"), readout()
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
            self.trials.addItems([f"{number}: {_outcome(rows[number - 1])}" for number in self._numbers])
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


def _outcome(answer: Row) -> str:
    right = bool(answer.get("correct"))
    if "model_correct" not in answer:
        return f"{TASKS.get(str(answer.get('task')), 'Trial')}, {'right' if right else 'wrong'}"
    return (("both wrong", "player wrong"), ("model wrong", "both right"))[right][bool(answer["model_correct"])]


def _verdict(item: Experiment) -> str:
    scores = {each.measure: each for each in item.measurements}
    own, model, time = map(scores.get, ("correct", "model_correct", "response_ms"))
    if not (own and own.value is not None and own.interval):
        return ""
    low, high = own.interval
    share = f"{own.value:.0f}% of the trials"
    if model and model.value is not None:
        words = f"The player was right in {share}, and the model in {model.value:.0f}% of the same."
    else:
        meaning = "lies above" if low > 50 else "lies below" if high < 50 else "includes"
        words = f"The player found the machine in {share}. The interval {meaning} 50%."
    return words + (f" The median answer took {time.value / 1000:.1f} s." if time and time.value is not None else "")
