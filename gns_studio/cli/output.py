"""Results go to standard output, and progress to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click
from tqdm import tqdm

from gns_studio.figures.words import digits_of
from gns_studio.lab.records import Measurement, Progress, Record

if TYPE_CHECKING:
    from gns_studio.ink.spline import Stroke

LISTENER = "gns_studio.listener"
"""The key, in a click context's `meta`, of a function that is given every record that is reported."""


def progress_bar(description: str, total: float | None, **options: Any) -> Any:
    """Quick work shows no bar, and a log file gets a line every ten seconds."""
    interval = 0.1 if sys.stderr.isatty() else 10
    return tqdm(desc=description, total=total, leave=False, delay=1, mininterval=interval, **options)


def print_line(text: str) -> None:
    with tqdm.external_write_mode() if sys.stderr.isatty() else nullcontext():  # It would redraw the bar in a log.
        click.echo(text)


def print_json(fields: dict[str, Any]) -> None:
    print_line(json.dumps(fields, allow_nan=False))


def curves(strokes: Sequence["Stroke"]) -> list[list[list[float]]]:
    return [stroke.curve.round(3).tolist() for stroke in strokes]


def made(strokes: Sequence["Stroke"]) -> dict[str, Any]:
    """The fields by which a line of output is read again as the model's own strokes."""
    return {"strokes": curves(strokes), "frame": "model"}


def report(
    records: Iterable[Record], as_json: bool, fields: Callable[[Measurement], dict[str, Any] | None] = asdict
) -> None:
    """`fields` gives a measurement's JSON line, or None if it has none."""
    context = click.get_current_context(silent=True)
    listen = context.meta.get(LISTENER) if context else None
    for stage, group in groupby(records, lambda record: record.stage if isinstance(record, Progress) else None):
        with progress_bar(stage or "", 1, disable=not stage, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
            for record in group:
                if listen:
                    listen(record)
                if isinstance(record, Progress):
                    bar.update(record.share - bar.n)
                elif not isinstance(record, Measurement):
                    continue
                elif not as_json:
                    print_line(_row(record))
                elif line := fields(record):
                    print_json(line)


def _row(measurement: Measurement) -> str:
    if measurement.value is None:
        return f"{measurement.label:<68}{'-':>8}"
    digits = digits_of(measurement)
    interval = " (95%: {1:.{0}f} to {2:.{0}f})".format(digits, *measurement.interval) if measurement.interval else ""
    return f"{measurement.label:<68}{measurement.value:>8.{digits}f} {measurement.unit}{interval}".rstrip()
