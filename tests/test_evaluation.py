import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from shapemetric import (
    CurveSetMetric,
    CustomMetric,
    ElasticMetric,
    NotSupportedError,
    ProcrustesMetric,
    ShapeClassifier,
    ShapeCVA,
)
from shapemetric.estimators import evaluation, kernel_machine
from shapemetric.estimators.evaluation import best_of, evaluate
from shapemetric.statistics.coordinates import principal_coordinates
from tests.landmark_samples import labelled, lobed_outlines

PLAIN = ProcrustesMetric()
BASELINES = ["majority", "measurements"]


def test_it_matches_scikit_learn():
    X, y = labelled(41, noise=0.15, gap=0.07)
    results = {one.method: one for one in evaluate(X, y, PLAIN)}
    assert list(results) == [
        "neighbors",
        "mean",
        "cva",
        "learned",
        "whitening",
        "kernel",
        *BASELINES,
    ]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    predicted = cross_val_predict(ShapeCVA(PLAIN), X, y, cv=folds)
    assert_array_equal(results["cva"].predicted, predicted)
    assert_array_equal(results["cva"].confusion, confusion_matrix(y, predicted))
    assert results["cva"].accuracy == np.mean(predicted == y) < 1
    assert results["cva"].balanced_accuracy == pytest.approx(balanced_accuracy_score(y, predicted))


@pytest.mark.parametrize(
    ("rule", "options", "most"),
    [
        ("neighbors", {"n_neighbors": 3}, 10),
        ("neighbors", {"n_neighbors": 3}, 99),
        ("kernel", {"use_size": True}, 99),
    ],
)
def test_shared_distances_give_the_classifiers_own_answers(monkeypatch, rule, options, most):
    monkeypatch.setattr(evaluation, "_MOST_IN_MATRIX", most)
    X, y = labelled(41, noise=0.15, gap=0.07)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = cross_val_predict(ShapeClassifier(PLAIN, rule=rule, **options), X, y, cv=folds)
    assert_array_equal(evaluate(X, y, PLAIN, methods=[rule], **options)[0].predicted, expected)


def test_each_distance_is_computed_once(monkeypatch):
    (X, y), calls = labelled(30), []
    metric = CustomMetric(lambda a, b: calls.append(1) or PLAIN.distance(a, b), kind="curves")
    exact = evaluate(X, y, metric)
    assert [one.method for one in exact] == ["neighbors", "kernel", *BASELINES]
    assert len(calls) == 30 * 29 // 2

    calls.clear()
    embedded = evaluate(X, y, metric, coordinates=principal_coordinates(PLAIN, X))
    assert not calls
    assert_array_equal([one.predicted for one in embedded], [one.predicted for one in exact])

    monkeypatch.setattr(kernel_machine, "MOST_EXACT", 10)
    monkeypatch.setattr(kernel_machine, "REFERENCES", 8)
    assert evaluate(X, y, metric, methods=["kernel"])[0].accuracy > 0.9
    assert len(calls) <= 30 * 8
    with pytest.raises(NotSupportedError):
        evaluate(X, y, metric, methods=["mean"])


def test_only_a_method_that_beats_both_baselines_is_best():
    X, y = labelled(45, noise=0.02)
    X -= X.mean(axis=1, keepdims=True)
    X /= np.linalg.norm(X, axis=(1, 2), keepdims=True)
    assert best_of(evaluate(X, y, PLAIN, methods=["neighbors"])).method == "neighbors"

    sized = evaluate(X * (1 + y[:, None, None]), y, PLAIN, methods=["neighbors"])
    assert [one.accuracy for one in sized] == [1, 1 / 3, 1]
    assert best_of(sized) is None

    # Three groups are too few to show anything, however many shapes they hold.
    assert best_of(evaluate(X, y, PLAIN, methods=["neighbors"], groups=np.arange(45) // 15)) is None
    assert best_of(evaluate(*labelled(45, gap=0), PLAIN, methods=["neighbors", "cva"])) is None


def test_sampling_error_counts_groups_and_not_their_copies():
    X, y = labelled(60, classes=2, gap=0)
    alone = evaluate(X, y, PLAIN, methods=["neighbors"])[0]
    assert alone.standard_error == pytest.approx(np.sqrt(0.25 / 60), rel=0.05)
    rows = np.repeat(np.arange(60), 4)
    copied = evaluate(X[rows], y[rows], PLAIN, methods=["neighbors"], groups=rows)[0]
    assert copied.standard_error == pytest.approx(alone.standard_error, rel=0.05)


def test_partial_curve_sets():
    outlines, y = lobed_outlines(24)
    sets = [[one, None] if i % 2 else [None, one] for i, one in enumerate(outlines)]
    metric = CurveSetMetric(ElasticMetric(closed=True, resolution=16))
    results = evaluate(sets, y, metric, methods=["neighbors", "kernel"], folds=8)
    assert [one.accuracy for one in results[:2]] == [1, 1]


def test_groups_keep_an_individual_out_of_its_own_training_set():
    X, y = labelled(40, classes=2, gap=0)
    X, y, individual = np.repeat(X, 3, axis=0), np.repeat(y, 3), np.repeat(np.arange(40), 3)
    assert evaluate(X, y, PLAIN, methods=["neighbors"])[0].accuracy > 0.9
    assert evaluate(X, y, PLAIN, methods=["neighbors"], groups=individual)[0].accuracy < 0.7


def test_outlines():
    results = evaluate(*lobed_outlines(9), ElasticMetric(closed=True, resolution=30))
    assert {one.method: one.accuracy for one in results[:-2]} == dict.fromkeys(
        ["neighbors", "mean", "cva", "kernel"], 1
    )


def test_a_class_of_one_counts_as_wrong():
    with pytest.warns(UserWarning, match="single shape.*'rare'") as caught:
        results = evaluate(labelled(4)[0], ["rare", "a", "a", "a"], PLAIN)
    assert len(caught) == 1
    assert all(one.confusion[1].tolist() == [1, 0] for one in results)


def test_nothing_to_hold_out():
    X, y = labelled(9)
    with pytest.raises(ValueError, match="every class has a single group"):
        evaluate(X, y, PLAIN, groups=y)
