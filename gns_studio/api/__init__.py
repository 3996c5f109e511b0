"""Every use of the studio, as a function."""

from pkgutil import iter_modules
from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:  # Imported on first use, as attributes: they bring torch, and the window and `--help` do without.
    from gns_studio.api import chains, classifying, exemplars, parsing, playing, running, sampling, scoring, study

    # isort: split
    from gns_studio.api import (
        answers,
        background,
        collecting,
        data,
        options,
        progress,
        reading,
        results,
        sessions,
        warming,
        workers,
    )
    from gns_studio.model.weights import Model
else:
    __getattr__, *_ = lazy_loader.attach(__name__, [module.name for module in iter_modules(__path__)])
