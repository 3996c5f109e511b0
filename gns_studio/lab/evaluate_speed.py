"""How long the user waits."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from gns_studio.errors import InputError
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.geometry import Bitmap
from gns_studio.lab.records import Measurement, Progress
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
    yield Measurement("sample_100", "100 samples, median", float(np.median(samples)), "s")


def time_window(weights: Path | None, drawings: Sequence[Drawing]) -> Iterator[Progress | Measurement]:
    """Open the real window in a process of its own, and have `gui.probe` draw in it."""
    request = {
        "weights": weights and str(weights),
        "drawings": [[p.tolist() for p in d.paths] for d in drawings],
    }
    lines = []
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as errors:
        json.dump(request, given)
        given.seek(0)
        launched = time.time()
        command = [sys.executable, "-P", "-m", "gns_studio.gui.probe"]
        with subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE, stderr=errors, text=True) as probe:
            for line in probe.stdout or ():
                lines.append(json.loads(line))
                yield Progress("Timing the window", len(lines) / (len(drawings) + 1))
        if probe.returncode:
            errors.seek(0)
            cause = errors.read().strip().rpartition("\n")[2].removeprefix("Error: ")
            yield Measurement("window", f"The window was not timed. {cause}", None)
            return
    start, *each = lines
    yield Measurement("window_visible", "Window visible after launch", start["visible"] - launched, "s")
    yield Measurement("window_ready", "First example parsed after launch", start["ready"] - launched, "s")
    for measure, label in (("first_parse", "First parse"), ("refined_parses", "Five refined parses")):
        waits = [drawing[measure] for drawing in each if drawing[measure] is not None]
        yield from _percentiles(f"window_{measure}", f"{label} on screen after the pen lifts", waits)
    gaps = [gap for drawing in each for gap in drawing["frame_gaps"]]
    label = "Gap between frames while the engine works, 99th percentile"
    yield Measurement("frame_gap_p99", label, 1000 * float(np.percentile(gaps, 99)) if gaps else None, "ms")
    yield Measurement("window_memory", "Memory of the window, at most", max(d["memory"] for d in each) / 1e6, "MB")


def _percentiles(measure: str, label: str, seconds: Sequence[float]) -> Iterator[Measurement]:
    for suffix, name, percentile in (("median", "median", 50), ("p95", "95th percentile", 95)):
        value = float(np.percentile(seconds, percentile)) if seconds else None
        yield Measurement(f"{measure}_{suffix}", f"{label}, {name}", value, "s")
