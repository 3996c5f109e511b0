"""The ways to cut the character, with their share of the chains' visits beside their weights."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea

from gns_studio.gui.cards import Card
from gns_studio.gui.widgets import holding, row
from gns_studio.inference.mcmc.diagnostics import Visited
from gns_studio.plot.picture import Picture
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
        self._row = row()
        self.setWidget(holding(self._row))
        self.show_programs(())

    def show_programs(self, shown: Sequence[tuple[Visited, Picture]]) -> None:
        self._places = [program.at for program, _ in shown]
        while len(self.cards) < max(len(shown), _EMPTY_CARDS):
            self._add_card()
        for index, card in enumerate(self.cards):
            card.setVisible(index < max(len(shown), _EMPTY_CARDS))
            card.show_picture(None)
        for card, (program, picture) in zip(self.cards, shown, strict=False):
            card.setText(f"{percent_text(program.share)} of visits")
            card.show_picture(picture, weight_text(program.search_weight), (program.share, program.search_weight or 0))

    def _on_click(self, index: int) -> None:
        if place := self._places[index]:
            self.chosen.emit(*place)

    def _add_card(self) -> None:
        card = Card(f"Parts {len(self.cards) + 1}", _TIP)
        card.setCheckable(False)
        card.setMinimumSize(self.fontMetrics().horizontalAdvance(">99% of visits weight >99%") + 36, 90)
        card.clicked.connect(lambda: self._on_click(self.cards.index(card)))
        self.cards.append(card)
        self._row.addWidget(card)
