"""How long the user waits."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

import numpy as np
import psutil
from PIL import Image

from benchmarks.hot_paths import time_hot_paths
from benchmarks.sessions import run_chains
from gns_studio.api.chains import chains
from gns_studio.api.experiments.statistics import median, percentile
from gns_studio.api.parse_results import Parses
from gns_studio.api.parsing import parse
from gns_studio.api.sampling import sample
from gns_studio.core.geometry import Bitmap, Drawing, resample
from gns_studio.core.records import Measurement, Plot, Progress, Record, Series
from gns_studio.core.render import bitmap
from gns_studio.domains.characters.omniglot import held_out, subset
from gns_studio.domains.models import load_model
from gns_studio.errors import InputError
from gns_studio.inference.move_kinds import ChainSettings
from gns_studio.io.stroke_sets import read_strokes
from gns_studio.model.weights import Model
from gns_studio.settings import CHAINS

_EVERY = 10
"""Slow work is timed once for every so many images."""
_RACED = 30
"""The most images on which the hot paths are timed."""
_STEPS = 1000
_STROKES = (1, 2, 3, 4, 6, 8, 12, 16, 20)
_GROWTH_RUNS = 5
_LAUNCHES = 3
_POLL = 0.01
"""Seconds between looks at a command's memory."""

_Result = TypeVar("_Result")


def run(model: Model, data: Path, n: int, long_run: int, seed: int) -> Iterator[Record]:
    omniglot, items = held_out(data, model, validation=False)
    items = subset(items, n, seed)
    yield from time_engine(model, list(map(omniglot.image, items)), seed)
    yield from time_commands(omniglot.image(items[0]))
    yield from time_window(list(map(omniglot.drawing, items)), long_run)


def doodles(sketches: Path, n: int, seed: int) -> Iterator[Record]:
    model = load_model("doodles")
    found = yield from read_strokes(sketches, model.frame)
    drawings = [found.drawings[index] for index in np.random.default_rng(seed).permutation(len(found.drawings))[:n]]
    pictures = [~bitmap(list(map(resample, each.paths)), model.frame) for each in drawings]
    parse(pictures[0], model=model)  # The kernels are loaded before any clock starts.
    for key, how, inputs in (("parse", "pen strokes", drawings), ("picture", "a picture", pictures)):
        seconds = []
        for each in inputs:
            with suppress(InputError):
                seconds.append(_timed(partial(parse, each, model=model))[0])
        yield from _percentiles(key, f"Five parses of {how}", seconds)
    samples = [_timed(partial(sample, 100, seed=index, model=model))[0] for index in range(0, n, _EVERY)]
    yield median("sample_100", "100 samples, median", samples, "s")
    yield from time_window(drawings, CHAINS * _STEPS, "doodles")


def time_engine(model: Model, images: Sequence[Bitmap], seed: int) -> Iterator[Record]:
    """Without the window, by the clock on the wall."""
    first = parse(_scribble(2, np.random.default_rng(seed)), model=model)
    run_chains(model, first.result, ChainSettings(), 1)  # The kernels are loaded before any clock starts.
    parses: list[tuple[float, Parses]] = []
    for done, image in enumerate(images, 1):
        with suppress(InputError):
            parses.append(_timed(partial(parse, image, model=model)))
        yield Progress("Timing the parser", done / len(images))
    if not parses:
        raise InputError("The parser refused every image. Ask for more of them with -n.")
    yield from _percentiles("parse", "Five parses of an image", [seconds for seconds, _ in parses])

    results, paces, samples = [each.result for _, each in parses], [], []
    for index in range(0, len(results), _EVERY):
        yield Progress("Timing chains and samples", index / len(results))
        paces.append(CHAINS * _STEPS / _timed(partial(run_chains, model, results[index], ChainSettings(), _STEPS))[0])
        samples.append(_timed(partial(sample, 100, seed=index, model=model))[0])
    yield median("chain_steps", f"Steps over {CHAINS} chains of {_STEPS:,}, with their start-up, median", paces, "/s")
    yield median("sample_100", "100 samples, median", samples, "s")
    yield from time_hot_paths(model, results[:_RACED])
    yield from _growth(model, min(math.ceil(len(images) / _EVERY), _GROWTH_RUNS), seed)


def _growth(model: Model, runs: int, seed: int) -> Iterator[Record]:
    """On scribbles, since few of Omniglot's drawings have more than ten strokes."""
    times: dict[int, list[float]] = {count: [] for count in _STROKES}
    for run in range(runs):
        for count in _STROKES:
            yield Progress("Timing more and more strokes", (run + count / _STROKES[-1]) / runs)
            drawing = _scribble(count, np.random.default_rng([seed, run]))
            with suppress(InputError):
                times[count].append(_timed(partial(parse, drawing, model=model))[0])
    rows = {
        count: median(f"parse_strokes_{count}", f"Five parses of a {count}-stroke scribble, median", own, "s")
        for count, own in times.items()
    }
    yield from rows.values()
    each = np.array([(count, seconds) for count, own in times.items() for seconds in own])
    medians = np.array([(count, row.value) for count, row in rows.items() if row.value is not None])
    series = (Series("Median", medians, joined=True), Series("Each scribble", each))
    yield Plot("How parsing grows", "Strokes drawn", "Five parses (s)", series)


