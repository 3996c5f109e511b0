"""What a participant sees: a prompt and the canvas, and nothing else."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from gns_studio import api
from gns_studio.api.document import Document, Key
from gns_studio.api.pages import UNPARSED
from gns_studio.api.sketch import with_stroke
from gns_studio.core.geometry import Drawing
from gns_studio.gui.canvas import Canvas
from gns_studio.gui.painting import INK, Screen, Sheet, rgb_image
from gns_studio.gui.session.batch import Batch
from gns_studio.gui.session.files import Files
from gns_studio.gui.widgets import Align, column, described, enable_unless, label, row
from gns_studio.io.sessions.items import Character, as_name

_THANKS = "That was the last one. Thank you!"


class Booth(QDialog):
    """A drawing is an item of the session from its first stroke. It opens at the participant's latest."""

    def __init__(
        self,
        window: QWidget,
        document: Document,
        files: Files,
        batch: Batch,
        code: str,
        prompts: Sequence["api.collecting.Prompt"],
    ) -> None:
        super().__init__(window, modal=True)
        self._document, self._files, self._code, self._prompts = document, files, code, prompts
        self.prompt, self.canvas, self.count = _Prompt("Prompt"), Canvas(), label()
        self.again = described(QPushButton("Start Over", autoDefault=False), "Start Over", "Wipe this drawing")
        self.next = described(QPushButton("Next", default=True), "Next", "This drawing is finished")
        foot = row(self.count, 1, self.again, self.next)
        self.setLayout(column((row((self.prompt, 1), (self.canvas, 1), spacing=24), 1), foot, spacing=16, margin=24))
        self.setWindowTitle("Drawing")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.canvas.pen_up.connect(self._add)
        self.again.clicked.connect(self._start_over)
        self.next.clicked.connect(lambda: self._go_to(self._trial + 1))
        files.failed.connect(self.reject)
        # Nothing is parsed meanwhile, which would delay the pen's events and so their times.
        document.show(None)
        batch.hold(True)
        self.finished.connect(lambda: batch.hold(False))
        self.finished.connect(lambda: document.show(max(document.keys, default=None)))
        own = ((key, each) for key in document.keys if (each := document.character(key)) and each.participant == code)
        self._keys: dict[tuple[str, str], Key] = {(each.trial, each.stimulus): key for key, each in own}
        self._go_to(max((trial for trial in range(len(prompts)) if self._labels(trial) in self._keys), default=0))
        self.setGeometry(window.screen().geometry())  # Not every window manager lets a dialog take the screen.
        self.showFullScreen()

    def _labels(self, trial: int) -> tuple[str, str]:
        return str(trial + 1), self._prompts[trial].item

    @property
    def _drawing(self) -> Drawing | None:
        character = self._document.character(self._keys.get(self._labels(self._trial)))
        return character.drawing if character else None

    def _go_to(self, trial: int) -> None:
        self._trial, done = trial, trial == len(self._prompts)
        self.prompt.show_prompt(api.collecting.Prompt(_THANKS) if done else self._prompts[trial])
        for each in (self.canvas, self.again, self.next, self.count):
            each.setHidden(done)
        if not done:
            self.count.setText(f"{trial + 1} of {len(self._prompts)}")
            self.canvas.start_clock(float(ink.times[-1][-1]) if (ink := self._drawing) and ink.times else 0.0)
            self._show_ink()

    def _add(self, stroke: Drawing) -> None:
        (trial, item), drawing = (labels := self._labels(self._trial)), with_stroke(self._drawing, stroke)
        if self._drawing:
            self._document.record(self._keys[labels], True, drawing=drawing, **UNPARSED)
        else:
            name, source = as_name(f"{self._code} {item}"), f"Collected from {self._code}"
            new = Character(name, source=source, drawing=drawing, participant=self._code, stimulus=item, trial=trial)
            (self._keys[labels],) = self._document.add("Collect", [new], show=False)
        self._save()

    def _start_over(self) -> None:
        self._document.remove([self._keys.pop(self._labels(self._trial))])
        self._save()

    def _save(self) -> None:
        self._show_ink()
        files = self._files
        files.writer.when_idle(lambda: files.save_then() if files.unsaved else None)

    def _show_ink(self) -> None:
        self.canvas.show_ink(self._drawing.paths if self._drawing else (), "" if self._drawing else "Draw here")
        enable_unless("Draw something first." * (self._drawing is None), self.again, self.next)


class _Prompt(Sheet):
    def show_prompt(self, prompt: "api.collecting.Prompt") -> None:
        """A picture's name is not shown."""
        self.words = prompt.item * (prompt.picture is None)
        self._image = QImage() if prompt.picture is None else rgb_image(prompt.picture)
        self.show_message(None)
        self.setAccessibleDescription(self.words)

    def paint(self, screen: Screen) -> None:
        font, room = self.font(), QRectF(self.rect()).adjusted(24, 24, -24, -24)
        font.setPointSizeF(2.2 * font.pointSizeF())
        screen.painter.setFont(font)
        self.paint_note(screen, self.words, Align.AlignCenter, INK)
        target = QRectF(
            room.topLeft(), self._image.size().toSizeF().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        target.moveCenter(room.center())
        screen.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        screen.painter.drawImage(target, self._image)
