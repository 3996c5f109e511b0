"""What a session holds. Items never change, so a tuple of them is a snapshot that another thread may save.

The window imports this as it opens, so nothing slow is imported here.
"""

import unicodedata
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, ClassVar, Literal, TypeAlias

from gns_studio.core.framing import Adjustment
from gns_studio.core.geometry import FRAME, Drawing, Frame, Points
from gns_studio.core.records import Chart, Measurement, Result
from gns_studio.inference.matching.results import Glyph, Ranking
from gns_studio.inference.mcmc.diagnostics import Diagnosis, diagnosis_of
from gns_studio.inference.mcmc.run import Run
from gns_studio.inference.move_kinds import ChainSettings
from gns_studio.inference.parse import AnyTerms, ParseResult, Program
from gns_studio.model.joint import Calibration
from gns_studio.model.prior import Token, Trace, Type
from gns_studio.settings import Score

if TYPE_CHECKING:
    from gns_studio.model.weights import Model

MAX_NAME = 200
SESSION_SUFFIXES = (".h5", ".hdf5")
SampleKind: TypeAlias = Literal["concepts", "futures", "completions", "scored", "alphabet", "compared"]

_version = cache(version)


@dataclass(frozen=True)
class Provenance:
    """What it takes to make a result again, besides its settings."""

    version: str
    weights: str
    """The SHA-256 of the tensors, as in the header of their file."""
    calibration: Calibration
    seed: int
    frame: Frame = FRAME

    @classmethod
    def of(cls, model: "Model", seed: int = 0) -> "Provenance":
        return cls(_version("gns-studio"), model.sha256, model.calibration, seed, model.frame)

    def same_model(self, other: "Provenance") -> bool:
        return (self.weights, self.calibration) == (other.weights, other.calibration)


@dataclass(frozen=True, eq=False)
class Parsed:
    result: ParseResult
    k: int
    plain: bool
    provenance: Provenance
    used: Adjustment = field(default_factory=Adjustment)
    """How a picture was read, with what was guessed filled in."""


@dataclass(frozen=True, eq=False)
class HandEdit:
    """Strokes are in the model's frame."""

    source: str
    """What was edited, such as "Parts 2"."""
    original: Type
    strokes: Type
    selected: int = 0


@dataclass(frozen=True, eq=False)
class Pinned:
    """The parse that the user has settled on."""

    origin: str
    """Such as "Parts 2, edited"."""
    program: Program
    terms: AnyTerms
    provenance: Provenance


@dataclass(frozen=True, eq=False)
class ChainRun:
    run: Run
    diagnosis: Diagnosis | None
    """None for a run that was cut short. `Character.diagnosis` then works it out."""
    settings: ChainSettings
    start: Type
    """The strokes that the first chain was told to start from, if any."""
    provenance: Provenance


@dataclass(frozen=True, eq=False)
class Exemplars:
    """New drawings of a character, or of one concept in a grid."""

    tokens: tuple[Token, ...]
    """The `parse` of each is its index among the character's parses, 0 for a pinned one; or the concept's index."""
    variability: float
    provenance: Provenance


@dataclass(frozen=True, eq=False)
class Character:
    """The picture is parsed if there is one, and otherwise the drawing's ink. An unreadable file has neither."""

    kind: ClassVar = "character"
    name: str
    notes: str = ""
    source: str = ""
    """Where it came from; empty if it was made in the window."""
    picture: bytes | None = field(default=None, repr=False)
    """An image file, unchanged. The characters of a page share one."""
    adjustment: Adjustment = field(default_factory=Adjustment)
    drawing: Drawing | None = None
    """The strokes as they were really drawn, in the picture's pixels if there is one."""
    parsed: Parsed | None = None
    error: str = ""
    """Why it cannot be parsed."""
    edit: HandEdit | None = None
    pinned: Pinned | None = None
    runs: tuple[ChainRun, ...] = ()
    exemplars: Exemplars | None = None
    files: tuple[str, ...] = ()
    """What a command read to make it, as absolute paths."""
    participant: str = ""
    stimulus: str = ""
    trial: str = ""
    """In a study: who drew it, what they were asked for, and its other labels."""

    @property
    def program(self) -> Program | None:
        """The parse that tables, exports and chains go by: the pinned one, or else the best."""
        if self.pinned:
            return self.pinned.program
        return self.parsed.result.parses[0] if self.parsed else None

    @property
    def waiting(self) -> bool:
        """It is still to be parsed."""
        return self.parsed is None and not self.error

    @property
    def provenances(self) -> list[Provenance]:
        return [result.provenance for result in (self.parsed, self.pinned, *self.runs, self.exemplars) if result]

    def same_input(self, other: "Character") -> bool:
        """A parse of one is a parse of the other."""
        return self.drawing is other.drawing and (self.picture, self.adjustment) == (other.picture, other.adjustment)

    def diagnosis(self, chains: ChainRun) -> Diagnosis:
        assert self.parsed
        return chains.diagnosis or diagnosis_of(self.parsed.result, chains.run)


