import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix

from shapemetric import CustomMetric, ElasticMetric, ProcrustesMetric, Shapes, linear_model, measure
from shapemetric._core import NotSupportedError
from tests.families import WITH_MEANS, WITHOUT_MEANS

METRIC = ProcrustesMetric()


def study(count=40, coordinates=3, seed=0):
    """An unbalanced design, in which x depends on a."""
    rng = np.random.default_rng(seed)
    a = rng.permutation(np.resize(["p", "p", "q", "r"], count))
    b = np.where(rng.random(count) < np.where(a == "p", 0.7, 0.4), "u", "v")
    data = pd.DataFrame({"a": a, "b": b, "x": 5 + rng.normal(size=count) + (a == "p")})
    return rng.normal(size=(count, coordinates)) + 0.5 * data[["x"]].to_numpy(), data


def left_by(design, values):
    return values - design @ np.linalg.lstsq(design, values)[0]


def slow_f(values, order, reduced, larger, whole):
    residuals = left_by(reduced, values)
    shuffled = values - residuals + residuals[order]
    squares = [np.sum(left_by(x, shuffled) ** 2) for x in (reduced, larger, whole)]
    ranks = [np.linalg.matrix_rank(x) for x in (reduced, larger, whole)]
    return (squares[0] - squares[1]) / (ranks[1] - ranks[0]) / squares[2] * (len(values) - ranks[2])


@pytest.mark.parametrize("ss_type", [1, 2, 3])
@pytest.mark.parametrize(
    ("formula", "size"), [("x * a * b", (60, 3)), ("x + a + b", (200, 2)), ("a / b + x", (30, 90))]
)
def test_the_table_is_that_of_refitting_every_shuffle(formula, size, ss_type):
    values, data = study(*size)
    orders = np.random.default_rng(1).random((19, len(data))).argsort(axis=1)
    table = linear_model(
        None, values, formula, data, ss_type=ss_type, equal_spread=True, n_permutations=orders
    ).table
    matrix = model_matrix(
        formula.replace("a", "C(a, contr.sum)").replace("b", "C(b, contr.sum)"), data
    )
    whole, slices = matrix.to_numpy(), list(matrix.model_spec.term_slices.values())
    terms = [set(), *(set(name.split(":")) for name in table.index[:-2])]
    for k, term in enumerate(terms[1:], 1):
        kept = [
            j < k if ss_type == 1 else not term <= t if ss_type == 2 else j != k
            for j, t in enumerate(terms)
        ]
        reduced = np.hstack([whole[:, s] for s, keep in zip(slices, kept, strict=True) if keep])
        designs = reduced, np.c_[reduced, whole[:, slices[k]]], whole
        f = np.array([slow_f(values, order, *designs) for order in [np.arange(len(data)), *orders]])
        assert table["f"].iloc[k - 1] == pytest.approx(f[0])
        assert table["p"].iloc[k - 1] == np.mean(f >= f[0])


@pytest.mark.parametrize("count", [24, 200])
def test_a_pair_is_tested_against_the_model_in_which_it_is_equal(count):
    values, data = study(count)
    orders = np.random.default_rng(1).random((99, count)).argsort(axis=1)
    table = linear_model(
        None, values, "x + b + a", data, equal_spread=True, n_permutations=orders
    ).pairwise("a", "p")
    whole = model_matrix("x + b + a", data)
    slopes = pd.DataFrame(np.linalg.lstsq(whole, values)[0], index=whole.columns)
    for row in table.itertuples():
        designs = whole.drop(columns=f"a[T.{row.group}]").to_numpy(), *[whole.to_numpy()] * 2
        f = np.array([slow_f(values, order, *designs) for order in [np.arange(count), *orders]])
        assert row.p == np.mean(f >= f[0])
        assert row.adjusted_distance == pytest.approx(
            np.linalg.norm(slopes.loc[f"a[T.{row.group}]"])
        )
    low, high = np.sort(table["p"])
    assert sorted(table["p_adjusted"]) == [min(1, 2 * low), min(1, max(2 * low, high))]


def test_a_strong_effect_does_not_hide_a_weak_one():
    drug = np.repeat(["none", "strong", "weak"], 15)
    values = np.random.default_rng(0).normal(size=45) + np.repeat([0, 100, 2], 15)
    fit = linear_model(None, values, "drug", {"drug": drug}, random_state=0)
    assert fit.pairwise(control="NONE")["p_adjusted"].max() < 0.01
    assert fit.pairwise("drug", "none", null="1")["p"].max() > 0.5


