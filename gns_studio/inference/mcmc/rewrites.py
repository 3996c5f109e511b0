"""The local changes to a covering of the skeleton graph. Order and direction play no part here.

Each function lists every change of its kind, as the walks taken out and the walks put in.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import TypeAlias

from gns_studio.inference.graph import Walk, reverse

Covering: TypeAlias = tuple[Walk, ...]
"""Sorted walks, each in the lesser of its two directions."""
Rewrite: TypeAlias = tuple[Sequence[Walk], Sequence[Walk]]
Origins: TypeAlias = Sequence[int]
"""The node that each arc leaves."""


@lru_cache(maxsize=2**12)
def undirected(walk: Walk) -> Walk:
    return min(walk, reverse(walk))


def covering_of(walks: Iterable[Walk]) -> Covering:
    return tuple(sorted(map(undirected, walks)))


def rewritten(covering: Covering, rewrite: Rewrite) -> Covering:
    removed, added = rewrite
    kept = [walk for walk in covering if walk not in removed]
    return tuple(sorted(kept + [undirected(walk) for walk in added if walk]))


def splits(covering: Covering, origins: Origins) -> Iterator[Rewrite]:
    for walk in covering:
        for cut in range(1, len(walk)):
            yield [walk], [walk[:cut], walk[cut:]]


def merges(covering: Covering, origins: Origins) -> Iterator[Rewrite]:
    for leaving in _leaving(covering, origins).values():
        for (first, one_way), (second, other_way) in combinations(leaving, 2):
            if first != second:
                yield [first, second], [reverse(one_way) + other_way]


def reconnections(covering: Covering, origins: Origins) -> Iterator[Rewrite]:
    """Where two walks meet they swap tails. Where a walk meets itself, it goes round the other way."""
    visits = defaultdict(list)
    for walk in covering:
        for cut, node in enumerate([*(origins[arc] for arc in walk), origins[walk[-1] ^ 1]]):
            visits[node].append((walk, cut))
    for meeting in visits.values():
        for (first, i), (second, j) in combinations(meeting, 2):
            if first == second:
                yield [first], [first[:i] + reverse(first[i:j]) + first[j:]]
                continue
            for head, tail in ((second[:j], second[j:]), (reverse(second[j:]), reverse(second[:j]))):
                swapped = [first[:i] + tail, head + first[i:]]
                if all(swapped):
                    yield [first, second], swapped


def added_retraces(covering: Covering, origins: Origins) -> Iterator[Rewrite]:
    """A walk goes on along an edge that is inked once, and there it ends or joins another."""
    leaving = _leaving(covering, origins)
    for edge in (edge for edge, passes in _passes(covering).items() if passes == 1):
        near, far = ([((), ()), *leaving[origins[arc]]] for arc in (2 * edge, 2 * edge + 1))
        for (first, before), (second, after) in product(near, far):
            if first != second:
                yield [first, second], [(*reverse(before), 2 * edge, *after)]


def dropped_retraces(covering: Covering, origins: Origins) -> Iterator[Rewrite]:
    passes = _passes(covering)
    for walk in covering:
        for index, arc in enumerate(walk):
            if passes[arc // 2] == 2:
                yield [walk], [walk[:index], walk[index + 1 :]]


def loop_starts(covering: Covering, origins: Origins) -> Iterator[Rewrite]:
    for walk in covering:
        if origins[walk[0]] == origins[walk[-1] ^ 1]:
            for cut in range(1, len(walk)):
                yield [walk], [walk[cut:] + walk[:cut]]


def _passes(covering: Covering) -> Counter[int]:
    return Counter(arc // 2 for walk in covering for arc in walk)


def _leaving(covering: Covering, origins: Origins) -> defaultdict[int, list[tuple[Walk, Walk]]]:
    """For each node, the walks that have an end there, each as listed and as it leaves that node."""
    leaving = defaultdict(list)
    for walk in covering:
        for directed in (walk, reverse(walk)):
            leaving[origins[directed[0]]].append((walk, directed))
    return leaving
