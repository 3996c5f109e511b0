"""Each result as JSON fields and as text, on standard output. Progress and remarks go to standard error."""

import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click
from tqdm import tqdm

from gns_studio import api
from gns_studio.core.parts import labels_of, named_fields, splines_of
from gns_studio.core.records import Measurement
from gns_studio.core.spline import Stroke
from gns_studio.io.sessions.items import SESSION_SUFFIXES, as_name
from gns_studio.model.prior import Type
from gns_studio.plot.products import STILL
from gns_studio.plot.scene import agreement_text, drawn_paths
from gns_studio.plot.words import categories_text, digits_of, parts_text, percent_text

JSON = api.options.flag("--json as_json", "Print one JSON object a line.")
SESSION = api.options.place(
    "--session",
    "FILE.h5",
    "Add the results to this session, created if need be.",
    type=api.options.Output(SESSION_SUFFIXES),
)
if TYPE_CHECKING:
    from gns_studio.api.parse_results import Chains, Ink, Parses
    from gns_studio.api.results import Concept, Exemplar, Ranking

_CLASSES = 5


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
    return {"strokes": curves(strokes), "frame": "model", **named_fields(strokes)}


def measurement_text(measurement: Measurement) -> str:
    if measurement.value is None:
        return f"{measurement.label:<68}{'-':>8}"
    digits = digits_of(measurement)
    interval = " (95%: {1:.{0}f} to {2:.{0}f})".format(digits, *measurement.interval) if measurement.interval else ""
    return f"{measurement.label:<68}{measurement.value:>8.{digits}f} {measurement.unit}{interval}".rstrip()


def origin(result: "Ink | Ranking") -> dict[str, Any]:
    assert result.given
    box = (result.query.character if isinstance(result, api.results.Ranking) else result.item).adjustment.crop
    fields = {"source": result.given.source, "name": result.name, "line": result.given.line, "box": box}
    return {name: value for name, value in fields.items() if value is not None}


def heading(result: "Ink | Ranking") -> str:
    assert result.given
    box = origin(result).get("box")
    place = ", box {},{} to {},{}".format(*box) if box else ""
    return result.given.place + place + f": {result.name}" * bool(box or result.given.line)


def parses_fields(result: "Parses") -> dict[str, Any]:
    parses = [
        {name: getattr(each, name) for name in ("weight", "log_prior", "log_likelihood", "fit")}
        | {"terms": each.terms._asdict(), "strokes": curves(each.strokes), **named_fields(each.strokes)}
        for each in result.parses
    ]
    parts = [
        {"weight": each.weight, "strokes": curves(each.strokes), **named_fields(each.strokes)} for each in result.parts
    ]
    found = {"parses": parses, "other": result.other, "parts": parts, "ambiguity": result.ambiguity}
    found["to_source"] = asdict(result.to_source)
    if result.categories:
        found["categories"] = [{"label": each.label, "probability": each.probability} for each in result.categories]
        found["unknown"] = result.unknown
    elif result.drawing:
        found["drawn"] = {
            "strokes": [path.round(3).tolist() for path in drawn_paths(result.item)],
            "rank": result.parses.index(result.drawn) + 1 if result.drawn and result.drawn in result.parses else None,
            "agreement": result.agreement,
            "weight": result.drawn and result.drawn.weight,
        }
    return found


def parses_text(result: "Parses") -> str:
    if ranking := result.result.categories:
        rows = [f"{each.weight:8.1%}{each.log_prior:11.1f}  {_ends(each.strokes)}" for each in result.parses]
        top = [f"  {as_name(categories_text(ranking))}", "  weight  log prior  parts, as drawn"]
        return "\n".join([*top, *rows, f"{result.other:8.1%}  other ways"])
    rows = ["  weight  log prior  log likelihood   fit  strokes, from x,y to x,y"]
    for each in result.parses:
        scores = f"{each.weight:8.1%}{each.log_prior:11.1f}{each.log_likelihood:16.1f}{each.fit:6.2f}"
        rows.append(f"{scores}  {_ends(each.strokes)}")
    rows += [f"{result.other:8.1%}  other ways", "  weight  parts, in their likeliest order"]
    rows += [f"{each.weight:8.1%}  {_ends(each.strokes)}" for each in result.parts]
    if result.drawing:
        rows.append(f"  {agreement_text(result.result, drawn_paths(result.item))}")
    return "\n".join(rows)


