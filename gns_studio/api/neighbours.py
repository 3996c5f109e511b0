"""The training drawings that are most like a concept."""

from collections.abc import Generator
from pathlib import Path

from gns_studio.core.progress import Progress
from gns_studio.domains.characters.neighbours import Nearest, Search
from gns_studio.domains.characters.omniglot import Item, Omniglot
from gns_studio.domains.characters.splits import validation_alphabets
from gns_studio.errors import DataError
from gns_studio.model.prior import Type
from gns_studio.model.weights import Model

_searches: dict[tuple[Path, tuple[str, ...]], Search] = {}
"""The latest only."""


def nearest(root: Path, model: Model, concept: Type, count: int) -> Generator[Progress | Nearest | None, None, None]:
    """Progress, or None wherever the work may be paused, and then the answer. The first call reads every drawing."""
    if (key := (root, tuple(validation_alphabets(model)))) not in _searches:
        data = Omniglot(root, "background")
        yield None
        data.has_strokes(Item("", 1, 1))  # This opens the other archive, in a step of its own.
        yield None
        _searches.clear()
        _searches[key] = Search(data, model)
    try:
        yield from _searches[key].prepare()
    except DataError:
        _searches.clear()
        raise
    yield _searches[key].around(concept, count)
