import pytest

from gns_studio.inference.mcmc.run import Record
from gns_studio.plot.steps import _why, describe


@pytest.mark.parametrize(
    ("terms", "accepted", "words"),
    [
        ((0.2, 1.5, -0.4, 0), True, "Accepted, chiefly because it fits the ink better."),
        ((-0.2, 0, -1, 2), True, "Accepted, chiefly because the way back is easily proposed."),
        ((-1, 0.3, 0, 0), True, "Accepted, on a chance of 50%, although the prior finds it less likely."),
        ((4, -1, -5.3, 0), False, "Rejected: its chance was 10%, chiefly because people draw it so less often."),
    ],
)
def test_a_verdict_names_the_term_that_pulled_hardest_its_way(terms, accepted, words):
    assert _why(dict(zip(("prior", "image", "habit", "choice"), terms, strict=True)), accepted) == words


@pytest.mark.parametrize(
    ("move", "proposal", "words"),
    [
        ("split", (7, 1, 2, 9), "Split stroke 2 into strokes 2 and 3"),
        ("merge", (7, 1), "Join strokes 2 and 3 into stroke 2"),
        ("reverse", (1, 8, 9), "Reverse stroke 1"),
        ("reorder", (8, 9, 7), "Move stroke 1 to place 3"),
        ("regrow", (7, 8, 1, 2), "Redraw stroke 3 as strokes 3 and 4"),
        ("merge", (), "Join two strokes"),
    ],
)
def test_a_proposal_is_put_in_words(move, proposal, words):
    assert describe(Record(move, (7, 8, 9), proposal, None, False))[0] == words
