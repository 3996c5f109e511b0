"""Defaults and limits that the window, the command line and the API share. Nothing slow is imported here."""

from dataclasses import dataclass
from enum import Enum
from numbers import Integral, Real

from gns_studio.errors import InputError
from gns_studio.inference.mcmc.kinds import MOVES

PARSES, MAX_PARSES = 5, 50
CONCEPTS, MAX_CONCEPTS = 100, 10_000_000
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
VALIDATION_ALPHABETS = ("Asomtavruli_(Georgian)", "Bengali", "Greek", "Gujarati", "Japanese_(hiragana)")


class Score(Enum):
    """How a class is compared with a query. The value is its name on the command line."""

    LEARNED = "learned"
    BEADS = "beads"
    TWO_WAY = "two-way"
    HAUSDORFF = "hausdorff"


@dataclass(frozen=True)
class ChainSettings:
    chains: int = CHAINS
    seed: int = 0
    beta: float | None = None
    """None for the calibration's own."""
    moves: frozenset[str] = frozenset(MOVES)
    plain: bool = False

    def __post_init__(self) -> None:
        check_range("The number of chains", self.chains, 1, MAX_CHAINS)
        check_range("The seed", self.seed, 0, MAX_SEED)
        if self.beta is not None:
            check_range("Beta", self.beta, MIN_BETA, MAX_BETA)
        if not self.moves:
            raise InputError("Choose at least one move.")
        for move in MOVES:
            if move in self.moves and move.inverse not in self.moves:
                raise InputError(f"The move {move.value} needs {move.inverse.value}, which undoes it. Use both.")


def check_range(name: str, value: object, low: float, high: float) -> None:
    """Whole-number bounds ask for a whole number."""
    whole = isinstance(low, int)
    if not (isinstance(value, Real) and (isinstance(value, Integral) or not whole) and low <= float(value) <= high):
        raise InputError(f"{name} must be a {'whole ' * whole}number from {low} to {high}, not {value!r}.")
