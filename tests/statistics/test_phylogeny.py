import numpy as np
import pandas as pd
import pytest

from shapemetric import (
    NotSupportedError,
    Shapes,
    linear_model,
    phylogenetic_pca,
    phylogenetic_signal,
)
from tests.families import FAMILIES, WITHOUT_MEANS


def random_tree(count, seed=0):
    """Newick text with uneven tips and some polytomies, and its covariance."""
    rng = np.random.default_rng(seed)
    clades, covariance = [(f"sp_{k}", [k]) for k in range(count)], np.zeros((count, count))
    while len(clades) > 1:
        parts, members = [], []
        for _ in range(min(len(clades), rng.choice([2, 2, 3]))):
            (text, tips), length = clades.pop(rng.integers(len(clades))), rng.uniform(0.1, 2)
            covariance[np.ix_(tips, tips)] += length
            parts.append(f"{text}:{length}")
            members += tips
        clades.append((f"({','.join(parts)})", members))
    return f"{clades[0][0]};", covariance


TREE, COVARIANCE = random_tree(25)
NAMES = [f"Sp {k}" for k in range(25)]
VALUES = np.linalg.cholesky(COVARIANCE) @ np.random.default_rng(1).normal(size=(25, 60))


@pytest.mark.parametrize("share", [1, 0.4, 0])
def test_pgls_is_least_squares_after_the_cholesky_factor(share):
    covariance = share * COVARIANCE + (1 - share) * np.diag(np.diag(COVARIANCE))
    data = pd.DataFrame({"x": VALUES[:, 0]}, index=NAMES)
    fit = linear_model(None, VALUES[:, 1:], "x", data, tree=TREE, tree_lambda=share)
    same = linear_model(None, VALUES[:, 1:], "x", data, tree=TREE, pagel_lambda=share)
    assert fit.tree_lambda == same.tree_lambda == share
    white = np.linalg.solve(np.linalg.cholesky(covariance), np.c_[np.ones(25), VALUES])
    slopes, residual = np.linalg.lstsq(white[:, :2], white[:, 2:])[:2]
    total = np.linalg.lstsq(white[:, :1], white[:, 2:])[1]
    np.testing.assert_allclose(fit.table["ss"].iloc[1:], [residual.sum(), total.sum()])
    np.testing.assert_allclose(fit.coefficients, slopes, atol=1e-10)


def test_signal_and_root_follow_their_definitions_on_a_pruned_tree(tmp_path):
    (tmp_path / "tree.nwk").write_text(TREE, encoding="utf-8-sig")
    values, covariance = pd.DataFrame(VALUES, index=NAMES)[3:], COVARIANCE[3:, 3:]
    inverse = np.linalg.inv(covariance)
    root = inverse.sum(axis=0) @ VALUES[3:] / inverse.sum()
    left = VALUES[3:] - root
    k = (
        np.sum(left**2)
        / np.sum(left * (inverse @ left))
        / (np.trace(covariance) - 22 / inverse.sum())
        * 21
    )
    with pytest.warns(UserWarning, match="3 tips have no shape"):
        result = phylogenetic_signal(None, values, tmp_path / "tree.nwk")
    assert (result.k, result.p) == pytest.approx((k, 0.001))
    with pytest.warns(UserWarning, match="3 tips"):
        np.testing.assert_allclose(phylogenetic_pca(None, values, TREE, method="gls").centre, root)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_metric_has_signal_and_ancestors(name):
    metric, shapes = (
        FAMILIES[name].metric,
        Shapes(FAMILIES[name].shapes(6), names=list("abcdef")),
    )
    tree = "((a:1,c:1,e:1):9,(b:1,d:1,f:1):9);"
    wrong = "((b:1,c:1,e:1):9,(a:1,d:1,f:1):9);"
    assert (
        phylogenetic_signal(metric, shapes, tree).k > phylogenetic_signal(metric, shapes, wrong).k
    )
    if name in WITHOUT_MEANS:
        with pytest.raises(NotSupportedError, match="means"):
            phylogenetic_pca(metric, shapes, tree)
        return
    pca = phylogenetic_pca(metric, shapes, tree)
    assert pca.edges.tolist() == [[6, 7], [7, 0], [7, 2], [7, 4], [6, 8], [8, 1], [8, 3], [8, 5]]
    assert metric.pairwise(shapes, pca.ancestral_shapes[1:]).argmin(axis=1).tolist() == [0, 1] * 3


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ("((a:1,b:1):1,x:2);", "no tip for 'c'"),
        ("((a,b),c);", "has no length"),
        ("((a:1,b:-1):1,c:2);", "negative"),
        ("((a:0,b:0):1,c:2);", "'b' is at distance 0 from 'a'"),
        ("((a:1,b:1):1,c:2", "cannot read the tree"),
        ("((a:1,b:1):1,c:2);((a:1,c:1):1,b:2);", "holds 2 trees"),
    ],
)
def test_bad_trees_are_refused(tree, message):
    with pytest.raises(ValueError, match=message):
        phylogenetic_signal(None, pd.Series({"a": 1, "b": 2, "c": 4}), tree)


