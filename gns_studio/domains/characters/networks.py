"""The location, stroke and termination networks, and the canvas encoder that they share.

Tensors that come in or go out are in pixels of the model's frame.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from gns_studio.core.geometry import FRAME

UNIT = 20.0
"""Pixels per unit inside the networks."""
MIN_VARIANCE = 0.25
"""A floor of 0.5 px: many offsets are exactly axis-aligned, and the density there must stay finite."""
FINE, COARSE = 14, 7
"""Cells along a side of the two feature maps."""
START_REACH, OFFSET_SPREAD = FRAME.size / FINE / 2, 7.5
"""The scales, in pixels, of the location network's outputs and of the widths of offsets."""
PARAMETERS = 6
"""Outputs per Gaussian: a logit, a mean, and a triangular factor of the covariance."""
PEN_FEATURES = 13
_CAN_PACK = ("cpu", "cuda")
"""On Apple's GPUs a `PackedSequence` is reported to crash, or to give wrong outputs (pytorch 102911, 95118)."""


@dataclass(frozen=True)
class Architecture:
    """Sizes of the networks. They travel in the weights file."""

    channels: int = 32
    summary: int = 96
    hidden: int = 192
    layers: int = 1
    components: int = 20
    dropout: float = 0.1

    def __post_init__(self) -> None:
        if max(self.channels, self.summary, self.hidden, self.components) > 2048 or self.layers > 8:
            raise ValueError(f"its networks are too large: {self}")


class Gaussians(NamedTuple):
    """N mixtures of K Gaussians, laid out as in `Mixture` behind a leading N."""

    log_weights: Tensor
    means: Tensor
    covariances: Tensor

    def log_prob(self, values: Tensor) -> Tensor:
        """The density of each mixture at its own value: (N, 2) to (N,)."""
        return (self.log_weights + log_bells(values, self.means, self.covariances)).logsumexp(-1) - math.log(
            2 * math.pi
        )


class Memory(NamedTuple):
    """N encoded canvases."""

    fine: Tensor
    """Shape (N, 14 * 14, channels)."""
    coarse: Tensor
    """Shape (N, 7 * 7, channels)."""
    summary: Tensor
    """Shape (N, summary)."""


class Pen(NamedTuple):
    """N moments within strokes. Each field but the first has shape (N, 2)."""

    canvas: Tensor
    """The row of `Memory` that each stroke is drawn on."""
    start: Tensor
    position: Tensor
    offset: Tensor
    """The offset that led here; zero at the start of a stroke."""


class Prediction(NamedTuple):
    end_logit: Tensor
    offset: Gaussians
    attention: Tensor
    """Shape (N, 7 * 7); rows sum to 1."""
    hidden: Tensor
    """The LSTM's output."""


