"""Get a process ready to answer at once: its threads, its kernels and its slow imports."""

import sys
from collections import deque
from collections.abc import Generator
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from gns_studio import api
from gns_studio.domains.models import load_model
from gns_studio.inference.move_kinds import ChainSettings
from gns_studio.io.examples import example_drawings
from gns_studio.io.sessions.items import Character
from gns_studio.model.weights import Model
from gns_studio.paths import MODELS


def loaded(path: Path | str | None) -> Model:
    model = load_model(path)
    import_module("gns_studio.api.parsing")
    _use_one_thread()
    return model


def load_torch() -> Generator[None, None, None]:
    """Before any work that needs it, and after the first parse, which need not wait for it."""
    import_module("gns_studio.api.answers")
    _use_one_thread()
    yield


def warm_up(model: Model) -> Generator[None, None, None]:
    """Run chains on an example, and put the four questions. That compiles the kernels, or fetches them."""
    example = Character("", drawing=next(iter(example_drawings(model.frame.holds_objects).values())))
    example = yield from api.parsing.parsing_again(example, api.reading.framed(example, model.frame), model, False)
    assert example.parsed
    *_, run = api.chains.running(example.parsed, model, ChainSettings(), 20)
    yield
    api.chains.diagnosed(example.parsed, run)
    yield from (None for _ in api.answers.lineup(example, (), model))


def compile_kernels() -> None:
    """All that the window and the commands use, so that no launch waits for them."""
    for model in map(load_model, MODELS):
        deque(warm_up(model), maxlen=0)


def _use_one_thread() -> None:
    """The batches are small, and the window needs a core."""
    threadpool_limits(1, "blas")
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
