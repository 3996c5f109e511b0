"""Options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gns_studio.paths import omniglot_cache
from gns_studio.tasks.settings import MAX_SEED

if TYPE_CHECKING:
    from gns_studio.model.weights import Model

PATH = click.Path(path_type=Path, readable=False)

seed_option = click.option("--seed", type=click.IntRange(0, MAX_SEED), default=0, help="Same seed, same result.")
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


def load(path: Path | None) -> "Model":
    """Load a model for inference, whose batches are too small to gain from a second thread."""
    import torch

    from gns_studio.model.weights import load_model

    torch.set_num_threads(1)
    return load_model(path)
