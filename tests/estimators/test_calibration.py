"""Probabilities, typicality and pictures hold for shapes that the fit has not seen."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

import shapemetric as sm
from shapemetric import _core
from shapemetric.estimators.methods import METHODS, make_classifier
from shapemetric.estimators.ridge import _left_out_residuals

PLAIN = sm.ProcrustesMetric()


def sample(individuals, seed, *, each=1, gap=0.0, points=20):
    """Two classes. The shapes of one individual are nearly alike."""
    base, random = np.random.default_rng(0).normal(size=(points, 2)), np.random.default_rng(seed)
    owners = np.repeat(np.arange(individuals), each)
    X = base + random.normal(0, 0.05, (individuals, points, 2))[owners]
    X[:, 0, 0] += gap * (owners % 2)
    X += random.normal(0, 0.005, X.shape)
    return sm.Shapes(X, labels=owners % 2, metadata={"individual": owners}, kind="landmarks")


@pytest.mark.parametrize("each", [1, 4])
@pytest.mark.parametrize("method", METHODS)
def test_few_members_are_unknown_and_all_strangers(method, each):
    members, lost = sample(200, 99, gap=0.3, points=8), []
    strangers = members.to_array()[:10] * [1, 2]
    for seed in range(4):
        model = make_classifier(method, PLAIN).fit(sample(40, seed, each=each, gap=0.3, points=8))
        table = model.predict_table(members)
        lost.append(np.mean(table["predicted"] == "unknown"))
        assert 0.3 < table["typicality"].mean() < 0.75
        assert (model.predict_table(strangers)["predicted"] == "unknown").all()
    assert np.mean(lost) <= 0.05
    kept = model.predict_table(strangers, least_typicality=0)["predicted"]
    assert kept.tolist() == model.predict(strangers).tolist()


def test_a_small_sample_loses_few_members_and_knows_a_near_stranger():
    members, lost, caught = sample(100, 99, points=8), [], []
    mean = members.to_array().mean(axis=0)
    strangers = mean + 2.2 * (members.to_array() - mean)
    for seed in range(20):
        model = make_classifier("neighbors", PLAIN).fit(sample(12, seed, points=8))
        for shares, shapes in (lost, members), (caught, strangers):
            shares.append(np.mean(model.predict_table(shapes)["predicted"] == "unknown"))
    assert np.mean(lost) <= 0.05
    assert np.mean(caught) > 0.5


@pytest.mark.parametrize("method", METHODS)
def test_typicality_is_saved_and_pickled(method, tmp_path):
    model, new = make_classifier(method, PLAIN).fit(sample(12, 0, points=5)), sample(9, 1, points=5)
    pickled = pickle.dumps(model)
    model.save(tmp_path / "model")
    for copy in sm.load(tmp_path / "model"), pickle.loads(pickled):
        assert copy.predict_table(new).equals(model.predict_table(new))


@pytest.mark.parametrize("each", [1, 4])
@pytest.mark.parametrize(
    "model",
    [
        sm.ShapeCVA(PLAIN),
        sm.ShapeCVA(sm.ProcrustesMetricLearner(method="whitening")),
        sm.ShapeClassifier(PLAIN, rule="kernel"),
    ],
)
def test_random_classes_give_no_certainty(model, each):
    fits = (model.fit(sample(24, seed, each=each)) for seed in range(6))
    assert np.mean([fit.predict_proba(sample(50, 99)).max(axis=1) for fit in fits]) < 0.65


def test_the_confidence_of_canonical_variates_is_their_accuracy():
    test, errors = sample(400, 99, gap=0.12), []
    for seed in range(8):
        cva = sm.ShapeCVA(PLAIN).fit(sample(80, seed, gap=0.12))
        errors.append(cva.predict_proba(test).max(axis=1).mean() - cva.score(test))
    assert abs(np.mean(errors)) < 0.04


@pytest.mark.parametrize("method", ["cva", "kernel"])
def test_no_probability_is_known_from_one_unit_a_class(method):
    model, new = make_classifier(method, PLAIN, units="individual"), sample(20, 1)
    model.fit(sample(2, 0, each=20))
    with pytest.warns(sm.ShapeWarning, match="no probability is known"):
        table = model.predict_table(new, least_typicality=0)
    assert table["probability"].isna().all()
    assert table["predicted"].tolist() == model.predict(new).tolist()
    assert model.predict_proba(new).max() < 0.75


@pytest.mark.parametrize("method", ["cva", "kernel"])
def test_many_classes_of_one_leave_the_others_calibrated(method):
    random, errors = np.random.default_rng(0), []
    codes = np.r_[np.repeat(np.arange(4), 25), 4:10]
    for _ in range(5):
        means = random.normal(size=(10, 2)) + random.normal(0, 0.025, (10, 10, 2))
        train, test = means[codes] + random.normal(0, 0.05, (2, len(codes), 10, 2))
        model = make_classifier(method, PLAIN).fit(train, codes)
        errors.append(model.predict_table(test)["probability"].mean() - model.score(test, codes))
    assert abs(np.mean(errors)) < 0.06


def test_an_unusual_size_is_unknown_where_size_is_used(tmp_path):
    def sized(count, seed):
        shapes, random = sample(count, seed, gap=0.3, points=8), np.random.default_rng(seed + 100)
        return shapes.with_points(shapes.to_array() * random.lognormal(0, 0.1, (count, 1, 1)))

    members, lost = sized(200, 99), []
    for seed in range(4):
        sm.ShapeClassifier(PLAIN, rule="kernel", use_size=True).fit(sized(60, seed)).save(
            tmp_path / f"{seed}"
        )
        model = sm.load(tmp_path / f"{seed}")
        lost.append(np.mean(model.predict_table(members)["predicted"] == "unknown"))
        for factor in 0.5, 2:
            table = model.predict_table(members.to_array() * factor)
            assert (table["predicted"] == "unknown").all()
    assert np.mean(lost) <= 0.05


def test_pictures_show_the_training_shapes_held_out():
    noise, real, new = sample(30, 1, points=60), sample(30, 1, gap=0.6), sample(5, 2, points=60)

    def overlap(scores):
        return scores[::2, 0].max() > scores[1::2, 0].min()

    cva = sm.ShapeCVA(PLAIN).fit(noise)
    assert not overlap(cva.transform(noise))
    held_out = cva._transform_held_out(noise)
    assert overlap(held_out)
    assert not overlap(sm.ShapeCVA(PLAIN).fit(real)._transform_held_out(real))
    mixed = sm.Shapes.concat([noise[::-2], new])
    expected = np.vstack([held_out[::-2], cva.transform(new)])
    ax = sm.plot.morphospace(cva, mixed, [0] * 20, shapes=None)
    assert_allclose(ax.collections[0].get_offsets()[:, 0], expected[:, 0])


def test_the_sharpness_has_the_least_loss():
    random = np.random.default_rng(0)
    codes = random.integers(3, size=50)
    scores = 30 * (np.eye(3)[codes] + random.normal(size=(50, 3)))
    targets = np.eye(3)[codes] * (1 - 2 / 52) + 2 / 52 / 3
    best = minimize_scalar(lambda t: -np.sum(targets * log_softmax(t * scores, axis=1)))
    found = _core.vectors.fit_sharpness(scores, codes.tolist(), 1e-9, 10, True)[0]
    assert found == pytest.approx(best.x, rel=1e-5)


def test_leaving_a_unit_out_equals_fitting_without_it():
    random, units = np.random.default_rng(0), np.repeat([3, 0, 5, 1, 2], [1, 1, 2, 2, 9])
    rows, targets = random.normal(size=(15, 3)), random.normal(size=(15, 2))
    rows -= rows.mean(axis=0)
    design, penalty = np.c_[rows, np.ones(15)], np.diag([0.5, 0.5, 0.5, 0])

    def residuals(train):
        own = design[train]
        return targets - design @ np.linalg.solve(own.T @ own + penalty, own.T @ targets[train])

    whitened = rows @ np.linalg.inv(np.linalg.cholesky(rows.T @ rows + penalty[:3, :3])).T
    expected = [residuals(units != unit)[row] for row, unit in enumerate(units)]
    assert_allclose(_left_out_residuals(whitened, residuals(units >= 0), units), expected)


def test_only_real_classes_beat_the_shuffled_importances():
    def beats(shapes):
        learner = sm.ProcrustesMetricLearner().fit(shapes)
        return learner.importance_.max() > learner.shuffled_importance_.max()

    assert sum(beats(sample(16, seed, each=3, points=5)) for seed in range(8)) <= 2
    learner = sm.ProcrustesMetricLearner().fit(sample(60, 0, gap=0.15, points=12))
    assert learner.importance_[0] > learner.shuffled_importance_[:, 0].max()
    assert "shuffled labels" in sm.plot.importance(learner).get_title("right")
