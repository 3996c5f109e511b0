"""Items of every kind, and a comparison that goes down to their last number."""

from dataclasses import fields, is_dataclass, replace

import numpy as np

from gns_studio.api.classifying import completing
from gns_studio.api.parsing import parse
from gns_studio.core.framing import Adjustment, Box
from gns_studio.core.geometry import Drawing
from gns_studio.core.records import Group, HeatMap, Intervals, Measurement, Plot, Series, Sheet, Table
from gns_studio.core.spline import as_type
from gns_studio.inference.mcmc.diagnostics import diagnosis_of
from gns_studio.inference.move_kinds import ChainSettings
from gns_studio.inference.parsing import weigh
from gns_studio.io.sessions.items import (
    ChainRun,
    Character,
    Classification,
    Exemplars,
    Experiment,
    HandEdit,
    Parsed,
    Pinned,
    Provenance,
    Samples,
    Specimen,
)
from gns_studio.model.exemplars import tokens_of
from gns_studio.model.sampling import finishing, traces_in_steps
from gns_studio.settings import Score
from tests.support import CROSS, TEE, bitmap, line, png, run_chains


def make_items(model):
    """A drawn tee with a run of chains, a picture of a cross with a pinned edit, a failure, and three concepts."""
    made, drawing = Provenance.of(model), Drawing(TEE, [10.0 * np.arange(len(path)) for path in TEE], 1.8)
    tee, cross, settings = parse(drawing).result, parse(~bitmap(CROSS)).result, ChainSettings(chains=2)
    run = run_chains(model, tee, settings, 40)
    chains = ChainRun(run, diagnosis_of(tee, run), settings, (), made)
    best = cross.parses[0].strokes
    edit = HandEdit("Parse 1", best, tuple(stroke.reversed() for stroke in best))
    program, terms = weigh(model, cross, edit.strokes)
    pinned = Pinned("Parse 1, edited", program, terms, made)
    picture = Character("Cross", source="cross.png", picture=png(CROSS), parsed=Parsed(cross, 5, False, made))
    return (
        Character(
            "Tee", "Drawn in two strokes.\nあ", drawing=drawing, parsed=Parsed(tee, 5, False, made), runs=(chains,)
        ),
        replace(picture, edit=edit, pinned=pinned),
        Character("Blank", source="blank.png", picture=png([]), error="There is no ink to parse."),
        Samples("Concepts", "concepts", tuple(next(traces_in_steps(model.prior, 3, 0.5, 0))), made),
    )


def more_items(model):
    """The kinds that `make_items` leaves out."""
    traces = next(traces_in_steps(model.prior, 1, 0.5, 1, finishing(model.prior, as_type(Drawing(TEE[:1])))))
    drawn = Exemplars(tuple(tokens_of(model, [traces[0].strokes], [1], 2, 0.8, 3)), 0.8, Provenance.of(model, 3))
    opening = Drawing(TEE[:1], [np.arange(len(TEE[0]), dtype=float)])
    tee, cross, blank = (Character("", picture=png(paths)) for paths in (TEE, CROSS, []))
    examples = (Specimen("None", blank, "tee"), Specimen("T", tee, "tee"), Specimen("X", cross, "cross"))
    queries = (Specimen("Query", Character("", drawing=Drawing([*TEE, line(20, 80, 35, 80)])), "cross"),)
    *_, classified = completing(Classification("Classes", examples, queries, Score.BEADS), model)
    first = traces[0].strokes[0]
    bare = replace(traces[0], choices=tuple(replace(each, canvas=None, attention=None) for each in traces[0].choices))
    return (
        classified,
        replace(make_experiment(Provenance.of(model, 2)), priors=(("mine.py", "0" * 64),), files=("/study/mine.py",)),
        Character("Sample", drawing=Drawing([first.curve], in_frame=True, controls=[first.controls])),
        Samples("Alike", "alphabet", (bare,), Provenance.of(model), prior="alphabets", like=(bare.strokes,)),
        Character("Waiting", picture=png(TEE), adjustment=Adjustment(Box(0, 5, 100, 105), 0.4, False)),
        Samples("Completions", "completions", tuple(traces), Provenance.of(model, 1), (TEE[0],), "", drawn, opening),
    )


def make_experiment(provenance):
    """One result of every kind."""
    shapes = Group("Shapes", np.array([bitmap(TEE), bitmap(CROSS)]), ("tee", "cross"))
    error = Measurement("error", "Error, ours", 12.5, "%", (8.25, 17.0))
    published = Measurement("published", "Error, published", 5.7, "%")
    results = (
        Measurement("trials", "Trials", 400),
        error,
        Measurement("time", "Time, not measured", None, "s"),
        Intervals("Errors", "Error (%)", (error, published), 95.0),
        Sheet("Drawings", (shapes, Group("Again", shapes.images[:1])), 2),
        HeatMap("Similarity", "Mean probability", shapes, np.array([[0.75, 0.25], [0.125, 0.875]])),
        Plot(
            "Curve",
            "Step",
            "Loss",
            (Series("Line", np.array([[0.0, 2], [1, 1]]), True), Series("Dot", np.ones((1, 2)))),
        ),
        Table("Trials", ("name", "count", "score"), (("=tee", 3, 0.5), ("あ", None, -2.0))),
    )
    return Experiment("Trial run", "one-shot", ("--episodes", "2"), results, provenance)


def assert_same(first, second):
    assert (
        type(first) is type(second) or isinstance(first, str) or {type(first), type(second)} <= {float, np.float64}
    ), (first, second)
    if is_dataclass(first):
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, np.ndarray):
        assert (first.dtype, first.shape, first.tobytes()) == (second.dtype, second.shape, second.tobytes())
    elif isinstance(first, dict):
        assert_same(list(first.items()), list(second.items()))
    elif isinstance(first, tuple | list):
        for one, other in zip(first, second, strict=True):
            assert_same(one, other)
    else:
        assert first == second
