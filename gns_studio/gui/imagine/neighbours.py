"""The training drawings that are nearest to the chosen concept, and whether that is near for a new character."""

from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from gns_studio import api
from gns_studio.core.records import Progress
from gns_studio.errors import DataError
from gns_studio.gui.engine import Engine, Job, Lane, Workbench, on_failure
from gns_studio.gui.grid import Strip
from gns_studio.gui.omniglot import BACKGROUND, Offer, OmniglotSource
from gns_studio.gui.painting import Screen
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.widgets import Align, column, described, holding, label, plain_tip, row, stack
from gns_studio.model.prior import Type

_SIDE, _COUNT = 88, 8
_TIP = (
    "Distances run from 0 to 2, by a classifier that ignores size, position and stroke order. The yardstick is how far "
    "people's drawings of the validation alphabets lie from their own nearest training drawings."
)
_Record: TypeAlias = "Progress | api.data.Nearest | DataError"


class Neighbours(QWidget):
    """It works only while it can be seen."""

    def __init__(self, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._engine = engine
        self._concept: Type | None = None
        self.shown: api.data.Nearest | None = None
        self.strip, self.title, self.note = (
            _Named(),
            label(tip=_TIP, bold=True),
            label(wrap=True, align=Align.AlignCenter),
        )
        self.verdict = label(tip=_TIP, wrap=True, align=Align.AlignTop)
        for words in (self.verdict, self.note):
            words.setMinimumSize(1, 1)
        self.verdict.setFixedWidth(190)
        self.progress = described(QProgressBar(), "Progress", "This is done once, and kept in your cache folder")
        self.progress.setFixedWidth(280)
        self.offer = Offer(omniglot, BACKGROUND)
        found = holding(row(column(self.title, (self.verdict, 1), spacing=2), (self.strip, 1)))
        self._pages = stack(holding(column(1, self.note, row(1, self.progress, 1), self.offer, 1)), found)
        self._pages.setFixedHeight(self.strip.height())
        self.setLayout(row(self._pages))
        omniglot.changed.connect(self._search)
        self.show_concept(None)

    def show_concept(self, strokes: Type | None) -> None:
        if strokes is not self._concept or strokes is None:
            self._concept, self.shown = strokes, None
            self._search()

    def showEvent(self, event: QShowEvent) -> None:
        if self.shown is None:
            self._search()

    def hideEvent(self, event: QHideEvent) -> None:
        self._engine.cancel(Lane.NEIGHBOURS)

    def _search(self) -> None:
        self._engine.cancel(Lane.NEIGHBOURS)
        if self._concept is None:
            self._say("Choose a concept to see the training drawings that are most like it.")
            return
        if self.isVisible() and self.offer.check():
            self._say("", self.offer)
            return
        if self.isVisible() and self._pages.currentIndex():  # The next takes a moment, and a message would flash.
            self.title.setText("Searching…")
            self.verdict.clear()
            self.strip.clear()
        elif self.progress.isHidden():
            self._say("Searching the training drawings…")
        if self.isVisible():
            work = partial(self._work, omniglot_folder(), self._concept)
            self._engine.submit(Lane.NEIGHBOURS, Job(work, self._on_record, on_failure(self._say)))

    def _work(self, root: Path, concept: Type, bench: Workbench) -> Generator["_Record | None", None, None]:
        try:
            yield from api.data.nearest(root, bench.model, concept, _COUNT)
        except DataError as error:
            yield error

    def _on_record(self, record: _Record) -> None:
        if isinstance(record, DataError):
            self.offer.say(str(record))
            self._say("", self.offer)
        elif isinstance(record, Progress):
            self._say(f"{record.stage}…", self.progress)
            self.progress.setValue(round(100 * record.share))
        else:
            self.shown = record
            self.title.setText(f"Nearest in training: {record.distances[0]:.2f}")
            self.verdict.setText(record.verdict)
            self.strip.show_nearest(record)
            self.progress.hide()
            self._pages.setCurrentIndex(1)

    def _say(self, message: str, beneath: QWidget | None = None) -> None:
        self.note.setText(message)
        self.note.setVisible(bool(message))
        for each in (self.progress, self.offer):
            each.setVisible(each is beneath)
        self._pages.setCurrentIndex(0)


class _Named(Strip):
    """Each drawing over the name of its character."""

    def __init__(self) -> None:
        super().__init__("Nearest training drawings", _SIDE)
        self._captions: Sequence[str] = ()
        self.setSelectionMode(Strip.SelectionMode.NoSelection)
        font = self.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        self.setFont(font)

    def show_nearest(self, nearest: "api.data.Nearest") -> None:
        self._captions = nearest.names
        names = [
            f"{item.alphabet.replace('_', ' ')} {item.character}, drawer {item.drawer}: distance {distance:.2f}"
            for item, distance in zip(nearest.items, nearest.distances, strict=True)
        ]
        self.show_types(names, nearest.types)
        for index, name in enumerate(names):
            self.item(index).setToolTip(plain_tip(name))

    def paint_cell(self, screen: Screen, rect: QRectF, index: int) -> None:
        metrics, line = self.fontMetrics(), rect.adjusted(3, 0, -3, -4)
        super().paint_cell(screen, rect.adjusted(0, 2, 0, -metrics.height()), index)
        caption = metrics.elidedText(self._captions[index], Qt.TextElideMode.ElideMiddle, int(line.width()))
        screen.text(line, caption, Align.AlignBottom | Align.AlignHCenter, "0.3")
