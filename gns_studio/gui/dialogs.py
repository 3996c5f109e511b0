"""Questions and file choosers. None blocks: an inner event loop would deliver results in the middle of its caller."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from gns_studio.gui.preferences import recall, remember

Role = QMessageBox.ButtonRole
Answers = Mapping[str, tuple[Role, Callable[[], object] | None]]


def ask(parent: QWidget, question: str, detail: str, answers: Answers) -> None:
    """The first answer is the default, and the one with the reject role is also Escape.

    A destructive answer has no mnemonic: Qt takes the bare letter for it, and a question can arrive in mid-word.
    """
    box = QMessageBox(QMessageBox.Icon.Warning, "GNS Studio", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}".strip())
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    slots = {
        box.addButton(text.replace("&", "") if role == Role.DestructiveRole else text, role): slot
        for text, (role, slot) in answers.items()
    }
    box.setDefaultButton(next(iter(slots)))
    box.buttonClicked.connect(lambda clicked: (slots[clicked] or (lambda: None))())
    box.open()


def tell(parent: QWidget, message: str) -> None:
    ask(parent, message, "", {"OK": (Role.RejectRole, None)})


def choose_files(parent: QWidget, title: str, filters: Sequence[str], then: Callable[[list[Path]], object]) -> None:
    _chooser(parent, title, QFileDialog.FileMode.ExistingFiles, filters, then).open()


def choose_file(parent: QWidget, title: str, filters: Sequence[str], then: Callable[[Path], object]) -> None:
    _chooser(parent, title, QFileDialog.FileMode.ExistingFile, filters, lambda paths: then(paths[0])).open()


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    _chooser(parent, title, QFileDialog.FileMode.Directory, (), lambda paths: then(paths[0])).open()


def choose_target(
    parent: QWidget, title: str, name: str, suffixes: Sequence[str], then: Callable[[Path], object]
) -> None:
    """A name that lacks one of the suffixes, such as "Trial 1.2", gets that of the chosen filter."""
    from pathvalidate import sanitize_filename

    def chosen(paths: list[Path]) -> None:
        if paths[0].suffix.lower() in suffixes:
            then(paths[0])
        elif not (path := Path(f"{paths[0]}.{chooser.defaultSuffix()}")).exists():
            then(path)
        else:
            answers = {"Cancel": (Role.RejectRole, None), "Replace": (Role.DestructiveRole, lambda: then(path))}
            ask(parent, f"{path.name} exists already. Replace it?", "", answers)

    filters = {f"{suffix[1:].upper()} (*{suffix})": suffix[1:] for suffix in suffixes}
    chooser = _chooser(parent, title, QFileDialog.FileMode.AnyFile, list(filters), chosen)
    chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    chooser.setDefaultSuffix(suffixes[0])
    chooser.filterSelected.connect(lambda text: chooser.setDefaultSuffix(filters[text]))
    chooser.selectFile((sanitize_filename(name, "_") or "Unnamed") + suffixes[0])
    chooser.open()


def name_filter(kind: str, suffixes: Sequence[str]) -> str:
    return f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


def _chooser(
    parent: QWidget,
    title: str,
    mode: QFileDialog.FileMode,
    filters: Sequence[str],
    then: Callable[[list[Path]], object],
) -> QFileDialog:
    def accepted() -> None:
        paths = list(map(Path, chooser.selectedFiles()))
        remember("folder", str(paths[0].parent))
        then(paths)

    chooser = QFileDialog(parent, title, recall("folder", ""))
    chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    chooser.setFileMode(mode)
    if filters:
        chooser.setNameFilters(filters)
    chooser.accepted.connect(accepted)
    return chooser
