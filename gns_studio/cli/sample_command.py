"""`sample`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from gns_studio.cli.batching import open_workers, worker_options
from gns_studio.cli.characters import advising_on_pages, characters_in, heading, split_option
from gns_studio.cli.datasets import chosen_pen, dataset, dataset_options
from gns_studio.cli.keeping import draw_figure, figure_option, keeping, session_option
from gns_studio.cli.options import PATH, PRIOR_HELP, TEMPERATURE, json_option, load, model_option, refuse, seed_option
from gns_studio.cli.output import curves, made, print_json, print_line, progress_bar
from gns_studio.errors import InputError, WorkerError
from gns_studio.figures.products import MAX_CELLS, Product
from gns_studio.session.imagining import example_of, sample_name
from gns_studio.session.items import Provenance, Samples
from gns_studio.tasks import settings

if TYPE_CHECKING:
    from gns_studio.files.datasets import DataSet
    from gns_studio.ink.pen import Pen
    from gns_studio.model.prior import Trace, Type
    from gns_studio.model.weights import Model
    from gns_studio.tasks.concepts import Concept
    from gns_studio.tasks.recipes import Recipe
    from gns_studio.tasks.workers import Workers

MAX_KEPT = 10_000
"""Concepts in one item of a session. Each brings its whole trace."""
_Numbered: TypeAlias = tuple[int, "Concept | Trace"]


@click.command()
@click.option("-n", type=click.IntRange(1, settings.MAX_CONCEPTS), default=settings.CONCEPTS, help="Concepts to draw.")
@click.option(
    "--temperature",
    type=TEMPERATURE,
    default=settings.TEMPERATURE,
    help="Lower is tidier; 1 is the prior as it was learned.",
)
@click.option("--prior", metavar="NAME|FILE", show_default="the model's", help=PRIOR_HELP)
@click.option(
    "--like", type=PATH, metavar="DIR", help=f"Follow the style of the characters here: up to {settings.MAX_LIKE}."
)
@split_option
@dataset_options
@click.option(
    "--exemplars",
    type=click.IntRange(1, settings.MAX_EXEMPLARS),
    default=settings.EXEMPLARS,
    metavar="N",
    help="Images of each concept in the data set.",
)
@figure_option("Draw the concepts in a grid, as PNG, SVG or PDF.")
@session_option
@worker_options
@seed_option
@model_option
@json_option
def sample(
    n: int,
    temperature: float,
    prior: str | None,
    like: Path | None,
    split: bool | None,
    variability: float,
    out: Path | None,
    size: int,
    pen: float | None,
    exemplars: int,
    figure: Path | None,
    session: Path | None,
    workers: int | None,
    scheduler: str | None,
    seed: int,
    model: Path | None,
    as_json: bool,
) -> None:
    """Draw new concepts from a type prior. With --out, each is a class of a data set."""
    for option, path, most in (("--figure", figure, MAX_CELLS), ("--session", session, MAX_KEPT)):
        if path and n > most:
            raise click.UsageError(f"{option} takes at most {most:,} concepts. Lower -n.")
    if like is None:
        refuse("split", because="and --whole describe the examples. Add --like DIR")
    if prior not in (None, "gns") and not (like or out):
        refuse("model", because="gives the prior gns. Leave it out, or --prior")
    ink, whole, traces = chosen_pen(out, size, pen, "exemplars", "variability"), bool(figure or session), []

    from gns_studio.model.prior import Trace
    from gns_studio.tasks.concepts import batch_starts
    from gns_studio.tasks.recipes import Recipe, follow

    loaded = load(model)
    recipe = Recipe.of(prior, loaded, _examples(like, split, loaded) if like else ())
    named = follow(recipe, loaded)
    starts = batch_starts(named.prior, n, temperature, seed)
    made_with = {"command": "sample", "n": n, "temperature": temperature, "variability": variability, "seed": seed}
    made_with |= {"prior": named.sha256, "like": [curves(example) for example in recipe.like]}
    with (
        open_workers(model, workers, scheduler) as opened,
        keeping(session) as keep,
        dataset(out, ink, ("concept", "exemplar"), exemplars, **made_with, model=opened.model.sha256) as folder,
        progress_bar("Sampling", n, unit=" concepts") as bar,
    ):
        # Whole traces are large, and there are too few of them to be worth keeping for another run.
        batches = opened.map(
            partial(_batch, recipe, n, temperature, seed, whole), starts, resume=None if whole else "sample"
        )
        concepts: Iterable[_Numbered] = enumerate((concept for batch in batches for concept in _checked(batch)), 1)
        if folder and ink:
            concepts = _written(opened, concepts, folder, n, exemplars, variability, seed, ink)
        for number, concept in concepts:
            if isinstance(concept, Trace):
                traces.append(concept)
            if as_json:
                label = {"label": _label(number, n)} if folder else {}
                controls = [stroke.controls.tolist() for stroke in concept.strokes]
                print_json(
                    {
                        **made(concept.strokes),
                        "controls": controls,
                        "log_prior": concept.log_prior,
                        "cut": concept.cut,
                        **label,
                    }
                )
            else:
                top = "concept  strokes  control points  log prior\n" * (number == 1)
                points = sum(len(stroke.controls) for stroke in concept.strokes)
                row = f"{number:7}{len(concept.strokes):9}{points:16}{concept.log_prior:11.1f}"
                print_line(top + row + "  cut off at the limit" * concept.cut)
            bar.update()
        provenance = replace(Provenance.of(opened.model, seed), weights=named.sha256)
        name = sample_name(named.name, seed, bool(like))
        item = Samples(
            name, "alphabet" if like else "concepts", tuple(traces), provenance, prior=named.name, like=recipe.like
        )
        keep(item)
    if figure:
        draw_figure(item, Product.GRID, figure)


def _examples(folder: Path, split: bool | None, model: "Model") -> tuple["Type", ...]:
    """One that cannot be read stops the command, since the concepts would depend on it."""
    from gns_studio.files.inputs import expand
    from gns_studio.tasks.alphabets import check_examples

    found = list(islice(characters_in(expand([folder]), split), settings.MAX_LIKE + 1))
    check_examples(len(found))
    examples = []
    for given, character in found:
        try:
            with advising_on_pages():
                examples.append(example_of(character, model))
        except InputError as error:
            raise InputError(f"{heading(character, given)}: {error}") from error
    return tuple(examples)


def _batch(
    recipe: "Recipe", n: int, temperature: float, seed: int, whole: bool, model: "Model", first: int
) -> "list[Concept | Trace]":
    from gns_studio.tasks.concepts import Concept, batch_at
    from gns_studio.tasks.recipes import follow

    traces = batch_at(follow(recipe, model).prior, n, temperature, seed, (), first)
    return [trace if whole else Concept(trace.strokes, trace.log_prior) for trace in traces]


def _written(
    workers: "Workers",
    concepts: Iterable[_Numbered],
    folder: "DataSet",
    n: int,
    exemplars: int,
    variability: float,
    seed: int,
    pen: "Pen",
) -> Iterator[_Numbered]:
    """Each concept, once its class is on the disk."""
    from gns_studio.tasks.exemplar_batches import draw_exemplars

    typed = ((numbered, [numbered[1].strokes], [1.0]) for numbered in concepts)
    for (number, concept), part in draw_exemplars(workers, typed, exemplars, variability, seed, pen, "sample"):
        for drawn in _checked(part):
            folder.add(_label(number, n), drawn.number, drawn.png, (number, drawn.number))
            if drawn.number == exemplars:
                yield number, concept


def _label(number: int, n: int) -> str:
    return f"concept{number:0{len(str(n))}}"


def _checked(result: object) -> list[Any]:
    """To go on after a failure would leave a gap in the numbering."""
    from gns_studio.tasks.workers import Failed

    if isinstance(result, Failed):
        raise WorkerError(result.message)
    assert isinstance(result, list)
    return result
