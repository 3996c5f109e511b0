import json

from click.testing import CliRunner

from benchmarks.__main__ import main
from tests.doodles import write_sketches


def test_the_flat_model_is_no_smaller_and_both_are_measured(tmp_path):
    write_sketches(tmp_path / "train", 4)
    write_sketches(tmp_path / "test", 1, seed=1)
    result = CliRunner().invoke(main, ["flat", str(tmp_path), "--epochs", "1", "--width", "16", "-n", "1", "--json"])
    assert result.exit_code == 0, result.output
    values = {row["measure"]: row["value"] for row in map(json.loads, result.stdout.splitlines())}
    assert 1 <= values["flat.parameters"] / values["parts.parameters"] < 1.3
    assert abs(values["gap"] - values["parts.loss"] + values["flat.loss"]) < 1e-6 and "flat.recognised.0.5" in values