def test_the_distance_between_halves_is_that_of_random_splits():
    values, data = study()
    found = linear_model(None, values, "a", data).pairwise("a", "p")["between_halves"][0]
    rows, rng = values[data["a"] == "p"], np.random.default_rng(0)
    halves = (
        np.array([rng.permutation(rows) for _ in range(3000)]).reshape(3000, 2, 10, 3).mean(axis=2)
    )
    assert found**2 == pytest.approx(np.sum(np.diff(halves, axis=1) ** 2) / 3000, rel=0.05)


@pytest.mark.parametrize("name", WITH_MEANS)
def test_every_metric_gives_a_table_predictions_and_residual_shapes(name):
    metric, (points, labels) = WITH_MEANS[name].metric, WITH_MEANS[name].sample(16)
    shapes = Shapes(points, labels=labels, names=[f"s{k}" for k in range(16)])
    fit = linear_model(
        metric, shapes, "label + log_size", ss_type=1, n_permutations=99, random_state=0
    )
    assert fit.table.loc["label", "p"] <= 0.02
    np.testing.assert_allclose(fit.data["size"], metric.mean(shapes).sizes)
    means = [metric.mean(shapes[labels == k]).points for k in (0, 1)]
    predicted = linear_model(metric, shapes, "label").predict({"label": [0, 1]})
    assert metric.pairwise(predicted, means).argmin(axis=1).tolist() == [0, 1]
    assert fit.residuals.names == shapes.names
    after = linear_model(metric, fit.residuals, "label", n_permutations=1).table
    assert after.loc["label", "r_squared"] < 0.2 * fit.table.loc["label", "r_squared"]


@pytest.mark.parametrize("name", WITHOUT_MEANS)
def test_a_metric_without_means_gives_a_table_but_no_predictions(name):
    metric, (points, labels) = WITHOUT_MEANS[name].metric, WITHOUT_MEANS[name].sample(16)
    fit = linear_model(metric, Shapes(points, labels=labels), "label", random_state=0)
    assert fit.table.loc["label", "p"] <= 0.02
    with pytest.raises(NotSupportedError):
        fit.predict({"label": 0})


def test_size_corrected_shapes_keep_their_sizes_and_lose_their_allometry():
    rng = np.random.default_rng(0)
    sizes = np.exp(rng.normal(size=(30, 1, 1)))
    base, growth = rng.normal(size=(2, 6, 2))
    shapes = sizes * (base + 0.03 * np.log(sizes) * growth + 0.01 * rng.normal(size=(30, 6, 2)))
    fit = linear_model(METRIC, Shapes(shapes, point_names=list("abcdef")), "log_size")
    assert fit.table.loc["log_size", "r_squared"] > 0.5
    assert fit.residuals.point_names == list("abcdef")
    assert linear_model(METRIC, fit.residuals, "log_size").table.loc["log_size", "r_squared"] < 1e-6


def test_a_metric_without_tangent_spaces_is_tested_in_the_embedding():
    values, data = study(30, 6)
    metric = CustomMetric(lambda a, b: np.linalg.norm(a - b))
    fit = linear_model(metric, values.reshape(30, 3, 2), "x + a", data)
    assert fit.space == "embedding"
    np.testing.assert_allclose(
        fit.table["ss"], linear_model(None, values, "x + a", data).table["ss"], rtol=0.02
    )


def test_varied_outlines_go_to_the_embedding_and_similar_ones_do_not():
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle, noise = (
        np.c_[np.cos(angles), np.sin(angles)],
        np.random.default_rng(0).normal(size=(16, 24, 1)),
    )
    metric = ElasticMetric(closed=True, resolution=48)
    assert linear_model(metric, circle * np.exp(0.3 * noise), "size").space == "embedding"
    ellipses = [circle * [1, width] for width in np.linspace(1.5, 3, 16)]
    assert linear_model(metric, ellipses, "size").space == "tangent"


def test_threads_and_the_order_of_named_rows_change_nothing():
    values, data = study(3000, 20)
    names = [f"s{k}" for k in range(3000)]
    frame, data = pd.DataFrame(values, index=names), data.set_axis(names)
    options = {"n_permutations": 49, "random_state": 3}
    one = linear_model(None, frame, "x * A", data, n_jobs=1, **options).table
    two = linear_model(None, frame, "shape ~ x * A", data[::-1], n_jobs=2, **options).table
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_expressions_and_numbered_groups():
    values, data = study()
    data["body mass"], data["cage"] = np.exp(data["x"]), np.arange(40) % 4 + 1
    fit = linear_model(
        None,
        values,
        "log(`body mass`) + poly(x, 2):C(cage)",
        data.assign(x=data["x"] ** 3),
        ss_type=1,
    )
    plain = linear_model(None, values, "x", data)
    assert fit.table["df"].tolist() == [1, 8, 30, 39]
    assert fit.table["ss"].iloc[0] == pytest.approx(plain.table["ss"].iloc[0])
    logged = linear_model(None, values, "log(`body mass`)", data)
    np.testing.assert_allclose(logged.predict({"body mass": np.e}), plain.predict({"x": 1}))
    with pytest.raises(ValueError, match="no column 'xx'"):
        plain.predict(pd.DataFrame({"xx": [1]}))
    np.testing.assert_allclose(plain.predict({})[0], values.mean(axis=0))
    with pytest.warns(UserWarning, match="is text such as 'high'"):
        linear_model(None, values, "dose", {"dose": ["0.5", "1.5", "2.5", "high"] * 10})


