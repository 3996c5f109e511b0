from collections import Counter

import numpy as np
import pytest

from gns_studio import parse
from gns_studio.core.geometry import FRAME
from gns_studio.inference import search
from gns_studio.inference.agreement import EquivalenceClasses, parts_of
from gns_studio.inference.refine import hessian
from gns_studio.model.joint import Calibration
from gns_studio.model.likelihood import log_likelihood
from tests.inference.enumeration import SMALL, every_covering, exact, is_visible, posterior_of


def test_bayes_rule_is_the_prior_with_its_volume_and_the_likelihood(model):
    posterior = posterior_of("tee", Calibration())
    programs = list(exact("tee"))[::17]
    for program, terms in zip(programs, posterior.log_joint(programs), strict=True):
        concept = [posterior.fit(walk).minimal for walk in program]
        curvatures = np.concatenate([np.linalg.eigvalsh(hessian(stroke)) for stroke in concept])
        volume = np.log(np.sqrt(2 * np.pi / (curvatures + 1 / 1.5**2))).sum()
        assert terms.prior == pytest.approx(model.prior.score([tuple(concept)])[0] + volume, abs=0.02)
        assert (terms.image, terms.habit) == pytest.approx(
            (log_likelihood(posterior.strokes(program), posterior.image, FRAME), 0)
        )


def test_a_hidden_walk_is_outside_the_space():
    posterior = posterior_of("ell")
    programs = every_covering(posterior.graph)
    assert list(map(posterior.allows, programs)) == list(map(is_visible, programs)) and len(exact("ell")) < len(
        programs
    )


@pytest.mark.parametrize("name", SMALL)
def test_weights_and_ambiguity_are_those_of_the_whole_posterior(name):
    result = parse(~posterior_of(name).image, k=3).result
    classes, programs, parts = EquivalenceClasses(result.space.graph, result.space.leaders), Counter(), Counter()
    for program, chance in exact(name).items():
        programs[classes.of(program)] += chance
        parts[parts_of(classes.of(program))] += chance
    for listed, chances in ((result.parses, programs), (result.parts, parts)):
        expected = [result.space.share * chance for _, chance in chances.most_common(3) if chance > 0.001]
        assert [each.weight for each in listed][: len(expected)] == pytest.approx(expected, abs=0.015)
    assert result.other == pytest.approx(1 - sum(each.weight for each in result.parses)) and result.other > 0
    assert result.ambiguity == pytest.approx(-sum(each * np.log2(each) for each in programs.values() if each), abs=0.15)


def test_draws_stand_for_what_a_narrow_search_does_not_find(monkeypatch):
    monkeypatch.setattr(search, "_BEAM", 1)
    monkeypatch.setattr(search, "ORDERS", 1)
    posterior, totals, alone = posterior_of("dotted equals"), [], []
    truth = np.logaddexp.reduce(np.sum(posterior.log_joint(list(exact("dotted equals"))), 1))
    for seed in range(10):
        found = search.finish(search.search(posterior, 1, np.random.default_rng(seed)))
        log_joints = found.evidence @ posterior.calibration.powers
        totals.append(np.exp(found.log_total(log_joints) - truth))
        alone.append(np.exp(log_joints[found.log_counts == 0] - truth).sum())
    assert np.mean(totals) == pytest.approx(1, abs=0.04) and np.mean(alone) < 0.93
