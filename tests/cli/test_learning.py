import csv

import numpy as np
import pytest

import shapemetric
from shapemetric import ElasticMetric, ProcrustesMetric, Shapes
from shapemetric.cli import main
from shapemetric.datasets import make_phantom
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


@pytest.mark.parametrize("method", ["neighbors", "mean", "cva", "learned", "whitening"])
def test_learn_then_classify(run, method):
    run(f"learn train.csv -o model --method {method}")
    rows = run("classify model test.csv")
    expected = shapemetric.load("model").predict(shapemetric.read("test.csv"))
    assert [row["predicted"] for row in rows] == expected.tolist()
    assert np.mean([row["predicted"] == row["label"] for row in rows]) > 0.8
    assert ("probability" if method == "cva" else "distance") in rows[0]


def test_learn_prints_importances(run):
    rows = run("learn train.csv -o model")
    assert min(rows, key=lambda row: float(row["importance"]))["landmark"] == "2"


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


def test_evaluate_outlines(run):
    rows = run("evaluate outlines.csv --resolution 30 --method neighbors --method cva")
    assert {(row["method"], float(row["accuracy"])) for row in rows} == {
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
