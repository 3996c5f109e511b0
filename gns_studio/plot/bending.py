"""A class's program on its way onto a query, laid out for display."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gns_studio.core.geometry import Points
from gns_studio.inference.matching.results import Fit, Glyph
from gns_studio.plot.picture import Picture, View
from gns_studio.plot.scene import ink_of

MISFIT_COLOUR = "#EE3377"
MISFIT_SIZE = 0.035
"""The radius of a mark where the fit fails, as a share of the view."""


@dataclass(frozen=True, eq=False)
class Bending:
    query: Glyph
    fit: Fit

    @cached_property
    def _ink(self) -> tuple[Points, ...]:
        return ink_of(self.query.image).paths

    @cached_property
    def _view(self) -> View:
        curves = [stroke.curve for stroke in (*self.fit.start, *self.fit.token)]
        return View.around([*self._ink, *curves], smallest=16)

    @property
    def misfits(self) -> Points:
        return self._view.transform(np.vstack([self.fit.spare, self.fit.missed]))

    def picture(self, moment: float = np.inf) -> Picture:
        """Stroke i moves between moments i and i + 1."""
        curves = []
        for index, (start, token) in enumerate(zip(self.fit.start, self.fit.token, strict=True)):
            share = (1 - np.cos(np.pi * np.clip(moment - index, 0, 1))) / 2
            curves.append(token.basis @ (start.controls + share * (token.controls - start.controls)))
        return Picture(self._view.scaled(curves), self._view.scaled(self._ink))


def plain(glyph: Glyph) -> Picture:
    """Its strokes, filling the view."""
    curves = [stroke.curve for stroke in glyph.strokes]
    return Picture(View.around(curves, smallest=16).scaled(curves))
