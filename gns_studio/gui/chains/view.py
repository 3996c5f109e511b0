"""The Chains view: start, stop and extend a character's runs, and say what they have found."""

import time
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from gns_studio import api
from gns_studio.api.document import Document, Event, Key
from gns_studio.errors import InputError
from gns_studio.gui.chains.player import Player
from gns_studio.gui.chains.settings_bar import SettingsBar
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, Workbench
from gns_studio.gui.widgets import (
    UNPARSED_YET,
    action,
    button,
    column,
    combo,
    described,
    detail,
    enable_unless,
    holding,
    readout,
    row,
)
from gns_studio.inference.mcmc.diagnostics import Diagnosis, Whereabouts
from gns_studio.inference.move_kinds import ChainSettings
from gns_studio.io.sessions.items import ChainRun
from gns_studio.model.prior import Type
from gns_studio.plot.scene import ShownParses
from gns_studio.plot.words import mixing_text

_REDRAW_SECONDS, _DIAGNOSE_SECONDS = 0.4, 4.0
_STEPS_A_SECOND_OF_WAIT = 20_000
"""Redrawing and diagnosing cost more as a run grows, so they come less often."""


NO_RUN = "There is no run yet."


class _SoFar(NamedTuple):
    chains: ChainRun
    ways: np.ndarray | None
    """As `Whereabouts` gives them."""


class ChainsView(QWidget):
    """A run is in its character from its first steps, so that one cut short is kept and saved like any other."""

    def __init__(self, document: Document, engine: Engine) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._key: Key | None = None
        self._shown: ShownParses | None = None
        self._kept: ChainRun | None = None
        """The run in view, as its character has it."""
        self._listed: tuple[ChainRun, ...] = ()
        self._running = self._begun = False
        self._asked = True
        """A run that started because the view was opened is no reason to save."""
        self.diagnosis: Diagnosis | None = None
        self.settings, self.player, self.verdict = SettingsBar(), Player(), readout()
        self.playhead, self.figures = self.player.playhead, self.player.traces.figures
        self._progress = described(QProgressBar(textVisible=False), "Progress of the run")
        self._progress.setFixedSize(60, 10)
        self.runs = combo("Run", "This character's runs")
        self.runs.setPlaceholderText("Run")
        self.runs.activated.connect(lambda index: self._show_run(self._listed[index]))

        self.run = action(self, "&Run", self.start, "F5", "Start new chains with these settings")
        self.stop = action(self, "&Stop", self._stop, "Esc", "Stop the chains, and keep the steps so far")
        self.extend = action(self, "&Extend", self._extend, "Ctrl+E", "Add steps to this run, with its own settings")
        self.delete = action(self, "&Delete Run", self._delete)
        self.commands = [self.run, self.stop, self.extend, self.delete]
        top = row((self.verdict, 1), self._progress, *map(button, self.commands[:3]), spacing=4)
        self.setLayout(column(top, detail(holding(row(self.settings, 1, self.runs))), (self.player, 1)))
        document.watch(self._on_event)

    @property
    def place(self) -> tuple[int, int, int]:
        """The run, chain and step in view. The run is -1 if there is none."""
        return self.runs.currentIndex(), max(self.player.chain.currentIndex(), 0), round(self.playhead.position)

    def offer(self, key: Key, shown: ShownParses) -> None:
        """Its latest run on the same posterior shows as soon as this view is in front; without one, chains start."""
        self.clear("")
        self._key, self._shown = key, shown
        self._list()
        self._begin()

    def clear(self, message: str) -> None:
        self._key = self._shown = None
        self._begun = False
        self._forget(message)

    def start(self, start: Type | None = None) -> None:
        """The first chain starts from these strokes, or else from any pinned parse."""
        if self._shown is None or (character := self._document.character(self._key)) is None:
            return
        try:
            chosen = self.settings.chosen(self._shown.parsed.plain)
        except InputError as error:
            self.verdict.setText(str(error))
            return
        self._begun = True
        self._forget("Starting…")
        self._submit(chosen, start or (character.pinned.program.strokes if character.pinned else ()))

    def showEvent(self, event: QShowEvent) -> None:
        self._begin()

    def _begin(self) -> None:
        if self.isVisible() and not self._begun:
            if alike := [run for run in self._listed if self._shown and run.settings.plain == self._shown.parsed.plain]:
                self._show_run(alike[-1])
            else:
                self.start()
                self._asked = False
        self._enable()

    def _on_event(self, event: Event) -> None:
        if self._key in event.changed and self._shown:
            before = self._listed
            self._list()
            restored = [run for run in self._listed if run not in before and run is not self._kept]
            if self._begun and (restored or (self._kept and self._kept not in self._listed)):
                self._show_run(next(reversed(restored or self._listed), None))

    def _list(self) -> None:
        character = self._document.character(self._key)
        self._listed = character.runs if character else ()
        if self.runs.count() != len(self._listed):
            self.runs.clear()
            self.runs.addItems([f"Run {number + 1}" for number in range(len(self._listed))])
        self.runs.setCurrentIndex(self._listed.index(self._kept) if self._kept in self._listed else -1)
        self._enable()

    def _forget(self, message: str, kept: ChainRun | None = None) -> None:
        self._engine.cancel(Lane.CHAINS)
        self._kept, self.diagnosis = kept, None
        self.player.clear(message)
        self.figures.clear()
        self.verdict.clear()
        self._progress.reset()
        self._list()

    def _show_run(self, chains: ChainRun | None) -> None:
        self._begun = True
        self._forget("Press Run to start chains.", chains)
        if chains and self._shown:
            self.settings.show_settings(chains.settings)
            self._diagnose(keep=False)

    def _diagnose(self, keep: bool) -> None:
        assert self._shown and self._kept
        self._progress.setRange(0, self._kept.run.length)
        work = partial(_looked_over, self._shown, self._kept)
        self._engine.submit(Lane.CHAINS, Job(work, self._on_record if keep else self._show, self._on_end))
        self._enable()

    def _submit(self, chosen: ChainSettings, start: Type) -> None:
        assert self._shown
        steps, done = self.settings.steps.value(), self._kept.run.length if self._kept else 0
        work = partial(_sample, self._shown, chosen, steps, start, self._kept)
        self._engine.submit(Lane.CHAINS, Job(work, self._on_record, self._on_end))
        self._progress.setRange(0, done + steps)
        self._running = self._asked = True
        self._enable()

    def _extend(self) -> None:
        assert self._kept
        self._submit(self._kept.settings, self._kept.start)

    def _stop(self) -> None:
        self._engine.cancel(Lane.CHAINS)
        if self._shown and self._kept:
            self._diagnose(keep=True)
        else:
            self.player.clear("Stopped before the first step. Press Run to start again.")

    def _delete(self) -> None:
        assert self._key is not None
        self._document.remove_run(self._key, self.runs.currentIndex())

    def _on_record(self, record: _SoFar | Diagnosis) -> None:
        self._show(record)
        if isinstance(record, Diagnosis):
            if self._kept and not self._unfinished():
                self._keep(replace(self._kept, diagnosis=record))
        elif record.chains.run.length:
            self._keep(record.chains)

    def _keep(self, chains: ChainRun) -> None:
        assert self._key is not None
        earlier, self._kept = self._kept, chains
        runs = tuple(chains if run is earlier else run for run in self._listed) if earlier else (*self._listed, chains)
        self._document.record(self._key, self._asked, runs=runs)

    def _show(self, record: _SoFar | Diagnosis) -> None:
        assert self._shown
        if isinstance(record, _SoFar):
            self._progress.setValue(record.chains.run.length)  # First, because it paints at once whatever is waiting.
            self.player.show_run(self._shown, record.chains.run, self._progress.maximum(), record.ways)
            return
        self.diagnosis, titles = record, {"log_joint": "Log joint", "stroke_count": "Number of parts"}
        if not record.parts:
            self.player.show_earlier(record)
        self.figures.setText(".   ".join(f"{title}: {mixing_text(record, name)}" for name, title in titles.items()))
        self.verdict.setText("So far: " * self._unfinished() + record.sentence)
        self.verdict.setToolTip(record.sentence)

    def _unfinished(self) -> bool:
        return self._running and self._progress.value() < self._progress.maximum()

    def _on_end(self, outcome: Outcome, message: str) -> None:
        self._running = False
        if outcome is Outcome.FAILED:
            self.verdict.setText(message)
            if self.player.run is None:
                self.player.clear(message)
        self._enable()

    def _enable(self) -> None:
        no_run = NO_RUN * (self._kept is None)
        enable_unless(UNPARSED_YET * (self._shown is None), self.run)
        enable_unless("No chains are running." * (not self._running), self.stop)
        enable_unless("The chains are still running." if self._running else no_run, self.extend)
        enable_unless(no_run, self.delete)
        enable_unless(NO_RUN * (not self._listed), self.runs)
        self._progress.setVisible(self._running)


