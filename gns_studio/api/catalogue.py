"""Every experiment and every kind of training. Nothing slow is imported here."""

from operator import attrgetter
from pathlib import Path
from typing import Any

import click

from gns_studio.api import options as shared
from gns_studio.api.options import DATA, MODEL, TEMPERATURES, WORKERS, Unused, flag, option, place, priors, whole
from gns_studio.api.procedure import Control, Procedure
from gns_studio.domains.characters.priors.names import ALPHABETS, NETWORKS, PRIORS
from gns_studio.model.training.checkpoints import MAX_EPOCHS
from gns_studio.settings import EPOCHS, TEMPERATURE

_SEED = Control(shared.SEED, "Seed")
_VALIDATION = flag("--validation", "Use the model's validation alphabets, as tuning must.")
_HELD_OUT = (DATA, _VALIDATION, _SEED, MODEL)
_TEMPERATURES = option(
    "--temperature",
    "Sample every prior at this. May be repeated.",
    type=TEMPERATURES,
    multiple=True,
    default=[TEMPERATURE],
)
_WEIGHTS = click.Argument(["weights"], type=shared.Output())
_OUT = click.Argument(["out"], metavar="FILE", type=shared.Output())
_EXISTING = click.Path(exists=True, readable=False, path_type=Path)
_STROKES = place(
    "--strokes", "DIR", "Your stroke files, or one of many drawings, in place of Omniglot.", type=_EXISTING
)
_NETWORKS = {kind: PRIORS[kind] for kind in NETWORKS} | {"doodles": "Doodles"}
_WEIGHTS_FILES = ("Weights (*.safetensors)", "All files (*)")
_ORIGIN = option(
    "--from --model origin", f"Weights to start from: {', '.join(_NETWORKS)} or a file.", metavar="NAME|FILE"
)
_KIND = option("--kind", "The prior to train.", type=click.Choice(_NETWORKS), show_default="gns, or that of --from")
_DEVICE = option("--device", "A torch device, such as cpu, cuda or mps.", default="cpu")
_OWN_STROKES = Unused("data", attrgetter("strokes"), "gives Omniglot, and your strokes take its place. Leave out one")


def _experiment(name: str, text: str, question: str, *options: click.Parameter | Control, **more: Any) -> Procedure:
    work = f"gns_studio.api.experiments.{name.replace('-', '_')}:run"
    return Procedure(f"evaluate {name}", work, text, options, question=question, **more)


def _training(command: str, work: str, text: str, *options: click.Parameter | Control, **more: Any) -> Procedure:
    folder = "gns_studio.domains" if command == "train" else "gns_studio.domains.characters.training"
    return Procedure(command, f"{folder}.{work}", text, (DATA, *options, _SEED), **more)


