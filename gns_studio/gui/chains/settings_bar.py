"""The settings of a run."""

from PySide6.QtWidgets import QDoubleSpinBox, QMenu, QSpinBox, QWidget

from gns_studio import settings
from gns_studio.gui.widgets import described, label, menu_button, row
from gns_studio.inference.move_kinds import MOVES, ChainSettings, label_of

_BETA_TIP = (
    "The power of the image likelihood. Auto is what the search uses; "
    "at 1 a sub-pixel misfit outweighs all that the prior knows, and chains freeze"
)


class SettingsBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chains = QSpinBox(minimum=1, maximum=settings.MAX_CHAINS, value=settings.CHAINS)
        self.steps = QSpinBox(minimum=1, maximum=settings.MAX_STEPS, singleStep=500, value=settings.STEPS)
        self.beta = QDoubleSpinBox(decimals=3, maximum=settings.MAX_BETA, singleStep=0.01)
        self.beta.setSpecialValueText("auto")
        self.seed = QSpinBox(maximum=settings.MAX_SEED)
        self.seed.setFixedWidth(self.steps.sizeHint().width())
        boxes = (
            (self.chains, "Chains", "How many chains to run, each from another way to cut the character"),
            (self.steps, "Steps", "How many steps each chain takes in a run, or adds in an extension"),
            (self.beta, "Beta", _BETA_TIP),
            (self.seed, "Seed", "The same seed and settings always give the same run"),
        )
        self.menu = QMenu("&Moves", self)
        # A move is accepted only if its inverse can be proposed, so the two go together.
        pairs = (
            dict.fromkeys((move, move.inverse)) for move in MOVES if MOVES.index(move) <= MOVES.index(move.inverse)
        )
        self.moves = {next(iter(pair)): self.menu.addAction(" / ".join(map(label_of, pair))) for pair in pairs}
        for entry in self.moves.values():
            entry.setCheckable(True)
            entry.setChecked(True)
        parts = [part for box, name, tip in boxes for part in (label(name, tip), described(box, name, tip))]
        self.setLayout(row(*parts, menu_button("Moves ", "The moves that the chains may try", self.menu)))

    def show_settings(self, shown: ChainSettings) -> None:
        self.chains.setValue(shown.chains)
        self.beta.setValue(shown.beta or 0)
        self.seed.setValue(shown.seed)
        for move, entry in self.moves.items():
            entry.setChecked(move in shown.moves)

    def chosen(self, plain: bool) -> ChainSettings:
        moves = {each for move, entry in self.moves.items() if entry.isChecked() for each in (move, move.inverse)}
        return ChainSettings(self.chains.value(), self.seed.value(), self.beta.value() or None, frozenset(moves), plain)
