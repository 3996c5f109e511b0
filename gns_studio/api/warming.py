"""Get a process ready to answer at once: its threads, its kernels and its slow imports."""

from collections.abc import Generator
from importlib import import_module
from pathlib import Path

import torch

from gns_studio.core.framing import frame_drawing
from gns_studio.domains.models import load_model
from gns_studio.inference.matching.ranking import ranking_in_steps
from gns_studio.inference.parsing import first_glyph, parse_in_steps
from gns_studio.io.examples import example_drawings
from gns_studio.model.weights import Model
from gns_studio.settings import Score


def loaded(path: Path | str | None) -> Model:
    """For a thread that does nothing but small batches, beside one that needs a core."""
    torch.set_num_threads(1)
    return load_model(path)


def warm_kernels(model: Model) -> Generator[None, None, None]:
    """Compile them, or fetch them from the cache, so that the first stroke does not wait."""
    seen = frame_drawing(next(iter(example_drawings().values())), model.frame)
    result = yield from parse_in_steps(seen, model, k=1)
    glyph = first_glyph(model, result)
    yield from ranking_in_steps(model, [("a", glyph), ("b", glyph)], glyph, Score.MODEL)


def warm_imports() -> Generator[None, None, None]:
    """So that the first run of chains, for one, does not pause for them."""
    for module in (
        "gns_studio.api.chains",
        "gns_studio.api.sampling",
        "gns_studio.api.exemplars",
        "arviz_stats.base.array",
    ):
        yield None
        import_module(module)
