"""Every option of every command either changes what the command does, or is refused.

Light commands really run. For the long ones, what changes is what the command asks of the function that does the work.
"""

import re
import shutil
from dataclasses import fields, is_dataclass, replace
from functools import partial, wraps
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from click.testing import CliRunner

from gns_studio import api
from gns_studio.api.workers.pool import Workers
from gns_studio.cli.checks import Finding
from gns_studio.cli.main import main
from gns_studio.core.records import Measurement
from gns_studio.domains.characters.gns import GNSPrior
from gns_studio.domains.characters.omniglot import Omniglot, validation_alphabets
from gns_studio.domains.priors import NamedPrior
from gns_studio.io.sessions.items import Exemplars
from gns_studio.io.sessions.storage import write_session
from gns_studio.model.exemplars import tokens_of
from gns_studio.model.weights import Model, save_model
from gns_studio.paths import omniglot_cache
from gns_studio.plot.products import Product
from tests.sessions import more_items
from tests.support import BAR, CROSS, TEE, page_of, png, stroke_text, write_omniglot
from tests.test_promises import commands

# Each has a value that is not its default.
VALUES = {
    **dict.fromkeys(
        [
            "--json",
            "--plain",
            "--split",
            "--whole",
            "--validation",
            "--redraw",
            "--steadiness",
            "--ablation",
            "--ink",
            "--drawn",
            "--inside",
            "--own-parts",
        ],
        "",
    ),
    **dict.fromkeys(
        [
            "-k",
            "--chains",
            "--seed",
            "--workers",
            "--rounds",
            "--runs",
            "--episodes",
        ],
        "2",
    ),
    **dict.fromkeys(["--parse", "--run", "--chain", "--step", "--concept", "--query", "--chart", "--item"], "2"),
    **dict.fromkeys(["--beta", "--temperature", "--variability", "--learning-rate"], "0.3"),
    **{
        "-n": "11",
        "--steps": "3",
        "--epochs": "3",
        "--apart": "9",
        "--category": "pig",
        "--size": "30",
        "--pen": "3",
        "--exemplars": "2",
    },
    **{"--model": "other.safetensors", "--embedding": "other.safetensors", "--prior": "h-lstm", "--from": "gns"},
    **{"--figure": "new.svg", "--session": "new.h5", "--out": "new", "--save": "new", "--data": "other"},
    **{
        "--like": "strokes",
        "--strokes": "strokes",
        "--classes": "strokes",
        "--compare": "classes",
        "--borrow": "strokes",
    },
    **{"--moves": "regrow", "--score": "hausdorff", "--kind": "baseline", "--device": "cpu:0", "--validate": "Beta"},
    **{"--human": "people.csv", "--columns": "a b c", "--variable": "v", "--scheduler": "cluster", "--url": "mirror"},
}
OTHERWISE = {
    ("export", "--exemplars"): "",
    ("export", "--run"): "1",
    ("evaluate parsing", "-n"): "1",
    ("sample", "--strokes"): "6",
    ("study", "--out"): "new.csv",
    ("evaluate alphabets", "--prior"): "other.safetensors",
}
WAYS = {
    "parse": ["page.png --whole", "page.png --whole --chains 1 --steps 5"],
    "sample": [
        "-n 12 --temperature 1",
        "-n 12 --prior baseline --temperature 1",
        "-n 12 --temperature 1 --out set --exemplars 1",
    ],
    "exemplars": ["page.png --whole -n 3 --json", "page.png --whole -n 3 --out set"],
    "study": ["strokes"],
    "classify": ["page.png --whole --classes classes"],
    "export": ["work.h5", *(f"work.h5 {each.value} out{each.suffixes[0]}" for each in Product)],
    "data": [""],
    "doctor": [""],
    "train": ["", "--strokes strokes", "--strokes strokes --kind doodles"],
    "calibrate": ["other.safetensors", "other.safetensors --strokes classes"],
    **{
        f"fit {part}": ["other.safetensors"]
        for part in ("proposal", "tokens", "matching", "embedding", "alphabets", "bpl")
    },
    "evaluate likelihood": ["-n 3", "strokes", "strokes --prior baseline"],
    "evaluate parsing": ["", "strokes", "--ablation", "--steadiness"],
    "evaluate doodles": ["strokes"],
    "evaluate exemplars": ["", "-n 0 --compare strokes"],
    "evaluate discrimination": ["", "classes", "classes --human trials.csv"],
    **{f"evaluate {name}": [""] for name in ["replication", "samples", "novelty", "alphabets", "one-shot", "chains"]},
}
WORK = """
    api.data:fetching api.experiments.chains:run api.experiments.replication:run api.experiments.novelty:run
    api.experiments.alphabets:run api.experiments.doodles:run
    api.experiments.one_shot:official_runs,evaluate_official,evaluate_episodes
    api.experiments.parsing:evaluate_parsing,evaluate_steadiness,compare_samples,evaluate_ablation,evaluate_ceiling
    api.experiments.samples:evaluate_samples,compare_samples,check_makers,known_and_new,read_characters
    api.experiments.exemplars:evaluate_exemplars,omniglot_comparison,read_comparison,write_comparison,load_embedding
    api.experiments.exemplars:evaluate_judged
    api.experiments.discrimination:evaluate_discrimination,published_characters,read_judgements
    domains.characters.training.prior:run domains.characters.training.calibration:run
    domains.characters.training.proposal:fit_proposal domains.characters.training.tokens:fit_tokens
    domains.characters.training.matching:fit_matching domains.characters.training.alphabets:fit_alphabets
    domains.characters.training.symbolic:fit_symbolic domains.characters.training.embedding:fit_embedding
    domains.doodles.training.prior:run cli.doctor:all_checks,examine
    plot.animations:chain_animation,replay_animation,choices_animation
"""


