"""How long the user waits."""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gns_studio.errors import InputError
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Bitmap
from gns_studio.lab.records import Measurement, Progress
from gns_studio.lab.statistics import median, percentile
from gns_studio.model.weights import Model
from gns_studio.tasks.concepts import sample
from gns_studio.tasks.parsing import parse

_SAMPLE_RUNS = 9


def time_engine(model: Model, images: Sequence[Bitmap]) -> Iterator[Progress | Measurement]:
    """Without the window. A first run, which loads the kernels, is not counted."""
    parses = []
    for index, image in enumerate([images[0], *images]):
        start = time.perf_counter()
        with suppress(InputError):
            parse(image, model=model)
        parses.append(time.perf_counter() - start)
        yield Progress("Timing the parser", index / len(images))
    yield from _percentiles("parse", "Five refined parses of an image", parses[1:])
    samples = []
    for seed in range(_SAMPLE_RUNS):
        start = time.perf_counter()
        sample(100, seed=seed, model=model)
        samples.append(time.perf_counter() - start)
    yield median("sample_100", "100 samples, median", samples, "s")


def time_window(weights: Path | None, drawings: Sequence[Drawing], long_run: int) -> Iterator[Progress | Measurement]:
    """Open the real window in a process of its own, and have `gui.probe` draw in it.

    It ends by scrubbing a run of `long_run` steps, over all its chains.
    """
    request = {
        "weights": weights and str(weights),
        "drawings": [[p.tolist() for p in d.paths] for d in drawings],
        "long_run": long_run,
    }
    readings: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as errors:
        json.dump(request, given)
        given.seek(0)
        launched = time.time()
        command = [sys.executable, "-P", "-m", "gns_studio.gui.probe"]
        with subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE, stderr=errors, text=True) as probe:
            for count, line in enumerate(probe.stdout or (), 1):
                for name, values in json.loads(line).items():
                    readings[name] += values
                yield Progress("Timing the window", count / (len(drawings) + 2))
        if probe.returncode:
            errors.seek(0)
            cause = errors.read().strip().rpartition("\n")[2].removeprefix("Error: ")
            yield Measurement("window", f"The window was not timed. {cause}", None)
            return
    yield from _window_figures(readings, launched, long_run)


def _window_figures(readings: dict[str, list[float]], launched: float, long_run: int) -> Iterator[Measurement]:
    for name, label in (("visible", "Window visible"), ("ready", "First example parsed")):
        yield Measurement(f"window_{name}", f"{label} after launch", readings[name][0] - launched, "s")
    for name, label in (
        ("first_parse", "First parse on screen after the pen lifts"),
        ("refined_parses", "Five refined parses on screen after the pen lifts"),
        ("first_steps", "First steps of the chains on screen"),
    ):
        yield from _percentiles(f"window_{name}", label, readings[name])
    yield median("window_steps", "Steps of short runs in the window, over all chains, median", readings["pace"], "/s")
    scrubs = [1000 * each for each in readings["scrub"]]
    yield from _percentiles("scrub", f"Redraw while scrubbing a run of {long_run:,} steps", scrubs, "ms")
    for name, label in (("frame_gap", "parsing and sampling"), ("chain_frame_gap", "running chains")):
        gaps = [1000 * gap for gap in readings[f"{name}s"]]
        yield percentile(f"{name}_p99", f"Gap between frames while {label}, 99th percentile", gaps, 99, "ms")
    yield Measurement("window_memory", "Memory of the window, at most", max(readings["memory"]) / 1e6, "MB")


def _percentiles(measure: str, label: str, values: Sequence[float], unit: str = "s") -> Iterator[Measurement]:
    yield median(f"{measure}_median", f"{label}, median", values, unit)
    yield percentile(f"{measure}_p95", f"{label}, 95th percentile", values, 95, unit)
