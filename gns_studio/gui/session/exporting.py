"""The Export menu, and Copy Image."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QImage, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from gns_studio import api, plot
from gns_studio.api.document import Document
from gns_studio.gui import dialogs
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, Workbench, on_failure, once
from gns_studio.gui.session.files import Files
from gns_studio.gui.widgets import action, enable_unless
from gns_studio.io.outputs import NameTaken, files_of
from gns_studio.io.sessions.items import Character, Item, Provenance
from gns_studio.plot.answers import Answer
from gns_studio.plot.products import STILL, Focus, Product
from gns_studio.plot.words import counted

_MENU = (
    (Product.PARSE, Product.PARSES, Product.TRACES, Product.GRID, Product.EXEMPLARS, Product.RANKING, Product.CHARTS),
    (Product.REPLAY, Product.CHAIN, Product.CHOICES),
    (Product.STROKES, Product.STIMULI),
    (Product.TABLE, Product.STEPS, Product.RANKINGS, Product.MEASURES, Product.DATA),
)
_OF_ONE_PARSE = (Product.PARSE, Product.GRID, Product.REPLAY, Product.STROKES)


@dataclass(frozen=True)
class InView:
    """What the user is looking at."""

    items: Sequence[Item]
    """Those selected in the list."""
    focus: Focus
    figure: Product
    """The figure that is most like the view."""
    loose_edit: bool = False
    """The strokes in view have been edited and not pinned, so no focus can name them."""
    answers: tuple[Character, Sequence[Answer], Sequence[Provenance]] | None = None
    """Those of the first page, if they are all in view."""


_Export: TypeAlias = Callable[[Workbench, Path, Iterable[Path], bool], Iterable[Path | None]]
"""It takes the path, the files that must not be replaced, and whether others may be."""


class Exporting(QObject):
    status = Signal(str)

    def __init__(
        self, window: QWidget, document: Document, engine: Engine, files: Files, in_view: Callable[[], InView]
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._engine = window, document, engine
        self._files, self._in_view = files, in_view
        self._unfinished: list[Path] = []
        self.copy = action(window, "&Copy Image", self._copy, QKeySequence.StandardKey.Copy)
        self.menu, self.commands = QMenu("&Export", window), {}
        tip = "Write this page as one figure"
        self.answers = action(
            window, "Figure of the four answers…", self._choose_answers, "Ctrl+Shift+E", tip, "Export…"
        )
        self.study = action(window, "Study table and training set…", self._choose_study)
        self.menu.addActions([self.answers, self.study])
        for group in _MENU:
            self.menu.addSeparator()
            for product in group:
                self.commands[product] = action(window, f"{product.label}…", partial(self.choose, product))
                self.menu.addAction(self.commands[product])
        self.menu.aboutToShow.connect(self._enable)

    def confirm(self, then: Callable[[], object]) -> None:
        unfinished = "".join(f"{path.name} is still being exported." for path in self._unfinished[:1])
        dialogs.ask_to_quit(self._window, unfinished, "Quitting now leaves it unfinished.", then)

    def _subject(self, product: Product, view: InView) -> tuple[list[Item], Focus]:
        items, focus = list(view.items), view.focus
        if product is Product.TABLE and len(items) <= 1 and all(isinstance(item, Character) for item in items):
            items = [item for item in self._document.snapshot()[0] if isinstance(item, Character)]
        if product is Product.TABLE:
            focus = Focus()
        if product is not Product.CHOICES:
            focus = replace(focus, concept=None)
        pinned = any(isinstance(item, Character) and item.pinned for item in items)
        if product is Product.STIMULI and (focus.parts, focus.parse) == (0, 0) and not pinned:
            focus = replace(focus, parts=None, parse=None)  # The image itself, and not its first card inked again.
        return [item for item in items if product.suits(item, focus.drawn)], focus

    def _enable(self) -> None:
        view = self._in_view()
        enable_unless("Choose File > Collect Drawings first." * (not self._collected()), self.study)
        for product, command in self.commands.items():
            enable_unless(f"Select {product.needs()}." * (not self._subject(product, view)[0]), command)

    def _refuses(self, product: Product, view: InView) -> bool:
        if refused := view.loose_edit and product in _OF_ONE_PARSE:
            dialogs.tell(self._window, "This edit is not pinned. Pin it (P), and it can be exported or copied.")
        return refused

    def choose(self, product: Product) -> None:
        view = self._in_view()
        items, focus = self._subject(product, view)
        if items and not self._refuses(product, view):
            name = f"{items[0].name} {product.value}" if len(items) == 1 else product.value
            self._choose(
                product.label,
                name,
                product.suffixes,
                lambda _, to, *rules: plot.export.export(items, product, to, focus, *rules),
            )

    def _choose_answers(self) -> None:
        if answers := self._in_view().answers:
            name = f"{answers[0].name} answers"
            self._choose(
                "Figure of the four answers", name, STILL, lambda _, *to: plot.export.export_answers(*answers, *to)
            )
        else:
            dialogs.tell(self._window, "Draw something, and let the Answers view fill first.")

    def _collected(self) -> list[Character]:
        characters = map(self._document.character, self._document.keys)
        return [each for each in characters if each and each.participant and each.drawing]

    def _choose_study(self) -> None:
        if drawings := self._collected():
            self._choose(
                "Study", "study", [".csv"], lambda bench, *to: api.collecting.export_study(drawings, bench.model, *to)
            )

    def _choose(self, what: str, name: str, suffixes: Sequence[str], export: _Export) -> None:
        dialogs.choose_target(self._window, f"Export: {what}", name, suffixes, partial(self._write, export))

    def _write(self, export: _Export, path: Path, overwrite: bool = False) -> None:
        """The file chooser has asked about `path` alone, and several files have names of their own."""
        written: list[Path] = []
        read = files_of(self._document.snapshot()[0], self._files.origin.path if self._files.origin else None)

        def work(bench: Workbench) -> Generator[Path | NameTaken | None, None, None]:
            try:
                yield from export(bench, path, read, overwrite)
            except NameTaken as clash:
                yield clash

        def on_record(record: Path | NameTaken) -> None:
            if isinstance(record, Path):
                written.append(record)
            else:
                question = f"This would replace {counted(len(record.paths), 'file')}, such as {record.paths[0].name}."
                dialogs.ask_to_replace(self._window, question, partial(self._write, export, path, True))

        def on_end(outcome: Outcome, message: str) -> None:
            self._unfinished.remove(path)
            what = written[0] if len(written) == 1 else f"{len(written):,} files to {path.parent}"
            self.status.emit(f"Exported {what}" if outcome is Outcome.DONE and written else "")
            if outcome is Outcome.FAILED:
                dialogs.tell(self._window, message)

        self._unfinished.append(path)
        self.status.emit(f"Exporting {path.name}…")
        self._engine.enqueue(Lane.EXPORT, Job(work, on_record, on_end))

    def _copy(self) -> None:
        def put(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            self.status.emit("Copied an image")

        view = self._in_view()
        if self._refuses(view.figure, view):
            return
        items, focus = self._subject(view.figure, view)
        self.status.emit("Copying…" if items else "There is no figure to copy yet.")

        def draw(_: Workbench) -> bytes:
            if view.answers:
                return b"".join(plot.stills.answers_figure(*view.answers, ".png"))
            return plot.export.png_bytes(items, view.figure, focus)

        if items:
            self._engine.enqueue(Lane.EXPORT, Job(once(draw), put, on_failure(self.status.emit)))
