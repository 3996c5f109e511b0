"""What the first page asks of the model for one parsed character: a line-up to find it in, and new concepts like it."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gns_studio.api.classifying import completing
from gns_studio.api.exemplars import tokens
from gns_studio.api.orders import Order
from gns_studio.api.sampling import example_of, imagining
from gns_studio.api.specimens import specimen_of
from gns_studio.core.geometry import Drawing
from gns_studio.core.parts import labels_of
from gns_studio.domains.characters.priors.names import ALPHABETS
from gns_studio.io.names import Distinct
from gns_studio.io.sessions.items import Character, Classification, Samples, Specimen, as_name
from gns_studio.model.prior import PriorSource, Type
from gns_studio.model.weights import Model
from gns_studio.plot.answers import CELLS, REDRAWN
from gns_studio.settings import EXEMPLARS, TEMPERATURE, VARIABILITY

_STRANGER = "Other {}"


def lineup(
    character: Character, others: Sequence[Character], model: Model
) -> Generator[Classification | None, None, None]:
    """Among the first of `others`, and samples of the prior. Unless it is found in those, an exemplar of it joins them.

    Each is parsed from its own ink. The last record is the whole, and before it comes None wherever the work may pause.
    """
    category, distinct = _category(character, model), Distinct([REDRAWN, *map(_STRANGER.format, range(1, CELLS + 1))])
    alike = (each for each in others if each.parsed and each.parsed.provenance.frame == model.frame)
    people = [specimen_of(each, distinct(each.name)) for each in alike if not each.same_input(character)][:CELLS]
    strangers = [each for each in _strangers(model) if not category or labels_of(each)[0].category != category]
    made = [_specimen(_STRANGER.format(number), each) for number, each in enumerate(strangers[:CELLS], 1)]
    name, query = as_name(f"Which is {character.name}?"), specimen_of(character)
    item = Classification(name, tuple([*people, *made][:CELLS]), (query,))
    if people:
        item = yield from _completed(item, model)
        found = item.queries[0].ranking
        if found and found.unknown < 0.5 and found.matches[0].example < len(people):
            yield item
            return
    # The next after those that are shown, and in a place that cannot be guessed.
    copy = tokens(character, EXEMPLARS + 1, VARIABILITY, 0, model).tokens[-1].strokes
    examples = list(item.examples[: CELLS - 1])
    examples.insert(int(np.concatenate([each.controls for each in copy]).sum()) % CELLS, _specimen(REDRAWN, copy))
    yield (yield from _completed(Classification(name, tuple(examples), (replace(query, label=REDRAWN),)), model))


def inventions(character: Character, model: Model) -> Generator[Samples | None, None, None]:
    """Characters in its style, or doodles of its category."""
    category = _category(character, model)
    source = PriorSource("gns" if category else ALPHABETS, None, category or (example_of(character, model),))
    orders = [Order(f"Like {character.name}", source)]
    for items in imagining(orders, "concepts" if category else "alphabet", CELLS, TEMPERATURE, 0, model):
        yield items[0] if items else None


def _category(character: Character, model: Model) -> str:
    """Of a doodle. The model must be of its domain."""
    assert character.parsed
    labels = labels_of((character.pinned.program if character.pinned else character.parsed.result.parts[0]).strokes)
    model.require("doodles" if labels else "characters")
    return labels[0].category if labels else ""


@lru_cache(maxsize=1)
def _strangers(model: Model) -> list[Type]:
    """Twice as many as are needed, as some doodles may be of the query's category."""
    rngs = np.random.default_rng(0).spawn(2 * CELLS)
    return [each.strokes for each in model.prior.sample(rngs, TEMPERATURE)]


def _specimen(label: str, strokes: Type) -> Specimen:
    drawing = Drawing([each.curve for each in strokes], in_frame=True)
    return Specimen(label, Character("", source="Drawn by the model", drawing=drawing), label)


def _completed(item: Classification, model: Model) -> Generator[None, None, Classification]:
    for latest in completing(item, model):
        item = latest or item
        yield
    return item
