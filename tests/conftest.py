import os
import threading

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As the program sets it, before numpy is imported.

import platformdirs
import pytest
import torch
from hypothesis import settings

from gns_studio.domains.models import load_model
from tests.sessions import make_items
from tests.support import write_omniglot

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def model():
    return load_model()


@pytest.fixture(scope="session")
def doodles():
    return load_model("doodles")


@pytest.fixture(scope="session")
def items(model):
    return make_items(model)


@pytest.fixture(scope="session")
def omniglot(tmp_path_factory):
    """A folder laid out as Omniglot is, with drawings of our own."""
    root = tmp_path_factory.mktemp("omniglot")
    write_omniglot(root, "background", ["Alpha", "Beta"])
    write_omniglot(root, "evaluation", ["Gamma"])
    return root


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """No test reads the developer's preferences, or offers to recover their work."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("state", "config", "cache"):
        monkeypatch.setattr(platformdirs, f"user_{kind}_path", lambda *_, kind=kind, **__: home / kind / "gns-studio")
    for kind in ("state", "config"):  # For the programs that tests start. The cache holds the fonts, and stays.
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(home / kind))


@pytest.fixture(autouse=True)
def exact_floats():
    """Commands that train turn denormal numbers off for their process, and hypothesis then refuses to run."""
    yield
    torch.set_flush_denormal(False)


@pytest.fixture(autouse=True)
def no_engine_left_running():
    yield
    assert "gns-engine" not in [thread.name for thread in threading.enumerate()]
