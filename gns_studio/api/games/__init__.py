"""Two experiments in which the user is the participant."""

from pkgutil import iter_modules
from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:  # Imported on first use, as attributes: they bring torch, and the window opens without.
    from gns_studio.api.games import another, scores, turing
else:
    __getattr__, *_ = lazy_loader.attach(__name__, [module.name for module in iter_modules(__path__)])
