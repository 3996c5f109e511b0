"""The ways to cut the character, with their share of the chains' visits beside their weights."""

from collections.abc import Sequence

from PySide6.QtCore import Signal

from gns_studio.gui.cards import Card, CardRow
from gns_studio.gui.widgets import holding
from gns_studio.inference.mcmc.diagnostics import Visited
from gns_studio.plot.picture import Picture
from gns_studio.plot.words import percent_text, weight_text

_TIP = (
    "In bold and colour: the share of the chains' steps, after the warm-up, spent on these parts, in any order. "
    "In grey: their weight, which the visits estimate. Click to go to its best visit."
)


class Gallery(CardRow):
    chosen = Signal(int, int)
    """A step and a chain."""

    def __init__(self) -> None:
        super().__init__("Parts that the chains visited")
        self.setWidget(holding(self._row))
        self.show_programs(())

    def show_programs(self, shown: Sequence[tuple[Visited, Picture]]) -> None:
        self._places = [program.at for program, _ in shown]
        self.empty_cards(len(shown))
        for card, (program, picture) in zip(self.cards, shown, strict=False):
            card.setText(f"{percent_text(program.share)} of visits")
            card.show_picture(picture, weight_text(program.search_weight), (program.share, program.search_weight or 0))

    def _on_click(self, index: int) -> None:
        if place := self._places[index]:
            self.chosen.emit(*place)

    def _new_card(self, index: int) -> Card:
        card = Card(
            f"Parts {index + 1}", _TIP, (self.fontMetrics().horizontalAdvance(">99% of visits weight >99%") + 36, 90)
        )
        card.setCheckable(False)
        card.clicked.connect(lambda: self._on_click(index))
        return card
