import numpy as np
import pytest
import safetensors.torch
import torch

from gns_studio import Drawing, parse
from gns_studio.domains.models import load_model
from gns_studio.errors import InputError, WeightsError
from gns_studio.model import tensor_file
from gns_studio.model.weights import digest, save_model
from gns_studio.paths import SHIPPED_WEIGHTS
from tests.support import TEE

SHIPPED = SHIPPED_WEIGHTS.read_bytes()


def test_the_shipped_weights_are_small_and_calibrated(model):
    assert len(SHIPPED) <= 5_000_000 and model.calibrated


def test_loading_and_saving_changes_nothing(tmp_path):
    state = torch.get_rng_state()
    save_model(load_model(SHIPPED_WEIGHTS), tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == SHIPPED
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "damaged"),
        (SHIPPED[: len(SHIPPED) // 2], "damaged"),
        (SHIPPED[:-1] + bytes([SHIPPED[-1] ^ 1]), "checksum"),
        (safetensors.torch.save({"a": torch.zeros(1)}), "another program"),
    ],
    ids=["empty", "cut short", "one bit", "foreign"],
)
def test_a_bad_file_is_named_with_a_remedy(tmp_path, content, words):
    (tmp_path / "bad.safetensors").write_bytes(content)
    with pytest.raises(WeightsError, match=rf"bad\.safetensors.*{words}.*Choose another"):
        load_model(tmp_path / "bad.safetensors")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format_version": 3}, "newer"),
        ({"kind": "other"}, "kind other"),
        ({"domain": "other"}, "Update GNS Studio"),
        ({"architecture": {"hidden": 10**9}}, "too large"),
        ({"architecture": {"hidden": 8}}, "damaged"),
        ({"calibration": {"prior_temperature": 0}}, "impossible"),
    ],
)
def test_a_header_that_cannot_be_used_says_why(tmp_path, change, words):
    tensors, header = tensor_file.read(SHIPPED_WEIGHTS)
    tensor_file.write(tmp_path / "changed", tensors, header | change)
    with pytest.raises(WeightsError, match=words):
        load_model(tmp_path / "changed")


def test_weights_of_format_1_keep_their_prior_and_take_the_shipped_proposal(tmp_path, model):
    tensors, header = tensor_file.read(SHIPPED_WEIGHTS)
    tensors = {name: 0.99 * each for name, each in tensors.items() if not name.startswith("proposal")}
    tensors["junctions.arc.2.bias"] = np.zeros(2)
    old = {"beta": 0.04, "prior_temperature": 2.7, "per_stroke": 0.2, "per_point": -1.1, "junction_weight": 0.65}
    tensor_file.write(
        tmp_path / "old", tensors, header | {"format_version": 1, "calibration": old, "sha256": digest(tensors)}
    )
    loaded = load_model(tmp_path / "old")
    assert (
        np.array_equal(loaded.prior.networks.encoder.place.detach(), tensors["prior.encoder.place"])
        and not loaded.calibrated
    )
    assert loaded.proposal is model.proposal and len(parse(Drawing(TEE), model=loaded).parses[0].strokes) == 2


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(WeightsError, match=r"no weights file at .*gone"):
        load_model(tmp_path / "gone")


def test_a_number_is_no_path():
    with pytest.raises(InputError, match="path of a weights file"):
        load_model(3)
