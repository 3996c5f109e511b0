"""An independent judge of doodles: a classifier of pixels that learns from people's sketches alone."""

import math
from collections.abc import Generator, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gns_studio.core.framing import placed
from gns_studio.core.geometry import FRAME, Bitmap, Drawing, Points
from gns_studio.core.pen import Pen
from gns_studio.domains.doodles.sketch import DOODLE_FRAME
from gns_studio.model.training.trainer import TrainingSettings, descend

_SIDE, _EPOCHS, _WARP = 48, 12, 0.07
_SETTINGS = TrainingSettings(batch=64, learning_rate=4e-3, weight_decay=0.05)
_FEWEST_STEPS = 50


def picture_of(paths: Sequence[Points], side: int = _SIDE, width: float = 1.2) -> np.ndarray:
    """Framed, with one pen for people and for models: 0 is paper and 255 is ink."""
    return 255 - Pen(DOODLE_FRAME, side, width).brightness(placed(Drawing(paths), DOODLE_FRAME).paths)


def thumbnail(paths: Sequence[Points]) -> Bitmap:
    """For a `Sheet`."""
    return picture_of(paths, FRAME.size, 2.0) > 127


class Judge(nn.Module):
    def __init__(self, categories: int) -> None:
        super().__init__()
        shapes = ((1, 24, 2), (24, 48, 2), (48, 48, 1), (48, 96, 2), (96, 96, 1), (96, 128, 2))
        layers = ((nn.Conv2d(ins, outs, 3, stride, 1), nn.BatchNorm2d(outs), nn.ReLU()) for ins, outs, stride in shapes)
        self.embed = nn.Sequential(*(each for layer in layers for each in layer), nn.Flatten())
        self.classify = nn.Sequential(nn.Dropout(0.3), nn.Linear(128 * (_SIDE // 16) ** 2, categories))

    @torch.inference_mode()
    def look(self, pictures: np.ndarray) -> tuple[np.ndarray, Tensor]:
        """The category of each, and a vector of length 1."""
        codes = torch.cat([self.embed(each[:, None] / 255) for each in torch.from_numpy(pictures).split(500)])
        return self.classify(codes).argmax(1).numpy(), functional.normalize(codes)


def trained_judge(pictures: np.ndarray, labels: Sequence[int], seed: int) -> Generator[float, None, Judge]:
    """Yields the share that is done."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        judge, images, truths = Judge(max(labels) + 1), torch.from_numpy(pictures), torch.tensor(labels)
        steps = max(math.ceil(_EPOCHS * len(labels) / _SETTINGS.batch), _FEWEST_STEPS)

        def log_probs() -> Iterator[Tensor]:
            for chosen in torch.randint(len(labels), (steps, _SETTINGS.batch)):
                maps = torch.eye(2, 3) + _WARP * torch.randn(len(chosen), 2, 3) * torch.tensor([1, 1, 0.5])
                maps[::2, 0] *= -1
                grid = functional.affine_grid(maps, [len(chosen), 1, _SIDE, _SIDE], align_corners=False)
                warped = functional.grid_sample(images[chosen, None] / 255, grid, align_corners=False)
                yield -functional.cross_entropy(judge.classify(judge.embed(warped)), truths[chosen], reduction="none")

        yield from descend(judge, _SETTINGS, steps, log_probs())
    return judge.eval()


def blurred(pictures: np.ndarray) -> Tensor:
    """Vectors of length 1, in which a copy is near its original even if its lines have moved a little."""
    smooth = functional.avg_pool2d(torch.from_numpy(pictures)[:, None] / 255, 3, 1, 1)
    return functional.normalize(functional.avg_pool2d(smooth, 2).flatten(1))
