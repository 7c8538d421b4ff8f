from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shapemetric import ElasticMetric
from tests.curves import CASES, disguise, length, smooth_curves
from tests.reference.elastic import matched_distance, srvf

CLOSED = ElasticMetric(closed=True)
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
HOOK = [[0, 0], [5, 0], [5, 4], [4, 4], [4, 1], [1, 1], [1, 2], [0, 2]]


def arcs(path):
    return np.array([matched_distance(a, b) for a, b in pairwise(path)])


def pair(case):
    metric, dim = CASES[case]
    a, b = smooth_curves(2, metric, dim)
    b[:, 0] *= 2.5  # far enough apart that resampling the midpoint matters little
    return metric, a, disguise(b, metric, np.random.default_rng(3))


@pytest.mark.parametrize("case", CASES)
def test_the_path_joins_the_two_shapes_through_their_midpoint(case):
    metric, a, b = pair(case)
    path, distance = metric.geodesic(a, b, steps=5), metric.distance(a, b)
    assert path.shape == (5, 2 * metric.resolution + 1, a.shape[1])
    assert_allclose(length(path), 1)
    assert matched_distance(path[0], path[-1]) == pytest.approx(distance)
    assert_allclose(arcs(path), distance / 4, rtol=0.01 if metric.closed else 1e-9)
    shares = metric.pairwise(path[::2], [a, b]) / distance
    assert_allclose(shares, [[0, 1], [0.5, 0.5], [1, 0]], atol=0.1)


def test_the_path_starts_in_the_pose_and_at_the_first_row_of_the_alignment():
    start, reference = CLOSED.geodesic(HOOK, SQUARE)[0], CLOSED.align(HOOK, SQUARE).reference
    assert_allclose(start[0], reference[0], atol=1e-12)
    assert np.linalg.norm(reference[:, None] - start, axis=2).min(axis=1).max() < 1e-12


def test_closed_curves_stay_closed_where_the_great_circle_opens():
    path = CLOSED.geodesic(SQUARE, HOOK, steps=3)
    assert_array_equal(path[:, 0], path[:, -1])
    middle = srvf(path[0]) + srvf(path[2])
    middle /= np.linalg.norm(middle)
    gap = np.linalg.norm(np.linalg.norm(middle, axis=1) @ middle)
    assert gap > 1e-3
    # Closing the gap with the last edge alone would move the curve several times as far.
    assert np.linalg.norm(srvf(path[1]) - middle) < gap


def test_a_shape_goes_nowhere_on_its_way_to_itself():
    path = CLOSED.geodesic(HOOK, HOOK)
    assert_allclose(path, np.broadcast_to(path[0], path.shape), atol=1e-12)
    straightened = CLOSED.straighten_path(HOOK, HOOK)
    assert straightened.converged
    assert straightened.length == pytest.approx(0, abs=1e-9)


def tangential_acceleration(path):
    """The largest part of a second difference that lies within the space of closed curves."""

    def constraints(flat):
        q = flat.reshape(-1, path.shape[2])
        return np.r_[np.linalg.norm(q, axis=1) @ q, flat @ flat]

    qs = np.array([srvf(curve).ravel() for curve in path])
    nudges, sizes = 1e-6 * np.eye(qs.shape[1]), []
    for q, acceleration in zip(qs[1:-1], np.diff(qs, 2, axis=0), strict=True):
        normals = np.linalg.qr([constraints(q + h) - constraints(q - h) for h in nudges])[0]
        sizes.append(np.linalg.norm(acceleration - normals @ (normals.T @ acceleration)))
    return max(sizes)


@pytest.mark.parametrize("dim", [2, 3])
def test_a_straightened_path_solves_the_geodesic_equation(dim):
    metric = ElasticMetric(closed=True, resolution=16)
    a, b = np.random.default_rng(1).normal(size=(2, 7, dim))
    projected, path = metric.geodesic(a, b, 33), metric.straighten_path(a, b, 33)
    assert path.converged
    assert tangential_acceleration(path.points) < tangential_acceleration(projected) / 20
    assert metric.distance(a, b) < path.length < arcs(projected).sum()
    assert_allclose(arcs(path.points), path.length / 32, rtol=1e-4)
    assert_allclose(path.points[[0, -1]], projected[[0, -1]], atol=1e-12)
    assert_array_equal(path.points[:, 0], path.points[:, -1])
    assert metric.straighten_path(a, b, steps=2).length == path.length


def test_open_curves_need_no_straightening():
    metric, a, b = pair("open")
    path = metric.straighten_path(a, b)
    assert_array_equal(path.points, metric.geodesic(a, b))
    assert path.length == pytest.approx(metric.distance(a, b))


@pytest.mark.parametrize("method", [CLOSED.geodesic, CLOSED.straighten_path])
def test_bad_input_is_refused(method):
    for steps in (1, 10_001, 2.5):
        with pytest.raises(ValueError, match="steps"):
            method(SQUARE, HOOK, steps)
    with pytest.raises(ValueError, match="shape 1"):
        method(SQUARE, [[0, 0], [1, np.nan], [1, 1]])


def test_midpoints_of_real_outlines(shared):
    pairs = np.load(shared / "data" / "elastic_pairs.npz")
    shares = []
    for a, b in zip(pairs["closed_a"][::6], pairs["closed_b"][::6], strict=True):
        path, distance = CLOSED.straighten_path(a, b, 3), CLOSED.distance(a, b)
        assert path.converged
        assert distance <= path.length < 1.05 * distance
        assert CLOSED.distance(path.points[0], a) < 1e-4
        shares.append(CLOSED.pairwise(path.points[1:2], [a, b]) / distance)
    assert np.median(shares) == pytest.approx(0.5, abs=0.06)
