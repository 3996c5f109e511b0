"""Get the engine ready. The heavy imports happen here, on the worker."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from gns_studio.files.examples import example_drawings
from gns_studio.gui.engine import Workbench
from gns_studio.session.items import Provenance
from gns_studio.tasks.workers.batch import loader
from gns_studio.tasks.workers.running import Parcel


@dataclass(frozen=True)
class Loaded:
    calibrated: bool
    provenance: Provenance
    for_workers: Parcel


def load(path: Path | None, bench: Workbench) -> Generator[Loaded | None, None, None]:
    """A file that fails leaves the model that was there."""
    yield None  # Whatever is being opened goes first.
    import torch

    from gns_studio.model.weights import load_model

    torch.set_num_threads(1)  # The batches are small, and the window needs a core.
    yield None
    bench.loaded = load_model(path)
    yield None
    from gns_studio.tasks.classifying import classify
    from gns_studio.tasks.parsing import parse_in_steps

    # Compile the kernels now, or fetch them from the cache, so that the first stroke does not wait.
    example = next(iter(example_drawings().values()))
    for _ in parse_in_steps(example, bench.model, k=1):
        yield None
    classify(example, dict.fromkeys("ab", example), model=bench.model)
    yield Loaded(bench.model.calibrated, Provenance.of(bench.model), Parcel.of(loader(bench.model)))
