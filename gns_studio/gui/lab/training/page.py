"""Train a prior, watch it learn, and use it."""

import os
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QFontDatabase, QGuiApplication, QShowEvent
from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from gns_studio.api.document import Document, Event, Key
from gns_studio.core.records import Plot, Result, Sheet
from gns_studio.gui import dialogs
from gns_studio.gui.banner import Banner
from gns_studio.gui.dialogs import Role
from gns_studio.gui.lab.runner import typed
from gns_studio.gui.lab.training import words
from gns_studio.gui.lab.training.form import Form, has_omniglot, options_in, unused
from gns_studio.gui.lab.training.run import PAGE, Run, last_arguments
from gns_studio.gui.lab.training.samples import Samples
from gns_studio.gui.omniglot import (
    BACKGROUND,
    Offer,
    OmniglotSource,
)
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.widgets import action, button, column, described, enable_unless, label, rename, row
from gns_studio.io.sessions.items import Experiment
from gns_studio.model.training.checkpoints import (
    FEWEST_TO_CALIBRATE,
    HELD_OUT,
    checkpoint_path,
    kind_in,
    loss_plot,
    losses_so_far,
)

if TYPE_CHECKING:
    from gns_studio.gui.lab.training.curves import Curves

_TICKS = 1000
_LISTED = 15
_INVITATION = "Choose the drawings and press Train. It runs in the background, and can be stopped and resumed."
_STOPPED = "Stopped after epoch {}. Resume goes on from there."
_UNCALIBRATED = "Calibrate them before you rely on a parse's percentages."
_BUSY = "A run is under way."
_NO_WEIGHTS = "There are no weights in the file yet."


