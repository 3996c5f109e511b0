from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from gns_studio.inference.graph import Graph, reverse
from gns_studio.inference.odds import RETRACE, entries
from gns_studio.inference.walks import expected_entries, segmentations

GRAPHS = {"corner": [0, 1, 1, 2], "tee": [0, 1, 0, 2, 0, 3], "loop with a tail": [0, 0, 0, 1]}


def graph_and_table(name):
    origins = np.array(GRAPHS[name])
    table = np.random.default_rng(1).normal(size=(len(origins), len(origins) + 2))
    return Graph((np.array([[0, 0], [0, 20.0]]),) * (len(origins) // 2), origins), table


def uses(walks):
    return Counter(arc // 2 for walk in walks for arc in walk)


def every_covering(origins):
    walks, frontier = set(), [(arc,) for arc in range(len(origins))]
    while frontier:
        walks |= {min(walk, reverse(walk)) for walk in frontier}
        longer = [(*walk, int(arc)) for walk in frontier for arc in np.flatnonzero(origins == origins[walk[-1] ^ 1])]
        frontier = [walk for walk in longer if max(uses([walk]).values()) <= 2]
    coverings, frontier = [], [()]
    while frontier:
        longer = [(*some, walk) for some in frontier for walk in walks if not some or walk >= some[-1]]
        frontier = [some for some in longer if max(uses(some).values()) <= 2]
        coverings += [some for some in frontier if len(uses(some)) == len(origins) // 2]
    return coverings


def hides_a_walk(walks):
    return any(len(uses(walks[:index] + walks[index + 1 :])) == len(uses(walks)) for index in range(len(walks)))


@pytest.mark.parametrize("name", GRAPHS)
def test_the_search_finds_the_best_coverings_that_enumeration_does(name):
    graph, table = graph_and_table(name)
    table[:, RETRACE] -= 1  # As in handwriting, most edges are drawn once.
    found = segmentations(graph, table, 5, np.random.default_rng(0))
    visible = [walks for walks in every_covering(graph.origins) if not hides_a_walk(walks)]
    best = sorted((table[entries(walks)].sum() for walks in visible), reverse=True)
    np.testing.assert_allclose([each.log_odds for each in found], best[:5])
    for each in found:
        assert each.walks in visible
        assert all(graph.origins[a ^ 1] == graph.origins[b] for walk in each.walks for a, b in pairwise(walk))


def ways_to_number_the_passes(walks):
    """Either pass over a retraced edge may take its second slot, less the swaps that change nothing."""
    ways = 2.0 ** sum(count - 1 for count in uses(walks).values())
    twins = sum(first == second for first, second in pairwise(walks))
    return ways / 2 ** (twins + sum(walk == reverse(walk) for walk in walks))


@pytest.mark.parametrize("name", GRAPHS)
def test_sampled_coverings_match_enumeration(name):
    graph, table = graph_and_table(name)
    expected, total = np.zeros_like(table), 0.0
    for walks in every_covering(graph.origins):
        weight = np.exp(table[entries(walks)].sum()) * ways_to_number_the_passes(walks)
        np.add.at(expected, entries(walks), weight)
        total += weight
    sampled = expected_entries(graph.origins, table, 40_000, np.random.default_rng(0))
    np.testing.assert_allclose(sampled, expected / total, atol=0.03)
