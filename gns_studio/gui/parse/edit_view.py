"""Edit a parse by hand, by its control points and by commands, and see its score change term by term."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from gns_studio import api
from gns_studio.api import editing
from gns_studio.api.document import Document, Key
from gns_studio.core.geometry import Points
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, once
from gns_studio.gui.painting import Screen, Sheet, square_of
from gns_studio.gui.parse.score_panel import TermTable, rows_of
from gns_studio.gui.transport import Playhead
from gns_studio.gui.widgets import UNPARSED_YET, action, button, column, enable_unless, label, row
from gns_studio.io.sessions.items import HandEdit
from gns_studio.model.joint import Terms
from gns_studio.model.prior import Type
from gns_studio.plot.marks import draw_controls, draw_picture
from gns_studio.plot.picture import Picture, View, stroke_colour
from gns_studio.plot.scene import Scene, ShownParses

_HEADINGS = {
    "before": "The terms before any edit",
    "now": "The terms of the program that the edited strokes are nearest to",
    "change": "Now, less before",
}
_SPLIT_TIP, _MERGE_TIP = "Lift the pen at the mark", "Join the end nearer the mark to the closest other end"
_START_TIP = "Run chains, the first from this parse. It snaps to the nearest walks on the image's skeleton"
_GRAB = 7
"""How near to a handle a press takes it, in screen pixels."""
_REACH = 0.41
"""Of a handle from the middle, as a share of the square. The hint lies beyond."""
_HINT = "Click a stroke to select it and mark a place. Drag its control points."


class EditView(QWidget):
    """An edit belongs to its character, so that it is saved and one Undo covers it and the drawing."""

    def __init__(self, document: Document, engine: Engine, start_chains: Callable[[Type], None]) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._key: Key | None = None
        self._shown: ShownParses | None = None
        self._unedited: HandEdit | None = None
        self.edit: HandEdit | None = None
        self._scoring: HandEdit | None = None
        self.editor, self.terms = StrokeEditor(), TermTable(_HEADINGS)
        self.title, self.problem = label(bold=True), label(wrap=True)
        self.playhead = Playhead(self)

        reverse, reorder = partial(self._apply, editing.reverse), partial(self._apply, editing.reorder)
        self.reverse = action(self, "&Reverse", reverse, "R", "Draw the selected stroke the other way")
        self.earlier = action(self, "&Earlier", partial(reorder, -1), "[", "Draw the selected stroke earlier")
        self.later = action(self, "&Later", partial(reorder, 1), "]", "Draw the selected stroke later")
        self.split = action(self, "S&plit", lambda: self._apply(editing.split, self.editor.place), "S", _SPLIT_TIP)
        self.merge = action(self, "&Merge", lambda: self._apply(editing.merge, self.editor.place), "M", _MERGE_TIP)
        self.revert = action(self, "Start &Over", self.start_over, tip="Drop the edits")
        self.start = action(self, "Start &Chains Here", lambda: start_chains(self.editor.strokes), tip=_START_TIP)
        self.commands = [self.reverse, self.earlier, self.later, self.split, self.merge, self.revert, self.start]

        tools = row(*map(button, self.commands[:5]), 1)
        foot = row(button(self.revert), 1, button(self.start))
        side = column(self.title, self.terms, self.problem, 1, foot, spacing=8)
        self.setLayout(row((column(tools, (self.editor, 1)), 1), side, spacing=8))
        self.editor.marked.connect(self._enable)
        self.editor.dragged.connect(lambda point, to: self._show(self._edited(editing.drag, point, to)))
        self.editor.dropped.connect(self._drop)

    def offer(self, key: Key, shown: ShownParses, unedited: HandEdit) -> None:
        """What to edit, unless an edit is under way already."""
        self._key, self._shown, self._unedited = key, shown, unedited
        self.show_latest()

    def clear(self, message: str) -> None:
        self._key = self._shown = self._unedited = None
        self._show(None)
        self.editor.show_message(message)

    def start_over(self) -> None:
        self._keep(None)

    def showEvent(self, event: QShowEvent) -> None:
        self.show_latest()

    def hideEvent(self, event: QHideEvent) -> None:
        self._enable()

    def show_latest(self) -> None:
        self.editor.let_go()
        self._show(self._kept() or self._unedited)

    def _kept(self) -> HandEdit | None:
        character = self._document.character(self._key)
        return character.edit if character else None

    def _keep(self, edit: HandEdit | None) -> None:
        if self._key is not None and edit is not self._kept():
            self._document.change(self._key, "Edit", edit=edit)

    def _show(self, edit: HandEdit | None) -> None:
        self.edit = edit
        self.title.setText(f"{edit.source}{', edited' * (edit.strokes is not edit.original)}" if edit else "")
        if edit and self._shown:
            self.editor.show_strokes(self._shown.scene, edit.strokes, edit.selected)
            self._score()
        else:
            self._engine.cancel(Lane.EDIT)
            self._show_terms([None, None])
        self._enable()

    def _enable(self) -> None:
        """The keys are single letters, so they work only while this view is in front."""
        if self.edit is None or not self.isVisible():
            enable_unless(UNPARSED_YET if self.isVisible() else "This is for the Edit view.", *self.commands)
            return
        strokes, selected = self.edit.strokes, self.editor.selected
        inside = 0 < self.editor.place < len(strokes[selected].curve) - 1
        enable_unless("", self.reverse, self.start)
        enable_unless("The selected stroke is the first." * (selected == 0), self.earlier)
        enable_unless("The selected stroke is the last." * (selected == len(strokes) - 1), self.later)
        enable_unless("Click a place between a stroke's ends first." * (not inside), self.split)
        enable_unless("There is only one stroke." * (len(strokes) == 1), self.merge)
        enable_unless("Nothing has been edited." * (self._kept() is None), self.revert)

    def _score(self) -> None:
        """One at a time: if each move of a drag cancelled the last, no score would arrive until it ended."""
        if self.edit and self._shown and self.isVisible() and self._scoring is None:
            self._scoring = self.edit
            parsed, both = self._shown.parsed, (self.edit.original, self.edit.strokes)
            work = once(lambda bench: [api.parsing.pin(parsed, "", each, bench.model).terms for each in both])
            self._engine.submit(Lane.EDIT, Job(work, self._show_terms, self._on_scored))

    def _on_scored(self, outcome: Outcome, message: str) -> None:
        scored, self._scoring = self._scoring, None
        self.problem.setText(message)
        if outcome is Outcome.FAILED:
            self._show_terms([None, None])
        if outcome is not Outcome.CANCELLED and scored is not self.edit:
            self._score()

    def _show_terms(self, terms: Sequence[Terms | None]) -> None:
        before, now = map(rows_of, terms)
        self.terms.show_column(0, before)
        self.terms.show_column(1, now)
        self.terms.show_column(2, now, less=before)

    def _edited(self, operation: Callable[..., editing.Edited], *arguments: object) -> HandEdit:
        """By one of `editing`'s operations, on the selected stroke."""
        assert self.edit
        strokes, selected = operation(self.editor.strokes, self.editor.selected, *arguments)
        return replace(self.edit, strokes=strokes, selected=selected)

    def _apply(self, operation: Callable[..., editing.Edited], *arguments: object) -> None:
        self._keep(self._edited(operation, *arguments))

    def _drop(self) -> None:
        if self.edit is not self._unedited:
            self._keep(self.edit)