def chains_fields(result: "Chains") -> dict[str, Any]:
    run, diagnosis = result.item.runs[-1].run, result.diagnosis
    fields = {name: getattr(result, name) for name in ("rhat", "ess", "mixed", "verdict", "visits", "parts_visits")}
    fields |= {"count": run.chains, "steps": run.length, "warm_up": run.warm_up, "disagreement": diagnosis.disagreement}
    fields["acceptance"] = {move: tally.rate for move, tally in diagnosis.moves.items()}
    fields["programs"] = [
        {"share": each.share, "search_weight": each.search_weight, "strokes": curves(each.strokes)}
        | named_fields(each.strokes)
        for each in diagnosis.programs
    ]
    return parses_fields(result) | {"chains": fields}


def chains_text(result: "Chains") -> str:
    run, diagnosis = result.item.runs[-1].run, result.diagnosis
    rows = [parses_text(result), "", f"  Chains: {run.chains}, of {run.length} steps each. {result.verdict}"]
    for name, rhat in result.rhat.items():
        title = "part count" if run.named and name == "stroke_count" else name.replace("_", " ")
        rows.append(f"  {title:<13} R-hat {_number(rhat, '.2f')}, ESS {_number(result.ess[name], '.0f')}")
    kinds = "parts, as drawn" if run.named else "strokes, from x,y to x,y"
    rates = (f"{move} {tally.rate:.0%}" for move, tally in diagnosis.moves.items() if tally.rate is not None)
    rows += [f"  {'accepted':<13} {', '.join(rates)}", "", f"  visits  weight  {kinds}"]
    for each in diagnosis.programs:
        rows.append(f"{each.share:8.1%}{_number(each.search_weight, '.1%'):>8}  {_ends(each.strokes)}")
    return "\n".join(rows)


def concept_fields(concept: "Concept") -> dict[str, Any]:
    controls = {"controls": [each.tolist() for each in own]} if (own := splines_of(concept.strokes)) else {}
    return made(concept.strokes) | controls | {"log_prior": concept.log_prior, "cut": concept.cut}


def concept_text(concept: "Concept", number: int) -> str:
    row = "{:7}{strokes:9}{control_points:16}{log_prior:11.1f}".format(number, **concept.rows()[0])
    row += f"  {_ends(concept.strokes)}" * bool(concept.category)
    return (
        "concept  strokes  control points  log prior\n" * (number == 1) + row + "  cut off at the limit" * concept.cut
    )


def exemplar_fields(exemplar: "Exemplar") -> dict[str, Any]:
    return origin(cast("Parses", exemplar.of)) | exemplar.rows()[0] | made(exemplar.strokes)


def exemplar_text(exemplar: "Exemplar", count: int) -> str:
    rows = [heading(cast("Parses", exemplar.of))] * (exemplar.number == 1)
    if exemplar.file:
        return "\n".join(rows + [f"  {count:,} images in the class {exemplar.label}"] * (exemplar.number == count))
    rows += ["  exemplar  parse  strokes"] * (exemplar.number == 1)
    return "\n".join([*rows, f"{exemplar.number:10}{exemplar.parse + 1:7}{len(exemplar.strokes):9}"])


def ranking_fields(result: "Ranking") -> dict[str, Any]:
    ranking = [
        {"label": each.label, "score": each.score, "probability": each.probability}
        | {"example": result.item.examples[each.example].character.source}
        for each in result.matches
    ]
    return {"ranking": ranking, "unknown": result.unknown} | ({"truth": result.truth} if result.truth else {})


def ranking_text(result: "Ranking") -> str:
    rows = [f"{each.probability:13.1%}{each.score:10.2f}  {as_name(each.label)}" for each in result.matches[:_CLASSES]]
    doubt = f"  Nothing fits well: the chance that it is of none of the classes is {percent_text(result.unknown)}."
    return "\n".join(["  probability     score  class", *rows, *[doubt] * result.ranking.nothing_fits])


def study_text(row: dict[str, Any], number: int) -> str:
    top = f"{'participant':<14}{'item':<18}strokes  log prior  weight  agreement  ambiguity  surprisals\n" * (
        number == 1
    )
    top += f"{as_name(row['participant'] or '-'):<13} {as_name(row['item']):<17} "
    if row["error"]:
        return f"{top}Error: {row['error']}"
    scores = f"{row['strokes'] or '-':>7}{_number(row['log_prior'], '.1f'):>11}{_number(row['weight'], '.1%'):>8}"
    surprisals = " ".join(f"{each:.1f}" for each in row["surprisals"] or ())
    return f"{top}{scores}  {row['agreement'] or '-':<9}{row['ambiguity']:11.2f}  {surprisals}"


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _ends(strokes: Type) -> str:
    if labels := labels_of(strokes):
        return as_name(f"{labels[0].category}: {parts_text(strokes)}")
    return "  ".join("{:.0f},{:.0f}>{:.0f},{:.0f}".format(*stroke.curve[[0, -1]].flat) for stroke in strokes)
