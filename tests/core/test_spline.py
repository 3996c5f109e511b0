import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.interpolate import BSpline

from gns_studio.core.geometry import resample
from gns_studio.core.spline import MAX_CONTROLS, TOLERANCE, Stroke, minimal_spline
from gns_studio.core.spline_kernels import basis

seeds = st.integers(0, 10**6)


def scipy_basis(controls, samples):
    parameters = np.linspace(2, controls + 1, samples)
    bumps = [BSpline.basis_element(np.arange(i, i + 5), extrapolate=False)(parameters) for i in range(controls)]
    weights = np.nan_to_num(np.column_stack(bumps))
    return weights / weights.sum(1, keepdims=True)


@pytest.mark.parametrize("controls", [1, 2, 3, 7, 49])
def test_basis_is_the_uniform_cubic_with_rows_rescaled(controls):
    np.testing.assert_allclose(basis(controls, 61), scipy_basis(controls, 61), atol=1e-12)


@given(seeds, st.integers(1, 12))
def test_reversing_the_control_points_reverses_the_curve(seed, count):
    stroke = Stroke(np.random.default_rng(seed).uniform(0, 105, (count, 2)))
    np.testing.assert_allclose(stroke.reversed().curve, stroke.curve[::-1], atol=1e-9)


@given(seeds, st.integers(2, 7))
def test_minimal_spline_is_the_smallest_least_squares_fit_within_tolerance(seed, count):
    path = Stroke(np.random.default_rng(seed).uniform(10, 95, (count, 2))).curve
    points, found = resample(path), minimal_spline(path).controls

    def fit(controls):
        weights = scipy_basis(controls, len(points))
        solution = np.linalg.lstsq(weights, points)[0]
        return solution, ((weights @ solution - points) ** 2).sum(1).mean()

    np.testing.assert_allclose(found, fit(len(found))[0], atol=1e-6)
    assert fit(len(found))[1] < TOLERANCE
    assert all(fit(fewer)[1] >= TOLERANCE for fewer in range(1, len(found)))


@pytest.mark.parametrize("path", [[[5, 7]], [[5, 7], [5, 7]], [[4.6, 7], [5.4, 7]]])
def test_a_pen_that_hardly_moves_is_a_dot(path):
    np.testing.assert_allclose(minimal_spline(np.array(path, dtype=float)).curve, [[5, 7]], atol=0.41)


def test_a_scribble_stops_at_the_limit():
    scribble = np.random.default_rng(0).uniform(0, 105, (200, 2))
    assert len(minimal_spline(scribble).controls) == MAX_CONTROLS
