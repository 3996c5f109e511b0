"""Run a command for the window: `python -m gns_studio.cli.for_window WINDOW_PID ARGUMENTS...`.

Each line of standard output is a pickle in base 64: a record, the `Experiment` of an `evaluate` command, or the
sentence of an error. Whatever the command prints goes to standard error.
"""

import base64
import os
import pickle
import sys
import threading
import time
from contextlib import suppress

import click
import psutil

_NICENESS = 5
_POLL_SECONDS = 0.25


def _end_with(window: int) -> None:
    """A window that crashes can tell nobody."""
    with suppress(psutil.Error):
        process = psutil.Process(window)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(1)


def run(window: int, arguments: list[str]) -> None:
    threading.Thread(target=_end_with, args=(window,), daemon=True).start()
    if sys.platform != "win32":
        os.nice(_NICENESS)  # The window's own work comes first.
    with os.fdopen(os.dup(1), "wb") as channel:
        os.dup2(2, 1)

        def tell(news: object) -> None:
            channel.write(base64.b64encode(pickle.dumps(news)) + b"\n")
            channel.flush()

        from gns_studio.cli.main import main

        try:
            if main.main(arguments, "gns-studio", standalone_mode=False, obj=tell):
                tell("Some of the input could not be used. In a terminal, the command says which and why.")
        except click.ClickException as error:
            tell(error.format_message())


if __name__ == "__main__":
    run(int(sys.argv[1]), sys.argv[2:])
