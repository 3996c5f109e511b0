"""Defaults and limits that the window, the command line and the API share. Nothing slow is imported here."""

from enum import Enum
from numbers import Integral, Real

from gns_studio.errors import InputError

PARSES, MAX_PARSES = 5, 50
CONCEPTS, MAX_CONCEPTS = 100, 10_000_000
MAX_KEPT = 10_000
"""Concepts in one item of a session. Each brings its whole trace."""
EXEMPLARS, MAX_EXEMPLARS = 9, 1_000_000
MIN_SIZE, MAX_SIZE = 16, 1024
"""Of a data set's images, in pixels."""
VARIABILITY, MAX_VARIABILITY = 1.0, 2.0
TEMPERATURE, MIN_TEMPERATURE, MAX_TEMPERATURE = 0.5, 0.05, 2.0
MAX_LIKE = 10
"""Example characters of an alphabet."""
MAX_SEED = 2**31 - 1
MAX_WORKERS = 1024
CHAINS, MAX_CHAINS = 4, 16
STEPS, MAX_STEPS = 1000, 1_000_000
"""For each chain."""
MIN_BETA, MAX_BETA = 0.0, 1.0
MAX_EXAMPLES = 10_000
"""Over all the classes of one classification."""
EPOCHS = 20
MODEL_HELP = "A shipped model, characters or doodles, or a weights file."


class Score(Enum):
    """How a class is compared with a query. The value is its name on the command line."""

    MODEL = "model"
    LEARNED = "learned"
    BEADS = "beads"
    TWO_WAY = "two-way"
    HAUSDORFF = "hausdorff"


def check_range(name: str, value: object, low: float, high: float) -> None:
    """Whole-number bounds ask for a whole number."""
    whole = isinstance(low, int)
    if not (isinstance(value, Real) and (isinstance(value, Integral) or not whole) and low <= float(value) <= high):
        raise InputError(f"{name} must be a {'whole ' * whole}number from {low} to {high}, not {value!r}.")


MAX_TEXT_BYTES = 10_000_000
"""Of a stroke file, or of each line in a file of JSON lines, which may have any number of them."""