def test_an_empty_cell_is_named():
    values, data = study()
    data.loc[data["a"] == "q", "b"] = "u"
    with pytest.warns(UserWarning, match="empty cell: no shape has a 'q' and b 'v'"):
        fit = linear_model(None, values, "a * b", data)
    assert fit.table.loc["a:b", "df"] == 1
    with pytest.raises(ValueError, match="row 0 cannot be predicted"):
        fit.predict({"a": "q", "b": "v"})
    with pytest.raises(ValueError, match="type 3 need every cell"):
        linear_model(None, values, "a * b", data, ss_type=3)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("x + bb", {}, "no column 'bb'.*did you mean 'b'"),
        ("log(y)", {}, "no column 'y'"),
        ("gappy", {}, "shape '3' has no value in 'gappy'"),
        ("log(x - 100)", {}, "no finite value"),
        ("x + twice", {}, "'x' is collinear with 'twice'"),
        ("same", {}, "for every shape"),
        ("each", {}, "as many effects as there are shapes"),
        ("x +", {}, "cannot read the formula"),
        ("a | b", {}, "cannot read the formula"),
        ("mass ~ a", {}, "no column 'mass'"),
        ("b ~ a", {}, "must hold numbers"),
        ("x + twice ~ a", {}, "one column or measurement"),
        ("x ~ a + log(x)", {}, "cannot be explained by itself"),
        ("x ~ a ~ b", {}, "cannot read the formula"),
        ("a", {"error": {"a": "a"}}, "against itself"),
        ("0 + a", {}, "needs its intercept"),
        ("a * b", {"error": ["a:b"]}, "for each of 'a', 'b', 'a:b'"),
        ("a * b", {"error": {"a": "c"}}, "no term 'c'"),
        ("a", {"ss_type": 4}, "ss_type"),
        ("a", {"units": "well"}, "no column 'well'"),
        ("a", {"n_permutations": np.zeros((5, 40), int)}, "from 0 to 39 once"),
    ],
)
def test_bad_models_are_refused(formula, options, message):
    values, data = study()
    data = data.assign(gappy=data["a"].mask(data.index == 3), twice=2 * data["x"] + 1, same="s")
    with pytest.raises(ValueError, match=message):
        linear_model(None, values, formula, data.assign(each=data.index.astype(str)), **options)


def test_contours_ragged_curve_sets_and_missing_landmarks():
    closed, sets = WITH_MEANS["closed"], WITH_MEANS["curve sets"]
    contours = [shape[:, None] for shape in closed.shapes(6)]
    one, two = (linear_model(closed.metric, x, "size").table for x in (contours, closed.shapes(6)))
    np.testing.assert_allclose(one["ss"], two["ss"])
    ragged = [[first, second[: 10 + k]] for k, (first, second) in enumerate(sets.shapes(6))]
    assert linear_model(sets.metric, ragged, "size").table["df"].tolist() == [1, 4, 5]
    broken = WITH_MEANS["landmarks"].shapes(6)
    broken[2, 4] = np.nan
    with pytest.raises(ValueError, match="shape 2: landmark 4 is missing"):
        linear_model(METRIC, broken, "log_size")


def test_rows_are_matched_by_name():
    names = [str(101 + i) for i in range(12)]
    shapes = Shapes(WITH_MEANS["landmarks"].shapes(12), names=names)
    data = pd.DataFrame({"id": list(map(int, names)), "x": np.arange(12.0) ** 2})
    shuffled = data.sample(frac=1, random_state=0)
    expected = linear_model(METRIC, shapes, "x", data).table["ss"]
    suffixed = data.drop(columns="id").set_axis([f"{name}.jpg" for name in names])[::-1]
    for table in shuffled.set_index("id"), shuffled, suffixed:
        np.testing.assert_allclose(linear_model(METRIC, shapes, "x", table).table["ss"], expected)


@pytest.mark.parametrize("term", ["poly(x, 2)", "scale(x)", "bs(x, df=4)", "sqrt(x)"])
def test_a_prediction_follows_a_function_of_a_column(term):
    values, data = study()
    fit = linear_model(None, values, term, data, n_permutations=1)
    np.testing.assert_allclose(fit.predict({"x": data["x"][:3]}), (values - fit.residuals)[:3])


