import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shapemetric import ElasticMetric
from tests.curves import CASES, disguise, length, smooth_curves
from tests.reference.elastic import matched_distance


@pytest.mark.parametrize("case", CASES)
def test_a_vector_is_as_long_as_the_distance_and_leads_to_the_shape(case):
    metric, dim = CASES[case]
    rng = np.random.default_rng(0)
    base, *shapes = (disguise(x, metric, rng) for x in smooth_curves(6, metric, dim))
    vectors, distances = metric.to_tangent(base, shapes), metric.pairwise([base], shapes)[0]
    assert vectors.shape == (5, 6 * metric.resolution * dim)
    assert_allclose(np.linalg.norm(vectors, axis=1), distances, rtol=0.03)
    assert np.diag(metric.pairwise(metric.from_tangent(base, vectors), shapes)).max() < 0.02
    assert_allclose(metric.to_tangent(base, [base]), 0, atol=1e-9)


@pytest.mark.parametrize("closed", [False, True])
def test_the_steepest_warp_loses_nothing(closed):
    metric = ElasticMetric(closed=closed, resolution=40, rotation=False)
    # Two polygons of 40 unit edges. The first's long sides are the second's short ones.
    steps = np.exp(1j * np.r_[np.linspace(0, 0.3, 18), 2, 2.1])
    base, shape = (
        np.cumsum(np.r_[0, half, -half]).view(float).reshape(-1, 2)
        for half in (steps, np.exp(1j * np.r_[0, 0.3, np.linspace(2, 2.1, 18)]))
    )
    moves = np.diff(metric.align(base, shape).warp, axis=0)
    assert (moves[:, 1] / moves[:, 0]).max() == pytest.approx(6)
    back = metric.from_tangent(base, metric.to_tangent(base, [shape]))[0]
    assert metric.distance(back, shape) < 1e-6


@pytest.mark.parametrize("case", ["open", "closed", "closed 3D"])
def test_any_vector_leads_to_a_curve_of_length_one(case):
    metric, dim = CASES[case]
    base = smooth_curves(1, metric, dim)[0]
    direction = np.random.default_rng(0).normal(size=6 * metric.resolution * dim)
    sizes = np.array([[0], [0.3], [5], [1e6]])
    curves = metric.from_tangent(base, sizes * direction / np.linalg.norm(direction))
    assert_allclose(length(curves), 1)
    assert matched_distance(curves[0], curves[1]) == pytest.approx(0.3, rel=0.01)
    if metric.closed:
        assert_array_equal(curves[:, 0], curves[:, -1])


@pytest.mark.parametrize("vector", [np.zeros(7), np.full(1200, np.nan), np.full(1200, 1e200)])
def test_bad_vectors_are_refused(vector):
    with pytest.raises(ValueError, match="must be 1200"):
        ElasticMetric(closed=False).from_tangent([[0, 0], [1, 0], [1, 1]], [vector])