def _scribble(strokes: int, rng: np.random.Generator) -> Drawing:
    """Arcs at random, each about a third as long as the field is wide. They cross as they fall."""
    along, paths = np.linspace(-1, 1, 20), []
    for x, y, angle, bend in rng.uniform((0, 0, 0, -0.4), (5, 5, 2 * math.pi, 0.4), (strokes, 4)):
        arc = x + 1j * y + np.exp(1j * angle) * (along + 1j * bend * along**2)
        paths.append(np.column_stack([arc.real, arc.imag]))
    return Drawing(paths)


def time_commands(image: Bitmap) -> Iterator[Record]:
    """Each is a new process. The first `parse` gets an empty cache of kernels, as after `pip install`."""
    yield Progress("Timing start-up", 0)
    yield median("help", "`--help`, median", [_launch(["--help"])[0] for _ in range(_LAUNCHES)], "s")
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(~image).resize((400, 400)).save(source := Path(folder, "one.png"))
        arguments = ["parse", str(source)]
        first, *later = (_launch(arguments, NUMBA_CACHE_DIR=folder) for _ in range(1 + _LAUNCHES))
    yield Measurement("command_first", "`parse` of one picture, compiling the kernels", first[0], "s")
    yield median("command", "`parse` of one picture after that, median", [seconds for seconds, _ in later], "s")
    yield Measurement("command_memory", "Memory of `parse`, at most", max(peak for _, peak in later) / 1e6, "MB")


def _launch(arguments: Sequence[str], **environment: str) -> tuple[float, int]:
    """The seconds that a command takes, and the most bytes that it is seen to hold."""
    command = [sys.executable, "-P", "-c", "from gns_studio.cli.main import main; main()", *arguments]
    start, peak = time.perf_counter(), 0
    with (
        tempfile.TemporaryFile("w+") as errors,
        psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=os.environ | environment) as process,
    ):
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(_POLL)
        if process.returncode:
            raise InputError(f"`gns-studio {arguments[0]}` failed, and cannot be timed. {_cause(errors)}")
    return time.perf_counter() - start, peak


def time_window(
    drawings: Sequence[Drawing], long_run: int, model: str = "characters"
) -> Iterator[Progress | Measurement]:
    """Open the real window in a process of its own, and have `window_probe` draw in it.

    It ends by scrubbing a run of `long_run` steps, over all its chains.
    """
    request = {"drawings": [[p.tolist() for p in d.paths] for d in drawings], "long_run": long_run}
    request |= {"model": model, "size": load_model(model).frame.size}
    readings: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as errors:
        json.dump(request, given)
        given.seek(0)
        launched = time.time()
        command = [sys.executable, "-P", str(Path(__file__).with_name("window_probe.py"))]
        with subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE, stderr=errors, text=True) as probe:
            for count, line in enumerate(probe.stdout or (), 1):
                for name, values in json.loads(line).items():
                    readings[name] += values
                yield Progress("Timing the window", count / (len(drawings) + 2))
        if probe.returncode:
            yield Measurement("window", f"The window was not timed. {_cause(errors)}", None)
            return
    yield from _window_figures(readings, launched, long_run)
    # The first only loads the kernels. Each has its own parse, which remembers the programs that it has scored.
    parsed = [parse(each, model=model) for each in (drawings[0], *drawings[::_EVERY])]
    alone = [_timed(partial(chains, each, model=model))[0] for each in parsed][1:]
    shares = np.divide(alone, readings["chain_seconds"]).tolist()
    yield median(
        "window_chains", "Speed of chains in the window over that without it, on the same drawings", shares, ""
    )


def _window_figures(readings: dict[str, list[float]], launched: float, long_run: int) -> Iterator[Measurement]:
    for name, label in (
        ("visible", "Window visible"),
        ("ready", "First example parsed"),
        ("filled", "Its four answers"),
    ):
        yield Measurement(f"window_{name}", f"{label} after launch", readings[name][0] - launched, "s")
    for name, label in (
        ("parses", "Five parses on screen after the pen lifts"),
        ("answers", "All four answers on screen after the pen lifts"),
        ("first_steps", "First steps of the chains on screen"),
    ):
        yield from _percentiles(f"window_{name}", label, readings[name])
    scrubs = [1000 * each for each in readings["scrub"]]
    yield from _percentiles("scrub", f"Redraw while scrubbing a run of {long_run:,} steps", scrubs, "ms")
    for name, label in (("frame_gap", "parsing and sampling"), ("chain_frame_gap", "running chains")):
        gaps = [1000 * gap for gap in readings[f"{name}s"]]
        yield percentile(f"{name}_p99", f"Gap between frames while {label}, 99th percentile", gaps, 99, "ms")
    yield Measurement("window_memory", "Memory of the window, at most", max(readings["memory"]) / 1e6, "MB")


def _percentiles(measure: str, label: str, values: Sequence[float], unit: str = "s") -> Iterator[Measurement]:
    yield median(f"{measure}_median", f"{label}, median", values, unit)
    yield percentile(f"{measure}_p95", f"{label}, 95th percentile", values, 95, unit)


def _timed(work: Callable[[], _Result]) -> tuple[float, _Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _cause(errors: IO[str]) -> str:
    errors.seek(0)
    return errors.read().strip().rpartition("\n")[2].removeprefix("Error: ")
