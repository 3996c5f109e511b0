"""Train a prior, watch it learn, and use it."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from itertools import chain, count, pairwise
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent

from gns_studio.api.catalogue import PROCEDURES
from gns_studio.api.document import Document, Event, Key
from gns_studio.core.records import Measurement, Plot, Progress, Result, Table
from gns_studio.errors import InputError
from gns_studio.gui import dialogs
from gns_studio.gui.dialogs import Role
from gns_studio.gui.engine import Engine
from gns_studio.gui.lab.page import TRAINING, CommandPage
from gns_studio.gui.lab.results_view import ChartView
from gns_studio.gui.lab.settings_bar import OUT
from gns_studio.gui.omniglot import BACKGROUND, Offer, OmniglotSource, lacking
from gns_studio.gui.preferences import omniglot_folder, recall, remember
from gns_studio.gui.widgets import action, button, column, described, enable_unless, label, rename, row
from gns_studio.io.sessions.items import Experiment, Provenance, as_name
from gns_studio.model.joint import Calibration
from gns_studio.model.training import checkpoints
from gns_studio.model.training.checkpoints import checkpoint_path, domain_in, kind_in, loss_plot, losses_so_far

_LISTED, _SMALLEST = 15, (220, 200)
_LOSSES_TIP = "Lower is better. Training is on warped drawings, with dropout, so its loss may lie above the other"
_SAMPLES_TIP = "Always drawn with the same random numbers, so what changes is what the networks have learned"
_CALIBRATED = "Training calibrates doodles itself."
_USUAL = "gns-trained.safetensors"
_PROBLEM = "problem"
"""The measure whose label says why a run failed."""
_INVITATION = "Choose the drawings and press Train. It runs in the background, and can be stopped and resumed."


class TrainingPage(CommandPage):
    trained = Signal(Path, str)
    """A weights file and its kind, which the user wants to use."""

    def __init__(self, document: Document, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__(TRAINING, PROCEDURES["train"], document)
        self._run_key: Key | None = None
        """The item that the latest run adds its results to, once it has begun."""
        self._results: dict[str, Result] = {}
        self._trains = self._begun = self._wants_omniglot = False
        self.offer, self.summary = Offer(omniglot, BACKGROUND), label(wrap=True)
        self.summary.setMinimumSize(1, 2 * self.fontMetrics().lineSpacing())
        self.losses = described(ChartView(engine, _SMALLEST), "Losses", _LOSSES_TIP)
        self.samples = described(ChartView(engine, _SMALLEST), "Samples", _SAMPLES_TIP)
        self.train = action(self, "&Train", self._train)
        self.cancel = action(self, "&Stop", self.stop, tip="Training can be resumed from its last whole epoch")
        self.new = action(self, "&New Run", self._new, tip="Keep these settings, with another file for the weights")
        tip = "Fit a parse's percentages to these weights, in minutes"
        self.calibrate = action(self, "&Calibrate", self._calibrate, tip=tip)
        self.use = action(self, "&Use These Weights", self._use)
        self.skipped = action(self, "S&kipped Files…", self._list_skipped, tip="What was not learned from, and why")
        self.copy = action(self, "Copy Co&mmand", self.copy_command, short="Copy")
        self.commands = [self.train, self.cancel, self.new, self.calibrate, self.use, self.skipped, self.copy]
        train, cancel, new, calibrate, use, self._skipped_button, copy = map(button, self.commands)
        settings = column(self.settings, row((self.command, 1), copy))
        buttons = row(train, cancel, new, (self.progress, 100), 1, calibrate, use)
        charts, bottom = row((self.losses, 3), (self.samples, 2)), row((self.summary, 1), self._skipped_button)
        self.setLayout(column(settings, buttons, self.problem, self.offer, (charts, 1), bottom))
        self._take_up_last_run()
        self.settings.changed.connect(self._on_settings_changed, Qt.ConnectionType.QueuedConnection)
        omniglot.changed.connect(self._refresh)

    @property
    def options(self) -> dict[str, str]:
        """As they are set now."""
        with suppress(InputError):
            return _options_in(self._arguments())
        return {}

    @property
    def target(self) -> Path:
        """Where the weights go."""
        return path if (path := Path(self.options.get(OUT, _USUAL)).absolute()).name else path / _USUAL

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _take_up_last_run(self) -> None:
        """The latest that began, in any window, if it can be resumed."""
        self._save_as(_unused(Path.home() / _USUAL))
        with suppress(TypeError, ValueError):
            arguments = list(map(str, json.loads(recall(TRAINING, ""))))
            if _resumable(Path(_options_in(arguments).get(OUT, ""))):
                self.settings.take(arguments)

    def _save_as(self, out: Path) -> None:
        self.settings.controls[OUT].take([str(out)])

    def _writer(self) -> Key | None:
        """The item whose run wrote the file that is named: the one shown, or else the latest."""
        for key in (self.key, *reversed(self._document.keys)):
            if (item := self.own(key)) and Path(_options_in(item.arguments).get(OUT, "")).absolute() == self.target:
                return key
        return None

    def _train(self) -> None:
        out = self.target
        if not _resumable(out) and os.path.isfile(out):  # noqa: PTH113 (Path's raises for a name that is too long.)
            free = _unused(out)
            beside = (Role.AcceptRole, partial(self._train_into, free))
            answers = {"Save Beside It": beside, "Cancel": (Role.RejectRole, None)}
            dialogs.ask(self, f"{out.name} exists already.", f"The new weights can go in {free.name}.", answers)
            return
        self._wants_omniglot = False
        self._start("train", self._arguments(), self._writer() if _resumable(out) else None)

    def _train_into(self, out: Path) -> None:
        self._save_as(out)
        self._train()

    def _calibrate(self) -> None:
        """On the user's own held-out drawings, if there are enough."""
        item = self.own(key := self._writer())
        options = _options_in(item.arguments) if item else self.options
        held_out = _measured(item).get(checkpoints.HELD_OUT)
        if "--strokes" in options and held_out and (held_out.value or 0) >= checkpoints.FEWEST_TO_CALIBRATE:
            data = ("--strokes", options["--strokes"])
        else:
            data = ("--data", options.get("--data") or str(omniglot_folder()))
            self._wants_omniglot = bool(lacking(Path(data[1]), BACKGROUND))
        self._start("calibrate", (str(self.target), *data), key)

    def _start(self, command: str, arguments: Sequence[str], key: Key | None) -> None:
        """It adds to the results of the item at `key`, if there is one."""
        item, trains = self.own(key), command == "train"
        stale = (_PROBLEM, checkpoints.SKIPPED, "skipped") if trains else ()
        self._results = {_name(each): each for each in item.results if _name(each) not in stale} if item else {}
        self._run_key, self._trains, self._begun = key, trains, not trains
        self.status.emit("")
        self._launch(command, arguments)
        self._on_progress(Progress("Starting", 0))
        self._show(key)

    def _new(self) -> None:
        self.problem.say()
        self._save_as(_unused(self.target))
        self._show(None)

    def _use(self) -> None:
        self.trained.emit(self.target, kind_in(self.target))

    def _skipped(self) -> list[str]:
        tables = (each for each in (self.item.results if self.item else ()) if isinstance(each, Table))
        return [": ".join(map(str, cells)) for table in tables for cells in table.rows]

    def _list_skipped(self) -> None:
        lines = self._skipped()
        dialogs.tell(self, "\n".join(lines[:_LISTED] + ["The command names more of them."] * (len(lines) > _LISTED)))

    def _on_settings_changed(self) -> None:
        """The page shows the run that belongs to the file that is named."""
        if (key := self._writer()) != self.key:
            self.problem.say()
            self._show(key)
        self._refresh()

    def _on_progress(self, progress: Progress) -> None:
        """In training, the bar spans all the epochs."""
        share = 0.0 if self._trains else progress.share
        if epoch := re.fullmatch(r"Epoch (\d+) of (\d+)", progress.stage):
            share = (int(epoch[1]) - 1 + progress.share) / int(epoch[2])
        self.progress.setFormat(progress.stage)
        super()._on_progress(Progress(progress.stage, share))

    def _on_result(self, result: Result) -> None:
        self._results[_name(result)] = result
        if isinstance(result, Plot) and not self._begun:
            self._begin()
        if self._begun and self._run_key is not None:
            self._document.record(self._run_key, results=tuple(self._results.values()))
            self._refresh()

    def _begin(self) -> None:
        """Until now the checkpoint could refuse these settings, and they must not replace the ones that it needs."""
        self._begun, options = True, _options_in(self._started)
        remember(TRAINING, json.dumps(self._started))
        if self._run_key is not None:
            self._document.record(self._run_key, arguments=self._started)
            return
        made = Provenance(version("gns-studio"), "", Calibration(), int(options.get("--seed", 0)))
        name = as_name(f"Training {Path(options[OUT]).stem}")
        item = Experiment(name, TRAINING, self._started, tuple(self._results.values()), made)
        (self._run_key,) = self._document.add("Train", [item], show=self.isVisible() and self.key is None)
        if self.key is None:
            self._show(self._run_key)

    def _on_end(self, item: Experiment | None, problem: str) -> None:
        if problem and self._trains:
            self._on_result(Measurement(_PROBLEM, problem, None))
        self.problem.say(problem)
        what = "Training" if self._trains else "Calibration"
        if problem:
            self.status.emit(f"{what} has failed. The Lab's Training page says why.")
        else:
            self.status.emit(f"{what} has finished. To load the result, press Use These Weights on the Training page.")

    def _on_event(self, event: Event) -> None:
        if event.reset or self._run_key in event.removed:
            self.stop()  # Its checkpoint stays, so nothing but the epoch under way is lost with the item.
        current = self._document.current
        if (event.shown or event.reset) and current != self.key and (item := self.own(current)):
            self.settings.take(item.arguments)
            failure = _measured(item).get(_PROBLEM)
            self.problem.say(failure.label if failure else "")
            self._show(current)
        elif self.key in event.removed:
            self.problem.say()
            self._show(None)

    def _refresh(self) -> None:
        item, out, found, data = self.item, self.target, _measured(self.item), self.options.get("--data")
        no_data = bool(data and lacking(Path(data), BACKGROUND))
        losses, kind = losses_so_far(out), kind_in(out)
        self.progress.setVisible(self.running)
        self.offer.check(needed=self._wants_omniglot or no_data)
        self.show_command()
        self._show_commands(_resumable(out), kind, "Choose your strokes, or get Omniglot." * no_data)
        charts = {each.title: each for each in (item.charts if item else [loss_plot(losses)] * bool(losses))}
        self.losses.show_chart(charts.get(checkpoints.LOSSES), "The losses appear here as it learns.")
        self.samples.show_chart(charts.get(checkpoints.SAMPLES), "Samples appear here after each epoch.")
        advice = ""
        if losses and not self.running:
            advice = f"Stopped after epoch {len(losses)}. Resume goes on from there."
        elif kind == "gns" and "epoch" in found and "beta" not in found and not self.running:
            advice = "Calibrate them before you rely on a parse's percentages."
        self.summary.setText(f"{_summary(found)} {advice}".strip() or _INVITATION * (not self.running))
        self.state_changed.emit()

    def _show_commands(self, resumable: bool, kind: str, no_data: str) -> None:
        busy, no_weights = "A run is under way." * self.running, "There are no weights in the file yet." * (not kind)
        unfit = "Only GNS weights are calibrated." * (kind != "gns") or _CALIBRATED * (
            domain_in(self.target) == "doodles"
        )
        unfit = unfit or "Let the run finish first." * resumable
        tip = "Go on from the last whole epoch" if resumable else "Start"
        rename(self.train, "&Resume" if resumable and not busy else "&Train", tip)
        where = "in every tab" if kind == "gns" else "in Imagine"
        rename(self.use, self.use.text(), f"Load the best weights so far {where}")
        enable_unless("Stop the run to change its settings." * self.running, self.settings)
        enable_unless(busy or no_data or "More options cannot be read." * (not self.options), self.train)
        enable_unless("Nothing is running." * (not busy), self.cancel)
        enable_unless(busy, self.new)
        enable_unless(busy or no_weights or unfit, self.calibrate)
        enable_unless(no_weights, self.use)
        enable_unless("Nothing was skipped." * (not self._skipped()), self.skipped)
        self._skipped_button.setVisible(self.skipped.isEnabled())


