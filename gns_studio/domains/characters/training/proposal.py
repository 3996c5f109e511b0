"""Train the proposal to draw ink as people did."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from gns_studio.core.drawing import Drawing
from gns_studio.core.geometry import Bitmap
from gns_studio.core.records import Measurement, Progress
from gns_studio.domains.characters.omniglot import Item, Omniglot
from gns_studio.domains.characters.splits import split_background, subset, validation_alphabets
from gns_studio.domains.characters.training.inking import inked_again, some_strokes, warped
from gns_studio.domains.characters.training.programs import Example, Programs, example
from gns_studio.domains.characters.training.stroke_sets import read_strokes
from gns_studio.domains.models import load_model
from gns_studio.errors import DataError
from gns_studio.model.proposal import MEMBERS
from gns_studio.model.training.checkpoints import checkpoint_path
from gns_studio.model.training.trainer import TrainingSettings, best_of, fit_networks
from gns_studio.model.weights import save_model

SETTINGS = TrainingSettings(batch=64 * MEMBERS, learning_rate=5e-3, weight_decay=0.2, first_warp=1.5, muon=True)
_OMNIGLOT, _OTHER = 40_000, 20_000
"""The most examples in an epoch: of Omniglot, and of each other source."""
_FEW = 5000
"""A source of fewer drawings has each inked three times."""
_VALIDATION = 1500

_Given = TypeVar("_Given")


def fit_proposal(
    weights: Path, data: Path, strokes: Sequence[Path], epochs: int, seed: int
) -> Iterator[Progress | Measurement]:
    """On the model's training alphabets and on the stroke files in `strokes`. The same call resumes a stopped run."""
    model, omniglot, rng = load_model(weights), Omniglot(data, "background"), np.random.default_rng(seed)
    training, validation = split_background(omniglot, validation_alphabets(model))

    def varied(item: Item) -> list[tuple[Bitmap, Drawing]]:
        own = image, drawing = omniglot.image(item), omniglot.drawing(item)
        again = (inked_again(each, rng) for each in (drawing, drawing, some_strokes(drawing, rng)))
        return [own, warped(image, drawing, rng), warped(image, drawing, rng), *again]

    sources = [(yield from _traced(training, varied))]
    for path in strokes:
        drawings = (yield from read_strokes(path)).drawings
        copies = drawings * (3 if len(drawings) < _FEW else 1)
        sources.append((yield from _traced(copies, lambda drawing: [inked_again(drawing, rng)])))
    held_out = subset(validation, _VALIDATION, seed)
    checks = yield from _traced(held_out, lambda item: [(omniglot.image(item), omniglot.drawing(item))])
    if not all((*sources, checks)):
        raise DataError("One of these sets has no drawing that is a program of its own skeleton.")
    sizes = [min(len(source), _OTHER if index else _OMNIGLOT) for index, source in enumerate(sources)]
    records = fit_networks(
        Programs(sources, sizes, checks), replace(SETTINGS, epochs=epochs, seed=seed), checkpoint_path(weights)
    )
    best, loss = yield from best_of(records, epochs)
    history = {**model.history, "proposal_epochs": epochs, "proposal_loss": loss}
    save_model(replace(model, proposal=best.proposal, calibrated=False, history=history), weights)
    checkpoint_path(weights).unlink()
    yield Measurement("loss", "Validation loss of the drawer's program", loss, "nats")


def _traced(
    given: Sequence[_Given], inked: Callable[[_Given], list[tuple[Bitmap, Drawing]]]
) -> Generator[Progress, None, list[Example]]:
    found: list[Example] = []
    for index, each in enumerate(given):
        found += filter(None, (example(*picture) for picture in inked(each)))
        yield Progress("Tracing the drawings", (index + 1) / len(given))
    return found
