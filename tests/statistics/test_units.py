import numpy as np
import pandas as pd
import pytest
from scipy import stats

from shapemetric import ProcrustesMetric, Shapes, evaluate, linear_model, permutation_test
from shapemetric.estimators.learner import _shuffle
from tests.families import FAMILIES

METRIC = ProcrustesMetric()


def plate(wells, seed=0, effect=0.0):
    """Triangles with a well effect, and from 5 to 40 in a well."""
    rng = np.random.default_rng(seed)
    well = np.repeat(np.arange(sum(wells)), rng.integers(5, 40, sum(wells)))
    drug = np.repeat(np.arange(len(wells)), wells)[well]
    tips = rng.normal(size=(sum(wells), 2))[well] + rng.normal(size=(len(well), 2))
    points = np.tile([[0.0, 0], [100, 0], [50, 80]], (len(well), 1, 1))
    points[:, 2] += tips + effect * drug[:, None]
    return Shapes(points, labels=drug, metadata={"well": well})


def test_a_term_between_units_is_tested_on_their_means():
    shapes = plate([4, 6], effect=1)
    heights, data = (
        shapes.to_array()[:, 2, 1],
        {"drug": shapes.labels.astype(str), **shapes.metadata},
    )
    fit = linear_model(None, heights, "drug", data, units="well", equal_spread=True)
    means = pd.Series(heights).groupby(data["well"]).mean()
    assert fit.table.loc["drug", "f"] == pytest.approx(
        stats.f_oneway(means[:4], means[4:]).statistic
    )
    assert fit.errors.loc["drug"].tolist() == ["well", 8]
    assert fit.table["ss"].equals(linear_model(None, heights, "drug", data).table["ss"])
    assert fit.pairwise("drug")["between_halves"][0] == pytest.approx(means[:4].std())


def test_a_term_within_units_is_the_paired_test():
    rng = np.random.default_rng(0)
    values = 10 * rng.normal(size=(8, 1)) + rng.normal(size=(8, 2)) + [0, 1]
    data = {"animal": np.repeat(np.arange(8), 2), "side": ["left", "right"] * 8}
    fit = linear_model(
        None, values.ravel(), "side", data, units="animal", n_permutations=9999, random_state=0
    )
    exact = stats.permutation_test(
        values.T, lambda a, b: np.mean(a - b), permutation_type="samples"
    )
    assert fit.table.loc["side", "f"] == pytest.approx(stats.ttest_rel(*values.T).statistic ** 2)
    assert fit.table.loc["side", "p"] == pytest.approx(exact.pvalue, abs=0.015)
    assert fit.pairwise("side")["p"][0] == fit.table.loc["side", "p"]


def test_false_positives_stay_at_the_nominal_rate():
    by_wells, by_cells = [], []
    for seed in range(150):
        shapes, options = plate([4, 7], seed), {"n_permutations": 99, "random_state": seed}
        by_wells.append(permutation_test(METRIC, shapes, units="well", **options).p_value)
        by_cells.append(
            permutation_test(METRIC, shapes, units=None, space="tangent", **options).p_value
        )
    assert np.mean(np.less_equal(by_cells, 0.05)) > 0.5
    for level in 0.05, 0.5:
        assert stats.binomtest(sum(p <= level for p in by_wells), 150, level).pvalue > 0.001


def test_both_functions_agree_and_find_a_real_effect():
    shapes = plate([5, 5, 5], effect=3)
    fit = linear_model(METRIC, shapes, "label", units="well", random_state=0)
    test = permutation_test(METRIC, shapes, units=shapes.metadata["well"], random_state=0)
    assert [test.statistic, test.p_value, test.r_squared] == pytest.approx(
        fit.table.loc["label", ["f", "p", "r_squared"]].tolist()
    )
    assert fit.pairwise("label", control=0)["p_adjusted"].max() < 0.05


def test_a_difference_of_means_is_not_one_of_disparities():
    found = []
    for effect in 0, 30:
        shapes = plate([5, 5, 5], effect=effect)
        fit = linear_model(None, shapes, "label", units="well", random_state=0)
        found.append(fit.disparity("label", control=0)[["adjusted_difference", "p"]])
    np.testing.assert_allclose(*found)


