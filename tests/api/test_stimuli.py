from itertools import combinations

import numpy as np
import pytest

import gns_studio as gns
from gns_studio.core.distances import modified_hausdorff


def points(concept):
    return np.concatenate([stroke.curve for stroke in concept.strokes])


@pytest.mark.parametrize("prior", ["gns", "h-lstm", "baseline", "bpl"])
def test_any_prior_gives_just_so_many_strokes_with_their_true_log_prior(prior):
    concepts = gns.sample(2, strokes=5, prior=prior)
    assert [len(each.strokes) for each in concepts] == [5, 5]
    assert gns.score(concepts, prior=prior) == pytest.approx([each.log_prior for each in concepts], abs=0.02)


def test_holding_the_count_is_conditioning_and_not_cutting_short():
    """A first stroke that is meant as the only one is several times as long as the usual first stroke."""
    free = gns.sample(400)
    usual, alone = (
        np.median([len(each.strokes[0].curve) for each in own]) for own in (free, gns.sample(30, strokes=1))
    )
    by_rejection = np.median([len(each.strokes[0].curve) for each in free if len(each.strokes) == 1])
    assert abs(alone - by_rejection) < abs(usual - by_rejection) / 2


def test_concepts_are_kept_apart_and_inside():
    def measured(concepts):
        centred = [points(each) - points(each).mean(0) for each in concepts]
        least = min(modified_hausdorff(*pair) for pair in combinations(centred, 2))
        return least >= 7, all(np.abs(points(each) - 52).max() < 50 for each in concepts)

    assert measured(gns.sample(30, temperature=1)) == (False, False)
    assert measured(gns.sample(30, temperature=1, apart=7, inside=True)) == (True, True)


def test_concepts_with_their_own_parts_parse_into_them():
    def agree(concepts):
        return [len(each.parts[0].strokes) == 3 and each.agreement != "none" for each in gns.parse(concepts)]

    assert all(agree(gns.sample(6, strokes=3, own_parts=True))) and not all(agree(gns.sample(6, strokes=3)))


def test_demands_that_cannot_be_met_end_with_a_sentence():
    with pytest.raises(gns.GNSError, match="did not meet the demands"):
        gns.sample(3, apart=100)
