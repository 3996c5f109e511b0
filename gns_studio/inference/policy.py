"""The proposal on one skeleton: a distribution q over its programs, to score, sample and search."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
import torch

from gns_studio.inference import policy_kernels as kernels
from gns_studio.inference.graph import Graph, Walk, Walks
from gns_studio.inference.policy_kernels import UP, Decoder, Sheet
from gns_studio.inference.survey import Survey, survey
from gns_studio.ink.geometry import Bitmap, Floats, Ints
from gns_studio.model.proposal import Proposal

_NONE = np.zeros(0)


def actions_of(program: Iterable[Walk]) -> Ints:
    """Each walk's arcs, and then a lift."""
    return np.array([action for walk in program for action in (*walk, UP)], np.int64)


def walks_in(actions: Ints) -> Walks:
    return tuple([tuple(arcs) for is_lift, arcs in groupby(actions.tolist(), UP.__eq__) if not is_lift])


def sheet_of(surveyed: Survey) -> Sheet:
    return Sheet(surveyed.origins, surveyed.pieces, surveyed.layout())


class Policy:
    """It inks each edge once or twice. It may hide a walk under others, which the posterior then gives no weight."""

    @torch.inference_mode()
    def __init__(self, network: Proposal, graph: Graph, image: Bitmap) -> None:
        surveyed = survey(graph, image)
        arcs, pairs = (torch.from_numpy(each)[None] for each in (surveyed.arcs(), surveyed.pairs()))
        (roles,) = network.encode(arcs, pairs, torch.ones(arcs.shape[:2], dtype=torch.bool))
        weights = (
            roles,
            network.option.weight.T,
            network.hidden.weight.T,
            network.hidden.bias,
            network.output.weight[0],
        )
        self._graph, self._sheet = graph, sheet_of(surveyed)
        self._decoder = Decoder(*(each.detach().contiguous().numpy() for each in weights))

    def log_probs(self, program: Walks, power: float = 1.0) -> Floats:
        """Of each of its actions, given those before. A `power` under 1 evens out each choice."""
        return kernels.follow(self._sheet, self._decoder, actions_of(program), _NONE, power)[1]

    def grow(self, opening: Ints, rng: np.random.Generator, power: float = 1.0) -> tuple[Walks, Floats]:
        """A program that opens with these actions, and its `log_probs`."""
        taken, log_probs = kernels.follow(
            self._sheet, self._decoder, opening, rng.random(2 * len(self._graph.origins)), power
        )
        return walks_in(taken), log_probs

    def likeliest(self, count: int) -> list[Walks]:
        """By beam search, best first."""
        states, scores, paths = kernels.blank(self._sheet)[None], np.zeros(1), np.zeros((1, 0), np.int64)
        found: list[tuple[float, Ints]] = []
        while len(states):
            table = scores[:, None] + kernels.advance(self._sheet, self._decoder, states)
            rows, actions = _best(table, count, found[-1][0] if len(found) == count else -np.inf)
            scores, states, actions = (
                table[rows, actions],
                states[rows],
                np.where(actions < table.shape[1] - 1, actions, UP),
            )
            paths, done = np.column_stack([paths[rows], actions]), kernels.acted(states, actions[:, None].copy()) > 0
            found = sorted([*found, *zip(scores[done], paths[done], strict=True)], key=lambda each: -each[0])[:count]
            states, scores, paths = states[~done], scores[~done], paths[~done]
        return [walks_in(path) for _, path in found]

    def orders(self, parts: Sequence[Walk], count: int) -> list[Walks]:
        """Likely orders and directions of these walks, by beam search over where each stroke starts."""
        directed = [each for walk in parts for each in (walk, self._graph.reverse(walk))]
        padded = np.full((len(directed), max(map(len, parts)) + 1), UP - 1)
        for row, walk in zip(padded, directed, strict=True):
            row[: len(walk) + 1] = (*walk, UP)
        free = np.array([[index % 2 == 0 or walk != directed[index - 1] for index, walk in enumerate(directed)]])
        states, scores, paths = kernels.blank(self._sheet)[None], np.zeros(1), np.zeros((1, 0), np.int64)
        for _ in parts:
            table = np.where(
                free, scores[:, None] + kernels.advance(self._sheet, self._decoder, states)[:, padded[:, 0]], -np.inf
            )
            rows, chosen = _best(table, count, -np.inf)
            scores, states, paths = table[rows, chosen], states[rows], np.column_stack([paths[rows], chosen])
            free = free[rows] & (np.arange(len(directed)) // 2 != chosen[:, None] // 2)
            kernels.acted(states, padded[chosen])
        return [tuple([directed[index] for index in path]) for path in paths.tolist()]


def _best(table: Floats, count: int, floor: float) -> tuple[Ints, Ints]:
    """The rows and columns of its highest cells above `floor`."""
    (cells,) = (table.ravel() > floor).nonzero()
    return np.divmod(cells[np.argsort(-table.ravel()[cells], kind="stable")[:count]], table.shape[1])
