"""Make a game's trials, and score its answers beside the published figures."""

from collections.abc import Generator, Sequence
from pathlib import Path

from gns_studio.api.experiments.one_shot import PUBLISHED
from gns_studio.api.experiments.statistics import median, rate
from gns_studio.api.games.another import another_trials
from gns_studio.api.games.trials import OFFICIAL, TASKS, TURING, Log, Row, Setup, Trial
from gns_studio.api.games.turing import turing_trials
from gns_studio.core.records import Intervals, Measurement, Result, Sheet, Table
from gns_studio.errors import InputError
from gns_studio.io.sessions.items import Provenance
from gns_studio.model.weights import Model

_BPL = {
    "exemplars": {"exemplars": ("BPL, published", 52.0)},
    "alphabet": {"alphabet": ("BPL, published", 49.0)},
    "free": {"free": ("BPL, published", 57.0), "free_reusing": ("BPL reusing parts, published", 51.0)},
}
"""How often judges found the machine, in percent (Lake, Salakhutdinov & Tenenbaum, 2015)."""


def trials(
    model: Model, root: Path, setup: Setup, first: int, earlier: Provenance | None
) -> Generator[Provenance | Trial | None, None, None]:
    """What makes them, and then those from `first` on, with None wherever the work may be paused."""
    model.require("characters")
    made = Provenance.of(model, setup.seed)
    if earlier and not earlier.same_model(made):
        raise InputError(f"This game began with other weights ({earlier.weights[:6]}). Open those to continue it.")
    yield made
    yield from (turing_trials if setup.game == TURING else another_trials)(model, root, setup, first)


def results_of(game: str, log: Log) -> tuple[Result, ...]:
    chart = _turing(log.rows) if game == TURING else _another(log.rows)
    times = [float(row["response_ms"] or 0) for row in log.rows if not row["after_break"]]
    columns = tuple(dict.fromkeys(name for row in log.rows for name in row))
    return (
        Measurement("trials", "Trials answered", len(log.rows)),
        *chart.rows,
        median("response_ms", "Response time, median", times, "ms"),
        chart,
        Table("Responses", columns, tuple(tuple(map(row.get, columns)) for row in log.rows)),
        Sheet("What was shown", log.groups, 10 if game == TURING else 4),
    )


def _turing(rows: Sequence[Row]) -> Intervals:
    lines = [_score("correct", "All tasks", rows)]
    for task, name in TASKS.items():
        if own := [row for row in rows if row["task"] == task]:
            lines.append(_score(f"correct_{task}", name, own))
            lines += [Measurement(f"published_{key}", *figure, "%") for key, figure in _BPL[task].items()]
    return Intervals("Finding the machine", "Right answers (%); 50 is guessing", tuple(lines), 50.0)


def _another(rows: Sequence[Row]) -> Intervals:
    """The published figures are for the official trials, and say little of other ones."""
    lines = [_score("correct", "Player", rows), _score("model_correct", "Model", rows, "model_correct")]
    if all(row["task"] == OFFICIAL for row in rows):
        for key, name in (("people", "People"), ("gns", "GNS"), ("bpl", "BPL")):
            lines.append(Measurement(f"published_{key}", f"{name}, published", 100 - PUBLISHED[key][1], "%"))
    chance = 100 / len(str(rows[0]["options"]).split(";"))
    return Intervals("Finding another", f"Right answers (%); {chance:.0f} is guessing", tuple(lines), chance)


def _score(measure: str, name: str, rows: Sequence[Row], column: str = "correct") -> Measurement:
    hits = [bool(row[column]) for row in rows]
    return rate(measure, f"{name}, {sum(hits)} of {len(hits)}", hits)
