"""The location, stroke and termination networks, and the canvas encoder that they share.

Tensors that come in or go out are in pixels of the model's frame.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.core.geometry import FRAME
from gns_studio.domains.characters.architecture import COARSE, FINE, PARAMETERS, START_REACH, Architecture, cell_centres
from gns_studio.domains.characters.layers import Gaussians, gaussians, head, move_of, run_packed
from gns_studio.domains.characters.moments import HINTS, UNIT


class Memory(NamedTuple):
    """N encoded canvases."""

    fine: Tensor
    """Shape (N, 14 * 14, channels)."""
    coarse: Tensor
    """Shape (N, 7 * 7, channels)."""
    summary: Tensor
    """Shape (N, summary)."""


class Pen(NamedTuple):
    """N moments within strokes. The last three fields are those of `Moments`."""

    canvas: Tensor
    """The row of `Memory` that each stroke is drawn on."""
    position: Tensor
    offset: Tensor
    features: Tensor


class Prediction(NamedTuple):
    end_logit: Tensor
    offset: Gaussians
    attention: Tensor
    """Shape (N, 7 * 7); rows sum to 1."""
    hidden: Tensor
    """The LSTM's output."""
    stream: Tensor
    """What the head's last two layers read."""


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
        self.register_buffer("centres", torch.tensor(cell_centres(FINE)), persistent=False)
        width = sizes.channels // 2
        self.from_map = nn.Linear(sizes.channels, width)
        self.from_pen = nn.Linear(5, width, bias=False)
        self.from_hints = nn.Linear(HINTS, width, bias=False) if sizes.turning else None
        self.output = nn.Linear(width, PARAMETERS)

    def forward(self, memory: Memory, canvas: Tensor, last_end: Tensor, hints: Tensor | None = None) -> Gaussians:
        """`last_end` (N, 2) is where the pen lifted; before the first stroke it is the centre."""
        away = (self.centres - last_end[:, None]) / UNIT
        distance = away.norm(dim=-1, keepdim=True)
        pen = torch.cat([away, distance, torch.exp(-distance), torch.exp(-8 * distance**2)], -1)
        hidden = self.from_map(memory.fine).index_select(0, canvas) + self.from_pen(pen)
        if self.from_hints and hints is not None:
            hidden = hidden + self.from_hints(hints)[:, None]
        output = self.output(functional.silu(hidden))
        mixture = gaussians(output, START_REACH, spread=START_REACH)
        return mixture._replace(means=mixture.means + self.centres)


class StrokeNetwork(nn.Module):
    """A stroke's shape: an LSTM that reads the fine map under the pen and attends over the coarse one."""

    centres: Tensor

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.register_buffer("centres", torch.tensor(cell_centres(COARSE)), persistent=False)
        self._sizes, embedding = sizes, sizes.hidden // 2
        self.embed = nn.Linear(sizes.features + sizes.channels + sizes.summary, embedding)
        self.lstm = nn.LSTM(embedding, sizes.hidden, sizes.layers)
        self.query = nn.Linear(sizes.hidden, sizes.channels + 3)
        self.dropout = nn.Dropout(sizes.dropout)
        inputs = sizes.hidden + embedding + sizes.channels + 2
        self.output = head(inputs, sizes.hidden, 1 + PARAMETERS * sizes.components, sizes.blocks)

    def forward(self, memory: Memory, pen: Pen, batch_sizes: list[int]) -> Prediction:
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
            pen.features[:, : self._sizes.features],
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
        stream = self.output[:-2](torch.cat([self.dropout(hidden), inputs, *attended], -1))
        return self.prediction(stream, pen, attention, hidden)

    def prediction(self, stream: Tensor, pen: Pen, attention: Tensor, hidden: Tensor) -> Prediction:
        output = self.output[-1](self.output[-2](stream))
        return Prediction(*move_of(output, pen.offset, self._sizes.turning), attention, hidden, stream)


class Parts(nn.Module):
    """What GenerateType calls: `Networks`, or those that were given examples, which override these methods."""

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


def _by_cell(maps: Tensor) -> Tensor:
    return maps.flatten(2).transpose(1, 2).contiguous()


def _read(fine: Tensor, canvas: Tensor, position: Tensor) -> Tensor:
    """Interpolate each position's own map, without the copy of it that `grid_sample` would need."""
    cell = ((position + 0.5) * FINE / FRAME.size - 0.5).clamp(0, FINE - 1)
    corner = cell.floor().clamp(max=FINE - 2)
    x, y = (cell - corner).unbind(-1)
    first = (canvas * FINE + corner[:, 1].long()) * FINE + corner[:, 0].long()
    rows = first[:, None] + first.new_tensor([0, 1, FINE, FINE + 1])
    shares = torch.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y], -1)
    return functional.embedding_bag(rows, fine.flatten(0, 1), mode="sum", per_sample_weights=shares)
