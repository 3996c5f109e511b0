"""Draw many concepts from a prior, replay one, or hand it the choices to begin with."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from gns_studio import settings
from gns_studio.core.geometry import Points
from gns_studio.core.parts import labels_of
from gns_studio.errors import InputError
from gns_studio.model.prior import MAX_STROKES, Choice, Prior, Trace, Type, Until, Value, given_in, replayed, values_of
from gns_studio.model.tracer import Steered
from gns_studio.settings import check_range

_CANDIDATES = 25
_BATCH = 25
"""Concepts sampled at once: about 50 ms of work."""


class WithStrokes:
    """A `Prior`: another one, given that a concept has so many strokes.

    Each is one of several candidates that were made to stop there, chosen by how likely the prior was to do so itself:
    sampling-importance-resampling (Rubin, 1987).
    """

    def __init__(self, prior: Prior, strokes: int) -> None:
        check_range("The number of strokes", strokes, 1, MAX_STROKES - 1)
        self._prior, self._strokes = prior, strokes
        self.candidates = _CANDIDATES * getattr(prior, "candidates", 1)

    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        steered = Steered(given)
        steered.strokes = self._strokes
        streams = [each for rng in rngs for each in rng.spawn(_CANDIDATES)]
        drawn = iter(self._prior.sample(streams, temperature, steered))
        return [self._chosen(list(islice(drawn, _CANDIDATES)), rng) for rng in rngs]

    def _chosen(self, traces: Sequence[Trace], rng: np.random.Generator) -> Trace:
        if not (traces := [trace for trace in traces if len(trace.strokes) == self._strokes]):
            raise InputError("What is given has too many strokes, or the prior does not pass `given` to its Tracer.")
        log_weights = list(map(_log_stopping, traces))
        return traces[int(np.argmax(log_weights + rng.gumbel(size=len(traces))))]


def _log_stopping(trace: Trace) -> float:
    """Of the choices that were made for it: each stop, and the end of its last named part."""
    last = [each for each in trace.choices[-2:] if each.name == "end of part"]
    return sum(each.log_prob for each in (*(each for each in trace.choices if each.name == "stop"), *last))


class Aimed:
    """A `Prior`: another one, for which the last value given is where a stroke's ink starts.

    A spline's first control point lies behind its ink, by a share of the offset that follows. So the stroke is drawn,
    and moved by that much, and the rest is drawn after it.
    """

    def __init__(self, prior: Prior) -> None:
        self._prior, self.candidates = prior, getattr(prior, "candidates", 1)

    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        return list(map(self._moved, self._prior.sample(rngs, temperature, given), rngs))

    def _moved(self, trace: Trace, rng: np.random.Generator) -> Trace:
        last = len(given_in(trace.choices)) - 1
        stroke = trace.strokes[owner := trace.owners[last]]
        values = branching(trace, int(np.searchsorted(trace.owners, owner, "right")) - 1)
        values[last] = 2 * stroke.controls[0] - stroke.curve[0]
        (moved,) = self._prior.sample([rng], trace.temperature, values)
        return replace(moved, choices=tuple(replace(each, given=n <= last) for n, each in enumerate(moved.choices)))


def traces_in_steps(
    prior: Prior, n: int, temperature: float, seed: int, given: Sequence[Value] = ()
) -> Generator[list[Trace], None, None]:
    """A batch at a time. Trace i depends on the seed and i, and not on `n`.

    Each opens with the `given` choices.
    """
    check_sampling(n, temperature, seed)
    for first in range(0, n, batch_size(prior)):
        yield batch_at(prior, temperature, seed, given, first)[: n - first]


def check_sampling(n: int, temperature: float, seed: int) -> None:
    check_range("n", n, 1, settings.MAX_CONCEPTS)
    check_range("The temperature", temperature, settings.MIN_TEMPERATURE, settings.MAX_TEMPERATURE)
    check_range("The seed", seed, 0, settings.MAX_SEED)


def batch_at(prior: Prior, temperature: float, seed: int, given: Sequence[Value], first: int) -> list[Trace]:
    # Futures get numbers of their own, or the future with a concept's index would repeat the start of its luck.
    salt = [len(given)] if given else []
    # Always a full batch: the networks round differently in a smaller one.
    rngs = [np.random.default_rng([seed, index, *salt]) for index in range(first, first + batch_size(prior))]
    return prior.sample(rngs, temperature, given)


def replay(prior: Prior, concept: Type) -> Trace:
    if len(concept) > MAX_STROKES:
        raise InputError(f"A concept can have at most {MAX_STROKES} strokes, and this one has {len(concept)}.")
    return replayed(prior, concept)


def branching(trace: Trace, step: int) -> list[Value]:
    """The choices to keep so that `step` and all after it are drawn again."""
    return [choice.value for choice in trace.choices[:step]]


def steering(trace: Trace, step: int, start: Points) -> list[Value]:
    """The choices that put the next stroke's start, or named part's place, at `start`. In the last, one is added."""
    steered = "place" if labels_of(trace.strokes) else "start"
    for index, choice in enumerate(trace.choices[step:], step):
        if choice.name == steered:
            return [*branching(trace, index), start]
    _check_room(len(trace.strokes))
    return [*branching(trace, len(trace.choices) - 1), False, Until(steered), start]


class Redrawing(list[Choice]):
    """A concept's choices, of which those that are not `given` are to be made again."""


def without(trace: Trace, part: int) -> Redrawing:
    """All but the strokes of one named part."""
    if not (labels := labels_of(trace.strokes)):
        raise InputError("Only a concept with named parts, such as a doodle, can have one of them drawn again.")
    check_range("The part", part, 0, labels[-1].part)
    free = (labels[owner].part == part for owner in trace.owners)
    strokes = ("start", "offset", "end of stroke", "end of part")
    choices = zip(trace.choices, free, strict=True)
    return Redrawing(replace(each, given=not (own and each.name in strokes)) for each, own in choices)


def finishing(prior: Prior, concept: Type) -> list[Value]:
    """The choices that draw an unfinished concept, and then go on."""
    _check_room(len(concept))
    return getattr(prior, "values_of", values_of)(concept, stop=False)


def batch_size(prior: Prior) -> int:
    """A prior that draws several `candidates` for each concept takes fewer concepts at once."""
    return max(_BATCH // getattr(prior, "candidates", 1), 1)


def _check_room(strokes: int) -> None:
    if strokes >= MAX_STROKES:
        raise InputError(f"A concept can have at most {MAX_STROKES} strokes, so no more can be added to this one.")
