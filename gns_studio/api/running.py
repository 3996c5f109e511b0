"""Run an experiment, or train."""

import inspect
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from importlib.metadata import version
from os import PathLike
from pkgutil import resolve_name
from typing import Any

import torch

from gns_studio.api.catalogue import PROCEDURES, TRAINING
from gns_studio.api.options import workers_in
from gns_studio.api.procedure import Procedure
from gns_studio.api.progress import shown
from gns_studio.api.results import Report
from gns_studio.api.sessions import files_read
from gns_studio.api.workers.jobs import one_thread
from gns_studio.api.workers.pool import Workers
from gns_studio.core.records import Intervals, Line, Measurement, Record, Result
from gns_studio.domains.models import load_model
from gns_studio.domains.priors import NamedPrior, find_priors, prior_source, unconditioned
from gns_studio.errors import OptionError
from gns_studio.io.sessions.items import Experiment, Provenance
from gns_studio.model.joint import Calibration
from gns_studio.model.weights import Model

_EVERY_CORE = ("train", "fit embedding")
"""The others' batches are too small to gain from a second thread, and their results then do not depend on the cores."""


def experiment(name: str, *files: str | PathLike[str], **options: Any) -> Report:
    """Run one of the `evaluate` command's experiments, with its arguments and its options: `n=100` is `-n 100`."""
    return _report(f"evaluate {name}", files, options)


def train(**options: Any) -> Report:
    """Train a type prior, with the `train` command's options. `origin` is its `--from`."""
    return _report("train", (), options)


def calibrate(weights: str | PathLike[str], **options: Any) -> Report:
    """Fit the constants that turn scores into weights, with the `calibrate` command's options."""
    return _report("calibrate", [weights], options)


def fit(part: str, file: str | PathLike[str], **options: Any) -> Report:
    """Fit another part of the model and store it in `file`, with the options of the command `fit PART`."""
    return _report(f"fit {part}", [file], options)


def run(procedure: Procedure, words: Sequence[str], model: Model | None = None) -> Iterator[Record | Experiment]:
    """Its records as they come, and then the item that they make. A result replaces any earlier one of its name."""
    options = procedure.read(words)
    read, made = files_read(options), Provenance(version("gns-studio"), "", Calibration(), options["seed"])
    model, priors, results = model or load_model(options.get("model")), list[NamedPrior](), dict[object, Result]()
    if "model" in options:
        model.require(procedure.domain)
        made = Provenance.of(model, made.seed)
    if isinstance(named := options.get("prior"), tuple):
        options["prior"] = priors = find_priors(named, model)
    elif named:
        options["prior"] = unconditioned(prior_source(named), model)
        priors = [options["prior"]]
    work = resolve_name(procedure.work)
    with Workers(model, workers_in(options)) as workers, ExitStack() as stack:
        stack.enter_context(nullcontext() if procedure.command in _EVERY_CORE else one_thread())
        torch.set_flush_denormal(procedure in TRAINING)  # The gradients of unused components are denormal, and slow.
        stack.callback(torch.set_flush_denormal, False)
        options |= {"model": model, "workers": workers}
        for record in work(**{name: options[name] for name in inspect.signature(work).parameters}):
            if isinstance(record, Result):
                results[type(record), record.measure if isinstance(record, Measurement) else record.title] = record
            yield record
    item = Experiment(procedure.name.capitalize(), procedure.name, tuple(words), tuple(results.values()), made)
    hashes, files = tuple((each.name, each.sha256) for each in priors), tuple(str(each.absolute()) for each in read)
    yield replace(item, results=(*item.results, *(() if item.charts else _by_unit(item))), priors=hashes, files=files)


def _report(command: str, files: Sequence[object], options: dict[str, Any]) -> Report:
    if command not in PROCEDURES:
        others = (each.name for each in PROCEDURES.values() if each.command.split()[0] == command.split()[0])
        raise OptionError(f"There is no `{command}`. Choose from {', '.join(others)}.")
    procedure, model = PROCEDURES[command], None
    if isinstance(options.get("model"), Model) and "model" in procedure.options:
        model = options.pop("model")
    if isinstance(options.get("workers"), str):
        options["scheduler"] = options.pop("workers")
    for record in shown(run(procedure, [*map(str, files), *procedure.words(options)], model)):
        if isinstance(record, Line) and "error" in record.fields:
            logging.getLogger(__name__).warning(record.text)
    assert isinstance(record, Experiment)
    return Report(record)


def _by_unit(item: Experiment) -> Iterator[Intervals]:
    """The charts of a procedure that draws none of its own."""
    rows: dict[str, list[Measurement]] = {}
    for each in item.measurements:
        rows.setdefault(each.unit, []).append(each)
    for unit in filter(None, rows) if any(rows) else rows:
        yield Intervals(f"{item.name} ({unit})" if unit else item.name, unit, tuple(rows[unit]), 0.0)
