"""The benchmarks' commands, which are declared as experiments are."""

from pathlib import Path

import click

from gns_studio.api.options import DATA, MODEL, SEED, flag, option, whole
from gns_studio.api.procedure import Procedure
from gns_studio.cli.main import Commands
from gns_studio.cli.procedures import command_of

_SKETCHES = click.Argument(["sketches"], metavar="DIR", type=click.Path(exists=True, path_type=Path))

BENCHMARKS = (
    Procedure(
        "speed",
        "benchmarks.speed:run",
        "Time the engine, its hot paths beside plain torch, start-up and, given a display, the window.",
        [
            whole("-n", 50, "Evaluation drawings to time, chosen at random."),
            whole("--long-run", 100_000, "Steps, over all chains, of the run to scrub."),
            DATA,
            SEED,
        ],
    ),
    Procedure(
        "doodles",
        "benchmarks.speed:doodles",
        "Time the model of doodles on some sketches, alone and in the window.",
        [_SKETCHES, whole("-n", 40, "Sketches to time, chosen at random."), SEED],
    ),
    Procedure(
        "flat",
        "benchmarks.flat:run",
        "Train a prior of parts and a flat sequence model alike, on DIR's sub-folder train, and compare them on test.",
        [
            _SKETCHES,
            whole("--epochs", 4, "Of each."),
            whole("--width", 128, "Of the prior of parts. The flat model is widened to as many parameters.", 16),
            whole("-n", 50, "Samples of each category."),
            SEED,
        ],
    ),
    Procedure(
        "sessions",
        "benchmarks.sessions:run",
        "Time saving and opening a large session, and one ten times as large.",
        [
            whole("-n", 1000, "Parsed characters in the smaller session."),
            whole("--runs", 20, "Runs of four chains in it.", 0),
            whole("--steps", 1000, "Steps of each chain."),
            DATA,
            SEED,
        ],
    ),
    Procedure(
        "pictures",
        "benchmarks.pictures:run",
        "Whether photos, scans and other pictures give the same strokes as clean ones.",
        [
            whole("-n", 100, "Characters to make every kind of picture of.", 0),
            option("--kind", "Only this kind of picture, such as photo. May be repeated.", multiple=True),
            whole("--pages", 100, "Pages to split into characters.", 0),
            whole("--photos", 9, "12-megapixel photos to time.", 0),
            flag("--validation", "Use the model's validation alphabets, as tuning must."),
            DATA,
            SEED,
            MODEL,
        ],
    ),
)

main = Commands("python -m benchmarks", list(map(command_of, BENCHMARKS)), context_settings={"show_default": True})

if __name__ == "__main__":
    main()
