"""The pictures of linear models and phylogenies."""

import numpy as np
import pandas as pd
import pytest

from shapemetric import NotSupportedError, ProcrustesMetric, Shapes, linear_model, plot, statistics
from tests.families import FAMILIES
from tests.plot.drawn import legend_texts, markers, paths, strokes

PLAIN = ProcrustesMetric()


@pytest.fixture(scope="module")
def fit():
    X, y = FAMILIES["landmarks"].sample(20)
    sizes = np.linspace(1, 3, 20)
    X[:, 0, 0] += 0.3 * sizes
    shapes = Shapes(X * sizes[:, None, None], labels=np.array(["a", "b"])[y], links=[(0, 1)])
    return linear_model(PLAIN, shapes, "log_size * label", n_permutations=9)


def test_an_effect_shows_the_predictions(fit):
    ends = fit.data["log_size"].agg(["min", "max"]).tolist()
    for name, values in ("log_size", ends), ("label", ["a", "b"]):
        drawn = markers(plot.effect(fit, name, magnify=1))[1::2]
        for shape, expected in zip(drawn, fit.predict({name: values}), strict=True):
            assert PLAIN.distance(shape, expected) < 1e-6


def test_a_magnified_effect_says_so(fit):
    plain, thrice = (plot.effect(fit, "log_size", [1.5], magnify=m) for m in (1, 3))
    assert PLAIN.distance(*markers(thrice)) == pytest.approx(
        3 * PLAIN.distance(*markers(plain)), 0.02
    )
    assert thrice.get_title("right").endswith("3")
    assert [text.get_text() for text in thrice.texts] == ["log_size = 1.5"]


@pytest.mark.parametrize("family", ["closed", "curve sets"])
def test_effects_on_curves(family):
    X, y = FAMILIES[family].sample(6)
    fit = linear_model(FAMILIES[family].metric, X, "C(form)", {"form": y}, n_permutations=9)
    assert [text.get_text() for text in plot.effect(fit, "form", like=X[0]).texts] == ["0", "1"]


def test_an_effect_needs_shapes():
    with pytest.raises(NotSupportedError, match="without a metric"):
        plot.effect(linear_model(None, [1, 3, 4, 8], "age", {"age": [0, 1, 2, 3]}), "age")


def test_allometry_draws_each_class_with_its_own_line(fit):
    ax, scores = plot.allometry(fit), fit.regression_scores()
    for name, points, stroke in zip(legend_texts(ax), markers(ax), strokes(ax), strict=True):
        own = scores[fit.data["label"] == name].sort_values("log_size")
        np.testing.assert_allclose(points[np.argsort(points[:, 0])], own[["log_size", "score"]])
        np.testing.assert_allclose(paths(stroke)[0], own.iloc[[0, -1], [0, 2]])


def test_branches_join_species_to_their_ancestors():
    tips = Shapes(FAMILIES["landmarks"].shapes(4), names=["a", "b", "c", "$d$"])
    pca = statistics.phylogenetic_pca(PLAIN, tips, "((a:1,b:1):1,(c:1,'$d$':1):1);")
    ax = plot.phylomorphospace(pca, components=(1, 0))
    species = pca.scores[["PC2", "PC1"]].to_numpy()
    np.testing.assert_allclose(markers(ax)[-1], species)
    parent = {tuple(child): tuple(start) for start, child in paths(strokes(ax)[0])}
    a, b, c, d = (parent[tuple(place)] for place in species)
    assert a == b != c == d
    assert parent[a] == parent[c] == tuple(pca.ancestors.iloc[0][["PC2", "PC1"]])
    assert [text.get_text() for text in ax.texts] == tips.names


def test_a_series_finds_its_species_by_name():
    tips = Shapes(FAMILIES["landmarks"].shapes(4), names=[*"abcd"])
    pca = statistics.phylogenetic_pca(PLAIN, tips, "((a:1,b:1):1,(c:1,d:1):1);")
    ax = plot.phylomorphospace(pca, pd.Series({"d": "sea", "c": "land", "b": "land", "a": "land"}))
    np.testing.assert_allclose(markers(ax)[-1], pca.scores.loc[["d"], ["PC1", "PC2"]])
