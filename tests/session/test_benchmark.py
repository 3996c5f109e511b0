import json

import h5py
import numpy as np
from click.testing import CliRunner

from gns_studio.cli.main import main
from gns_studio.session.benchmark import jittered
from gns_studio.session.storage import write_session


def test_jittered_copies_share_no_rows_and_no_numbers(items, tmp_path):
    def stored(copies):
        rng = np.random.default_rng(0)
        write_session(tmp_path / "a.h5", [jittered(items[0], rng) for _ in range(copies)])
        with h5py.File(tmp_path / "a.h5") as file:
            names = ("splines/controls", "parses/log_prior", "walks/arcs", "runs/controls")
            return np.array([len(np.unique(file[name][:], axis=0)) for name in names])

    assert stored(1).all() and (stored(3) == 3 * stored(1)).all()


def test_the_command_measures_both_sizes(omniglot):
    command = ["evaluate", "sessions", "--data", str(omniglot), "--runs", "1", "--steps", "5", "--json", "-n"]
    result = CliRunner().invoke(main, [*command, "1"])
    assert result.exit_code == 0, result.output
    values = {line["measure"]: line["value"] for line in map(json.loads, result.stdout.splitlines())}
    assert len(values) == 15 and values["session_save"] > 0 and values["tenfold_open"] > 0
    assert values["growth_size"] == values["tenfold_size"] / values["session_size"] > 1
    assert "needs 20 drawings, and there are 16" in CliRunner().invoke(main, [*command, "2"]).stderr