def plain(thing):
    """What tells it from others, without its address."""
    if isinstance(thing, Model | Workers):
        return getattr(thing, "model", thing).sha256
    if isinstance(thing, NamedPrior):
        return thing.sha256
    if isinstance(thing, Omniglot):
        return str(thing._strokes_base)
    if isinstance(thing, np.ndarray):
        return hash(thing.tobytes())
    if isinstance(thing, list | tuple | dict):
        return [plain(each) for each in (thing.items() if isinstance(thing, dict) else thing)]
    if is_dataclass(thing):
        return [plain(getattr(thing, each.name)) for each in fields(thing)]
    return re.sub(r"0x\w+", "", repr(thing))


@pytest.fixture(scope="module")
def study(tmp_path_factory, model, items):
    root = tmp_path_factory.mktemp("study")
    for name, alphabets in (("other", "ABCD"), ("usual", "ABC")):
        (root / name).mkdir()
        write_omniglot(root / name, "background", ["Beta", *alphabets, *validation_alphabets(model)], drawers=3)
        write_omniglot(root / name, "evaluation", alphabets, drawers=3)
    for folder, suffix, written in (
        ("classes", "png", png),
        ("strokes", "txt", lambda each: stroke_text(each).encode()),
    ):
        (root / folder).mkdir()
        for name, paths in {"tee": TEE, "cross": CROSS if suffix == "png" else BAR}.items():
            (root / folder / f"{name}.{suffix}").write_bytes(written(paths))
    page_of([TEE, CROSS, TEE]).save(root / "page.png")
    other = another(model)
    save_model(other, root / "other.safetensors")
    classification, experiment = more_items(model)[:2]
    tee, drawn = items[0], tuple(tokens_of(model, [items[0].program.strokes], [1], 2, 1, 0))
    earlier = replace(tee.runs[0], run=replace(tee.runs[0].run, steps=tee.runs[0].run.steps[:20]), diagnosis=None)
    tee = replace(tee, runs=(earlier, *tee.runs), exemplars=Exemplars(drawn, 1, tee.parsed.provenance))
    queries = (*classification.queries, replace(classification.queries[0], name="Another"))
    experiment = replace(experiment, results=(*experiment.results[:4], *experiment.results[-2:]))
    write_session(root / "work.h5", [tee, items[3], replace(classification, queries=queries), experiment, items[3]])
    return root


