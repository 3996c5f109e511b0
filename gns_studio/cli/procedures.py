"""`evaluate`, `train`, `calibrate` and `fit`, whose commands follow from their declarations; and `data`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from gns_studio import api
from gns_studio.api.catalogue import EXPERIMENTS, TRAINING
from gns_studio.api.procedure import Procedure
from gns_studio.cli.printing import JSON, SESSION, figure_option, measurement_text, numbered, print_json, print_line
from gns_studio.core.records import Line, Measurement
from gns_studio.io.sessions.items import Experiment

_FIGURE = "Draw the results as PNG, SVG or PDF. Any further charts lie beside it, with -2, -3 and so on in their names."


def command_of(procedure: Procedure) -> click.Command:
    outputs = [] if procedure in TRAINING else [figure_option(_FIGURE), SESSION]
    options, summary = [*procedure.options.values(), *outputs, JSON], procedure.help.partition("\n")[0]
    return click.Command(procedure.name, None, partial(_run, procedure), options, procedure.help, short_help=summary)


def _run(
    procedure: Procedure, as_json: bool, figure: Path | None = None, session: Path | None = None, **options: Any
) -> None:
    context, failed = click.get_current_context(), False
    words = procedure.words({name: value for name, value in options.items() if api.options.is_given(context, name)})
    procedure.read(words)  # What it refuses is refused without waiting for torch.
    with api.sessions.saving(session, figure, api.sessions.files_read(options)) as kept:
        for record in api.progress.shown(api.running.run(procedure, words)):
            if isinstance(record, Experiment):
                kept.append(api.results.Report(record))
            elif isinstance(record, Measurement) and not (as_json and procedure.has_lines):
                print_json(asdict(record)) if as_json else print_line(measurement_text(record))
            elif isinstance(record, Line):
                failed |= "error" in record.fields
                _print(record, as_json)
    if figure:
        _draw(kept[0], figure)
    context.exit(failed)


def _print(line: Line, as_json: bool) -> None:
    if as_json and line.fields:
        print_json(line.fields)
    elif line.text and not as_json:
        click.echo(line.text, err=True) if "error" in line.fields else print_line(line.text)


def _draw(report: "api.results.Report", path: Path) -> None:
    if not report.charts:
        raise click.ClickException("This run has no measurements, so there is no figure to draw.")
    targets = [numbered(path, number, number > 1) for number in range(1, len(report.charts) + 1)]
    api.sessions.draw(report, path, *targets)
    for target, chart in zip(targets, report.charts, strict=True) if len(targets) > 1 else ():
        click.echo(f"{click.format_filename(target)}: {chart.title}", err=True)


evaluate = click.Group(
    "evaluate",
    list(map(command_of, EXPERIMENTS)),
    help="Run an experiment on the model.\n\n"
    "Each prints its measurements, draws them with --figure, and keeps them for the window's Lab with --session.",
)
train, calibrate, *_fits = map(command_of, TRAINING)
fit = click.Group("fit", _fits, help="Fit a part of the model on the background alphabets, and store it in a file.")


@click.command(
    params=[
        api.options.place("--data folder", "DIR", "Where to put it.", show_default="your cache"),
        api.options.option("--url", "A mirror of the official `python` folder, to download from in its place."),
    ]
)
def data(folder: Path | None, url: str | None) -> None:
    """Download Omniglot, for training and evaluation."""
    root = api.data.download(folder, url)
    print_line(f"Omniglot is in {click.format_filename(root)}, and its hashes are the official ones.")
