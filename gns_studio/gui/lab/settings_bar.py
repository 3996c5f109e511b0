"""An experiment's settings as controls, and as the words of its command."""

import os
import shlex
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import cast

import click
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QSpinBox, QToolButton, QWidget

from gns_studio.api.procedure import Control, Procedure
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.errors import InputError
from gns_studio.gui import dialogs
from gns_studio.gui.widgets import action, column, described, label, plain_tip, row

OUT = "--out"
_OF_THE_WINDOW = ("--data", "--model")
_NAME_WIDTH, _IN_A_ROW = 160, 4


class _Count(QSpinBox):
    changed = Signal()

    def __init__(self, setting: Control) -> None:
        super().__init__()
        self._default, bounds = cast(int, setting.option.default), cast(click.IntRange, setting.option.type)
        self.setRange(bounds.min or 0, bounds.max or 2**31 - 1)
        self.setMaximumWidth(self.fontMetrics().horizontalAdvance("0" * 11))
        self.valueChanged.connect(self.changed)

    def values(self) -> list[str]:
        return [str(self.value())]

    def take(self, values: Sequence[str]) -> bool:
        word = values[-1] if values else str(self._default)
        self.setValue(min(int(word[:12]), self.maximum()) if word.isdecimal() else self._default)
        return self.values() == [word]


class _Chooser(QToolButton):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._chosen, self.choices = list[str](), QMenu(self)
        self.setMenu(self.choices)

    def values(self) -> list[str]:
        return self._chosen

    def say(self, text: str) -> None:
        shown = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
        self.setText(shown.replace("&", "&&") + "  ")
        self.changed.emit()


class _Priors(_Chooser):
    def __init__(self, setting: Control) -> None:
        super().__init__()
        self._default, self._known = cast(Sequence[str], setting.option.default), dict(PRIORS)
        filters = ["Priors (*.safetensors *.py)"]
        self._add = action(self, "Add a File…", partial(dialogs.choose_file, self, "Prior", filters, self._toggle))
        self.choices.aboutToShow.connect(self._list)

    def take(self, values: Sequence[str]) -> bool:
        self._known |= {each: Path(each).name for each in values if each not in PRIORS}
        self._chosen = [each for each in self._known if each in (values or self._default)]
        self.say(self._known[self._chosen[0]] if len(self._chosen) == 1 else f"{len(self._chosen)} chosen")
        return True

    def _toggle(self, prior: str | Path) -> None:
        """The last one stays, and a file that is added again does too."""
        others = [each for each in self._chosen if each != prior]
        self.take([*others, str(prior)] if others == self._chosen else others or self._chosen)

    def _list(self) -> None:
        self.choices.clear()
        for prior, name in self._known.items():
            entry = self.choices.addAction(name.replace("&", "&&"), partial(self._toggle, prior))
            entry.setCheckable(True)
            entry.setChecked(prior in self._chosen)
        self.choices.addSeparator()
        self.choices.addAction(self._add)


class _Choice(_Chooser):
    """One of the setting's names, a file or a folder; or none."""

    def __init__(self, setting: Control) -> None:
        super().__init__()
        self._setting, title = setting, setting.label
        if setting.flag == OUT:
            choose = partial(dialogs.choose_target, self, title, "gns-trained", [".safetensors"], self._take_path)
            self.choices.addAction("Choose a File…", choose)
            return
        for values, name in (((), setting.without), *(([value], name) for value, name in setting.names.items())):
            self.choices.addAction(name, partial(self.take, values))
        if "DIR" in str(setting.option.metavar) or not (setting.filters or setting.names):
            self.choices.addAction("Choose a Folder…", partial(dialogs.choose_folder, self, title, self._take_path))
        if setting.filters:
            choose = partial(dialogs.choose_file, self, title, setting.filters, self._take_path)
            self.choices.addAction("Choose a File…", choose)

    def take(self, values: Sequence[str]) -> bool:
        self._chosen, names = list(values), self._setting.names
        self.setToolTip(plain_tip("\n".join([_tip(self._setting), *values])))
        self.say(", ".join(names.get(each) or Path(each).name or each for each in values) or self._setting.without)
        return True

    def _take_path(self, path: Path) -> None:
        self.take([str(path)])


class SettingsBar(QWidget):
    changed = Signal()

    def __init__(self, spec: Procedure) -> None:
        super().__init__()
        self._spec = spec
        self.controls: dict[str, _Count | _Priors | _Choice] = {}
        tip = f"Any other options of the command. `gns-studio {spec.command} --help` lists them."
        self.more = described(QLineEdit(placeholderText="More options"), "More options", tip)
        self.more.textChanged.connect(self.changed)
        rows, settings = [row()], [each for each in spec.declared if isinstance(each, Control)]
        for number, each in enumerate(settings):
            is_count = isinstance(each.option.type, click.IntRange)
            made = _Count(each) if is_count else _Priors(each) if each.flag == "--prior" else _Choice(each)
            self.controls[each.flag] = made
            made.changed.connect(self.changed)
            if number == _IN_A_ROW:
                rows[-1].addStretch()
                rows.append(row())
            rows[-1].addLayout(row(label(each.label, _tip(each)), described(made, each.label, _tip(each))))
            rows[-1].addSpacing(6)
        rows[-1].addWidget(self.more, 1)
        self.setLayout(column(*rows))
        self.take(())

    def arguments(self, first: Sequence[tuple[str, str]] = ()) -> list[str]:
        """After the `first` flags and values, and without any that the others leave no use for."""
        typed = shlex.shlex(self.more.text(), posix=True)
        typed.whitespace_split, typed.commenters, typed.escape = True, "", ""  # Paths on Windows have backslashes.
        try:
            more = [os.path.expanduser(word) for word in typed]  # noqa: PTH111 (most words are not paths)
        except ValueError as error:
            raise InputError("A quotation mark under More options is not closed.") from error
        pairs = [*first, *((flag, value) for flag, control in self.controls.items() for value in control.values())]
        unused = self._spec.unused_flags([*filter(None, chain(*pairs)), *more])
        return [word for pair in pairs if pair[0] not in unused for word in pair if word] + more

    def take(self, arguments: Sequence[str]) -> None:
        """Show a run's settings. Those that no control can hold go under More options."""
        found: dict[str, list[str]] = {flag: [] for flag in (*self.controls, *_OF_THE_WINDOW)}
        more: list[str] = []
        words = iter(arguments)
        for word in words:
            flag, equals, value = word.partition("=")
            if flag and flag in found:
                found[flag].append(value if equals else next(words, ""))
            elif "" in found and not more and not word.startswith("-"):  # After another option, it may be its value.
                found[""].append(word)
            else:
                more.append(word)
        for flag, control in self.controls.items():
            if not control.take(found[flag]):
                more += [flag, found[flag][-1]]
        self.more.setText(shlex.join(more))


def _tip(setting: Control) -> str:
    return getattr(setting.option, "help", None) or "A folder of your own"