def test_one_stray_cell_among_whole_numbers_is_pointed_out():
    ages = [*map(str, range(10, 19)), "12y"] * 2
    with pytest.warns(UserWarning, match="'age' is text such as '12y'"):
        linear_model(None, np.arange(20.0) ** 2, "age", {"age": ages})


def test_the_left_side_names_what_is_tested():
    family, quick = WITH_MEANS["closed"], {"n_permutations": 19, "random_state": 0}
    points, labels = family.sample(12)
    mass = np.random.default_rng(0).uniform(1, 2, 12)
    shapes = Shapes(points, labels=labels, metadata={"mass": mass}, kind="outlines")
    area = measure(shapes, metric=family.metric)["area"].to_numpy()
    for left, values in {"mass": mass, "area": area, "Area": area, "sqrt(area)": area**0.5}.items():
        fit = linear_model(family.metric, shapes, f"{left} ~ label", **quick)
        expected = linear_model(None, values, "C(label)", {"label": labels}, **quick)
        np.testing.assert_allclose(fit.table, expected.table)
        np.testing.assert_allclose(fit.predict({"label": 1}), values[labels == 1].mean())
        assert repr(fit).startswith(f"{left.lower()} ~ label:")
    own = linear_model(family.metric, shapes, "area ~ label", {"area": mass})
    np.testing.assert_allclose(own.predict({}), mass.mean())
    of_shape = linear_model(family.metric, shapes, "label", **quick).table
    for left in "", "shape", "coords":
        assert linear_model(family.metric, shapes, f"{left} ~ label", **quick).table.equals(
            of_shape
        )
    with pytest.raises(ValueError, match="did you mean 'area'"):
        linear_model(family.metric, shapes, "aera ~ label")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
@pytest.mark.parametrize(
    "options",
    [
        {"units": np.arange(12) // 2, "space": "embedding"},
        {"tree": "(" + ",".join(f"({k}:1,{k + 1}:2):1" for k in range(0, 12, 2)) + ");"},
    ],
)
def test_a_copy_of_a_model_gives_the_same_answers(clone, options):
    points, labels = WITH_MEANS["landmarks"].sample(12)
    fit = linear_model(METRIC, Shapes(points, labels=labels), "poly(size, 2) + label", **options)
    predicted = fit.predict({"size": 3.0}).to_array()
    copied = clone(fit)
    assert repr(copied) == repr(fit)
    assert copied.pairwise().equals(fit.pairwise())
    np.testing.assert_array_equal(copied.predict({"size": 3.0}).to_array(), predicted)


def test_shapes_that_lack_a_value_or_a_row_can_be_left_out():
    values, data = study()
    names = [f"s{k}" for k in range(40)]
    frame, data = pd.DataFrame(values, index=names), data.set_axis(names)
    gappy = data.assign(x=data["x"].mask(data.index == "s1"), unused=np.nan)[:-1]
    kept, wells = ~data.index.isin(["s1", "s39"]), np.arange(40) // 2
    with pytest.warns(UserWarning, match="2 shapes are left out for having no 'x': 's1', 's39'"):
        fit = linear_model(
            None, frame, "poly(x, 2) + a", gappy, units=wells, drop_incomplete=True, random_state=0
        )
    clean = linear_model(
        None, frame[kept], "poly(x, 2) + a", data, units=wells[kept], random_state=0
    )
    assert fit.table.equals(clean.table)


def test_shapes_that_were_scaled_have_no_size_but_that_of_their_column():
    shapes = WITH_MEANS["landmarks"].shapes(12)
    mean = METRIC.mean(shapes)
    projected = np.asarray(mean.aligned) * np.linspace(1, 1.03, 12)[:, None, None]
    expected = linear_model(METRIC, shapes, "log_size").table["ss"]
    for scaled in projected, np.round(7 * np.asarray(mean.aligned) + 3, 5):
        for formula in "log_size", "log(Size)", "centroid_size ~ g":
            with pytest.raises(ValueError, match="already scaled"):
                linear_model(METRIC, scaled, formula, {"g": list("ab") * 6})
        for column in "size", "Csize":
            fit = linear_model(METRIC, scaled, "log_size", {column: mean.sizes})
            np.testing.assert_allclose(fit.table["ss"], expected, rtol=1e-3)


def test_a_measurement_with_a_stray_cell_is_not_taken_for_groups():
    data = {"mass": [*map(str, range(10, 25)), "10", "11", "12", "13", "12 g"]}
    with pytest.raises(ValueError, match=r"'mass' is text such as '12 g'.*factor\(mass\)"):
        linear_model(None, np.arange(20.0) ** 2, "mass", data)
