"""The ways to cut the character, with their share of the chains' visits beside their weights."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea

from gns_studio.gui.cards import Card
from gns_studio.gui.chains.jobs import Diagnosed
from gns_studio.gui.widgets import holding, row
from gns_studio.plot.words import percent_text, weight_text

_TIP = (
    "In bold and colour: the share of the chains' steps, after the warm-up, spent on these parts, in any order. "
    "In grey: their weight, which the visits estimate. Click to go to its best visit."
)
_EMPTY_CARDS = 5


class Gallery(QScrollArea):
    chosen = Signal(int, int)
    """A step and a chain."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Parts that the chains visited")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cards: list[Card] = []
        self._places: dict[Card, tuple[int, int] | None] = {}
        self._row = row()
        self.setWidget(holding(self._row))
        self.show_programs(None)

    def show_programs(self, diagnosed: Diagnosed | None) -> None:
        shown = diagnosed.cards if diagnosed else []
        while len(self.cards) < max(len(shown), _EMPTY_CARDS):
            self._add_card()
        for index, card in enumerate(self.cards):
            card.setVisible(index < max(len(shown), _EMPTY_CARDS))
            card.show_picture(None)
        for card, (program, picture) in zip(self.cards, shown, strict=False):
            weight = program.search_weight
            card.setText(f"{percent_text(program.share)} of visits")
            card.show_picture(picture, weight_text(weight), (program.share, weight or 0))
            self._places[card] = program.at

    def _on_click(self, card: Card) -> None:
        if place := self._places[card]:
            self.chosen.emit(*place)

    def _add_card(self) -> None:
        card = Card(f"Parts {len(self.cards) + 1}", _TIP)
        card.setCheckable(False)
        card.setMinimumSize(self.fontMetrics().horizontalAdvance(">99% of visits weight >99%") + 36, 90)
        card.clicked.connect(lambda: self._on_click(card))
        self.cards.append(card)
        self._row.addWidget(card)
