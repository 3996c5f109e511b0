"""Small pieces that the tabs share."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias, TypeVar

import numpy as np
from PySide6 import QtCore, QtWidgets
from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QLabel, QLayout, QSpinBox, QToolButton, QWidget

from gns_studio.plot.words import NO_VALUE
from gns_studio.settings import MAX_SEED, MAX_VARIABILITY, VARIABILITY

UNPARSED_YET = "This needs a character that has been parsed."
Align = Qt.AlignmentFlag
Index = QModelIndex | QPersistentModelIndex
_Widget = TypeVar("_Widget", bound=QWidget)
_Part: TypeAlias = QWidget | QLayout | tuple[QWidget | QLayout, int] | int
_TIP, _OBSTACLE, _DETAIL = "tip", "obstacle", "detail"
_VARIABILITY_TIP = "How far exemplars stray: 0 is not at all, and 1 is as far as people's drawings do"
_TICKS = 20


class Tabs(QtWidgets.QTabWidget):
    """A plain one repaints all that it holds whenever a label inside it changes, which drops frames."""

    def __init__(self, name: str) -> None:
        super().__init__(documentMode=True)
        self.tabBar().setAccessibleName(name)
        self._smallest = QSize()

    def add(self, pages: Mapping[str, QWidget], top: int = 0) -> None:
        for name, page in pages.items():
            page.setContentsMargins(0, top, 0, 0)
            self.addTab(page, name)

    def leave_out(self, out: bool, *pages: QWidget) -> None:
        if out and self.currentWidget() in pages:
            self.setCurrentIndex(0)
        for page in pages:
            self.setTabVisible(self.indexOf(page), not out)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            before, self._smallest = self._smallest, self.minimumSizeHint()
            if self._smallest == before:
                return True
        return super().event(event)


def label(text: str = "", tip: str = "", bold: bool = False, wrap: bool = False, align: Align | None = None) -> QLabel:
    """Always plain text: Qt would otherwise read a file name such as <b>.png as markup."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap, alignment=align or Align.AlignVCenter)
    widget.setToolTip(tip)
    font = widget.font()
    font.setBold(bold)
    widget.setFont(font)
    return widget


def readout(tip: str = "", bold: bool = False, lines: int = 0, align: Align | None = None) -> QLabel:
    """A label whose changing text never widens the window. With `lines`, it wraps within so many."""
    widget = label("", tip, bold, bool(lines), align or (Align.AlignTop if lines else None))
    widget.setMinimumWidth(1)
    if lines:
        widget.setFixedHeight(lines * widget.fontMetrics().lineSpacing() + 2)
    return widget


def combo(name: str, tip: str = "", choices: Iterable[str] = (), shortest: int = 0) -> QComboBox:
    """A click leaves the keys with the view. It may shrink to `shortest` letters, if that is given."""
    box, sizing = described(QComboBox(minimumContentsLength=shortest), name, tip), QComboBox.SizeAdjustPolicy
    box.setSizeAdjustPolicy(sizing.AdjustToMinimumContentsLengthWithIcon if shortest else sizing.AdjustToContents)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.addItems(list(choices))
    return box


def slider(name: str, tip: str = "", least: int = 0, most: int = 0, page: int = 10) -> QtWidgets.QSlider:
    widget = described(QtWidgets.QSlider(Qt.Orientation.Horizontal), name, tip)
    widget.setRange(least, most)
    widget.setPageStep(page)
    return widget


class SeedBox(QSpinBox):
    def __init__(self, tip: str) -> None:
        super().__init__(maximum=MAX_SEED)
        described(self, "Seed", tip).setWrapping(True)
        self.setKeyboardTracking(False)

    def advance(self) -> None:
        """The box's own step would select its text."""
        self.setValue((self.value() + 1) % (MAX_SEED + 1))


def menu_button(text: str, tip: str, menu: QtWidgets.QMenu) -> QToolButton:
    widget = described(QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup), text.strip(), tip)
    widget.setText(text)
    widget.setMenu(menu)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def stack(*pages: QWidget) -> QtWidgets.QStackedWidget:
    widget = QtWidgets.QStackedWidget()
    for page in pages:
        widget.addWidget(page)
    return widget


def described(widget: _Widget, name: str, tip: str = "") -> _Widget:
    """Give a control its name for screen readers, and its tooltip."""
    widget.setAccessibleName(name)
    _set_tip(widget, tip or name)
    return widget


def detail(widget: _Widget) -> _Widget:
    """It is hidden until `show_details`."""
    widget.setProperty(_DETAIL, True)
    widget.hide()
    return widget


def show_details(window: QWidget, shown: bool) -> None:
    for widget in window.findChildren(QWidget):
        if widget.property(_DETAIL):
            widget.setVisible(shown)


def enable_unless(obstacle: str, *controls: QWidget | QAction) -> None:
    """The one way to disable a control: the obstacle says why, in its tooltip and to whoever tries to use it."""
    for control in controls:
        if obstacle != obstacle_of(control):
            tip = control.property(_TIP)
            control.setProperty(_OBSTACLE, obstacle)
            control.setEnabled(not obstacle)
            _set_tip(control, control.toolTip() if tip is None else tip)


