import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.covariance import ledoit_wolf
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import shapemetric
from shapemetric import (
    CurveSetMetric,
    CustomMetric,
    ElasticMetric,
    ProcrustesMetric,
    ProcrustesMetricLearner,
    ShapeClassifier,
    ShapeCVA,
    Shapes,
)
from tests.landmark_samples import labelled, lobed_outlines

PLAIN = ProcrustesMetric()
MAKERS = {
    "neighbors": ShapeClassifier,
    "mean": lambda metric: ShapeClassifier(metric, rule="mean"),
    "kernel": lambda metric: ShapeClassifier(metric, rule="kernel"),
    "cva": ShapeCVA,
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def problem(kind):
    if kind in ("plain", "learned"):
        X, y = labelled(18, noise=0.005)
        return PLAIN if kind == "plain" else ProcrustesMetricLearner(), X, np.array(list("cab"))[y]
    outlines, y = lobed_outlines(18)
    if kind == "outlines":
        return ElasticMetric(closed=True, resolution=30), outlines, y
    metric = ElasticMetric(closed=True, resolution=24)
    sets = [[one, one * [2, 1] if i % 5 else None] for i, one in enumerate(outlines)]
    return CurveSetMetric(metric), sets, y


@pytest.mark.parametrize("kind", ["plain", "learned", "outlines", "curve sets"])
def test_any_metric_classifies_saves_and_pickles(make, kind, tmp_path):
    metric, X, y = problem(kind)
    model = make(metric).fit(iter(X[:12]), y[:12])
    assert_array_equal(model.predict(X[12:]), y[12:])
    probabilities = model.predict_proba(X[12:])
    assert_allclose(probabilities.sum(axis=1), 1)
    model.save(tmp_path / "model")
    for copy in shapemetric.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert repr(copy) == repr(model)
        assert_array_equal(copy.classes_, model.classes_)
        assert_array_equal(copy.predict_proba(X[12:]), probabilities)
        assert (copy.learner_ is not None) == (kind == "learned")
    assert not hasattr(metric, "metric_")


def test_scikit_learn_tools(make):
    _, X, y = problem("plain")
    model = make(ProcrustesMetricLearner())
    for collection in X, list(X), Shapes(X):
        assert cross_val_score(make_pipeline(clone(model)), collection, y, cv=3).min() == 1
    grid = [{"metric": [PLAIN]}, {"metric__regularization": [0.1, 1.0]}]
    search = GridSearchCV(model, grid, cv=2, scoring="neg_log_loss", error_score="raise")
    # Calibration leaves the doubt that 18 shapes must.
    doubt = {"kernel": 0.1, "cva": 0.15}.get(getattr(model, "rule", "cva"), 0.01)
    assert search.fit(X, y).score(X, y) > -doubt


@pytest.mark.parametrize("tool", [cross_val_score, cross_val_predict])
@pytest.mark.parametrize("classes", [2, 3])
def test_folds_that_are_cut_in_order_for_want_of_y_are_refused(make, tool, classes):
    X, y = labelled(30, classes=classes)
    shapes = Shapes(X, labels=y)[np.argsort(y)]
    with pytest.raises(ValueError, match=r"sorted by class.*y=shapes\.labels"):
        tool(make(PLAIN), shapes, cv=3)


@pytest.mark.filterwarnings("error")
def test_sound_folds_and_chosen_samples_need_no_more(make):
    X, y = labelled()
    shapes = Shapes(X, labels=y)[np.argsort(y)]
    assert cross_val_score(make(PLAIN), shapes, shapes.labels, cv=3).min() > 0.5
    mixed = shapes[np.random.default_rng(0).permutation(len(y))]
    assert cross_val_score(make(PLAIN), mixed, cv=3).min() > 0.5
    assert make(PLAIN).fit(shapes[5:]).score(shapes[:5]) > 0.5


def test_the_table_of_predictions(make):
    X, y = labelled()
    shapes = Shapes(X, names=[f"fly {i}" for i in range(len(X))])
    model = make(PLAIN).fit(X[:15], y[:15])
    table = model.predict_table(shapes)
    assert table.index.tolist() == shapes.names
    assert_array_equal(table["predicted"], model.predict(X))
    if "distance" in table:
        assert_array_equal(table["distance"], model.kneighbors(X)[0][:, 0])
    else:
        assert_array_equal(table["probability"], model.predict_proba(X).max(axis=1))


@pytest.mark.parametrize("options", [{}, {"rule": "kernel"}, {"rule": "kernel", "use_size": True}])
def test_a_distance_of_ones_own(options):
    X, y = lobed_outlines(18)

    def spectrum(points):
        return abs(np.fft.rfft(np.hypot(*points.T), norm="forward")[:6])

    metric = CustomMetric(lambda a, b: np.linalg.norm(spectrum(a) - spectrum(b)))
    assert ShapeClassifier(metric, **options).fit(X[:12], y[:12]).score(X[12:], y[12:]) == 1


@pytest.mark.parametrize("options", [{"n_neighbors": 5}, {"rule": "mean"}, {"rule": "kernel"}])
def test_what_cannot_be_compared_is_never_the_answer(options):
    outlines = lobed_outlines(8)[0]
    sets = [[None, one, None] for one in outlines[:6]] + [[one, None, None] for one in outlines[6:]]
    metric = CurveSetMetric(ElasticMetric(closed=True, resolution=16))
    model = ShapeClassifier(metric, **options).fit(sets, ["right"] * 6 + ["left"] * 2)
    left, neither = [outlines[2], None, None], [None, None, outlines[2]]
    assert model.predict_proba([left, sets[0]]).tolist() == [[1, 0], [0, 1]]
    assert model.predict([left]).tolist() == ["left"]
    with pytest.raises(ValueError, match="shape 1 cannot be compared with any training shape"):
        model.predict([left, neither])


def test_a_prediction_ignores_the_other_test_shapes(make):
    X, y = labelled(60, noise=0.2)
    model = make(ProcrustesMetricLearner()).fit(X[:30], y[:30])
    assert_allclose(model.predict_proba(X[30:33]), model.predict_proba(X[30:])[:3], atol=1e-12)
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize("k", [1, 5])
def test_neighbours_match_brute_force(k):
    X, y = labelled(200, classes=2, noise=0.2, gap=0.1)
    ours = ShapeClassifier(PLAIN, n_neighbors=k).fit(X[:90], y[:90])
    peer = KNeighborsClassifier(k, metric="precomputed").fit(PLAIN.pairwise(X[:90]), y[:90])
    D = PLAIN.pairwise(X[90:], X[:90])
    assert_array_equal(ours.kneighbors(X[90:]), peer.kneighbors(D))
    assert_array_equal(ours.predict(X[90:]), peer.predict(D))
    assert_allclose(ours.predict_proba(X[90:]), peer.predict_proba(D))


def test_a_tied_vote_goes_to_the_nearest():
    X, y = labelled(3)
    assert_array_equal(ShapeClassifier(PLAIN, n_neighbors=3).fit(X, y).predict(X), y)


def test_the_mean_rule_takes_the_nearest_class_mean():
    X, y = labelled(90, noise=0.25)
    D = PLAIN.pairwise(X, [PLAIN.mean(X[y == label]).points for label in range(3)])
    assert_array_equal(ShapeClassifier(PLAIN, rule="mean").fit(X, y).predict(X), D.argmin(axis=1))


@pytest.mark.parametrize(("count", "points"), [(62, 5), (11, 40)])
def test_cva_matches_the_dense_formulas(count, points):
    X, y = labelled(count, points, noise=0.1, gap=0.03)
    X[:, 0] += np.random.default_rng(0).normal(scale=0.2, size=(count, 2))
    cva = ShapeCVA(PLAIN, calibrate=False)
    variates = cva.fit_transform(X, y)
    vectors = PLAIN.to_tangent(cva.mean_, X)
    means = np.array([vectors[y == label].mean(axis=0) for label in range(3)])
    within, shrinkage = ledoit_wolf(vectors - means[y], assume_centered=True)
    within *= count / (count - 3)
    offsets = vectors[:, None] - means
    squares = np.einsum("nki,ij,nkj->nk", offsets, np.linalg.inv(within), offsets)
    assert cva.shrinkage_ == pytest.approx(shrinkage)
    assert_allclose(cva.predict_proba(X), softmax(np.log(np.bincount(y)) - squares / 2, 1), 0, 1e-9)
    assert_allclose(cva.scalings_.T @ within @ cva.scalings_, np.eye(2), atol=1e-9)
    assert_allclose(variates, cva.transform(X), atol=1e-12)
    between = np.cov(cva.centroids_[y].T)
    assert_allclose(between / between.trace(), np.diag(cva.explained_variance_ratio_), atol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("members", [[0, 1, 2], [0, 1, 2, 3], [0, 0, 1, 1]])
def test_classes_with_little_or_no_spread(make, members):
    X, y = labelled(4)
    assert make(PLAIN).fit(X[members], y[members]).score(X[members], y[members]) == 1


def test_cva_signs_do_not_follow_rounding():
    X, y = labelled(classes=2)
    for scale in 1e-3, 0.7, 1, 3, 25.4, 1e3:
        assert ShapeCVA(PLAIN).fit(X * scale, y).centroids_[0, 0] < 0


def test_labels_come_from_shapes(make):
    X, y = labelled()
    shapes = Shapes(X, labels=y == 1)
    model = make(PLAIN).fit(shapes)
    assert model.predict(X).dtype == bool
    assert model.score(shapes) == model.score(X, y == 1)


def test_bad_input(make):
    X, y = labelled()
    with pytest.raises(NotFittedError):
        make(PLAIN).predict(X)
    with pytest.raises(ValueError, match="two classes"):
        make(PLAIN).fit(X, y * 0)
    with pytest.raises(ValueError, match="metric must be"):
        make("procrustes").fit(X, y)
    model = make(PLAIN).fit(X, y)
    with pytest.raises(ValueError, match="shape 1 has 6 landmarks"):
        model.predict([X[0], X[1, 1:]])
    X[20, 3] = np.nan
    with pytest.raises(ValueError, match="shape 20: landmark 3 is missing"):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X[:3])


@pytest.mark.parametrize("parameters", [{"rule": "vote"}, {"n_neighbors": 0}, {"n_neighbors": 31}])
def test_bad_parameters(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        ShapeClassifier(PLAIN, **parameters).fit(*labelled())


@pytest.mark.parametrize("metric", [PLAIN, ProcrustesMetricLearner()])
def test_mirror_images_are_refused_in_predicting_and_in_fitting(make, metric):
    X, y = labelled()
    model = make(metric).fit(X, y)
    X[5, :, 0] *= -1
    for predict in model.predict, model.predict_proba, model.predict_table:
        with pytest.raises(ValueError, match="shape 5 is a mirror image of the fitted shapes"):
            predict(X)
    with pytest.raises(ValueError, match="shape 5 is a mirror image of the rest"):
        model.fit(X, y)


def test_a_file_whose_arrays_disagree_is_refused(make, tmp_path):
    model = make(PLAIN).fit(*labelled())
    model.save(tmp_path / "model")
    model.classes_ = model.classes_[:2]
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="damaged"):
        shapemetric.load(tmp_path / "model")


def test_two_species_of_fly(shared):
    """Wings collected by Soto, Goenaga, Hurtado and Hasson (2012)."""
    data = np.load(shared / "data" / "drosophila_two_species.npz")
    X, y = data["landmarks"], data["labels"]
    models = ShapeClassifier(PLAIN), ShapeClassifier(ProcrustesMetricLearner()), ShapeCVA(PLAIN)
    scores = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        train = np.concatenate([rng.permutation(np.flatnonzero(y == c))[:15] for c in np.unique(y)])
        test = np.setdiff1d(np.arange(len(y)), train)
        scores.append([m.fit(X[train], y[train]).score(X[test], y[test]) for m in models])
    plain, learned, cva = 100 * np.mean(scores, axis=0)
    assert plain == pytest.approx(73.3, abs=0.05)
    assert learned >= 76
    assert cva >= 81
