"""Each result as a scene, which matplotlib and the window both draw."""

from pkgutil import iter_modules
from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:  # Imported on first use, as attributes: they bring matplotlib, which most commands do without.
    from gns_studio.plot import animations, charts, export, page, stills, stimuli, traces
else:
    __getattr__, *_ = lazy_loader.attach(__name__, [module.name for module in iter_modules(__path__)])
