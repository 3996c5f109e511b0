import json
import shutil
import tempfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from gns_studio.api.experiments import judging, novelty
from gns_studio.api.experiments.exemplars import distance
from gns_studio.api.experiments.judging import Pile, accuracy, cross_validated, piled
from gns_studio.api.experiments.samples import Sampler, check_makers, compare_samples, evaluate_samples, samplers
from gns_studio.cli.main import main
from gns_studio.core.geometry import FRAME
from gns_studio.core.pen import Pen
from gns_studio.core.records import Intervals, Measurement, Sheet
from gns_studio.core.render import bitmap
from gns_studio.core.spline import as_type
from gns_studio.domains.characters import judge
from gns_studio.domains.characters.embedding import centre_line, load_embedding
from gns_studio.domains.characters.judge import Judge, trained, within
from gns_studio.domains.characters.neighbours import Index
from gns_studio.domains.characters.people import People, known_and_new, reinked
from gns_studio.domains.characters.training.symbolic import fit_symbolic
from gns_studio.domains.priors import NamedPrior, find_prior, find_priors
from gns_studio.errors import InputError, WeightsError
from gns_studio.io.comparisons import read_characters
from gns_studio.model.prior import Trace
from gns_studio.paths import neighbours_folder, shipped_prior
from tests.support import BAR, CROSS, LOLLIPOP, TEE


@pytest.fixture(scope="module")
def embedding():
    return load_embedding()


@pytest.fixture(scope="module")
def people(omniglot, model):
    held = replace(model, history={"validation_alphabets": ["Beta"]})
    return known_and_new(omniglot, held, True)


@pytest.fixture(autouse=True)
def short_lessons(monkeypatch):
    for name, value in {"_FEWEST_STEPS": 40, "_HALF_BATCH": 4}.items():
        monkeypatch.setattr(judge, name, value)
    monkeypatch.setattr("gns_studio.api.experiments.statistics._RESAMPLES", 100)


class Always:
    def __init__(self, strokes):
        self.strokes = strokes

    def sample(self, rngs, temperature, given=()):
        return [Trace(self.strokes, (), temperature) for _ in rngs]


def always(strokes, name):
    return Sampler(NamedPrior(Always(strokes), name, ""), 1.0)


def finish(work):
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value


def values(records):
    return {each.measure: each.value for each in records if isinstance(each, Measurement)}


def pile(paths, n, seed):
    warps = np.eye(2) + np.random.default_rng(seed).normal(0, 0.1, (n, 2, 2))
    return finish(piled("", [bitmap([(path - 52) @ warp + 52 for path in paths]) for warp in warps], n))


def test_the_judge_tells_different_makers_apart_and_not_equal_ones():
    def told(paths):
        lesson, test = ([pile(each, 40, seed + i) for i, each in enumerate((TEE, paths))] for seed in (0, 2))
        learned = finish(trained(Judge, *(each.pictures for each in lesson), 0))
        real, fake = (learned.sees(each.pictures)[0] for each in test)
        return accuracy("", "", (real > 0, fake <= 0), test, 0)

    different, equal = told(LOLLIPOP), told(TEE)
    assert different.interval[0] > 90 and 30 < equal.value < 70


def test_a_tidy_and_dull_maker_has_precision_and_no_recall():
    people, others = np.random.default_rng(0).normal(size=(2, 500, 4))
    assert min(np.mean(within(others, people)), np.mean(within(people, others))) > 0.85
    assert np.mean(within(others / 5, people)) > 0.9 and np.mean(within(people, others / 5)) < 0.1


def test_cross_validation_never_tests_on_a_group_that_it_learned_from(monkeypatch):
    """A judge that remembers is right about every character that leaks."""

    def remembers(start, people, others, seed):
        yield 1
        seen = {each.numpy().tobytes() for each in people}
        return SimpleNamespace(sees=lambda asked: (np.array([each.numpy().tobytes() in seen for each in asked]), None))

    monkeypatch.setattr(judging, "trained", remembers)
    twice = pile(TEE, 10, 0).pictures.repeat(2, 1, 1)
    grouped, loose = (
        finish(cross_validated("", Judge(), [Pile(twice, groups), pile(BAR, 10, 0)], 0))[0]
        for groups in (np.arange(20) % 10, np.arange(20))
    )
    assert not grouped.any() and loose.any()


