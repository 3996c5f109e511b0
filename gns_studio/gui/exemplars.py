"""What the Parse and Imagine tabs share to draw exemplars: the control of their variability, and the job."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from gns_studio.gui.engine import Workbench
from gns_studio.gui.widgets import described, label, row
from gns_studio.session.items import Exemplars, Provenance
from gns_studio.tasks.settings import MAX_VARIABILITY, VARIABILITY

if TYPE_CHECKING:
    from gns_studio.model.prior import Type

_TIP = "How far exemplars stray: 0 is not at all, and 1 is as fitted on people's drawings"
_TICKS = 20


class Variability(QWidget):
    changed = Signal()
    """By the user."""

    def __init__(self) -> None:
        super().__init__()
        self.slider, self._number = described(QSlider(Qt.Orientation.Horizontal), "Variability", _TIP), label(tip=_TIP)
        self.slider.setRange(0, round(_TICKS * MAX_VARIABILITY))
        self.slider.setPageStep(_TICKS // 4)
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.actionTriggered.connect(self._on_moved)
        self.show_value(VARIABILITY)
        self.setLayout(row(label("Variability", _TIP), (self.slider, 1), self._number))

    def show_value(self, value: float) -> None:
        self.value = value
        self._number.setText(f"{value:.2f}")
        if not self.slider.isSliderDown():
            self.slider.setValue(round(value * _TICKS))

    def _on_moved(self) -> None:
        self.show_value(self.slider.sliderPosition() / _TICKS)
        self.changed.emit()


def draw(
    types: Sequence["Type"],
    weights: Sequence[float],
    first: int,
    count: int,
    variability: float,
    seed: int,
    bench: Workbench,
) -> Generator[Exemplars, None, None]:
    """The types are numbered from `first`."""
    from gns_studio.tasks.exemplars import tokens_of

    tokens = tokens_of(bench.model, types, weights, count, variability, seed)
    numbered = tuple(replace(token, parse=first + token.parse) for token in tokens)
    yield Exemplars(numbered, variability, Provenance.of(bench.model, seed))