@pytest.mark.parametrize(("wells", "least"), [([1, 1], "1,"), ([3, 3], "about 0.1,")])
def test_too_few_units_are_pointed_out(wells, least):
    shapes, message = plate(wells, effect=50), f"too few units.*below {least}"
    with pytest.warns(UserWarning, match=message):
        assert linear_model(METRIC, shapes, "label", units="well").table["p"].iloc[0] > 0.05
    with pytest.warns(UserWarning, match=message):
        assert permutation_test(METRIC, shapes, units="well").p_value > 0.05


def test_units_are_shuffled_within_strata():
    shapes = plate([6, 6], effect=50)
    wells = shapes.metadata["well"]
    groups = np.isin(wells, [0, 7, 8, 9, 10, 11])
    assert (
        permutation_test(METRIC, shapes, np.isin(wells, range(5, 12)), units=wells).p_value < 0.05
    )
    assert (
        permutation_test(
            METRIC, shapes, groups, units=wells, strata="label", random_state=0
        ).p_value
        > 0.05
    )


def test_a_unit_in_two_groups_is_refused():
    shapes, labels = FAMILIES["landmarks"].sample(8)
    with pytest.raises(ValueError, match="must lie in one group"):
        permutation_test(METRIC, shapes, labels, units=np.arange(8) // 2)


def test_groups_of_a_split_plot_are_compared_at_their_own_level():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"animal": np.repeat(range(12), 2), "side": ["L", "R"] * 12})
    data["diet"] = np.where(data["animal"] < 6, "fat", "lean")
    values = rng.normal(size=12).repeat(2) + 0.1 * rng.normal(size=24)
    values += 9 * (data["diet"] == "lean") + (data["side"] == "R")
    fit = linear_model(None, values, "diet * side", data, units="animal", random_state=0)
    assert fit.errors["error_df"].tolist() == [10, 11, 11]
    p = fit.pairwise(["diet", "side"], control=("fat", "L")).set_index("group")["p"]
    assert p["fat.R"] == pytest.approx(2 / 2**6, abs=0.02)
    assert p["lean.L"] < 0.01
    with pytest.raises(ValueError, match="leave 'animal' out"):
        linear_model(
            None,
            values,
            "I(animal) + side",
            data.assign(animal=data["animal"] ** 2),
            units="animal",
        )


def test_units_are_found_and_every_table_says_so():
    shapes = plate([5, 5], effect=3)
    fit = linear_model(METRIC, shapes, "label", random_state=0)
    assert fit.table.equals(
        linear_model(METRIC, shapes, "label", units="well", random_state=0).table
    )
    assert fit.units == permutation_test(METRIC, shapes).table["units"][0] == "well"
    assert "10 whole 'well'" in repr(fit)
    for table in fit.table, fit.pairwise(), fit.disparity("label"), fit.disparity("label", 0):
        assert table.attrs == fit.choices
    assert linear_model(METRIC, shapes, "label", units=None).units is None
    with pytest.raises(ValueError, match=r"here 'well'.*units=None"):
        permutation_test(METRIC, shapes, space="distances")


def test_a_unit_is_weighted_for_its_size():
    rng, sizes = np.random.default_rng(0), np.array([2, 3, 50, 40, 30, 4, 60, 20])
    well = np.repeat(np.arange(8), sizes)
    values = pd.Series(0.6 * rng.normal(size=8)[well] + rng.normal(size=len(well)))
    fit = linear_model(None, values, "drug", {"drug": well < 4, "well": well})

    means = values.groupby(well).mean().to_numpy().reshape(2, 4)
    noise = np.sum((values - means.ravel()[well]) ** 2) / (len(well) - 8) / sizes.reshape(2, 4)
    weights = 1 / (means.var(axis=1, ddof=1).mean() - noise.mean() + noise)
    shares = weights / weights.sum(axis=1, keepdims=True)
    centres = np.sum(shares * means, axis=1)
    error = np.sum(shares**2 * (means - centres[:, None]) ** 2 / (1 - shares))
    assert fit.table["f"].iloc[0] == pytest.approx(np.diff(centres)[0] ** 2 / error)


