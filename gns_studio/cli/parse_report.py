"""A parsed character as JSON fields, and as a table."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from gns_studio.cli.output import curves
from gns_studio.figures.scene import agreement_text, drawn_paths
from gns_studio.inference.agreement import Outline
from gns_studio.session.items import Character

if TYPE_CHECKING:
    from gns_studio.inference.mcmc.diagnostics import Diagnosis
    from gns_studio.inference.mcmc.run import Run
    from gns_studio.model.prior import Type


def fields(character: Character) -> dict[str, Any]:
    if character.parsed is None:
        return {"error": character.error}
    result = character.parsed.result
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
    parts = [{"weight": each.weight, "strokes": curves(each.strokes)} for each in result.parts]
    found = {"parses": parses, "other": result.other, "parts": parts, "ambiguity": result.ambiguity}
    found["to_source"] = asdict(result.to_source)
    if character.drawing:
        drawn = Outline.of(paths := drawn_paths(character))
        found["drawn"] = {
            "strokes": [path.round(3).tolist() for path in paths],
            "rank": next((n for n, each in enumerate(result.parses, 1) if each.outline.same_program(drawn)), None),
            "agreement": result.parses[0].outline.agreement(drawn),
            "weight": result.drawn and result.drawn.weight,
        }
    for chains in character.runs:
        found["chains"] = _chains_fields(chains.run, character.diagnosis(chains))
    return found


def table(character: Character) -> str:
    if character.parsed is None:
        return f"  Error: {character.error}"
    result, rows = character.parsed.result, ["  weight  log prior  log likelihood   fit  strokes, from x,y to x,y"]
    for each in result.parses:
        scores = f"{each.weight:8.1%}{each.log_prior:11.1f}{each.log_likelihood:16.1f}{each.fit:6.2f}"
        rows.append(f"{scores}  {_ends(each.strokes)}")
    rows += [f"{result.other:8.1%}  other ways", "  weight  parts, in their likeliest order"]
    rows += [f"{each.weight:8.1%}  {_ends(each.strokes)}" for each in result.parts]
    if character.drawing:
        rows.append(f"  {agreement_text(result, drawn_paths(character))}")
    return "\n".join(rows) + "".join(_chains_table(each.run, character.diagnosis(each)) for each in character.runs)


def _chains_fields(run: "Run", diagnosis: "Diagnosis") -> dict[str, Any]:
    return {
        "rhat": diagnosis.rhat,
        "acceptance": {move: tally.rate for move, tally in diagnosis.moves.items()},
        "ess": diagnosis.ess,
        "disagreement": diagnosis.disagreement,
        "mixed": diagnosis.mixed,
        "verdict": diagnosis.sentence,
        "count": run.chains,
        "steps": run.length,
        "warm_up": run.warm_up,
        "visits": [each.share for each in diagnosis.programs if each.search_weight is not None],
        "parts_visits": [each.share for each in diagnosis.parts if each.search_weight is not None],
        "programs": [
            {"share": each.share, "search_weight": each.search_weight, "strokes": curves(each.strokes)}
            for each in diagnosis.programs
        ],
    }


def _chains_table(run: "Run", diagnosis: "Diagnosis") -> str:
    rows = ["", "", f"  Chains: {run.chains}, of {run.length} steps each. {diagnosis.sentence}"]
    for name, rhat in diagnosis.rhat.items():
        rows.append(
            f"  {name.replace('_', ' '):<13} R-hat {_number(rhat, '.2f')}, ESS {_number(diagnosis.ess[name], '.0f')}"
        )
    rates = (f"{move} {tally.rate:.0%}" for move, tally in diagnosis.moves.items() if tally.rate is not None)
    rows += [f"  {'accepted':<13} {', '.join(rates)}", "", "  visits  weight  strokes, from x,y to x,y"]
    for each in diagnosis.programs:
        rows.append(f"{each.share:8.1%}{_number(each.search_weight, '.1%'):>8}  {_ends(each.strokes)}")
    return "\n".join(rows)


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _ends(strokes: "Type") -> str:
    return "  ".join("{:.0f},{:.0f}>{:.0f},{:.0f}".format(*stroke.curve[[0, -1]].flat) for stroke in strokes)
