"""The window on macOS and Windows, as far as they can be imitated."""

import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from gns_studio.gui import app, menus
from gns_studio.io.sessions.items import Character
from tests.gui.support import names


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_only_linux_is_advised_to_forward_a_display(monkeypatch, platform):
    monkeypatch.setattr(app, "sys", SimpleNamespace(platform=platform))
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    advice = app._advice(["Could not load the Qt platform plugin."])
    assert ("ssh -X" in advice, "platform plugin" in advice) == (platform == "linux", platform != "linux")


def test_on_windows_a_thread_waits_a_whole_millisecond_for_the_gil(monkeypatch):
    monkeypatch.setattr(app, "sys", SimpleNamespace(platform="win32", setswitchinterval=sys.setswitchinterval))
    monkeypatch.setattr(app, "MainWindow", Mock())
    monkeypatch.setattr(app, "_collect_garbage_on_this_thread", Mock())
    usual = sys.getswitchinterval()
    try:
        app.open_window(None)
        assert round(sys.getswitchinterval() * 1e6) // 1000 == 1  # As CPython rounds it there.
    finally:
        sys.setswitchinterval(usual)


def test_a_mac_laptop_has_the_keys_to_delete_and_to_fill_the_screen(qtbot, without_model, monkeypatch):
    monkeypatch.setattr(menus, "sys", SimpleNamespace(platform="darwin"))
    window = without_model()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    window.intake.arrived.emit([Character("Mine", error="Unreadable")])
    window.side.name.setFocus()
    window.side.name.end(False)
    qtbot.keyClick(window.side.name, Qt.Key.Key_Backspace)
    assert names(window) == ["Min"]
    window.side.items.setFocus()
    qtbot.keyClick(window.side.items, Qt.Key.Key_Backspace)
    assert names(window) == []
    full = next(each for each in window.findChildren(QAction) if each.iconText() == "Full Screen")
    assert full.shortcut().toString() == "Meta+Ctrl+F"  # Qt's names for Control and Command.
