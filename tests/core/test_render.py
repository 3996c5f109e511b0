import math

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st

from benchmarks import plain_torch
from gns_studio.core.geometry import FRAME
from gns_studio.core.render import bitmap, blur_taps, coarse_ink, image_log_likelihood, log_likelihood_gradient, stack
from gns_studio.core.spline import Stroke
from tests.support import CROSS, line


def scored(curves, image, blur=0.5, epsilon=0.01):
    arguments = (*stack(curves), image, FRAME.pen, blur_taps(blur), epsilon)
    return image_log_likelihood(*arguments), log_likelihood_gradient(*arguments)


def random_curves(seed):
    """A long stroke that may leave the page, a sparse one, one too short for its ink, and a dot."""
    rng = np.random.default_rng(seed)
    centre = rng.uniform(10, 95, 2)
    return [
        Stroke(centre + rng.uniform(-40, 40, (5, 2))).curve,
        centre + np.cumsum(rng.uniform(0, 2.6, (6, 2)), axis=0),
        centre + rng.uniform(-15, 15, 2) + rng.uniform(0, 0.4, (3, 2)),
        centre + rng.uniform(-15, 15, (1, 2)),
    ]


@given(st.integers(0, 10**6), st.sampled_from([0.5, 1.0, 2.5]), st.sampled_from([1e-4, 0.01, 0.3]))
def test_kernels_agree_with_autograd(seed, blur, epsilon):
    curves, image = random_curves(seed), bitmap(CROSS)
    tensors = [torch.tensor(curve, requires_grad=True) for curve in curves]
    expected = plain_torch.log_likelihood(tensors, image, blur, epsilon)
    expected.backward()

    value, gradient = scored(curves, image, blur, epsilon)

    assert (bitmap(curves) == (plain_torch.render(tensors, 0.01) > 0.5).numpy()).all()
    assert value == pytest.approx(expected.item(), rel=1e-10)
    np.testing.assert_allclose(gradient, torch.cat([each.grad for each in tensors]), rtol=1e-6, atol=1e-6)


@given(st.integers(0, 10**6))
def test_an_image_depends_on_neither_order_nor_direction(seed):
    curves = random_curves(seed)
    backwards = [curve[::-1] for curve in curves[::-1]]
    assert scored(backwards, bitmap(CROSS))[0] == pytest.approx(scored(curves, bitmap(CROSS))[0], rel=1e-12)


@pytest.mark.parametrize("curves", [[], [line(-90, -90, -50, -50)], [line(500, 20, 600, 20)], [line(20, 500, 20, 600)]])
def test_ink_off_the_page_is_lost(curves):
    image = bitmap(CROSS)
    value, gradient = scored(curves, image)
    assert not bitmap(curves).any() and not gradient.any()
    assert value == pytest.approx(image.sum() * math.log(0.01) + (~image).sum() * math.log(0.99))


def test_x_is_the_column_and_y_the_row():
    rows, columns = np.nonzero(bitmap([np.array([[80.0, 20.0]])]))
    assert (columns.mean(), rows.mean()) == (80, 20)


def test_a_line_through_coarse_cells_leaves_one_in_each():
    ink = coarse_ink(np.linspace((0, 37), (104, 37), 105), 105, 7)
    np.testing.assert_allclose(ink[2, 1:-1], 1)
    assert not np.delete(ink, 2, 0).any()


def test_kernels_release_the_gil():
    assert log_likelihood_gradient.targetoptions["nogil"]
