"""Run many jobs on every core, or on a Dask cluster."""

from pkgutil import iter_modules
from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:  # Imported on first use, as attributes: the pool brings torch, and an idle worker does without.
    from gns_studio.api.workers import executors, jobs, pool
else:
    __getattr__, *_ = lazy_loader.attach(__name__, [module.name for module in iter_modules(__path__)])
