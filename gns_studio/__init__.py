"""GNS Studio: generative neuro-symbolic modelling of handwritten characters.

The public API is what `__all__` names. Every module below this one may change without notice.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gns_studio.api.chains import chains as chains
    from gns_studio.api.classifying import classify as classify
    from gns_studio.api.data import download as download
    from gns_studio.api.exemplars import exemplars as exemplars
    from gns_studio.api.parsing import parse as parse
    from gns_studio.api.reading import read as read
    from gns_studio.api.running import calibrate as calibrate, experiment as experiment, fit as fit, train as train
    from gns_studio.api.sampling import sample as sample
    from gns_studio.api.scoring import score as score
    from gns_studio.api.sessions import export as export, open_session as open_session, save_session as save_session
    from gns_studio.api.study import study as study
    from gns_studio.core.geometry import Drawing as Drawing
    from gns_studio.domains.models import load_model as load_model
    from gns_studio.errors import GNSError as GNSError
    from gns_studio.model.distributions import Bernoulli as Bernoulli, Mixture as Mixture
    from gns_studio.model.tracer import Tracer as Tracer

# Imported on first use, because torch takes a second or more, and the window and `--help` must not wait for it.
_HOMES = {
    "api.reading": "read",
    "api.parsing": "parse",
    "api.chains": "chains",
    "api.sampling": "sample",
    "api.exemplars": "exemplars",
    "api.classifying": "classify",
    "api.scoring": "score",
    "api.study": "study",
    "api.running": "experiment train calibrate fit",
    "api.data": "download",
    "api.sessions": "export save_session open_session",
    "domains.models": "load_model",
    "core.geometry": "Drawing",
    "model.tracer": "Tracer",
    "model.distributions": "Mixture Bernoulli",
    "errors": "GNSError",
}
if not TYPE_CHECKING:
    __all__ = " ".join(_HOMES.values()).split()

    def __getattr__(name: str) -> object:
        for home in (home for home, names in _HOMES.items() if name in names.split()):
            return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
