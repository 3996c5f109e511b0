from dataclasses import fields

import numpy as np
import pytest

from gns_studio import Drawing, GNSError, parse
from gns_studio.api import editing
from gns_studio.core.spline import minimal_spline
from gns_studio.inference.mcmc.chains import chains_in_steps
from gns_studio.inference.mcmc.diagnostics import diagnosis_of
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.move_kinds import MOVES, ChainSettings, Move
from gns_studio.inference.parsing import weigh
from gns_studio.inference.posterior import Posterior
from gns_studio.settings import MAX_STEPS
from tests.support import BAR, CROSS, LOLLIPOP, TEE, line, run_chains


@pytest.fixture(scope="module")
def result():
    return parse(Drawing(LOLLIPOP)).result


@pytest.fixture(scope="module")
def run(model, result):
    return run_chains(model, result, ChainSettings(), 150)


def history(run):
    """Ratios are left out: the networks round differently in batches of other sizes."""
    records = [run.record(step, chain) for step in range(run.length + 1) for chain in range(run.chains)]
    return [
        (each.move, each.accepted, [(run.walk(row), run.stroke(row).controls.tolist()) for row in each.proposal])
        for each in records
    ]


def test_the_same_seed_gives_the_same_records(model, result, run):
    again = run_chains(model, result, ChainSettings(), 150)
    for field in fields(Run)[:-2]:
        assert getattr(again, field.name).tobytes() == getattr(run, field.name).tobytes()
    assert history(run_chains(model, result, ChainSettings(seed=1), 20)) != history(run)[: 4 * 21]


def test_an_extended_run_is_the_longer_run_and_leaves_the_first_alone(model, result, run):
    first = run_chains(model, result, ChainSettings(), 60)
    before = history(first)
    *_, extended = chains_in_steps(model, result, ChainSettings(), 90, earlier=first)
    assert history(extended) == history(run) and history(first) == before


def test_each_record_holds_the_true_scores_of_what_it_shows(model, result, run):
    posterior, verdicts = Posterior(model, result.image, result.space.graph), set()
    for step in range(1, run.length + 1):
        record = run.record(step, 1)
        assert run.state(step, 1) == (record.proposal if record.accepted else record.before)
        if record.ratio is None:
            assert not (record.proposal or record.accepted)
            continue
        before, after = posterior.log_joint([tuple(map(run.walk, rows)) for rows in (record.before, record.proposal)])
        terms = list(record.ratio.values())
        assert terms[:3] == pytest.approx(np.subtract(after, before)[:3], abs=0.01)
        (change,) = np.diff(run.steps["log_joint"][step - 1 : step + 1, 1])
        assert change == pytest.approx(sum(terms[:3]) * record.accepted, abs=0.01)
        assert record.accepted or sum(terms) < 0
        verdicts.add(record.accepted)
    assert verdicts == {True, False}


def test_visits_estimate_the_weights(model, result):
    found = diagnosis_of(result, run_chains(model, result, ChainSettings(), 600))
    for visited, listed in ((found.programs, result.parses), (found.parts, result.parts)):
        assert [each.share for each in visited] == pytest.approx([each.weight for each in listed], abs=0.08)
    assert found.mixed


def test_chains_start_from_different_parts(run):
    def ends(row):
        return frozenset((run.walk(row)[0] // 2, run.walk(row)[-1] // 2))

    starts = {frozenset(map(ends, run.state(0, c))) for c in range(4)}
    assert len({tuple(map(run.walk, run.state(0, chain))) for chain in range(4)}) == 4 and len(starts) == 4


def test_records_stay_under_300_bytes_a_step(run):
    assert run.nbytes / run.steps.size < 300


def test_only_the_chosen_moves_are_tried(model, result):
    run = run_chains(model, result, ChainSettings(moves=frozenset({Move.REVERSE, Move.REGROW})), 30)
    tried = {move for move, counts in zip(MOVES, run.outcomes(), strict=True) if counts.any()}
    assert tried == {Move.REVERSE, Move.REGROW} and run.outcomes().sum() == 4 * 30


def test_a_chain_starts_from_strokes_edited_by_hand(model):
    result = parse(Drawing(TEE)).result
    strokes = next(each.strokes for each in result.parses if len(each.strokes) == 2)
    longest = max(range(2), key=lambda index: np.ptp(strokes[index].curve[:, 0]))
    edited, _ = editing.split(strokes, longest, len(strokes[longest].curve) // 2)
    run = next(chains_in_steps(model, result, ChainSettings(), 1, start=edited))
    ends = [run.stroke(row).curve[[0, -1]] for row in run.state(0, 0)]
    np.testing.assert_allclose(ends, [stroke.curve[[0, -1]] for stroke in edited], atol=4)


def test_strokes_far_from_the_ink_still_start_a_chain(model):
    result = parse(Drawing(CROSS)).result
    *_, run = chains_in_steps(model, result, ChainSettings(), 10, start=(minimal_spline(line(0, 0, 9, 0)),))
    assert np.isfinite(run.steps["log_joint"]).all()


def test_a_parse_scores_by_hand_as_it_did_in_the_search(model, result):
    for each in result.parses:
        terms = weigh(model, result, each.strokes)[1]
        np.testing.assert_allclose(terms[:3], each.terms[:3], atol=0.02)


@pytest.mark.parametrize("paths", [[np.array([[50.0, 50.0]])], BAR], ids=["dot", "bar"])
@pytest.mark.parametrize("options", [{}, {"chains": 1}, {"beta": 1.0}, {"beta": 0.0, "plain": True}])
def test_the_simplest_characters_get_a_verdict(model, paths, options):
    result = parse(Drawing(paths)).result
    diagnosis = diagnosis_of(result, run_chains(model, result, ChainSettings(**options), 40))
    assert diagnosis.sentence and 0.5 < sum(each.share for each in diagnosis.parts) <= result.space.share + 1e-9


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"chains": 0}, "chains must be"),
        ({"beta": float("nan")}, "Beta must be"),
        ({"moves": frozenset()}, "at least one"),
        ({"moves": frozenset({Move.SPLIT})}, "needs merge"),
    ],
)
def test_bad_settings_say_what_to_do(options, words):
    with pytest.raises(GNSError, match=words):
        ChainSettings(**options)


def test_an_extension_past_the_limit_is_refused(model, result, run):
    with pytest.raises(GNSError, match=str(MAX_STEPS - 150)):
        next(chains_in_steps(model, result, ChainSettings(), MAX_STEPS, earlier=run))
