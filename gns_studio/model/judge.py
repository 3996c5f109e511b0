"""The network of the score `learned`."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

BEAD_FEATURES, FIT_FEATURES = 51, 9
_WIDTH = 64


class Evidence(NamedTuple):
    """Of some pairs of drawings. Each pair has two refits, one each way, in consecutive rows."""

    beads: Tensor
    """Shape (beads, BEAD_FEATURES), refit by refit."""
    lengths: Tensor
    """The ink that each bead stands for, in pixels."""
    counts: Tensor
    """How many beads each refit has."""
    fits: Tensor
    """Shape (refits, FIT_FEATURES). The last is the log energy for each pixel of ink."""


class Judge(nn.Module):
    """Scores a pair from how its beads lie after the refits. It never sees an image, or the order of the strokes."""

    def __init__(self) -> None:
        super().__init__()
        self.bead = nn.Sequential(
            nn.Linear(BEAD_FEATURES, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH // 2), nn.ReLU()
        )
        self.fit = nn.Sequential(nn.Linear(_WIDTH + FIT_FEATURES, _WIDTH), nn.SiLU())
        self.pair = nn.Sequential(nn.Linear(_WIDTH, _WIDTH // 2), nn.SiLU(), nn.Linear(_WIDTH // 2, 1))
        self.energy_weight = nn.Parameter(torch.tensor(3.0))

    def forward(self, evidence: Evidence) -> Tensor:
        """Shape (pairs,). Higher is a better match."""
        lengths, fits = evidence.lengths[:, None], evidence.fits
        owners = torch.repeat_interleave(evidence.counts)
        weighed = torch.cat([self.bead(evidence.beads.float()) * lengths, lengths], 1)
        totals, ink = torch.zeros(len(fits), weighed.shape[1]).index_add(0, owners, weighed).split(_WIDTH // 2, 1)
        # Means say how alike the two are; totals keep one missing dot from being lost in a long drawing.
        both = self.fit(torch.cat([2 * totals / ink, torch.log1p(totals / 10), fits], 1)).unflatten(0, (-1, 2)).sum(1)
        return self.pair(both)[:, 0] - self.energy_weight * fits[:, -1].unflatten(0, (-1, 2)).sum(1)
