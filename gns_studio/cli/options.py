"""Options that several commands take."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from gns_studio.inference.mcmc.kinds import MOVES, Move
from gns_studio.model.kinds import PRIORS
from gns_studio.paths import omniglot_cache
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.files.omniglot import Item, Omniglot
    from gns_studio.model.weights import Model

_Command = TypeVar("_Command", bound=Callable[..., object])

PATH = click.Path(path_type=Path, readable=False)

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


validation_option = click.option(
    "--validation", is_flag=True, help="Use the model's validation alphabets, as tuning must."
)


def priors_option(default: Sequence[str]) -> Callable[[_Command], _Command]:
    return click.option(
        "--prior",
        "priors",
        metavar="NAME|FILE",
        multiple=True,
        default=default,
        help=f"One of {', '.join(PRIORS)}, a weights file or a Python file. May be repeated.",
    )


def chain_options(command: _Command) -> _Command:
    options = (
        click.option(
            "--chains", type=click.IntRange(1, settings.MAX_CHAINS), default=settings.CHAINS, help="Chains to run."
        ),
        click.option(
            "--steps", type=click.IntRange(1, settings.MAX_STEPS), default=settings.STEPS, help="Steps of each."
        ),
        click.option(
            "--beta",
            type=click.FloatRange(settings.MIN_BETA, settings.MAX_BETA),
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
    for option in reversed(options):
        command = option(command)
    return command


def _read_moves(context: click.Context, option: click.Parameter, text: str | None) -> frozenset[Move]:
    if text is None:
        return frozenset(MOVES)
    choice = click.Choice([move.value for move in MOVES], case_sensitive=False)
    names = text.replace("-", "_").replace(",", " ").split()
    return frozenset(Move(choice.convert(name, option, context)) for name in names)


def load(path: Path | None) -> "Model":
    """Load a model for inference, whose batches are too small to gain from a second thread."""
    import torch

    from gns_studio.model.weights import load_model

    torch.set_num_threads(1)
    return load_model(path)


def held_out(root: Path, model: "Model", validation: bool) -> tuple["Omniglot", list["Item"]]:
    """The drawings of the evaluation alphabets, or of the model's validation alphabets."""
    from gns_studio.files.omniglot import Omniglot
    from gns_studio.lab.splits import split_background

    data = Omniglot(root, "background" if validation else "evaluation")
    return data, split_background(data, model.validation_alphabets)[1] if validation else data.drawn_items()
