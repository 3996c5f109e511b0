"""Train the proposal to draw ink as people did.

Each drawing is shown in other ink too, so that it learns how people draw and not how one image was thinned.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy import ndimage

from gns_studio.core.framing import placed
from gns_studio.core.geometry import FRAME, Bitmap, Drawing, Points, resample
from gns_studio.core.records import Measurement, Progress, Work, tracked
from gns_studio.core.render import bitmap
from gns_studio.domains.characters.omniglot import Item, Omniglot, split_background, subset, validation_alphabets
from gns_studio.domains.characters.training.objectives import random_warp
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
_SCALES = (0.8, 1.25)
_ROUND_PEN, _RADII = 0.3, (1.2, 3.8)
"""The share of drawings that get a round pen in place of the model's, whose radius is about 2.3 px."""
_JITTER = 0.6
"""How far each stroke moves against the others, in pixels."""
_MARGIN = 12
"""Room for a warped image to grow."""
_DISC = np.argwhere(np.ones((9, 9))) - 4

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
    objective, settings = Programs(sources, sizes, checks), replace(SETTINGS, epochs=epochs, seed=seed)
    best, loss = yield from best_of(fit_networks(objective, settings, checkpoint_path(weights)), epochs)
    history = {**model.history, "proposal_epochs": epochs, "proposal_loss": loss}
    save_model(replace(model, proposal=best.proposal, calibrated=False, history=history), weights)
    checkpoint_path(weights).unlink()
    yield Measurement("loss", "Validation loss of the drawer's program", loss, "nats")


def _traced(given: Sequence[_Given], inked: Callable[[_Given], list[tuple[Bitmap, Drawing]]]) -> Work[list[Example]]:
    found = yield from tracked(
        "Tracing the drawings", ([example(*one) for one in inked(each)] for each in given), len(given)
    )
    return [each for own in found for each in own if each]


def inked_again(drawing: Drawing, rng: np.random.Generator) -> tuple[Bitmap, Drawing]:
    """Warped, at another size, and at times with another pen."""
    scale, shift = rng.uniform(*_SCALES), rng.uniform(-0.5, 0.5, 2)
    paths = [
        resample((path - FRAME.centre) * scale + FRAME.centre + shift + rng.normal(0, _JITTER, 2))
        for path in placed(random_warp(1.5, rng)(drawing)).paths
    ]
    image = _round_pen(np.concatenate(paths), rng.uniform(*_RADII)) if rng.random() < _ROUND_PEN else bitmap(paths)
    return image, Drawing(paths)


def warped(image: Bitmap, drawing: Drawing, rng: np.random.Generator) -> tuple[Bitmap, Drawing]:
    """Both together. The image keeps the marks that its own pen left where it turned or lifted."""
    linear = rng.uniform(*_SCALES) ** 0.5 * (np.eye(2) + rng.normal(0, 0.07, (2, 2)))
    shift = FRAME.centre + _MARGIN + rng.uniform(-0.5, 0.5, 2) - linear @ (FRAME.centre, FRAME.centre)
    back = np.linalg.inv(linear)
    size = (FRAME.size + 2 * _MARGIN,) * 2
    shade = ndimage.affine_transform(image.T.astype(np.float32), back, -back @ shift, size, order=1)
    return shade.T > 0.5, Drawing([path @ linear.T + shift for path in drawing.paths])


def some_strokes(drawing: Drawing, rng: np.random.Generator) -> Drawing:
    """Most of its strokes make a character too, and one that has not been learned by heart."""
    count = len(drawing.paths)
    kept = rng.choice(count, max(count - 1 - rng.binomial(count - 1, 0.15), min(count, 2)), replace=False)
    return Drawing([drawing.paths[index] for index in sorted(kept)])


def _round_pen(points: Points, radius: float) -> Bitmap:
    near = points.round().astype(int)[:, None] + _DISC
    inked = near[np.linalg.norm(near - points[:, None], axis=-1) < radius].clip(0, FRAME.size - 1)
    image = np.zeros((FRAME.size, FRAME.size), bool)
    image[inked[:, 1], inked[:, 0]] = True
    return image
