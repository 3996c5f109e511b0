"""Search for sets of walks that cover a graph, by the junction odds.

Each edge can be travelled twice, so each arc has two slots: `arc` and `arc + arcs`. A covering says, for each
slot, which slot at the same node the pen passes to, or that the pen lifts there, or that the slot is unused.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gns_studio.inference.agreement import SHORTEST
from gns_studio.inference.graph import Graph, Walk, reverse
from gns_studio.inference.odds import LIFT, RETRACE, entries
from gns_studio.ink.compiled import kernel
from gns_studio.ink.geometry import Floats, Ints, length

_FREE, _UNUSED = -1, -2
_RETRACE_SHARE = 0.3
"""The share of moves that add or drop a retrace; the others reconnect slots."""
_HOT, _COLD = 2.5, 0.5
_ANNEALS, _SWEEPS = 60, 60
_MOST_READ = 30
"""Coverings read for each one that is asked for. Many turn out to be the same, and reading is slow."""


@dataclass(frozen=True)
class Segmentation:
    """Walks that cover every edge once or twice, in no particular order or direction."""

    walks: tuple[Walk, ...]
    log_odds: float


def segmentations(
    graph: Graph, table: Floats, count: int, rng: np.random.Generator, anneals: int = _ANNEALS
) -> list[Segmentation]:
    """Up to `count` different coverings with the highest odds that repeated annealing finds, best first.

    Of coverings that differ only in walks too short to count in a comparison, only the best is given.
    """
    # A large graph needs slower cooling, and gets fewer runs for the same work.
    anneals = int(np.clip(anneals * 30 / len(table), 4, anneals))
    schedule = np.tile(np.geomspace(_HOT, _COLD, _SWEEPS), anneals)
    coverings, log_odds = _wander(table, graph.origins, _apart(len(table)), schedule, rng)
    visits = {coverings[index].tobytes(): index for index in np.argsort(-log_odds, kind="stable")}
    edge_lengths = [length(edge) for edge in graph.edges]
    best: dict[tuple[Walk, ...], Segmentation] = {}
    for index in islice(visits.values(), _MOST_READ * count):
        if len(best) >= count and sum(each.log_odds > log_odds[index] for each in best.values()) >= count:
            break
        walks = tuple(without_hidden(_walks(coverings[index].tolist())))
        found = Segmentation(walks, float(table[entries(walks)].sum()))
        long = tuple(walk for walk in walks if sum(edge_lengths[arc // 2] for arc in walk) >= SHORTEST)
        if long not in best or found.log_odds > best[long].log_odds:
            best[long] = found
    return sorted(best.values(), key=lambda each: -each.log_odds)[:count]


def expected_entries(origins: Ints, table: Floats, sweeps: int, rng: np.random.Generator) -> Floats:
    """How often each entry of the table is used, on average, by coverings drawn with its odds."""
    arcs, burn_in = len(table), sweeps // 2
    schedule = np.concatenate([np.geomspace(_HOT, 1, burn_in), np.ones(sweeps)])
    coverings = _wander(table, origins, _apart(arcs), schedule, rng)[0][burn_in:]
    used = coverings != _UNUSED
    columns = np.where(coverings == _FREE, table.shape[1] + LIFT, coverings % arcs)
    cells = (np.arange(2 * arcs) % arcs * table.shape[1] + columns)[used]
    counts = np.bincount(cells, minlength=table.size).reshape(table.shape)
    counts[:, RETRACE] = used[:, arcs:].sum(0)
    return counts / sweeps


def _apart(arcs: int) -> Ints:
    """The covering in which each edge is a stroke."""
    return np.repeat(np.array([_FREE, _UNUSED], dtype=np.int64), arcs)


def _walks(covering: list[int]) -> tuple[Walk, ...]:
    """Follow the pen from each lift. Each walk is met from both ends, and kept from the lesser."""
    arcs, walks = len(covering) // 2, []
    for first in (slot for slot, partner in enumerate(covering) if partner == _FREE):
        slots = [first]
        while covering[slots[-1] ^ 1] != _FREE:
            slots.append(covering[slots[-1] ^ 1])
        if first < slots[-1] ^ 1:
            walk = tuple(slot % arcs for slot in slots)
            walks.append(min(walk, reverse(walk)))
    return tuple(sorted(walks))


def without_hidden(walks: Sequence[Walk]) -> list[Walk]:
    """Drop walks that lie wholly under others: nothing in the image speaks for them, and no one could see them."""
    passes = Counter(edge for walk in walks for edge in {arc // 2 for arc in walk})
    kept = list(walks)
    for walk in sorted(walks, key=len):
        edges = {arc // 2 for arc in walk}
        if all(passes[edge] > 1 for edge in edges):
            passes.subtract(edges)
            kept.remove(walk)
    return kept


@kernel
def _wander(
    table: Floats, origins: Ints, covering: Ints, temperatures: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Metropolis-Hastings over coverings: the covering and its log odds after a sweep at each temperature."""
    arcs, slots = len(origins), len(covering)
    nearby, nearby_count = np.empty((arcs, slots), dtype=np.int64), np.zeros(arcs, dtype=np.int64)
    for arc in range(arcs):
        for slot in range(slots):
            if origins[slot % arcs] == origins[arc]:
                nearby[arc, nearby_count[arc]] = slot
                nearby_count[arc] += 1

    coverings, log_odds = np.empty((len(temperatures), slots), dtype=np.int64), np.empty(len(temperatures))
    proposal, touched = covering.copy(), np.empty(4, dtype=np.int64)
    total = 0.0
    for slot in range(slots):
        total += _entry(table, covering, slot)
    for sweep in range(len(temperatures)):
        for _ in range(4 * slots):
            slot = int(rng.random() * slots)
            arc = slot % arcs
            other = nearby[arc, int(rng.random() * nearby_count[arc])]
            log_hastings = 0.0
            if rng.random() < _RETRACE_SHARE:
                far = nearby[arc ^ 1, int(rng.random() * nearby_count[arc ^ 1])]
                added = _toggle_retrace(proposal, arc + arcs, other, far, touched)
                log_hastings = added * math.log(nearby_count[arc] * nearby_count[arc ^ 1])
            else:
                _reconnect(proposal, slot, other, touched)
            gain = _gain(table, covering, proposal, touched)
            # Most proposals change nothing, and are not worth a random number.
            accept = gain != 0 and rng.random() < math.exp(min(gain / temperatures[sweep] + log_hastings, 0.0))
            if accept and not _closes_a_ring(proposal, touched):
                total += gain
                _copy_slots(proposal, covering, touched)
            else:
                _copy_slots(covering, proposal, touched)
        for slot in range(slots):
            coverings[sweep, slot] = covering[slot]
        log_odds[sweep] = total
    return coverings, log_odds


