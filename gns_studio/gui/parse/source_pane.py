"""Where a character comes from: the canvas that it is drawn on, or its picture."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from gns_studio.api.document import Document, Key, unused_name
from gns_studio.api.pages import UNPARSED
from gns_studio.api.sketch import centring, on_page, with_stroke
from gns_studio.core.geometry import FRAME, Drawing, Frame, Transform
from gns_studio.gui.canvas import Canvas
from gns_studio.gui.engine import Engine
from gns_studio.gui.icons import drawing_icon
from gns_studio.gui.parse.picture_pane import PicturePane
from gns_studio.gui.widgets import action, button, column, holding, readout, row, stack
from gns_studio.io.examples import example_drawings
from gns_studio.io.sessions.items import Character
from gns_studio.plot.picture import Picture

_INVITATION = "Draw a {} here, or drop images, strokes or a folder"
_EXAMPLE = "An example. Draw or drop your own here."
_FROM_FILE = "Draw here to start a new one."


class SourcePane(QWidget):
    def __init__(self, document: Document, engine: Engine, commands: Sequence[QAction]) -> None:
        """The commands get buttons above the canvas."""
        super().__init__()
        self._document = document
        self._key: Key | None = None
        self._to_page = Transform()
        self.canvas, self.picture = Canvas(), PicturePane(document, engine)
        self._doodles = example_drawings(doodles=True)
        drawings = example_drawings() | self._doodles
        self.examples = {action(self, name, partial(self.add, name, each)): each for name, each in drawings.items()}
        self.title = readout(bold=True)
        self._lay_out(commands)
        self.show_domain(doodles=False)
        self._paint_icons()
        self.canvas.pen_down.connect(self._on_pen_down)
        self.canvas.pen_up.connect(self._on_pen_up)

    def offer_example(self) -> None:
        command, drawing = next(each for each in self.examples.items() if each[0].isVisible())
        self._document.offer(Character(command.text(), source="Built-in example", drawing=drawing))

    def add(self, name: str, drawing: Drawing, frame: Frame = FRAME) -> None:
        """A drawing in a model's frame, which the user may go on with."""
        self._document.add("Add", [Character(name, drawing=on_page(drawing, frame))])

    def show_character(self, key: Key | None, character: Character | None) -> None:
        self._key = key
        self.picture.show_character(key, character)
        has_picture = character is not None and character.picture is not None
        self._pages.setCurrentIndex(int(has_picture))
        self.title.setText("Picture" if has_picture else "Draw")
        if character is None or character.drawing is None or has_picture:
            self.canvas.show_ink((), self._invitation)
            return
        self._to_page = centring(character.drawing) if character.source else Transform()
        hint = _EXAMPLE if self._document.is_unasked(key) else _FROM_FILE if character.source else ""
        self.canvas.show_ink(list(map(self._to_page, character.drawing.paths)), hint)

    def show_parse(self, parse: Picture) -> None:
        """In the source's own coordinates."""
        on_canvas = tuple(map(self._to_page, parse.strokes)) if self._pages.currentIndex() == 0 else ()
        self.canvas.show_parse(replace(parse, strokes=on_canvas))
        self.picture.editor.show_parse(parse)

    def show_domain(self, doodles: bool) -> None:
        self._invitation = _INVITATION.format("doodle" if doodles else "character")
        for command, shortcut in self._examples.items():
            command.setVisible((command.text() in self._doodles) == doodles)
            shortcut.setVisible(command.isVisible())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._paint_icons()

    def _lay_out(self, commands: Sequence[QAction]) -> None:
        self._examples = {command: button(command, flat=True) for command in self.examples}
        for example in self._examples.values():
            example.setIconSize(QSize(28, 28))
            example.setMinimumWidth(22)
        examples = row(*self._examples.values(), 1, spacing=0)
        self._pages = stack(holding(column((self.canvas, 1), examples, spacing=2)), self.picture)
        self.setLayout(column(row((self.title, 1), *map(button, commands), spacing=4), (self._pages, 1)))

    def _paint_icons(self) -> None:
        for command, drawing in self.examples.items():
            command.setIcon(drawing_icon(drawing.paths, self.palette()))

    def _being_drawn(self) -> Character | None:
        """An example and a file's strokes are not the user's to add to."""
        character = self._document.character(self._key)
        return None if character is None or character.source else character

    def _on_pen_down(self) -> None:
        if self._being_drawn() is None:
            self.canvas.show_ink(())

    def _on_pen_up(self, stroke: Drawing) -> None:
        if self._key is not None and (character := self._being_drawn()):
            self._document.change(self._key, "Stroke", drawing=with_stroke(character.drawing, stroke), **UNPARSED)
            return
        name = unused_name("Drawing", (item.name for item in self._document.items.values()))
        self._document.add("Stroke", [Character(name, drawing=with_stroke(None, stroke))])
