import csv

import numpy as np
import pytest

import shapemetric
from shapemetric import ElasticMetric, ProcrustesMetric, Shapes
from shapemetric.cli import main
from shapemetric.datasets import make_phantom, make_plate
from tests.landmark_samples import lobed_outlines


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = make_phantom(20, random_state=0)
    shapemetric.write("train.csv", Shapes(train, metadata={"fly": np.arange(40) // 2}))
    shapemetric.write("test.csv", make_phantom(20, random_state=1))
    np.savez("bare.npz", landmarks=train.to_array(), labels=train.labels)
    np.save("unlabelled.npy", train.to_array())
    outlines, labels = lobed_outlines(9)
    shapemetric.write("outlines.csv", Shapes(outlines, labels=labels, kind="outlines"))


@pytest.fixture
def run(capsys):
    def run(line):
        status = main(line.split())
        out, error = capsys.readouterr()
        assert status == 0, error
        return list(csv.DictReader(out.splitlines()))

    return run


@pytest.mark.parametrize("method", ["neighbors", "mean", "cva", "learned", "whitening", "kernel"])
def test_learn_then_classify(run, method):
    run(f"learn train.csv -o model --method {method}")
    rows = run("classify model test.csv")
    expected = shapemetric.load("model").predict(shapemetric.read("test.csv"))
    assert [row["predicted"] for row in rows] == expected.tolist()
    assert np.mean([row["predicted"] == row["label"] for row in rows]) > 0.8
    assert ("probability" if method in ("cva", "kernel") else "distance") in rows[0]


def test_learn_prints_importances(run):
    rows = run("learn train.csv --method learned -o model")
    assert min(rows, key=lambda row: float(row["importance"]))["landmark"] == "2"
    assert all(float(row["least_shuffled"]) < float(row["most_shuffled"]) for row in rows)


def test_the_default_method_is_the_best_that_takes_the_flags(run):
    run("learn train.csv -o model")
    assert isinstance(shapemetric.load("model"), shapemetric.ShapeCVA)
    for arguments, rule in (
        ("outlines.csv", "kernel"),
        ("train.csv -k 3", "neighbors"),
        ("train.csv -k 1", "neighbors"),
    ):
        run(f"learn {arguments} -o model")
        assert shapemetric.load("model").rule == rule


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        ("bare.npz", ProcrustesMetric),
        ("bare.npz --closed", ElasticMetric),
        ("bare.npz --metric elastic", ElasticMetric),
        ("outlines.csv", ElasticMetric),
    ],
)
def test_the_default_metric(run, arguments, kind):
    run(f"learn {arguments} -o model")
    assert isinstance(shapemetric.load("model").metric_, kind)


def test_evaluate(run):
    rows = run("evaluate train.csv --groups Fly")
    assert len(rows) == 16
    for high, low in zip(rows[::2], rows[1::2], strict=True):
        assert int(high["as high"]) + int(high["as low"]) == 20
        assert float(high["accuracy"]) == (int(high["as high"]) + int(low["as low"])) / 40
    assert {row["method"]: float(row["accuracy"]) for row in rows}["cva"] > 0.9


def test_evaluate_gives_a_verdict(capsys):
    assert main(["evaluate", "train.csv"]) == 0
    out, summary = capsys.readouterr()
    rows = {row["method"]: row for row in csv.DictReader(out.splitlines())}
    assert rows["majority"]["verdict"] == rows["measurements"]["verdict"] == "baseline"
    (best,) = (row for row in rows.values() if row["verdict"] == "best")
    assert float(best["accuracy"]) == max(float(row["accuracy"]) for row in rows.values())
    assert 0 < float(best["standard_error"]) < float(rows["majority"]["standard_error"])
    assert f"the best is {best['method']}" in summary

    assert main(["evaluate", "train.csv", "--labels", "fly", "--method", "neighbors"]) == 0
    out, summary = capsys.readouterr()
    assert "best" not in out
    assert "no method beats the baselines, majority 5.0%" in summary


def test_size_goes_with_the_model(run):
    make_plate(".", wells=2, random_state=0)
    flags = "--label-table plate.csv --labels drug --resolution 20"
    run(f"learn masks {flags} --include [AC]01* --use-size --smooth 1 -o model")
    rows = run("classify model masks/A02_s1.tif masks/C02_s1.tif")
    assert (
        np.mean([(row["predicted"] == "sweller") == (row["name"][0] == "C") for row in rows]) > 0.8
    )
    model, cells = shapemetric.load("model"), shapemetric.read("masks/A02_s1.tif", smooth=1)
    expected = model.predict_proba(cells).max(axis=1)
    assert [float(row["probability"]) for row in rows[: len(cells)]] == pytest.approx(expected)


def test_evaluate_outlines(run):
    rows = run("evaluate outlines.csv --resolution 30 --method neighbors --method cva")
    assert {(row["method"], float(row["accuracy"])) for row in rows[:-6]} == {
        ("neighbors", 1),
        ("cva", 1),
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn unlabelled.npy -o model", "no labels"),
        ("learn outlines.csv -o model --method learned", "needs landmarks"),
        ("learn train.csv -o model --regularization -1", "regularization"),
        ("evaluate train.csv --groups wing", "no column 'wing'"),
        ("learn train.csv -o model --method cva --use-size", "--use-size needs --method kernel"),
        ("evaluate train.csv -k 39", "n_neighbors is 39"),
        ("evaluate train.csv --folds 1", "folds"),
        ("classify metric test.csv", "not a classifier"),
        ("classify train.csv test.csv", "train.csv"),
    ],
)
def test_errors_are_one_line(capsys, line, message):
    ProcrustesMetric().save("metric")
    assert main(line.split()) == 1
    error = capsys.readouterr().err
    assert message in error
    assert error.count("\n") == 1


def test_classify_slides_new_shapes_as_learn_did(run, tmp_path):
    random, codes = np.random.default_rng(0), np.arange(40) % 2
    x = np.linspace(-1, 1, 7) + np.pad(random.normal(0, 0.05, (40, 5)), ((0, 0), (1, 1)))
    arcs = np.stack([x, (1 - x**2) * random.normal(0.5 + 0.1 * codes, 0.01)[:, None]], axis=2)
    shapes = shapemetric.Shapes(arcs, labels=codes, kind="landmarks")
    shapemetric.write("old.npz", shapes[:30])
    shapemetric.write("new.npz", shapes[30:])
    (tmp_path / "sliders.csv").write_text("".join(f"{i},{i + 1},{i + 2}\n" for i in range(1, 6)))
    run("learn old.npz --sliders sliders.csv --method neighbors -o model")
    model = shapemetric.load("model")
    slid = model.predict_table(shapemetric.slide_landmarks(shapes[30:], reference=model))
    rows = run("classify model new.npz")
    assert [float(row["distance"]) for row in rows] == pytest.approx(slid["distance"], rel=1e-4)
    assert model.predict_table(shapes[30:]).equals(slid)
    assert float(run("evaluate old.npz --sliders sliders.csv --method cva")[0]["accuracy"]) == 1
