"""The hot paths as one would first write them in torch. They are the yardstick for the fast ones' speed and numbers."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d

from gns_studio.core.geometry import FRAME, Bitmap, Floats, Ints, Points
from gns_studio.inference.matching.bending import ALONG_X, LENGTH
from gns_studio.inference.matching.refit import ROUNDS, first_token
from gns_studio.inference.matching.shape import Shape
from gns_studio.model.matcher import Matcher

_PEN = torch.tensor([[1, 2, 1], [2, 12, 2], [1, 2, 1]]) / 4
"""The broadening filter of Lake, Salakhutdinov & Tenenbaum (2015)."""


def render(curves: Sequence[Tensor], blur: float) -> Tensor:
    """On the whole page, in the precision of the curves."""
    points, amounts = torch.cat(list(curves)), torch.cat([_amounts(curve) for curve in curves])
    across, down = (1 - (points.T[..., None] - torch.arange(FRAME.size)).abs()).clamp(min=0)
    offsets = torch.arange(-math.ceil(3 * blur), math.ceil(3 * blur) + 1, dtype=points.dtype)
    gaussian = torch.exp(-(offsets[:, None] ** 2 + offsets**2) / (2 * blur**2))
    broad = _filtered_twice(down.T * amounts @ across, _PEN.to(points.dtype))
    return _filtered_twice(broad.clamp(max=1), gaussian / gaussian.sum())


def log_likelihood(curves: Sequence[Tensor], image: Bitmap, blur: float, epsilon: float) -> Tensor:
    chance = epsilon + (1 - 2 * epsilon) * render(curves, blur)
    return torch.where(torch.tensor(image), chance, 1 - chance).log().sum()


def refit(source: Shape, target: Shape, matcher: Matcher) -> Points:
    """The token, by dense matrices and the true exponential."""
    how, count = matcher.annealing, len(source.controls)
    weights, slopes = (_dense(band, source.firsts, count) for band in (source.weights, source.slopes))
    controls, own, theirs = map(torch.from_numpy, (source.controls, source.beads, target.beads))
    precision, token = map(torch.from_numpy, (source.precision(matcher.scales), first_token(source, target)))
    ink = theirs[:ALONG_X].T
    for sigma in np.geomspace(how.first_sigma, how.last_sigma, ROUNDS).tolist():
        along = torch.nn.functional.normalize(slopes @ token)
        sines = along[:, :1] * theirs[ALONG_X + 1] - along[:, 1:] * theirs[ALONG_X]
        near = torch.exp(-(torch.cdist(weights @ token, ink) ** 2) / (2 * sigma**2) - 2 * how.alignment * sines**2)
        shares = 1 / (near @ theirs[LENGTH] + how.floor * sigma)[:, None] + 1 / (own[LENGTH] @ near + how.floor * sigma)
        matches = how.pull / sigma**2 * torch.outer(own[LENGTH], theirs[LENGTH]) * near * shares
        pull = matches @ ink - matches.sum(1)[:, None] * own[:ALONG_X].T
        token = controls + torch.linalg.solve(precision + weights.T * matches.sum(1) @ weights, weights.T @ pull)
    return token.numpy()


def _amounts(curve: Tensor) -> Tensor:
    if len(curve) == 1:
        return curve.new_full((1,), 2.0)
    gaps = curve.diff(dim=0).norm(dim=1)
    amounts = torch.cat([gaps[:1], (gaps[1:] + gaps[:-1]) / 2, gaps[-1:]]).clamp(max=2)
    return amounts * (2 / amounts.sum()).clamp(min=1)


def _filtered_twice(image: Tensor, weights: Tensor) -> Tensor:
    for _ in range(2):
        image = conv2d(image[None], weights[None, None], padding="same")[0]
    return image


def _dense(band: Floats, firsts: Ints, count: int) -> Tensor:
    matrix = np.zeros((len(band), count + band.shape[1]))
    np.put_along_axis(matrix, firsts[:, None] + np.arange(band.shape[1]), band, 1)
    return torch.from_numpy(matrix[:, :count])
