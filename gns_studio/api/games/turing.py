"""Trials of the visual Turing test, in the format of Lake, Salakhutdinov and Tenenbaum (2015)."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gns_studio.api.games.people import CONCEPTS, EXEMPLARS, Deck, identities, unseen
from gns_studio.api.games.trials import Row, Setup, Trial, stacked
from gns_studio.core.centreline import thinned, trace
from gns_studio.core.geometry import FRAME, Bitmap, Points
from gns_studio.core.render import bitmap
from gns_studio.core.spline import minimal_spline, type_of
from gns_studio.domains.characters.omniglot import Item, Omniglot
from gns_studio.domains.characters.priors.names import ALPHABETS
from gns_studio.domains.priors import unconditioned
from gns_studio.errors import DataError, InputError
from gns_studio.inference.parsing import best_glyph, parse_in_steps
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.model.exemplars import tokens_of
from gns_studio.model.prior import PriorSource, Type
from gns_studio.model.sampling import traces_in_steps
from gns_studio.model.tokens import kept_inside
from gns_studio.model.weights import Model
from gns_studio.settings import MAX_SEED

_EXTENT = 70.0
"""The longer side of every character shown, in pixels."""
_DOT = 5.0
"""A character up to this size is a dot, and is not enlarged."""
_PAGE = np.array([[3.0, 3.0], [FRAME.size - 4.0, FRAME.size - 4.0]])


@dataclass(frozen=True)
class Plan:
    task: str
    machine_side: int
    given: list[Item]
    people: list[Item]
    seed: int
    """Of the model's drawings."""


def plans(setup: Setup, items: Sequence[Item]) -> list[Plan]:
    """The tasks are as even as the number of trials allows, and so are the sides within each."""
    rng = np.random.default_rng(setup.seed)
    tasks, deck = [setup.tasks[index] for index in rng.permutation(len(setup.tasks))], Deck(items, rng)
    first_side = int(rng.integers(2))
    deals = {"exemplars": deck.exemplars, "alphabet": deck.alphabet, "free": deck.free}
    made = []
    for index in rng.permutation(setup.trials).tolist():
        turn, task = divmod(index, len(tasks))
        side = (first_side + turn + task) % 2
        made.append(Plan(tasks[task], side, *deals[tasks[task]](), int(rng.integers(MAX_SEED))))
    return made


def turing_trials(model: Model, root: Path, setup: Setup, first: int = 0) -> Generator[Trial | None, None, None]:
    """From the trial `first` on, with None wherever the work may be paused. No drawing is picked for its looks."""
    data, items = unseen(root, model)
    yield None
    for plan in plans(setup, items)[first:]:
        yield (yield from _trial(model, data, setup, plan))


def inked(model: Model, image: Bitmap) -> Bitmap:
    """The one way to the screen: find the middle of the ink, centre and scale it, smooth it, and ink it again.

    The model's drawings are splines, and people's have the tremor of a mouse. Both end as minimal splines.
    """
    try:
        paths = [stroke.curve for stroke in best_glyph(model, image, 0).strokes]
    except InputError:  # It is too tangled to be cut into strokes. Leaving it out would favour one side.
        paths = [line.points for line in trace(thinned(image))]
    return bitmap(_framed([minimal_spline(path).curve for path in _framed(paths)])) if paths else image


def _framed(paths: Sequence[Points]) -> list[Points]:
    points = np.concatenate(paths)
    low, high = points.min(0), points.max(0)
    extent = float((high - low).max())
    scale = _EXTENT / extent if extent > _DOT else 1.0
    return [scale * (path - (low + high) / 2) + FRAME.centre for path in paths]


def _image(concept: Type) -> Bitmap:
    """What strays off the page is brought back whole: a line cut by the edge would be the model's."""
    points = np.concatenate([stroke.curve for stroke in concept])
    bounds = np.cumsum([len(stroke.curve) for stroke in concept])[:-1]
    return bitmap(np.split(kept_inside(points, points, _PAGE), bounds))


def _trial(model: Model, data: Omniglot, setup: Setup, plan: Plan) -> Generator[None, None, Trial]:
    given, people = list(plan.given), list(plan.people)
    if plan.task == "exemplars":
        drawn = yield from _exemplars(model, data, given, people, setup.variability, plan.seed)
    else:
        drawn = yield from _concepts(model, list(map(data.image, given)), setup.temperature, plan.seed)
    parts: list[list[Bitmap]] = [[], [], []]
    for part, images in zip(parts, (map(data.image, given), map(data.image, people), map(_image, drawn)), strict=True):
        for image in images:
            part.append(inked(model, image))
            yield None
    maker = unconditioned(PriorSource(ALPHABETS), model) if plan.task == "alphabet" else model
    about: Row = {
        "given": identities(given),
        "people": identities(people),
        "machine_seed": plan.seed,
        "machine_weights": maker.sha256,
        "temperature": None if plan.task == "exemplars" else setup.temperature,
        "variability": setup.variability if plan.task == "exemplars" else None,
    }
    grids = parts[1:] if plan.machine_side else parts[:0:-1]
    return Trial(plan.task, stacked(parts[0]), np.array(grids), plan.machine_side, about=about)


def _exemplars(
    model: Model, data: Omniglot, given: list[Item], people: list[Item], variability: float, seed: int
) -> Generator[None, None, list[Type]]:
    """A target that cannot be parsed changes places with one of the people's drawings."""
    for index in range(len(people)):
        with suppress(InputError):
            result = yield from parse_in_steps(frame_picture(~data.image(given[0])), model, seed=seed)
            types, weights = zip(*((each.strokes, each.weight) for each in result.parses), strict=True)
            return [each.strokes for each in tokens_of(model, types, weights, EXEMPLARS, variability, seed)]
        given[0], people[index] = people[index], given[0]
    raise DataError(f"No drawing of {given[0].alphabet} {given[0].character} can be parsed. Try another seed.")


def _concepts(
    model: Model, examples: Sequence[Bitmap], temperature: float, seed: int
) -> Generator[None, None, list[Type]]:
    """The model has the examples' images alone, as the player does."""
    types: list[Type] = []
    for image in examples:
        with suppress(InputError):
            types.append(type_of(best_glyph(model, image, seed).strokes))
        yield None
    prior = unconditioned(PriorSource(ALPHABETS), model).conditioned(types).prior if examples else model.prior
    drawn: list[Type] = []
    for batch in traces_in_steps(prior, CONCEPTS, temperature, seed):
        drawn += [each.strokes for each in batch]
        yield None
    return drawn
