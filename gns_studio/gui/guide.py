"""Help: what GNS is, what to try first, and the keys."""

import html
from collections.abc import Iterator
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QMessageBox, QTextBrowser, QWidget

from gns_studio.gui.dialogs import Button, Dialog
from gns_studio.gui.widgets import column
from gns_studio.paths import RESOURCES

_ABOUT = (
    "Generative neuro-symbolic modelling of handwritten characters, after Feinman and Lake (2020).\n\n"
    "The model was trained on Omniglot, by Lake, Salakhutdinov and Tenenbaum (2015)."
)


def show_guide(window: QWidget) -> None:
    _show(window, "Getting Started", (RESOURCES / "guide.html").read_text(encoding="utf-8"))


def show_keys(window: QMainWindow) -> None:
    """They are read from the menus."""
    rows = []
    for top in window.menuBar().actions():
        keyed = [each for each in entries(top) if not each.shortcut().isEmpty()]
        rows += [f'<tr><td colspan="2"><h3>{top.iconText()}</h3></td></tr>'] * bool(keyed)
        for each in keyed:
            keys, name = each.shortcut().toString(QKeySequence.SequenceFormat.NativeText), each.text().replace("&", "")
            rows.append(f'<tr><td width="150">{html.escape(keys)}</td><td>{html.escape(name)}</td></tr>')
    _show(window, "Keyboard Shortcuts", f'<table cellspacing="3">{"".join(rows)}</table>')


def show_about(window: QWidget) -> None:
    words = f"GNS Studio {version('gns-studio')}\n\n{_ABOUT}"
    box = QMessageBox(QMessageBox.Icon.NoIcon, "About GNS Studio", words, parent=window)
    box.setIconPixmap(window.windowIcon().pixmap(64))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def entries(entry: QAction) -> Iterator[QAction]:
    """The commands of a menu, at any depth."""
    if isinstance(menu := entry.menu(), QMenu):
        for each in menu.actions():
            yield from entries(each)
    elif not entry.isSeparator():
        yield entry


def _show(window: QWidget, title: str, page: str) -> None:
    """It can stay open beside the window. There is one at most."""
    for earlier in window.findChildren(QDialog, "guide"):
        earlier.close()
    dialog, text = Dialog(window, title, Button.Close), QTextBrowser()
    dialog.setObjectName("guide")
    text.setAccessibleName(title)
    text.document().setDocumentMargin(16)
    text.setHtml(page)
    dialog.setLayout(column(text, dialog.buttons, margin=9))
    dialog.resize(720, 540)
    dialog.show()
