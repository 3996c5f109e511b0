"""Kill the real window as it saves a participant's strokes: `python -m tests.gui.kills [KILLS] [SEED]`.

After each kill the file must open, with every stroke whose save had ended, and the next window goes on from it.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from gns_studio.core.geometry import Drawing
from gns_studio.io.sessions.items import Character
from gns_studio.io.sessions.storage import read_session, write_session

_PARTIAL = ".study.h5*.partial"


def stroke(number):
    return np.random.default_rng(number).uniform(10, 90, (30, 2))


def strokes_in(items):
    return [path for item in items if item.participant for path in item.drawing.paths]


def sit(file):
    """Draw for ever, and print how many strokes each save held once it has ended."""
    from PySide6.QtCore import QTimer

    from gns_studio.api.collecting import Prompt
    from gns_studio.gui.app import open_window, start_qt
    from gns_studio.gui.collect.booth import Booth

    application, window = start_qt(), open_window(file.with_name("no weights"), [file])
    while window.files.origin is None:
        application.processEvents()
    booth = Booth(window, window.document, window.files, window.batch, "P", [Prompt("a")] * 1000)

    def draw():
        if not window.files.writer.busy:
            count = len(strokes_in(window.document.snapshot()[0]))
            print(count, flush=True)
            if count % 5 == 0 and booth.next.isEnabled():
                booth.next.click()
            booth.canvas.pen_up.emit(Drawing([stroke(count)], [np.arange(30.0)]))

    (timer := QTimer(interval=1)).timeout.connect(draw)
    timer.start()
    application.exec()


def main(kills=100, seed=0):
    rng, lost, mid_write = random.Random(seed), 0, 0
    with tempfile.TemporaryDirectory() as home:
        file, homes = Path(home, "study.h5"), {"XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}
        ballast = Character("Ballast", picture=rng.randbytes(5_000_000), error="It makes each save last.")
        write_session(file, [ballast])
        for _ in range(kills):
            command = [sys.executable, "-c", f"from tests.gui.kills import *; sit(Path({str(file)!r}))"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | homes) as window:
                counts = [window.stdout.readline() for _ in range(2)]
                while not any(Path(home).glob(_PARTIAL)) and window.poll() is None:
                    time.sleep(0.001)
                time.sleep(rng.uniform(0, 0.01))  # Most then fall within the writing, and some around the renaming.
                window.kill()
                saved = int([*counts, *window.stdout][-1])
            mid_write += any(Path(home).glob(_PARTIAL))
            items = read_session(file).items
            found = strokes_in(items)
            whole = all(np.array_equal(path, stroke(number)) for number, path in enumerate(found))
            lost += not (whole and len(found) >= saved and items[0].picture == ballast.picture)
    print(
        f"{kills} kills, {mid_write} with a file half written, {len(found)} strokes. Kills that lost something: {lost}"
    )
    return bool(lost)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
