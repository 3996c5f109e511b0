"""The Chains view's work for the engine."""

import time
from collections.abc import Generator
from dataclasses import dataclass

from gns_studio import api
from gns_studio.gui.engine import Workbench
from gns_studio.gui.parse_jobs import ShownParses
from gns_studio.inference.mcmc.diagnostics import Diagnosis
from gns_studio.inference.mcmc.kinds import ChainSettings
from gns_studio.inference.mcmc.visits import Visited
from gns_studio.io.sessions.items import ChainRun
from gns_studio.model.prior import Type
from gns_studio.plot.picture import Picture

_REDRAW_SECONDS, _DIAGNOSE_SECONDS = 0.4, 2.0
_STEPS_A_SECOND_OF_WAIT = 20_000
"""Redrawing and diagnosing cost more as a run grows, so they come less often."""


@dataclass(frozen=True, eq=False)
class Diagnosed:
    diagnosis: Diagnosis
    cards: list[tuple[Visited, Picture]]
    """Its parts or, in a run from before there were any, its programs."""


def run(
    shown: ShownParses, chosen: ChainSettings, steps: int, start: Type, earlier: ChainRun | None, bench: Workbench
) -> Generator[ChainRun | Diagnosed | None, None, None]:
    redraw_at, diagnose_at = 0.0, time.monotonic() + _DIAGNOSE_SECONDS / 2
    for chains in api.chains.running(shown.parsed, bench.model, chosen, steps, start, earlier):
        now, slower = time.monotonic(), 1 + chains.run.steps.size / _STEPS_A_SECOND_OF_WAIT
        if now < redraw_at:
            yield None
            continue
        redraw_at = now + _REDRAW_SECONDS * slower * bool(chains.run.length)
        yield chains
        if now >= diagnose_at:
            diagnose_at = now + _DIAGNOSE_SECONDS * slower
            yield from diagnose(shown, chains, bench)
    yield chains
    yield from diagnose(shown, chains, bench)


def diagnose(shown: ShownParses, chains: ChainRun, bench: Workbench) -> Generator[Diagnosed, None, None]:

    diagnosis = api.chains.diagnosed(shown.parsed, chains)
    visited = diagnosis.parts or diagnosis.programs
    yield Diagnosed(diagnosis, [(each, shown.scene.picture([s.curve for s in each.strokes])) for each in visited])
