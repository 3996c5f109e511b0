"""What to imagine: from which prior, and how each concept begins. Nothing slow is imported here."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from gns_studio.core.geometry import Drawing, Points
from gns_studio.core.parts import labels_of
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.io.sessions.items import Samples, as_name
from gns_studio.model.prior import PriorSource, Trace


@dataclass(frozen=True, eq=False)
class Branch:
    """The futures of a trace from this step; with a `start`, those whose next stroke starts there."""

    trace: Trace
    own: tuple[Points, ...]
    """The user's own paths, which stand for its first strokes."""
    step: int
    start: Points | None = None
    redraw: bool = False
    """In place of that, only the named part at this step is drawn again."""


def steered(futures: Samples) -> Branch | None:
    """The click that made these, if one did: their strokes then start at one place, from unlike control points."""
    first, last = futures.traces[0], futures.traces[-1]
    step = sum(each.given for each in first.choices) - 1
    if step < 0 or first.choices[step].name != "start" or labels_of(first.strokes):
        return None
    stroke, other = (each.strokes[first.owners[step]] for each in (first, last))
    return (
        Branch(first, futures.own, step, stroke.curve[0]) if (stroke.controls[0] != other.controls[0]).any() else None
    )


Opening: TypeAlias = Branch | Drawing | Samples | None
"""How the samples begin: as a branch does, as a drawing in the model's frame, as earlier samples did, or freely."""


class Order(NamedTuple):
    name: str
    source: PriorSource
    opening: Opening = None


def sample_name(prior: str, seed: int, condition: object = None) -> str:
    if condition and isinstance(condition, str):
        return as_name(f"{condition}, seed {seed}")
    what = "Alphabet" if condition else "Concepts" if prior == "gns" else PRIORS.get(prior, prior)
    return as_name(f"{what}, seed {seed}")
