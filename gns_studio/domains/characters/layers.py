"""What the networks of every character prior share: an LSTM's loop, and the heads that give mixtures."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.domains.characters.architecture import LEAST_REACH, MIN_VARIANCE, OFFSET_SPREAD, PARAMETERS
from gns_studio.domains.characters.moments import UNIT

_QUIET = 0.3
"""The gain that a head's last norm starts with."""


class Gaussians(NamedTuple):
    """N mixtures of K Gaussians, laid out as in `Mixture` behind a leading N."""

    log_weights: Tensor
    means: Tensor
    covariances: Tensor

    def log_prob(self, values: Tensor) -> Tensor:
        """The density of each mixture at its own value: (N, 2) to (N,)."""
        terms = self.log_weights + log_bells(values, self.means, self.covariances)
        return terms.logsumexp(-1) - math.log(2 * math.pi)

    def turned(self, cos: Tensor, sin: Tensor) -> "Gaussians":
        """Each Gaussian about the origin, by its own angle."""
        (x, y), (xx, xy, yy) = self.means.unbind(-1), self.covariances.unbind(-1)
        middle, half, cos2, sin2 = (xx + yy) / 2, (xx - yy) / 2, cos * cos - sin * sin, 2 * cos * sin
        half, xy = cos2 * half - sin2 * xy, sin2 * half + cos2 * xy
        means = torch.stack([cos * x - sin * y, sin * x + cos * y], -1)
        return Gaussians(self.log_weights, means, torch.stack([middle + half, xy, middle - half], -1))


def gaussians(output: Tensor, reach: Tensor | float, spread: Tensor | float) -> Gaussians:
    """Mixtures from raw outputs (N, K, 6), with means in units of `reach` and widths in units of `spread`."""
    logit, x, y, log_a, b, log_c = output.movedim(-1, 0).contiguous()
    # The covariance is the square of the factor [[a, 0], [b, c]], plus the floor.
    a, b, c = spread * log_a.clamp(max=3).exp(), spread * b, spread * log_c.clamp(max=3).exp()
    covariances = torch.stack([a * a + MIN_VARIANCE, a * b, b * b + c * c + MIN_VARIANCE], -1)
    return Gaussians(logit.log_softmax(-1), torch.stack([reach * x, reach * y], -1), covariances)


def move_of(output: Tensor, last_offset: Tensor, turning: int) -> tuple[Tensor, Gaussians]:
    """From a head's outputs: the logit that the stroke ends, and the next offset if it does not.

    The first `turning` Gaussians are laid out along the last offset, and half of those about a repeat of it.
    """
    raw, size = output[:, 1:].unflatten(1, (-1, PARAMETERS)), last_offset.norm(dim=-1, keepdim=True)
    number, (cos, sin) = torch.arange(raw.shape[1], device=raw.device), (last_offset / size).split(1, -1)
    turns = (number < turning) & (size > 0)
    reach = torch.where(turns, size + LEAST_REACH, UNIT)
    offset = gaussians(raw, reach, reach * (OFFSET_SPREAD / UNIT))
    offset = offset.turned(torch.where(turns, cos, 1.0), torch.where(turns, sin, 0.0))
    return output[:, 0], offset._replace(means=offset.means + (number < turning // 2)[:, None] * last_offset[:, None])


def log_bells(values: Tensor, means: Tensor, covariances: Tensor) -> Tensor:
    """Shape (N, K): the log density of each value under each of its K Gaussians, without the factor 1 / 2 pi."""
    (dx, dy), (xx, xy, yy) = (values[:, None] - means).unbind(-1), covariances.unbind(-1)
    determinant = (xx * yy - xy * xy).clamp(min=MIN_VARIANCE**2)
    distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant
    return -0.5 * (distance + determinant.log())


class Gated(nn.Module):
    """A residual block with a SwiGLU (Shazeer, 2020)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(width, width)

    def forward(self, stream: Tensor) -> Tensor:
        gate, value = self.up(functional.layer_norm(stream, stream.shape[-1:])).chunk(2, -1)
        return stream + self.down(functional.silu(gate) * value)


def head(inputs: int, width: int, outputs: int, blocks: int = 0) -> nn.Sequential:
    if not blocks:
        return nn.Sequential(
            nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, outputs)
        )
    norm = nn.LayerNorm(width)
    nn.init.constant_(norm.weight, _QUIET)
    return nn.Sequential(nn.Linear(inputs, width), *map(Gated, [width] * blocks), norm, nn.Linear(width, outputs))


def run_packed(lstm: nn.LSTM, inputs: Tensor, batch_sizes: list[int]) -> Tensor:
    """The outputs for inputs in the order of a `PackedSequence`, in that order too.

    torch's own loop over one is slower to differentiate on a CPU, and is reported to crash on Apple's GPUs
    (pytorch 102911).
    """
    for from_input, from_hidden, one, other in lstm.all_weights:
        outputs, cell = list[Tensor](), inputs.new_zeros(batch_sizes[0], lstm.hidden_size)
        for gates in functional.linear(inputs, from_input, one + other).split(batch_sizes):
            if outputs:
                gates = gates + functional.linear(outputs[-1][: len(gates)], from_hidden)
            enter, keep, candidate, leave = gates.chunk(4, 1)
            cell = keep.sigmoid() * cell[: len(gates)] + enter.sigmoid() * candidate.tanh()
            outputs.append(leave.sigmoid() * cell.tanh())
        inputs = torch.cat(outputs)
    return inputs
