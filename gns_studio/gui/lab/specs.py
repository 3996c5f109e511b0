"""What each experiment's page says, and which of its command's options have controls."""

from dataclasses import dataclass
from typing import TypeAlias

from gns_studio.model.kinds import NETWORKS, PRIORS
from gns_studio.tasks import settings


@dataclass(frozen=True)
class Count:
    flag: str
    label: str
    tip: str
    default: int
    least: int = 1
    most: int = 20_000


@dataclass(frozen=True)
class Priors:
    """A menu of priors to tick, and to add files to."""

    offered: tuple[str, ...]
    default: tuple[str, ...]
    flag: str = "--prior"
    label: str = "Priors"
    tip: str = "The priors to measure"


@dataclass(frozen=True)
class Place:
    """A file or a folder. Without a flag it is the command's argument."""

    flag: str
    label: str
    tip: str
    default: str
    """What it means to give none."""
    filters: tuple[str, ...] = ()
    """None for a folder."""


Setting: TypeAlias = Count | Priors | Place


@dataclass(frozen=True)
class Spec:
    command: str
    question: str
    settings: tuple[Setting, ...]
    wait: str = "It takes a few minutes at most."
    uses_model: bool = True


SEED = Count("--seed", "Seed", "The same seed gives the same result", 0, 0, settings.MAX_SEED)

SPECS = (
    Spec(
        "likelihood",
        "Which prior best predicts how people draw the characters of new alphabets? The authors of GNS give a "
        "held-out loss of 19.51 for GNS, 19.66 for the Baseline and 20.16 for H-LSTM. Compare the order, and not the "
        "numbers, which depend on preprocessing that was not published.",
        (Priors(NETWORKS, NETWORKS), Place("", "Strokes", "A folder of stroke files to score", "Omniglot"), SEED),
    ),
    Spec(
        "replication",
        "Does the order of the priors hold when they are trained again? This trains GNS, H-LSTM and the Baseline from "
        "scratch on three splits of the background alphabets, with equal budgets. It takes about ten minutes.",
        (Count("--epochs", "Epochs", "Passes over the drawings, for each of the nine networks", 4, 1, 1000), SEED),
        "It trains nine networks, which takes about ten minutes.",
        uses_model=False,
    ),
    Spec(
        "samples",
        "Can a trained classifier tell a prior's samples from people's drawings, inked with the same pen? 50% is "
        "ideal. Human judges scored 51 to 57% on BPL's free concepts (Lake et al., 2015).",
        (
            Count("-n", "Characters", "Of each maker, to learn from. Half as many more are the test", 3000, 10),
            Priors(tuple(PRIORS), tuple(PRIORS)),
            Place("--compare", "Compare", "A folder with people/*.png and MODEL/*.png", "None"),
            SEED,
        ),
    ),
    Spec(
        "novelty",
        "Are the samples new, or copies? Each is set beside its nearest training drawings, with people's drawings of "
        "new alphabets as the yardstick. We know of no published figure.",
        (
            Count("-n", "Samples", "Of each prior, and as many drawings by people", 2000, 10),
            Priors(tuple(PRIORS), ("gns",)),
            SEED,
        ),
    ),
    Spec(
        "alphabets",
        "Do a few characters of a new alphabet help to predict its others, while those of another alphabet do not? "
        "The authors of GNS left new concepts for an alphabet as future work, so there is no published figure.",
        (Count("--rounds", "Rounds", "Episodes of each alphabet", 5, 1, 1000), SEED),
    ),
    Spec(
        "one-shot",
        "Given one example each of 20 characters, which does a new drawing show? The published errors on the 400 "
        "official trials are 5.7% for GNS, 4.5% for people and 3.3% for BPL.",
        (
            Count("--episodes", "Episodes", "Random episodes of 20 trials, besides the official 400", 48, 0, 10_000),
            SEED,
        ),
    ),
    Spec(
        "exemplars",
        "Are new drawings of a character as recognisable and as diverse as people's? The pair of measures is that of "
        "Boutin et al. (2022). Human judges scored 52% on BPL's exemplars, where 50% is ideal (Lake et al., 2015).",
        (
            Count("-n", "Characters", "Omniglot characters, chosen at random", 200, 0),
            Place("--compare", "Compare", "A folder with targets/NAME.png and MODEL/NAME/*.png", "None"),
            SEED,
        ),
    ),
    Spec(
        "parsing",
        "From the image alone, how often does the model find the strokes that the drawer made, in their order and "
        "direction? And do a parse's weights mean what they say? We know of no published figure.",
        (Count("-n", "Drawings", "Drawings to parse, chosen at random", 1000), SEED),
    ),
    Spec(
        "chains",
        "Do chains that start from different parses come to agree, and how fast? We know of no published figure.",
        (
            Count("-n", "Images", "Images to run chains on, chosen at random", 20),
            Count("--chains", "Chains", "Chains on each image", settings.CHAINS, 1, settings.MAX_CHAINS),
            Count("--steps", "Steps", "Steps of each chain", settings.STEPS, 1, settings.MAX_STEPS),
            SEED,
        ),
    ),
    Spec(
        "discrimination",
        "Does the model find the same characters alike as people do? Its authors report r = 0.65 over 24 characters. "
        "Their human matrix is not public, so there is a correlation only with human data of your own.",
        (
            Place("", "Characters", "A folder with a file or a sub-folder for each character", "The published 24"),
            Place(
                "--human",
                "People",
                "A matrix as CSV or MAT; or a CSV of trials, with --columns under More options",
                "None",
                ("Matrices and trials (*.csv *.tsv *.txt *.mat)", "All files (*)"),
            ),
            Count("--runs", "Runs", "One-shot runs, each with other drawings", 20, 1, 1000),
            SEED,
        ),
    ),
)
