"""Help: what GNS is, what to try first, and the keys."""

import html
from collections.abc import Iterator
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMainWindow, QMenu, QMessageBox, QTextBrowser, QWidget

from gns_studio.gui.widgets import column

_ABOUT = (
    "Generative neuro-symbolic modelling of handwritten characters, after Feinman and Lake (2020).\n\n"
    "The model was trained on Omniglot, by Lake, Salakhutdinov and Tenenbaum (2015)."
)
_GUIDE = """
<h3>What is GNS?</h3>
<p>You can learn a new letter from one example, because you see how it could be drawn. The Generative Neuro-Symbolic
model does the same. To it a character is a <i>program</i>: some strokes, with an order and directions. Neural networks
that have learned from people's handwriting say which programs are likely.</p>
<h3>Ten minutes</h3>
<ol>
<li><b>Parse.</b> Draw a character. The model sees only the finished image, and the cards are its guesses at your
parts. Click one to replay it, or double-click it for its orders. <b>Chains</b> shows a random search among such
guesses, <b>Exemplars</b> draws your character again, and <b>Edit</b> scores a guess of your own.</li>
<li><b>Imagine.</b> The model invents characters. Click one to watch each choice being made, or start one for it under
<b>Finish Mine</b>.</li>
<li><b>Classify.</b> Draw something like one of the classes, and see it recognised from that one example.
<b>New Class</b> teaches it a character of yours.</li>
<li><b>Lab.</b> Try to tell the model's drawings from people's, rerun the published experiments, or train a model.</li>
</ol>
<p>Drop pictures or a folder on the window to parse them. All that you make is in the session's list, and File > Export
writes figures and tables of it. Rest the pointer on a number to see what it means, or on a grey control to see why it
cannot be used.</p>
<h3>Words</h3>
<table cellspacing="3">
<tr><td><b>Parse</b></td><td>A program that could have drawn an image</td></tr>
<tr><td><b>Prior</b></td><td>How likely a program is, before any image is seen</td></tr>
<tr><td><b>Likelihood&nbsp;</b></td><td>How well a program's ink fits the image</td></tr>
<tr><td><b>Nats</b></td><td>The unit of log probability: one nat more is 2.7 times as likely</td></tr>
<tr><td><b>Type, token&nbsp;</b></td><td>A character as a concept; and one drawing, or exemplar, of it</td></tr>
</table>
"""


def show_guide(window: QWidget) -> None:
    _show(window, "Getting Started", _GUIDE)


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
    dialog, text = QDialog(window), QTextBrowser()
    dialog.setObjectName("guide")
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text.setAccessibleName(title)
    text.document().setDocumentMargin(16)
    text.setHtml(page)
    close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    close.rejected.connect(dialog.reject)
    dialog.setLayout(column(text, close, margin=9))
    dialog.resize(720, 540)
    dialog.show()
