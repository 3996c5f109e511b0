"""The settings of a training run, which are the options of its command."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, count, pairwise
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QLineEdit, QSpinBox, QWidget

from gns_studio import settings
from gns_studio.domains.characters.priors.names import NETWORKS, PRIORS
from gns_studio.gui import dialogs
from gns_studio.gui.omniglot import BACKGROUND, lacking
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.widgets import action, button, combo, described, enable_unless, label, quiet, row
from gns_studio.model.training.checkpoints import MAX_EPOCHS, checkpoint_path, kind_in

OMNIGLOT, STROKES = range(2)
SCRATCH, SHIPPED, FILE = range(3)
_ORIGINS = ("Scratch", "Shipped weights", "A weights file")
_SUFFIX = ".safetensors"


class Form(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.source = combo("Learn from", "The drawings to learn from", ["Omniglot", "Your stroke files"])
        self.origin = combo("Start from", "Existing weights need far fewer drawings", _ORIGINS)
        self.kind = combo("Prior", "Only GNS weights can parse and classify", [PRIORS[kind] for kind in NETWORKS])
        self.device = combo("Device", "A torch device. Only cpu has been tried", ["cpu", "cuda", "mps"])
        self.device.setEditable(True)
        self.device.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.omniglot = described(QLineEdit(), "Omniglot's folder", "A folder with the archives, zipped or unpacked")
        self.strokes = described(QLineEdit(), "Stroke files", "A folder of stroke files, or one file of many drawings")
        self.strokes.setPlaceholderText("SVG, Omniglot text, Quick, Draw! ndjson or JSON lines")
        self.weights = described(QLineEdit(), "Weights to start from", "A weights file; it is not changed")
        self.out = described(QLineEdit(), "Save as", "Where the best weights are kept, with the checkpoint beside them")
        self.epochs = QSpinBox(minimum=1, maximum=MAX_EPOCHS)
        self.rate = QDoubleSpinBox(decimals=5, maximum=1, singleStep=0.0005)
        self.rate.setSpecialValueText("auto")
        self.seed = QSpinBox(maximum=settings.MAX_SEED)
        self.seed.setFixedWidth(self.epochs.sizeHint().width())
        described(self.epochs, "Epochs", "Passes over the drawings. One over Omniglot takes most of a minute")
        described(self.rate, "Learning rate", "At its peak. Auto is the shipped weights', or less for existing weights")
        described(self.seed, "Seed", "The same seed, drawings and settings give the same weights")
        self.choose_folder = action(self, "Choose a &Folder to Learn From…", self._choose_folder, short="Folder…")
        self.choose_file = action(self, "Choose a F&ile of Many Drawings…", self._choose_file, short="File…")
        self.choose_weights = action(self, "Choose &Weights to Start From…", self._choose_weights, short="Choose…")
        self.choose_out = action(self, "Choose Where to Sa&ve the Weights…", self._choose_out, short="Choose…")
        self.choosers = [self.choose_folder, self.choose_file, self.choose_weights, self.choose_out]
        self._file_button, self._weights_button = button(self.choose_file), button(self.choose_weights)
        self._lay_out()
        self.show_arguments(())
        for choice in (self.source, self.origin, self.kind, self.device):
            choice.currentTextChanged.connect(self._on_change)
        for box in (self.omniglot, self.strokes, self.weights, self.out, self.epochs, self.rate, self.seed):
            box.textChanged.connect(self._on_change)

    @property
    def target(self) -> Path | None:
        """Where the weights go."""
        path = path_in(self.out)
        return path if path and path.name else None

    def lacks_omniglot(self) -> bool:
        root = path_in(self.omniglot)
        return self.source.currentIndex() == OMNIGLOT and (root is None or bool(lacking(root, BACKGROUND)))

    def lack(self) -> str:
        """What must be filled in before a run can start."""
        wanted = (
            (self.source.currentIndex() == STROKES and not path_in(self.strokes), "a folder or a file of strokes"),
            (self.lacks_omniglot(), "a folder that has Omniglot, or download it"),
            (self.origin.currentIndex() == FILE and not path_in(self.weights), "the weights to start from"),
            (not self.target, "a file to save the weights in"),
        )
        return next((f"Choose {what}." for missing, what in wanted if missing), "")

    def lock(self, obstacle: str) -> None:
        """Without an obstacle, all that applies can be changed."""
        enable_unless("Stop the run to change its settings." * bool(obstacle), self)
        own, from_file = self.source.currentIndex() == STROKES, self.origin.currentIndex() == FILE
        enable_unless(obstacle, self.choose_folder, self.choose_out)
        enable_unless(obstacle or "Set Learn from to your stroke files first." * (not own), self.choose_file)
        enable_unless(obstacle or "Set Start from to a weights file first." * (not from_file), self.choose_weights)

    def arguments(self) -> tuple[str, ...]:
        kind, origin, own = NETWORKS[self.kind.currentIndex()], self.origin.currentIndex(), self.source.currentIndex()
        options = {
            "--strokes" if own else "--data": path_in(self.strokes if own else self.omniglot),
            "--from" if origin else "--kind": path_in(self.weights) if origin == FILE else kind,
            "--epochs": self.epochs.value(),
            "--learning-rate": self.rate.value(),
            "--seed": self.seed.value(),
            "--device": self.device.currentText().strip(),
            "--out": self.target,
        }
        return tuple(word for name, value in options.items() if value for word in (name, str(value)))

    def show_arguments(self, arguments: Sequence[str]) -> None:
        """Without a signal. What is missing or makes no sense takes its default."""
        given = options_in(arguments)
        origin = given.get("--from")
        kind = origin or given.get("--kind", "")
        with quiet(self):
            self.source.setCurrentIndex(STROKES if "--strokes" in given else OMNIGLOT)
            self.origin.setCurrentIndex(SCRATCH if origin is None else SHIPPED if origin in NETWORKS else FILE)
            self.kind.setCurrentIndex(NETWORKS.index(kind) if kind in NETWORKS else 0)
            self.omniglot.setText(given.get("--data") or str(omniglot_folder()))
            self.strokes.setText(given.get("--strokes", ""))
            self.weights.setText("" if origin in NETWORKS else origin or "")
            self.device.setCurrentText(given.get("--device", "cpu"))
            self.out.setText(given.get("--out") or str(unused(Path.home() / f"gns-trained{_SUFFIX}")))
            self.epochs.setValue(settings.EPOCHS)
            self.rate.setValue(0)
            self.seed.setValue(0)
            with suppress(ValueError, OverflowError):
                self.epochs.setValue(int(given.get("--epochs", settings.EPOCHS)))
                self.rate.setValue(float(given.get("--learning-rate", 0)))
                self.seed.setValue(int(given.get("--seed", 0)))
            self._on_change()

    def _lay_out(self) -> None:
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(2, 1)
        numbers = (self.epochs, self.rate, self.seed, self.device)
        lines = (
            (self.source, row((self.omniglot, 1), (self.strokes, 1), button(self.choose_folder), self._file_button)),
            (self.origin, row((self.weights, 100), self._weights_button, 1)),
            (self.kind, row(*(part for box in numbers for part in (_name(box), box)), 1)),
        )
        for line, (choice, rest) in enumerate(lines):
            grid.addWidget(_name(choice), line, 0)
            grid.addWidget(choice, line, 1)
            grid.addLayout(rest, line, 2)
        grid.addWidget(_name(self.out), len(lines), 0)
        grid.addLayout(row((self.out, 1), button(self.choose_out)), len(lines), 1, 1, 2)
        order = (self.source, self.omniglot, self.strokes, self.origin, self.weights, self.kind, *numbers, self.out)
        for first, second in pairwise(order):
            self.setTabOrder(first, second)

    def _on_change(self) -> None:
        own, from_file = self.source.currentIndex() == STROKES, self.origin.currentIndex() == FILE
        shown = {self.omniglot: not own, self.strokes: own, self._file_button: own}
        for widget, visible in (shown | dict.fromkeys((self.weights, self._weights_button), from_file)).items():
            widget.setVisible(visible)
        enable_unless("It follows the weights file." * from_file, self.kind)
        if from_file and (kind := kind_in(path_in(self.weights))) in NETWORKS:
            with quiet(self.kind):
                self.kind.setCurrentIndex(NETWORKS.index(kind))
        self.changed.emit()

    def _choose_folder(self) -> None:
        box = self.strokes if self.source.currentIndex() == STROKES else self.omniglot
        dialogs.choose_folder(self, box.accessibleName(), partial(_put, box))

    def _choose_file(self) -> None:
        filters = [dialogs.name_filter("Strokes", (".ndjson", ".jsonl", ".json")), "All files (*)"]
        dialogs.choose_file(self, "Stroke File", filters, partial(_put, self.strokes))

    def _choose_weights(self) -> None:
        filters = [dialogs.name_filter("Weights", [_SUFFIX]), "All files (*)"]
        dialogs.choose_file(self, "Weights to Start From", filters, partial(_put, self.weights))

    def _choose_out(self) -> None:
        name = self.target.stem if self.target else "gns-trained"
        dialogs.choose_target(self, "Save Weights As", name, [_SUFFIX], partial(_put, self.out))


def options_in(arguments: Sequence[str]) -> dict[str, str]:
    return dict(zip(arguments[::2], arguments[1::2], strict=False))


def path_in(box: QLineEdit) -> Path | None:
    """As a shell would take it. File managers copy a path in quotes."""
    text = box.text().strip().strip('"').replace("\0", "")
    return Path(os.path.expanduser(text)).absolute() if text else None  # noqa: PTH111 (Path's raises for ~nobody.)


def unused(path: Path) -> Path:
    """This name, or the first with a number after it, that has neither weights nor a checkpoint."""
    stem = re.sub(r"-\d{1,2}$", "", path.stem)
    names = chain([path], (path.with_name(f"{stem}-{number}{path.suffix}") for number in count(2)))
    return next(name for name in names if not any(map(os.path.lexists, (name, checkpoint_path(name)))))


def _name(control: QWidget) -> QWidget:
    return label(control.accessibleName(), control.toolTip())


def _put(box: QLineEdit, path: Path) -> None:
    box.setText(str(path))
