"""The files in released/ are tiny random networks that release 268cb14 wrote. The scores are those that it gave."""

from pathlib import Path

import numpy as np
import pytest

from gns_studio.core.spline import Stroke
from gns_studio.domains.models import load_model
from gns_studio.domains.priors import find_prior
from gns_studio.model import tensor_file
from gns_studio.model.weights import digest, save_model
from gns_studio.paths import SHIPPED_WEIGHTS

RELEASED = Path(__file__).parent / "released"
TYPES = [
    tuple(Stroke(np.array(controls, float)) for controls in concept)
    for concept in (
        [[[20, 30], [50, 28], [80, 33]], [[50, 30], [52, 80]]],
        [[[40, 20], [30, 60], [60, 85], [75, 50]], [[70, 20]]],
    )
]
GNS = [-96.1933, -93.2542]


@pytest.mark.parametrize(
    ("kind", "examples", "scores"),
    [
        ("h-lstm", None, [-81.3824, -84.0973]),
        ("baseline", None, [-76.5396, -69.8842]),
        ("alphabets", None, GNS),
        ("alphabets", TYPES[:1], [-41.1027, -79.0309]),
    ],
)
def test_a_released_prior_scores_as_it_did(model, kind, examples, scores):
    prior = find_prior(RELEASED / f"{kind}.safetensors", model).conditioned(examples).prior
    assert prior.score(TYPES) == pytest.approx(scores, abs=1e-3)


def test_a_released_model_scores_as_it_did_and_borrows_only_what_it_lacks(model, tmp_path):
    (tensors, header), (old, about) = map(tensor_file.read, (SHIPPED_WEIGHTS, RELEASED / "alphabets.safetensors"))
    since = ("prior", "proposal", "costs", "odds.model", "tokens.size")
    tensors = {name: each for name, each in tensors.items() if not name.startswith(since)}
    tensors |= tensor_file.prefixed(
        "prior", {name: each * (1 + 1e-6) for name, each in tensor_file.under("base", old).items()}
    )
    header |= {"format_version": 1, "architecture": about["architecture"], "sha256": digest(tensors)}
    tensor_file.write(tmp_path / "old", tensors, header)
    loaded = load_model(tmp_path / "old")
    assert loaded.prior.score(TYPES) == pytest.approx(GNS, abs=1e-3)
    assert loaded.matcher.costs == model.matcher.costs and loaded.tokens.size == 0
    assert find_prior("alphabets", loaded).sha256 == model.sha256
    save_model(loaded, tmp_path / "again")
    assert load_model(tmp_path / "again").prior.score(TYPES).tolist() == loaded.prior.score(TYPES).tolist()
