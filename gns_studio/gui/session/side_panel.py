"""The session beside the tabs: its items, and the name, notes and provenance of the one in front."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from gns_studio.api.document import Document, Event, Key
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.gui.session.item_list import ItemList
from gns_studio.gui.widgets import (
    action,
    column,
    described,
    detail,
    enable_unless,
    label,
    plain_tip,
    quiet,
    readout,
    rename,
)
from gns_studio.io.sessions.items import MAX_NAME, Classification, Experiment, Item, Provenance, Samples, as_name

_NARROWEST = 140


class SidePanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._key: Key | None = None
        self._passed_over: Key | None = None
        """An item that came to the front while the user was typing about another."""
        self.items, self.heading = ItemList(document), label("Session", bold=True)
        self.name = described(QLineEdit(maxLength=MAX_NAME, placeholderText="Name"), "Name")
        self.notes = described(QPlainTextEdit(placeholderText="Notes", tabChangesFocus=True), "Notes")
        self.notes.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 10)
        self.provenance = detail(readout())
        keys = QKeySequence.StandardKey
        self.undo = action(self, "&Undo", document.undo, keys.Undo)
        self.redo = action(self, "&Redo", document.redo, keys.Redo)
        self.rename = action(self, "Re&name", self._rename, "F2")
        self.annotate = action(self, "&Annotate", self.notes.setFocus, "Shift+F2")
        self.delete = action(self, "&Delete", self._delete, keys.Delete, "Delete the selected items")
        self.commands = [self.rename, self.annotate, self.delete]
        self.setMinimumWidth(_NARROWEST)
        self.setLayout(column(self.heading, (self.items, 1), self.name, self.notes, self.provenance))
        self.layout().setContentsMargins(9, 6, 0, 9)  # type: ignore[union-attr]

        self.items.itemDoubleClicked.connect(self._rename)
        self.name.textEdited.connect(lambda text: self._change("Rename", "name", as_name(text)))
        self.name.returnPressed.connect(self.items.setFocus)
        self.name.editingFinished.connect(lambda: self._show(anew=True))
        self.notes.textChanged.connect(lambda: self._change("Notes", "notes", self.notes.toPlainText()))
        for field in (self.name, self.notes):
            field.installEventFilter(self)
        document.watch(self._on_event)
        self._on_event(Event())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and self._passed_over is not None:
            self._on_event(Event())
        return False

    def _change(self, what: str, field: str, text: str) -> None:
        """Each letter is in the session at once, so that a save in mid-word has it."""
        if self._key is not None:
            self._document.change(self._key, what, merge=True, **{field: text})

    def _rename(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def _delete(self) -> None:
        if keys := self.items.selected:
            self._document.remove(keys)

    def _on_event(self, event: Event) -> None:
        document = self._document
        for command, verb, step in ((self.undo, "Undo", document.undo_label), (self.redo, "Redo", document.redo_label)):
            enable_unless(f"There is nothing to {verb.lower()}." * (not step), command)
            command.setIconText(verb)
            rename(command, f"&{verb} {step}".strip(), f"{verb} {step}".strip())
        self.heading.setText(f"Session ({len(document.keys):,})" if len(document.keys) > 1 else "Session")
        typing = (self.name.hasFocus() or self.notes.hasFocus()) and self._key in document.items
        late = document.current in (*event.added, self._passed_over)
        self._passed_over = document.current if typing and late else None
        key = document.current if self._passed_over is None else self._key
        anew, self._key = self._key != key, key
        if anew or self._key is None or self._key in event.changed:
            self._show(anew)

    def _show(self, anew: bool) -> None:
        item = self._document.get(self._key)
        name, notes = (item.name, item.notes) if item else ("", "")
        if self.name.text() != name and (anew or as_name(self.name.text()) != name):
            self.name.setText(name)
            self.name.setCursorPosition(0)
        if self.notes.toPlainText() != notes:
            with quiet(self.notes):
                self.notes.setPlainText(notes)
        enable_unless("No item of the session is chosen." * (item is None), self.name, self.notes, *self.commands)
        made = item.provenances[0] if item and item.provenances else None
        self.provenance.setText(f"Seed {made.seed}{_weights(made, 6)}" if made else "")
        self.provenance.setToolTip(plain_tip("\n\n".join(_provenance(item))) if item else "")


def _weights(made: Provenance, digits: int) -> str:
    return f", weights {made.weights[:digits]}" if made.weights else ""


def _provenance(item: Item) -> list[str]:
    def line(what: str, made: Provenance) -> str:
        return f"{what}. Seed {made.seed}, GNS Studio {made.version}{_weights(made, 16)}."

    if isinstance(item, Classification):
        return [line(f"Score: {item.score.value}", made) for made in item.provenances]
    if isinstance(item, Samples):
        prior = PRIORS.get(item.prior, item.prior)
        return [line(f"Drawn from {prior} at temperature {item.temperature:g}", item.provenance)]
    if isinstance(item, Experiment):
        return [line(" ".join((item.page, *item.arguments)), item.provenance)]
    lines = [f"From {item.source}"] if item.source else []
    if parsed := item.parsed:
        lines.append(line(f"Up to {parsed.k} parses, {'plain' if parsed.plain else 'calibrated'}", parsed.provenance))
    if item.pinned:
        lines.append(line(f"Pinned: {item.pinned.origin}", item.pinned.provenance))
    for number, each in enumerate(item.runs, 1):
        lines.append(line(f"Run {number}: {each.run.chains} chains of {each.run.length:,} steps", each.provenance))
    if drawn := item.exemplars:
        lines.append(line(f"Exemplars at variability {drawn.variability:g}", drawn.provenance))
    return lines