@kernel
def _reconnect(covering: Ints, slot: int, other: int, touched: Ints) -> None:
    """Part two slots that are joined; otherwise join them, and their old partners to each other."""
    mine, theirs = covering[slot], covering[other]
    touched[0], touched[1], touched[2], touched[3] = slot, other, mine, theirs
    if slot == other or _UNUSED in (mine, theirs):
        return
    if mine == other:
        covering[slot] = covering[other] = _FREE
        return
    covering[slot], covering[other] = other, slot
    if mine != _FREE:
        covering[mine] = theirs
    if theirs != _FREE:
        covering[theirs] = mine


@kernel
def _toggle_retrace(covering: Ints, slot: int, near: int, far: int, touched: Ints) -> int:
    """Drop an edge's second pass (-1), or add it (1) with its ends joined to the lifts `near` and `far`.

    An end that is asked to join itself stays a lift.
    """
    dropping = covering[slot] != _UNUSED
    if dropping:
        near, far = covering[slot], covering[slot ^ 1]
    touched[0], touched[1], touched[2], touched[3] = slot, slot ^ 1, near, far
    ends = ((slot, near), (slot ^ 1, far))
    if dropping:
        for end, partner in ends:
            covering[end] = _UNUSED
            if partner != _FREE:
                covering[partner] = _FREE
        return -1
    for end, partner in ends:
        if near == far or (partner != end and covering[partner] != _FREE):
            return 0
    for end, partner in ends:
        covering[partner] = end
        covering[end] = _FREE if partner == end else partner
    return 1


@kernel
def _entry(table: Floats, covering: Ints, slot: int) -> float:
    arcs, partner = len(table), covering[slot]
    if partner == _UNUSED:
        return 0.0
    retrace = table[slot - arcs, RETRACE] if slot >= arcs else 0.0
    return retrace + table[slot % arcs, LIFT if partner == _FREE else partner % arcs]


@kernel
def _gain(table: Floats, before: Ints, after: Ints, touched: Ints) -> float:
    gain = 0.0
    for index in range(len(touched)):
        slot, counted = touched[index], False
        for earlier in range(index):
            counted |= touched[earlier] == slot
        if slot >= 0 and not counted and before[slot] != after[slot]:
            gain += _entry(table, after, slot) - _entry(table, before, slot)
    return gain


@kernel
def _closes_a_ring(covering: Ints, touched: Ints) -> bool:
    """A ring has no place for the pen to start, so it is no walk."""
    for first in touched:
        slot = covering[first ^ 1] if first >= 0 else _FREE
        while slot >= 0:
            if slot == first:
                return True
            slot = covering[slot ^ 1]
    return False


@kernel
def _copy_slots(source: Ints, target: Ints, touched: Ints) -> None:
    for slot in touched:
        if slot >= 0:
            target[slot] = source[slot]
