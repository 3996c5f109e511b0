"""What holds for every control of the window."""

import re
from collections import Counter
from pathlib import Path

from PySide6.QtCore import QByteArray, QRect, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QTextBrowser,
    QToolButton,
    QWidget,
)

from gns_studio import gui
from gns_studio.gui.cards import Card
from gns_studio.gui.guide import entries
from gns_studio.gui.preferences import omniglot_folder, recall, remember
from gns_studio.gui.widgets import obstacle_of
from gns_studio.io.sessions.items import Character
from gns_studio.paths import omniglot_cache, preferences_file
from tests.gui.support import LEFT, answer, choose, names

FIELDS = (QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit, QSlider, QTabBar)


def is_ours(widget):
    """And not a part that Qt has put inside a control."""
    parent = widget.parentWidget()
    inner = isinstance(widget, QHeaderView) or (isinstance(widget, QAbstractButton) and "qt_" in widget.objectName())
    return parent is None or not (inner or isinstance(parent, FIELDS) or not is_ours(parent))


def repeated(things):
    return [thing for thing, count in Counter(things).items() if count > 1]


def test_every_control_has_a_name_a_menu_entry_keys_of_its_own_and_a_reason_when_disabled(qtbot, without_model):
    window = without_model()
    commands = [each for top in window.menuBar().actions() for each in entries(top)]
    widgets = list(filter(is_ours, window.findChildren(QWidget)))
    buttons = [each for each in widgets if isinstance(each, QAbstractButton)]
    assert len(commands) > 100 and len(buttons) > 100

    assert not [each for each in widgets if isinstance(each, FIELDS) and not each.accessibleName()]
    assert not [each for each in buttons if not ((each.accessibleName() or each.text()) and each.toolTip())]
    for button in buttons:
        if isinstance(button, QToolButton) and button.defaultAction():
            assert button.defaultAction() in commands, button.text()
        elif not (button.isCheckable() or isinstance(button, Card) or button.menu()):  # Those are choices.
            assert button.text() in [each.iconText() for each in commands]

    keyed = [each for each in window.findChildren(QAction) if not each.shortcut().isEmpty()]
    assert set(keyed) <= set(commands)
    assert not repeated(keys.toString() for each in keyed for keys in each.shortcuts())
    for menu in (window.menuBar(), *window.findChildren(QMenu)):
        assert not repeated(re.findall("&(.)", " ".join(each.text().lower() for each in menu.actions()))), menu.title()

    disabled = [each for each in (*filter(QAction.isVisible, commands), *widgets) if not each.isEnabled()]
    assert len(disabled) > 50 and all(obstacle_of(each) in each.toolTip() for each in disabled)
    assert all(obstacle_of(each) or not each.parent().isEnabled() or each.isHidden() for each in disabled)
    sources = Path(gui.__file__).parent.rglob("*.py")
    assert [each.name for each in sources if re.search("set(En|Dis)abled", each.read_text("utf-8"))] == ["widgets.py"]

    redo = next(each for each in buttons if each.text() == "Redo")
    qtbot.mouseClick(window.windowHandle(), LEFT, pos=redo.mapTo(window, redo.rect().center()))
    assert window.statusBar().currentMessage() == "There is nothing to redo."
    qtbot.keyClick(window.parse_tab.replay, Qt.Key.Key_R)
    assert window.statusBar().currentMessage() == "Reverse: This is for the Edit view."
    next(each for each in commands if each.iconText() == "Keyboard Shortcuts").trigger()
    assert "Ctrl+T\nScore Choice by Choice" in window.findChild(QTextBrowser).toPlainText()


def test_the_layout_comes_back_onto_this_screen(without_model):
    first = without_model()
    first.setGeometry(QRect(9000, 9000, 1500, 650))
    first.panes.setSizes([260, 1000])
    width = first.side.width()
    first.shut_down(keep_unsaved=False)
    second = type(first)(Path("no weights"))
    try:
        assert second.height() == first.height() != 720 and second.screen().geometry().contains(
            second.geometry().topLeft()
        )
        assert second.panes.saveState() == first.panes.saveState() and width > 200
    finally:
        second.shut_down(keep_unsaved=False)


def test_damaged_preferences_take_their_defaults():
    preferences_file().parent.mkdir(parents=True, exist_ok=True)
    damaged = b"\xff\0[\n[General]\ngeometry=12\nrecent=@Size(1 2)\nomniglot=a, b\nfolder=a\\0b\npanes=@Invalid()\n=="
    preferences_file().write_bytes(damaged)
    assert omniglot_folder() == omniglot_cache()
    for name, default in (("geometry", QByteArray()), ("panes", QByteArray()), ("recent", []), ("folder", "")):
        assert recall(name, default) is default
    remember("recent", ["a, b.h5"])
    assert recall("recent", []) == ["a, b.h5"]


def test_preferences_that_cannot_be_written_last_until_the_window_closes():
    preferences_file().parent.parent.mkdir(parents=True, exist_ok=True)
    preferences_file().parent.touch()
    remember("omniglot", "here")
    assert omniglot_folder() == Path("here")


def test_late_arrivals_leave_the_typing_alone_and_omniglot_is_offered_where_needed(qtbot, without_model, omniglot):
    window = without_model()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    window.side.rename.trigger()
    qtbot.keyClicks(window.side.name, "Mi")
    window.intake.arrived.emit([Character("Late", error="Unreadable")])
    qtbot.keyClicks(window.side.name, "ne")
    assert names(window) == ["Mine", "Late"]
    window.intake.arrived.emit([Character("Later", error="Unreadable")])
    window.side.items.setFocus()
    assert window.side.name.text() == "Later"

    window.classify_tab.omniglot.trigger()
    assert "needs Omniglot" in answer(qtbot, window, "Choose Folder…")
    choose(qtbot, window, omniglot.parent)
    assert "is not in" in answer(qtbot, window, "OK") and omniglot_folder() == omniglot_cache()


def test_the_table_selects_for_export_and_gives_the_order_to_step_in(qtbot, without_model):
    window = without_model()
    table, document = window.parse_tab.table, window.document
    window.intake.arrived.emit([Character(name, error=f"{name} is bad") for name in "bdac"])
    table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    for row, held in ((0, Qt.KeyboardModifier.NoModifier), (2, Qt.KeyboardModifier.ShiftModifier)):
        qtbot.mouseClick(table.viewport(), LEFT, held, table.visualRect(table.rows.index(row, 0)).center())
    assert [document.items[key].name for key in window.side.items.selected] == ["b", "a", "c"]
    table.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    assert sorted(index.data() for index in table.selectionModel().selectedRows()) == ["a", "b", "c"]
    window.parse_tab.views.setCurrentIndex(0)
    table.next.trigger()
    assert window.side.items.selected == [document.current] and window.status.text() == "b is bad"
