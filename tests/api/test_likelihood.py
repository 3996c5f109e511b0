import pytest

import gns_studio as gns
from tests.support import CROSS, TEE, png, stroke_text


def test_files_are_scored_in_order_and_framed_as_a_drawing_is(tmp_path):
    shifted = [path / 2 + 9 for path in CROSS]
    for name, paths in (("10.txt", shifted), ("2.txt", TEE)):
        (tmp_path / name).write_text(stroke_text(paths))
    expected = gns.score([gns.Drawing(TEE), gns.Drawing(CROSS)])
    assert gns.score(tmp_path) == pytest.approx(expected, abs=0.01)
    (tmp_path / "3.png").write_bytes(png(TEE))
    with pytest.raises(gns.GNSError, match=r"3\.png: An image"):
        gns.score(tmp_path)


def test_a_drawing_scores_the_same_in_any_units():
    small, large = gns.score([gns.Drawing(TEE), gns.Drawing([10 * path + 300 for path in TEE])])
    assert small == pytest.approx(large, abs=0.5)


def test_concepts_and_parses_get_their_own_log_priors():
    made = [*gns.sample(2), gns.parse(gns.Drawing(TEE)).parses[0]]
    assert gns.score(made) == pytest.approx([each.log_prior for each in made], abs=0.01)
    assert gns.score(iter([])).shape == (0,)


@pytest.mark.parametrize(
    ("given", "prior", "words"),
    [
        (TEE, None, "look like points"),
        (gns.Drawing([]), None, "no|blank"),
        ([], "hlstm", "no prior"),
        ([], 3, "a name"),
    ],
)
def test_what_cannot_be_scored_is_refused(given, prior, words):
    with pytest.raises(gns.GNSError, match=words):
        gns.score(given, prior=prior)
