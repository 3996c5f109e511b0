"""The GNS type prior: a probabilistic program whose parts are neural networks."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch

from gns_studio.ink.geometry import Floats
from gns_studio.ink.spline import MAX_CONTROLS, Stroke
from gns_studio.model.canvas import CELLS, PEN_AT_REST, stroke_ink
from gns_studio.model.distributions import Bernoulli, Mixture
from gns_studio.model.fast_scoring import FastCanvases, Layers
from gns_studio.model.networks import COARSE, Gaussians, Memory, Networks, Pen
from gns_studio.model.prior import Choice, Trace, Type, Value, stroke_log_priors
from gns_studio.model.scoring import floats, rows

MAX_STROKES = 40
"""Sampling stops here whatever the networks say. Omniglot's longest background drawing has 29."""
_CHUNK = 64
"""Types scored at once. Larger batches are no faster, and their memory would have no bound."""


class GNSPrior:
    """A `CanvasPrior`."""

    def __init__(self, networks: Networks) -> None:
        self.networks = networks.eval()
        self._layers = Layers(networks)

    @torch.inference_mode()
    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        """GenerateType, with all the characters in step so that the networks see batches."""
        characters = [_Character(rng, temperature, given) for rng in rngs]
        unfinished = characters
        memory = self._encode([character.canvas for character in unfinished])
        while unfinished:
            self._choose_starts(unfinished, memory)
            self._choose_shapes(unfinished, memory)
            for character in unfinished:
                character.render_stroke()
            memory = self._encode([character.canvas for character in unfinished])
            going_on = self._choose_to_go_on(unfinished, memory)
            unfinished = [unfinished[row] for row in going_on]
            memory = Memory(*(part[going_on] for part in memory))
        return [Trace(tuple(character.strokes), tuple(character.choices), temperature) for character in characters]

    def score(self, types: Sequence[Type]) -> Floats:
        parts = (types[first : first + _CHUNK] for first in range(0, len(types), _CHUNK))
        return np.array([sum(shares) for part in parts for shares in stroke_log_priors(self, part, [0] * len(part))])

    def look(self, canvases: Floats) -> FastCanvases:
        return FastCanvases(self._layers, canvases)

    def _encode(self, canvases: Floats | list[Floats]) -> Memory:
        return self.networks.encoder(floats(canvases, self.networks))

    def _choose_starts(self, characters: list["_Character"], memory: Memory) -> None:
        last_ends = floats([character.last_end for character in characters], self.networks)
        mixtures = self.networks.location(memory, rows(range(len(characters)), self.networks), last_ends)
        for character, mixture in zip(characters, _mixtures(mixtures), strict=True):
            character.controls = [character.point("start", mixture)]

    def _choose_shapes(self, characters: list["_Character"], memory: Memory) -> None:
        active, state = list(range(len(characters))), None
        while active:
            moments = floats([characters[row].pen() for row in active], self.networks)
            pen = Pen(rows(active, self.networks), *moments.unbind(1))
            prediction, state = self.networks.stroke.step(memory, pen, state)
            attention = prediction.attention.double().numpy().reshape(-1, COARSE, COARSE)
            end_logits, moving = prediction.end_logit.tolist(), []
            for index, mixture in enumerate(_mixtures(prediction.offset)):
                character = characters[active[index]]
                full = len(character.controls) == MAX_CONTROLS
                if not character.flag("end", Bernoulli(end_logits[index]), full, attention[index]):
                    offset = character.point("offset", mixture, attention[index])
                    character.controls.append(character.controls[-1] + offset)
                    moving.append(index)
            active, state = [active[index] for index in moving], state[:, :, moving]

    def _choose_to_go_on(self, characters: list["_Character"], memory: Memory) -> list[int]:
        logits = self.networks.termination(memory.summary).tolist()
        return [
            row
            for row, character in enumerate(characters)
            if not character.flag("stop", Bernoulli(logits[row]), len(character.strokes) == MAX_STROKES)
        ]


class _Character:
    """A type being drawn. It makes and records its own random choices."""

    def __init__(self, rng: np.random.Generator, temperature: float, given: Sequence[Value]) -> None:
        self._rng, self._temperature, self._given = rng, temperature, iter(given)
        self.canvas = np.zeros((CELLS, CELLS))
        self.strokes: list[Stroke] = []
        self.controls: list[Floats] = []
        self.choices: list[Choice] = []

    @property
    def last_end(self) -> Floats:
        return self.strokes[-1].controls[-1] if self.strokes else PEN_AT_REST

    def pen(self) -> list[Floats]:
        """The start, position and last offset of the stroke under way."""
        recent = self.controls[-2:]
        return [self.controls[0], recent[-1], recent[-1] - recent[0]]

    def point(self, name: Literal["start", "offset"], mixture: Mixture, attention: Floats | None = None) -> Floats:
        given = next(self._given, None)
        value = mixture.sample(self._rng, self._temperature) if given is None else np.asarray(given, dtype=float)
        log_prob = mixture.log_prob(value)
        self.choices.append(Choice(name, value, mixture, log_prob, given is not None, self.canvas, attention))
        return value

    def flag(
        self, name: Literal["end", "stop"], coin: Bernoulli, forced: bool, attention: Floats | None = None
    ) -> bool:
        given = next(self._given, None)
        value = (forced or coin.sample(self._rng, self._temperature)) if given is None else bool(given)
        self.choices.append(Choice(name, value, coin, coin.log_prob(value), given is not None, self.canvas, attention))
        return value

    def render_stroke(self) -> None:
        self.strokes.append(Stroke(np.array(self.controls)))
        self.canvas = self.canvas + stroke_ink(self.strokes[-1])


def _mixtures(batch: Gaussians) -> list[Mixture]:
    return [Mixture(*fields) for fields in zip(*(field.double().numpy() for field in batch), strict=True)]
