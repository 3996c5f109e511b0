import numpy as np
import pytest

from gns_studio.plot.blocks import block_means, block_width
from gns_studio.plot.words import adding_up


def test_rounded_terms_add_up_to_the_rounded_sum_and_keep_the_ink_and_any_zero():
    rounded = adding_up({"prior": -82.54, "image": -440.44, "habit": 0.0})
    assert list(rounded.items()) == [("prior", -82.6), ("image", -440.4), ("habit", 0.0)]


@pytest.mark.parametrize("length", [0, 1, 37, 1000])
def test_blocks_hold_each_step_once(length):
    trace = np.arange(length + 1.0)[:, None] * (1, -2)
    steps, means = block_means(trace, width := block_width(1000, 40), 0, 1000)
    expected = [block.mean() for block in np.split(trace[:, 0], range(width + 1, length + 1, width))]
    assert width == 50 and steps.tolist() == expected
    np.testing.assert_allclose(means, steps[:, None] * (1, -2))


@pytest.mark.parametrize("width", [1, 5])
def test_a_view_beyond_a_growing_trace_has_its_last_block(width):
    assert block_means(np.arange(11)[:, None], width, 500, 520)[1][-1] == np.arange(11)[-width:].mean()
