import pytest

from gns_studio import Drawing, GNSError, classify
from gns_studio.inference.matching.ranking import ranked
from gns_studio.io.examples import example_drawings
from gns_studio.model.matcher import Odds
from tests.support import BAR, CROSS, LOLLIPOP, TEE, bitmap, line

CLASSES = {"tee": Drawing(TEE), "cross": [Drawing(BAR), ~bitmap(CROSS)], "lollipop": Drawing(LOLLIPOP)}


def test_a_query_is_ranked_against_each_class_by_its_best_example():
    ranking = classify(Drawing([line(0, 31, 70, 29), line(33, 0, 36, 64)]), CLASSES)
    best = ranking.matches[0]
    assert (best.label, best.example) == ("cross", 2) and best.probability > 0.9 and ranking.unknown < 0.5
    assert sum(match.probability for match in ranking.matches) == pytest.approx(1)
    assert classify(example_drawings()["Ampersand"], CLASSES).unknown > 0.5


def test_probabilities_follow_from_the_odds_and_more_examples_are_no_advantage():
    ranking = ranked(["a", "b", "b", "b"], [1.0, 0.0, 0.0, 0.0], Odds(scale=1.0986, offset=0.0))
    assert [match.probability for match in ranking.matches] == pytest.approx([0.75, 0.25], abs=1e-4)
    assert ranking.unknown == pytest.approx(1 / 3, abs=1e-4)


@pytest.mark.parametrize(
    ("classes", "options", "words"),
    [
        ({"only": Drawing(TEE)}, {}, "at least two classes, and there is only 'only'"),
        (CLASSES | {"none": []}, {}, "'none' has no examples"),
        (CLASSES | {"blank": Drawing()}, {}, "'blank' has an example that cannot be parsed. There is no ink"),
        (Drawing(TEE), {}, "as a dict"),
        (CLASSES, {"score": "best"}, "two-way"),
    ],
)
def test_a_mistake_gets_a_sentence(classes, options, words):
    with pytest.raises(GNSError, match=words):
        classify(Drawing(TEE), classes, **options)
