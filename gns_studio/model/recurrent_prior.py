"""GenerateType for the H-LSTM and the Baseline."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gns_studio.ink.geometry import Floats
from gns_studio.model.canvas import PEN_AT_REST
from gns_studio.model.distributions import Bernoulli
from gns_studio.model.prior import Trace, Type, Value
from gns_studio.model.recurrent import RecurrentNetworks
from gns_studio.model.scoring import floats, in_chunks, mixtures
from gns_studio.model.tracer import Tracer


class RecurrentPrior:
    """A `ScoringPrior`."""

    def __init__(self, networks: RecurrentNetworks) -> None:
        self.networks = networks.eval()

    @torch.inference_mode()
    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        characters = [Tracer(rng, temperature, given) for rng in rngs]
        unfinished, state = characters, self.networks.blank(len(characters))
        while unfinished:
            self._choose_starts(unfinished, state)
            state = self.networks.lift(self._choose_shapes(unfinished, state), self._pens(unfinished))
            logits = self.networks.stop_logit(self.networks.history(state)).tolist()
            going_on = [row for row, each in enumerate(unfinished) if not each.stop(Bernoulli(logits[row]))]
            unfinished, state = [unfinished[row] for row in going_on], state[going_on]
        return [character.trace() for character in characters]

    def score(self, types: Sequence[Type]) -> Floats:
        return in_chunks(self.networks.log_priors, types)

    def _pens(self, characters: list[Tracer]) -> Tensor:
        return floats([character.pen() for character in characters], self.networks).transpose(0, 1)

    def _choose_starts(self, characters: list[Tracer], state: Tensor) -> None:
        ends = [each.strokes[-1].controls[[0, -1]] if each.strokes else [PEN_AT_REST] * 2 for each in characters]
        starts = self.networks.start(self.networks.history(state), *floats(ends, self.networks).unbind(1))
        for character, mixture in zip(characters, mixtures(starts), strict=True):
            character.start(mixture)

    def _choose_shapes(self, characters: list[Tracer], state: Tensor) -> Tensor:
        active, state = list(range(len(characters))), state.clone()
        while active:
            step = self.networks.step(state[active], self._pens([characters[row] for row in active]))
            state[active], moving = step.state, []
            for row, logit, mixture in zip(active, step.end_logit.tolist(), mixtures(step.offset), strict=True):
                if not characters[row].end(Bernoulli(logit)):
                    characters[row].offset(mixture)
                    moving.append(row)
            active = moving
        return state
