"""Small pieces that the tabs share."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QCheckBox, QLabel, QToolButton, QWidget

_Widget = TypeVar("_Widget", bound=QWidget)


def label(text: str = "", tip: str = "", bold: bool = False) -> QLabel:
    """Always plain text: Qt would otherwise read a file name such as <b>.png as markup."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText)
    widget.setToolTip(tip)
    font = widget.font()
    font.setBold(bold)
    widget.setFont(font)
    return widget


def described(widget: _Widget, name: str, tip: str = "") -> _Widget:
    """Give a control its name for screen readers, and its tooltip."""
    widget.setAccessibleName(name)
    widget.setToolTip(tip or name)
    return widget


def action(
    parent: QWidget,
    text: str,
    slot: Callable[[], object],
    keys: str | QKeySequence.StandardKey = "",
    tip: str = "",
) -> QAction:
    made = QAction(text, parent)
    made.setShortcuts(keys if isinstance(keys, QKeySequence.StandardKey) else [QKeySequence(keys)])
    shortcut = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip((tip or made.iconText()) + (f" ({shortcut})" if shortcut else ""))
    made.triggered.connect(lambda: slot())
    return made


def button(does: QAction) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(does)
    widget.setAccessibleName(does.iconText())
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def check_box(does: QAction) -> QCheckBox:
    """A box that mirrors a checkable menu entry."""
    widget = described(QCheckBox(does.iconText()), does.iconText(), does.toolTip())
    widget.setChecked(does.isChecked())
    widget.clicked.connect(does.trigger)
    does.toggled.connect(widget.setChecked)
    return widget


def strokes_text(count: int) -> str:
    return f"{count} stroke{'s' * (count != 1)}"


def nats_text(value: float, sign: str = "") -> str:
    return f"{value:{sign}z.1f}".replace("-", "\N{MINUS SIGN}")
