"""Fit the constants that make a parse's weight the chance that it is the drawer's program."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize_scalar

from gns_studio.core.framing import frame_drawing
from gns_studio.core.geometry import Bitmap, Drawing
from gns_studio.core.records import Measurement, Progress
from gns_studio.domains.characters.omniglot import held_out, subset
from gns_studio.domains.models import load_model
from gns_studio.errors import DataError, InputError
from gns_studio.inference.agreement import Outline
from gns_studio.inference.calibration import Case, fit_powers
from gns_studio.inference.parsing import drawn_program, searched
from gns_studio.inference.posterior import Posterior
from gns_studio.inference.search import Candidates
from gns_studio.io.stroke_sets import fingerprint, read_strokes
from gns_studio.model.joint import Calibration
from gns_studio.model.training.checkpoints import FEWEST_TO_CALIBRATE
from gns_studio.model.weights import Model, save_model

_FEWEST_FOUND = 25
"""Five for each constant."""
_Inked: TypeAlias = tuple[int, Iterator[tuple[Bitmap, Drawing]]]
"""How many drawings there are, and each with its image."""


def case_of(posterior: Posterior, found: Candidates, drawing: Drawing) -> Case:
    truth, evidence, log_counts = Outline.of(drawing.paths), found.evidence, found.log_counts
    outlines = (Outline.of([each.curve for each in posterior.strokes(walks)]) for walks in found.programs)
    right = list(map(truth.same_program, outlines))
    if not any(right) and (real := drawn_program(posterior, drawing.paths)):
        evidence, log_counts = np.vstack([evidence, *posterior.evidence([real])]), np.append(log_counts, 0)
        right.append(True)
    return Case(evidence, log_counts, np.array(right), len(posterior.graph.edges))


def run(weights: Path, data: Path, strokes: Path | None, n: int, seed: int) -> Iterator[Progress | Measurement]:
    """Calibrate on `strokes`, or else on the alphabets that the prior was validated on, and store it in `weights`."""
    model, cases = load_model(weights), []
    model.require("characters")
    count, inked = (yield from _own_drawings(model, strokes, n, seed)) if strokes else _omniglot(model, data, n, seed)
    for done, (image, drawing) in enumerate(inked, 1):
        try:
            cases.append(case_of(*searched(model, image, seed), drawing))
        except InputError:
            continue
        yield Progress("Parsing validation drawings", done / count)
    if strokes and (found := sum(case.right.any() for case in cases)) < _FEWEST_FOUND:
        raise DataError(
            f"The parser found the drawer's strokes in {found} of {count} drawings, and calibrating needs "
            f"{_FEWEST_FOUND}. Give more, or leave out --strokes to calibrate on Omniglot."
        )
    calibration, history = fit_calibration(cases), {**model.history, "calibration_drawings": count}
    save_model(replace(model, calibration=calibration, calibrated=True, history=history), weights)
    for name, value in asdict(calibration).items():
        yield Measurement(name, name.replace("_", " ").capitalize(), value)


def _omniglot(model: Model, root: Path, n: int, seed: int) -> _Inked:
    """Half are inked as the window inks them, so that what is fitted holds for both kinds of input."""
    data, items = held_out(root, model, validation=True)
    chosen = subset(items, n, seed)
    drawn = enumerate(zip(chosen, map(data.drawing, chosen), strict=True))
    return len(chosen), (_redrawn(each) if index % 2 else (data.image(item), each) for index, (item, each) in drawn)


def _own_drawings(model: Model, root: Path, n: int, seed: int) -> Generator[Progress | Measurement, None, _Inked]:
    """The part of the files at `root` that training held out or, if they are other files, them all."""
    strokes = yield from read_strokes(root)
    chosen, label = strokes.drawings, "Drawings, all taken to be new to these weights"
    if model.history.get("strokes", {}).get("sha256") == fingerprint(chosen):
        chosen = [chosen[index] for index in strokes.split(model.history["settings"]["seed"])[1]]
        label = "Drawings that training held out"
    chosen = subset(chosen, n, seed)
    if len(chosen) < FEWEST_TO_CALIBRATE:
        raise InputError(
            f"Calibrating needs at least {FEWEST_TO_CALIBRATE} drawings that were not trained on, and there are "
            f"{len(chosen)}. Give more, or leave out --strokes to calibrate on Omniglot."
        )
    yield Measurement("drawings", label, len(chosen))
    return len(chosen), map(_redrawn, chosen)


def fit_calibration(cases: Sequence[Case]) -> Calibration:
    """Maximise the weight of the drawer's program, and the chance that it is outside the space where it is."""
    powers = fit_powers(cases).tolist()
    inside, edges = np.array([case.right.any() for case in cases]), np.array([case.edges for case in cases])

    def loss(chance: float) -> float:
        stays = (1 - chance) ** edges
        return -np.log(np.where(inside, stays, 1 - stays)).sum()

    outside = float(minimize_scalar(loss, bounds=(1e-6, 0.1), method="bounded").x)
    return Calibration.of(powers, outside)


def _redrawn(drawing: Drawing) -> tuple[Bitmap, Drawing]:
    framed = frame_drawing(drawing)
    return framed.image, Drawing(framed.drawn)
