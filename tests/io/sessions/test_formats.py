"""The files in formats/ are never made again: every later release must open them as they are."""

import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from gns_studio.core.framing import Adjustment, Box
from gns_studio.errors import InputError
from gns_studio.inference.move_kinds import EARLIER_MOVES, ChainSettings
from gns_studio.io.sessions.schema import FORMAT_VERSION, SCHEMA
from gns_studio.io.sessions.storage import add_to_session, read_session, write_session
from gns_studio.plot.export import export
from gns_studio.plot.products import Focus, Product
from tests.sessions import assert_same, make_experiment
from tests.support import run_chains

FORMATS = Path(__file__).parent / "formats"
LATEST = FORMATS / f"{FORMAT_VERSION}.h5"
MANUAL = (Path(__file__).parents[3] / "docs" / "sessions.md").read_text("utf-8")


@pytest.fixture(scope="module")
def first():
    return {item.name: item for item in read_session(FORMATS / "1.h5").items}


def test_format_1_keeps_its_items_and_their_inputs(first):
    assert list(first) == ["Tee", "Cross", "Blank", "Waiting", "Ampersand", "Dotted bowl", "Tee, scored"]
    assert read_session(FORMATS / "1.h5").shown == 1
    tee, waiting = first["Tee"], first["Waiting"]
    assert tee.notes == "Drawn in two strokes.\nあ"
    assert tee.drawing.paths[1][[0, -1]].tolist() == [[52, 24], [52, 84]]
    assert (tee.drawing.times[0][-1], tee.drawing.pen_width) == (600, 1.8)
    assert (first["Blank"].source, first["Blank"].error) == ("blank.png", "There is no ink to parse.")
    assert waiting.waiting and waiting.picture.startswith(b"\x89PNG")
    assert waiting.adjustment == Adjustment(Box(0, 5, 100, 105), 0.4, False)


def test_format_1_keeps_its_parses(first):
    parsed, cross = first["Tee"].parsed, first["Cross"]
    best = parsed.result.parses[0]
    assert [round(each.weight, 3) for each in parsed.result.parses] == [0.683, 0.261, 0.024, 0.018, 0.014]
    assert (best.log_prior, best.fit, best.terms.volume) == pytest.approx((-32.3268, 0.98077, 5.26811), abs=1e-4)
    np.testing.assert_allclose(best.strokes[0].controls, [[2.4656, 21.0147], [101.5337, 21.0147]], atol=1e-4)
    assert parsed.result.image.sum() == 624 and parsed.result.to_source.scale == pytest.approx(60 / 62)
    assert (parsed.provenance.version, parsed.provenance.weights[:8]) == ("0.1.0", "0e9f8a26")
    assert parsed.provenance.calibration.beta == pytest.approx(0.0438066)
    assert (cross.pinned.origin, cross.program.log_prior) == ("Parse 1, edited", pytest.approx(-49.10726))
    assert (cross.edit.strokes[0].controls == cross.edit.original[0].controls[::-1]).all()


def test_format_1_keeps_its_chains_and_traces(first):
    whole, cut_short = first["Tee"].runs
    step = whole.run.record(40, 1)
    assert (step.move, step.before, step.proposal, step.accepted) == ("nudge", (81, 66), (93, 66), True)
    assert (step.ratio["image"], whole.diagnosis.rhat["log_joint"]) == pytest.approx((-2.039549, 2.037893))
    assert whole.diagnosis.moves["jump"].rejected == 28 and whole.diagnosis.programs[0].at == (24, 0)
    assert (cut_short.settings, cut_short.diagnosis, len(cut_short.start)) == (
        ChainSettings(1, 7, 0.25, frozenset(EARLIER_MOVES)),
        None,
        2,
    )
    (trace,) = first["Tee, scored"].traces
    assert [choice.name for choice in trace.choices] == ["start", "end", "offset", "end", "stop"] * 2
    assert sum(each.distribution.log_prob(each.value) for each in trace.choices) == pytest.approx(-32.20014)
    assert (trace.choices[1].canvas.shape, trace.choices[1].attention.sum()) == ((28, 28), pytest.approx(1))


def test_format_2_keeps_its_exemplars_and_classifications():
    tee, _, _, classes, completions = read_session(FORMATS / "2.h5").items
    np.testing.assert_allclose(tee.exemplars.tokens[1].strokes[0].controls[0], (9.3533, 4.4623), atol=1e-4)
    assert (completions.exemplars.variability, completions.drawing.times[0][-1]) == (0.8, 60)
    (query,) = classes.queries
    best = query.ranking.matches[0]
    assert (classes.labels, classes.score.value, query.mistaken) == (["tee", "cross"], "beads", True)
    assert (best.label, best.example, len(best.fit.missed), len(best.fit.token)) == ("tee", 1, 4, 2)
    assert (best.probability, query.ranking.unknown) == pytest.approx((0.9942956, 0.3315478))
    assert "no ink" in classes.examples[0].character.error and query.glyph.image.any()


