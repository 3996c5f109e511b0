import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from gns_studio.domains.characters.episodes import random_episodes
from gns_studio.domains.characters.omniglot import Item
from gns_studio.domains.characters.training.matching import fit_costs, fit_matching, fit_odds
from gns_studio.domains.models import load_model
from gns_studio.model.weights import save_model


def test_an_episode_keeps_to_one_alphabet_and_never_pairs_a_drawing_with_itself():
    sizes = {"Large": 25, "Exact": 20, "Small": 19}
    items = [Item(name, c, d) for name, size in sizes.items() for c in range(size) for d in range(3)]
    episodes = random_episodes(items, 6, np.random.default_rng(0))
    assert [{item.alphabet for part in each for item in part} for each in episodes] == [{"Large"}, {"Exact"}] * 3
    for examples, queries in episodes:
        assert len({item.character for item in examples}) == 20
        assert all(a.character == b.character and a.drawer != b.drawer for a, b in zip(examples, queries, strict=True))


def test_the_odds_recover_a_known_likelihood_ratio():
    """With wrong classes at N(0, 1) and right ones at N(3, 1), the log ratio is 3 x - 4.5."""
    scores = np.random.default_rng(0).normal(size=(300, 20, 20)) + 3 * np.eye(20)
    odds = fit_odds(10 * scores + 7)
    assert odds.scale == pytest.approx(0.3, rel=0.05) and odds.offset == pytest.approx(-4.5 - 2.1, abs=0.4)
    chances = softmax(odds.scale * 10 * scores, 2)
    assert chances.max(2).mean() == pytest.approx((chances.argmax(2) == np.arange(20)).mean(), abs=0.02)


def test_the_costs_go_to_the_departure_that_tells_classes_apart():
    terms = np.random.default_rng(0).uniform(20, 60, (20, 10, 10, 7))
    terms[..., 2] *= 1 - 0.8 * np.eye(10)
    costs = fit_costs(terms)
    assert costs.speck > 5 * max(costs.line, costs.end, costs.free_end, costs.turn)


def test_a_fit_replaces_the_matcher_and_nothing_else(model, omniglot, tmp_path):
    save_model(replace(model, history={"validation_alphabets": ["Beta"]}), weights := tmp_path / "w.safetensors")
    shutil.copy(omniglot / "images_background.zip", tmp_path)
    found = {each.measure: each.value for each in fit_matching(weights, tmp_path, 4, 0) if hasattr(each, "measure")}
    fitted = load_model(weights)
    assert fitted.sha256 != model.sha256 and (fitted.tokens, fitted.calibration) == (model.tokens, model.calibration)
    assert fitted.matcher.scales.warp == found["warp"] and found["validation_error_learned"] == 0
