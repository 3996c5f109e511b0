"""One-shot trials for a player, each with the model's own answer."""

from collections.abc import Generator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from gns_studio.api.experiments.one_shot import drawn_episodes, image_of, official_episodes
from gns_studio.api.games.people import unseen
from gns_studio.api.games.trials import EPISODES, OFFICIAL, Row, Setup, Trial, stacked
from gns_studio.domains.characters.episodes import has_runs, official_runs
from gns_studio.errors import InputError
from gns_studio.inference.matching.ranking import ranking_in_steps
from gns_studio.inference.matching.results import Glyph
from gns_studio.inference.parsing import best_glyph
from gns_studio.model.weights import Model
from gns_studio.settings import Score

_RUNS = 20
"""As many episodes are drawn as there are official runs."""


def another_trials(model: Model, root: Path, setup: Setup, first: int = 0) -> Generator[Trial | None, None, None]:
    """From the trial `first` on, with None wherever the work may be paused.

    Each round has one trial of every run, so a set of options comes back as late as can be, and in a new order.
    """
    rng = np.random.default_rng(setup.seed)
    if has_runs(root):
        task, runs = OFFICIAL, official_episodes(official_runs(root))
    else:
        task, runs = EPISODES, drawn_episodes(*unseen(root, model), _RUNS, rng)
    yield None
    queries = [rng.permutation(len(run.queries)).tolist() for run in runs]
    turns = [(runs[index], queries[index]) for index in rng.permutation(len(runs))]
    order = [(run, own[turn]) for turn in range(max(map(len, queries))) for run, own in turns if turn < len(own)]
    if setup.trials > len(order):
        raise InputError(f"The data has {len(order)} trials. Ask for no more than that.")

    @cache
    def glyph(png: bytes) -> Glyph | None:
        with suppress(InputError):
            return best_glyph(model, image_of(png), setup.seed)
        return None

    for number, (run, query) in list(enumerate(order))[first : setup.trials]:
        places = np.random.default_rng([setup.seed, number]).permutation(len(run.examples)).tolist()
        (name, png), options = run.queries[query], [run.examples[index] for index in places]
        classes = []
        for place, (_, example) in enumerate(options):
            if parsed := glyph(example):
                classes.append((str(place), parsed))
            yield None
        choice = None
        if (parsed := glyph(png)) and len(classes) > 1:
            ranking = yield from ranking_in_steps(model, classes, parsed, Score.MODEL)
            choice = int(ranking.matches[0].label)
        about: Row = {"given": name, "options": ";".join(name for name, _ in options)}
        images = stacked([image_of(example) for _, example in options])[:, None]
        yield Trial(task, stacked([image_of(png)]), images, places.index(query), choice, about)