def test_format_3_keeps_its_experiments_and_the_priors_of_its_samples(first):
    items = {item.name: item for item in read_session(FORMATS / "3.h5").items}
    assert_same(items["Trial run"], make_experiment(items["Trial run"].provenance))
    alike = items["Alike"]
    assert (alike.kind, alike.prior, len(alike.like), alike.traces[0].choices[0].canvas) == (
        "alphabet",
        "alphabets",
        1,
        None,
    )
    assert (first["Tee, scored"].prior, first["Tee, scored"].like) == ("gns", ())


def test_format_4_keeps_what_was_read_and_what_is_in_the_models_frame(first):
    items = {item.name: item for item in read_session(FORMATS / "4.h5").items}
    assert (items["Trial run"].priors, items["Trial run"].files) == ((("mine.py", "0" * 64),), ("/study/mine.py",))
    assert items["Sample"].drawing.in_frame and items["Sample"].drawing.controls[0].shape == (2, 2)
    assert not first["Tee"].drawing.in_frame


@pytest.mark.parametrize("large", [64, 2**22], ids=["chunks copied", "columns joined"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_adding_to_a_file_of_any_format_keeps_it_whole(tmp_path, monkeypatch, version, large):
    monkeypatch.setattr("gns_studio.io.sessions.rows.LARGE", large)
    path = Path(shutil.copyfile(FORMATS / f"{version}.h5", tmp_path / "work.h5"))
    before, new = read_session(path), read_session(LATEST).items
    add_to_session(path, new[:1])
    add_to_session(path, new[1:])
    assert_same(read_session(path).items, (*before.items, *new))
    assert read_session(path).shown == before.shown and layout(path) == layout(LATEST)


def test_earlier_chains_replay_and_export_but_do_not_go_on(first, model, tmp_path):
    tee = first["Tee"]
    for product, run in ((Product.STEPS, 0), (Product.CHAIN, 0), (Product.TRACES, 0), (Product.TRACES, 1)):
        list(export([tee], product, tmp_path / f"a{product.suffixes[0]}", Focus(run=run, steps=3)))
    assert '"ratio_tie"' in (tmp_path / "a.csv").read_text() and '"nudge"' in (tmp_path / "a.csv").read_text()
    with pytest.raises(InputError, match="only replay"):
        run_chains(model, tee.parsed.result, ChainSettings(), 1)


def test_format_4_keeps_the_skeleton_that_its_walks_lie_on():
    result = next(item for item in read_session(FORMATS / "4.h5").items if item.name == "Pooled tee").parsed.result
    for walk, stroke in zip(result.parts[0].orders[0].walks, result.parts[0].strokes, strict=True):
        np.testing.assert_allclose(result.space.graph.path(walk)[[0, -1]], stroke.curve[[0, -1]], atol=3)
    assert result.drawn is result.parses[0] and result.other > 0


def layout(path):
    with h5py.File(path) as file:
        columns = {column.name: column for table in file.values() for column in table.values()}
        assert all(map(len, columns.values()))
        return {name: (each.shape[1:], each.dtype.kind == "S" or each.dtype) for name, each in columns.items()}


def test_what_is_written_today_is_laid_out_as_the_kept_file_of_its_version(tmp_path):
    write_session(tmp_path / "a.h5", read_session(LATEST).items)
    assert layout(tmp_path / "a.h5") == layout(LATEST)


def test_the_manual_describes_every_column():
    for table, columns in SCHEMA.items():
        (section,) = re.findall(rf"^- \*\*{table}\*\*:.*(?:\n  .*)*", MANUAL, re.MULTILINE)
        written = {
            name + "[]" * column.ragged + "?" * column.optional + f"→{column.table}" * bool(column.table)
            for name, column in columns.items()
        }
        assert written <= set(re.findall(r"`(.+?)`", section)), table
    assert f"`format_version` ({FORMAT_VERSION})" in MANUAL


def test_the_manuals_example_reads_a_session_with_h5py_alone(tmp_path, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    shutil.copyfile(LATEST, "work.h5")
    exec(example, {})
    expected = [
        f"{item.name} {len(stroke.curve)} points from {stroke.curve[0].round(1)}"
        for item in read_session(LATEST).items
        if getattr(item, "program", None)
        for stroke in item.program.strokes
    ]
    assert capsys.readouterr().out.splitlines() == expected and len(expected) > 6
