import numpy as np
import pandas as pd
import pytest

from shapemetric import ProcrustesMetric, Shapes, modularity, two_block_pls
from tests.families import FAMILIES


def first_correlation(x, y):
    left, _, right = np.linalg.svd(x.T @ (y - y.mean(axis=0)))
    return np.corrcoef(x @ left[:, 0], y @ right[0])[0, 1]


@pytest.mark.parametrize("size", [(30, 4, 1), (60, 40, 30), (12, 50, 70)])
def test_pls_is_the_svd_of_every_shuffle(size):
    rng = np.random.default_rng(0)
    x, y = (rng.normal(size=(size[0], columns)) for columns in size[1:])
    orders = rng.random((49, size[0])).argsort(axis=1)
    pls = two_block_pls(None, x, y, n_permutations=orders)
    r = np.array([first_correlation(x[order], y) for order in [slice(None), *orders]])
    assert (pls.r, pls.p) == pytest.approx((r[0], np.mean(r >= r[0])))
    covariance = np.cov(x.T, y.T)[: size[1], size[1] :]
    np.testing.assert_allclose(
        pls.x_vectors.T * pls.singular_values @ pls.y_vectors, covariance, atol=1e-10
    )


@pytest.mark.parametrize("name", FAMILIES)
def test_pls_takes_every_metric_and_matches_rows_by_name(name):
    points, labels = FAMILIES[name].sample(30)
    shapes = Shapes(points, names=[f"s{k}" for k in range(30)])
    diet = pd.DataFrame({"insects": labels}, index=shapes.names).sort_values("insects")
    assert (
        two_block_pls(FAMILIES[name].metric, shapes, diet, n_permutations=99, random_state=0).p
        == 0.01
    )
    assert two_block_pls(FAMILIES[name].metric, shapes, shapes[::-1], n_permutations=9).r > 0.99


def test_the_covariance_ratio_follows_its_definition():
    shapes, modules = np.random.default_rng(0).normal(size=(20, 7, 3)), np.array(list("aabcbca"))
    covariance = np.cov(shapes.reshape(20, -1).T)
    squares = (covariance - np.diag(np.diag(covariance))) ** 2
    member = modules.repeat(3)[:, None] == list("abc")
    sums = member.T @ squares @ member
    ratios = np.sqrt(sums / np.sqrt(np.outer(np.diag(sums), np.diag(sums))))
    assert modularity(None, shapes, modules).cr == pytest.approx(
        ratios[np.triu_indices(3, 1)].mean()
    )


@pytest.mark.parametrize("dim", [2, 3])
def test_true_modules_are_found_in_any_pose(dim):
    rng = np.random.default_rng(0)
    modules = np.arange(16) % 2
    moves = rng.normal(size=(60, 2))[:, modules, None] * rng.normal(size=(16, dim))
    shapes = 30 * rng.normal(size=(16, dim)) + moves + 0.3 * rng.normal(size=moves.shape)
    result = modularity(ProcrustesMetric(), shapes, modules, random_state=0)
    assert result.p < 0.01
    turned = shapes[::-1] @ np.linalg.qr(rng.normal(size=(dim, dim)))[0]
    assert modularity(ProcrustesMetric(), turned, modules).cr == pytest.approx(result.cr, rel=1e-4)


def test_bad_blocks_and_modules_are_refused():
    shapes, metric = FAMILIES["landmarks"].shapes(6), ProcrustesMetric()
    with pytest.raises(ValueError, match="6 shapes but 5 rows in Y"):
        two_block_pls(metric, shapes, np.arange(5))
    with pytest.raises(ValueError, match="shape 2 has a missing"):
        two_block_pls(metric, shapes, [0, 1, np.nan, 3, 4, 5])
    with pytest.raises(ValueError, match="have 9 landmarks"):
        modularity(metric, shapes, [0, 1])
    with pytest.raises(ValueError, match="at least 2 modules"):
        modularity(metric, shapes, [0] * 9)
