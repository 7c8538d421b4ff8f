import numpy as np
import pandas as pd
import pytest

from shapemetric import ProcrustesMetric, Shapes, integration, modularity, two_block_pls
from tests.families import FAMILIES, WITH_MEANS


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


def test_integration_is_the_mean_r_of_the_pairs_of_modules():
    shapes, modules = np.random.default_rng(0).normal(size=(20, 12, 2)), np.arange(12) % 3
    result = integration(None, shapes, np.array(list("abc"))[modules], n_permutations=9)
    blocks = [shapes[:, modules == k].reshape(20, -1) for k in range(3)]
    expected = [first_correlation(blocks[a], blocks[b]) for a, b in [(0, 1), (0, 2), (1, 2)]]
    assert result.r == pytest.approx(np.mean(expected))
    assert result.pairs.loc["c", "a"] == pytest.approx(expected[1])
    assert result.table.columns.tolist() == ["r", "z", "p", "space", "calibrated"]


def test_the_plain_test_of_two_modules_is_that_of_two_blocks():
    shapes = np.random.default_rng(0).normal(size=(20, 8, 3))
    options = {"calibrated": False, "n_permutations": 99, "random_state": 1}
    parts = integration(None, shapes, [0] * 3 + [1] * 5, **options)
    blocks = two_block_pls(None, shapes[:, :3], shapes[:, 3:], **options)
    assert (parts.r, parts.z, parts.p) == pytest.approx((blocks.r, blocks.z, blocks.p), rel=1e-4)
    assert [parts.table["calibrated"][0], blocks.table["calibrated"][0]] == [False, False]


def test_superimposed_parts_are_recognised_in_flat_tables():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(8, 2)) + rng.normal(0, 0.01, (200, 8, 2))
    flat = ProcrustesMetric().mean(noise).aligned.reshape(200, 16).round(6)
    blocks, options = (flat[:, :8], flat[:, 8:]), {"n_permutations": 99, "random_state": 0}
    assert two_block_pls(None, *blocks, calibrated=False, **options).p == 0.01
    assert two_block_pls(None, *blocks, **options).p > 0.05


def test_integration_on_a_tree_is_that_of_the_whitened_species():
    tree = "(((a:1,b:1):2,(c:2,d:2):1):1,((e:1,f:1):1,g:2):2);"
    clades = {"ab": 2, "cd": 1, "abcd": 1, "ef": 1, "efg": 2}
    clades |= dict(zip("abcdefg", [1, 1, 2, 2, 1, 1, 2], strict=True))
    member = np.array([[tip in clade for clade in clades] for tip in "abcdefg"])
    precision = np.linalg.inv(member * list(clades.values()) @ member.T)
    values = np.random.default_rng(0).normal(size=(7, 4))
    centred = values - precision.sum(axis=0) @ values / precision.sum()
    white = np.linalg.cholesky(precision).T @ centred
    left, _, right = np.linalg.svd(white[:, :2].T @ white[:, 2:])
    a, b = white[:, :2] @ left[:, 0], white[:, 2:] @ right[0]
    table = pd.DataFrame(values, index=list("abcdefg"))[::-1]
    result = integration(None, table, [0, 0, 1, 1], tree=tree, tree_lambda=1)
    assert result.r == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
    assert 0 <= integration(None, table, [0, 0, 1, 1], tree=tree).table["tree_lambda"][0] <= 1


@pytest.mark.parametrize("name", WITH_MEANS)
def test_modules_take_every_metric_with_a_mean_on_any_threads(name):
    metric, shapes = FAMILIES[name].metric, FAMILIES[name].shapes(20)
    count = len(metric.mean(shapes[:2]).points)
    modules = np.arange(count) < count / 2
    for test in modularity, integration:
        one, two = (test(metric, shapes, modules, random_state=0, n_jobs=n).table for n in (1, 2))
        pd.testing.assert_frame_equal(one, two)
    assert one["p"][0] < 0.05  # The two forms differ in both halves.


def test_a_part_without_a_shape_of_its_own_needs_the_plain_test():
    shapes, modules = FAMILIES["landmarks"].shapes(12), [0] * 2 + [1] * 7
    with pytest.raises(ValueError, match="a part of 2 landmarks has no shape of its own"):
        integration(ProcrustesMetric(), shapes, modules)
    assert integration(ProcrustesMetric(), shapes, modules, calibrated=False).r > 0.5


def test_repeated_measurements_are_no_evidence_of_covariation():
    metric, mean = ProcrustesMetric(), np.random.default_rng(0).normal(size=(8, 2))
    who, p = np.arange(45) // 3, []
    for seed in range(20):
        rng, options = np.random.default_rng(seed), {"n_permutations": 99, "random_state": seed}
        points = mean + rng.normal(0, 0.03, (15, 8, 2))[who] + rng.normal(0, 0.005, (45, 8, 2))
        shapes, diet = Shapes(points, metadata={"specimen": who}), rng.normal(size=(15, 2))[who]
        for units in "auto", None:
            tied = integration(metric, shapes, np.arange(8) // 4, units=units, **options)
            pls = two_block_pls(metric, shapes, diet, units=units, **options)
            assert tied.units == pls.units == (units and "specimen")
            p.append([tied.p, pls.p])
    found = np.less_equal(p, 0.05)
    assert found[::2].sum(axis=0).max() <= 3
    assert found[1::2].sum(axis=0).min() >= 15
