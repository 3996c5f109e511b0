"""The prior of a model of characters. It scores without torch, which loads when it is first asked to sample."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gns_studio.core.geometry import FRAME, Floats, Frame
from gns_studio.domains.characters.architecture import CHUNK, Architecture
from gns_studio.domains.characters.fast_scoring import CanvasScorer, Layers
from gns_studio.errors import InputError
from gns_studio.model.prior import Trace, Type, Value
from gns_studio.model.tensor_file import Tensors, from_torch, loaded, typed

if TYPE_CHECKING:
    from gns_studio.domains.characters.like import Like
    from gns_studio.domains.characters.networks import Networks


class GNSPrior:
    """A `ModelPrior`."""

    domain = "characters"

    def __init__(self, sizes: Architecture, tensors: Tensors) -> None:
        # Half is enough, but weights that were released in single precision must stay whole.
        self.sizes, self.tensors = sizes, typed(tensors, np.float16 if sizes.turning else np.float32)

    @classmethod
    def of(cls, networks: "Networks") -> "GNSPrior":
        return cls(networks.sizes, from_torch(networks.state_dict()))

    @cached_property
    def layers(self) -> Layers:
        return Layers(self.sizes, typed(self.tensors, np.float32))

    @cached_property
    def networks(self) -> Any:
        from gns_studio.domains.characters.networks import Networks
        from gns_studio.domains.characters.style import StyleNetworks

        return loaded(partial(Networks if self.sizes.style is None else StyleNetworks, self.sizes), self.tensors).eval()

    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        from gns_studio.domains.characters.program import Characters

        return Characters(self.networks).sample(rngs, temperature, given)

    def score(self, types: Sequence[Type]) -> Floats:
        parts = (types[first : first + CHUNK] for first in range(0, len(types), CHUNK))
        return np.array([each for part in parts for each in self.scorer()(part)])

    def scorer(self) -> Callable[[Sequence[Type]], list[float]]:
        return CanvasScorer(self.layers).score

    def conditioned(self, examples: object) -> "Like":
        from gns_studio.domains.characters.like import Like, check_examples
        from gns_studio.domains.characters.program import StyledPrior

        if not (isinstance(examples, list | tuple) and all(isinstance(each, list | tuple) for each in examples)):
            raise InputError("A prior of characters has no categories, and takes examples. The model doodles has.")
        if self.sizes.style is None:
            raise InputError("These weights cannot follow examples. `gns-studio fit alphabets` teaches them to.")
        check_examples(len(examples))
        return Like(StyledPrior(self.networks, examples), examples)


def build_prior(tensors: Tensors, architecture: dict[str, Any], frame: Frame) -> GNSPrior:
    if frame != FRAME:
        raise ValueError("the networks of characters are laid out for Omniglot's frame")
    return GNSPrior(Architecture(**architecture), tensors)
