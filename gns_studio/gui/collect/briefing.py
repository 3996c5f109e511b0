"""The researcher's side of collecting: a participant's code and the prompts."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialogButtonBox, QLineEdit, QPlainTextEdit, QWidget

from gns_studio import api
from gns_studio.api.document import Document
from gns_studio.gui import dialogs
from gns_studio.gui.collect.booth import Booth
from gns_studio.gui.dialogs import Button, Dialog
from gns_studio.gui.engine import Engine, Job, Lane, on_failure
from gns_studio.gui.preferences import recall, remember
from gns_studio.gui.session.batch import Batch
from gns_studio.gui.session.files import Files
from gns_studio.gui.widgets import column, described, label, row
from gns_studio.io.sessions.items import MAX_NAME, as_name

_ABOUT = (
    "The participant sees only a prompt and the canvas. Each stroke is saved to the session's file, with its times and "
    "pressure. Esc ends a sitting, and the same code goes on with it."
)


class Briefing(Dialog):
    def __init__(self, window: QWidget, document: Document, engine: Engine, files: Files, batch: Batch) -> None:
        super().__init__(window, "Collect Drawings", Button.Ok | Button.Cancel)
        self._engine, self._files, self._booth = engine, files, partial(Booth, window, document, files, batch)
        self.code = described(QLineEdit(maxLength=MAX_NAME, placeholderText="P01"), "Participant's code")
        self.prompts = described(QPlainTextEdit(recall("prompts", ""), tabChangesFocus=True), "Prompts")
        self.prompts.setPlaceholderText("Type or paste one on each line, or add pictures.")
        self.problem = label(wrap=True)
        self.buttons.button(Button.Ok).setText("Start")
        pictures = self.buttons.addButton("Add Pictures…", QDialogButtonBox.ButtonRole.ActionRole)
        pictures.clicked.connect(lambda: dialogs.choose_files(self, "Pictures as Prompts", (), self._add))
        code, prompts = row(label("Participant's code"), self.code), column(label("Prompts"), self.prompts, spacing=2)
        self.setLayout(column(label(_ABOUT, wrap=True), code, prompts, self.problem, self.buttons, margin=12))
        self.resize(520, 460)
        self.rejected.connect(partial(engine.cancel, Lane.PROMPTS))
        self.open()

    def accept(self) -> None:
        """It stays until every prompt has been read."""
        code, text = self.code.text().strip(), self.prompts.toPlainText()
        self.problem.setText("Reading the prompts…" if code else "Give the participant a code.")
        if code:
            remember("prompts", text)
            start, on_end = partial(self._start, as_name(code)), on_failure(self.problem.setText)
            self._engine.submit(Lane.PROMPTS, Job(lambda _: api.collecting.prompts_in(text), start, on_end))

    def _start(self, code: str, prompts: list["api.collecting.Prompt"]) -> None:
        super().accept()
        self._files.save_then(partial(self._booth, code, prompts))

    def _add(self, paths: list[Path]) -> None:
        self.prompts.appendPlainText("\n".join(map(str, paths)))
