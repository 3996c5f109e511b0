"""The proposal on one skeleton: a distribution q over its programs, to score, sample and search."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from gns_studio.core.geometry import Bitmap, Floats, Ints
from gns_studio.inference import policy_kernels as kernels
from gns_studio.inference.graph import Graph, Walk, Walks
from gns_studio.inference.policy_kernels import UP, Decoder, Sheet
from gns_studio.inference.survey import Survey, survey
from gns_studio.model.arc_roles import MEMBERS, roles_of
from gns_studio.model.tensor_file import Tensors, under

_NONE = np.zeros(0)
_REMEMBERED = 2**14
"""States. Programs share most of theirs."""


def actions_of(program: Iterable[Walk]) -> Ints:
    """Each walk's arcs, and then a lift."""
    return np.array([action for walk in program for action in (*walk, UP)], np.int64)


def walks_in(actions: Ints) -> Walks:
    return tuple([tuple(arcs) for is_lift, arcs in groupby(actions.tolist(), UP.__eq__) if not is_lift])


def sheet_of(surveyed: Survey) -> Sheet:
    return Sheet(surveyed.origins, surveyed.pieces, surveyed.layout())


class _Score(NamedTuple):
    noisy: float
    log_prob: float


class Policy:
    """It inks each edge once or twice. It may hide a walk under others, which the posterior then gives no weight."""

    def __init__(self, proposal: Tensors, graph: Graph, image: Bitmap) -> None:
        surveyed = survey(graph, image)
        members = [under(f"members.{index}", proposal) for index in range(MEMBERS)]
        arcs, pairs = surveyed.arcs(), surveyed.pairs()
        decoder = Decoder(
            roles=np.concatenate([roles_of(each, arcs, pairs) for each in members], -1),
            option=np.concatenate([each["option.weight"] for each in members]).T.copy(),
            hidden=np.concatenate([each["hidden.weight"].T for each in members]).copy(),
            bias=np.stack([each["hidden.bias"] for each in members]),
            output=np.concatenate([each["output.weight"] for each in members]) / MEMBERS,
            hashes=np.zeros(_REMEMBERED, np.int64),
            logits=np.empty((_REMEMBERED, len(graph.origins) + 1), np.float32),
        )
        self._graph, self._sheet = graph, sheet_of(surveyed)
        self._follow = partial(kernels.follow, self._sheet, decoder)
        self._advance = partial(kernels.advance, self._sheet, decoder)

    def log_probs(self, program: Walks, power: float = 1.0) -> Floats:
        """Of each of its actions, given those before. A `power` under 1 evens out each choice."""
        return self._follow(actions_of(program), _NONE, power)[1]

    def grow(self, opening: Ints, rng: np.random.Generator, power: float = 1.0) -> tuple[Walks, Floats]:
        """A program that opens with these actions, and its `log_probs`."""
        taken, log_probs = self._follow(opening, rng.random(2 * len(self._graph.origins)), power)
        return walks_in(taken), log_probs

    def likeliest(self, count: int) -> list[Walks]:
        """By beam search, best first."""
        return [program for program, _ in self._beam(count, -np.inf, None, 1.0)]

    def sample(self, count: int, least: float, rng: np.random.Generator, power: float = 1.0) -> dict[Walks, float]:
        """Up to `count` different programs, each with the log of its chance of being among them.

        They are drawn without replacement by stochastic beam search (Kool, van Hoof & Welling, 2019): each program's
        log probability gets Gumbel noise, and the highest are kept, if they are above that of `least`.
        """
        found = self._beam(count + 1, math.log(least), rng, power)
        threshold = found.pop()[1].noisy if len(found) > count else math.log(least)
        return {program: math.log(-math.expm1(-math.exp(own.log_prob - threshold))) for program, own in found}

    def _beam(
        self, count: int, floor: float, rng: np.random.Generator | None, power: float
    ) -> list[tuple[Walks, _Score]]:
        states, paths = kernels.blank(self._sheet)[None], np.zeros((1, 0), np.int64)
        log_probs, noisy = np.zeros(1), np.zeros(1) if rng is None else rng.gumbel(size=1)
        found: list[tuple[_Score, Ints]] = []
        while len(states):
            table = log_probs[:, None] + self._advance(states, power)
            ranks = table if rng is None else _gumbels(table, noisy, rng)
            rows, columns = _best(ranks, count, found[-1][0].noisy if len(found) == count else floor)
            log_probs, noisy, states = table[rows, columns], ranks[rows, columns], states[rows]
            actions = np.where(columns < table.shape[1] - 1, columns, UP)[:, None]
            paths, done = np.hstack([paths[rows], actions]), kernels.acted(states, actions) > 0
            found += zip(map(_Score, noisy[done], log_probs[done]), paths[done], strict=True)
            found = sorted(found, key=itemgetter(0), reverse=True)[:count]
            states, paths, log_probs, noisy = states[~done], paths[~done], log_probs[~done], noisy[~done]
        return [(walks_in(path), score) for score, path in found]

    def orders(self, parts: Sequence[Walk], count: int) -> list[Walks]:
        """Likely orders and directions of these walks, by beam search over where each stroke starts."""
        directed = [each for walk in parts for each in (walk, self._graph.reverse(walk))]
        padded = np.full((len(directed), max(map(len, parts)) + 1), UP - 1)
        for row, walk in zip(padded, directed, strict=True):
            row[: len(walk) + 1] = (*walk, UP)
        free = np.array([[index % 2 == 0 or walk != directed[index - 1] for index, walk in enumerate(directed)]])
        states, scores, paths = kernels.blank(self._sheet)[None], np.zeros(1), np.zeros((1, 0), np.int64)
        for _ in parts:
            table = np.where(free, scores[:, None] + self._advance(states, 1.0)[:, padded[:, 0]], -np.inf)
            rows, chosen = _best(table, count, -np.inf)
            scores, states, paths = table[rows, chosen], states[rows], np.column_stack([paths[rows], chosen])
            free = free[rows] & (np.arange(len(directed)) // 2 != chosen[:, None] // 2)
            kernels.acted(states, padded[chosen])
        return [tuple([directed[index] for index in path]) for path in paths.tolist()]


def _gumbels(log_probs: Floats, highest: Floats, rng: np.random.Generator) -> Floats:
    """Each with Gumbel noise, given the `highest` that results in each row."""
    with np.errstate(over="ignore"):
        waits = np.exp(-log_probs - rng.gumbel(size=log_probs.shape))
    return -np.log(np.exp(-highest)[:, None] + (waits - waits.min(1, keepdims=True)))


def _best(table: Floats, count: int, floor: float) -> tuple[Ints, Ints]:
    """The rows and columns of its highest cells above `floor`."""
    (cells,) = (table.ravel() > floor).nonzero()
    return np.divmod(cells[np.argsort(-table.ravel()[cells], kind="stable")[:count]], table.shape[1])
