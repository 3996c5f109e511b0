"""Results go to standard output, and progress and remarks to standard error."""

import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from gns_studio import api
from gns_studio.core.records import Measurement
from gns_studio.core.spline import Stroke
from gns_studio.io.sessions.items import SESSION_SUFFIXES
from gns_studio.plot.products import STILL
from gns_studio.plot.words import digits_of

JSON = api.options.flag("--json as_json", "Print one JSON object a line.")
SESSION = api.options.place(
    "--session",
    "FILE.h5",
    "Add the results to this session, created if need be.",
    type=api.options.Output(SESSION_SUFFIXES),
)


def figure_option(text: str) -> click.Option:
    return api.options.place("--figure", "FILE", text, type=api.options.Output(STILL))


def numbered(figure: Path, number: int, several: bool = True) -> Path:
    return figure.with_stem(f"{figure.stem}-{number}") if several else figure


def print_line(text: str) -> None:
    with tqdm.external_write_mode() if sys.stderr.isatty() else nullcontext():  # It would redraw the bar in a log.
        click.echo(text)


def print_json(fields: dict[str, Any]) -> None:
    print_line(json.dumps(fields, allow_nan=False))


def curves(strokes: Sequence[Stroke]) -> list[list[list[float]]]:
    return [stroke.curve.round(3).tolist() for stroke in strokes]


def made(strokes: Sequence[Stroke]) -> dict[str, Any]:
    """The fields by which a line of output is read again as the model's own strokes."""
    return {"strokes": curves(strokes), "frame": "model"}


def measurement_text(measurement: Measurement) -> str:
    if measurement.value is None:
        return f"{measurement.label:<68}{'-':>8}"
    digits = digits_of(measurement)
    interval = " (95%: {1:.{0}f} to {2:.{0}f})".format(digits, *measurement.interval) if measurement.interval else ""
    return f"{measurement.label:<68}{measurement.value:>8.{digits}f} {measurement.unit}{interval}".rstrip()
