"""The cells of a session file that are not simply attributes of the objects. `reading` puts them together again.

The window saves on a thread of its own, so this imports nothing that the engine may be in the middle of importing.
"""

from collections.abc import Callable
from dataclasses import asdict, astuple
from typing import Any, TypeAlias

import numpy as np

from gns_studio.core.geometry import Bitmap
from gns_studio.inference.mcmc.diagnostics import Diagnosis
from gns_studio.io.sessions import results
from gns_studio.io.sessions.items import ChainRun, Character, Classification, Experiment, Item, Parsed, Samples
from gns_studio.io.sessions.schema import SCHEMA
from gns_studio.model.distributions import Bernoulli
from gns_studio.model.joint import Terms
from gns_studio.model.prior import Choice

_Cells: TypeAlias = dict[str, Any]


def _search(parsed: Parsed) -> _Cells:
    return vars(parsed.result) | vars(parsed.result.to_source) | vars(parsed.used) | _image(parsed.result.image)


def _image(image: Bitmap) -> _Cells:
    shape = SCHEMA["glyphs"]["image"].shape
    return {"other_image": ()} if image.shape == shape else {"image": np.zeros(shape), "other_image": image.ravel()}


def _terms(thing: object) -> _Cells:
    terms = getattr(thing, "terms", None)
    return {"terms": None, "joint": terms} if isinstance(terms, Terms) else {"terms": terms, "joint": None}


def _diagnosis(diagnosis: Diagnosis) -> _Cells:
    return {
        **{f"rhat_{name}": value for name, value in diagnosis.rhat.items()},
        **{f"ess_{name}": value for name, value in diagnosis.ess.items()},
        "moves": [(tally.accepted, tally.rejected, tally.impossible) for tally in diagnosis.moves.values()],
    }


def _run(chains: ChainRun) -> _Cells:
    run, steps = chains.run, chains.run.steps.ravel()
    return {
        **vars(chains.settings),
        "moves": ",".join(sorted(chains.settings.moves)),
        **{f"step_{name}": steps[name] for name in steps.dtype.names or ()},
        **({"step_terms": ()} if run.is_earlier else {"step_terms": steps["ratio"], "step_ratio": ()}),
        **{f"stroke_{name}": run.strokes[name] for name in run.strokes.dtype.names or ()},
        "members": run.members,
        "controls": run.controls,
        "walks": run.walks,
    }


def _character(character: Character) -> _Cells:
    """`curves` is for other programs, so that they need not evaluate splines."""
    strokes = character.program.strokes if character.program else ()
    return {**vars(character.adjustment), "curves": [stroke.curve for stroke in strokes]}


def _choice(choice: Choice) -> _Cells:
    drawn_from = choice.distribution
    if isinstance(drawn_from, Bernoulli):
        return {"value": (choice.value, 0), "logit": drawn_from.logit, "mixture": ()}
    return {
        "logit": None,
        "mixture": np.column_stack([drawn_from.log_weights, drawn_from.means, drawn_from.covariances]),
    }


def _item(item: Item) -> _Cells:
    return {
        "notes": np.frombuffer(item.notes.encode(errors="surrogatepass"), np.uint8),
        "character": item if isinstance(item, Character) else None,
        "samples": item if isinstance(item, Samples) else None,
        "classification": item if isinstance(item, Classification) else None,
        "experiment": item if isinstance(item, Experiment) else None,
    }


PARTS: dict[str, Callable[[Any], _Cells]] = {
    "provenance": lambda made: (
        asdict(made.calibration) | {"junction_weight": made.calibration.habit, "frame": astuple(made.frame)}
    ),
    "pictures": lambda file: {"file": np.frombuffer(file, np.uint8)},
    "paths": lambda points: {"points": points},
    "times": lambda times: {"milliseconds": times},
    "drawings": lambda drawing: {"times": drawing.times or ()},
    "walks": lambda arcs: {"arcs": arcs},
    "parses": lambda program: {"weight": getattr(program, "weight", None), **_terms(program)},
    "spaces": lambda space: {"edges": space.graph.edges, "origins": space.graph.origins},
    "pins": _terms,
    "searches": _search,
    "diagnoses": _diagnosis,
    "runs": _run,
    "characters": _character,
    "maps": lambda square: {"cells": square.ravel()},
    "choices": _choice,
    "glyphs": lambda glyph: _image(glyph.image),
    "classifications": lambda item: {"score": item.score.value},
    "types": lambda strokes: {"strokes": strokes},
    **results.PARTS,
    "priors": lambda prior: dict(zip(("name", "weights"), prior, strict=True)),
    "files": lambda path: {"path": path},
    "items": _item,
}