@dataclass(frozen=True, eq=False)
class Samples:
    """A grid from the prior, or the one trace of a character that was scored choice by choice."""

    name: str
    kind: SampleKind
    traces: tuple[Trace, ...]
    """One or more, all at one temperature."""
    provenance: Provenance
    own: tuple[Points, ...] = ()
    """The user's own paths, in the model's frame, which stand for the first strokes of each trace."""
    notes: str = ""
    exemplars: Exemplars | None = None
    drawing: Drawing | None = None
    """The opening that the user drew to be finished, with its timing."""
    prior: str = "gns"
    """A key of `PRIORS`, "alphabets", or the name of the user's file. The provenance has that prior's hash."""
    like: tuple[Type, ...] = ()
    """The example characters of an alphabet prior, in the model's frame."""
    files: tuple[str, ...] = ()
    category: str = ""
    """What doodles were asked to be, if anything."""

    @property
    def provenances(self) -> list[Provenance]:
        return [self.provenance]

    @property
    def temperature(self) -> float:
        return self.traces[0].temperature


@dataclass(frozen=True, eq=False)
class Specimen:
    """An example of a class, or a query."""

    name: str
    character: Character
    """Its ink, with any parses or error. It has no name, and no other results."""
    label: str = ""
    """An example's class; or a query's true one, if that is known."""
    glyph: Glyph | None = None
    ranking: Ranking | None = None
    """A query's. Its `example` indices are into the classification's examples."""

    @property
    def mistaken(self) -> bool:
        return bool(self.label and self.ranking and self.ranking.matches[0].label != self.label)


@dataclass(frozen=True, eq=False)
class Classification:
    kind: ClassVar = "classification"
    name: str
    examples: tuple[Specimen, ...] = ()
    """Those that have the same label are a class."""
    queries: tuple[Specimen, ...] = ()
    score: Score = Score.MODEL
    provenance: Provenance | None = None
    """Of its glyphs and rankings, once it has any."""
    notes: str = ""
    files: tuple[str, ...] = ()

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(example.label for example in self.examples))

    @property
    def provenances(self) -> list[Provenance]:
        return [self.provenance] if self.provenance else []


@dataclass(frozen=True, eq=False)
class Experiment:
    """What a page of the Lab came to."""

    kind: ClassVar = "experiment"
    name: str
    page: str
    """The name of an `evaluate` command, "human-or-machine", "where-is-another" or "training"."""
    arguments: tuple[str, ...]
    """Its settings, as they would be typed on the command line."""
    results: tuple[Result, ...]
    provenance: Provenance
    notes: str = ""
    priors: tuple[tuple[str, str], ...] = ()
    """The name and the SHA-256 of each that it was run on."""
    files: tuple[str, ...] = ()

    @property
    def provenances(self) -> list[Provenance]:
        return [self.provenance]

    @property
    def charts(self) -> list[Chart]:
        return [result for result in self.results if isinstance(result, Chart)]

    @property
    def measurements(self) -> list[Measurement]:
        return [result for result in self.results if isinstance(result, Measurement)]


Item: TypeAlias = Character | Samples | Classification | Experiment


def as_name(text: str) -> str:
    """One short line, without control characters or the stray bytes of a file name."""
    kept = (" " if unicodedata.category(each) in ("Cc", "Cs") else each for each in text[:MAX_NAME])
    return "".join(kept).strip() or "Unnamed"
