"""The example characters that new concepts are to follow."""

from collections.abc import Callable, Generator, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from gns_studio import api
from gns_studio.api.document import Document, Event
from gns_studio.api.sketch import with_stroke
from gns_studio.core.geometry import Drawing
from gns_studio.errors import InputError
from gns_studio.gui.canvas import Canvas
from gns_studio.gui.dialogs import ListDialog
from gns_studio.gui.engine import Engine, Job, Lane, Workbench, on_failure
from gns_studio.gui.grid import Grid
from gns_studio.gui.omniglot import OmniglotSource
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.widgets import action, button, column, enable_unless, label, row
from gns_studio.io.sessions.items import Character
from gns_studio.model.prior import Type
from gns_studio.settings import MAX_LIKE

_SIDE, _COLUMNS = 150, 5
_INVITATION = "Draw a character and press Add, or drop files"
_FULL = f"An alphabet takes up to {MAX_LIKE} examples, so {{:,}} of these were left out. Remove some to make room."


class Examples(QWidget):
    edited = Signal()
    problem = Signal(str)

    def __init__(self, document: Document, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self.like: tuple[Type, ...] = ()
        self.offered = False
        """They are only there so that the page is not empty, and give way to the user's."""
        self._drawing: Drawing | None = None
        self.canvas, self.grid, self._count = Canvas(), Grid("Examples"), label(bold=True)
        tip = "Add the character on this canvas"
        self.add = action(self, "&Add Drawing as Example", self._add_drawing, tip=tip, short="Add")
        pick, tip = partial(omniglot.when_there, self._pick), "Ten characters of an alphabet"
        self.pick = action(self, "&Examples from Omniglot…", pick, tip=tip, short="Omniglot…")
        self.remove = action(self, "&Remove Example", self._remove, tip="Remove the chosen example", short="Remove")
        tip = "Wipe the canvas or, if it is blank, the examples"
        self.clear = action(self, "Clear E&xamples", self._clear, tip=tip, short="Clear")
        self.commands = [self.add, self.pick, self.remove, self.clear]
        self.canvas.setFixedSize(_SIDE, _SIDE)
        self.grid.setFixedHeight(_SIDE)
        self.grid.set_columns(_COLUMNS)
        self.grid.show_order(False)
        self.grid.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(
            column(row(self._count, 1, *map(button, self.commands), spacing=3), row(self.canvas, (self.grid, 1)))
        )
        self.canvas.pen_up.connect(self._on_stroke)
        self.grid.currentRowChanged.connect(self._enable)
        document.watch(self._on_event)
        self._show_drawing(None)
        self.show_examples(())

    def show_examples(self, like: tuple[Type, ...], offered: bool = False) -> None:
        """Without a signal."""
        self.like, self.offered = like, offered
        self.grid.show_types([f"Example {number + 1}" for number in range(len(like))], like)
        self._count.setText(f"Examples: {len(like)} of {MAX_LIKE}")
        self._enable()

    def offer(self, characters: Sequence[Character]) -> None:
        self._read(characters, lambda like: self._set(like, offered=True))

    def take(self, characters: Sequence[Character], keep: bool = True) -> None:
        """With `keep`, they also join the session, where their parses can be seen and pinned."""
        room = MAX_LIKE - (0 if self.offered else len(self.like))
        self.problem.emit(_FULL.format(len(characters) - room) if len(characters) > room else "")
        if taken := characters[:room]:
            if keep:
                self._document.add("Add", taken, show=False)
            self._read(taken, lambda like: self._set((*(() if self.offered else self.like), *like)[:MAX_LIKE]))

    def _read(self, characters: Sequence[Character], then: Callable[[tuple[Type, ...]], None]) -> None:
        def on_record(record: tuple[Type, ...] | str) -> None:
            self.problem.emit(record) if isinstance(record, str) else then(record)

        job = Job(partial(_examples, characters), on_record, on_failure(self.problem.emit))
        self._engine.enqueue(Lane.EXAMPLES, job)

    def _set(self, like: tuple[Type, ...], offered: bool = False) -> None:
        self.show_examples(like, offered)
        self.edited.emit()

    def _on_stroke(self, stroke: Drawing) -> None:
        self._show_drawing(with_stroke(self._drawing, stroke))

    def _show_drawing(self, drawing: Drawing | None) -> None:
        self._drawing = drawing
        self.canvas.show_ink(drawing.paths if drawing else (), "" if drawing else _INVITATION)
        self._enable()

    def _add_drawing(self) -> None:
        count = 0 if self.offered else len(self.like)
        self.take([Character(f"Example {count + 1}", drawing=self._drawing)])
        if count < MAX_LIKE:
            self._show_drawing(None)

    def _remove(self) -> None:
        self._set(tuple(each for index, each in enumerate(self.like) if index != self.grid.currentRow()))

    def _clear(self) -> None:
        self._show_drawing(None) if self._drawing else self._set(())

    def _pick(self) -> None:
        def ask(found: list["api.data.Alphabet"]) -> None:
            alphabets = {each.title: each.examples for each in found}
            note = row(label("The model has never seen the evaluation alphabets."))
            dialog = ListDialog(self, "Examples from Omniglot", self.pick.toolTip(), alphabets, note)
            dialog.ask(lambda name: self._read(alphabets[name](), self._set))

        root, splits = omniglot_folder(), ("evaluation", "background")
        job = Job(lambda _: api.data.alphabets_in(root, splits), ask, on_failure(self.problem.emit))
        self._engine.enqueue(Lane.IMPORT, job)

    def _enable(self) -> None:
        enable_unless("Draw a character on the Alphabet page first." * (self._drawing is None), self.add)
        enable_unless("Click an example first." * (self.grid.currentRow() < 0), self.remove)
        enable_unless("There are no examples." * (not (self._drawing or self.like)), self.clear)

    def _on_event(self, event: Event) -> None:
        if event.reset:
            self._engine.cancel(Lane.EXAMPLES)
            self._show_drawing(None)


def _examples(
    characters: Sequence[Character], bench: Workbench
) -> Generator[tuple[Type, ...] | str | None, None, None]:
    """A sentence for each that cannot be parsed, and then the others."""
    found = []
    for character in characters:
        try:
            found.append(api.sampling.example_of(character, bench.model))
            yield None
        except InputError as error:
            yield f"{character.source or character.name}: {error}"
    yield tuple(found) or None