class Encoder(nn.Module):
    """A CNN that goes down to a summary of the canvas and back up to feature maps."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        width = sizes.channels
        self.to_fine = nn.Conv2d(1, width, 6, stride=2, padding=2)
        self.place = nn.Parameter(0.1 * torch.randn(FINE, FINE, width))
        self.to_coarse = nn.Conv2d(width, width, 4, stride=2, padding=1)
        self.to_summary = nn.Sequential(
            nn.Conv2d(width, 2 * width, 3, stride=2, padding=1),
            nn.SiLU(),
            nn.Flatten(),
            nn.Dropout(sizes.dropout),
            nn.Linear(2 * width * 4 * 4, sizes.summary),
            nn.SiLU(),
        )
        self.from_summary = nn.Linear(sizes.summary, width)
        self.mix = nn.Conv2d(width, width, 3, padding=1)
        self.from_coarse = nn.ConvTranspose2d(width, width, 2, stride=2)

    def forward(self, canvases: Tensor) -> Memory:
        """Canvases have shape (N, 28, 28)."""
        # Channels last throughout: the convolutions are faster so, and the maps are then read cell by cell.
        ink = canvases.clamp(max=1)[..., None].permute(0, 3, 1, 2)
        fine = functional.silu(self.to_fine(ink) + self.place.permute(2, 0, 1))
        coarse = functional.silu(self.to_coarse(fine))
        summary = self.to_summary(coarse)
        coarse = coarse + functional.silu(self.mix(coarse) + self.from_summary(summary)[:, :, None, None])
        fine = fine + self.from_coarse(coarse)
        return Memory(_by_cell(fine), _by_cell(coarse), summary)


class LocationNetwork(nn.Module):
    """Where a stroke starts: one Gaussian for each cell of the fine map, so starts can cling to ink."""

    centres: Tensor

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.register_buffer("centres", _cell_centres(FINE), persistent=False)
        width = sizes.channels // 2
        self.from_map = nn.Linear(sizes.channels, width)
        self.from_pen = nn.Linear(5, width, bias=False)
        self.output = nn.Linear(width, PARAMETERS)

    def forward(self, memory: Memory, canvas: Tensor, last_end: Tensor) -> Gaussians:
        """`last_end` (N, 2) is where the pen lifted; before the first stroke it is the centre."""
        away = (self.centres - last_end[:, None]) / UNIT
        distance = away.norm(dim=-1, keepdim=True)
        pen = torch.cat([away, distance, torch.exp(-distance), torch.exp(-8 * distance**2)], -1)
        hidden = self.from_map(memory.fine).index_select(0, canvas) + self.from_pen(pen)
        output = self.output(functional.silu(hidden))
        mixture = gaussians(output, START_REACH, spread=START_REACH)
        return mixture._replace(means=mixture.means + self.centres)


class StrokeNetwork(nn.Module):
    """A stroke's shape: an LSTM that reads the fine map under the pen and attends over the coarse one."""

    centres: Tensor

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.register_buffer("centres", _cell_centres(COARSE), persistent=False)
        embedding = sizes.hidden // 2
        self.embed = nn.Linear(PEN_FEATURES + sizes.channels + sizes.summary, embedding)
        self.lstm = nn.LSTM(embedding, sizes.hidden, sizes.layers)
        self.query = nn.Linear(sizes.hidden, sizes.channels + 3)
        self.dropout = nn.Dropout(sizes.dropout)
        self.output = nn.Sequential(
            nn.Linear(sizes.hidden + embedding + sizes.channels + 2, sizes.hidden),
            nn.SiLU(),
            nn.Linear(sizes.hidden, sizes.hidden),
            nn.SiLU(),
            nn.Linear(sizes.hidden, 1 + PARAMETERS * sizes.components),
        )

    def forward(self, memory: Memory, pen: Pen, batch_sizes: Tensor) -> Prediction:
        """Whole strokes at once, with `pen` in the order of a `PackedSequence`."""
        inputs = self._embed(memory, pen)
        return self._predict(memory, pen, inputs, run_packed(self.lstm, inputs, batch_sizes))

    def step(self, memory: Memory, pen: Pen, state: Tensor | None) -> tuple[Prediction, Tensor]:
        """One moment of N strokes. The state has shape (2, layers, N, hidden)."""
        inputs = self._embed(memory, pen)
        shape = (2, self.lstm.num_layers, len(inputs), self.lstm.hidden_size)
        before = inputs.new_zeros(shape) if state is None else state
        hidden, after = inputs, []
        # Cell by cell: for one step, the whole LSTM takes longer to lay out its weights than to use them.
        for layer, weights in enumerate(self.lstm.all_weights):
            hidden, cell = torch.lstm_cell(hidden, before[:, layer].unbind(), *weights)
            after.append(torch.stack([hidden, cell]))
        return self._predict(memory, pen, inputs, hidden), torch.stack(after, 1)

    def _embed(self, memory: Memory, pen: Pen) -> Tensor:
        features = [
            pen_features(pen.start, pen.position, pen.offset),
            _read(memory.fine, pen.canvas, pen.position),
            self.dropout(memory.summary.index_select(0, pen.canvas)),
        ]
        return functional.silu(self.embed(torch.cat(features, -1)))

    def _predict(self, memory: Memory, pen: Pen, inputs: Tensor, hidden: Tensor) -> Prediction:
        # Attention goes by a cell's content and by its distance from a focus that is set relative to the pen.
        cells = functional.embedding(pen.canvas, memory.coarse.flatten(1)).unflatten(1, (COARSE**2, -1))
        query, focus, sharpness = self.query(hidden).split([cells.shape[-1], 2, 1], -1)
        centres, position = self.centres / UNIT, pen.position / UNIT
        nearness = 2 * (position + focus) @ centres.T - (centres**2).sum(-1)
        content = (query[:, None] @ cells.mT)[:, 0]
        attention = (content + functional.softplus(sharpness) * nearness).softmax(-1)
        attended = [(attention[:, None] @ cells)[:, 0], attention @ centres - position]
        output = self.output(torch.cat([self.dropout(hidden), inputs, *attended], -1))
        offset = gaussians(output[:, 1:].unflatten(1, (-1, PARAMETERS)), UNIT, spread=OFFSET_SPREAD)
        return Prediction(output[:, 0], offset, attention, hidden)


