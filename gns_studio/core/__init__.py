"""Strokes, drawings, splines, frames and the renderer."""

from pkgutil import iter_modules
from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:  # Imported on first use, as attributes: they bring numba or scipy, and the window opens without.
    from gns_studio.core import centreline, distances, render, spline_kernels
else:
    __getattr__, *_ = lazy_loader.attach(__name__, [module.name for module in iter_modules(__path__)])
