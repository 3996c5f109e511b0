"""The window's size and place, and the widths that the user has dragged, from one launch to the next."""

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtWidgets import QSplitter, QWidget

from gns_studio.gui.preferences import recall, remember
from gns_studio.gui.session.side_panel import WIDTH

_SIZE = QSize(1280, 720)


def restore_layout(window: QWidget, panes: QSplitter) -> None:
    """Qt refuses a state that is damaged, and moves a window from another screen onto this one."""
    reset_layout(window, panes)
    window.restoreGeometry(recall("geometry", QByteArray()))
    panes.restoreState(recall("panes", QByteArray()))


def reset_layout(window: QWidget, panes: QSplitter) -> None:
    if window.isVisible():
        window.showNormal()
    window.resize(_SIZE.boundedTo(window.screen().availableSize()))
    panes.setSizes([WIDTH, window.width() - WIDTH - panes.handleWidth()])


def save_layout(window: QWidget, panes: QSplitter) -> None:
    remember("geometry", window.saveGeometry())
    remember("panes", panes.saveState())
