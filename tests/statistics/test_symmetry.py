import numpy as np
import pandas as pd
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
    found = symmetry(None, values, "who", "side", data=data, calibrated=False, random_state=0).table
    error = ["who:side", "who:side", "Residuals"]
    plain = {"ss_type": 1, "equal_spread": True, "error": error, "random_state": 0}
    expected = linear_model(None, values, "who * side", data, **plain).table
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


def test_forgotten_pairs_are_refused():
    heads = FACE + 0.02 * np.random.default_rng(0).normal(size=(4, 6, 3))
    with pytest.raises(ValueError, match="from its own mirror image"):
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


def test_results_follow_the_individuals_first_appearance_and_are_matched_by_name():
    rng = np.random.default_rng(0)
    names, width = [f"fish{k}" for k in rng.permutation(12)], rng.uniform(0.8, 1.2, 12)
    heads = FACE * np.c_[width, np.ones((12, 2))][:, None]
    twice = np.tile(heads, (2, 1, 1)) + 0.003 * rng.normal(size=(24, 6, 3))
    shapes = Shapes(twice, metadata={"own": np.tile(width, 2)})
    result = symmetry(METRIC, shapes, names * 2, pairs=[[2, 3], [4, 5]], n_permutations=1)
    assert result.symmetric.names == result.asymmetry.index.tolist() == names
    np.testing.assert_array_equal(result.symmetric.metadata["own"], width)
    for data in {"width": width}, pd.DataFrame({"width": width}, index=names).sort_index():
        fit = linear_model(METRIC, result.symmetric, "width", data, n_permutations=1)
        assert fit.table.loc["width", "r_squared"] > 0.9


def test_the_asymmetry_of_numbered_individuals_is_matched_by_number():
    numbers, lean = [7, 3, 9, 1, 5, 8], np.linspace(0.05, 0.3, 6)
    heads = FACE + 0.001 * np.random.default_rng(0).normal(size=(6, 6, 3))
    heads[:, 0, 0] += lean
    found = symmetry(METRIC, heads, numbers, pairs=[[2, 3], [4, 5]], n_permutations=1).asymmetry
    data = pd.DataFrame({"id": numbers, "lean": lean}).set_index("id").sort_index()
    assert linear_model(None, found["total"], "lean", data).table.loc["lean", "r_squared"] > 0.99


def test_levels_of_error_are_nested_and_each_is_tested_against_the_next():
    rng, rows = np.random.default_rng(0), np.delete(np.arange(96), [1, 50])
    data = pd.DataFrame({"who": rows // 12, "side": rows // 6 % 2, "photo": rows // 2 % 3})
    values = rng.normal(size=(94, 4)) + 2 * rng.normal(size=(48, 4))[rows // 2]
    found = symmetry(None, values, "who", "side", error="photo", data=data, random_state=0).table
    by_photo, by_side = (
        pd.DataFrame(values).groupby(rows // size).transform("mean").to_numpy() for size in (2, 6)
    )
    squares = [np.sum((by_photo - by_side) ** 2), np.sum((values - by_photo) ** 2)]
    np.testing.assert_allclose(found.loc[["photo", "Residuals"], "ss"], squares)
    assert found["df"].tolist() == [7, 1, 7, 32, 46, 93]
    assert found["error"].tolist()[:4] == [*["individual:side"] * 2, "photo", "Residuals"]
    np.testing.assert_allclose(found["f"][2:4], found["ms"].to_numpy()[2:4] / found["ms"][3:5])
    assert found.loc["photo", "p"] == 0.001
    assert found.loc["individual:side", "p"] > 0.05
    with pytest.raises(ValueError, match="level 2 of error has only one value"):
        symmetry(None, values, "who", "side", error=["photo", "side"], data=data)


def test_a_last_level_of_error_without_replicates_takes_the_residuals_place():
    heads = FACE + 0.02 * np.random.default_rng(0).normal(size=(12, 6, 3))
    options = {"pairs": [[2, 3], [4, 5]], "data": {"photo": [1, 2] * 6}, "random_state": 0}
    named = symmetry(METRIC, heads, np.arange(12) // 2, error="photo", **options).table
    plain = symmetry(METRIC, heads, np.arange(12) // 2, **options).table
    assert named.index[3] == "photo"
    np.testing.assert_allclose(named.iloc[:, :7], plain.iloc[:, :7])


@pytest.mark.parametrize("photo", ["photo", "Aufnahme"])
@pytest.mark.parametrize("sides", [None, "side"])
@pytest.mark.filterwarnings("ignore:'Aufnahme' divides the repeated measurements")
def test_the_photographs_error_is_not_taken_for_asymmetry(photo, sides):
    rng, (who, side, shot, click) = (
        np.random.default_rng(0),
        np.indices((8, 2, 3, 2)).reshape(4, -1),
    )
    heads = FACE + 0.02 * rng.normal(size=(48, 6, 3)).repeat(2, axis=0)
    heads += 0.01 * rng.normal(size=heads.shape)
    data = {"side": side} if sides else {}
    data |= {"click": click, "remark": np.where(np.arange(96) < 2, "blurred", "fine")}
    data[photo] = shot if sides else 3 * side + shot
    options = {"data": data, "pairs": None if sides else [[2, 3], [4, 5]], "random_state": 0}
    found, named, none = (
        symmetry(METRIC, heads, who, sides, error=error, **options).table
        for error in ("auto", photo, ())
    )
    pd.testing.assert_frame_equal(found, named)
    assert none.loc["individual:side", "f"] > 1.5 * found.loc["individual:side", "f"]
    assert found.loc["individual:side", "p"] > 0.05


def test_several_levels_of_error_are_found_in_their_order():
    rng, rows = np.random.default_rng(0), np.arange(160)
    data = {"click": rows % 2, "photo": rows // 2 % 2, "mounting": rows // 4 % 2}
    values = sum(size * rng.normal(size=(160, 4))[rows // size] for size in (1, 2, 4))
    with pytest.warns(UserWarning, match="'mounting' divides the repeated measurements"):
        found = symmetry(None, values, rows // 16, rows // 8 % 2, data=data).table
    assert found.index[3:6].tolist() == ["mounting", "photo", "Residuals"]


def test_repeats_of_a_specimen_are_not_taken_for_individuals():
    heads = FACE + 0.02 * np.random.default_rng(0).normal(size=(12, 6, 3))
    options = {"pairs": [[2, 3], [4, 5]], "data": {"specimen": np.arange(12) // 2}}
    with pytest.raises(ValueError, match="share their 'specimen'"):
        symmetry(METRIC, heads, **options)
    assert len(symmetry(METRIC, heads, "name", **options).symmetric) == 12


def test_an_embedding_is_refused_where_it_cannot_be_calibrated():
    heads = FACE + 0.02 * np.random.default_rng(0).normal(size=(20, 6, 3))
    options = {"pairs": [[2, 3], [4, 5]], "space": "embedding"}
    with pytest.raises(ValueError, match="midline in 3D"):
        symmetry(METRIC, heads, **options)
    assert symmetry(METRIC, heads, calibrated=False, **options).space == "embedding"
    assert symmetry(METRIC, heads[..., :2], **options).space == "embedding"