def _sample(
    shown: ShownParses, chosen: ChainSettings, steps: int, start: Type, earlier: ChainRun | None, bench: Workbench
) -> Generator[_SoFar | Diagnosis | None, None, None]:
    redraw_at, diagnose_at, whereabouts = 0.0, time.monotonic() + _DIAGNOSE_SECONDS, None
    for chains in api.chains.running(shown.parsed, bench.model, chosen, steps, start, earlier):
        now, slower = time.monotonic(), 1 + chains.run.steps.size / _STEPS_A_SECOND_OF_WAIT
        if now < redraw_at:
            yield None
            continue
        redraw_at = now + _REDRAW_SECONDS * slower * bool(chains.run.length)
        whereabouts = whereabouts or Whereabouts(shown.result)
        yield _SoFar(chains, whereabouts.of(chains.run))
        if now >= diagnose_at:
            diagnose_at = now + _DIAGNOSE_SECONDS * slower
            yield api.chains.diagnosed(shown.parsed, chains)
    yield from _looked_over(shown, chains, bench, whereabouts)


def _looked_over(
    shown: ShownParses, chains: ChainRun, bench: Workbench, whereabouts: Whereabouts | None = None
) -> Generator[_SoFar | Diagnosis, None, None]:
    known = shown.result.space and not chains.run.is_earlier
    yield _SoFar(chains, (whereabouts or Whereabouts(shown.result)).of(chains.run) if known else None)
    yield api.chains.diagnosed(shown.parsed, chains)
