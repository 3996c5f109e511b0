"""GNS Studio: generative neuro-symbolic modelling of handwritten characters.

The public API is what `__all__` names. Every module below this one may change without notice.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gns_studio.errors import GNSError

if TYPE_CHECKING:
    from gns_studio.ink.drawing import Drawing
    from gns_studio.model.distributions import Bernoulli, Mixture
    from gns_studio.model.tracer import Tracer
    from gns_studio.model.weights import load_model
    from gns_studio.tasks.classifying import classify
    from gns_studio.tasks.concepts import sample
    from gns_studio.tasks.exemplars import exemplars
    from gns_studio.tasks.likelihood import score
    from gns_studio.tasks.parsing import parse

__all__ = [
    "Bernoulli",
    "Drawing",
    "GNSError",
    "Mixture",
    "Tracer",
    "classify",
    "exemplars",
    "load_model",
    "parse",
    "sample",
    "score",
]

# Imported on first use, because torch takes a second or more and the window must not wait for it.
_HOMES = {
    "Bernoulli": "model.distributions",
    "Drawing": "ink.drawing",
    "Mixture": "model.distributions",
    "Tracer": "model.tracer",
    "classify": "tasks.classifying",
    "exemplars": "tasks.exemplars",
    "load_model": "model.weights",
    "parse": "tasks.parsing",
    "sample": "tasks.concepts",
    "score": "tasks.likelihood",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
