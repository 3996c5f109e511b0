"""What the page says of a run."""

from collections.abc import Sequence

from gns_studio.core.records import Measurement, Result, Table
from gns_studio.model.training.checkpoints import HELD_OUT

PROBLEM = "problem"
"""The measure whose label says why a run failed."""


def measured(results: Sequence[Result]) -> dict[str, Measurement]:
    return {each.measure: each for each in results if isinstance(each, Measurement)}


def summary(results: Sequence[Result]) -> str:
    found = measured(results)
    shown = (found.get(name) for name in ("training_drawings", HELD_OUT, "skipped", "starting_loss"))
    sentences = [f"{each.label}: {_number(each)}." for each in shown if each]
    if "epoch" in found and "validation_loss" in found:
        epoch, loss = _number(found["epoch"]), _number(found["validation_loss"])
        sentences.append(f"Finished. The weights are those of epoch {epoch}, with a validation loss of {loss}.")
    if "beta" in found:
        sentences.append("They are calibrated.")
    return " ".join(sentences)


def skipped(results: Sequence[Result]) -> list[str]:
    return [": ".join(map(str, row)) for each in results if isinstance(each, Table) for row in each.rows]


def _number(measurement: Measurement) -> str:
    return f"{measurement.value or 0:,.{2 if measurement.unit else 0}f}"
