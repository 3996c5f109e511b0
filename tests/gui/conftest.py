from functools import partial

import pytest

from gns_studio.gui.window import MainWindow
from gns_studio.io.sessions.storage import write_session


@pytest.fixture(autouse=True)
def patience(qtbot):
    """No test is a benchmark, and the first window waits for the kernels to compile."""
    qtbot.waitUntil = partial(qtbot.waitUntil, timeout=180_000)


@pytest.fixture
def open_window(qtbot):
    def opened(weights=None, paths=()):
        window = MainWindow(weights, paths)
        qtbot.addWidget(window, before_close_func=lambda window: window.shut_down(keep_unsaved=False))
        window.resize(1280, 720)
        window.show()
        qtbot.waitExposed(window)
        return window

    return opened


@pytest.fixture
def settle(qtbot):
    return lambda window: qtbot.waitUntil(lambda: not (window.engine.busy or window.files.writer.busy))


@pytest.fixture
def window(open_window, settle):
    window = open_window()
    settle(window)
    return window


@pytest.fixture
def saved(items, tmp_path):
    """A session file with the items of `tests.sessions`."""
    write_session(tmp_path / "saved.h5", items)
    return tmp_path / "saved.h5"


@pytest.fixture
def without_model(open_window, settle, tmp_path):
    """Opens a window that can compute nothing, which is also quicker."""

    def opened(*paths):
        window = open_window(tmp_path / "no weights", paths)
        settle(window)
        return window

    return opened