def _summary(found: dict[str, Measurement]) -> str:
    numbers = {name: f"{each.value or 0:,.{2 if each.unit else 0}f}" for name, each in found.items()}
    shown = ("training_drawings", checkpoints.HELD_OUT, "skipped", "starting_loss")
    sentences = [f"{found[name].label}: {numbers[name]}." for name in shown if name in found]
    if "epoch" in found and "validation_loss" in found:
        epoch, loss = numbers["epoch"], numbers["validation_loss"]
        sentences.append(f"Finished. The weights are those of epoch {epoch}, with a validation loss of {loss}.")
    if "beta" in found:
        sentences.append("They are calibrated.")
    return " ".join(sentences)


def _options_in(arguments: Sequence[str]) -> dict[str, str]:
    """The last value of each flag, as the command takes it."""
    words = chain.from_iterable(each.split("=", 1) if each.startswith("--") else [each] for each in arguments)
    return {flag: value for flag, value in pairwise(words) if flag.startswith("--")}


def _unused(path: Path) -> Path:
    """This name, or the first with a number after it, that has neither weights nor a checkpoint."""
    stem = re.sub(r"-\d{1,2}$", "", path.stem)
    names = chain([path], (path.with_name(f"{stem}-{number}{path.suffix}") for number in count(2)))
    return next(name for name in names if not any(map(os.path.lexists, (name, checkpoint_path(name)))))


def _resumable(out: Path) -> bool:
    return bool(out.name and os.path.lexists(checkpoint_path(out)))


def _measured(item: Experiment | None) -> dict[str, Measurement]:
    return {each.measure: each for each in item.measurements} if item else {}


def _name(result: Result) -> str:
    return result.measure if isinstance(result, Measurement) else result.title
