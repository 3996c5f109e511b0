"""The Chains view's work for the engine. The heavy imports happen here, on the worker."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from gns_studio.errors import InputError
from gns_studio.figures.picture import Picture
from gns_studio.gui.engine import Workbench
from gns_studio.gui.parse.jobs import ShownParses
from gns_studio.session.items import ChainRun, Provenance
from gns_studio.tasks.settings import ChainSettings

if TYPE_CHECKING:
    from gns_studio.inference.mcmc.diagnostics import Diagnosis
    from gns_studio.inference.mcmc.visits import Visited
    from gns_studio.model.prior import Type

_REDRAW_SECONDS, _DIAGNOSE_SECONDS = 0.4, 2.0
_STEPS_A_SECOND_OF_WAIT = 20_000
"""Redrawing and diagnosing cost more as a run grows, so they come less often."""


@dataclass(frozen=True, eq=False)
class Diagnosed:
    diagnosis: "Diagnosis"
    cards: list[tuple["Visited", Picture]]
    """Its parts or, in a run from before there were any, its programs."""


def warm_up(bench: Workbench) -> Generator[None, None, None]:
    """So that the first run does not pause for it."""
    yield None
    import_module("arviz_stats.base.array")


def run(
    shown: ShownParses, chosen: ChainSettings, steps: int, start: "Type", earlier: ChainRun | None, bench: Workbench
) -> Generator[ChainRun | Diagnosed | None, None, None]:
    from gns_studio.tasks.chains import chains_in_steps

    made = Provenance.of(bench.model, chosen.seed)
    if earlier and not earlier.provenance.same_model(made):
        raise InputError("This run was made with other weights, so these cannot extend it. Press Run for a new one.")
    redraw_at, diagnose_at = 0.0, time.monotonic() + _DIAGNOSE_SECONDS / 2
    so_far = earlier.run if earlier else None
    for latest in chains_in_steps(bench.model, shown.result, chosen, steps, start or None, so_far):
        now, slower = time.monotonic(), 1 + latest.steps.size / _STEPS_A_SECOND_OF_WAIT
        chains = ChainRun(latest, None, chosen, start, made)
        if now < redraw_at:
            yield None
            continue
        redraw_at = now + _REDRAW_SECONDS * slower * bool(latest.length)
        yield chains
        if now >= diagnose_at:
            diagnose_at = now + _DIAGNOSE_SECONDS * slower
            yield from diagnose(shown, chains, bench)
    yield chains
    yield from diagnose(shown, chains, bench)


def diagnose(shown: ShownParses, chains: ChainRun, bench: Workbench) -> Generator[Diagnosed, None, None]:
    from gns_studio.inference.mcmc.diagnostics import diagnosis_of

    diagnosis = chains.diagnosis or diagnosis_of(shown.result, chains.run)
    visited = diagnosis.parts or diagnosis.programs
    yield Diagnosed(diagnosis, [(each, shown.scene.picture([s.curve for s in each.strokes])) for each in visited])
