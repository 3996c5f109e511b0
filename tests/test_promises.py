"""What a release promises. Add to these, and never take from them."""

import inspect
import re
import shutil
from pathlib import Path

import click
from click.testing import CliRunner

import gns_studio as gns
from gns_studio.cli.main import main
from gns_studio.paths import shipped_prior
from tests.support import CROSS, TEE, stroke_text

RELEASED = Path(__file__).parent / "released"
FUNCTIONS = {
    "parse": "(source, *, k=5, seed=0, model=None, plain=False)",
    "sample": "(n=100, *, temperature=0.5, seed=0, model=None, prior=None, like=None)",
    "exemplars": "(source, n=9, *, variability=1.0, seed=0, model=None)",
    "classify": '(query, classes, *, score="model", seed=0, model=None)',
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
STIMULI = "--strokes --apart --inside --own-parts"
CHAINS = "--chains --steps --beta --moves"
FIT = "--data --seed --json"
COMMANDS = {
    "": "--model --version",
    "parse inputs...": f"-k --plain --split --whole --model {CHAINS} {BATCH} {KEPT}",
    "sample": f"-n --temperature --prior --category --like --exemplars --model {DATA_SET} {STIMULI} {BATCH} {KEPT}",
    "exemplars inputs...": f"-n --plain --model {DATA_SET} {BATCH} {KEPT}",
    "classify inputs...": f"--classes --score --plain --split --whole --model {BATCH} {KEPT}",
    "study inputs...": f"--out --prior --plain --model --session --seed --json {BATCH}",
    "export session [product] [out]": "--item --parse --run --chain --step --steps --concept --query --chart "
    "--exemplars --ink --drawn",
    "data": "--data --url",
    "doctor": "--data --json",
    "train": f"--strokes --out --kind --from --model --learning-rate --epochs --device --validate --borrow {FIT}",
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
    "evaluate parsing [strokes]": f"-n --validation --redraw --steadiness --ablation --plain {BATCH} {EXPERIMENT}",
    "evaluate doodles sketches": f"-n --temperature --validation --model {BATCH} {KEPT}",
    "evaluate chains": f"-n --validation {CHAINS} {BATCH} {EXPERIMENT}",
    "evaluate discrimination [characters...]": f"--runs --score --human --columns --variable {BATCH} {EXPERIMENT}",
}


def test_every_released_call_takes_the_same_arguments_with_the_same_defaults():
    assert all(inspect.isclass(getattr(gns, name)) for name in CLASSES)
    for name, promised in FUNCTIONS.items():
        old, now = inspect.signature(eval(f"lambda {promised[1:-1]}: 0")), inspect.signature(getattr(gns, name))
        bare = [each.replace(annotation=each.empty) for each in now.parameters.values()]
        added = [each for each in bare if each.name not in old.parameters]
        assert [each for each in bare if each not in added] == list(old.parameters.values())
        assert all(each.kind is each.KEYWORD_ONLY and each.default is not each.empty for each in added)


def test_what_they_return_has_the_released_attributes():
    tee = gns.Drawing(paths=TEE)
    result, ranking = gns.parse(tee), gns.classify(tee, {"tee": tee, "cross": gns.Drawing(CROSS)})
    made = [result, result.parses[0], gns.sample(1)[0], gns.exemplars(tee, 1)[0], ranking, ranking.matches[0]]
    for names, thing in zip(ATTRIBUTES.values(), [*made, made[1].strokes[0]], strict=True):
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


def test_the_programs_in_the_released_manual_run_unchanged(tmp_path, monkeypatch, capsys):
    def printed(name):
        exec((RELEASED / f"{name}.txt").read_text("utf-8"), {})
        return capsys.readouterr().out.splitlines()

    monkeypatch.chdir(tmp_path)
    lines = printed("python")
    assert len(lines) == 6 and re.fullmatch(r"\d+% \[array.*", lines[0]) and lines[-2:] == ["tee", "tee"]

    Path("drawings").mkdir()
    for name, paths in {"tee": TEE, "cross": CROSS}.items():
        Path(f"drawings/{name}.txt").write_text(stroke_text(paths))
    shutil.copy(shipped_prior("baseline"), "mine.safetensors")
    assert re.fullmatch(r"Mine gains -?\d+\.\d\d nats a drawing, and wins \d of 2", *printed("compare"))

    shutil.copy(RELEASED / "wanderer.txt", "wanderer.py")
    for command in ("sample -n 4 --prior wanderer.py --figure wanderer.png", "parse drawings --session work.h5"):
        assert CliRunner().invoke(main, command.split()).exit_code == 0
    assert [line.split()[0] for line in printed("h5py_alone")] == ["cross", "cross", "tee", "tee"]
