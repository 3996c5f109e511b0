"""`parse`, `sample`, `exemplars`, `classify` and `study`: each hands its options to the API and prints what comes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, cast

import click

from gns_studio import api, settings
from gns_studio.api import options as shared
from gns_studio.api.options import MODEL, PATH, PLAIN, SCORES, SEED, Output, Unused, flag, option, place, refuse, whole
from gns_studio.cli import printing
from gns_studio.cli.printing import JSON, SESSION, figure_option, numbered, print_json, print_line
from gns_studio.model.prior import MAX_STROKES
from gns_studio.plot.products import MAX_CELLS

_INPUTS = click.Argument(["inputs"], metavar="INPUT...", nargs=-1, required=True, type=PATH)
_SPLIT = option(
    "--split/--whole",
    "Of what looks like a page: take each character on it, or all its ink as one.",
    default=None,
    show_default="refuse it",
)
_PRIOR = option("--prior", shared.PRIOR_HELP, metavar="NAME|FILE", show_default="the model's")
_DATA_SET = (
    option(
        "--variability",
        "How far exemplars stray: 0 is not at all, and 1 is as fitted on people's drawings.",
        type=shared.VARIABILITIES,
        default=settings.VARIABILITY,
    ),
    place("--out", "DIR", "Write a data set: a folder of PNGs for each class."),
    whole("--size", None, "The side of its images.", settings.MIN_SIZE, settings.MAX_SIZE, show_default="the model's"),
    option("--pen", "The width of their lines.", type=float, metavar="PX", show_default="the model's, to scale"),
)
_BATCH = (SESSION, *shared.WORKERS, SEED, MODEL, JSON)
_SEVERAL = "as PNG, SVG or PDF. Several characters give FILE-1, FILE-2..."
_RESUMES = (
    "An INPUT is an image, a file of strokes, or a folder of them. If it is interrupted, the same command resumes."
)


@dataclass
class _Batch:
    """Where a command's results go."""

    kept: list[Any]
    figure: Path | None
    keeps: bool
    as_json: bool
    failed: bool = False

    def each(self, results: Iterator[Any], fields: Callable[[Any], dict[str, Any]], text: Callable[[Any], str]) -> None:
        """Print, draw and keep one result for each character."""
        for result, figure in self.with_figures(results):
            self.add(result, figure)
            if result.error:
                self.report_error(result)
            elif self.as_json:
                print_json(printing.origin(result) | fields(result) | ({"figure": str(figure)} if figure else {}))
            else:
                print_line(f"{printing.heading(result)}\n{text(result)}")

    def report_error(self, result: Any) -> None:
        if self.as_json:
            print_json(printing.origin(result) | {"error": result.error})
        else:
            print_line(f"{printing.heading(result)}\n  Error: {result.error}")

    def with_figures(self, results: Iterator[Any]) -> Iterator[tuple[Any, Path | None]]:
        opening = list(islice(results, 2 * bool(self.figure)))
        for number, result in enumerate(chain(opening, results), 1):
            yield result, self.figure and numbered(self.figure, number, len(opening) > 1)

    def add(self, result: Any, figure: Path | None) -> None:
        """A result, or a list of them."""
        self.kept += [result] * self.keeps
        if getattr(result, "error", ""):
            self.failed = True
        elif figure and self.figure:
            api.sessions.draw(result, self.figure, figure)


@contextmanager
def _batch(options: dict[str, Any], inputs: tuple[Path, ...] = ()) -> Iterator[_Batch]:
    """It leaves in `options` those of the API's call, with open workers. The exit status is 1 if any input failed."""
    read = api.sessions.files_read(options | {"inputs": inputs})
    figure, session, as_json = options.pop("figure", None), options.pop("session"), options.pop("as_json")
    with (
        api.workers.pool.open_workers(options.pop("model"), shared.workers_in(options)) as options["workers"],
        api.sessions.saving(session, figure, read) as kept,
    ):
        yield (batch := _Batch(kept, figure, bool(session), as_json))
    if batch.failed:
        click.get_current_context().exit(1)


@click.command(
    params=[
        _INPUTS,
        whole("-k", settings.PARSES, "Most parses to give, and most ways to cut.", 1, settings.MAX_PARSES),
        PLAIN,
        _SPLIT,
        *shared.CHAIN_OPTIONS,
        figure_option(f"Draw the parses, or any chains, {_SEVERAL}"),
        *_BATCH,
    ],
    epilog=_RESUMES,
)
def parse(inputs: tuple[Path, ...], **options: Any) -> None:
    """Find the likeliest ways to draw characters.

    Any of --chains, --steps, --beta and --moves also runs Markov chains over their parses.
    """
    own = {name: options.pop(name) for name in ("chains", "steps", "beta", "moves")}
    with _batch(options, inputs) as batch:
        if any(shared.is_given(click.get_current_context(), name) for name in own):
            batch.each(api.chains.chains.each(inputs, **own, **options), printing.chains_fields, printing.chains_text)
        else:
            batch.each(api.parsing.parse.each(inputs, **options), printing.parses_fields, printing.parses_text)


