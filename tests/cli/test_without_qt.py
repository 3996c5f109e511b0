"""An installation without the `gui` extra."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from tests.support import TEE, png

ROOT = Path(__file__).parents[2]
EXTRA = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]["gui"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A new environment, with links to every package of this one but Qt's."""
    folder = tmp_path_factory.mktemp("node")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.lower().startswith(("pyside6", "shiboken6", "pyqtgraph")):
            (site / entry.name).symlink_to(entry)

    def run(*words):
        return subprocess.run([run.python, ROOT / "main.py", *words], capture_output=True, text=True)

    run.python = os.fspath(folder / "bin" / "python")
    return run


def installs_the_extra(advice, python):
    words = shlex.split(advice.partition("Run: ")[2])
    return words[:4] == [python, "-m", "pip", "install"] and words[4:] == [each.lower() for each in EXTRA]


def test_the_window_names_the_command_that_installs_qt(run):
    ran = run()
    assert ran.returncode == 1 and installs_the_extra(ran.stderr, run.python)


def test_doctor_passes_and_names_it_too(run):
    ran = run("doctor", "--json")
    found = {line["check"]: line for line in map(json.loads, ran.stdout.splitlines())}
    assert ran.returncode == 0 and not found["display"]["ok"]
    assert all(installs_the_extra(found[name]["remedy"], run.python) for name in ("pyqtgraph", "PySide6-Essentials"))


def test_a_command_draws_its_figure(run, tmp_path):
    (tmp_path / "tee.png").write_bytes(png(TEE))
    ran = run("parse", tmp_path / "tee.png", "--figure", tmp_path / "tee.pdf")
    assert ran.returncode == 0 and (tmp_path / "tee.pdf").read_bytes().startswith(b"%PDF")
