import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.ndimage import label

from gns_studio.core.render import bitmap
from gns_studio.errors import InputError
from gns_studio.inference.agreement import Outline
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.snap import covering, snap
from tests.support import BAR, CROSS, LOLLIPOP, TEE, line, ring


def degrees(paths):
    return sorted(np.bincount(skeleton_graph(bitmap(paths)).origins))


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (BAR, [1, 1]),
        (TEE, [1, 1, 1, 3]),
        (CROSS, [1, 1, 1, 1, 4]),
        ([line(25, 25, 80, 78), line(80, 25, 25, 78)], [1, 1, 1, 1, 4]),
        ([line(30, 20, 30, 80, 75, 80)], [1, 1, 2]),
        ([line(52, 52), line(20, 20, 20, 80)], [1, 1, 1, 1]),
    ],
)
def test_nodes_are_ends_junctions_and_corners(paths, expected):
    assert degrees(paths) == expected


def test_a_bare_loop_can_be_started_all_round():
    found = degrees([ring()])
    assert set(found) == {2} and len(found) >= 12


def test_a_pinhole_is_not_a_loop():
    image = bitmap(BAR)
    image[50, 52] = False
    assert len(skeleton_graph(image).edges) == 1


@given(st.integers(0, 10**6))
def test_every_blot_gets_an_edge_and_edges_meet_at_their_nodes(seed):
    rng, image = np.random.default_rng(seed), np.zeros((105, 105), dtype=bool)
    for x, y, width, height in np.column_stack([rng.integers(0, 104, (9, 2)), rng.integers(1, 14, (9, 2))]):
        image[y : y + height, x : x + width] = True
    graph = skeleton_graph(image)
    blots, count = label(image, np.ones((3, 3)))
    x, y = np.concatenate(graph.edges).round().astype(int).T
    assert set(blots[y, x]) - {0} == set(range(1, count + 1))
    for node in set(graph.origins):
        starts = [graph.arc(arc)[0] for arc in np.flatnonzero(graph.origins == node)]
        assert np.ptp(starts, axis=0).max() < 1e-9


@pytest.mark.parametrize("paths", [TEE, CROSS, LOLLIPOP, [line(22, 24, 82, 24, 52, 24, 52, 84)]])
def test_strokes_snap_to_walks_that_follow_them(paths):
    graph = skeleton_graph(bitmap(paths))
    followed = [graph.path(walk) for walk in snap(graph, tuple(paths))]
    assert Outline.of(followed[-1:]).same_program(Outline.of(paths[-1:]))


def test_a_path_far_from_the_ink_snaps_to_nothing():
    assert snap(skeleton_graph(bitmap(BAR)), (line(5, 5, 5, 90),)) == [()]


def test_a_dense_mesh_is_refused_with_the_limit():
    mesh = [path for at in range(5, 101, 7) for path in (line(at, 3, at, 101), line(3, at, 101, at))]
    with pytest.raises(InputError, match="limit is 200"):
        skeleton_graph(bitmap(mesh))


@pytest.mark.parametrize(("reach", "strokes"), [(9, 1), (30, 2)])
def test_a_spike_that_no_path_follows_is_no_stroke_of_its_own(reach, strokes):
    graph = skeleton_graph(bitmap([bar := line(20, 50, 84, 50), line(52, 50, 52, 50 + reach)]))
    program = covering(graph, snap(graph, [bar]))
    assert len(program) == strokes and {arc // 2 for walk in program for arc in walk} == {0, 1, 2}
    assert all((graph.origins[list(walk[1:])] == graph.origins[np.array(walk[:-1], int) ^ 1]).all() for walk in program)
