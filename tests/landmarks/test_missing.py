import numpy as np
import pytest

from shapemetric import ProcrustesMetric, ShapeCVA, Shapes, estimate_missing, evaluate


def thin_plate_spline(source, target, at):
    """Bookstein's linear system, written out."""

    def basis(points):
        r = np.linalg.norm(points[:, None] - source, axis=2)
        kernel = r**2 * np.log(np.where(r > 0, r, 1)) if source.shape[1] == 2 else r
        return np.hstack([kernel, np.ones((len(points), 1)), points])

    top, extra = basis(source), source.shape[1] + 1
    system = np.vstack([top, np.hstack([top[:, -extra:].T, np.zeros((extra, extra))])])
    return basis(at) @ np.linalg.solve(system, np.vstack([target, np.zeros((extra, extra - 1))]))


@pytest.mark.parametrize("dim", [2, 3])
def test_estimates_follow_the_spline_from_the_mean(dim):
    rng = np.random.default_rng(0)
    sample = rng.normal(size=(9, dim)) + 0.1 * rng.normal(size=(6, 9, dim))
    sample[0, :2] = np.nan
    before = sample.copy()
    filled = estimate_missing(sample)
    mean = ProcrustesMetric().mean(sample[1:]).points
    expected = thin_plate_spline(mean[2:], sample[0, 2:], mean[:2])
    np.testing.assert_allclose(filled[0][:2], expected, atol=1e-7)
    np.testing.assert_array_equal(filled.to_array()[:, 2:], sample[:, 2:])
    np.testing.assert_array_equal(sample, before)
    assert filled.metadata["estimated"].tolist() == [2, 0, 0, 0, 0, 0]


def two_classes(rng, moved, count=60):
    """Class b differs at the ``moved`` landmarks. A third of the shapes lack landmark 0."""
    angles, labels = np.arange(8) * np.pi / 4, np.array(["a", "b"] * (count // 2))
    truth = np.c_[2 * np.cos(angles), np.sin(angles)] + rng.normal(0, 0.02, (count, 8, 2))
    truth[np.ix_(labels == "b", moved)] += [0.3, 0]
    broken = truth.copy()
    broken[: count // 3, 0] = np.nan
    return truth, broken, labels


@pytest.mark.parametrize("mirrored", [False, True])
def test_other_landmarks_show_a_class_difference_without_its_labels(mirrored):
    truth, broken, _ = two_classes(np.random.default_rng(0), [0, 3])
    for points in (truth, broken) * mirrored:
        points[::3, :, 0] *= -1
    filled = estimate_missing(broken, reflection=mirrored)
    assert abs(filled.to_array() - truth)[:20, 0].mean() < 0.04
    assert list(filled.metadata) == ["estimated"]


def test_a_class_that_differs_only_at_the_gap_keeps_its_difference_but_is_not_scored():
    truth, broken, labels = two_classes(np.random.default_rng(0), [0])
    filled = estimate_missing(Shapes(broken, labels=labels))
    assert abs(filled.to_array() - truth)[:20, 0].mean() < 0.04
    assert filled.metadata["estimated_by_label"].tolist() == [1] * 20 + [0] * 40
    with pytest.warns(UserWarning, match="estimated from their label"):
        assert evaluate(ProcrustesMetric(), filled, methods="cva").attrs["n_units"] == 40


def test_a_classifier_gets_no_credit_for_estimates_that_knew_the_label():
    truth, broken, labels = two_classes(np.random.default_rng(0), [0])
    model, shapes = ShapeCVA(ProcrustesMetric()).fit(truth, labels), Shapes(broken, labels=labels)
    filled, wrong = estimate_missing(shapes), np.r_[labels[:20], labels[20:][::-1]]
    with pytest.warns(UserWarning, match="estimated from their label"):
        assert model.score(filled, wrong) == 0
    assert model.score(estimate_missing(shapes, by_label=False)[:20]) < 0.8


def test_labels_that_mean_nothing_stay_out_of_the_estimates():
    rng, used = np.random.default_rng(0), 0
    for _ in range(100):
        _, broken, labels = two_classes(rng, np.empty(0, int), count=30)
        used += "estimated_by_label" in estimate_missing(Shapes(broken, labels=labels)).metadata
    assert used <= 3


def test_coincident_landmarks():
    shape = np.array([[0.0, 0], [0, 0], [1, 0], [0, 1], [2, 2], [1, 1]])
    broken = 3 * shape + 1e6
    broken[5] = np.nan
    np.testing.assert_allclose(estimate_missing([shape, broken])[1][5] - 1e6, [3, 3], atol=1e-3)


def test_specimens_that_cannot_be_completed_are_named():
    square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    shapes = Shapes([square, square * [[1], [1], [np.nan], [np.nan]]], names=["whole", "half"])
    with pytest.raises(ValueError, match=r"too few landmarks.*'half'"):
        estimate_missing(shapes)
    with pytest.warns(UserWarning, match="'half'"):
        assert estimate_missing(shapes, drop_incomplete=True).names == ["whole"]
    with pytest.raises(ValueError, match="one complete specimen"):
        estimate_missing(shapes[1:])


def test_flat_specimens_in_space():
    square = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    broken = 2 * square[:, ::-1]
    broken[2] = np.nan
    np.testing.assert_allclose(estimate_missing([square, broken])[1][2], [0, 2, 2], atol=1e-7)


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("gap", ["scattered", "hole"])
def test_dense_landmarks_get_nearly_the_whole_splines_estimates(dim, gap):
    rng = np.random.default_rng(0)
    plane = rng.uniform(-1, 1, size=(1300, 2))
    mean = np.c_[plane, np.cos(plane).sum(axis=1)][:, :dim]
    truth = mean + 0.1 * np.sin(3 * mean[:, ::-1]) + 0.002 * rng.normal(size=mean.shape)
    absent = rng.random(1300) < 0.05 if gap == "scattered" else np.hypot(*plane.T) < 0.3
    found = estimate_missing([mean, np.where(absent[:, None], np.nan, truth)])[1][absent]
    whole = thin_plate_spline(mean[~absent], truth[~absent], mean[absent])
    error = np.linalg.norm(whole - truth[absent])
    assert np.linalg.norm(found - whole) < 0.1 * error
    assert np.linalg.norm(found - truth[absent]) < 1.03 * error
