"""A fitted model takes new shapes as its own were: of one hand, and slid alike."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shapemetric as sm
from shapemetric.cli import main
from tests.landmark_samples import labelled
from tests.landmarks.test_missing import two_classes
from tests.landmarks.test_sliding import CURVE, arches, write_arches

PLAIN = sm.ProcrustesMetric()
MODELS = pytest.mark.parametrize(
    "make",
    [
        sm.ShapePCA,
        sm.ShapeCVA,
        sm.ShapeClassifier,
        lambda metric: sm.ShapeClassifier(sm.ProcrustesMetricLearner(reflection=metric.reflection)),
        lambda metric: sm.ProcrustesMetricLearner(reflection=metric.reflection),
        lambda metric: sm.NystromEmbedding(metric, random_state=0),
        lambda metric: sm.ShapeIndex(metric, random_state=0),
    ],
)


def answers(model, X):
    if isinstance(model, sm.ShapeClassifier):
        return model.predict_table(X)[["distance", "typicality"]].to_numpy()
    return model.search(X, 3)[0] if isinstance(model, sm.ShapeIndex) else model.transform(X)


@MODELS
def test_mirrored_queries_are_refused(make, tmp_path):
    X, y = labelled(points=9, gap=0.05)
    mirrored = X * [-1, 1]
    model = make(PLAIN).fit(X, y)
    model.save(tmp_path / "model")
    for copy in model, sm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        with pytest.raises(ValueError, match=r"shape 1 is a mirror image.*reflection=True"):
            answers(copy, [X[0], mirrored[1]])
    with pytest.raises(ValueError, match="mirror image of the rest"):
        make(PLAIN).fit([*X[1:], mirrored[0]], y)
    either = make(sm.ProcrustesMetric(reflection=True)).fit(X, y)
    assert_allclose(answers(either, mirrored), answers(either, X), atol=0.04)


def test_a_shape_like_nothing_is_unknown_and_no_mirror_image():
    X, y = labelled(points=9, gap=0.05)
    junk = np.random.default_rng(1).normal(size=(50, 9, 2))
    assert (sm.ShapeCVA(PLAIN).fit(X, y).predict_table(junk)["predicted"] == "unknown").all()


@pytest.mark.parametrize("name", ["ShapeClassifier.v2", "ShapeCVA.v2"])
def test_a_model_of_an_earlier_release_still_answers(name):
    model = sm.load(Path(__file__).parents[1] / "saved" / name)
    with pytest.warns(sm.ShapeWarning, match="may be a mirror image"):
        assert len(model.predict([np.multiply(model.origin_.hand["form"], [-1, 1])])) == 1


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize(("thickness", "noise"), [(0.03, 0.003), (0.05, 0.015), (1, 0.5)])
def test_one_mirror_image_in_a_thin_or_variable_sample(dim, thickness, noise):
    random = np.random.default_rng(0)
    form = random.normal(size=(40, dim)) * [*[1] * (dim - 1), thickness]
    X = form + random.normal(0, noise, (40, 40, dim))
    pca = sm.ShapePCA(PLAIN).fit(X[10:])
    assert np.isfinite(pca.transform(X[:10])).all()
    X[7, :, 0] *= -1
    for analyse in PLAIN.mean, pca.transform:
        with pytest.raises(ValueError, match="shape 7 is a mirror image"):
            analyse(X)


@MODELS
def test_new_shapes_slide_once(make, tmp_path):
    raw = arches(30)
    slid = sm.slide_landmarks(raw[:24], CURVE, criterion="procrustes")
    new = sm.slide_landmarks(raw[24:], reference=slid)
    unslid = make(PLAIN).fit(slid.to_array()[:20], np.arange(20) % 2)
    make(PLAIN).fit(slid[:20], np.arange(20) % 2).save(tmp_path / "model")
    model = sm.load(tmp_path / "model")
    own, theirs = slid.to_array()[:3], new.to_array()
    for given, meant in [
        (raw[24:], theirs),
        (new, theirs),
        (new[1:], theirs[1:]),
        (slid[20:], slid.to_array()[20:]),
        (own, own),
        ([*own, *raw[24:]], [*own, *theirs]),
    ]:
        assert_allclose(answers(model, given), answers(unslid, meant), atol=1e-5)


def test_shapes_that_slide_into_an_index_keep_their_numbers():
    raw = arches(12)
    index = sm.ShapeIndex(PLAIN).fit(sm.slide_landmarks(raw[:10], CURVE)).add(raw[10:])
    assert index.names_[10:] == ["10", "11"]
    assert_allclose(index.search(raw, 1)[0], 0, atol=1e-5)


def test_a_model_resamples_and_slides_the_curves_of_a_file(tmp_path):
    raw = write_arches(tmp_path / "arches.tps", [1, 1.1, 1.2, 1.3])
    slid = sm.slide_landmarks(raw, n_points=8)
    pca = sm.ShapePCA(PLAIN).fit(slid)
    assert_allclose(pca.transform(raw[2:]), pca.transform(slid[2:]), atol=1e-6)


def test_classify_estimates_gaps_without_the_labels(tmp_path):
    truth, broken, labels = two_classes(np.random.default_rng(0), [0])
    model, queries, output = (str(tmp_path / name) for name in ("model", "new.npz", "out.csv"))
    sm.ShapeCVA(PLAIN).fit(truth, labels).save(model)
    sm.write(queries, sm.Shapes(broken, labels=labels, kind="landmarks"))
    assert main(["classify", model, queries, "--estimate-missing", "-o", output]) == 0
    right = pd.read_csv(output)["predicted"] == labels
    assert right[:20].mean() < 0.8 < right[20:].mean()
