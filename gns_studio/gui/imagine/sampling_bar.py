"""The prior, temperature and seed that samples are drawn with."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDoubleSpinBox, QSlider, QSpinBox, QWidget

from gns_studio import settings
from gns_studio.gui.imagine.prior_box import TIP, PriorBox
from gns_studio.gui.widgets import (
    action,
    button,
    check_box,
    column,
    described,
    enable_unless,
    label,
    next_seed,
    quiet,
    row,
)
from gns_studio.io.sessions.items import Samples

_TEMPERATURE_TIP = "Low gives tidy, typical characters; 1 is the prior as it was learned; higher is wilder"
_SEED_TIP = "The same seed and temperature always give the same characters"
_STEP = 0.05


class SamplingBar(QWidget):
    def __init__(self, prior: PriorBox, order: QAction) -> None:
        super().__init__()
        self.prior = prior
        self.temperature = described(QDoubleSpinBox(singleStep=_STEP), "Temperature", _TEMPERATURE_TIP)
        self.temperature.setRange(settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE)
        self.slider = slider = described(QSlider(Qt.Orientation.Horizontal), "Temperature", _TEMPERATURE_TIP)
        slider.setPageStep(2)
        slider.setRange(round(settings.MIN_TEMPERATURE / _STEP), round(settings.MAX_TEMPERATURE / _STEP))
        slider.actionTriggered.connect(lambda: self.temperature.setValue(slider.sliderPosition() * _STEP))
        self.temperature.valueChanged.connect(lambda value: slider.setValue(round(value / _STEP)))
        self.temperature.setValue(settings.TEMPERATURE)
        self.seed = described(QSpinBox(maximum=settings.MAX_SEED), "Seed", _SEED_TIP)
        self.seed.setWrapping(True)
        for box in (self.temperature, self.seed):
            box.setKeyboardTracking(False)
        self.more = action(self, "&Next Seed", partial(next_seed, self.seed), "Ctrl+R", "Draw other characters")
        prior.setMinimumContentsLength(6)
        top = row(label("Prior", TIP), prior, label("Temperature", _TEMPERATURE_TIP), (slider, 1), self.temperature)
        self.setLayout(column(top, row(label("Seed", _SEED_TIP), self.seed, button(self.more), 1, check_box(order))))

    def show_settings(self, item: Samples | None, sampled: bool, fixed_prior: str) -> None:
        """`fixed_prior` says why no prior can be chosen, if none can."""
        unsampled = "A scored character is given, and not sampled." * (not sampled)
        enable_unless(unsampled, self.temperature, self.slider, self.seed, self.more)
        enable_unless(fixed_prior, self.prior)
        if item:
            self.prior.show_prior("gns" if item.like else item.prior)
        if item and sampled:
            with quiet(self.temperature), quiet(self.seed):
                self.temperature.setValue(item.temperature)
                self.seed.setValue(item.provenance.seed)
            self.slider.setValue(round(item.temperature / _STEP))
