"""What every `evaluate` command shares: whatever it reports can be drawn with --figure, and kept with --session."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gns_studio.cli.keeping import draw_figure, figure_option, keeping, numbered, session_option
from gns_studio.cli.output import LISTENER
from gns_studio.figures.products import Product
from gns_studio.lab.catalogue import TITLES, title_of
from gns_studio.lab.records import Intervals, Measurement, Progress, Record, Result
from gns_studio.model.calibration import Calibration
from gns_studio.session.items import Experiment, Provenance

if TYPE_CHECKING:
    from gns_studio.model.priors import NamedPrior
    from gns_studio.model.weights import Model

_TYPED = "gns_studio.arguments"
_PRIORS = "gns_studio.priors"
_OUTPUTS = ("--figure", "--session")
_FIGURE = "Draw the results as PNG, SVG or PDF. Any further charts lie beside it, with -2, -3 and so on in their names."


class Experiments(click.Group):
    """If the context has an `obj`, that is called with each record and then with the `Experiment`."""

    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        assert cmd.callback
        cmd.callback = _kept(cmd.callback)
        super().add_command(figure_option(_FIGURE)(session_option(cmd)), name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        ctx.meta[_TYPED] = tuple(_settings(args[1:]))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {"Experiments": TITLES.keys(), "Measures of the program": sorted(self.commands.keys() - TITLES)}
        for heading, names in sections.items():
            with formatter.section(heading):
                listed = (name for name in names if name in self.commands)
                formatter.write_dl([(name, self.commands[name].get_short_help_str(200)) for name in listed])


def recorded_priors(names: Sequence[str], model: "Model") -> list["NamedPrior"]:
    from gns_studio.model.priors import find_priors

    found = find_priors(names, model)
    record_priors((each.name, each.sha256) for each in found)
    return found


def record_priors(hashes: Iterable[tuple[str, str]]) -> None:
    """A path says nothing once its file has been trained again."""
    click.get_current_context().meta[_PRIORS] = tuple(hashes)


def _settings(words: Sequence[str]) -> Iterator[str]:
    """All but those that only say where the results go."""
    remaining = iter(words)
    for word in remaining:
        if word in _OUTPUTS:
            next(remaining, None)
        elif word != "--json" and word.partition("=")[0] not in _OUTPUTS:
            yield word


def _kept(run: Callable[..., object]) -> Callable[..., None]:
    @wraps(run)
    def command(figure: Path | None, session: Path | None, **options: Any) -> None:
        context = click.get_current_context()
        if not (figure or session or context.obj):
            run(**options)
            return
        tell, name = context.obj or (lambda _: None), str(context.command.name)
        results: list[Result] = []

        def listen(record: Record) -> None:
            tell(record)
            if not isinstance(record, Progress):
                results.append(record)

        context.meta[LISTENER], status = listen, 0
        with keeping(session) as keep:
            made = _provenance(options)
            try:
                run(**options)
            except click.exceptions.Exit as ending:  # Such as when one of several files could not be read.
                status = ending.exit_code
            item = Experiment(title_of(name), name, context.meta[_TYPED], tuple(results), made)
            item = replace(item, priors=context.meta.get(_PRIORS, ()))
            item = item if item.charts else replace(item, results=(*results, *_by_unit(item)))
            told = keep(item)
        tell(told)
        if figure:
            _draw(item, figure)
        context.exit(status)

    return command


def _provenance(options: dict[str, Any]) -> Provenance:
    if "model" not in options:
        return Provenance(version("gns-studio"), "", Calibration(), options.get("seed", 0))
    from gns_studio.model.weights import load_model

    return Provenance.of(load_model(options["model"]), options.get("seed", 0))


def _by_unit(item: Experiment) -> Iterator[Intervals]:
    """The charts of a command that draws none of its own."""
    rows: dict[str, list[Measurement]] = {}
    for each in item.measurements:
        rows.setdefault(each.unit, []).append(each)
    for unit in filter(None, rows) if any(rows) else rows:
        yield Intervals(f"{item.name} ({unit})" if unit else item.name, unit, tuple(rows[unit]), 0.0)


def _draw(item: Experiment, path: Path) -> None:
    if not item.charts:
        raise click.ClickException("This run has no measurements, so there is no figure to draw.")
    targets = [numbered(path, number, number > 1) for number in range(1, len(item.charts) + 1)]
    draw_figure(item, Product.CHARTS, *targets)
    for target, chart in zip(targets, item.charts, strict=True) if len(targets) > 1 else ():
        click.echo(f"{click.format_filename(target)}: {chart.title}", err=True)
