"""The prior, temperature and seed that samples are drawn with."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QWidget

from gns_studio import api, settings
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.gui import dialogs, widgets
from gns_studio.gui.engine import Engine, Job, Lane, on_failure, once
from gns_studio.gui.widgets import (
    SeedBox,
    action,
    button,
    column,
    described,
    enable_unless,
    holding,
    label,
    quiet,
    row,
    slider,
)
from gns_studio.io.sessions.items import Samples
from gns_studio.model.prior import PriorSource, Type

_PRIOR_TIP = (
    "GNS remembers earlier strokes on a canvas, the H-LSTM in an LSTM over strokes, and the Baseline in one LSTM over "
    "all points. The BPL-style prior has no networks"
)
_OPEN_TIP = "Weights from `gns-studio train`, or a Python file that defines a prior. A Python file is run"
_TEMPERATURE_TIP = "Low gives tidy, typical characters; 1 is the prior as it was learned; higher is wilder"
_SEED_TIP = "The same seed and temperature always give the same characters"
_CATEGORY_TIP = 'What to draw. Type "pig + duck" for a blend, or "pig with wings" to lend it a part, and press Enter'
_ANY = "Any"
_STEP = 0.05


class PriorBox(QComboBox):
    chosen = Signal()
    problem = Signal(str)

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self._files: dict[str, PriorSource] = {}
        described(self, "Prior", _PRIOR_TIP)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        for name, title in PRIORS.items():
            self.addItem(title, name)
        self.open = action(self, "&Open Prior…", self._choose_file, tip=_OPEN_TIP)
        self.currentIndexChanged.connect(lambda: self.chosen.emit())

    def source(self, name: str | None = None, condition: tuple[Type, ...] | str = ()) -> PriorSource:
        """By default, the one that is chosen."""
        name = name or self.currentData()
        source = self._files.get(name) or PriorSource(name)
        return replace(source, condition=condition) if condition else source

    def compared(self) -> list[PriorSource]:
        """The shipped ones, and the user's latest."""
        return [self.source(name) for name in (*PRIORS, *list(self._files)[-1:])]

    def show_prior(self, name: str) -> None:
        """Without a signal. A session may name a file that is not open."""
        with quiet(self):
            if self.findData(name) < 0:
                self.addItem(name, name)
            self.setCurrentIndex(self.findData(name))

    def use(self, path: Path) -> None:
        def keep(source: PriorSource) -> None:
            self._files.pop(source.name, None)
            self._files[source.name] = source
            self.show_prior(source.name)
            self.chosen.emit()

        work = once(lambda bench: api.sampling.opened_prior(path.absolute(), bench.model))
        self._engine.enqueue(Lane.EXAMPLES, Job(work, keep, on_failure(self.problem.emit)))

    def _choose_file(self) -> None:
        dialogs.choose_file(self, "Open Prior", ["Weights and Python (*.safetensors *.py)", "All files (*)"], self.use)


class CategoryBox(QComboBox):
    """One of a model's categories, or any words that `sample` takes."""

    chosen = Signal()

    def __init__(self) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert, maxVisibleItems=30)
        described(self, "Category", _CATEGORY_TIP)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.category = ""
        self.activated.connect(self._choose)
        if editor := self.lineEdit():
            editor.setPlaceholderText("Any, or type: pig with wings")
            editor.returnPressed.connect(self._choose)

    def offer(self, categories: Mapping[str, Sequence[str]]) -> None:
        self.clear()
        self.addItems([_ANY, *categories] if categories else [])
        if {"pig", "duck", "butterfly", "alarm clock", "ambulance"} <= categories.keys():
            self.insertSeparator(self.count())
            self.addItems(["pig + duck", "pig with butterfly wings", "alarm clock on wheels"])
        self.show_category("")

    def show_category(self, category: str) -> None:
        self.category = category
        self.setCurrentIndex(self.findText(category))
        self.setEditText(category)

    def _choose(self) -> None:
        before, text = self.category, self.currentText().strip()
        self.show_category("" if text == _ANY else text)
        if self.category != before:
            self.chosen.emit()


class SamplingBar(QWidget):
    def __init__(self, prior: PriorBox, order: QAction) -> None:
        super().__init__()
        self.prior, self.category, self._prior_label = prior, CategoryBox(), label("Prior", _PRIOR_TIP)
        self._categories = holding(row(label("Category", _CATEGORY_TIP), (self.category, 1)))
        self.temperature = described(QDoubleSpinBox(singleStep=_STEP), "Temperature", _TEMPERATURE_TIP)
        self.temperature.setRange(settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE)
        ticks = round(settings.MIN_TEMPERATURE / _STEP), round(settings.MAX_TEMPERATURE / _STEP)
        self.slider, self.seed = slider("Temperature", _TEMPERATURE_TIP, *ticks, page=2), SeedBox(_SEED_TIP)
        self.slider.actionTriggered.connect(lambda: self.temperature.setValue(self.slider.sliderPosition() * _STEP))
        self.temperature.valueChanged.connect(lambda value: self.slider.setValue(round(value / _STEP)))
        self.temperature.setValue(settings.TEMPERATURE)
        self.temperature.setKeyboardTracking(False)
        self.more = action(self, "&Next Seed", self.seed.advance, "Ctrl+R", "Draw other characters")
        temperature = (label("Temperature", _TEMPERATURE_TIP), (self.slider, 1), self.temperature)
        top = row(self._prior_label, prior, *temperature)
        self.setLayout(
            column(
                self._categories,
                top,
                row(label("Seed", _SEED_TIP), self.seed, button(self.more), 1, widgets.check_box(order)),
            )
        )

    def show_domain(self, categories: Mapping[str, Sequence[str]]) -> None:
        """A model that has categories has no other priors to be compared with."""
        self.category.offer(categories)
        self._categories.setVisible(bool(categories))
        for each in (self._prior_label, self.prior):
            each.setHidden(bool(categories))
        if categories:
            self.prior.show_prior("gns")

    def show_settings(self, item: Samples | None, sampled: bool, fixed_prior: str) -> None:
        """`fixed_prior` says why no prior can be chosen, if none can."""
        unsampled = "A scored character is given, and not sampled." * (not sampled)
        enable_unless(unsampled, self.temperature, self.slider, self.seed, self.more)
        enable_unless(fixed_prior, self.prior, self.category)
        if item:
            self.prior.show_prior("gns" if item.like else item.prior)
            self.category.show_category(item.category)
        if item and sampled:
            with quiet(self.temperature), quiet(self.seed):
                self.temperature.setValue(item.temperature)
                self.seed.setValue(item.provenance.seed)
            self.slider.setValue(round(item.temperature / _STEP))
