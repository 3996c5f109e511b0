from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from gns_studio.api.games import turing
from gns_studio.api.games.another import another_trials
from gns_studio.api.games.people import unseen
from gns_studio.api.games.trials import ANOTHER, TASKS, TURING, Log, Response, Setup, Trial, stacked
from gns_studio.api.games.turing import inked, plans, turing_trials
from gns_studio.api.playing import results_of
from gns_studio.core.centreline import thinned
from gns_studio.core.geometry import FRAME
from gns_studio.core.pen import Pen
from gns_studio.core.records import Measurement
from gns_studio.core.render import bitmap
from gns_studio.domains.characters.omniglot import Item, validation_alphabets
from gns_studio.domains.priors import prior_source, unconditioned
from gns_studio.errors import DataError, InputError
from tests.games import write_people, write_runs
from tests.support import BAR, CROSS, LOLLIPOP, TEE, ring

ITEMS = [Item(*each) for each in product("ABCDEF", range(1, 31), range(1, 21))]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("people"))


def characters(items):
    return [(item.alphabet, item.character) for item in items]


def box(image):
    points = np.argwhere(image)
    return (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max()


def test_tasks_and_sides_are_balanced_in_an_order_that_the_seed_decides():
    made = plans(Setup(TURING, trials=30), ITEMS)
    assert Counter((plan.task, plan.machine_side) for plan in made) == dict.fromkeys(product(TASKS, (0, 1)), 5)
    assert made == plans(Setup(TURING, "Another player", 30, feedback=True), ITEMS)
    firsts = [plans(Setup(TURING, trials=5, seed=seed), ITEMS)[0] for seed in range(40)]
    assert len({(plan.task, plan.machine_side) for plan in firsts}) == 6


def test_a_persons_grid_cannot_be_told_by_memory_or_by_hand():
    seen = set()
    for plan in plans(Setup(TURING, trials=24), ITEMS):
        given, grid = characters(plan.given), characters(plan.people)
        assert not seen & set(grid)
        seen |= {*given, *grid}
        assert not {item.drawer for item in plan.given} & {item.drawer for item in plan.people}
        alphabets = {alphabet for alphabet, _ in given + grid}
        found = (len(given), len(set(plan.people)), len({*given, *grid}), len(alphabets))
        assert found == {"exemplars": (1, 9, 1, 1), "alphabet": (10, 4, 14, 1), "free": (0, 4, 4, 4)}[plan.task]


@pytest.mark.parametrize("task", TASKS)
def test_too_little_data_is_refused_by_task(task):
    with pytest.raises(DataError, match=f"The {task.removesuffix('s')} task needs"):
        plans(Setup(TURING, tasks=(task,)), [Item(*each) for each in product("A", (1, 2, 3), (1, 2))])


def test_people_come_from_alphabets_that_were_never_trained_on(model, tmp_path):
    write_people(tmp_path, "background", ["Trained"], 2, 2)
    with pytest.raises(DataError, match="trained on"):
        unseen(tmp_path, model)
    write_people(tmp_path, "background", ["Trained", validation_alphabets(model)[0]], 2, 2)
    assert {item.alphabet for item in unseen(tmp_path, model)[1]} == {validation_alphabets(model)[0]}
    write_people(tmp_path, "evaluation", ["New"], 2, 2)
    assert {item.alphabet for item in unseen(tmp_path, model)[1]} == {"New"}


def test_inking_leaves_no_trace_of_pen_size_place_or_tremor(model):
    clean = ring()[:120]
    shaky = 0.7 * clean + 3 + 0.6 * np.sin(np.arange(len(clean)))[:, None]
    images = bitmap([clean]), Pen(FRAME, 105, 3).brightness([shaky]) < 128
    one, other = (inked(model, image) for image in images)
    assert (images[0] & images[1]).sum() < 0.2 * (images[0] | images[1]).sum()
    assert (one & other).sum() > 0.7 * (one | other).sum()
    assert one.sum() == pytest.approx(other.sum(), rel=0.05)


def test_ink_that_cannot_be_cut_into_strokes_is_shown_all_the_same(model, monkeypatch):
    def refuse(*_):
        raise InputError("Too many strokes.")

    image = bitmap([0.5 * path for path in CROSS])
    usual = inked(model, image)
    monkeypatch.setattr(turing, "best_glyph", refuse)
    assert (inked(model, image) & usual).sum() > 0.8 * usual.sum()


def test_both_grids_are_inked_alike_and_the_answer_is_the_models(model, people):
    setup, data = Setup(TURING, trials=3), unseen(people, model)[0]
    trials = list(filter(None, turing_trials(model, people, setup)))
    sizes = {trial.task: (len(trial.given), *trial.options.shape[:2]) for trial in trials}
    assert sizes == {"exemplars": (1, 2, 9), "alphabet": (10, 2, 4), "free": (0, 2, 4)}
    hashes = {trial.task: trial.about["machine_weights"] for trial in trials}
    assert hashes == {
        "exemplars": model.sha256,
        "alphabet": unconditioned(prior_source("alphabets"), model).sha256,
        "free": model.sha256,
    }
    widths = [[], []]
    for trial in trials:
        alphabet, *numbers = trial.about["people"].split(";")[0].split("/")
        first = inked(model, data.image(Item(alphabet, *map(int, numbers))))
        assert [np.array_equal(grid[0], first) for grid in trial.options] == [trial.answer == 1, trial.answer == 0]
        for side, grid in enumerate(trial.options):
            widths[side == trial.answer] += [image.sum() / thinned(image).sum() for image in grid]
            for centre, extent in map(box, grid):
                assert centre == pytest.approx(52, abs=1) and extent == pytest.approx(74, abs=2)
    assert np.median(widths[0]) == pytest.approx(np.median(widths[1]), rel=0.2)
    (last,) = filter(None, turing_trials(model, people, setup, first=2))
    assert np.array_equal(last.options, trials[2].options)


def test_the_model_answers_the_official_trials_as_they_are_shown(model, tmp_path):
    shapes = [BAR, TEE, CROSS, LOLLIPOP]
    write_runs(tmp_path, shapes)
    trials = list(filter(None, another_trials(model, tmp_path, Setup(ANOTHER, trials=8))))
    runs = [trial.about["given"][:5] for trial in trials]
    assert len({trial.about["given"] for trial in trials}) == 8 and runs == runs[:2] * 4
    assert len({trial.about["options"] for trial in trials}) > 2
    for trial in trials:
        number = 5 - int(trial.about["given"][-2:])
        assert trial.about["options"].split(";")[trial.answer].endswith(f"class{number:02}")
        assert np.array_equal(trial.options[trial.answer, 0], bitmap(shapes[number - 1]))
        assert (trial.task, trial.model) == ("official", trial.answer)
    later = filter(None, another_trials(model, tmp_path, Setup(ANOTHER, trials=8), first=6))
    assert [trial.about for trial in later] == [trial.about for trial in trials[6:]]
    with pytest.raises(InputError, match="has 8 trials"):
        list(another_trials(model, tmp_path, Setup(ANOTHER, trials=9)))


def test_without_the_runs_trials_are_episodes(model, people):
    (trial,) = filter(None, another_trials(model, people, Setup(ANOTHER, trials=1)))
    given, right = trial.about["given"].split("/"), trial.about["options"].split(";")[trial.answer].split("/")
    assert (trial.task, len(trial.options), given[:2]) == ("episodes", 14, right[:2]) and given[2] != right[2]


def scores(game, answers):
    log, blank = Log(), stacked([bitmap(BAR)])
    for task, answer, by_model, chosen in answers:
        trial = Trial(task, blank, np.array([blank] * 4), answer, by_model, {"options": "a;b;c;d"})
        log = Log.of(results_of(game, log.after(Setup(game), trial, Response(chosen, 900, "keys", False, ""))))
    return {each.measure: each for each in results_of(game, log) if isinstance(each, Measurement)}


def test_the_score_is_by_task_with_wilsons_interval():
    found = scores(TURING, [("free", 0, None, 0)] * 8 + [("free", 1, None, 0)] * 2 + [("exemplars", 0, None, 1)] * 6)
    assert [found[name].value for name in ("correct", "correct_free", "correct_exemplars")] == [50, 80, 0]
    assert found["correct_free"].interval == pytest.approx((49.0, 94.3), abs=0.05)
    assert found["published_exemplars"].value == 52 and "published_alphabet" not in found


def test_the_model_is_scored_on_the_players_trials_and_no_answer_is_wrong():
    answers = [(0, 0, 0), (1, 1, 2), (2, None, 3), (3, 0, 0)]
    found = scores(ANOTHER, [("official", *each) for each in answers])
    assert [found[name].value for name in ("correct", "model_correct", "published_people")] == [25, 50, 95.5]
    assert "published_people" not in scores(ANOTHER, [("episodes", *each) for each in answers])


def test_a_setup_comes_back_from_its_arguments():
    setup = Setup(TURING, " --feedback=Zoë, 007 ", 7, 3, False, ("free", "exemplars"), 0.35, 1.25)
    for each in (setup, replace(setup, feedback=True), Setup(ANOTHER, trials=400)):
        assert Setup.read(each.game, each.arguments) == each
    with pytest.raises(InputError):
        Setup.read(TURING, ["--player=A", "--trials=many", "--seed=0"])
