import json

import numpy as np
import pytest
from click.testing import CliRunner

from gns_studio.api.experiments.ablation import _same_way
from gns_studio.api.experiments.parsing import evaluate_parsing
from gns_studio.api.experiments.statistics import calibration_error
from gns_studio.api.workers.pool import Workers
from gns_studio.cli.main import main
from gns_studio.core.geometry import Drawing
from gns_studio.core.records import Measurement
from gns_studio.core.render import bitmap
from gns_studio.domains.characters.omniglot import validation_alphabets
from gns_studio.inference.agreement import Outline
from tests.support import CROSS, TEE, write_omniglot


def evaluate(*arguments):
    result = CliRunner().invoke(main, ["evaluate", *map(str, arguments), "--json"])
    assert result.exit_code == 0, result.output
    return {row["measure"]: row for row in map(json.loads, result.stdout.splitlines())}


def test_calibration_error_by_hand():
    assert calibration_error([0.75] * 4, [True, True, True, False]) == 0
    assert calibration_error([1.0, 1.0, 0.15, 0.15], [True, False, True, False]) == pytest.approx((1 + 0.7) / 4)


@pytest.mark.parametrize("flags", [[], ["--redraw"]])
def test_parsing_is_measured(omniglot, flags):
    rows = evaluate("parsing", "--data", omniglot, *flags)
    assert rows["drawings"]["value"] == 8 and rows["people_strokes"]["value"] == 2
    assert rows["fit"]["value"] > 0.89
    assert 50 <= rows["same_program_top_5"]["value"] >= rows["same_program"]["value"]
    low, high = rows["same_program"]["interval"]
    assert low <= rows["same_program"]["value"] <= high


def test_strokes_that_are_not_the_images_never_agree(model):
    with Workers(model, 1) as workers:
        rows = list(evaluate_parsing(workers, [(Drawing([np.array([[0, 0], [0, 100]])]), bitmap(TEE))], 0))
    values = {row.measure: row.value for row in rows if isinstance(row, Measurement)}
    assert values["same_program_top_5"] == values["same_strokes"] == values["in_space"] == 0
    assert values["calibration_gap_parse"] > 30


def test_the_ablation_the_ceiling_and_steadiness_are_measured(tmp_path, model):
    write_omniglot(tmp_path, "background", ["Alpha", *validation_alphabets(model)])
    write_omniglot(tmp_path, "evaluation", "A", drawers=3)
    rows = evaluate("parsing", "--data", tmp_path, "-n", 6, "--ablation")
    assert (
        rows["ablation_default"]["value"] == evaluate("parsing", "--data", tmp_path, "-n", 6)["same_program"]["value"]
    )
    assert rows["people_agree"]["value"] == rows["people_usual"]["value"] == 100
    assert evaluate("parsing", "--data", tmp_path, "-n", 3, "--steadiness")["steady_shift"]["value"] > 50


def test_two_people_agree_only_in_order_and_direction():
    tee, *others = (
        Outline.of(paths).points / 60
        for paths in (TEE, [3 + each for each in TEE], TEE[::-1], [TEE[0], TEE[1][::-1]], CROSS)
    )
    assert [_same_way(tee, other) for other in others] == [True, False, False, False]


def test_chains_are_measured_and_too_short_a_run_counts_as_unmixed(omniglot):
    values = {
        name: row["value"] for name, row in evaluate("chains", "--data", omniglot, "-n", 2, "--steps", 80).items()
    }
    assert values["ess_log_joint_per_second"] > 0 and 0 <= values["disagreement"] <= 1
    assert 0 < values["acceptance_regrow"] < 100 and values["seconds_1000"] is None
    assert evaluate("chains", "--data", omniglot, "-n", 1, "--steps", 5)["mixed"]["value"] == 0
