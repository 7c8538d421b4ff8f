import pickle

import numpy as np
import pytest

from shapemetric import CurveSetMetric, ElasticMetric, ProcrustesMetric, Shapes

OPEN = ElasticMetric(closed=False, resolution=30)
METRIC = CurveSetMetric(OPEN)


def family(seed, missing=(), dim=3):
    """Four wavy loops, each in a place and of a size of its own."""
    t = np.linspace(0, 5, 25)[:, None]
    waves = np.random.default_rng(seed).normal(0, 0.1, (4, 1, dim)) * np.sin(3 * t)
    curves = (np.cos(t + np.arange(dim)) + waves + 5) * np.arange(1, 5)[:, None, None]
    curves[list(missing)] = np.nan
    return curves


def absent(shape):
    return np.flatnonzero(np.isnan(shape).all(axis=(-2, -1))).tolist()


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("dim", [2, 3])
def test_distance_is_the_mean_over_common_curves(closed, dim):
    inner = ElasticMetric(closed=closed, resolution=30)
    metric, a, b = CurveSetMetric(inner), family(0, [1], dim), family(1, [3], dim)
    expected = np.mean([inner.distance(a[c], b[c]) for c in (0, 2)])
    assert metric.distance(a, b) == metric.distance(b, a) == pytest.approx(expected, abs=1e-14)


def test_lists_may_be_ragged_and_mark_missing_curves_in_any_way():
    a, b = family(0, [1]), family(1)
    for missing in None, [], np.nan, np.full((2, 2), np.nan):
        ragged = [a[0].tolist(), missing, np.repeat(a[2], 2, axis=0), a[3]]
        assert METRIC.distance(ragged, b) == pytest.approx(METRIC.distance(a, b))


def test_pairwise():
    shapes = np.array([family(i, [i % 4]) for i in range(6)])
    expected = [[METRIC.distance(a, b) for b in shapes] for a in shapes]
    np.testing.assert_allclose(METRIC.pairwise(shapes), expected, atol=1e-7)
    np.testing.assert_array_equal(METRIC.pairwise(shapes[:2], list(shapes)), expected[:2])


def test_align_and_geodesic_go_curve_by_curve():
    a, b = family(0, [1]), family(1)
    alignments, path = METRIC.align(a, b), METRIC.geodesic(a, b, 3)
    assert alignments[1] is None
    assert [absent(step) for step in path] == [[1]] * 3
    for c in 0, 2, 3:
        np.testing.assert_array_equal(alignments[c].aligned, OPEN.align(a[c], b[c]).aligned)
        expected = OPEN.geodesic(a[c], b[c], 3)
        np.testing.assert_array_equal(path[:, c, : expected.shape[1]], expected)
        assert (path[:, c, expected.shape[1] :] == expected[:, -1:]).all()


def test_mean_uses_the_shapes_that_have_each_curve():
    shapes = [family(0, [0, 3]), family(1, [3]), family(2, [3])]
    mean = METRIC.mean(shapes)
    assert absent(mean.points) == [3]
    assert [absent(shape) for shape in mean.aligned] == [[0, 3], [3], [3]]
    np.testing.assert_array_equal(mean.points[0], OPEN.mean([s[0] for s in shapes[1:]]).points)
    assert mean.variance == pytest.approx((METRIC.pairwise([mean.points], shapes) ** 2).sum() / 2)
    assert mean.sizes[0] == pytest.approx(OPEN.mean(shapes[0][1:3]).sizes.mean())


def test_tangent_maps():
    base, shapes = family(0, [0]), [family(1), family(1, [2])]
    whole, partial = METRIC.to_tangent(base, shapes)
    parts = np.array([OPEN.to_tangent(base[c], [shapes[0][c]])[0] for c in (1, 2, 3)])
    np.testing.assert_allclose(whole, parts.ravel() / np.sqrt(3))
    np.testing.assert_allclose(partial, (parts * [[1], [0], [1]]).ravel() / np.sqrt(3))
    (back,) = METRIC.from_tangent(base, [whole])
    assert absent(back) == [0]
    np.testing.assert_allclose(back[3], OPEN.from_tangent(base[3], parts[2:])[0], atol=1e-12)


@pytest.mark.parametrize("closed", [False, True])
def test_assemble_undoes_each_curves_own_pose_and_size(closed):
    metric, shape = CurveSetMetric(ElasticMetric(closed=closed)), family(0, [2])
    scattered = np.roll(shape, 1, axis=2) / np.arange(1, 5)[:, None, None] + 7
    np.testing.assert_allclose(metric.assemble(scattered, shape), shape, atol=1e-6)


def test_no_curve_in_common():
    left, right = family(0, [0, 1]), family(1, [2, 3])
    for method in METRIC.distance, METRIC.align, METRIC.geodesic:
        with pytest.raises(ValueError, match="no curve in common"):
            method(left, right)
    shapes = Shapes([family(2), left, right], names=["whole", "left", "right"])
    with pytest.raises(ValueError, match="'left' and shape 'right' have no curve in common"):
        METRIC.pairwise(shapes)


def spoiled():
    shape = family(0)
    shape[2, 5] = np.nan
    return shape


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (spoiled(), "shape 1: curve 2: point 5 is missing"),
        (family(0, range(4)), "shape 1: all of its curves are missing"),
        (family(0)[:3], "shape 1 has 3 curves in 3 dimensions, but shape 0 has 4"),
        (family(0)[0], r"shape 1 must be an array \(curves, points, dim\)"),
        ([family(0)[0], family(0, dim=2)[0]], "shape 1: curve 1 has 2 dimensions"),
        ([], "shape 1: it is not a family of curves"),
        (3.0, "shape 1 must be"),
    ],
)
def test_bad_shapes_are_named(shape, message):
    with pytest.raises(ValueError, match=message):
        METRIC.distance(family(1), shape)


def test_it_is_a_value():
    assert pickle.loads(pickle.dumps(METRIC)) == METRIC
    assert len({METRIC, CurveSetMetric(OPEN), CurveSetMetric(ElasticMetric(closed=True))}) == 2
    assert repr(METRIC) == f"CurveSetMetric(metric={OPEN!r})"
    with pytest.raises(AttributeError):
        METRIC.metric = OPEN
    with pytest.raises(ValueError, match="must be an ElasticMetric"):
        CurveSetMetric(ProcrustesMetric())
