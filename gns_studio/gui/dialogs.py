"""Questions and file choosers. None blocks: an inner event loop would deliver results in the middle of its caller."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QLayout,
    QListWidget,
    QMessageBox,
    QWidget,
)

from gns_studio.gui.preferences import recall, remember
from gns_studio.gui.widgets import column, described

Role = QMessageBox.ButtonRole
Button = QDialogButtonBox.StandardButton
Answer = tuple[Role, Callable[[], object] | None]
Answers = Mapping[str, Answer]
CANCEL: Answer = (Role.RejectRole, None)
_Mode = QFileDialog.FileMode
_WithPath = Callable[[Path], object]
_WithPaths = Callable[[list[Path]], object]


class Dialog(QDialog):
    """It has a row of `buttons`, and is freed as it closes."""

    def __init__(self, parent: QWidget, title: str, buttons: Button) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox(buttons)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)


class ListDialog(Dialog):
    """Choose one of some names. `more` stands beneath them."""

    def __init__(self, parent: QWidget, title: str, tip: str, names: Iterable[str], more: QLayout) -> None:
        super().__init__(parent, title, Button.Open | Button.Cancel)
        self.choices = described(QListWidget(), title, tip)
        self.choices.addItems(list(names))
        self.choices.setCurrentRow(0)
        self.choices.itemDoubleClicked.connect(self.accept)
        self.setLayout(column((self.choices, 1), more, self.buttons, margin=9))
        self.resize(380, 480)

    def ask(self, then: Callable[[str], object]) -> None:
        self.accepted.connect(lambda: then(self.choices.currentItem().text()))
        self.open()


def ask(parent: QWidget, question: str, detail: str, answers: Answers) -> None:
    """The first answer is the default, and the one with the reject role is also Escape.

    A destructive answer has no mnemonic: Qt takes the bare letter for it, and a question can arrive in mid-word.
    """
    words = f"{question}\n\n{detail}".strip()
    box = QMessageBox(QMessageBox.Icon.Warning, "GNS Studio", words, parent=parent, textFormat=Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    slots = {
        box.addButton(text.replace("&", "") if role == Role.DestructiveRole else text, role): slot
        for text, (role, slot) in answers.items()
    }
    box.setDefaultButton(next(iter(slots)))
    box.buttonClicked.connect(lambda clicked: (slots[clicked] or (lambda: None))())
    box.open()


def ask_name(parent: QWidget, title: str, name: str, then: Callable[[str], object]) -> None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText("Name:")
    dialog.setTextValue(name)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.textValueSelected.connect(then)
    dialog.open()


def tell(parent: QWidget, message: str) -> None:
    ask(parent, message, "", {"OK": CANCEL})


def ask_to_quit(parent: QWidget, unfinished: str, loss: str, then: Callable[[], object]) -> None:
    """Go on, unless something is `unfinished` and the user would rather wait."""
    ask(parent, unfinished, loss, {"Wait": CANCEL, "Quit": (Role.DestructiveRole, then)}) if unfinished else then()


def ask_to_replace(parent: QWidget, question: str, then: Callable[[], object]) -> None:
    ask(parent, question, "", {"Cancel": CANCEL, "Replace": (Role.DestructiveRole, then)})


def choose_files(parent: QWidget, title: str, filters: Sequence[str], then: _WithPaths) -> None:
    _chooser(parent, title, _Mode.ExistingFiles, filters, then).open()


def choose_file(parent: QWidget, title: str, filters: Sequence[str], then: _WithPath) -> None:
    _chooser(parent, title, _Mode.ExistingFile, filters, lambda paths: then(paths[0])).open()


def choose_folder(parent: QWidget, title: str, then: _WithPath) -> None:
    _chooser(parent, title, _Mode.Directory, (), lambda paths: then(paths[0])).open()


def choose_target(parent: QWidget, title: str, name: str, suffixes: Sequence[str], then: _WithPath) -> None:
    """A name that lacks one of the suffixes, such as "Trial 1.2", gets that of the chosen filter."""
    from pathvalidate import sanitize_filename

    def chosen(paths: list[Path]) -> None:
        if paths[0].suffix.lower() in suffixes:
            then(paths[0])
        elif not (path := Path(f"{paths[0]}.{chooser.defaultSuffix()}")).exists():
            then(path)
        else:
            ask_to_replace(parent, f"{path.name} exists already. Replace it?", lambda: then(path))

    filters = {f"{suffix[1:].upper()} (*{suffix})": suffix[1:] for suffix in suffixes}
    chooser = _chooser(parent, title, _Mode.AnyFile, list(filters), chosen)
    chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    chooser.setDefaultSuffix(suffixes[0])
    chooser.filterSelected.connect(lambda text: chooser.setDefaultSuffix(filters[text]))
    chooser.selectFile((sanitize_filename(name, "_") or "Unnamed") + suffixes[0])
    chooser.open()


def name_filter(kind: str, suffixes: Sequence[str]) -> str:
    return f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


def _chooser(parent: QWidget, title: str, mode: _Mode, filters: Sequence[str], then: _WithPaths) -> QFileDialog:
    def accepted() -> None:
        paths = list(map(Path, chooser.selectedFiles()))
        remember("folder", str(paths[0].parent))
        then(paths)

    chooser = QFileDialog(parent, title, recall("folder", ""), fileMode=mode)
    chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if filters:
        chooser.setNameFilters(filters)
    chooser.accepted.connect(accepted)
    return chooser
