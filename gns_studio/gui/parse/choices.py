"""The row of cards from which one way of drawing the character is chosen."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QScrollArea

from gns_studio.figures.picture import Picture
from gns_studio.figures.scene import Scene
from gns_studio.figures.words import percent_text, strokes_text
from gns_studio.gui.cards import Card
from gns_studio.gui.parse.jobs import ShownParses
from gns_studio.gui.widgets import holding, row
from gns_studio.session.items import Character, Pinned
from gns_studio.tasks.settings import PARSES

if TYPE_CHECKING:
    from gns_studio.inference.parse import Program, Terms
    from gns_studio.model.prior import Type

_WEIGHT_TIP = (
    "The chance that the character was drawn this way, if one of these parses is right. "
    "In saying which is as drawn, dots and very short strokes are left out."
)


@dataclass(frozen=True, eq=False)
class Choice:
    title: str
    picture: Picture
    strokes: "Type" = ()
    """In the model's frame; none until the character has been framed."""
    program: "Program | None" = None
    """None for the strokes that were really drawn."""
    terms: "Terms | None" = None
    index: int | None = None
    """Its place among the search's parses, if it is one of them."""


class Choices(QScrollArea):
    clicked = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Parses")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(120)
        self._choices: dict[Card, Choice] = {}
        self._group, self._row = QButtonGroup(self), row()
        self.drawn = self._add(
            "Drawn strokes", "The strokes as they were really drawn. The parser sees only the image."
        )
        self.pinned = self._add("Pinned parse", "The table, exports and chains use this parse")
        self.pinned.setText("Pinned")
        self.parses: list[Card] = []
        self.setWidget(holding(self._row))
        self._group.buttonClicked.connect(self.clicked)

    @property
    def chosen(self) -> Choice | None:
        return next((choice for card, choice in self._choices.items() if card.isChecked()), None)

    def having(self, strokes: "Type") -> Choice | None:
        """The card with these very strokes, and the chosen one before any other."""

        def points(program: "Type") -> list[bytes]:
            return [stroke.controls.tobytes() for stroke in program]

        choices = filter(None, (self.chosen, *self._choices.values()))
        return next((choice for choice in choices if points(choice.strokes) == points(strokes)), None)

    def show_character(self, character: Character | None) -> None:
        """Until the parses come, a drawing shows alone."""
        self._choices.clear()
        self._make_room(PARSES)
        for card in (self.drawn, *self.parses):
            card.show_picture(None)
        self.pinned.hide()
        self.drawn.setVisible(character is None or character.drawing is not None)
        self.drawn.setText("Drawn" if character and character.source else "Yours")
        if character and character.drawing:
            self._show_drawn(Scene(character.drawing).picture(character.drawing.paths))
        self.parses[0].setChecked(True)

    def show_parses(self, shown: ShownParses) -> None:
        refined = shown.result.refined
        self._make_room(max(PARSES, len(shown.parses)))
        for card in self.parses:
            card.show_picture(None)
            self._choices.pop(card, None)
        for index, (card, each) in enumerate(zip(self.parses, shown.parses, strict=False)):
            parse = each.parse
            # A draft's weights would leave out the segmentations that are still to come.
            card.setText(percent_text(parse.weight) if refined else "…")
            note = "\N{CHECK MARK} as drawn" if each.is_drawn else strokes_text(len(parse.strokes))
            card.show_picture(each.picture, note, [parse.weight] * refined)
            self._choices[card] = Choice(f"Parse {index + 1}", each.picture, parse.strokes, parse, parse.terms, index)
        if shown.drawn:
            self._show_drawn(shown.scene.picture(shown.drawn), shown.drawn_splines)
        self.parses[0].setChecked(True)

    def show_pinned(self, scene: Scene, pinned: Pinned | None) -> None:
        self._choices.pop(self.pinned, None)
        self.pinned.setVisible(pinned is not None)
        if pinned:
            strokes = pinned.program.strokes
            picture = scene.picture([stroke.curve for stroke in strokes])
            self.pinned.show_picture(picture, pinned.origin)
            self._choices[self.pinned] = Choice("Pinned parse", picture, strokes, pinned.program, pinned.terms)
        (self.pinned if pinned else self.parses[0]).setChecked(True)

    def _show_drawn(self, picture: Picture, strokes: "Type" = ()) -> None:
        self.drawn.show_picture(picture, strokes_text(len(picture.strokes)))
        title = "Your strokes" if self.drawn.text() == "Yours" else "Drawn strokes"
        self._choices[self.drawn] = Choice(title, picture, strokes)

    def _make_room(self, parses: int) -> None:
        while len(self.parses) < parses:
            self.parses.append(self._add(f"Parse {len(self.parses) + 1}", _WEIGHT_TIP))
        for index, card in enumerate(self.parses):
            card.setVisible(index < parses)

    def _add(self, name: str, tip: str) -> Card:
        card = Card(name, tip)
        card.setMinimumSize(130, 100)
        self._group.addButton(card)
        self._row.addWidget(card, 1)
        return card
