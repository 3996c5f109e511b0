import json

from click.testing import CliRunner

from benchmarks import pictures as experiment
from benchmarks.__main__ import main
from benchmarks.picture_kinds import Kind
from gns_studio.core.geometry import Drawing
from gns_studio.core.records import Measurement
from tests.support import BAR, TEE, png


def run(*arguments):
    return CliRunner().invoke(main, ["pictures", *map(str, arguments), "--json"])


def test_pictures_pages_and_photos_are_measured(omniglot, monkeypatch):
    monkeypatch.setattr(experiment, "_PHOTO", (300, 400))
    result = run("--data", omniglot, "-n", 1, "--kind", "light", "--pages", 1, "--photos", 1)
    assert result.exit_code == 0, result.output
    values = {row["measure"]: row["value"] for row in map(json.loads, result.stdout.splitlines())}
    assert values["same_strokes_light"] == values["pages_noticed"] == values["pages_characters"] == 100
    assert "same_strokes_nudged" in values and "same_strokes_photo" not in values
    assert values["photos_framed"] == 1 and values["photo_seconds_median"] > 0


def test_another_character_and_a_refusal_both_count_as_misses(model):
    kinds = [Kind("other", "", lambda *_: png(TEE)), Kind("broken", "", lambda *_: b"")]
    rows = experiment.evaluate_pictures(model, [Drawing(BAR)], kinds, 0)
    values = {row.measure: row.value for row in rows if isinstance(row, Measurement)}
    assert values["same_strokes_clean"] == 100
    assert values["same_strokes_other"] == values["offered_other"] == values["offered_broken"] == 0


def test_an_unknown_kind_is_refused_with_the_known_ones(omniglot):
    result = run("--data", omniglot, "--kind", "fax")
    assert result.exit_code == 2 and "squared" in result.output