def another(model):
    def shrunk(values):
        return {name: 0.9 * each for name, each in values.items()}

    prior = GNSPrior(model.prior.sizes, shrunk(model.prior.tensors))
    matcher = replace(model.matcher, judge=shrunk(model.matcher.judge))
    return replace(model, prior=prior, matcher=matcher, tokens=replace(model.tokens, **shrunk(vars(model.tokens))))


@pytest.fixture
def outcome(study, tmp_path, monkeypatch):
    """Runs a command in a fresh copy of the study, and gives its exit status and all that it did."""
    asked = []

    def stand_in(name, *arguments, **options):
        asked.append((name, plain(arguments), plain(options)))
        if name.endswith("_animation"):
            return iter([b""])
        if name == "examine":
            return [Finding("Check", True, True, "Fine", None)]
        if name == "fetching":
            return iter([])
        results = {"known_and_new": (asked[-1],) * 2, "published_characters": {}}
        return results.get(name, [Measurement(name, name, 1.0, "s")])

    for place in WORK.split():
        module, names = place.split(":")
        for name in names.split(","):
            real = resolve_name(f"gns_studio.{module}:{name}")
            monkeypatch.setattr(import_module(f"gns_studio.{module}"), name, wraps(real)(partial(stand_in, name)))

    def here(self, model, count=None):
        asked.append(count)
        opened(self, model, 1)

    def briefly(parsed, model, chosen, steps, start):
        asked.append((chosen, steps))
        return chains(parsed, model, chosen, 5)

    def seeded(seed):
        asked.append(seed)
        return generator(seed)

    opened, generator, chains = Workers.__init__, np.random.default_rng, api.chains.running
    monkeypatch.setattr(api.chains, "running", briefly)
    monkeypatch.setattr(np.random, "default_rng", seeded)
    monkeypatch.setattr(Workers, "__init__", here)
    folder = Path(shutil.copytree(study, tmp_path / "study"))
    monkeypatch.chdir(folder)
    omniglot_cache().parent.mkdir(parents=True)
    shutil.move("usual", omniglot_cache())
    there = set(folder.iterdir())

    def running(words):
        asked.clear()
        result = CliRunner().invoke(main, words.split(), catch_exceptions=False)
        made = sorted(set(folder.iterdir()) - there)
        files = [each for path in made for each in (sorted(path.rglob("*.png")) if path.is_dir() else [path])]
        did = result.stdout, list(asked), [(each.name, each.read_bytes()) for each in files]
        for path in made:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return result.exit_code, did, result.stderr

    return running


FLAGS = {
    re.sub(r" \S*(inputs|sketches|files|characters|strokes|session |weights|out$|out]).*", "", usage): flags
    for usage, flags in commands(main)
}


def test_every_command_is_tried():
    assert set(FLAGS) - set(WAYS) == {"", "fit", "evaluate"}


@pytest.mark.parametrize(("command", "way"), [(command, way) for command, ways in WAYS.items() for way in ways])
def test_each_option_acts_or_is_refused(outcome, command, way):
    status, usual, said = outcome(f"{command} {way}")
    assert status == 0, said
    idle = []
    for flag in sorted(FLAGS[command] - set(way.replace("--whole", "--whole --split").split())):
        status, did, said = outcome(f"{command} {way} {flag} {OTHERWISE.get((command, flag), VALUES[flag])}")
        if (status, did) == (0, usual):
            idle.append(flag)
    assert idle == []