@pytest.mark.parametrize("share", [1, 0.7, 0.2, 0])
def test_lambda_is_the_one_of_greatest_restricted_likelihood(share):
    def scaled(pagel):
        return np.linalg.cholesky(pagel * COVARIANCE + (1 - pagel) * np.diag(np.diag(COVARIANCE)))

    def deviance(pagel):
        x, y = (np.linalg.solve(scaled(pagel), one) for one in (design, values))
        logs = 2 * np.linalg.slogdet(scaled(pagel))[1] + np.linalg.slogdet(x.T @ x)[1]
        return logs + 23 * np.log(np.linalg.lstsq(x, y)[1].sum())

    design = np.c_[np.ones(25), VALUES[:, 0]]
    values = scaled(share) @ np.random.default_rng(2).normal(size=(25, 30)) + VALUES[:, :1]
    fit = linear_model(None, values, "x", pd.DataFrame({"x": VALUES[:, 0]}, NAMES), tree=TREE)
    assert fit.tree_lambda == pytest.approx(min(np.linspace(0, 1, 501), key=deviance), abs=0.002)
    assert fit.tree_lambda == pytest.approx(share, abs=0.15)


def test_tips_are_matched_by_a_column_and_incomplete_shapes_left_out():
    metric, points = FAMILIES["landmarks"].metric, FAMILIES["landmarks"].shapes(27)
    x = np.r_[VALUES[:, 0], 1, np.nan]
    columns = {"species": [*NAMES, "fossil", "Sp 3"], "x": x}
    shapes = Shapes(points, names=[f"s{k}" for k in range(27)], metadata=columns)
    clean = Shapes(points[:25], names=NAMES, metadata={"x": x[:25]})
    expected = linear_model(metric, clean, "x", tree=TREE, random_state=0).table
    with pytest.warns(UserWarning, match="left out|matched to the column") as caught:
        fit = linear_model(metric, shapes, "x", tree=TREE, drop_incomplete=True, random_state=0)
    assert [str(one.message) for one in caught] == [
        "the tree's tips are matched to the column 'species'",
        "1 shape is left out for having no 'x': 's26'",
        "1 shape is left out for having no tip: 's25'",
    ]
    assert fit.table.equals(expected)
    with pytest.warns(UserWarning, match="no tip: 's25'"):
        signal = phylogenetic_signal(
            metric, shapes[:26], TREE, tips="species", drop_incomplete=True
        )
    assert signal.k == phylogenetic_signal(metric, clean, TREE).k
    with pytest.raises(ValueError, match=r"no tip for 'fossil'.*drop_incomplete"):
        linear_model(metric, shapes[:26], "x", tree=TREE, tips="species")


def test_the_order_of_the_species_does_not_change_a_test():
    data, order = pd.DataFrame({"x": VALUES[:, 0]}, NAMES), np.random.default_rng(0).permutation(25)
    options = {"tree": TREE, "n_permutations": 9999, "random_state": 0}
    tables = [
        linear_model(None, VALUES[rows, 1:6], "x", data.iloc[rows], **options).table
        for rows in (np.arange(25), order)
    ]
    assert tables[0].loc["x", "f"] == pytest.approx(tables[1].loc["x", "f"])
    assert tables[0].loc["x", "p"] == pytest.approx(tables[1].loc["x", "p"], abs=0.025)
