"""The installed program, on a real X server, driven from outside."""

import os
import signal
import subprocess
import sys
import time

import pytest
from PIL import ImageGrab

from gns_studio.io.sessions.storage import read_session
from gns_studio.paths import recovery_folder
from gns_studio.plot.picture import chain_colour
from tests.support import PROGRAM, coloured, stroke_pixels

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")
QUESTION = "^GNS Studio$"
BEST_PARSE = (717, 87, 823, 200)
"""The first parse's card on a 1280x720 screen."""
CANVAS = (190, 85, 495, 440)
MAP = (190, 130, 780, 600)


def headless():
    kept = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    return kept | {"QT_QPA_PLATFORM": "xcb"}


class Desktop:
    def __init__(self, display):
        self.display = display
        self.environment = headless() | {"DISPLAY": display}
        self.program = None

    def launch(self, *arguments, title="Untitled"):
        self.program = subprocess.Popen([PROGRAM, *arguments], env=self.environment, stderr=subprocess.PIPE, text=True)
        self.focus(title)

    def kill(self):
        if self.program:
            self.program.kill()
            self.program.communicate()

    def focus(self, title):
        """`search --sync` cannot do the waiting: before version 3.2021, it dies if any window closes as it looks."""
        words = ("search", "--onlyvisible", "--name", title, "windowfocus", "--sync")
        self.poll(lambda: self.xdotool(*words).returncode == 0, f"a window named {title}")

    def quit_and_discard(self):
        self.do("key", "ctrl+q")
        self.focus(QUESTION)
        self.do("key", "Tab", "key", "space")  # From Save, the default, to Discard.
        self.assert_clean_exit()

    def xdotool(self, *words):
        return subprocess.run(["xdotool", *map(str, words)], env=self.environment, timeout=60)

    def do(self, *words):
        self.xdotool(*words).check_returncode()

    def drag(self, *points):
        moves = [word for x, y in points[1:] for word in ("mousemove", x, y)]
        self.do("mousemove", *points[0], "mousedown", 1, *moves, "mouseup", 1)

    def wait_for_strokes(self, region, count):
        wanted = [stroke < count for stroke in range(4)]
        self.wait_until(
            lambda screenshot: [stroke_pixels(screenshot, n).sum() > 30 for n in range(4)] == wanted, region
        )

    def wait_until(self, condition, region):
        self.poll(lambda: condition(ImageGrab.grab(region, xdisplay=self.display)), f"the screen at {region}")

    def poll(self, condition, awaited):
        """Another process sends no signals."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and self.program.poll() is None:
            if condition():
                return
            time.sleep(0.05)
        self.program.kill()
        pytest.fail(f"Waited in vain for {awaited}. The program wrote: {self.program.communicate()[1]}")

    def assert_clean_exit(self):
        errors = self.program.communicate(timeout=60)[1]
        assert self.program.returncode == 0 and "Traceback" not in errors, errors


@pytest.fixture
def desktop():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        desktop = Desktop(f":{server.stdout.readline().strip()}")
        yield desktop
        desktop.kill()
        server.kill()  # It can sleep through a SIGTERM that comes as its last client leaves.


def test_draw_see_it_parsed_and_quit_during_a_job(desktop):
    desktop.launch()
    desktop.drag((360, 150), (360, 250), (360, 400))
    desktop.wait_for_strokes(BEST_PARSE, 1)
    desktop.drag((240, 270), (360, 270), (480, 270))
    desktop.wait_for_strokes(BEST_PARSE, 2)
    desktop.wait_for_strokes(CANVAS, 2)
    for step in range(5):  # A grid of twelve strokes keeps the parser busy for a second or more.
        desktop.drag((240, 160 + 55 * step), (480, 160 + 55 * step))
        desktop.drag((250 + 50 * step, 150), (250 + 50 * step, 400))
    desktop.quit_and_discard()


def test_after_a_kill_the_work_is_offered_back_and_saved_to_its_file(desktop, saved):
    desktop.launch(saved, title=saved.name)
    desktop.drag((360, 150), (360, 250), (360, 400))
    desktop.poll(lambda: list(recovery_folder().glob("*.json")), "an autosave")
    desktop.kill()
    desktop.launch(title=QUESTION)
    desktop.do("key", "Return")
    desktop.focus(saved.name)
    desktop.do("key", "ctrl+q")  # Saving first would be a race: a parse that lands after it is unsaved work.
    desktop.focus(QUESTION)
    desktop.do("key", "Return")
    desktop.assert_clean_exit()
    assert len(read_session(saved).items[0].drawing.paths) == 3 and not list(recovery_folder().iterdir())


def test_quit_during_a_run_of_chains(desktop):
    desktop.launch()
    desktop.drag((360, 150), (360, 250), (360, 400))
    desktop.drag((240, 270), (360, 270), (480, 270))
    desktop.wait_for_strokes(BEST_PARSE, 2)
    desktop.do("key", "1")
    desktop.wait_until(lambda screenshot: coloured(screenshot, chain_colour(1)).sum() > 20, MAP)
    desktop.do("key", "F5")
    desktop.quit_and_discard()


def test_an_interrupt_while_the_model_loads_closes_the_window(desktop):
    desktop.launch()
    desktop.program.send_signal(signal.SIGINT)
    desktop.assert_clean_exit()


def test_without_a_display_there_is_a_sentence():
    result = subprocess.run([PROGRAM], env=headless(), capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and result.stderr.startswith("Error: There is no display")


def test_without_qts_libraries_the_command_to_install_them_is_given(tmp_path):
    (tmp_path / "libEGL.so.1").write_bytes(b"")
    environment = headless() | {"LD_LIBRARY_PATH": str(tmp_path)}
    result = subprocess.run([PROGRAM], env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "sudo apt-get install libegl1" in result.stderr


def test_the_window_opens_without_the_slow_imports():
    slow = {"torch", "numba", "scipy", "matplotlib", "h5py", "gns_studio.io.inputs", "gns_studio.plot.export"}
    code = f"import sys, gns_studio.cli.main, gns_studio.gui.app; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
