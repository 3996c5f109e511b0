"""The options that commands and procedures share. Nothing slow is imported here."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from gns_studio import settings
from gns_studio.core.atomic import check_writable
from gns_studio.domains.characters.priors.names import PRIORS
from gns_studio.errors import OptionError
from gns_studio.inference.move_kinds import MOVES, Move
from gns_studio.paths import omniglot_cache
from gns_studio.settings import MODEL_HELP


class Output(click.Path):
    """A file that is written once the work is done. One that could not be is refused before the work."""

    def __init__(self, suffixes: Sequence[str] = ()) -> None:
        super().__init__(path_type=Path, dir_okay=False, readable=False)
        self._suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if self._suffixes and path.suffix.lower() not in self._suffixes:
            self.fail(f"its name must end in one of {', '.join(self._suffixes)}.", param, ctx)
        if not path.parent.is_dir():
            self.fail(f"there is no folder {click.format_filename(path.parent)}.", param, ctx)
        try:
            check_writable(path)
        except OSError as error:
            self.fail(f"{click.format_filename(path)} cannot be written. {error.strerror}.", param, ctx)
        return path


class NumberRange(click.FloatRange):
    """click's own lets nan through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


def _read_moves(context: click.Context, option: click.Parameter, text: str | None) -> frozenset[Move]:
    if text is None:
        return frozenset(MOVES)
    choice = click.Choice([move.value for move in MOVES], case_sensitive=False)
    names = text.replace("-", "_").replace(",", " ").split()
    return frozenset(Move(choice.convert(name, option, context)) for name in names)


class Unused(NamedTuple):
    """Options that would do nothing `when` this holds of the others. An option is never ignored."""

    names: str
    when: Callable[[Any], object]
    because: str


def unused_in(context: click.Context, rules: Iterable[Unused]) -> dict[click.Parameter, str]:
    options = SimpleNamespace(**context.params)
    reasons = {name: rule.because for rule in rules if rule.when(options) for name in rule.names.split()}
    return {each: reasons[each.name] for each in context.command.params if each.name in reasons}


def is_given(context: click.Context, name: str | None) -> bool:
    return context.get_parameter_source(name or "") is not ParameterSource.DEFAULT


def refuse(context: click.Context, *rules: Unused) -> None:
    for option, because in unused_in(context, rules).items():
        if is_given(context, option.name):
            raise OptionError(f"{option.opts[0]} {because}.")


def workers_in(options: dict[str, Any]) -> int | str | None:
    """Takes --workers and --scheduler out, as the API's one argument."""
    count, scheduler = options.pop("workers", 1), options.pop("scheduler", None)
    if count is not None and scheduler is not None:
        raise OptionError("Give --workers or --scheduler, not both: a cluster has its own workers.")
    return count if scheduler is None else scheduler


def option(names: str, text: str, **more: Any) -> click.Option:
    return click.Option(names.split(), help=text, **more)


def flag(names: str, text: str) -> click.Option:
    return option(names, text, is_flag=True)


def whole(
    name: str, default: int | None, text: str, least: int = 1, most: int | None = None, **more: Any
) -> click.Option:
    return option(name, text, type=click.IntRange(least, most), default=default, **more)


def place(name: str, metavar: str, text: str, **more: Any) -> click.Option:
    return option(name, text, **{"type": PATH, "metavar": metavar, **more})


def priors(*default: str) -> click.Option:
    return option("--prior", f"{PRIOR_HELP} May be repeated.", metavar="NAME|FILE", multiple=True, default=default)


PATH = click.Path(path_type=Path, readable=False)
TEMPERATURES = NumberRange(settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE)
VARIABILITIES = NumberRange(0, settings.MAX_VARIABILITY)
SCORES = click.Choice([each.value for each in settings.Score])
PRIOR_HELP = f"One of {', '.join(PRIORS)}, a weights file or a Python file."

SEED = whole("--seed", 0, "Same seed, same result.", 0, settings.MAX_SEED)
MODEL = option("--model", MODEL_HELP, metavar="NAME|FILE", show_default="characters")
PLAIN = flag("--plain", "Weigh by Bayes' rule alone: no habit, and no calibration.")
DATA = place(
    "--data",
    "DIR",
    "A folder with the Omniglot archives, zipped or unpacked, or a git clone of Omniglot.",
    default=omniglot_cache,
    show_default="the copy that `gns-studio data` makes",
)
WORKERS = (
    whole(
        "--workers", None, "Processes to work in.", 1, settings.MAX_WORKERS, show_default="every core, if it is long"
    ),
    option("--scheduler", "Work on this Dask cluster instead.", metavar="ADDRESS"),
)
CHAIN_OPTIONS = (
    whole("--chains", settings.CHAINS, "Chains to run.", 1, settings.MAX_CHAINS),
    whole("--steps", settings.STEPS, "Steps of each.", 1, settings.MAX_STEPS),
    option(
        "--beta",
        "The power of the image likelihood in the chains' target.",
        type=NumberRange(settings.MIN_BETA, settings.MAX_BETA),
        show_default="the calibration's",
    ),
    option(
        "--moves",
        f"The moves to use, with commas between: {', '.join(MOVES)}.",
        metavar="LIST",
        callback=_read_moves,
        show_default="all",
    ),
)