def test_accuracy_is_balanced_and_its_interval_counts_groups():
    right = [np.arange(200) < 100, np.ones(10, bool)]
    loose, grouped = (
        accuracy("", "", right, [Pile(None, groups), Pile(None, np.arange(10))], 0)
        for groups in (np.arange(200), np.arange(200) // 20)
    )
    assert loose.value == grouped.value == 75
    assert np.ptp(grouped.interval) > 3 * np.ptp(loose.interval) > 0


def test_a_prior_that_draws_off_the_page_is_judged_like_any_other(people):
    off = [replace(each, controls=each.controls + 500) for each in as_type(people[0].data.drawing(people[0].items[0]))]
    records = list(evaluate_samples(*people, [always(tuple(off), "off")], 10, 0))
    chart, sheet = (next(each for each in records if isinstance(each, kind)) for kind in (Intervals, Sheet))
    assert [row.measure for row in chart.rows] == ["off_1.accuracy", "mixed.accuracy"]
    assert chart.reference == 50 and [group.images.any() for group in sheet.groups] == [True, False, True]


@pytest.mark.parametrize(
    "pen", [Pen(FRAME, 300, 1.5), Pen(FRAME, 300, 18), Pen(FRAME, 64, 3), Pen(FRAME, 900, 2)], ids=str
)
def test_inking_again_gives_one_result_to_a_pixel_whatever_the_pen_size_or_place(pen):
    plain = reinked(bitmap(LOLLIPOP))
    other = reinked(np.pad(pen.brightness(LOLLIPOP) < 128, ((0, 90), (40, 0))))
    assert distance(centre_line(plain), centre_line(other)) < 1
    np.testing.assert_allclose(*(np.ptp(np.argwhere(each), axis=0) for each in (plain, other)), atol=2)
    assert other.sum() == pytest.approx(plain.sum(), rel=0.04)


def grid():
    ink = np.block([[bitmap(TEE), bitmap(CROSS)], [bitmap(LOLLIPOP), np.zeros((105, 105), bool)]])
    ink[[0, 105, -1]] = ink[:, [0, 105, -1]] = True
    return ink


@pytest.mark.parametrize("inverted", [False, True])
def test_a_ruled_grid_is_cut_into_its_characters(tmp_path, inverted):
    Image.fromarray(grid() == inverted).convert("RGB").save(tmp_path / "grid.png")
    ((cells,),) = read_characters(tmp_path, 100).values()
    assert [cell.sum() for cell in cells] == [bitmap(paths).sum() for paths in (TEE, CROSS, LOLLIPOP)]


def test_a_folder_that_cannot_be_compared_says_why(tmp_path):
    with pytest.raises(InputError, match="not a folder of images"):
        read_characters(tmp_path, 100)
    for maker, cause in (("People", "no model to compare"), ("mine", "people has 1")):
        (tmp_path / maker).mkdir()
        Image.fromarray(~grid()).save(tmp_path / maker / "1.png")
        with pytest.raises(InputError, match=cause):
            check_makers(read_characters(tmp_path, 100))
    Image.new("L", (50, 50), 255).save(tmp_path / "mine" / "2.png")
    with pytest.raises(InputError, match=r"2\.png has no ink"):
        read_characters(tmp_path, 100)


def test_another_models_images_are_judged_against_their_own_people(people):
    everyone = People(people[0].data, people[0].data.items())
    tees = [[bitmap([path * scale for path in TEE])] for scale in np.linspace(0.7, 1.1, 10)]
    makers = {"people": tees, "broad": [[Pen(FRAME, 210, 14).brightness(LOLLIPOP) < 128]] * 12}
    records = list(compare_samples(makers, people[0], everyone, [], 100, 0))
    assert values(records)["compared.characters"] == 10
    assert values(records)["compared.their_broad.accuracy"] == 100
    assert values(records)["compared.pen.accuracy"] <= 75
    assert [group.label for group in records[-1].groups][:2] == ["Their people", "Their broad"]


def test_a_prior_that_copies_is_found_out_and_one_that_invents_is_not(people, model, monkeypatch):
    monkeypatch.setattr(novelty, "known_and_new", lambda *_: people)
    known, _ = people
    copier = always(as_type(known.data.drawing(known.items[3])), "copier")
    records = list(novelty.run(model, [copier.named, find_prior("bpl", model)], [1.0], None, False, 10, 0))
    found = values(records)
    assert (found["copier_1.close"], found["bpl_1.close"]) == (100, 0)
    assert found["copier_1.distance"] < 0.01 < found["people.distance"] < found["bpl_1.distance"]
    assert records[-2].groups[2].captions[:2] == ("0.00", "Alpha 2")


def test_the_index_is_cached_and_rebuilt_when_damaged(embedding, people, monkeypatch):
    monkeypatch.setattr("gns_studio.domains.characters.neighbours._STEP", 3)
    first = Index(embedding, people[0])
    assert len(list(first.build())) == 3
    assert list(Index(embedding, people[0]).build()) == []
    (cache,) = neighbours_folder().iterdir()
    cache.write_bytes(cache.read_bytes()[:200])
    again = Index(embedding, people[0])
    assert len(list(again.build())) == 3
    np.testing.assert_array_equal(again.vectors, first.vectors)
    assert list(Index(embedding, people[1]).build())


def test_fitting_the_symbolic_prior_lowers_its_loss_and_replaces_no_other_file(omniglot, tmp_path, model, monkeypatch):
    monkeypatch.setattr("gns_studio.domains.characters.training.symbolic.VALIDATION_ALPHABETS", ["Beta"])
    out = tmp_path / "mine.safetensors"
    short, longer = (values(fit_symbolic(out, omniglot, epochs, 0))["validation_loss"] for epochs in (1, 5))
    assert longer < short and find_prior(out, model).history["validation_loss"] == longer
    out.write_text("notes")
    with pytest.raises(WeightsError, match="would be replaced"):
        list(fit_symbolic(out, omniglot, 1, 0))


def test_the_commands_take_priors_and_temperatures(omniglot, people, monkeypatch):
    for command, measure in (("samples", "bpl_0.9.accuracy"), ("novelty", "bpl_0.9.distance")):
        monkeypatch.setattr(f"gns_studio.api.experiments.{command}.known_and_new", lambda *_: people)
        words = ["evaluate", command, "--data", str(omniglot), "-n", "10", "--prior", "bpl", "--json", "--temperature"]
        lines = CliRunner().invoke(main, [*words, "0.9"], catch_exceptions=False).stdout.splitlines()
        assert measure in [json.loads(line)["measure"] for line in lines]


def test_priors_in_files_of_one_name_are_measured_apart(model, tmp_path):
    files = [shutil.copy(shipped_prior("bpl"), tempfile.mkdtemp(dir=tmp_path)) for _ in range(2)]
    chosen = samplers(find_priors(files, model), [0.5])
    assert len({sampler.key for sampler in chosen}) == 2
