"""The page of a game, which is an item of the session from its first answer on."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtGui import QHideEvent

from gns_studio import api, plot
from gns_studio.api.document import Document, Event
from gns_studio.api.games.trials import GAMES, Log, Response, Setup, Trial
from gns_studio.errors import InputError
from gns_studio.gui import dialogs
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, on_failure
from gns_studio.gui.lab.games.lobby import Lobby, Welcome
from gns_studio.gui.lab.games.play import Play
from gns_studio.gui.lab.games.results import Results
from gns_studio.gui.lab.page import Page
from gns_studio.gui.omniglot import OmniglotSource, without_command
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.widgets import Align, action, button, column, enable_unless, holding, readout, row, stack
from gns_studio.io.sessions.items import Experiment, Provenance, as_name
from gns_studio.plot.products import Product


@dataclass(eq=False)
class _Game:
    setup: Setup
    made: Provenance | None = None
    coming: deque[Trial] = field(default_factory=deque)
    """All are made before the first is shown, so that no work goes on while an answer is timed."""
    ready: bool = False
    seen: bool = False
    """The next trial may have been on the screen already."""


class GamePage(Page):
    def __init__(self, name: str, document: Document, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__(name, document)
        self._engine = engine
        self._game: _Game | None = None
        self.new = action(self, "&New Game", self._new, tip="Set up another game. This one stays in the session")
        self.start = action(self, "&Start", self._start, tip="Make the trials")
        self.begin = action(self, "&Begin", self._begin, tip="Show the next trial")
        self.resume = action(self, "&Continue", self._resume, tip="Play the rest of an unfinished game")
        self.stop = action(self, "S&top", self._leave, tip="Leave this game. Its answers are kept, and it can go on")
        self.export = action(self, "&Export CSV…", self._export, tip="One row for each trial that has been answered")
        self.commands = [self.new, self.start, self.begin, self.resume, self.stop, self.export]
        self.welcome, self.lobby = Welcome(name, self.start, omniglot), Lobby(name)
        self.play, self.results = Play(), Results(name, engine)
        self.heading, self.question = readout(bold=True), readout(lines=2, align=Align.AlignCenter)
        self._table = holding(column(self.question, (self.play, 1), spacing=0))
        self.views = stack(self.welcome, self.lobby, self._table, self.results)
        self._buttons = list(map(button, (self.new, self.resume, self.stop, self.export)))
        self.setLayout(column(row((self.heading, 1), *self._buttons), self.problem, (self.views, 1), margin=6))

        self.lobby.begin.clicked.connect(self._begin)
        self.play.said.connect(self.question.setText)
        self.play.answered.connect(self._record)
        self.play.ready.connect(self._ask)
        self.play.stopped.connect(self._pause)
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._pause()

    def _log(self) -> Log:
        return Log.of(self.item.results if self.item else ())

    def _setup(self) -> Setup | None:
        """Of the game in view, unless there is none or its settings cannot be read."""
        with suppress(InputError):
            return self._game.setup if self._game else Setup.read(self.name, self.item.arguments if self.item else ())
        return None

    def _on_event(self, event: Event) -> None:
        current = self._document.current
        if event.reset or self.key in event.removed:
            self.key = None
            self._leave()
        if event.shown and current != self.key and (item := self.own(current)):
            self.key = current
            if not (self._game and item.provenance is self._game.made and current in event.added):
                self._leave()

    def _new(self) -> None:
        self.problem.say()
        self._show(None)

    def _start(self) -> None:
        try:
            self._make(_Game(self.welcome.setup()))
        except InputError as error:
            self.problem.say(str(error))

    def _resume(self) -> None:
        if (setup := self._setup()) and self.item:
            self._make(_Game(setup, self.item.provenance, seen=True))

    def _make(self, game: _Game) -> None:
        def on_record(record: Provenance | Trial) -> None:
            if isinstance(record, Trial):
                game.coming.append(record)
                self.lobby.progress.setValue(len(game.coming))
            else:
                game.made = game.made or record

        def on_end(outcome: Outcome, message: str) -> None:
            game.ready = outcome is Outcome.DONE
            if self._game is game:
                self._game = game if game.ready else None
                self._refresh()
                self.problem.say(without_command(message))

        chosen = (omniglot_folder(), game.setup, answered := len(self._log().rows), game.made)
        self._engine.submit(Lane.GAME, Job(lambda bench: api.playing.trials(bench.model, *chosen), on_record, on_end))
        self._game = game
        self.lobby.progress.setMaximum(game.setup.trials - answered)
        self.lobby.progress.setValue(0)
        self.problem.say()
        self._refresh()

    def _begin(self) -> None:
        self._hold_focus()
        self.views.setCurrentWidget(self._table)
        self.play.setFocus()
        self._ask()

    def _ask(self) -> None:
        if self._game and self._game.coming:
            self.play.ask(self._game.coming[0], self._game.setup.feedback, self._game.seen)
            self._show_commands()
        else:
            self._leave()

    def _record(self, trial: Trial, response: Response) -> None:
        game = self._game
        assert game and game.made
        game.coming.popleft()
        game.seen, setup = False, game.setup
        results = api.playing.results_of(self.name, self._log().after(setup, trial, response))
        if self.key is not None:
            self._document.record(self.key, results=results)
            return
        name = as_name(f"{GAMES[self.name]} {setup.player}")
        self._document.add("Game", [Experiment(name, self.name, setup.arguments, results, game.made)])
        self.view_changed.emit()

    def _pause(self) -> None:
        if self._game and self.views.currentWidget() is self._table:
            self._game.seen |= self.play.asking
            self._game = self._game if self._game.coming else None
            self._refresh()

    def _leave(self) -> None:
        game, self._game = self._game, None
        if game and not game.ready:
            self._engine.cancel(Lane.GAME)
        self.problem.say()
        self._refresh()

    def _export(self) -> None:
        def write(item: Experiment, path: Path) -> None:
            work, say = (lambda _: plot.export.export([item], Product.DATA, path)), self.problem.say
            job = Job(work, lambda file: say(f"Exported {file}"), on_failure(say))
            self._engine.enqueue(Lane.EXPORT, job)

        if item := self.item:
            dialogs.choose_target(self, "Export CSV", item.name, [".csv"], partial(write, item))

    def _hold_focus(self) -> None:
        """From a control that is hidden it would pass to the session's list, which would then show its first item."""
        if self.isVisible() and (focused := self.window().focusWidget()) and self.isAncestorOf(focused):
            self.setFocus()

    def _refresh(self) -> None:
        self._hold_focus()
        self.play.clear()
        self.views.setCurrentWidget(self.lobby if self._game else self.results if self.item else self.welcome)
        if self._game:
            self.lobby.show_ready(self._game.ready, going_on=self.item is not None)
        elif self.item:
            self.results.present(self.item)
        self._show_commands()

    def _show_commands(self) -> None:
        setup, answered, view = self._setup(), len(self._log().rows), self.views.currentWidget()
        unplayed = "No game's results are in view." * (view is not self.results)
        waiting = view is self.lobby and self._game and self._game.ready
        enable_unless(unplayed, self.new, self.export)
        enable_unless("Choose New Game first." * (view is not self.welcome), self.start)
        enable_unless("No trials are waiting." * (not waiting), self.begin)
        enable_unless(unplayed or "This game is over." * (not (setup and answered < setup.trials)), self.resume)
        enable_unless("No game is under way." * (self._game is None), self.stop)
        for each in self._buttons:
            each.setVisible(each.defaultAction().isEnabled())
        parts = [GAMES[self.name]]
        if setup and view is self._table:
            parts.append(f"Trial {answered + 1} of {setup.trials}")
        elif setup and answered:
            parts.append(f"{setup.player.strip() or 'The player'} has answered {answered} of {setup.trials}")
        self.heading.setText(" \N{EN DASH} ".join(parts))
