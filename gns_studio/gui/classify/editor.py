"""One classification of the session: the user's changes to it, and the job that keeps its results up to date."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gns_studio import api
from gns_studio.api.document import Document, Event, Key, unused_name
from gns_studio.api.sketch import with_stroke
from gns_studio.api.specimens import is_complete, specimen_of, truth_of, unranked
from gns_studio.core.geometry import Drawing
from gns_studio.gui.engine import Engine, Job, Lane, Outcome, on_failure, once
from gns_studio.io.examples import example_drawings
from gns_studio.io.sessions.items import Character, Classification, Specimen, as_name
from gns_studio.settings import MAX_EXAMPLES, Score

_EMPTY = Classification("Classes")


class Editor(QObject):
    changed = Signal()
    problem = Signal(str)

    def __init__(self, parent: QObject, document: Document, engine: Engine) -> None:
        super().__init__(parent)
        self._document, self._engine = document, engine
        self.key: Key | None = None
        self.item = _EMPTY
        self.index: int | None = None
        """Of the query in view."""
        self.failure = ""
        """Why results are missing."""
        self._browsing = False
        """The query in view follows the first mistake, until the user takes over."""
        document.watch(self._on_event)

    @property
    def query(self) -> Specimen | None:
        return None if self.index is None else self.item.queries[self.index]

    @property
    def drawn(self) -> Specimen | None:
        """The query in view, if it is the user's to add strokes to."""
        return self.query if self.query and not self.query.character.source else None

    def offer(self, examples: bool) -> None:
        """So that the tab is not empty: the session's latest, or else any `examples`, which are characters."""
        if kept := [key for key, item in self._document.items.items() if isinstance(item, Classification)]:
            self._document.show(max(kept))
        elif examples:
            drawings = example_drawings().items()
            classes = (
                Specimen(name, Character("", source="Built-in example", drawing=each), name) for name, each in drawings
            )
            self._document.offer(Classification("Example classes", tuple(classes)))

    def start(self, item: Classification = _EMPTY) -> None:
        self._document.add("Add", [item])

    def choose(self, index: int | None) -> None:
        self.index, self._browsing = index, False
        self.changed.emit()

    def add_stroke(self, stroke: Drawing) -> None:
        queries, drawn = list(self.item.queries), self.drawn
        ink = Character("", drawing=with_stroke(drawn.character.drawing if drawn else None, stroke))
        if drawn and self.index is not None:
            queries[self.index] = Specimen(drawn.name, ink, drawn.label)
        else:
            queries.append(Specimen(unused_name("Query", (each.name for each in queries)), ink))
        self._change("Stroke", replace(self.item, queries=tuple(queries)), self.index if drawn else len(queries) - 1)

    def add_queries(self, characters: Sequence[Character]) -> None:
        labels = self.item.labels
        new = (specimen_of(each, truth_of(each.source, labels)) for each in characters)
        self._change("Add Queries", replace(self.item, queries=(*self.item.queries, *new)), len(self.item.queries))

    def remove_query(self) -> None:
        self._change("Remove Query", self._without_query(), None)

    def learn(self, label: str, new: bool = False) -> None:
        """Make the query an example of this class."""
        if (query := self.query) and (not new or self._are_new([label])):
            example = replace(query, label=label, ranking=None)
            self._set_examples("Add Example", self._without_query(), [*self.item.examples, example], None)

    def read_classes(self, paths: Sequence[Path]) -> None:
        """A folder of classes starts a classification of its own."""

        def add(examples: list[Specimen]) -> None:
            if not examples:
                self.problem.emit(f"{paths[0]} holds no classes. It needs a file or a sub-folder for each.")
            elif len(paths) == 1 and paths[0].is_dir():
                self.start(Classification(as_name(paths[0].name), tuple(examples)))
            else:
                self.add_classes(examples)

        work = once(lambda _: api.classifying.classes_at(paths))
        self._engine.enqueue(Lane.IMPORT, Job(work, add, on_failure(self.problem.emit)))

    def add_classes(self, examples: Sequence[Specimen]) -> None:
        """They take the place of the classes that were only offered."""
        if self._document.is_unasked(self.key):
            self.start(replace(_EMPTY, examples=tuple(examples)))
        elif self._are_new([example.label for example in examples]):
            self._set_examples("Add Classes", self.item, [*self.item.examples, *examples], self.index)

    def rename(self, old: str, typed: str) -> None:
        def renamed(specimens: Sequence[Specimen]) -> tuple[Specimen, ...]:
            return tuple(replace(each, label=new) if each.label == old else each for each in specimens)

        if (new := as_name(typed)) != old and self._are_new([new]):
            item = replace(self.item, queries=renamed(self.item.queries))
            self._set_examples("Rename Class", item, renamed(item.examples), self.index)

    def remove(self, examples: Sequence[Specimen]) -> None:
        kept = [each for each in self.item.examples if each not in examples]
        self._set_examples("Remove", self.item, kept, self.index)

    def set_score(self, score: Score) -> None:
        self._change("Score", replace(self.item, score=score, queries=unranked(self.item.queries)), self.index)

    def complete(self) -> None:
        self._engine.cancel(Lane.CLASSIFY)
        self.failure = ""
        if not is_complete(self.item):
            item, first = self.item, -1 if self.index is None else self.index
            job = Job(lambda bench: api.classifying.completing(item, bench.model, first), self._keep, self._on_end)
            self._engine.submit(Lane.CLASSIFY, job)

    def _are_new(self, labels: Sequence[str]) -> bool:
        if taken := set(labels) & set(self.item.labels):
            self.problem.emit(f"There is a class named {min(taken)!r} already. Choose another name.")
        return not taken

    def _without_query(self) -> Classification:
        return replace(self.item, queries=tuple(each for each in self.item.queries if each is not self.query))

    def _set_examples(self, what: str, item: Classification, examples: Sequence[Specimen], index: int | None) -> None:
        if len(examples) > MAX_EXAMPLES:
            self.problem.emit(f"The classes can have at most {MAX_EXAMPLES:,} examples in all.")
        else:
            self._change(what, replace(item, examples=tuple(examples), queries=unranked(item.queries)), index)

    def _change(self, what: str, item: Classification, index: int | None) -> None:
        """These four always go together, so that Undo brings back results that belong to one another."""
        if self.key is None:
            self._document.add(what, [item])
        else:
            fields = {name: getattr(item, name) for name in ("examples", "queries", "score", "provenance")}
            self._document.change(self.key, what, **fields)
        self.choose(index)
        self.complete()

    def _keep(self, item: Classification) -> None:
        assert self.key is not None
        self.item = item
        self._document.record(self.key, examples=item.examples, queries=item.queries, provenance=item.provenance)

    def _on_end(self, outcome: Outcome, message: str) -> None:
        if outcome is Outcome.FAILED:
            self.failure = message
            self.changed.emit()

    def _on_event(self, event: Event) -> None:
        document, key, before = self._document, self.key, self.item
        if event.shown and isinstance(document.get(document.current), Classification):
            self.key = document.current
        item = document.get(self.key)
        self.key, self.item = (self.key, item) if isinstance(item, Classification) else (None, _EMPTY)
        if self.item is before and self.key == key:
            return
        queries, self._browsing = self.item.queries, self._browsing or self.key != key
        if self._browsing:
            self.index = min(range(len(queries)), key=lambda index: not queries[index].mistaken, default=None)
        elif len(queries) > len(before.queries):
            self.index = len(queries) - 1
        elif self.index is not None and self.index >= len(queries):
            self.index = None
        if self.key != key or self.item.examples is not before.examples or queries is not before.queries:
            self.complete()
        self.changed.emit()
