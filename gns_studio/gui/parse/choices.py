"""The row of cards from which one way of drawing the character is chosen."""

from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QScrollArea

from gns_studio.gui import widgets
from gns_studio.gui.cards import Card
from gns_studio.gui.widgets import UNPARSED_YET, Align, action, button, column, described, holding, label, rename, row
from gns_studio.inference.parse import AnyTerms, Parse, Program
from gns_studio.io.sessions.items import Character, Pinned
from gns_studio.model.prior import Type
from gns_studio.plot.answers import AS_DRAWN
from gns_studio.plot.picture import Picture
from gns_studio.plot.scene import Scene, ShownParses, parse_title
from gns_studio.plot.words import percent_text, strokes_text, what_text
from gns_studio.settings import PARSES

_PARTS_TIP = (
    "The chance that the character was drawn with these parts, in any order. The card shows their likeliest order. "
    "Dots and very short strokes do not tell two ways apart."
)
_NAMES_TIP = "The chance that its parts are named and grouped like this. What it shares with the first card is faded."
_UNGROUPED = "An earlier GNS Studio parsed this, and did not group its parses by their parts."
_IN_ORDER = "A doodle's strokes keep their order."
_ORDER_TIP = "The chance that the character was drawn in just this way."
_DRAWN_TIP = "The strokes as they were really drawn. The parser sees only the image."
_OTHER_TIP = "The weight that these cards leave for all other ways"


@dataclass(frozen=True, eq=False)
class Choice:
    title: str
    picture: Picture
    strokes: Type = ()
    """In the model's frame; none until the character has been framed."""
    program: Program | None = None
    """None for the strokes that were really drawn."""
    terms: AnyTerms | None = None
    place: tuple[int, int] | tuple[None, None] = (None, None)
    """Of its parts among the result's, and of its order among theirs."""


