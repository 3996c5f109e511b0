"""How long a large session takes to save and to open, and how large its file is."""

import gc
import statistics
import tempfile
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from gns_studio.api.parsing import parse
from gns_studio.core.geometry import Drawing, resample
from gns_studio.core.records import Measurement, Progress
from gns_studio.domains.characters import omniglot
from gns_studio.domains.characters.omniglot import subset
from gns_studio.errors import DataError
from gns_studio.inference.mcmc.chains import chains_in_steps
from gns_studio.inference.mcmc.diagnostics import diagnosis_of
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.move_kinds import ChainSettings
from gns_studio.inference.parse import ParseResult
from gns_studio.io.sessions.items import ChainRun, Character, Item, Parsed, Provenance
from gns_studio.io.sessions.storage import read_session, write_session
from gns_studio.model.joint import Terms
from gns_studio.model.weights import Model
from gns_studio.settings import PARSES

FACTOR = 10
"""The second session is this many times the first."""
_PARSED = 40
_ROUNDS = 3
_SPACING = 0.7
"""Pixels between a drawing's points, which gives about twice as many as Omniglot's drawers left."""
_JITTER = 1e-3
_Result = TypeVar("_Result")


def run(model: Model, data: Path, n: int, runs: int, steps: int, seed: int) -> Iterator[Progress | Measurement]:
    drawings = omniglot.Omniglot(data, "background")
    chosen = subset(drawings.drawn_items(), FACTOR * n, seed)
    if len(chosen) < FACTOR * n or runs > n:
        raise DataError(
            f"The larger session has {FACTOR} times -n of {len(chosen):,} drawings, and each run needs one."
        )
    return evaluate_sessions(model, drawings, chosen, runs, steps, seed)


def evaluate_sessions(
    model: Model, data: omniglot.Omniglot, chosen: Sequence[omniglot.Item], runs: int, steps: int, seed: int
) -> Iterator[Progress | Measurement]:
    """Time a session of a tenth of `chosen` with `runs` runs of chains, and one of them all with ten times the runs.

    Each character has its own picture and strokes. Only the first few are really parsed and run: the rest get deep
    copies of those results with every float jittered, so that none is stored once for many, or compressed away.
    """
    count, rng = len(chosen) // FACTOR, np.random.default_rng(seed)
    parsed, chains = yield from _real_results(model, data, chosen[: min(count, max(_PARSED, runs))], runs, steps, seed)
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        for size, factor in (("session", 1), ("tenfold", FACTOR)):
            items: list[Item] = []
            for index, each in enumerate(chosen[: factor * count]):
                place = index % count
                own_runs = (jittered(chains[place], rng),) if place < runs else ()
                items.append(_character(data, each, jittered(parsed[place % len(parsed)], rng), own_runs, rng))
                yield Progress("Making a session", index / (factor * count))
            figures.append(_costs(items, Path(folder, f"{size}.h5")))
            what = f"{factor * count:,} characters with {factor * runs} runs"
            for name, (label, unit) in _COSTS.items():
                yield Measurement(f"{size}_{name}", f"{what}: {label}", figures[-1][name], unit)
    for name, (label, _) in _COSTS.items():
        small, large = (each[name] for each in figures)
        yield Measurement(f"growth_{name}", f"The second over the first: {label}", large / small if small else None)


_COSTS = {
    "save": ("save", "s"),
    "save_cpu": ("save, processor time", "s"),
    "open": ("open", "s"),
    "open_cpu": ("open, processor time", "s"),
    "size": ("size of the file", "MB"),
}


def jittered(thing: _Result, rng: np.random.Generator) -> _Result:
    """A deep copy with other floats and other walks. Its parts share one another as the original's do."""
    copies: dict[int, Any] = {}
    arcs = 2 * int(rng.integers(10**6))

    def copy(part: Any) -> Any:
        if id(part) not in copies:
            copies[id(part)] = make(part)
        return copies[id(part)]

    def make(part: Any) -> Any:
        if isinstance(part, Provenance | ChainSettings):
            return part
        if is_dataclass(part) and not isinstance(part, type):
            new = {field.name: copy(getattr(part, field.name)) for field in fields(part)}
            for name in new.keys() & {"walks", "leaders"}:
                new[name] = tuple(tuple(arc + arcs for arc in walk) for walk in new[name])
            return type(part)(**new)
        if isinstance(part, tuple):
            return Terms(*map(copy, part)) if isinstance(part, Terms) else tuple(map(copy, part))
        if isinstance(part, np.ndarray):
            return _jittered_array(part, rng)
        return part * rng.normal(1, _JITTER) if isinstance(part, float) else part

    return copy(thing)


def _jittered_array(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    values = values.copy()
    for column in [values[name] for name in values.dtype.names] if values.dtype.names else [values]:
        if column.dtype.kind == "f":
            column *= rng.normal(1, _JITTER, column.shape)
    return values


def _real_results(
    model: Model, data: omniglot.Omniglot, chosen: Sequence[omniglot.Item], runs: int, steps: int, seed: int
) -> Generator[Progress, None, tuple[list[Parsed], list[ChainRun]]]:
    made, settings, parsed, chains = Provenance.of(model, seed), ChainSettings(seed=seed), [], []
    for index, each in enumerate(chosen):
        result = parse(~data.image(each), seed=seed, model=model).result
        parsed.append(Parsed(result, PARSES, False, made))
        if index < runs:
            run = run_chains(model, result, settings, steps)
            chains.append(ChainRun(run, diagnosis_of(result, run), settings, (), made))
        yield Progress("Parsing, and running chains", index / len(chosen))
    return parsed, chains


def _character(
    data: omniglot.Omniglot, item: omniglot.Item, parsed: Parsed, runs: tuple[ChainRun, ...], rng: np.random.Generator
) -> Character:
    paths = [resample(path, _SPACING) for path in data.drawing(item).paths]
    clock = np.cumsum(rng.uniform(4, 12, sum(map(len, paths))))
    drawing = Drawing(paths, np.split(clock, np.cumsum(list(map(len, paths)))[:-1]))
    parsed = replace(parsed, result=replace(parsed.result, image=data.image(item)))
    name = f"{item.alphabet} {item.character}, drawer {item.drawer}"
    return Character(name, source=name, picture=data.png(item), drawing=drawing, parsed=parsed, runs=runs)


def _costs(items: list[Item], path: Path) -> dict[str, float]:
    """Medians. Each round saves what the last one opened, in which nothing is cached yet. `items` is used up."""
    write_session(path, [])
    read_session(path)  # Imports and kernels are loaded once, and are not counted.
    rounds = []
    for _ in range(_ROUNDS):
        save = _timed(lambda: write_session(path, items))
        items.clear()
        opening = _timed(lambda: items.extend(read_session(path).items))
        rounds.append((*save, *opening, path.stat().st_size / 1e6))
    items.clear()
    return dict(zip(_COSTS, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    gc.collect()
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor


def run_chains(model: Model, result: ParseResult, chosen: ChainSettings, steps: int) -> Run:
    return deque(chains_in_steps(model, result, chosen, steps), maxlen=1)[0]