class TrainingPage(QWidget):
    page = PAGE
    view_changed = Signal()
    state_changed = Signal()
    status = Signal(str)
    trained = Signal(Path, str)
    """A weights file and its kind, which the user wants to use."""

    def __init__(self, document: Document, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._document = document
        self.key: Key | None = None
        self.curves: Curves | None = None
        self._wants_omniglot = False
        self.form, self.offer, self.problem, self.samples = Form(), Offer(omniglot, BACKGROUND), Banner(), Samples()
        self.run = Run(self, document)
        self.train = action(self, "&Train", self._train)
        self.stop = action(self, "&Stop", self.run.stop)
        self.new = action(self, "&New Run", self._new)
        self.calibrate = action(self, "&Calibrate", self._calibrate)
        self.use = action(self, "&Use These Weights", self._use)
        self.list_skipped = action(self, "S&kipped Files…", self._list_skipped)
        self.copy = action(self, "Copy Co&mmand", self._copy, short="Copy")
        self.commands = [self.train, self.stop, self.new, self.calibrate, self.use, self.list_skipped, self.copy]
        self.commands += self.form.choosers
        self.command = described(QLineEdit(readOnly=True), "Command", "This does the same in a terminal")
        self.summary, self.heading, self.progress = label(), label(bold=True), described(QProgressBar(), "Progress")
        self._skipped_button = button(self.list_skipped)
        self._losses = column(label("Loss", bold=True), spacing=2)
        self._lay_out()
        self.form.changed.connect(self._on_form_changed)
        omniglot.changed.connect(self._on_fetched)
        self.run.changed.connect(self._on_run_changed)
        self.run.charted.connect(self._add)
        self.run.ended.connect(self._on_end)
        document.watch(self._on_event)
        self._shown: tuple[object, ...] = ()
        self._take_up_last_run()
        self._refresh()

    @property
    def running(self) -> bool:
        return self.run.runner.running

    @property
    def progress_text(self) -> str:
        return f"{self._share():.0%}"

    def shut_down(self) -> None:
        self.run.runner.cancel()

    def showEvent(self, event: QShowEvent) -> None:
        if self.curves is None:
            from gns_studio.gui.lab.training.curves import Curves

            self.curves = Curves()
            self._losses.addWidget(self.curves, 1)
        self._refresh()

    def _lay_out(self) -> None:
        self.command.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.summary.setWordWrap(True)
        self.summary.setMinimumSize(1, 2 * self.fontMetrics().lineSpacing())
        self.progress.setRange(0, _TICKS)
        buttons = [button(each) for each in (self.train, self.stop, self.new, self.calibrate, self.use)]
        self.setLayout(
            column(
                self.form,
                row((self.command, 1), button(self.copy)),
                row(*buttons[:3], (self.progress, 100), 1, *buttons[3:]),
                self.problem,
                self.offer,
                (row((self._losses, 3), (column(self.heading, (self.samples, 1), spacing=2), 2), spacing=9), 1),
                row((self.summary, 1), self._skipped_button),
            )
        )

    def _take_up_last_run(self) -> None:
        arguments = last_arguments()
        out = Path(options_in(arguments).get("--out", ""))
        if out.name and os.path.lexists(checkpoint_path(out)):
            self.form.show_arguments(arguments)

    def _item(self, key: Key | None) -> Experiment | None:
        item = self._document.get(key)
        return item if isinstance(item, Experiment) and item.page == PAGE else None

    def _writer_of(self, out: Path | None) -> Key | None:
        """The item whose run wrote this file: the one shown, or else the latest."""
        for key in (self.key, *reversed(self._document.keys)):
            if (item := self._item(key)) and options_in(item.arguments).get("--out") == str(out):
                return key
        return None

    def _results(self) -> tuple[Result, ...]:
        if item := self._item(self.key):
            return item.results
        losses = losses_so_far(self.form.target) if self.form.target else []
        return (loss_plot(losses),) if losses else ()

    def _train(self) -> None:
        out = self.form.target
        assert out
        resumable = os.path.lexists(checkpoint_path(out))
        if not resumable and os.path.isfile(out):  # noqa: PTH113 (Path's raises for a name that is too long.)
            free = unused(out)
            answers = {
                "Save Beside It": (Role.AcceptRole, partial(self._train_into, free)),
                "Cancel": (Role.RejectRole, None),
            }
            dialogs.ask(self, f"{out.name} exists already.", f"The new weights can go in {free.name}.", answers)
            return
        self._wants_omniglot = False
        self._start("train", self.form.arguments(), self._writer_of(out) if resumable else None)

    def _train_into(self, out: Path) -> None:
        self.form.out.setText(str(out))
        self._train()

    def _calibrate(self) -> None:
        """On the user's own held-out drawings, if there are enough."""
        key = self._writer_of(self.form.target)
        item = self._item(key)
        options = options_in(item.arguments if item else self.form.arguments())
        held_out = words.measured(item.results if item else ()).get(HELD_OUT)
        if "--strokes" in options and held_out and (held_out.value or 0) >= FEWEST_TO_CALIBRATE:
            data = ("--strokes", options["--strokes"])
        else:
            data = ("--data", options.get("--data") or str(omniglot_folder()))
            self._wants_omniglot = not has_omniglot(Path(data[1]))
        self._start("calibrate", (str(self.form.target), *data), key)

    def _start(self, command: str, arguments: tuple[str, ...], key: Key | None) -> None:
        self.problem.say()
        self.status.emit("")
        self.run.start(command, arguments, key)
        self._show(key)

    def _new(self) -> None:
        self.problem.say()
        if self.form.target:
            self.form.out.setText(str(unused(self.form.target)))
        self._show(None)

    def _use(self) -> None:
        self.trained.emit(self.form.target, kind_in(self.form.target))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.command.text())

    def _list_skipped(self) -> None:
        lines = words.skipped(self._results())
        more = ["The command names more of them."] * (len(lines) > _LISTED)
        dialogs.tell(self, "\n".join(lines[:_LISTED] + more))

    def _add(self, item: Experiment) -> None:
        in_front = self.isVisible() and self.key is None
        (self.run.key,) = self._document.add("Train", [item], show=in_front)
        if self.key is None:
            self._show(self.run.key)

    def _on_form_changed(self) -> None:
        """The page shows the run that belongs to the file in the form."""
        if (key := self._writer_of(self.form.target)) != self.key:
            self.problem.say()
            self._show(key)
        self._refresh()

    def _on_fetched(self) -> None:
        if not self.running:
            self.form.omniglot.setText(str(omniglot_folder()))
        self._refresh()

    def _on_end(self, problem: str) -> None:
        self.problem.say(problem)
        what = "Training" if self.run.command == "train" else "Calibration"
        if problem:
            self.status.emit(f"{what} has failed. The Lab's Training page says why.")
        else:
            self.status.emit(f"{what} has finished. To load the result, press Use These Weights on the Training page.")

    def _on_event(self, event: Event) -> None:
        item = self._item(self._document.current)
        if (event.shown or event.reset) and item and self._document.current != self.key:
            self.form.show_arguments(item.arguments)
            failure = words.measured(item.results).get(words.PROBLEM)
            self.problem.say(failure.label if failure else "")
            self._show(self._document.current)
        elif self.key in event.removed:
            self.problem.say()
            self._show(None)

    def _show(self, key: Key | None) -> None:
        self.key = key
        self._refresh()
        self.view_changed.emit()

    def _share(self) -> float:
        progress = self.run.progress
        if epoch := re.fullmatch(r"Epoch (\d+) of (\d+)", progress.stage):
            return (int(epoch[1]) - 1 + progress.share) / int(epoch[2])
        return progress.share if self.run.command == "calibrate" else 0.0

    def _on_run_changed(self) -> None:
        """Progress comes with every batch, and changes nothing else."""
        self.progress.setFormat(self.run.progress.stage)
        self.progress.setValue(round(_TICKS * self._share()))
        if self._shown != (shown := (self.running, *self.run.results)):
            self._shown = shown
            self._refresh()
        self.state_changed.emit()

    def _refresh(self) -> None:
        results, out = self._results(), self.form.target
        resumable, kind = bool(out and os.path.lexists(checkpoint_path(out))), kind_in(out)
        enable_unless("Stop the run to change its settings." * self.running, self.form)
        self.progress.setVisible(self.running)
        self.offer.check(needed=self._wants_omniglot or self.form.lacks_omniglot())
        self.command.setText(typed(["train", *self.form.arguments()]))
        self.command.setCursorPosition(0)
        self._show_commands(results, resumable, kind)
        self.form.enable_choosers(_BUSY * self.running)

        sheet = next((each for each in results if isinstance(each, Sheet) and each.groups), None)
        self.samples.show_sheet(sheet)
        self.heading.setText(f"Samples {sheet.groups[0].label.lower()}" if sheet else "Samples")
        if self.curves is not None:
            item = self._item(self.key)
            epochs = options_in(item.arguments if item else self.form.arguments()).get("--epochs", "")
            plot = next((each for each in results if isinstance(each, Plot) and each.series), None)
            self.curves.show_losses(plot, int(epochs) if re.fullmatch("[0-9]{1,6}", epochs) else 1)
        found, after = words.measured(results), ""
        if out and resumable and not self.running and (done := len(losses_so_far(out))):
            after = _STOPPED.format(done)
        elif kind == "gns" and "epoch" in found and "beta" not in found and not self.running:
            after = _UNCALIBRATED
        self.summary.setText(f"{words.summary(results)} {after}".strip() or _INVITATION * (not self.running))

    def _show_commands(self, results: tuple[Result, ...], resumable: bool, kind: str) -> None:
        busy, no_weights, skipped = _BUSY * self.running, _NO_WEIGHTS * (not kind), words.skipped(results)
        self.train.setText("&Resume" if resumable and not self.running else "&Train")
        unfit = "Only GNS weights are calibrated." * (kind != "gns") or "Let the run finish first." * resumable
        where = "in every tab" if kind == "gns" else "in Imagine"
        _offer(self.train, "Go on from the last whole epoch" if resumable else "Start", busy or self.form.lack())
        _offer(self.stop, "Training can be resumed from its last whole epoch", "Nothing is running." * (not busy))
        _offer(self.new, "Keep these settings, with another file for the weights", busy)
        _offer(self.calibrate, "Fit a parse's percentages to these weights, in minutes", busy or no_weights or unfit)
        _offer(self.use, f"Load the best weights so far {where}", no_weights)
        _offer(self.list_skipped, "What was not learned from, and why", "Nothing was skipped." * (not skipped))
        self._skipped_button.setVisible(bool(skipped))


def _offer(command: QAction, tip: str, obstacle: str) -> None:
    rename(command, command.text(), tip)
    enable_unless(obstacle, command)