class StrokeEditor(Sheet):
    marked = Signal()
    dragged = Signal(int, object)
    """A control point of the selected stroke, and its new place in the model's frame."""
    dropped = Signal()

    def __init__(self) -> None:
        super().__init__("The parse being edited")
        self.strokes: Type = ()
        self.selected = 0
        self._share = 0.5
        self._held: int | None = None

    @property
    def place(self) -> int:
        """The marked row of the selected stroke's curve."""
        return round(self._share * (len(self.strokes[self.selected].curve) - 1))

    def show_strokes(self, scene: Scene, strokes: Type, selected: int) -> None:
        if selected != self.selected:
            self._share = 0.5
        self.strokes, self.selected = strokes, selected
        if self._held is None:
            # A line's control points lie well beyond its ends, and every handle must be within reach.
            reach = np.abs(scene.to_view(np.concatenate([stroke.controls for stroke in strokes])) - 0.5).max()
            view = View(0.5, 0.5, max(1.0, reach / _REACH))
            self._to_view, self._ink = scene.to_view.then(view.transform), view.scaled(scene.ink)
        self.show_message(None)

    def on_screen(self, points: Points) -> Points:
        """From the model's frame."""
        return square_of(self.square).at(self._to_view(points))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.message is not None or event.button() != Qt.MouseButton.LeftButton:
            return

        def distances(points: Points) -> np.ndarray:
            return np.linalg.norm(self.on_screen(points) - event.position().toTuple(), axis=1)

        to_handles = distances(self.strokes[self.selected].controls)
        if to_handles.min() <= _GRAB:
            self._held = int(to_handles.argmin())
        else:
            self.selected = int(np.argmin([distances(stroke.curve).min() for stroke in self.strokes]))
        curve = self.strokes[self.selected].curve
        self._share = int(distances(curve).argmin()) / max(len(curve) - 1, 1)
        self.update()
        self.marked.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is not None and self.message is None:
            self.dragged.emit(self._held, self._to_view.inverse()(self.in_picture(event).clip(0, 1)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held is not None:
            self._held = None
            self.dropped.emit()

    def let_go(self) -> None:
        """The strokes have changed under the pointer."""
        self._held = None

    def paint(self, screen: Screen) -> None:
        stroke = self.strokes[self.selected]
        others = [index for index in range(len(self.strokes)) if index != self.selected]
        picture = Picture(tuple(self._to_view(each.curve) for each in self.strokes), self._ink, faded=others)
        draw_picture(screen, square_of(self.square), picture)
        draw_controls(screen, self.on_screen(stroke.controls), stroke_colour(self.selected))
        around = np.clip(self.place + np.arange(-1, 2), 0, len(stroke.curve) - 1)
        before, mark, after = self.on_screen(stroke.curve[around])
        heading = np.arctan2(*(after - before)[::-1])
        across = 12 * np.array([-np.sin(heading), np.cos(heading)])
        screen.lines([np.array([mark - across, mark + across])], "0.05", 2)
        self.paint_note(screen, _HINT)
