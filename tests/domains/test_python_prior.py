import re
from pathlib import Path

import numpy as np
import pytest

import gns_studio as gns
from gns_studio.domains.priors import find_priors

(EXAMPLE,) = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs" / "training.md").read_text("utf-8"), re.DOTALL
)


def written(folder, source, name="mine.py"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(source, "utf-8-sig")
    return folder / name


def test_the_manuals_prior_samples_and_scores(tmp_path):
    prior = written(tmp_path, EXAMPLE)
    concepts = gns.sample(30, prior=prior)
    assert len({len(concept.strokes) for concept in concepts}) > 2
    scores = gns.score(concepts, prior=prior)
    np.testing.assert_allclose(scores, [concept.log_prior for concept in concepts])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("prior = Wanderer()", "prior = Wanderer", "must set `prior`"),
        ("class Wanderer:", "class Wanderer", "SyntaxError"),
        ("import numpy as np", "raise SystemExit", "line 1: SystemExit"),
        ("np.zeros(2)", "1 / 0", "line 14: ZeroDivisionError"),
        ("pen.stop(", "pen.end(", "`end` where `stop` was due"),
        ("return pen.trace()", "return pen.strokes", "one trace for each"),
        ("0.3 * step, 20", "0.3 * step, 0", "above 0"),
        ("0.3 * step, 20", "(1e9, 0), 20", "offset came to"),
        ("temperature, given))", "temperature))", "Pass `given`"),
    ],
)
def test_a_mistake_in_a_prior_is_named(tmp_path, old, new, words):
    with pytest.raises(gns.GNSError, match=words):
        prior = written(tmp_path, EXAMPLE.replace(old, new))
        gns.score(gns.sample(1, prior=prior), prior=prior)


def test_two_files_of_one_name_stay_apart(tmp_path, model):
    paths = [str(written(tmp_path / folder, EXAMPLE)) for folder in "ab"]
    assert [each.name for each in find_priors(["gns", *paths, "gns"], model)] == ["gns", "mine.py", "mine.py (2)"]
