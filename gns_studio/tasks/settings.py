"""Defaults and limits that the window, the command line and the API share. Nothing slow is imported here."""

from numbers import Integral, Real

from gns_studio.errors import InputError

PARSES, MAX_PARSES = 5, 50
CONCEPTS, MAX_CONCEPTS = 100, 10_000_000
TEMPERATURE, MIN_TEMPERATURE, MAX_TEMPERATURE = 0.5, 0.05, 2.0
MAX_SEED = 2**31 - 1
EPOCHS = 20
VALIDATION_ALPHABETS = ("Asomtavruli_(Georgian)", "Bengali", "Greek", "Gujarati", "Japanese_(hiragana)")


def check_range(name: str, value: object, low: float, high: float) -> None:
    """Whole-number bounds ask for a whole number."""
    whole = isinstance(low, int)
    if not (isinstance(value, Real) and (isinstance(value, Integral) or not whole) and low <= float(value) <= high):
        raise InputError(f"{name} must be a {'whole ' * whole}number from {low} to {high}, not {value!r}.")
