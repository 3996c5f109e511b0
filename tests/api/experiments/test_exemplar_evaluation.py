import json
import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageOps

from gns_studio.api.experiments import exemplars as experiment
from gns_studio.cli.main import main
from gns_studio.core.render import bitmap
from gns_studio.core.spline import Stroke
from gns_studio.domains.characters import embedding
from gns_studio.domains.characters.training import tokens
from gns_studio.domains.characters.training.embedding import fit_embedding
from gns_studio.domains.models import load_model
from gns_studio.errors import InputError, WeightsError
from gns_studio.inference.agreement import overlap
from gns_studio.inference.search import finish
from gns_studio.io.comparisons import read_comparison
from gns_studio.model.tokens import TokenScales
from gns_studio.model.weights import save_model
from tests.support import BAR, CROSS, TEE, line, write_omniglot


def measured(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return {each["measure"]: each for each in map(json.loads, result.stdout.splitlines())}


def test_the_fit_recovers_the_scales_that_moved_the_points():
    true, rng = TokenScales(3, 0.1, 0, 16, 0, 4, 25, 0.5), np.random.default_rng(0)
    strokes = tuple(Stroke(path[::15]) for path in TEE)
    root, pairs = np.linalg.cholesky(true.covariance(strokes)), []
    for _ in range(30):
        moves = root @ rng.standard_normal((len(root), 2))
        pairs.append(tokens.Pair(strokes, moves, np.zeros_like(moves)))
    fitted = finish(tokens.fit_scales(pairs))
    assert np.diag(fitted.covariance(strokes)) == pytest.approx(np.diag(true.covariance(strokes)), rel=0.35)
    assert (fitted.stroke_warp, fitted.stroke_reach, fitted.noise) == pytest.approx((4, 25, 0), rel=0.25)


def test_strokes_pair_up_in_any_order_and_direction_or_not_at_all():
    pair = tokens.paired(TEE, [TEE[1][::-1] + (5, -3), TEE[0] + (5, -3)])
    assert pair.moves == pytest.approx(np.tile([5, -3], (len(pair.moves), 1)))
    assert tokens.paired(TEE, BAR) is None
    assert tokens.paired(TEE, [TEE[1], line(22, 84, 82, 84)]) is None


def test_fitting_tokens_changes_nothing_else(model, omniglot, tmp_path):
    path, before = tmp_path / "w.safetensors", replace(model, history={"validation_alphabets": ["Beta"]})
    save_model(before, path)
    printed = measured("fit", "tokens", path, "--data", omniglot, "-n", 2)
    after = load_model(path)
    assert after.tokens.linear == printed["linear"]["value"] != before.tokens.linear
    assert after.history == {**before.history, "token_pairs": 2}
    assert replace(after, tokens=before.tokens).sha256 == before.sha256


def test_recognition_is_the_mean_over_every_choice_of_distractors():
    similarities = np.random.default_rng(0).random((1, 22))
    target = int(np.argsort(-similarities[0])[1])
    others = np.delete(similarities[0], target)
    wins = [max(chosen) < similarities[0, target] for chosen in combinations(others, 19)]
    assert experiment.recognised(similarities, target) == pytest.approx([np.mean(wins)])


def test_spread_ignores_position_and_not_shape():
    assert experiment.distance(BAR[0], BAR[0] + 9) == pytest.approx(0, abs=1e-9)
    assert experiment.distance(*CROSS) == pytest.approx(15, rel=0.02)


def test_a_copier_and_a_muddler_are_told_apart_from_people(tmp_path):
    write_omniglot(tmp_path, "evaluation", ["Gamma"], drawers=3)
    command, saved = ("evaluate", "exemplars", "--variability", 1, "--workers", 1), tmp_path / "saved"
    first = measured(*command, "--data", tmp_path, "-n", 2, "--save", saved)
    targets = sorted((saved / "targets").iterdir())
    for maker, sources in (("copier", targets), ("muddler", targets[::-1])):
        for target, source in zip(targets, sources, strict=True):
            (saved / maker / target.stem).mkdir(parents=True)
            for name in ("1.png", "2.png"):
                shutil.copy(source, saved / maker / target.stem / name)
    second = measured(*command, "-n", 0, "--compare", saved)
    values = {name.removeprefix("compared."): each["value"] for name, each in second.items()}
    assert [values[f"{row}.recognised"] for row in ("copier", "muddler")] == [100, 0]
    assert values["copier.spread"] == values["copier.diversity"] == 0
    assert values["gns_1.diversity"] > 0.05
    assert values["gns_1.spread_ratio"] == pytest.approx(values["gns_1.spread"] / values["people.spread"])
    assert values["gns_1.spread"] == pytest.approx(first["omniglot.gns_1.spread"]["value"])
    low, high = second["compared.gns_1.spread"]["interval"]
    assert low < values["gns_1.spread"] < high


def test_framed_turing_stimuli_are_read_as_their_ink(tmp_path):
    for folder in ("targets", "bpl"):
        (tmp_path / folder).mkdir()
    for number, paths in ((1, TEE), (10, CROSS)):
        (image := Image.fromarray(~bitmap(paths))).save(tmp_path / "targets" / f"handwritten{number}.png")
        framed = ImageOps.expand(ImageOps.crop(image.resize((210, 210)).convert("RGB"), 1), 1, "black")
        for repeat in (1, 2):
            framed.save(tmp_path / "bpl" / f"image_c{number}_r{repeat}.png")
    tees, crosses = read_comparison(tmp_path).rows["bpl"]
    assert (
        [overlap(image, bitmap(TEE)) for image in tees] == [overlap(each, bitmap(CROSS)) for each in crosses] == [1, 1]
    )
    (tmp_path / "bpl" / "image_c10_r2.png").unlink()
    with pytest.raises(InputError, match="too few examples of handwritten10"):
        read_comparison(tmp_path)


def test_an_embedding_is_trained_and_never_written_over_other_weights(model, tmp_path):
    write_omniglot(tmp_path, "background", ["Alpha", "Greek"], drawers=3)
    printed = measured("fit", "embedding", tmp_path / "e.safetensors", "--data", tmp_path, "--steps", 2)
    assert printed["characters"]["value"] == 4
    tee, moved, cross = embedding.load_embedding(tmp_path / "e.safetensors").of(
        [np.concatenate(TEE), np.concatenate(TEE) + 7, np.concatenate(CROSS)]
    )
    assert np.allclose(tee, moved, atol=1e-5)
    assert not np.allclose(tee, cross, atol=1e-3)
    save_model(model, tmp_path / "w.safetensors")
    with pytest.raises(WeightsError, match="would be replaced"):
        list(fit_embedding(tmp_path / "w.safetensors", tmp_path, 1, 0))
