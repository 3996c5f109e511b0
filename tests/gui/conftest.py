import pytest

from gns_studio.gui.window import MainWindow


@pytest.fixture
def open_window(qtbot):
    def opened(weights=None):
        window = MainWindow(weights)
        qtbot.addWidget(window)
        window.resize(1280, 720)
        window.show()
        qtbot.waitExposed(window)
        return window

    return opened


@pytest.fixture
def settle(qtbot):
    """Wait for the engine. The first window also waits for the kernels to compile."""
    return lambda window: qtbot.waitUntil(lambda: not window.engine.busy, timeout=120_000)


@pytest.fixture
def window(open_window, settle):
    window = open_window()
    settle(window)
    return window
