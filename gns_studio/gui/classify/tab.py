"""The Classify tab: classes, a query, its ranking, and why."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QMenu, QSpinBox, QWidget

from gns_studio import api
from gns_studio.api.document import Document, Key, unused_name
from gns_studio.api.specimens import without_results
from gns_studio.core.geometry import FRAME
from gns_studio.core.parts import labels_of
from gns_studio.gui import dialogs, widgets
from gns_studio.gui.canvas import Canvas
from gns_studio.gui.classify.editor import Editor
from gns_studio.gui.classify.lists import ClassList, QueryStrip, thumbnail
from gns_studio.gui.engine import Engine, Job, Lane, on_failure, once
from gns_studio.gui.omniglot import OmniglotSource
from gns_studio.gui.preferences import omniglot_folder
from gns_studio.gui.replay import Replay
from gns_studio.gui.widgets import (
    action,
    button,
    column,
    combo,
    described,
    detail,
    enable_unless,
    holding,
    label,
    readout,
    row,
)
from gns_studio.io.sessions.items import Classification, Specimen, as_name
from gns_studio.plot.products import Focus, Product
from gns_studio.plot.words import percent_text, score_text
from gns_studio.settings import Score

_SCORES = {
    Score.MODEL: "The model's score",
    Score.LEARNED: "Learned matcher",
    Score.BEADS: "Bead energy",
    Score.TWO_WAY: "Two-way (the paper's)",
    Score.HAUSDORFF: "Hausdorff distance",
}
_SCORE_TIP = "How a class is compared with the query. The model's score comes from the parses, the tokens and the prior"
_MOST_EXAMPLES = 19
"""Each character of Omniglot has twenty drawers, and one gives the query."""
_NOT_BENT = "A doodle is of the class whose example looks most like it, and best helps the prior to predict it."
_TOO_FEW = "Classifying needs at least two classes. Draw one and press New Class, drop files on the list, or use Add."


class ClassifyTab(QWidget):
    problem = Signal(str)

    def __init__(self, document: Document, engine: Engine, omniglot: OmniglotSource) -> None:
        super().__init__()
        self._engine = engine
        self._listed: tuple[object, ...] = ()
        self.editor = editor = Editor(self, document, engine)
        self.canvas, self.classes, self.queries = Canvas(), ClassList(), QueryStrip()
        self.why = Replay("The class's strokes, bent onto the query")
        self.playhead = self.why.playhead
        self.title, self.verdict, self.tally = readout(bold=True), readout(lines=2), label(bold=True)
        self.account = readout(lines=3)
        self.score = combo("Score", _SCORE_TIP, _SCORES.values())
        self.next_query = action(self, "Next &Query", partial(editor.choose, None), "Q", "Start drawing another")
        self.new_class = action(
            self, "New &Class…", self._name_class, "C", "Make this query the example of a new class"
        )
        tip = "Make it an example of the chosen class"
        self.add_example = action(self, "Add to C&lass", lambda: editor.learn(self.classes.chosen), tip=tip)
        self.remove_query = action(self, "Remove Query", editor.remove_query)
        self.remove_class = action(self, "&Remove Class", partial(self._remove, None), short="Remove")
        self.remove_example = action(self, "Remove Example", partial(self._remove, 1), tip="The one in the class's row")
        self.rename = action(self, "Re&name Class…", self._rename)
        offer = partial(omniglot.when_there, self._offer_omniglot)
        self.omniglot = action(self, "From &Omniglot…", offer, tip="An official run, or an alphabet")
        files = partial(dialogs.choose_files, self, "A File for Each Class", (), editor.read_classes)
        folder = partial(dialogs.choose_folder, self, "Folder of Classes", lambda path: editor.read_classes([path]))
        self.sources = [
            action(self, "Start with No Classes", editor.start),
            action(self, "From &Files…", files),
            action(self, "From a Fol&der…", folder),
            self.omniglot,
        ]
        self.query_commands = [self.next_query, self.new_class, self.add_example, self.remove_query]
        self.class_commands = [self.rename, self.remove_example, self.remove_class]
        self._lay_out()

        self.canvas.pen_down.connect(self._on_pen_down)
        self.canvas.pen_up.connect(editor.add_stroke)
        self.classes.dropped.connect(editor.read_classes)
        self.classes.itemDoubleClicked.connect(self.rename.trigger)
        self.classes.currentRowChanged.connect(self._show_why)
        self.classes.itemClicked.connect(lambda: self.playhead.play())
        self.queries.currentRowChanged.connect(self._on_query_chosen)
        self.score.activated.connect(lambda index: editor.set_score(list(_SCORES)[index]))
        editor.problem.connect(self.problem)
        editor.changed.connect(self._show)
        self._show()

    @property
    def key(self) -> Key | None:
        return self.editor.key

    def in_view(self) -> tuple[Focus, Product]:
        return Focus(query=self.editor.index), Product.RANKING

    def choose_class(self, index: int) -> None:
        """By the place of an example, or -1 for the likeliest; and bend it onto the query."""
        self.classes.setCurrentRow(self.classes.labels.index(self.editor.item.examples[index].label) * (index >= 0))
        self.playhead.play()

    def offer_classes(self) -> None:
        if self.isVisible() and self.key is None:
            self.editor.offer(examples=self.score.isEnabled())
        self._enable()

    def show_domain(self, doodles: bool) -> None:
        enable_unless("Doodles have only the model's score." * doodles, self.score)

    def make_again(self) -> None:
        """With the weights that are loaded now."""
        self.editor.start(without_results(self.editor.item))

    def _lay_out(self) -> None:
        add = widgets.menu_button("Add", "Add classes", QMenu(self))
        add.menu().addActions(self.sources)
        for widget, commands in ((self.classes, self.class_commands), (self.queries, self.query_commands[1:])):
            widget.addActions(commands)
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.classes.setMinimumWidth(220)
        learning = row(button(self.new_class), button(self.add_example), 1)
        query = column(row((self.title, 1), button(self.next_query)), (self.canvas, 1), learning)
        classes = column(row(label("Classes", bold=True), 1, add, button(self.remove_class)), (self.classes, 1))
        why = column(
            row(label("Why", bold=True), 1, detail(holding(row(self.score)))),
            (self.why, 1),
            self.verdict,
            detail(self.account),
        )
        top = row((query, 4), (classes, 3), (why, 5), spacing=10)
        self.setLayout(column((top, 1), self.tally, self.queries, margin=9))

    def _show(self) -> None:
        editor, item, query = self.editor, self.editor.item, self.editor.query
        self.score.setCurrentIndex(list(_SCORES).index(item.score))
        self.title.setText(query.name if query else "Query")
        if editor.drawn and editor.drawn.character.drawing:
            self.canvas.show_ink(editor.drawn.character.drawing.paths)
        elif query:
            paths = [FRAME.size * path for path in thumbnail(query).strokes]
            self.canvas.show_ink(paths, "Draw here to start a new query.")
        else:
            self.canvas.show_ink((), "Draw a character here to classify it, or drop some")
        listed = (item.examples, query and query.ranking)
        awaited = query and not (query.ranking or query.character.error) and item.examples in self._listed[:1]
        if listed != self._listed and not awaited:  # The last order stays for the moment that the next one takes.
            chosen = "" if listed[1] else self.classes.chosen
            self._listed = listed
            self.classes.show_classes(item, query, chosen)
        self.queries.show_queries(item.queries, editor.index)
        self.tally.setText(_tally(item))
        self.verdict.setText(_verdict(query))
        self._show_why()

    def _show_why(self) -> None:
        query, match = self.editor.query, self.classes.matches.get(self.classes.chosen)
        self.account.setText(score_text(match.fit) if query and query.ranking and match and match.fit else "")
        if query and query.glyph and query.ranking and match and match.fit:
            self.why.show_fit(match.label, query.glyph, match.fit)
        elif query and query.ranking:
            unbent = (
                _NOT_BENT
                if query.glyph and labels_of(query.glyph.strokes)
                else "Only the likeliest classes keep their fit."
            )
            self.why.clear(unbent if match else "This class could not be parsed.")
        elif query and query.character.error:
            self.why.clear(f"{query.character.source or query.name}\n{query.character.error}")
        elif len({each.label for each in self.editor.item.examples if not each.character.error}) < 2:
            self.why.clear(_TOO_FEW)
        else:
            waiting = "Classifying…" if query else "Draw a query to see each class's strokes bend onto it."
            self.why.clear(self.editor.failure or waiting)
        self._enable()

    def _enable(self) -> None:
        """Two keys are single letters, so they work only while this tab is in front."""
        hidden = "This is for the Classify tab." * (not self.isVisible())
        no_query = hidden or "Draw or choose a query first." * (self.editor.query is None)
        no_class = hidden or "There are no classes yet." * (not self.classes.chosen)
        enable_unless(no_query, self.next_query, self.new_class, self.remove_query)
        enable_unless(no_query or no_class, self.add_example)
        enable_unless(no_class, *self.class_commands)

    def _on_pen_down(self) -> None:
        if self.editor.drawn is None:
            self.canvas.show_ink(())

    def _on_query_chosen(self, cell: int) -> None:
        if cell >= 0:
            QTimer.singleShot(0, self, partial(self.editor.choose, self.queries.order[cell]))

    def _name_class(self) -> None:
        name = unused_name("Class", self.editor.item.labels)
        dialogs.ask_name(self, "New Class", name, lambda typed: self.editor.learn(as_name(typed), new=True))

    def _rename(self) -> None:
        dialogs.ask_name(self, "Rename Class", self.classes.chosen, partial(self.editor.rename, self.classes.chosen))

    def _remove(self, count: int | None) -> None:
        self.editor.remove(self.classes.members[self.classes.chosen][:count])

    def _offer_omniglot(self) -> None:
        def ask(choices: dict[str, Callable[[int], Classification]]) -> None:
            def load(name: str) -> None:
                make = partial(choices[name], examples.value())
                self._engine.enqueue(
                    Lane.IMPORT, Job(once(lambda _: make()), self.editor.start, on_failure(self.problem.emit))
                )

            def explain(name: str) -> None:
                enable_unless(
                    "An official run has one example of each class." * name.startswith("Official run"), examples
                )

            examples = described(QSpinBox(minimum=1, maximum=_MOST_EXAMPLES), "Examples of each class")
            tip, count = "Each comes with one query for each class", row(label(examples.accessibleName()), examples, 1)
            dialog = dialogs.ListDialog(self, "Classes from Omniglot", tip, choices, count)
            dialog.choices.currentTextChanged.connect(explain)
            explain(next(iter(choices)))
            dialog.ask(load)

        root = omniglot_folder()
        job = Job(lambda _: api.data.classifications_in(root), ask, on_failure(self.problem.emit))
        self._engine.enqueue(Lane.IMPORT, job)


def _tally(item: Classification) -> str:
    known = [query for query in item.queries if query.label and query.ranking]
    right = sum(not query.mistaken for query in known)
    return f"Queries: {right} of {len(known)} right, with any mistakes first" if known else "Queries"


def _verdict(query: Specimen | None) -> str:
    if query is None or query.ranking is None:
        return ""
    best, truth = query.ranking.matches[0], f" It is really {query.label}." * query.mistaken
    if query.ranking.nothing_fits:
        chance = percent_text(query.ranking.unknown)
        return f"Nothing fits well: the chance that it is of no class here is {chance}.{truth or ' Press New Class.'}"
    return f"{best.label} fits best: {percent_text(best.probability)}.{truth}"
