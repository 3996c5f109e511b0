import json

import h5py
import numpy as np
from click.testing import CliRunner

from benchmarks import hot_paths, speed
from benchmarks.__main__ import main
from benchmarks.sessions import jittered
from gns_studio.io.sessions.storage import write_session


def test_jittered_copies_share_no_rows_and_no_numbers(items, tmp_path):
    def stored(copies):
        rng = np.random.default_rng(0)
        write_session(tmp_path / "a.h5", [jittered(items[0], rng) for _ in range(copies)])
        with h5py.File(tmp_path / "a.h5") as file:
            names = ("splines/controls", "parses/log_prior", "walks/arcs", "runs/controls")
            return np.array([len(np.unique(file[name][:], axis=0)) for name in names])

    assert stored(1).all() and (stored(3) == 3 * stored(1)).all()


def test_the_command_measures_both_sizes(omniglot):
    command = ["sessions", "--data", str(omniglot), "--runs", "1", "--steps", "5", "--json", "-n"]
    result = CliRunner().invoke(main, [*command, "1"])
    assert result.exit_code == 0, result.output
    values = {line["measure"]: line["value"] for line in map(json.loads, result.stdout.splitlines())}
    assert len(values) == 15 and values["session_save"] > 0 and values["tenfold_open"] > 0
    assert values["growth_size"] == values["tenfold_size"] / values["session_size"] > 1
    assert "10 times -n of 16 drawings" in CliRunner().invoke(main, [*command, "2"]).stderr


def test_speed_is_measured_in_a_real_window(omniglot, monkeypatch):
    for name, value in {"_STEPS": 5, "_STROKES": (1, 3), "_LAUNCHES": 1}.items():
        monkeypatch.setattr(speed, name, value)
    for name, value in {"_SAMPLES": 3, "_BATCH": 3, "_REPEATS": 1}.items():
        monkeypatch.setattr(hot_paths, name, value)
    launch = speed._launch  # Compiling afresh would take half a minute, so each command gives its help.
    monkeypatch.setattr(speed, "_launch", lambda words, **more: launch([*words, "--help"], **more))
    result = CliRunner().invoke(main, ["speed", "--data", str(omniglot), "-n", "2", "--long-run", "100", "--json"])
    values = {row["measure"]: row["value"] for row in map(json.loads, result.stdout.splitlines())}
    for path in ("gradient", "chain_step", "refit", "sampling", "training"):
        assert values.pop(f"{path}_difference") < (0.5 if path == "refit" else 0.05)
    assert all(value > 0 for value in values.values()) and {"parse_strokes_3", "help", "command_memory"} < set(values)
    assert values["window_visible"] < values["window_ready"]
    assert "window_parses_median" in values
