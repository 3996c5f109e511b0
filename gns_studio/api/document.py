"""The session that a window edits: its items, the one in front, and the history of what the user did to them."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, TypeAlias

from gns_studio.io.sessions.items import ChainRun, Character, Item

Key: TypeAlias = int
"""Names an item while it changes. Later items have higher keys, and none is used twice."""

MAX_UNDO = 1000


@dataclass(frozen=True)
class Event:
    added: Sequence[Key] = ()
    removed: Sequence[Key] = ()
    changed: Sequence[Key] = ()
    shown: bool = False
    """`Document.current` is to be brought to the front."""
    reset: bool = False
    """This is another session: work that was meant for the last one must stop."""


@dataclass(frozen=True)
class _Step:
    label: str
    swap: Callable[[], None]
    """Undoes and redoes in turn. It trades what it holds for what is there, so later results are kept."""
    run: object = None
    """Steps in a row with the same one, such as the letters of a note, are undone together."""


class Document:
    def __init__(self) -> None:
        self.items: dict[Key, Item] = {}
        self.keys: list[Key] = []
        """In the order of the list."""
        self.current: Key | None = None
        self.revision = 0
        """Grows with whatever is worth saving."""
        self.edits = 0
        """Grows with what the user does, and not with the results that come in."""
        self._unused = count()
        self._unasked: set[Key] = set()
        self._done: deque[_Step] = deque(maxlen=MAX_UNDO)
        self._undone: deque[_Step] = deque()
        self._watchers: list[Callable[[Event], None]] = []

    @property
    def undo_label(self) -> str:
        return self._done[-1].label if self._done else ""

    @property
    def redo_label(self) -> str:
        return self._undone[-1].label if self._undone else ""

    def watch(self, watcher: Callable[[Event], None]) -> None:
        self._watchers.append(watcher)

    def get(self, key: Key | None) -> Item | None:
        return None if key is None else self.items.get(key)

    def character(self, key: Key | None) -> Character | None:
        item = self.get(key)
        return item if isinstance(item, Character) else None

    def row(self, key: Key) -> int:
        return bisect_left(self.keys, key)

    def is_unasked(self, key: Key | None) -> bool:
        return key in self._unasked

    def snapshot(self) -> tuple[tuple[Item, ...], int]:
        """The items, and the index of the one in front or -1."""
        return tuple(map(self.items.__getitem__, self.keys)), -1 if self.current is None else self.row(self.current)

    def reset(self, items: Sequence[Item] = (), shown: int = -1) -> None:
        """Become another session, with no history."""
        for kept in (self._done, self._undone, self._unasked):
            kept.clear()
        new = self._keyed(items)
        self._trade(new, self.keys, list(new)[max(shown, 0)] if new else None, reset=True)

    def show(self, key: Key | None) -> None:
        self.current = key
        self._tell(Event(shown=True))

    def offer(self, *items: Item, show: bool = True) -> Key:
        """Add these in place of an empty screen, or of earlier offers of their kind, and give the first's key.

        Until the user changes one, it is not worth saving.
        """
        earlier, new = self._offered_like(items), self._keyed(items)
        self._unasked.update(new)
        self._trade(new, sorted(earlier), min(new) if show or self.current in earlier else self.current)
        return min(new)

    def add(self, label: str, items: Sequence[Item], instead_of: Collection[Key] = (), show: bool = True) -> list[Key]:
        """Show the first. An offered item gives way to others of its kind."""
        new = self._keyed(items)
        self._exchange(label, new, self._offered_like(items).union(instead_of), show)
        return list(new)

    def remove(self, keys: Collection[Key]) -> None:
        self._exchange("Delete", {}, keys, show=True)

    def change(self, key: Key, label: str, merge: bool = False, **fields: Any) -> None:
        """With `merge`, it joins the step before if that made the same kind of change."""

        def swap() -> None:
            item = self.items[key]
            self.items[key] = replace(item, **fields)
            fields.update({name: getattr(item, name) for name in fields})
            self._show_change(key)

        self._do(_Step(label, swap, (key, label) if merge else None))

    def remove_run(self, key: Key, index: int) -> None:
        """A run is known by its place, because extending it makes it another object."""
        removed: list[ChainRun] = []

        def swap() -> None:
            character = self.character(key)
            assert character
            runs = list(character.runs)
            if removed:
                runs.insert(index, removed.pop())
            else:
                removed.append(runs.pop(index))
            self.items[key] = replace(character, runs=tuple(runs))
            self._show_change(key)

        self._do(_Step("Delete Run", swap))

    def record(self, key: Key, asked: bool | None = None, **fields: Any) -> None:
        """Keep a result. It is no step of the history: Undo takes back what the user did, and not its outcome.

        One that was `asked` for makes an offered item the user's. One that came of merely looking is saved with the
        rest, and is no reason to save.
        """
        self.items[key] = replace(self.items[key], **fields)
        if asked:
            self._unasked.discard(key)
        self.revision += asked is not False and key not in self._unasked
        self._tell(Event(changed=[key]))

    def undo(self) -> None:
        self._move(self._done, self._undone)

    def redo(self) -> None:
        self._move(self._undone, self._done)

    def _move(self, source: deque[_Step], target: deque[_Step]) -> None:
        if source:
            target.append(replace(source.pop(), run=None))
            self._count_edit()
            target[-1].swap()

    def _do(self, step: _Step) -> None:
        if not (step.run and self._done and self._done[-1].run == step.run):
            self._done.append(step)
        self._undone.clear()
        self._count_edit()
        step.swap()

    def _count_edit(self) -> None:
        self.revision += 1
        self.edits += 1

    def _show_change(self, key: Key) -> None:
        self._unasked.discard(key)
        moved, self.current = key != self.current, key
        self._tell(Event(changed=[key], shown=moved))

    def _offered_like(self, items: Sequence[Item]) -> set[Key]:
        kinds = {item.kind for item in items}
        return {key for key in self._unasked & self.items.keys() if self.items[key].kind in kinds}

    def _keyed(self, items: Sequence[Item]) -> dict[Key, Item]:
        return {next(self._unused): item for item in items}

    def _exchange(self, label: str, coming: dict[Key, Item], going: Collection[Key], show: bool) -> None:
        def swap() -> None:
            nonlocal coming, going, show
            gone = {key: self.items[key] for key in sorted(going) if key in self.items}  # Offers lapse.
            first, stays = next(iter(coming), None), self.current not in gone
            front = self.current if stays and (first is None or not show) else first
            if front is None and not stays:
                others = [key for key in self.keys if key not in gone]
                front = others[min(bisect_left(others, min(gone)), len(others) - 1)] if others else None
            arriving, coming, going, show = coming, gone, list(coming), True
            self._trade(arriving, list(gone), front)

        self._do(_Step(label, swap))

    def _trade(self, coming: dict[Key, Item], going: Sequence[Key], front: Key | None, reset: bool = False) -> None:
        for key in going:
            del self.items[key]
        self.items.update(coming)
        moved, self.current, self.keys = front != self.current, front, sorted(self.items)
        self._tell(Event(list(coming), going, shown=moved, reset=reset))

    def _tell(self, event: Event) -> None:
        for watcher in self._watchers:
            watcher(event)


def unused_name(noun: str, names: Iterable[str]) -> str:
    """With the least number after it that none of these has."""
    taken = set(names)
    return next(name for number in count(1) if (name := f"{noun} {number}") not in taken)