EXPERIMENTS = (
    _experiment(
        "likelihood",
        "The loss of each prior on the evaluation alphabets, in nats a drawing, and its excess over the first prior's."
        "\n\nGiven stroke files or folders, it scores those, one by one.",
        "Which prior best predicts how people draw the characters of new alphabets? The authors of GNS give a "
        "held-out loss of 19.51 for GNS, 19.66 for the Baseline and 20.16 for H-LSTM. Compare the order, and not the "
        "numbers, which depend on preprocessing that was not published.",
        Control(priors(*NETWORKS), "Priors"),
        Control(click.Argument(["files"], metavar="[FILE]...", nargs=-1, type=shared.PATH), "Strokes", "Omniglot"),
        whole("-n", None, "Drawings to score, chosen at random.", show_default="all"),
        *_HELD_OUT,
        unused=[
            Unused("data n validation seed", attrgetter("files"), "chooses Omniglot's drawings, and FILEs are given"),
            Unused("model", lambda o: not ("gns" in o.prior or o.validation), "gives the prior gns, and no --prior is"),
        ],
        has_lines=True,
    ),
    _experiment(
        "replication",
        "Retrain GNS, the H-LSTM and the Baseline on three splits of the background alphabets."
        "\n\nThis takes about ten minutes. If it is stopped, the same command resumes.",
        "Does the order of the priors hold when they are trained again? This trains GNS, H-LSTM and the Baseline from "
        "scratch on three splits of the background alphabets, with equal budgets. It takes about ten minutes.",
        Control(whole("--epochs", 4, "Passes over the drawings, for each of the nine networks."), "Epochs"),
        DATA,
        _SEED,
        *WORKERS,
    ),
    _experiment(
        "samples",
        "How often a trained classifier tells each prior's samples from people's drawings. 50% is ideal.",
        "Can a trained classifier tell a prior's samples from people's drawings, inked with the same pen? 50% is "
        "ideal. Human judges scored 51 to 57% on BPL's free concepts (Lake et al., 2015).",
        Control(
            whole("-n", 12_000, "Characters of each maker for the classifier to learn from.", 10, 20_000), "Characters"
        ),
        Control(priors(*PRIORS), "Priors"),
        Control(
            place("--compare", "DIR", "Judge DIR/MODEL/*.png, and the priors, against DIR/people/*.png."), "Compare"
        ),
        _TEMPERATURES,
        *_HELD_OUT,
    ),
    _experiment(
        "novelty",
        "How far samples lie from their nearest training drawings, beside people's drawings of new alphabets.",
        "Are the samples new, or copies? Each is set beside its nearest training drawings, with people's drawings of "
        "new alphabets as the yardstick. We know of no published figure.",
        Control(whole("-n", 2000, "Samples of each prior, and drawings by people.", 10, 20_000), "Samples"),
        Control(priors("gns"), "Priors"),
        _TEMPERATURES,
        *_HELD_OUT,
    ),
    _experiment(
        "alphabets",
        "Whether ten examples help to predict an alphabet's other characters, and new concepts follow them.",
        "Do a few characters of a new alphabet help to predict its others, while those of another alphabet do not? "
        "The authors of GNS left new concepts for an alphabet as future work, so there is no published figure.",
        Control(whole("--rounds", 5, "Episodes of each alphabet.", 1, 1000), "Rounds"),
        option("--prior", "The model's own, or a file from `fit alphabets`.", metavar="FILE", default=ALPHABETS),
        *_HELD_OUT,
    ),
    _experiment(
        "one-shot",
        "Classification from one example: the 400 official trials, and random episodes of the evaluation alphabets."
        "\n\nThe default score, model, is not that of the GNS paper. Theirs is two-way, and both are reported.",
        "Given one example each of 20 characters, which does a new drawing show? The published errors on the 400 "
        "official trials are 5.7% for GNS, 4.5% for people and 3.3% for BPL.",
        Control(whole("--episodes", 48, "Random episodes, of 20 trials each.", 0, 10_000), "Episodes"),
        option("--score", "Only this score. May be repeated.", type=shared.SCORES, multiple=True, show_default="all"),
        *_HELD_OUT,
        *WORKERS,
    ),
    _experiment(
        "exemplars",
        "Recognisability, diversity and spread of exemplars, beside people's drawings of the evaluation alphabets.",
        "Are new drawings of a character as recognisable and as diverse as people's? The pair of measures is that of "
        "Boutin et al. (2022). Human judges scored 52% on BPL's exemplars, where 50% is ideal (Lake et al., 2015).",
        Control(whole("-n", 200, "Omniglot characters, chosen at random. 0 needs no data.", 0), "Characters"),
        Control(place("--compare", "DIR", "Also measure DIR/MODEL/NAME/*.png, on DIR/targets/NAME.png."), "Compare"),
        option(
            "--variability",
            "Gives a row of ours. May be repeated.",
            type=shared.VARIABILITIES,
            multiple=True,
            default=(0.5, 1.0, 1.5),
        ),
        place("--save", "DIR", "Write Omniglot's targets and drawings as --compare reads them."),
        place("--embedding", "FILE", "A classifier to use in place of the shipped one."),
        *_HELD_OUT,
        *WORKERS,
        unused=[Unused("data validation save", lambda o: not o.n, "is for Omniglot's drawings, which -n 0 leaves out")],
    ),
    _experiment(
        "parsing",
        "Fit, agreement with the drawer and calibration, on the evaluation alphabets or on a folder of stroke files.",
        "From the image alone, how often does the model find the strokes that the drawer made, in their order and "
        "direction? And do a parse's weights mean what they say? We know of no published figure.",
        Control(whole("-n", 1000, "Drawings to parse, chosen at random."), "Drawings"),
        Control(click.Argument(["strokes"], metavar="[DIR]", required=False, type=_EXISTING), "Strokes", "Omniglot"),
        flag("--redraw", "Ink each drawing from its strokes, as the window does."),
        flag("--steadiness", "Measure instead whether the best parts outlast small changes of the ink."),
        flag("--ablation", "Measure instead what each term adds, and how far people agree."),
        shared.PLAIN,
        *_HELD_OUT,
        *WORKERS,
        unused=[
            Unused(
                "data validation redraw ablation", attrgetter("strokes"), "is for Omniglot, and DIR takes its place"
            ),
            Unused("redraw plain steadiness", attrgetter("ablation"), "does not go with --ablation"),
            Unused("redraw plain", attrgetter("steadiness"), "does not go with --steadiness"),
        ],
    ),
    _experiment(
        "chains",
        "How well and how fast parse chains mix, on the evaluation alphabets.",
        "Do chains that start from different parses come to agree, and how fast? We know of no published figure.",
        Control(whole("-n", 20, "Images to run chains on, chosen at random."), "Images"),
        *map(Control, shared.CHAIN_OPTIONS, ("Chains", "Steps")),
        *shared.CHAIN_OPTIONS[2:],
        *_HELD_OUT,
        *WORKERS,
    ),
    _experiment(
        "discrimination",
        "How alike the model finds each pair of some characters, and how that agrees with people."
        "\n\nCHARACTERS is a file or a folder of drawings for each character, or one folder that holds those. The "
        "default is the published 24 of Omniglot. A matrix without names must be in the order of the heat map.",
        "Does the model find the same characters alike as people do? Its authors report r = 0.65 over 24 characters. "
        "Their human matrix is not public, so there is a correlation only with human data of your own.",
        Control(click.Argument(["characters"], nargs=-1, type=shared.PATH), "Characters", "The published 24"),
        Control(
            place("--human", "FILE", "People's similarities: a matrix as CSV or MAT, or trials, with --columns."),
            "People",
            filters=("Matrices and trials (*.csv *.tsv *.txt *.mat)", "All files (*)"),
        ),
        Control(whole("--runs", 20, "One-shot runs, each with other drawings.", 1, 1000), "Runs"),
        option("--score", "As for `classify`. That of the GNS paper is two-way.", type=shared.SCORES, default="model"),
        option("--columns", "The columns of a CSV of same/different trials.", nargs=3, metavar="FIRST SECOND ANSWER"),
        option("--variable", "The matrix to use, in a MAT file that has several.", metavar="NAME"),
        DATA,
        _SEED,
        MODEL,
        *WORKERS,
        unused=[
            Unused("columns variable", lambda o: not o.human, "describes people's data. Add --human FILE"),
            Unused("data", attrgetter("characters"), "gives the published characters, and others are given"),
        ],
    ),
    _experiment(
        "doodles",
        "A model of doodles against people's sketches: its samples, its names for their parts, and its categories."
        "\n\nDIR has sketches in sub-folders train and test. Those of words that the model never trained on, anywhere "
        "in it, give the one-shot trials.",
        "Can a judge that has seen only people's sketches tell what the samples are of? Does the model name the parts "
        "of new sketches as people did, and know what they show? Judges recognise 78 to 90% of the samples of "
        "recent sketch generators, on other splits and far more data.",
        Control(click.Argument(["sketches"], metavar="DIR", type=_EXISTING), "Sketches"),
        Control(whole("-n", 50, "Samples of each category.", 1, 10_000), "Samples"),
        option("--temperature", "Of the samples.", type=TEMPERATURES, default=TEMPERATURE),
        flag("--validation", "Use the sub-folder validation in place of test, as tuning must."),
        _SEED,
        option("--model", "The shipped doodles, or a weights file.", metavar="NAME|FILE", default="doodles"),
        *WORKERS,
        domain="doodles",
    ),
)

