import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import conv2d

from gns_studio.ink.render import bitmap, blur_taps, log_likelihood_and_gradient, render, stack
from gns_studio.ink.spline import Stroke
from tests.support import CROSS, line


def plain_render(curves, blur):
    """The image model written out on the whole page, for autograd."""
    pixels, ink = torch.arange(105.0, dtype=torch.float64), 0
    for curve in curves:
        if len(curve) == 1:
            amounts = torch.full((1,), 2.0, dtype=torch.float64)
        else:
            gaps = (curve[1:] - curve[:-1]).norm(dim=1)
            amounts = torch.cat([gaps[:1], (gaps[1:] + gaps[:-1]) / 2, gaps[-1:]]).clamp(max=2)
            amounts = amounts * (2 / amounts.sum()).clamp(min=1)
        across, down = ((1 - (curve[:, axis, None] - pixels).abs()).clamp(min=0) for axis in (0, 1))
        ink = ink + torch.einsum("n,ny,nx->yx", amounts, down, across)
    a = 0.5
    pen = 6 * torch.tensor([[a / 12, a / 6, a / 12], [a / 6, 1 - a, a / 6], [a / 12, a / 6, a / 12]], dtype=ink.dtype)
    offsets = torch.arange(-math.ceil(3 * blur), math.ceil(3 * blur) + 1, dtype=ink.dtype)
    gaussian = torch.exp(-(offsets[:, None] ** 2 + offsets**2) / (2 * blur**2))
    image = ink[None, None]
    for weights in (pen, gaussian / gaussian.sum()):
        for _ in range(2):
            image = conv2d(image, weights[None, None], padding="same")
        image = image.clamp(max=1) if weights is pen else image
    return image[0, 0]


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
    shade = plain_render(tensors, blur)
    chance = shade * (1 - epsilon) + (1 - shade) * epsilon
    expected = torch.where(torch.tensor(image), chance, 1 - chance).log().sum()
    expected.backward()

    value, gradient = log_likelihood_and_gradient(*stack(curves), image, blur_taps(blur), epsilon)

    np.testing.assert_allclose(render(curves, blur), shade.detach(), atol=1e-12)
    assert value == pytest.approx(expected.item(), rel=1e-10)
    np.testing.assert_allclose(gradient, torch.cat([each.grad for each in tensors]), rtol=1e-6, atol=1e-6)


@given(st.integers(0, 10**6))
def test_an_image_depends_on_neither_order_nor_direction(seed):
    curves = random_curves(seed)
    np.testing.assert_allclose(render([curve[::-1] for curve in curves[::-1]]), render(curves), atol=1e-9)


@pytest.mark.parametrize("curves", [[], [line(-90, -90, -50, -50)], [line(500, 20, 600, 20)], [line(20, 500, 20, 600)]])
def test_ink_off_the_page_is_lost(curves):
    image = bitmap(CROSS)
    value, gradient = log_likelihood_and_gradient(*stack(curves), image, blur_taps(0.5), 0.01)
    assert not render(curves).any() and not gradient.any()
    assert value == pytest.approx(image.sum() * math.log(0.01) + (~image).sum() * math.log(0.99))


def test_x_is_the_column_and_y_the_row():
    rows, columns = np.nonzero(bitmap([np.array([[80.0, 20.0]])]))
    assert (columns.mean(), rows.mean()) == (80, 20)


def test_kernels_release_the_gil():
    assert log_likelihood_and_gradient.targetoptions["nogil"]
