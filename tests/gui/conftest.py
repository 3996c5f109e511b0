from functools import partial

import pytest

from gns_studio.gui.window import MainWindow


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
