"""Fit the constants that make a parse's weight the chance that it is the drawer's program."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize

from gns_studio.errors import DataError, InputError
from gns_studio.files.omniglot import Item, Omniglot
from gns_studio.inference.agreement import Outline
from gns_studio.inference.parse import Program
from gns_studio.inference.search import Search, finish
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.framing import frame_drawing
from gns_studio.ink.geometry import Bitmap
from gns_studio.lab.fits.junctions import example, fit_junction_odds
from gns_studio.lab.records import Measurement, Progress
from gns_studio.lab.splits import split_background, subset
from gns_studio.lab.training.checkpoints import FEWEST_TO_CALIBRATE
from gns_studio.lab.training.courses import fingerprint
from gns_studio.lab.training.stroke_sets import read_strokes
from gns_studio.model.calibration import Calibration
from gns_studio.model.junctions import JunctionOdds
from gns_studio.model.weights import Model, save_model
from gns_studio.tasks.settings import PARSES

_JUNCTION_EPOCHS = 12
_FEWEST_FOUND = 25
"""Five for each constant."""
_START = Calibration(beta=0.05, prior_temperature=2.5, junction_weight=0.5)
_BOUNDS = [(0.001, 1), (0.2, 20), (-20, 20), (-20, 20), (0, 5)]

Case = tuple[list[Program], list[bool]]
"""The programs found for one image, and which of them are the drawer's."""


def calibrate(
    model: Model, root: Path, out: Path, drawings: int, seed: int, junctions: bool
) -> Iterator[Progress | Measurement]:
    """Calibrate on the alphabets that the prior was validated on, and write the model to `out`.

    With `junctions`, first fit the junction odds afresh on the alphabets that the prior was trained on.
    """
    data = Omniglot(root, "background")
    training, validation = split_background(data, model.validation_alphabets)
    if junctions:
        model = replace(model, junctions=(yield from _fit_junctions(data, training, seed)))
    items = subset(validation, drawings, seed)
    # Half are inked as the window inks them, so that the weights hold for both kinds of input.
    inked = (
        _redrawn(data.drawing(item)) if index % 2 else (data.image(item), data.drawing(item))
        for index, item in enumerate(items)
    )
    cases = yield from _cases(model, inked, len(items), seed)
    yield from _store(model, cases, len(items), out)


def calibrate_on_strokes(
    model: Model, root: Path, out: Path, drawings: int, seed: int
) -> Iterator[Progress | Measurement]:
    """Calibrate on the part of the files at `root` that training held out or, if they are other files, on them all."""
    strokes = yield from read_strokes(root)
    chosen, label = strokes.drawings, "Drawings, all taken to be new to these weights"
    if model.history.get("strokes", {}).get("sha256") == fingerprint(chosen):
        chosen = [chosen[index] for index in strokes.split(model.history["settings"]["seed"])[1]]
        label = "Drawings that training held out"
    chosen = subset(chosen, drawings, seed)
    if len(chosen) < FEWEST_TO_CALIBRATE:
        raise InputError(
            f"Calibrating needs at least {FEWEST_TO_CALIBRATE} drawings that were not trained on, and there are "
            f"{len(chosen)}. Give more, or leave out --strokes to calibrate on Omniglot."
        )
    yield Measurement("drawings", label, len(chosen))
    cases = yield from _cases(model, map(_redrawn, chosen), len(chosen), seed)
    if (found := sum(any(right) for _, right in cases)) < _FEWEST_FOUND:
        raise DataError(
            f"The parser found the drawer's strokes in {found} of {len(chosen)} drawings, and calibrating needs "
            f"{_FEWEST_FOUND}. Give more, or leave out --strokes to calibrate on Omniglot."
        )
    yield from _store(model, cases, len(chosen), out)


def _cases(
    model: Model, inked: Iterable[tuple[Bitmap, Drawing]], count: int, seed: int
) -> Generator[Progress, None, list[Case]]:
    cases = []
    for index, (image, drawing) in enumerate(inked):
        try:
            programs = finish(Search(model, image, PARSES, np.random.default_rng(seed)).refined())
        except InputError:
            continue
        truth = Outline.of(drawing.paths)
        cases.append((programs, [program.outline.same_program(truth) for program in programs]))
        yield Progress("Parsing validation drawings", (index + 1) / count)
    return cases


def _store(model: Model, cases: Sequence[Case], drawings: int, out: Path) -> Iterator[Measurement]:
    calibration = fit_calibration(cases)
    history = {**model.history, "calibration_drawings": drawings}
    save_model(replace(model, calibration=calibration, calibrated=True, history=history), out)
    for name, value in asdict(calibration).items():
        yield Measurement(name, name.replace("_", " ").capitalize(), value)


def fit_calibration(cases: Sequence[Case]) -> Calibration:
    """Maximise the weight of the drawer's program, over the images for which it was found."""
    found = [(programs, np.array(right)) for programs, right in cases if any(right)]
    if not found:
        raise DataError("The parser found none of the drawers' programs. Calibrate on more drawings.")

    def loss(constants: np.ndarray) -> float:
        calibration, total = Calibration(*constants), 0.0
        for programs, right in found:
            scores = np.array([sum(program.weighed(calibration)) for program in programs])
            total += np.logaddexp.reduce(scores) - np.logaddexp.reduce(scores[right])
        return total / len(found)

    start = list(asdict(_START).values())
    return Calibration(*minimize(loss, start, method="SLSQP", bounds=_BOUNDS).x.tolist())


def _fit_junctions(data: Omniglot, items: Sequence[Item], seed: int) -> Generator[Progress, None, JunctionOdds]:
    examples = []
    for index, item in enumerate(items):
        drawing = data.drawing(item)
        examples += [example(data.image(item), drawing), example(*_redrawn(drawing))]
        yield Progress("Tracing training drawings", (index + 1) / len(items))
    torch.manual_seed(seed)
    network = JunctionOdds()
    usable = [item for item in examples if item is not None]
    for share in fit_junction_odds(network, usable, _JUNCTION_EPOCHS, np.random.default_rng(seed)):
        yield Progress("Fitting junction odds", share)
    return network


def _redrawn(drawing: Drawing) -> tuple[Bitmap, Drawing]:
    framed = frame_drawing(drawing)
    return framed.image, drawing.transformed(framed.to_source.inverse())