def obstacle_of(control: QWidget | QAction) -> str:
    does = control.defaultAction() if isinstance(control, QToolButton) else None
    return str((does or control).property(_OBSTACLE) or "")


def _set_tip(control: QWidget | QAction, tip: str) -> None:
    control.setProperty(_TIP, tip)
    control.setToolTip("\n\n".join(filter(None, (tip, obstacle_of(control)))))


def action(
    parent: QWidget,
    text: str,
    slot: Callable[[], object],
    keys: str | QKeySequence.StandardKey = "",
    tip: str = "",
    short: str = "",
    checkable: bool = False,
) -> QAction:
    """`short` is its text on a button."""
    made = QAction(text, parent, checkable=checkable)
    made.setShortcuts(keys if isinstance(keys, QKeySequence.StandardKey) else [QKeySequence(keys)])
    if keys == QKeySequence.StandardKey.Delete:
        made.setShortcuts([*made.shortcuts(), QKeySequence("Backspace")])  # A Mac laptop's delete key.
    rename(made, text, tip)
    made.setIconText(short)
    made.triggered.connect(lambda: slot())
    return made


def rename(command: QAction, text: str, tip: str = "") -> None:
    command.setText(text)
    shortcut = command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    _set_tip(command, (tip or command.iconText()) + (f" ({shortcut})" if shortcut else ""))


def button(does: QAction, flat: bool = False) -> QToolButton:
    widget = QToolButton(autoRaise=flat)
    widget.setDefaultAction(does)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def check_box(does: QAction) -> QCheckBox:
    """A box that mirrors a checkable menu entry."""
    widget = described(QCheckBox(does.iconText()), does.iconText(), does.toolTip())
    widget.setChecked(does.isChecked())
    widget.clicked.connect(does.trigger)
    does.toggled.connect(widget.setChecked)
    does.changed.connect(lambda: enable_unless(obstacle_of(does), widget))
    return widget


def row(*parts: _Part, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    """Each part is a widget or a layout, alone or with its stretch; or a stretch alone, for empty space."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing, margin)


def column(*parts: _Part, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing, margin)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _box(direction: QBoxLayout.Direction, parts: tuple[_Part, ...], spacing: int, margin: int) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if isinstance(item, int):
            layout.addStretch(item)
        elif isinstance(item, QWidget):
            layout.addWidget(item, stretch)
        else:
            layout.addLayout(item, stretch)
    return layout


def value_row(grid: QtWidgets.QGridLayout, name: str, tip: str, columns: int = 1, bold: bool = False) -> list[QLabel]:
    """Add a row that has a name and some numbers, and give the numbers' labels."""
    line = grid.rowCount()
    grid.addWidget(label(name, tip, bold), line, 0)
    cells = [label(NO_VALUE, tip, bold, align=Align.AlignRight | Align.AlignVCenter) for _ in range(columns)]
    for index, cell in enumerate(cells, 1):
        cell.setMinimumWidth(cell.fontMetrics().horizontalAdvance("-0000.0"))
        grid.addWidget(cell, line, index)
    return cells


def plain_tip(text: str) -> str:
    """A tooltip that shows the user's text as it is. Qt would guess whether it is markup."""
    return "<p>" + html.escape(text).replace("\n", "<br>") + "</p>"


def select_rows(view: QtWidgets.QAbstractItemView, rows: Iterable[int]) -> None:
    """These and no others. Each stretch of them is one range, because Qt is slow with thousands."""
    selection, index, flags = QtCore.QItemSelection(), view.model().index, QItemSelectionModel.SelectionFlag
    for stretch in np.split(ordered := np.sort(list(rows)), np.flatnonzero(np.diff(ordered) > 1) + 1):
        if len(stretch):
            selection.select(index(int(stretch[0]), 0), index(int(stretch[-1]), 0))
    view.selectionModel().select(selection, flags.ClearAndSelect | flags.Rows)


def quiet(widget: QWidget) -> QSignalBlocker:
    """While this is held, a widget can be made to show something without acting as if the user had chosen it."""
    return QSignalBlocker(widget)


class Variability(QWidget):
    changed = Signal()
    """By the user."""

    def __init__(self) -> None:
        super().__init__()
        self.slider = slider("Variability", _VARIABILITY_TIP, 0, round(_TICKS * MAX_VARIABILITY), _TICKS // 4)
        self._number = label(tip=_VARIABILITY_TIP)
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.actionTriggered.connect(self._on_moved)
        self.show_value(VARIABILITY)
        self.setLayout(row(label("Variability", _VARIABILITY_TIP), (self.slider, 1), self._number))

    def show_value(self, value: float) -> None:
        self.value = value
        self._number.setText(f"{value:.2f}")
        if not self.slider.isSliderDown():
            self.slider.setValue(round(value * _TICKS))

    def _on_moved(self) -> None:
        self.show_value(self.slider.sliderPosition() / _TICKS)
        self.changed.emit()
