import numpy as np
import pytest

from shapemetric import ProcrustesMetric, Shapes, linear_model, symmetry
from tests.families import FAMILIES

METRIC = ProcrustesMetric()
FACE = np.array([[0, 3, 1], [0, -2, 2], [-1, 1, 0], [1, 1, 0], [-2, -1, 0], [2, -1, 0]], float)


def test_matching_symmetry_is_the_sequential_anova_even_if_unbalanced():
    rng = np.random.default_rng(0)
    rows = np.delete(np.arange(48), [0, 5, 6, 20])
    data = {"who": (rows // 6).astype(str), "side": np.array(["L", "R"])[rows % 2]}
    values = rng.normal(size=(44, 5)) + 3 * rng.normal(size=(8, 5))[rows // 6]
    found = symmetry(None, values, "who", "side", data=data, random_state=0).table
    error = ["who:side", "who:side", "Residuals"]
    expected = linear_model(None, values, "who * side", data, error=error, random_state=0).table
    np.testing.assert_allclose(found.iloc[:, :5], expected.iloc[:, :5])
    assert found["p"].iloc[2] == expected["p"].iloc[2]
    assert found["p"].iloc[0] < 0.01 < found["p"].iloc[1]


def test_object_symmetry_finds_each_kind_of_variation():
    rng = np.random.default_rng(0)
    heads = (FACE + 0.02 * rng.normal(size=(15, 6, 3))) * rng.normal(1, 0.15, (15, 1, 3))
    heads[:, 0, 0] += 0.1
    twice = np.repeat(heads, 2, axis=0) + 0.003 * rng.normal(size=(30, 6, 3))
    metadata = {"id": np.repeat(np.arange(15), 2), "photo": [1, 2] * 15}
    shapes = Shapes(twice, labels=metadata["id"] % 3, metadata=metadata, point_names=list("abcdef"))
    result = symmetry(METRIC, shapes, "id", pairs=[["c", "d"], ["e", "f"]], random_state=0)
    assert result.table["df"].tolist() == [14, 1, 14, 30, 59]
    assert result.table["p"].max() < 0.01
    for head in result.symmetric:
        assert METRIC.distance(head, head[[0, 1, 3, 2, 5, 4]] * [-1, 1, 1]) < 1e-7
    assert result.symmetric.labels.tolist() == [0, 1, 2] * 5
    assert list(result.symmetric.metadata) == ["size", "log_size", "id"]
    sides = [METRIC.distance(head, head[[0, 1, 3, 2, 5, 4]] * [-1, 1, 1]) for head in heads]
    np.testing.assert_allclose(result.asymmetry["total"], sides, rtol=0.15)


def test_outlines_have_matching_symmetry_too():
    family = FAMILIES["closed"]
    left = family.shapes(10)
    right = (left + 0.01 * np.random.default_rng(1).normal(size=left.shape)) * [-1, 1]
    result = symmetry(family.metric, [*left, *right], [*range(10)] * 2, ["L"] * 10 + ["R"] * 10)
    assert result.table.index.tolist() == ["individual", "side", "individual:side", "Total"]
    assert result.table.loc["individual", "r_squared"] > 0.9


def test_forgotten_pairs_are_noticed():
    heads = FACE + 0.02 * np.random.default_rng(0).normal(size=(4, 6, 3))
    with pytest.warns(UserWarning, match="from its own mirror image"):
        symmetry(METRIC, heads, pairs=[[2, 3]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either sides"),
        ({"sides": list("LRLR")}, "pass individuals"),
        ({"sides": list("LRLL"), "individuals": list("aabb")}, "only one side.*'b'"),
        ({"sides": list("LRlr"), "individuals": list("aabb")}, "two sides"),
        ({"pairs": [[2, 3], [3, 4]]}, "each paired landmark once"),
    ],
)
def test_bad_designs_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        symmetry(METRIC, FAMILIES["landmarks"].shapes(4), **options)