class Choices(QScrollArea):
    clicked = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Parses")
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cards: list[Card] = []
        self.setMinimumHeight(120)
        self._choices: dict[Card, Choice] = {}
        self._group = QButtonGroup(self)
        self.drawn = self._add("Drawn strokes", _DRAWN_TIP)
        self.pinned = self._add("Pinned parse", "The table, exports and chains use this parse")
        self.pinned.title = "Pinned"
        self._row = row((self.drawn, 1), (self.pinned, 1))
        self._shown: ShownParses | None = None
        self._opened: int | None = None
        """The parts whose orders the cards show, if they do not show all the parts."""
        self.open = action(self, "Or&ders", self._open_or_close, "O")
        self.other = label(tip=_OTHER_TIP, align=Align.AlignCenter)
        opener = button(self.open)
        opener.setFixedWidth(self.fontMetrics().horizontalAdvance("other orders") + 8)
        self.setWidget(holding(row((self._row, 1), column(1, self.other, opener, 1))))
        self._group.buttonClicked.connect(self.clicked)

    @property
    def chosen(self) -> Choice | None:
        return next((choice for card, choice in self._choices.items() if card.isChecked()), None)

    @property
    def best(self) -> Choice | None:
        return self._choices.get(self.cards[0])

    def having(self, strokes: Type) -> Choice | None:
        """The card with these very strokes, and the chosen one before any other."""

        def points(program: Type) -> list[bytes]:
            return [stroke.controls.tobytes() for stroke in program]

        choices = filter(None, (self.chosen, *self._choices.values()))
        return next((choice for choice in choices if points(choice.strokes) == points(strokes)), None)

    def show_character(self, character: Character | None) -> None:
        """Until the parses come, a drawing shows alone."""
        self._choices.clear()
        self._shown = self._opened = None
        self.other.clear()
        self._empty_cards(0)
        self.drawn.show_picture(None)
        self.pinned.hide()
        self.drawn.setVisible(character is None or character.drawing is not None)
        self.drawn.title = "Drawn" if character and character.source else "Yours"
        if character and character.drawing:
            self._show_drawn(Scene(character.drawing).picture(character.drawing.paths))
        self.cards[0].setChecked(True)
        self._name_open()

    def show_parses(self, shown: ShownParses) -> None:
        self._shown = shown
        self.drawn.setHidden(self.drawn.isHidden() or bool(shown.result.categories))
        if shown.drawn:
            self._show_drawn(shown.scene.picture(shown.drawn), shown.drawn_splines, shown.result.drawn)
        self._show_cards(None, 0)

    def choose_parts(self, index: int) -> None:
        self._show_cards(None, index)
        self.clicked.emit()

    def _open_or_close(self) -> None:
        """Between the parts, and the orders of those that are chosen."""
        if self._opened is None:
            self._show_cards(next((index for index, card in enumerate(self.cards) if card.isChecked()), 0), 0)
        else:
            self._show_cards(None, self._opened)
        self.clicked.emit()

    def _show_cards(self, opened: int | None, chosen: int) -> None:
        assert self._shown
        self._opened, result, agreements = opened, self._shown.result, self._shown.agreements
        if opened is None:
            whole, entries = 1.0, [(index, 0, each.weight) for index, each in enumerate(result.parts)]
        else:
            orders = result.parts[opened].orders
            whole, entries = result.parts[opened].weight, [(opened, n, each.weight) for n, each in enumerate(orders)]
        self._empty_cards(len(entries))
        self._choices = {card: choice for card, choice in self._choices.items() if card not in self.cards}
        by_parts = opened is None and result.space
        for card, (parts, order, weight) in zip(self.cards, entries, strict=False):
            parse = result.parts[parts].orders[order]
            picture, agreement = self._shown.pictures[parse], agreements.get(parse)
            shown = picture
            if result.categories:
                shown, note = self._shown.scene.beside(result.parts[0].strokes, parse.strokes)
                note = note or what_text(parse.strokes)
            elif agreement == "program" or (agreement == "parts" and opened is None):
                note = AS_DRAWN
            else:
                note = strokes_text(len(parse.strokes)) if opened is None else f"order {order + 1}"
            card.show_picture(shown, note, weight)
            described(
                card, card.accessibleName(), _NAMES_TIP if result.categories else _PARTS_TIP if by_parts else _ORDER_TIP
            )
            title = f"Parts {parts + 1}" if by_parts else parse_title(result, parse, by_parts=True)
            self._choices[card] = Choice(title, picture, parse.strokes, parse, parse.terms, (parts, order))
        rest = max(whole - sum(weight for *_, weight in entries), 0)
        self.other.setText(f"{percent_text(rest)}\nother {'ways' if opened is None else 'orders'}" * bool(result.space))
        self.cards[chosen].setChecked(True)
        self._name_open()

    def _name_open(self) -> None:
        if self._opened is None:
            rename(self.open, "Or&ders", "Show the likeliest orders of the chosen parts")
        else:
            rename(self.open, "&All Parts", "Show the ways to cut the character again")
        if self._shown and self._shown.result.categories:
            obstacle = _IN_ORDER
        else:
            obstacle = _UNGROUPED * (self._shown.result.space is None) if self._shown else UNPARSED_YET
        widgets.enable_unless(obstacle, self.open)

    def show_pinned(self, scene: Scene, pinned: Pinned | None) -> None:
        self._choices.pop(self.pinned, None)
        self.pinned.setVisible(pinned is not None)
        if pinned:
            strokes = pinned.program.strokes
            picture = scene.parse(strokes)
            self.pinned.show_picture(picture, pinned.origin)
            self._choices[self.pinned] = Choice("Pinned parse", picture, strokes, pinned.program, pinned.terms)
        (self.pinned if pinned else self.cards[0]).setChecked(True)

    def _show_drawn(self, picture: Picture, strokes: Type = (), parse: Parse | None = None) -> None:
        self.drawn.show_picture(picture, strokes_text(len(picture.strokes)))
        title = "Your strokes" if self.drawn.title == "Yours" else "Drawn strokes"
        self._choices[self.drawn] = Choice(title, picture, strokes, terms=parse.terms if parse else None)

    def _empty_cards(self, count: int) -> None:
        """So many show, or the usual number if that is more."""
        while len(self.cards) < max(count, PARSES):
            self.cards.append(card := self._add(f"Card {len(self.cards) + 1}", _PARTS_TIP))
            card.opened.connect(self.open.trigger)
            self._row.addWidget(card, 1)
        for index, card in enumerate(self.cards):
            card.setVisible(index < max(count, PARSES))
            card.show_picture(None)

    def _add(self, name: str, tip: str) -> Card:
        self._group.addButton(card := Card(name, tip, (120, 100), checkable=True))
        return card
