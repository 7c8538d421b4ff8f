import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from shapemetric import ElasticMetric, ProcrustesMetric, ShapeCVA
from shapemetric.estimators.evaluation import evaluate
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
