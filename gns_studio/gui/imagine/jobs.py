"""The Imagine tab's work for the engine. The heavy imports happen here, on the worker."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from gns_studio.errors import DataError, InputError
from gns_studio.gui.engine import Workbench
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Points
from gns_studio.model.kinds import ALPHABETS, PRIORS
from gns_studio.session.imagining import example_of
from gns_studio.session.items import Character, Provenance, SampleKind, Samples, as_name
from gns_studio.tasks.settings import MAX_LIKE

if TYPE_CHECKING:
    from gns_studio.figures.story import Story
    from gns_studio.model.prior import Trace, Type, Value
    from gns_studio.model.priors import NamedPrior
    from gns_studio.tasks.recipes import Recipe


@dataclass(frozen=True, eq=False)
class Branch:
    """The futures of a story from this step; with a `start`, those whose next stroke starts there."""

    story: "Story"
    step: int
    start: Points | None = None


Opening: TypeAlias = Branch | Drawing | Samples | None
"""How the samples begin: as a branch does, as a drawing in the model's frame, as earlier samples did, or freely."""


@dataclass(frozen=True, eq=False)
class Source:
    """A prior, as an item names it."""

    name: str
    like: tuple["Type", ...] = ()
    file: "Recipe | None" = None

    def prior(self, bench: Workbench) -> "NamedPrior":
        from gns_studio.tasks.recipes import Recipe, follow

        if self.file is None and self.name not in (*PRIORS, ALPHABETS):
            raise InputError(f"The prior {self.name} is not open. Choose Imagine > Open Prior.")
        return follow(self.file or Recipe(self.name, None, self.like), bench.model)


class Order(NamedTuple):
    name: str
    source: Source
    opening: Opening = None


def imagine(
    orders: Sequence[Order], kind: SampleKind, count: int, temperature: float, seed: int, bench: Workbench
) -> Generator[list[Samples] | None, None, None]:
    from gns_studio.tasks.concepts import traces_in_steps

    items = []
    for name, source, opening in orders:
        (given, own), named = _given(opening), source.prior(bench)
        traces: list[Trace] = []
        for batch in traces_in_steps(named.prior, count, temperature, seed, given):
            traces += batch
            yield None
        made = replace(Provenance.of(bench.model, seed), weights=named.sha256)
        drawing = opening if isinstance(opening, Drawing) else None
        items.append(
            Samples(as_name(name), kind, tuple(traces), made, own, drawing=drawing, prior=source.name, like=source.like)
        )
    yield items


def score(
    name: str, character: "Drawing | Type", source: Source, bench: Workbench
) -> Generator[list[Samples], None, None]:
    """As `gns.score` does, choice by choice."""
    from gns_studio.ink.framing import placed

    framed = placed(character) if isinstance(character, Drawing) else Drawing([stroke.curve for stroke in character])
    yield from score_framed(name, framed, source, bench)


def score_framed(name: str, framed: Drawing, source: Source, bench: Workbench) -> Generator[list[Samples], None, None]:
    from gns_studio.ink.spline import as_type
    from gns_studio.tasks.concepts import replay

    named = source.prior(bench)
    trace, made = replay(named.prior, as_type(framed)), replace(Provenance.of(bench.model), weights=named.sha256)
    yield [Samples(as_name(name), "scored", (trace,), made, framed.paths, prior=source.name)]


def open_prior(path: Path, bench: Workbench) -> Generator["Recipe", None, None]:
    from gns_studio.tasks.recipes import Recipe

    yield Recipe.of(str(path.absolute()), bench.model)


def examples(
    characters: Sequence[Character], bench: Workbench
) -> Generator["tuple[Type, ...] | str | None", None, None]:
    """A sentence for each that cannot be parsed, and then the others."""
    found = []
    for character in characters:
        try:
            found.append(example_of(character, bench.model))
            yield None
        except InputError as error:
            yield f"{character.source or character.name}: {error}"
    if found:
        yield tuple(found)


def omniglot_alphabets(root: Path, bench: Workbench) -> Generator[dict[str, Callable[[], list[Character]]], None, None]:
    from gns_studio.files.omniglot import Item, Omniglot, has_split

    def spread(data: Omniglot, items: list[Item]) -> list[Character]:
        """One person's, from all over the alphabet: neighbours in it are often alike."""
        own = [item for item in items if item.drawer == items[0].drawer]
        chosen = own[:: max(len(own) // MAX_LIKE, 1)][:MAX_LIKE]
        return [Character(f"Character {item.character}", picture=data.png(item)) for item in chosen]

    splits = {split: Omniglot(root, split) for split in ("evaluation", "background") if has_split(root, split)}
    if not splits:
        raise DataError(f"Omniglot is no longer in {root}.")
    yield {
        f"{alphabet.replace('_', ' ')} ({split})": partial(spread, data, list(items))
        for split, data in splits.items()
        for alphabet, items in groupby(data.items(), lambda item: item.alphabet)
    }


def _given(opening: Opening) -> tuple[Sequence["Value"], tuple[Points, ...]]:
    """The choices that every sample opens with, and the user's own paths among them."""
    from gns_studio.tasks import concepts

    if opening is None:
        return (), ()
    if isinstance(opening, Drawing):
        return concepts.finishing(opening), opening.paths
    if isinstance(opening, Samples):
        return [choice.value for choice in opening.traces[0].choices if choice.given], opening.own
    trace, step, start = opening.story.trace, opening.step, opening.start
    given = concepts.branching(trace, step) if start is None else concepts.steering(trace, step, start)
    finished = sum(choice.name == "end" and bool(choice.value) for choice in trace.choices[: len(given)])
    return given, opening.story.own[:finished]
