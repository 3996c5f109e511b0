"""`parse`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click
from click.core import ParameterSource

from gns_studio.cli.options import PATH, chain_options, json_option, load, model_option, seed_option
from gns_studio.cli.output import curves, print_json, print_line, progress_bar
from gns_studio.errors import InputError
from gns_studio.inference.mcmc.kinds import Move
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.inference.mcmc.diagnostics import Diagnosis
    from gns_studio.inference.mcmc.run import Run
    from gns_studio.inference.parse import ParseResult
    from gns_studio.model.prior import Type
    from gns_studio.model.weights import Model

    _Chains: TypeAlias = tuple[Run, Diagnosis]

_FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("-k", type=click.IntRange(1, settings.MAX_PARSES), default=settings.PARSES, help="Most parses to give.")
@click.option("--plain", is_flag=True, help="Weigh by the model's own posterior, without calibration.")
@chain_options
@click.option(
    "--figure",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Draw the parses, and the traces of any chains, as PNG, SVG or PDF. Several inputs give FILE-1, FILE-2...",
)
@seed_option
@model_option
@json_option
@click.pass_context
def parse(
    context: click.Context,
    inputs: tuple[Path, ...],
    k: int,
    plain: bool,
    chains: int,
    steps: int,
    beta: float | None,
    moves: frozenset[Move],
    figure: Path | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Find the likeliest ways to draw characters.

    An INPUT is an image of one character, or a folder of them. Any of --chains, --steps, --beta and --moves
    also runs Markov chains over its parses.
    """
    if figure and figure.suffix.lower() not in _FIGURE_SUFFIXES:
        raise click.BadParameter(f"its name must end in one of {', '.join(_FIGURE_SUFFIXES)}.", param_hint="--figure")
    origins = {context.get_parameter_source(name) for name in ("chains", "steps", "beta", "moves")}
    chosen = settings.ChainSettings(chains, seed, beta, moves, plain) if origins != {ParameterSource.DEFAULT} else None

    from gns_studio.files.inputs import expand
    from gns_studio.tasks import parsing

    loaded, sources, failed = load(model), list(expand(inputs)), False
    if not (loaded.calibrated or plain):
        click.echo("Warning: this model's calibration is inherited. Run `gns-studio calibrate` on it.", err=True)
    with progress_bar("Parsing", len(sources), unit=" images") as bar:
        for number, source in enumerate(sources, 1):
            try:
                result = parsing.parse(source, k=k, seed=seed, model=loaded, plain=plain)
            except InputError as error:
                failed = True
                _print(source, {"error": str(error)}, f"  Error: {error}", as_json)
            else:
                ran = _run(loaded, result, chosen, steps) if chosen else None
                path = figure.with_stem(f"{figure.stem}-{number}") if figure and len(sources) > 1 else figure
                fields = _fields(result, ran) | ({"figure": str(path)} if path else {})
                _print(source, fields, _table(result) + (_chains_table(*ran) if ran else ""), as_json)
                if path:
                    from gns_studio.figures.parse_figure import save_parse_figure

                    save_parse_figure(path, result, ran)
            bar.update()
    if failed:
        raise click.exceptions.Exit(1)


def _run(model: "Model", result: "ParseResult", chosen: settings.ChainSettings, steps: int) -> "_Chains":
    from gns_studio.inference.mcmc.diagnostics import diagnosis_of
    from gns_studio.tasks.chains import chains_in_steps

    with progress_bar("Chains", steps, unit=" steps") as bar:
        for run in chains_in_steps(model, result, chosen, steps):
            bar.update(run.length - bar.n)
    return run, diagnosis_of(result, run)


def _print(source: Path, fields: dict[str, Any], table: str, as_json: bool) -> None:
    if as_json:
        print_json({"source": str(source), **fields})
    else:
        print_line(f"{click.format_filename(source)}\n{table}")


def _fields(result: "ParseResult", chains: "_Chains | None") -> dict[str, Any]:
    parses = [
        {
            "weight": each.weight,
            "log_prior": each.log_prior,
            "log_likelihood": each.log_likelihood,
            "fit": each.fit,
            "terms": each.terms._asdict(),
            "strokes": curves(each.strokes),
        }
        for each in result.parses
    ]
    fields = {"parses": parses, "to_source": asdict(result.to_source)}
    return fields | {"chains": _chains_fields(*chains)} if chains else fields


def _chains_fields(run: "Run", diagnosis: "Diagnosis") -> dict[str, Any]:
    return {
        "rhat": diagnosis.rhat,
        "acceptance": {move.value: tally.rate for move, tally in diagnosis.moves.items()},
        "ess": diagnosis.ess,
        "disagreement": diagnosis.disagreement,
        "mixed": diagnosis.mixed,
        "verdict": diagnosis.sentence,
        "count": run.chains,
        "steps": run.length,
        "warm_up": run.warm_up,
        "programs": [
            {"share": each.share, "search_weight": each.search_weight, "strokes": curves(each.strokes)}
            for each in diagnosis.programs
        ],
    }


def _table(result: "ParseResult") -> str:
    rows = ["  weight  log prior  log likelihood   fit  strokes, from x,y to x,y"]
    for each in result.parses:
        scores = f"{each.weight:8.1%}{each.log_prior:11.1f}{each.log_likelihood:16.1f}{each.fit:6.2f}"
        rows.append(f"{scores}  {_ends(each.strokes)}")
    return "\n".join(rows)


def _chains_table(run: "Run", diagnosis: "Diagnosis") -> str:
    rows = ["", "", f"  Chains: {run.chains}, of {run.length} steps each. {diagnosis.sentence}"]
    for name, rhat in diagnosis.rhat.items():
        rows.append(
            f"  {name.replace('_', ' '):<13} R-hat {_number(rhat, '.2f')}, ESS {_number(diagnosis.ess[name], '.0f')}"
        )
    rates = (f"{move.value} {tally.rate:.0%}" for move, tally in diagnosis.moves.items() if tally.rate is not None)
    rows += [f"  {'accepted':<13} {', '.join(rates)}", "", "  visits  search  strokes, from x,y to x,y"]
    for each in diagnosis.programs:
        rows.append(f"{each.share:8.1%}{_number(each.search_weight, '.1%'):>8}  {_ends(each.strokes)}")
    return "\n".join(rows)


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _ends(strokes: "Type") -> str:
    return "  ".join("{:.0f},{:.0f}>{:.0f},{:.0f}".format(*stroke.curve[[0, -1]].flat) for stroke in strokes)
