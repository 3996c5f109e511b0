"""The GNS type prior: a probabilistic program whose parts are neural networks."""

from collections.abc import Sequence

import numpy as np
import torch

from gns_studio.ink.geometry import Floats
from gns_studio.model.canvas import CELLS, stroke_ink
from gns_studio.model.canvas_scores import CanvasScorer
from gns_studio.model.distributions import Bernoulli
from gns_studio.model.fast_scoring import FastCanvases, Layers
from gns_studio.model.networks import COARSE, Memory, Networks, Parts, Pen
from gns_studio.model.prior import Trace, Type, Value
from gns_studio.model.scoring import CHUNK, floats, mixtures, rows
from gns_studio.model.tracer import Tracer


class GenerateType:
    """A `Prior`."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    @torch.inference_mode()
    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        """All the characters go in step, so that the networks see batches."""
        characters = [Tracer(rng, temperature, given) for rng in rngs]
        unfinished = characters
        memory = self._render(unfinished)
        while unfinished:
            self._choose_starts(unfinished, memory)
            self._choose_shapes(unfinished, memory)
            memory = self._render(unfinished)
            going_on = self._choose_to_go_on(unfinished, memory)
            unfinished = [unfinished[row] for row in going_on]
            memory = Memory(*(part[going_on] for part in memory))
        return [character.trace() for character in characters]

    def _render(self, characters: list[Tracer]) -> Memory:
        """Put each character's latest stroke on its canvas, and encode that."""
        canvases = [
            np.zeros((CELLS, CELLS)) if each.canvas is None else each.canvas + stroke_ink(each.strokes[-1])
            for each in characters
        ]
        for character, canvas in zip(characters, canvases, strict=True):
            character.canvas = canvas
        return self.parts.encoder(floats(canvases, self.parts))

    def _choose_starts(self, characters: list[Tracer], memory: Memory) -> None:
        last_ends = floats([character.last_end for character in characters], self.parts)
        starts = self.parts.location(memory, rows(range(len(characters)), self.parts), last_ends)
        for character, mixture in zip(characters, mixtures(starts), strict=True):
            character.start(mixture)

    def _choose_shapes(self, characters: list[Tracer], memory: Memory) -> None:
        active, state = list(range(len(characters))), None
        while active:
            moments = floats([characters[row].pen() for row in active], self.parts)
            pen = Pen(rows(active, self.parts), *moments.unbind(1))
            prediction, state = self.parts.stroke.step(memory, pen, state)
            attention = prediction.attention.double().numpy().reshape(-1, COARSE, COARSE)
            end_logits, moving = prediction.end_logit.tolist(), []
            for index, mixture in enumerate(mixtures(prediction.offset)):
                character = characters[active[index]]
                if not character.end(Bernoulli(end_logits[index]), attention[index]):
                    character.offset(mixture, attention[index])
                    moving.append(index)
            active, state = [active[index] for index in moving], state[:, :, moving]

    def _choose_to_go_on(self, characters: list[Tracer], memory: Memory) -> list[int]:
        logits = self.parts.termination(memory.summary).tolist()
        return [row for row, character in enumerate(characters) if not character.stop(Bernoulli(logits[row]))]


class GNSPrior(GenerateType):
    """A `CanvasPrior`."""

    def __init__(self, networks: Networks) -> None:
        super().__init__(networks.eval())
        self.networks = networks
        self._layers = Layers(networks)

    def score(self, types: Sequence[Type]) -> Floats:
        parts = (types[first : first + CHUNK] for first in range(0, len(types), CHUNK))
        return np.array([each for part in parts for each in CanvasScorer(self).score(part)])

    def look(self, canvases: Floats, finished: int = 0) -> FastCanvases:
        return FastCanvases(self._layers, canvases, finished)
