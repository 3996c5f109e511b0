"""Options that several commands take."""

import math
import os
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click
from click.core import ParameterSource

from gns_studio.files.atomic import check_writable
from gns_studio.inference.mcmc.kinds import MOVES, Move
from gns_studio.model.kinds import PRIORS
from gns_studio.paths import omniglot_cache
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.files.omniglot import Item, Omniglot
    from gns_studio.model.weights import Model

Option: TypeAlias = Callable[[Any], Any]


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


PATH = click.Path(path_type=Path, readable=False)
TEMPERATURE = NumberRange(settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE)
VARIABILITY = NumberRange(0, settings.MAX_VARIABILITY)
SCORE = click.Choice([each.value for each in settings.Score])
PRIOR_HELP = f"One of {', '.join(PRIORS)}, a weights file or a Python file."

seed_option = click.option(
    "--seed", type=click.IntRange(0, settings.MAX_SEED), default=0, help="Same seed, same result."
)
model_option = click.option("--model", type=PATH, metavar="FILE", help="Weights to use in place of the shipped ones.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
data_option = click.option(
    "--data",
    "root",
    type=PATH,
    metavar="DIR",
    default=omniglot_cache,
    show_default="the copy that `gns-studio data` makes",
    help="A folder with the Omniglot archives, zipped or unpacked.",
)
plain_option = click.option("--plain", is_flag=True, help="Weigh by Bayes' rule alone: no habit, and no calibration.")
validation_option = click.option(
    "--validation", is_flag=True, help="Use the model's validation alphabets, as tuning must."
)


def together(*options: Option) -> Option:
    """Several as one, listed in this order."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def priors_option(default: Sequence[str]) -> Option:
    text = f"{PRIOR_HELP} May be repeated."
    return click.option("--prior", "priors", metavar="NAME|FILE", multiple=True, default=default, help=text)


def _read_moves(context: click.Context, option: click.Parameter, text: str | None) -> frozenset[Move]:
    if text is None:
        return frozenset(MOVES)
    choice = click.Choice([move.value for move in MOVES], case_sensitive=False)
    names = text.replace("-", "_").replace(",", " ").split()
    return frozenset(Move(choice.convert(name, option, context)) for name in names)


chain_options = together(
    click.option(
        "--chains", type=click.IntRange(1, settings.MAX_CHAINS), default=settings.CHAINS, help="Chains to run."
    ),
    click.option("--steps", type=click.IntRange(1, settings.MAX_STEPS), default=settings.STEPS, help="Steps of each."),
    click.option(
        "--beta",
        type=NumberRange(settings.MIN_BETA, settings.MAX_BETA),
        show_default="the calibration's",
        help="The power of the image likelihood in the chains' target.",
    ),
    click.option(
        "--moves",
        metavar="LIST",
        callback=_read_moves,
        show_default="all",
        help=f"The moves to use, with commas between: {', '.join(move.value for move in MOVES)}.",
    ),
)


def is_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT


def refuse(*names: str, because: str) -> None:
    """Any of these that the user gave would do nothing, and an option is never ignored."""
    for option in click.get_current_context().command.params:
        if option.name and option.name in names and is_given(option.name):
            raise click.UsageError(f"{option.opts[0]} {because}.")


def load(path: Path | None) -> "Model":
    """Load a model for inference, whose batches are too small to gain from a second thread."""
    import torch

    from gns_studio.model.weights import load_model

    torch.set_num_threads(1)
    return load_model(path)


def held_out(root: Path, model: "Model", validation: bool, strokes: bool = True) -> tuple["Omniglot", list["Item"]]:
    """The drawings of the evaluation alphabets, or of the model's validation alphabets. Some have no `strokes`."""
    from gns_studio.files.omniglot import Omniglot
    from gns_studio.lab.splits import split_background

    data = Omniglot(root, "background" if validation else "evaluation")
    if not strokes:
        return data, [item for item in data.items() if not validation or item.alphabet in model.validation_alphabets]
    return data, split_background(data, model.validation_alphabets)[1] if validation else data.drawn_items()
