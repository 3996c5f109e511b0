"""What the two games share: their settings, their trials, and the record of what has been answered.

The window imports this as it opens, so nothing slow is imported here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from gns_studio import settings
from gns_studio.core.geometry import FRAME, Bitmap
from gns_studio.core.records import Group, Result, Sheet, Table
from gns_studio.errors import InputError
from gns_studio.settings import check_range

TURING, ANOTHER = "human-or-machine", "where-is-another"
GAMES = {TURING: "Human or machine?", ANOTHER: "Where is another?"}
MAX_TRIALS = {TURING: 150, ANOTHER: 400}
TASKS = {"exemplars": "Exemplars", "alphabet": "Alphabet concepts", "free": "Free concepts"}
OFFICIAL, EPISODES = "official", "episodes"
"""The tasks of "Where is another?": where its trials come from."""
SIDES = ("left", "right")

Cell: TypeAlias = str | int | float | None
Row: TypeAlias = dict[str, Cell]


@dataclass(frozen=True)
class Setup:
    """With the same weights and data, the same setup gives the same trials, whoever plays."""

    game: str
    player: str = ""
    trials: int = 18
    seed: int = 0
    feedback: bool = False
    tasks: tuple[str, ...] = tuple(TASKS)
    temperature: float = settings.TEMPERATURE
    variability: float = settings.VARIABILITY

    def __post_init__(self) -> None:
        check_range("The number of trials", self.trials, 1, MAX_TRIALS[self.game])
        check_range("The seed", self.seed, 0, settings.MAX_SEED)
        check_range("The temperature", self.temperature, settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE)
        check_range("The variability", self.variability, 0.0, settings.MAX_VARIABILITY)
        if not (self.tasks and set(self.tasks) <= TASKS.keys()):
            raise InputError("Choose at least one of the tasks.")

    @property
    def arguments(self) -> tuple[str, ...]:
        own = {"tasks": ",".join(self.tasks), "temperature": self.temperature, "variability": self.variability}
        given = {"player": self.player, "trials": self.trials, "seed": self.seed} | (own if self.game == TURING else {})
        return (*(f"--{name}={value}" for name, value in given.items()), *["--feedback"] * self.feedback)

    @classmethod
    def read(cls, game: str, arguments: Sequence[str]) -> "Setup":
        given = dict(each.removeprefix("--").partition("=")[::2] for each in arguments)
        try:
            return cls(
                game,
                given["player"],
                int(given["trials"]),
                int(given["seed"]),
                "feedback" in given,
                tuple(given.get("tasks", ",".join(TASKS)).split(",")),
                float(given.get("temperature", settings.TEMPERATURE)),
                float(given.get("variability", settings.VARIABILITY)),
            )
        except (KeyError, ValueError) as error:
            raise InputError(f"This game's settings cannot be read ({error}).") from error


@dataclass(frozen=True, eq=False)
class Trial:
    task: str
    given: Bitmap
    """Shape (N, 105, 105): what stands above the options. It may be empty."""
    options: Bitmap
    """Shape (options, characters in each, 105, 105), in reading order."""
    answer: int
    """The option that is right."""
    model: int | None = None
    """The option that the model chose, if it plays and could."""
    about: Row = field(default_factory=dict)
    """Columns of the table that say what was shown."""


@dataclass(frozen=True)
class Response:
    option: int
    milliseconds: float
    """From the painting of the trial."""
    device: str
    after_break: bool
    """The player may have seen this trial before the break, so its time means little."""
    clock: str
    """In ISO 8601."""


@dataclass(frozen=True, eq=False)
class Log:
    """The trials answered so far. A game goes on from this, so a saved one can be continued."""

    rows: tuple[Row, ...] = ()
    groups: tuple[Group, ...] = ()

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Log":
        tables = [each for each in results if isinstance(each, Table)]
        return cls(
            tuple(dict(zip(table.columns, row, strict=False)) for table in tables for row in table.rows),
            tuple(group for each in results if isinstance(each, Sheet) for group in each.groups),
        )

    def after(self, setup: Setup, trial: Trial, response: Response) -> "Log":
        number, turing = len(self.rows) + 1, setup.game == TURING
        outcome, shown = (_turing if turing else _another)(trial, response.option)
        row: Row = {
            "player": setup.player,
            "trial": number,
            "task": trial.task,
            **outcome,
            "correct": int(response.option == trial.answer),
            "response_ms": round(response.milliseconds),
            "device": response.device,
            "after_break": int(response.after_break),
            "time": response.clock,
            **trial.about,
            "feedback": int(setup.feedback),
            "seed": setup.seed,
        }
        groups = [replace(each, label=f"Trial {number}: {each.label}") for each in shown]
        return Log((*self.rows, row), (*self.groups, *groups))

    def shown(self, number: int) -> list[Group]:
        """The groups of a trial, counted from 1."""
        return [each for each in self.groups if each.label.startswith(f"Trial {number}: ")]


def stacked(images: Sequence[Bitmap]) -> Bitmap:
    return np.array(images, dtype=bool).reshape(-1, FRAME.size, FRAME.size)


def _turing(trial: Trial, chosen: int) -> tuple[Row, list[Group]]:
    grids = [
        Group(f"{side}, by {'GNS' if index == trial.answer else 'people'}", trial.options[index])
        for index, side in enumerate(SIDES)
    ]
    given = Group("given" if len(trial.given) else "nothing given", trial.given)
    return {"machine_side": SIDES[trial.answer], "response": SIDES[chosen]}, [given, *grids]


def _another(trial: Trial, chosen: int) -> tuple[Row, list[Group]]:
    """The options that nobody chose are named in the table, and not kept as images."""
    picks = {"Right answer": trial.answer, "Player": chosen, "Model": trial.model}
    shown = {"Given": trial.given[0]} | {who: trial.options[at, 0] for who, at in picks.items() if at is not None}
    outcome: Row = {
        "answer": trial.answer + 1,
        "model_response": None if trial.model is None else trial.model + 1,
        "model_correct": int(trial.model == trial.answer),
        "response": chosen + 1,
    }
    verdict = "right" if chosen == trial.answer else "wrong"
    return outcome, [Group(verdict, stacked(list(shown.values())), tuple(shown))]
