import json
import os
import shutil
import subprocess
import sys
import tomllib
from functools import partial
from importlib import metadata
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from gns_studio import paths
from gns_studio.cli import checks, doctor
from gns_studio.cli.checks import Check, all_checks
from gns_studio.core import compiled

ROOT = Path(__file__).parents[2]


def finding(name, omniglot=None):
    return next(check for check in all_checks(omniglot) if check.name == name).run()


def test_it_works_where_nothing_but_click_is_installed(tmp_path):
    (tmp_path / "click").symlink_to(Path(click.__file__).parent)
    (record := tmp_path / "gns_studio-0.dist-info").mkdir()
    (record / "METADATA").write_text(metadata.distribution("gns-studio").read_text("METADATA"), "utf-8")
    command = [sys.executable, "-S", ROOT / "main.py", "doctor", "--json"]
    ran = subprocess.run(command, env={"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True)
    found = {line["check"]: line for line in map(json.loads, ran.stdout.splitlines())}
    assert ran.returncode == 1 and not ran.stderr and list(found) == [check.name for check in all_checks(None)]
    assert [name for name, line in found.items() if line["ok"]] == ["Python"]
    assert found["torch"]["required"] and "whl/cpu" in found["torch"]["remedy"] and not found["dask"]["required"]


def test_every_dependency_is_checked_and_loads(monkeypatch):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    monkeypatch.setattr(metadata, "requires", lambda _: declared)
    found = {check.name: check.run().ok for check in checks._packages()}
    assert found == {each.partition(">=")[0]: True for each in declared if ";" not in each}


@pytest.mark.parametrize(("required", "status"), [(False, 0), (True, 1)])
def test_only_what_is_required_sets_the_status(monkeypatch, required, status):
    monkeypatch.setattr(doctor, "all_checks", lambda _: [Check("thing", required, partial(int, "x"), "Get it.")])
    result = CliRunner().invoke(doctor.doctor)
    assert result.exit_code == status and "Get it." in result.stdout and result.stdout.endswith(": thing.\n")


def test_a_check_that_crashes_does_not_stop_the_others():
    crashed, after = doctor.examine([Check("a", True, partial(os._exit, 7), "Mend."), Check("b", True, os.getcwd, "")])
    assert not crashed.ok and "status 7" in crashed.detail and (after.ok, after.detail) == (True, str(Path.cwd()))


def test_a_crash_is_noticed_on_windows_where_polling_a_closed_pipe_raises(monkeypatch):
    def poll(pipe, timeout):
        raise BrokenPipeError

    monkeypatch.setattr(Connection, "poll", poll)
    (crashed,) = doctor.examine([Check("a", True, partial(os._exit, 7), "Mend.")])
    assert "status 7" in crashed.detail


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_only_linux_is_advised_to_use_linuxs_variables_and_x11(monkeypatch, platform):
    monkeypatch.setattr(checks, "sys", SimpleNamespace(platform=platform))
    advice = " ".join(check.remedy for check in all_checks(None))
    assert ("XDG_" in advice) == ("ssh -X" in advice) == (platform == "linux")


def test_every_shipped_weights_file_has_its_checksum():
    """After training new ones: (cd models && sha256sum *.safetensors) > resources/weights.sha256"""
    assert finding("weights").detail.startswith(f"{len(list(ROOT.glob('models/*.safetensors')))} files match")


def test_changed_and_missing_weights_are_named(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "models", tmp_path / "models")
    monkeypatch.setattr(paths, "SHIPPED_WEIGHTS", folder / "gns.safetensors")
    (folder / "bpl.safetensors").unlink()
    (damaged := folder / "embedding.safetensors").write_bytes(damaged.read_bytes()[:-1] + b"?")
    found = finding("weights")
    assert not found.ok and "bpl.safetensors is missing, and embedding.safetensors does not match" in found.detail


@pytest.mark.parametrize(("version", "ok"), [("2.1.10", False), ("2.13.0+cpu", True), ("10.0rc1", True)])
def test_versions_compare_as_numbers(monkeypatch, version, ok):
    monkeypatch.setattr(metadata, "version", lambda _: version)
    assert finding("torch").ok is ok


def test_a_folder_is_judged_without_being_made():
    folder = paths.recovery_folder()
    assert finding("recovery folder").ok and not folder.parents[1].exists()
    folder.parents[1].write_text("A file is in its way.")
    assert not finding("recovery folder").ok and "XDG_STATE_HOME" in finding("recovery folder").remedy


def test_a_kernel_cache_that_cannot_be_kept_is_found(monkeypatch):
    assert finding("kernel cache").ok
    monkeypatch.setattr(compiled, "cache_folders", {None})
    assert "every launch" in finding("kernel cache").detail


def test_what_omniglot_lacks_is_named(omniglot, tmp_path):
    assert "images_background" in finding("Omniglot", tmp_path).detail
    assert "one-shot runs" in finding("Omniglot", omniglot).detail