TRAINING = (
    _training(
        "train",
        "training:run",
        "Train a type prior on Omniglot's background alphabets, or on your own strokes."
        "\n\nFor doodles, give your sketches to --strokes, with --kind doodles or --from doodles."
        "\n\nIf it is stopped, the same command goes on from the last whole epoch. Losses are in nats per drawing.",
        Control(_STROKES, "Learn from", "Omniglot", ("Strokes (*.ndjson *.jsonl *.json)", "All files (*)")),
        Control(_ORIGIN, "Start from", "Scratch", _WEIGHTS_FILES, _NETWORKS),
        Control(_KIND, "Prior", "Auto", names=_NETWORKS),
        Control(whole("--epochs", EPOCHS, "Passes over the drawings.", 1, MAX_EPOCHS), "Epochs"),
        Control(_DEVICE, "Device", "cpu", names={"cuda": "cuda", "mps": "mps"}),
        Control(
            place("--out", "FILE", "Where to keep the best weights.", default="gns-trained.safetensors"), "Save as"
        ),
        option(
            "--learning-rate",
            "At its peak.",
            type=shared.NumberRange(0, 1, min_open=True),
            show_default="that of the shipped weights, or a sixth of it with --from",
        ),
        place(
            "--borrow",
            "DIR",
            "Other writing or doodles, to learn how a pen moves. Up to three.",
            multiple=True,
            type=_EXISTING,
        ),
        option(
            "--validate",
            "A background alphabet to hold out. Repeat it for more.",
            metavar="ALPHABET",
            multiple=True,
            show_default="the same as for the shipped weights, or those of --from",
        ),
        unused=[
            _OWN_STROKES,
            Unused("borrow", lambda o: o.origin or o.kind == "doodles", "is for a prior of characters from scratch"),
            Unused("validate", attrgetter("strokes"), "is for Omniglot. --seed chooses among strokes"),
        ],
        has_lines=True,
    ),
    _training(
        "calibrate",
        "calibration:run",
        "Fit the constants that turn scores into weights, and store them in WEIGHTS.",
        _WEIGHTS,
        place("--strokes", "DIR", "Your stroke files, to fit on those that training held out.", type=_EXISTING),
        whole("-n", 1000, "Validation drawings to fit on."),
        unused=[_OWN_STROKES],
    ),
    _training(
        "fit proposal",
        "proposal:fit_proposal",
        "Train the policy that draws ink as a person would, which leads the search, and store it in WEIGHTS.",
        _WEIGHTS,
        place("--strokes", "DIR", "Stroke files to learn from too. May be repeated.", multiple=True),
        whole("--epochs", 22, "Each shows up to 40,000 inkings of a source."),
    ),
    _training(
        "fit tokens",
        "tokens:fit_tokens",
        "Fit how far two drawings of a character differ, which exemplars follow, and store it in WEIGHTS.",
        _WEIGHTS,
        whole("-n", 1000, "Pairs of drawings to fit on."),
    ),
    _training(
        "fit matching",
        "matching:fit_matching",
        "Fit how classification bends one character onto another and judges the fit, and store it in WEIGHTS.",
        _WEIGHTS,
        whole("--episodes", 1200, "Episodes to train on. Each takes 3 MB."),
    ),
    _training(
        "fit embedding",
        "embedding:fit_embedding",
        "Train the independent classifier that experiments judge by, and write it to FILE.",
        _OUT,
        whole("--steps", 2000, "Episodes to train on."),
    ),
    _training(
        "fit alphabets",
        "alphabets:fit_alphabets",
        "Teach the model's prior to follow example characters, and write the model with it to FILE.",
        _OUT,
        whole("--epochs", 16, "Passes over the training drawings."),
        MODEL,
    ),
    _training(
        "fit bpl",
        "symbolic:fit_symbolic",
        "Fit the symbolic BPL-style prior, and write it to FILE.",
        _OUT,
        whole("--epochs", 25, "Passes over the training drawings."),
    ),
)

PROCEDURES = {each.command: each for each in (*EXPERIMENTS, *TRAINING)}