class Parts(nn.Module):
    """What GenerateType calls: `Networks`, or those bent towards an alphabet, which override these methods."""

    encoder: Encoder
    location: LocationNetwork
    stroke: StrokeNetwork
    termination: nn.Sequential

    def memory_of(self, canvases: Tensor) -> Memory:
        return self.encoder(canvases)

    def revised(self, own: Prediction, pen: Pen) -> Prediction:
        """What becomes of the stroke network's prediction."""
        return own


class Networks(Parts):
    """Everything that the GNS type prior learns."""

    kind = "gns"

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.sizes = sizes
        self.encoder = Encoder(sizes)
        self.location = LocationNetwork(sizes)
        self.stroke = StrokeNetwork(sizes)
        self.termination = nn.Sequential(
            nn.Linear(sizes.summary, sizes.summary), nn.SiLU(), nn.Linear(sizes.summary, 1), nn.Flatten(0)
        )


def run_packed(lstm: nn.LSTM, inputs: Tensor, batch_sizes: Tensor) -> Tensor:
    """The outputs for inputs in the order of a `PackedSequence`, in that order too."""
    if inputs.device.type in _CAN_PACK:
        return lstm(PackedSequence(inputs, batch_sizes))[0].data
    present = torch.arange(int(batch_sizes[0])) < batch_sizes[:, None]
    places = present.flatten().nonzero()[:, 0].to(inputs.device)
    padded = inputs.new_zeros(present.numel(), inputs.shape[1]).index_add(0, places, inputs)
    return lstm(padded.unflatten(0, present.shape))[0].flatten(0, 1).index_select(0, places)


def pen_features(start: Tensor, position: Tensor, last_offset: Tensor) -> Tensor:
    """Where the pen is, how it is moving, and how it stands to its stroke's start."""
    offset, back = last_offset / UNIT, (start - position) / UNIT
    size, gap = offset.norm(dim=-1, keepdim=True), back.norm(dim=-1, keepdim=True)
    heading = offset / (size + 0.01)
    features = [
        (position - FRAME.centre) / UNIT,
        offset,
        2 * heading,
        torch.log(size + 0.05),
        (size == 0).float(),
        back,
        torch.exp(-2 * gap),
        (heading * back).sum(-1, keepdim=True),
        heading[:, :1] * back[:, 1:] - heading[:, 1:] * back[:, :1],
    ]
    return torch.cat(features, -1)


def gaussians(output: Tensor, reach: float, spread: float) -> Gaussians:
    """Mixtures from raw outputs (N, K, 6), with means in units of `reach` and widths in units of `spread`."""
    logit, x, y, log_a, b, log_c = output.unbind(-1)
    # The covariance is the square of the factor [[a, 0], [b, c]], plus the floor.
    a, b, c = spread * log_a.clamp(max=3).exp(), spread * b, spread * log_c.clamp(max=3).exp()
    covariances = torch.stack([a * a + MIN_VARIANCE, a * b, b * b + c * c + MIN_VARIANCE], -1)
    return Gaussians(logit.log_softmax(-1), reach * torch.stack([x, y], -1), covariances)


def log_bells(values: Tensor, means: Tensor, covariances: Tensor) -> Tensor:
    """Shape (N, K): the log density of each value under each of its K Gaussians, without the factor 1 / 2 pi."""
    (dx, dy), (xx, xy, yy) = (values[:, None] - means).unbind(-1), covariances.unbind(-1)
    determinant = (xx * yy - xy * xy).clamp(min=MIN_VARIANCE**2)
    distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant
    return -0.5 * (distance + determinant.log())


def _by_cell(maps: Tensor) -> Tensor:
    return maps.flatten(2).transpose(1, 2).contiguous()


def _cell_centres(cells: int) -> Tensor:
    """Shape (cells * cells, 2), row by row."""
    centres = (torch.arange(cells) + 0.5) * FRAME.size / cells - 0.5
    return torch.cartesian_prod(centres, centres).flip(-1)


def _read(fine: Tensor, canvas: Tensor, position: Tensor) -> Tensor:
    """Interpolate each position's own map, without the copy of it that `grid_sample` would need."""
    cell = ((position + 0.5) * FINE / FRAME.size - 0.5).clamp(0, FINE - 1)
    corner = cell.floor().clamp(max=FINE - 2)
    x, y = (cell - corner).unbind(-1)
    first = (canvas * FINE + corner[:, 1].long()) * FINE + corner[:, 0].long()
    rows = first[:, None] + first.new_tensor([0, 1, FINE, FINE + 1])
    shares = torch.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y], -1)
    return functional.embedding_bag(rows, fine.flatten(0, 1), mode="sum", per_sample_weights=shares)
