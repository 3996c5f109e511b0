"""The control of how far exemplars stray."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from gns_studio.gui.widgets import label, row, slider
from gns_studio.settings import MAX_VARIABILITY, VARIABILITY

_TIP = "How far exemplars stray: 0 is not at all, and 1 is as fitted on people's drawings"
_TICKS = 20


class Variability(QWidget):
    changed = Signal()
    """By the user."""

    def __init__(self) -> None:
        super().__init__()
        self.slider = slider("Variability", _TIP, 0, round(_TICKS * MAX_VARIABILITY), _TICKS // 4)
        self._number = label(tip=_TIP)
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
