"""What a release promises. Add to these, and never take from them."""

import inspect
import re
from pathlib import Path

import click

import gns_studio as gns
from gns_studio.cli.main import main
from tests.support import CROSS, TEE

MANUAL = (Path(__file__).parent.parent / "docs" / "command-line.md").read_text("utf-8").partition("\n## Python")[2]
FUNCTIONS = {
    "parse": "(source, *, k=5, seed=0, model=None, plain=False)",
    "sample": "(n=100, *, temperature=0.5, seed=0, model=None, prior=None, like=None)",
    "exemplars": "(source, n=9, *, variability=1.0, seed=0, model=None)",
    "classify": '(query, classes, *, score="learned", seed=0, model=None)',
    "score": "(characters, *, prior=None, model=None)",
    "load_model": "(path=None)",
}
CLASSES = ["Drawing", "Tracer", "Mixture", "Bernoulli", "GNSError"]
ATTRIBUTES = {
    "result": "parses other parts ambiguity drawn image to_source",
    "parse": "weight log_prior log_likelihood fit strokes terms",
    "concept": "strokes log_prior cut",
    "exemplar": "strokes parse",
    "ranking": "matches unknown",
    "match": "label score probability",
    "stroke": "controls curve",
}
BATCH = "--workers --scheduler"
KEPT = "--figure --session --seed --json"
EXPERIMENT = f"--data --model {KEPT}"
DATA_SET = "--split --whole --variability --out --size --pen"
CHAINS = "--chains --steps --beta --moves"
FIT = "--data --seed --json"
COMMANDS = {
    "": "--model --version",
    "parse inputs...": f"-k --plain --split --whole --model {CHAINS} {BATCH} {KEPT}",
    "sample": f"-n --temperature --prior --like --exemplars --model {DATA_SET} {BATCH} {KEPT}",
    "exemplars inputs...": f"-n --plain --model {DATA_SET} {BATCH} {KEPT}",
    "classify inputs...": f"--classes --score --plain --split --whole --model {BATCH} {KEPT}",
    "export session [product] [out]": "--item --parse --run --chain --step --steps --concept --query --chart "
    "--exemplars --ink --drawn",
    "data": "--data --url",
    "doctor": "--data --json",
    "train": f"--strokes --out --kind --from --learning-rate --epochs --device --validate {FIT}",
    "calibrate weights": f"--strokes -n {FIT}",
    "fit": "",
    "fit proposal weights": f"--strokes --epochs {FIT}",
    "fit tokens weights": f"-n {FIT}",
    "fit matching weights": f"--episodes {FIT}",
    "fit embedding out": f"--steps {FIT}",
    "fit alphabets out": f"--epochs --model {FIT}",
    "fit bpl out": f"--epochs {FIT}",
    "evaluate": "",
    "evaluate likelihood [files...]": f"--prior -n --validation {EXPERIMENT}",
    "evaluate replication": f"--data --epochs {BATCH} {KEPT}",
    "evaluate samples": f"-n --prior --temperature --compare --validation {EXPERIMENT}",
    "evaluate novelty": f"-n --prior --temperature --validation {EXPERIMENT}",
    "evaluate alphabets": f"--rounds --prior --validation {EXPERIMENT}",
    "evaluate one-shot": f"--episodes --score --validation {BATCH} {EXPERIMENT}",
    "evaluate exemplars": f"-n --variability --compare --save --validation --embedding {BATCH} {EXPERIMENT}",
    "evaluate parsing": f"-n --validation --redraw --strokes --steadiness --ablation --plain {BATCH} {EXPERIMENT}",
    "evaluate chains": f"-n --validation {CHAINS} {BATCH} {EXPERIMENT}",
    "evaluate discrimination [paths...]": f"--runs --score --human --columns --variable {BATCH} {EXPERIMENT}",
    "evaluate pictures": f"-n --kind --pages --photos --validation {EXPERIMENT}",
    "evaluate sessions": f"-n --runs --steps {EXPERIMENT}",
    "evaluate speed": f"-n --long-run {EXPERIMENT}",
}


def test_the_api_is_what_the_manual_says():
    calls = re.findall(r"(?m)^\| (`.*?) \|", MANUAL.partition("| Argument")[0])
    assert sorted(gns.__all__) == sorted([*FUNCTIONS, *CLASSES]) == sorted(re.findall(r"`(\w+)", " ".join(calls)))
    assert all(inspect.isclass(getattr(gns, name)) for name in CLASSES)
    for name, promised in FUNCTIONS.items():
        typed = inspect.signature(getattr(gns, name)).parameters.values()
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in typed])
        assert str(bare).replace("'", '"') == promised and f"`{name}{promised}`" in calls


def test_what_it_returns_has_the_manuals_attributes():
    tee = gns.Drawing(paths=TEE)
    result, ranking = gns.parse(tee), gns.classify(tee, {"tee": tee, "cross": gns.Drawing(CROSS)})
    made = [result, result.parses[0], gns.sample(1)[0], gns.exemplars(tee, 1)[0], ranking, ranking.matches[0]]
    rows = dict(re.findall(r"(?m)^\| An? (\w+) \| (.*)", MANUAL))
    assert list(rows) == list(ATTRIBUTES)
    for (kind, names), thing in zip(ATTRIBUTES.items(), [*made, made[1].strokes[0]], strict=True):
        assert re.findall(r"`(\w+)`", rows[kind]) == names.split()
        assert [name for name in names.split() if not hasattr(thing, name)] == []
    assert made[1].terms._fields == ("prior", "image", "habit", "lookalikes")


def commands(command, *path):
    """Each one's words and arguments, with its flags."""
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    usage = [("{}" if each.required else "[{}]").format(each.name + "..." * (each.nargs < 0)) for each in arguments]
    flags = {flag for each in command.params if each not in arguments for flag in (*each.opts, *each.secondary_opts)}
    yield " ".join([*path, *usage]), flags
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, *path, name)


def test_the_command_line_has_these_commands_arguments_and_flags():
    assert dict(commands(main)) == {usage: set(flags.split()) for usage, flags in COMMANDS.items()}