@click.command(
    params=[
        whole("-n", settings.CONCEPTS, "Concepts to draw.", 1, settings.MAX_CONCEPTS),
        option(
            "--temperature", "Lower is tidier; 1 is as learned.", type=shared.TEMPERATURES, default=settings.TEMPERATURE
        ),
        _PRIOR,
        option(
            "--category",
            'Of doodles: one such as pig, a blend such as "pig + duck", or one with a lent part, "pig with wings".',
            metavar="NAME",
            show_default="any",
        ),
        place("--like", "DIR", f"Follow the style of the characters here: up to {settings.MAX_LIKE}."),
        _SPLIT,
        whole("--strokes", None, "Give every concept just so many strokes.", 1, MAX_STROKES - 1),
        option(
            "--apart",
            "The least distance between two concepts, by modified Hausdorff.",
            type=shared.NumberRange(0, 100),
            default=0,
            metavar="PX",
        ),
        flag("--inside", "Keep only concepts that lie inside the frame."),
        flag("--own-parts", "Keep only concepts whose best parts, when they are parsed, are their own strokes."),
        *_DATA_SET,
        whole("--exemplars", settings.EXEMPLARS, "Images of each concept in the data set.", 1, settings.MAX_EXEMPLARS),
        figure_option("Draw the concepts in a grid, as PNG, SVG or PDF."),
        *_BATCH,
    ]
)
def sample(n: int, exemplars: int, **options: Any) -> None:
    """Draw new concepts from a type prior. With --out, each is a class of a data set."""
    for name, most in (("figure", MAX_CELLS), ("session", settings.MAX_KEPT)):
        if options[name] and n > most:
            raise click.UsageError(f"--{name} takes at most {most:,} concepts. Lower -n.")
    refuse(
        click.get_current_context(),
        Unused("split", lambda o: not o.like, "and --whole describe the examples. Add --like DIR"),
        Unused("size pen exemplars variability", lambda o: not o.out, "describes a data set. Add --out DIR"),
        Unused("model", _needs_no_model, "gives the prior gns. Leave it out, or --prior"),
    )
    data_set = {name: options.pop(name) for name in ("variability", "out", "size", "pen")}
    with _batch(options) as batch:
        traces = bool(batch.figure or batch.keeps)
        concepts: Iterator[Any] = api.sampling.sample.each(n, traces=traces, **options)
        if data_set["out"]:
            images = api.exemplars.exemplars.each(
                concepts, exemplars, seed=options["seed"], workers=options["workers"], **data_set
            )
            concepts = (each.of for each in cast(Any, images) if each.number == exemplars)
        for number, concept in enumerate(concepts, 1):
            batch.kept += [concept] * traces
            if batch.as_json:
                print_json(printing.concept_fields(concept) | ({"label": concept.name} if data_set["out"] else {}))
            else:
                print_line(printing.concept_text(concept, number))
    if batch.figure:
        api.sessions.draw(batch.kept, batch.figure)


def _needs_no_model(options: Any) -> bool:
    return options.prior not in (None, "gns") and not (options.like or options.out or options.own_parts)


@click.command(
    params=[
        _INPUTS,
        whole("-n", settings.EXEMPLARS, "Exemplars of each character.", 1, settings.MAX_EXEMPLARS),
        PLAIN,
        _SPLIT,
        *_DATA_SET,
        figure_option(f"Draw the exemplars in a grid, {_SEVERAL}"),
        *_BATCH,
    ],
    epilog=_RESUMES,
)
def exemplars(inputs: tuple[Path, ...], n: int, **options: Any) -> None:
    """Draw new examples of characters, from one example of each."""
    if (whole_sets := options["figure"] or options["session"]) and n > MAX_CELLS:
        raise click.UsageError(f"--figure and --session take at most {MAX_CELLS:,} exemplars of each. Lower -n.")
    refuse(click.get_current_context(), Unused("size pen", lambda o: not o.out, "describes a data set. Add --out DIR"))
    with _batch(options, inputs) as batch:
        groups = groupby(api.exemplars.exemplars.each(inputs, n, **options), lambda each: getattr(each, "of", each))
        for (original, own), figure in batch.with_figures((of, list(own) if whole_sets else own) for of, own in groups):
            batch.add(original if original.error else own, figure)
            if original.error:
                batch.report_error(original)
                continue
            for exemplar in own:
                if batch.as_json:
                    print_json(printing.exemplar_fields(exemplar) | ({"figure": str(figure)} if figure else {}))
                elif text := printing.exemplar_text(exemplar, n):
                    print_line(text)


@click.command(
    params=[
        _INPUTS,
        place("--classes", "DIR", "A file or a sub-folder for each class.", required=True),
        option("--score", "How to compare. two-way is the score of the GNS paper.", type=SCORES, default="model"),
        PLAIN,
        _SPLIT,
        figure_option(f"Draw the best classes bent onto the query, {_SEVERAL}"),
        *_BATCH,
    ],
    epilog=_RESUMES,
)
def classify(inputs: tuple[Path, ...], **options: Any) -> None:
    """Rank classes for each character, from one example of each class or from several."""
    with _batch(options, inputs) as batch:
        first = next(rankings := api.classifying.classify.each(inputs, **options))
        batch.failed = any(example.glyph is None for example in first.item.examples)
        batch.each(chain([first], rankings), printing.ranking_fields, printing.ranking_text)


@click.command(
    params=[_INPUTS, place("--out", "FILE.csv", "Write the table.", type=Output([".csv"])), _PRIOR, PLAIN, *_BATCH],
    epilog="Columns or keys name the participant and the item. Otherwise the participant is the sub-folder, or the "
    "file if it holds many drawings. If it is interrupted, the same command resumes.",
)
def study(inputs: tuple[Path, ...], **options: Any) -> None:
    """Parse and score participants' pen strokes, with a row for each drawing."""
    out, rows = options.pop("out"), []
    api.sessions.check_not_read([out] if out else [], api.sessions.files_read(options | {"inputs": inputs}))
    with _batch(options, inputs) as batch:
        for each in api.study.study.each(inputs, **options):
            batch.add(each, None)
            rows += each.rows()
            print_json(rows[-1]) if batch.as_json else print_line(printing.study_text(rows[-1], len(rows)))
        if out:
            api.sessions.write_rows(rows, out)
