"""The pages of the two games. A game is an item of the session from its first answer on."""

from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from gns_studio import api
from gns_studio.api.document import Document, Event, Key
from gns_studio.api.games.trials import ANOTHER, TITLES, TURING, Log, Response, Setup, Trial
from gns_studio.errors import InputError
from gns_studio.gui import dialogs
from gns_studio.gui.banner import Banner
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, Workbench
from gns_studio.gui.lab.games.lobby import Lobby, Welcome
from gns_studio.gui.lab.games.play import Play
from gns_studio.gui.lab.games.results import Results
from gns_studio.gui.omniglot import (
    OmniglotSource,
    without_command,
)
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.widgets import action, button, column, enable_unless, holding, label, row
from gns_studio.io.sessions.items import Experiment, Provenance, as_name


@dataclass(eq=False)
class _Game:
    setup: Setup
    made: Provenance | None = None
    coming: deque[Trial] = field(default_factory=deque)
    """All are made before the first is shown, so that no work goes on while an answer is timed."""
    ready: bool = False
    seen: bool = False
    """The next trial may have been on the screen already."""


class GamePage(QWidget):
    view_changed = Signal()
    page: str

    def __init__(self, document: Document, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self.key: Key | None = None
        self._game: _Game | None = None
        self.new = action(self, "&New Game", self._new, tip="Set up another game. This one stays in the session")
        self.start = action(self, "&Start", self._start, tip="Make the trials")
        self.begin = action(self, "&Begin", self._begin, tip="Show the next trial")
        self.resume = action(self, "&Continue", self._resume, tip="Play the rest of an unfinished game")
        self.stop = action(self, "S&top", self._leave, tip="Leave this game. Its answers are kept, and it can go on")
        self.export = action(self, "&Export CSV…", self._export, tip="One row for each trial that has been answered")
        self.commands = [self.new, self.start, self.begin, self.resume, self.stop, self.export]
        self.welcome, self.lobby = Welcome(self.page, self.start, omniglot), Lobby(self.page)
        self.play, self.results = Play(), Results(self.page, engine)
        self.heading, self.question, self.notice = label(bold=True), label(), Banner()
        self.heading.setMinimumWidth(1)
        self.question.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.question.setWordWrap(True)
        self.question.setFixedHeight(2 * self.fontMetrics().lineSpacing())
        self._table = holding(column(self.question, (self.play, 1), spacing=0))
        self.views = QStackedWidget()
        for view in (self.welcome, self.lobby, self._table, self.results):
            self.views.addWidget(view)
        self._buttons = {each: button(each) for each in (self.new, self.resume, self.stop, self.export)}
        self.setLayout(column(row((self.heading, 1), *self._buttons.values()), self.notice, (self.views, 1), margin=6))

        self.lobby.begin.clicked.connect(self._begin)
        self.play.said.connect(self.question.setText)
        self.play.answered.connect(self._keep)
        self.play.ready.connect(self._ask)
        self.play.stopped.connect(self._pause)
        self.results.said.connect(self.notice.say)
        document.watch(self._on_event)
        self._show()

    @property
    def item(self) -> Experiment | None:
        item = self._document.get(self.key)
        return item if isinstance(item, Experiment) else None

    def hideEvent(self, event: QHideEvent) -> None:
        self._pause()

    def _log(self) -> Log:
        return Log.of(self.item.results) if self.item else Log()

    def _setup(self) -> Setup | None:
        """Of the game in view, unless its settings cannot be read."""
        if self._game:
            return self._game.setup
        try:
            return Setup.read(self.page, self.item.arguments) if self.item else None
        except InputError:
            return None

    def _on_event(self, event: Event) -> None:
        current = self._document.current
        item = self._document.get(current)
        if event.reset or self.key in event.removed:
            self.key = None
            self._leave()
        if event.shown and current != self.key and isinstance(item, Experiment) and item.page == self.page:
            self.key = current
            if not (self._game and item.provenance is self._game.made and current in event.added):
                self._leave()

    def _new(self) -> None:
        self.key = None
        self._leave()
        self.view_changed.emit()

    def _start(self) -> None:
        try:
            self._make(_Game(self.welcome.form.setup()))
        except InputError as error:
            self.notice.say(str(error))

    def _resume(self) -> None:
        if (setup := self._setup()) and self.item:
            self._make(_Game(setup, self.item.provenance, seen=True))

    def _make(self, game: _Game) -> None:
        def on_record(record: Provenance | Trial) -> None:
            if isinstance(record, Trial):
                game.coming.append(record)
                self.lobby.show_progress(len(game.coming), game.setup.trials - answered)
            else:
                game.made = game.made or record

        def on_end(outcome: Outcome, message: str) -> None:
            game.ready = outcome is Outcome.DONE
            if self._game is game and game.ready:
                self._show()
            elif self._game is game:
                self._game = None
                self._show()
                self.notice.say(without_command(message))

        answered = len(self._log().rows)
        work = partial(_trials, omniglot_folder(), game.setup, answered, game.made)
        self._engine.submit(Lane.GAME, Job(work, on_record, on_end))
        self._game = game
        self.lobby.show_progress(0, game.setup.trials - answered)
        self.notice.say()
        self._show()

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

    def _keep(self, trial: Trial, response: Response) -> None:
        game = self._game
        assert game and game.made
        game.coming.popleft()
        game.seen, setup = False, game.setup
        results = api.games.scores.results_of(self.page, self._log().after(setup, trial, response))
        if self.key is not None:
            self._document.record(self.key, results=results)
            return
        name = as_name(f"{TITLES[self.page]} {setup.player}")
        self._document.add("Game", [Experiment(name, self.page, setup.arguments, results, game.made)])
        self.view_changed.emit()

    def _pause(self) -> None:
        if self._game and self.views.currentWidget() is self._table:
            self._game.seen |= self.play.asking
            if self._game.coming:
                self._show()
            else:
                self._leave()

    def _leave(self) -> None:
        game, self._game = self._game, None
        if game and not game.ready:
            self._engine.cancel(Lane.GAME)
        self.notice.say()
        self._show()

    def _export(self) -> None:
        if item := self.item:
            dialogs.choose_target(self, "Export CSV", item.name, [".csv"], partial(self.results.export, item))

    def _hold_focus(self) -> None:
        """From a control that is hidden it would pass to the session's list, which would then show its first item."""
        if self.isVisible() and (focused := self.window().focusWidget()) and self.isAncestorOf(focused):
            self.setFocus()

    def _show(self) -> None:
        self._hold_focus()
        self.play.clear()
        if self._game:
            self.views.setCurrentWidget(self.lobby)
            self.lobby.show_ready(self._game.ready, going_on=self.item is not None)
        elif self.item:
            self.results.present(self.item)
            self.views.setCurrentWidget(self.results)
        else:
            self.views.setCurrentWidget(self.welcome)
        self._show_commands()

    def _show_commands(self) -> None:
        setup, answered, view = self._setup(), len(self._log().rows), self.views.currentWidget()
        unplayed = "No game's results are in view." * (view is not self.results)
        enable_unless(unplayed, self.new, self.export)
        enable_unless("Choose New Game first." * (view is not self.welcome), self.start)
        enable_unless(
            "No trials are waiting." * (not (view is self.lobby and self._game and self._game.ready)), self.begin
        )
        enable_unless(unplayed or "This game is over." * (not (setup and answered < setup.trials)), self.resume)
        enable_unless("No game is under way." * (self._game is None), self.stop)
        for command, each in self._buttons.items():
            each.setVisible(command.isEnabled())
        parts = [TITLES[self.page]]
        if setup and view is self._table:
            parts.append(f"Trial {answered + 1} of {setup.trials}")
        elif setup and answered:
            parts.append(f"{setup.player.strip() or 'The player'} has answered {answered} of {setup.trials}")
        self.heading.setText(" \N{EN DASH} ".join(parts))


class TuringPage(GamePage):
    page = TURING


class AnotherPage(GamePage):
    page = ANOTHER


def _trials(
    root: Path, setup: Setup, first: int, earlier: Provenance | None, bench: Workbench
) -> Generator[Provenance | Trial | None, None, None]:
    _ = api.games.scores  # Or else the first answer would wait for its import.
    made = Provenance.of(bench.model, setup.seed)
    if earlier and not earlier.same_model(made):
        raise InputError(f"This game began with other weights ({earlier.weights[:6]}). Open those to continue it.")
    yield made
    trials = api.games.turing.turing_trials if setup.game == TURING else api.games.another.another_trials
    yield from trials(bench.model, root, setup, first)