@pytest.fixture
def wings():
    """Each of 16 flies has two wings, which are each measured twice."""
    rng, row = np.random.default_rng(0), np.arange(64)
    data = pd.DataFrame({"g": row // 32, "fly": 10 + row // 4, "wing": row // 2 % 2}).astype(str)
    data["sex"] = np.where(row // 4 % 3, "f", "m")
    data["x"] = rng.normal(size=16)[row // 4] + 0.01 * rng.normal(size=64)
    values = rng.normal(size=(16, 3))[row // 4] + 0.3 * rng.normal(size=(64, 3))
    return values + 2 * data[["x"]].to_numpy(), data


@pytest.mark.parametrize("nesting", ["g / fly", "g + fly", "g / factor(fly)"])
def test_a_nested_factor_is_the_unit(wings, nesting):
    nested, flat = (
        linear_model(None, wings[0], f"sex + {formula}", wings[1], random_state=0)
        for formula in (nesting, "g")
    )
    assert nested.units == flat.units == "fly"
    assert nested.errors["error"].iloc[-1] == "Residuals"
    np.testing.assert_allclose(nested.table[:2][["f", "p"]], flat.table[:2][["f", "p"]])
    columns = ["distance", "between_halves", "p"]
    np.testing.assert_allclose(nested.pairwise("g")[columns], flat.pairwise("g")[columns])


@pytest.mark.parametrize(("formula", "error"), [("g / fly", "g:fly"), ("g + fly", "fly")])
def test_pairs_are_tested_against_their_factors_error_term(wings, formula, error):
    fit = linear_model(None, wings[0], formula, wings[1], error={"g": error}, random_state=0)
    by_units = linear_model(None, wings[0], "g", wings[1], units="fly", random_state=0)
    pd.testing.assert_frame_equal(fit.pairwise("g"), by_units.pairwise("g"))
    nested = linear_model(None, wings[0], formula, wings[1], units="fly", random_state=0)
    pd.testing.assert_frame_equal(*(one.disparity("g", pairwise=True) for one in (fit, nested)))


def test_a_crossed_error_term_gives_the_paired_comparison():
    shapes = tanks(8, shared=20, effect=2)
    data = {"diet": shapes.labels == 1, "lake": shapes.metadata["tank"].astype(str)}
    heights, options = shapes.to_array()[:, 2, 1], {"random_state": 0, "equal_spread": True}
    fit = linear_model(None, heights, "diet * lake", data, error={"diet": "diet:lake"}, **options)
    cells = {name: values[::8] for name, values in data.items()}
    of_means = linear_model(None, heights.reshape(16, 8).mean(1), "diet + lake", cells, **options)
    np.testing.assert_allclose(*(one.pairwise("diet")[["z", "p"]] for one in (fit, of_means)))


def test_each_nested_level_is_tested_against_the_next(wings):
    fit = linear_model(None, wings[0], "g / fly / wing", wings[1])
    assert fit.errors.to_numpy().tolist() == [["fly", 14], ["wing", 16], ["Residuals", 32]]
    ms = fit.table["ms"].to_numpy()
    np.testing.assert_allclose(fit.table["f"][:3], ms[:3] / ms[1:4])


def test_a_covariate_that_varies_mostly_between_units_is_tested_between_them(wings):
    fit = linear_model(None, wings[0], "x", wings[1], random_state=0)
    assert (fit.units, fit.errors["error_df"].iloc[0]) == ("fly", 14)
    assert fit.table["p"].iloc[0] < 0.01


def tanks(count, seed=0, shared=0.0, effect=0.0):
    """Triangles from two diets, each with tanks 0 to count - 1. ``shared`` makes them donors."""
    rng, (diet, tank, _) = np.random.default_rng(seed), np.indices((2, count, 8)).reshape(3, -1)
    tips = rng.normal(size=(2, count, 2))[diet, tank] + 0.3 * rng.normal(size=(len(diet), 2))
    points = np.tile([[0.0, 0], [100, 0], [50, 80]], (len(diet), 1, 1))
    points[:, 2] += tips + shared * rng.normal(size=(count, 2))[tank] + effect * diet[:, None]
    return Shapes(points, labels=diet, metadata={"tank": tank}, kind="landmarks")


@pytest.mark.parametrize("units", ["auto", "tank"])
def test_tanks_that_are_numbered_anew_give_the_test_of_tanks_with_names_of_their_own(units):
    shapes, options = tanks(5, effect=1), {"random_state": 0}
    own = 2 * shapes.metadata["tank"] + shapes.labels
    ours, named = (linear_model(METRIC, shapes, "label", units=u, **options) for u in (units, own))
    assert (ours.units, ours.errors["error_df"].iloc[0]) == ("tank", 8)
    pd.testing.assert_frame_equal(ours.table, named.table)
    pd.testing.assert_frame_equal(ours.pairwise(), named.pairwise())
    test = permutation_test(METRIC, shapes, units=units, **options)
    assert (test.units, test.p) == ("tank", ours.table["p"].iloc[0])


@pytest.mark.parametrize("formula", ["label", "label + factor(tank)"])
def test_blocks_that_differ_give_the_paired_ratio(formula):
    shapes = tanks(5, shared=20, effect=6)
    heights, data = shapes.to_array()[:, 2, 1], {"label": shapes.labels == 1, **shapes.metadata}
    fit = linear_model(None, heights, formula, data, random_state=0)
    paired = stats.ttest_rel(*heights.reshape(2, 5, 8).mean(axis=2))
    assert fit.table.loc["label", "f"] == pytest.approx(paired.statistic**2)
    assert fit.errors.loc["label", "error_df"] == 4
    assert fit.pairwise("label")["p"][0] == fit.table.loc["label", "p"] < 0.05


@pytest.mark.parametrize("count", [5, 8])
def test_blocks_do_not_hide_an_effect_and_leave_disparities_to_test(count):
    shapes = tanks(count, shared=10, effect=5)
    assert permutation_test(METRIC, shapes, random_state=0).p < 0.05
    fit = linear_model(METRIC, shapes, "label", random_state=0)
    assert fit.table["p"].iloc[0] < 0.05 < fit.disparity("label", control=0)["p"][0]


def test_a_factor_within_the_tanks_does_not_split_them():
    shapes = tanks(4)
    fit = linear_model(METRIC, shapes, "label + morph", {"morph": np.arange(64) % 2 == 0})
    assert fit.errors["error_df"].tolist() == [6, 7]


def test_classifiers_hold_out_and_shuffle_tanks_that_are_numbered_anew():
    tables = [evaluate(METRIC, tanks(4, seed), methods="neighbors") for seed in range(5)]
    assert tables[0].attrs == {"units": "tank", "n_units": 4}
    assert np.mean([table["accuracy"][0] for table in tables]) < 0.7
    shapes = tanks(4)
    shuffled = _shuffle(shapes.labels, shapes.metadata["tank"], np.random.default_rng(0))
    assert (np.ptp(shuffled.reshape(8, 8), axis=1) == 0).all()
    assert (shuffled[:32] != shuffled[32:]).all()


@pytest.mark.parametrize("units", ["auto", "Metadata_Well"])
@pytest.mark.parametrize("wells", [2, 4])
def test_a_well_of_another_plate_is_another_well(units, wells):
    rng, (plate, well, _) = np.random.default_rng(0), np.indices((3, wells, 5)).reshape(3, -1)
    values = 20 * rng.normal(size=3)[plate] + rng.normal(size=(3, wells))[plate, well]
    values += 0.1 * rng.normal(size=len(well))
    data = {"drug": well % 2 == 0, "Metadata_Plate": plate, "Metadata_Well": well}
    fit = linear_model(None, values, "drug", data, units=units, equal_spread=True)
    of_wells = {"drug": data["drug"][::5], "plate": plate[::5].astype(str)}
    means = values.reshape(-1, 5).mean(axis=1)
    expected = linear_model(None, means, "drug + plate", of_wells, equal_spread=True)
    assert fit.errors.loc["drug", "error_df"] == 3 * wells - 4
    assert fit.table.loc["drug", "f"] == pytest.approx(expected.table.loc["drug", "f"])


def test_an_error_term_allows_for_unequal_spread():
    rng, fly = np.random.default_rng(0), np.arange(32) // 2
    values = (rng.normal(size=(16, 5)) * np.where(np.arange(16) < 4, 3, 1)[:, None])[fly]
    values += 0.1 * rng.normal(size=(32, 5))
    data, options = {"g": fly >= 4, "fly": fly, "x": rng.normal(size=32)}, {"random_state": 0}
    fit = linear_model(None, values, "g / fly", data, error={"g": "g:fly"}, **options)
    by_units = linear_model(None, values, "g", data, units="fly", **options)
    np.testing.assert_allclose(fit.table.iloc[0], by_units.table.iloc[0])
    assert fit.errors.loc["g"].tolist() == ["g:fly", 14]
    with pytest.raises(ValueError, match="only if all shapes vary equally"):
        linear_model(None, values, "g * x", data, error={"x": "g:x"})
