import csv
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shapemetric
from shapemetric import ElasticMetric, ProcrustesMetric, Shapes
from shapemetric.cli import main
from shapemetric.cli.commands import distances
from shapemetric.distributed import matrix as matrix_module
from tests.families import FAMILIES

X = FAMILIES["closed"].shapes(6)
NAMES = ["a", "b, c", "=1+1", "Blätter", "e", "f"]
EXPECTED = ElasticMetric(closed=True).pairwise(X)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shapemetric.write("shapes.npz", Shapes(list(X), names=NAMES, kind="outlines"))


def parse(text):
    header, *rows = csv.reader(text.splitlines())
    return header, [row[0] for row in rows], np.array([row[1:] for row in rows], dtype=float)


def test_csv_has_names_as_text_and_every_bit(capsys):
    assert main(["distances", "shapes.npz"]) == 0
    printed = capsys.readouterr()
    header, names, matrix = parse(printed.out)
    assert names == ["a", "b, c", "'=1+1", "Blätter", "e", "f"]
    assert header == ["name", *names]
    assert_array_equal(matrix, EXPECTED)
    assert printed.err == ""

    assert main(["distances", "shapes.npz", "-o", "d.csv"]) == 0
    assert Path("d.csv").read_text(encoding="utf-8") == printed.out
    assert sorted(os.listdir()) == ["d.csv", "shapes.npz"]


@pytest.mark.parametrize("name", ["d.npy", "D.NPY"])
def test_npy(name):
    assert main(["distances", "shapes.npz", "-o", name]) == 0
    assert_array_equal(np.load(name), EXPECTED)


def test_against_other_shapes_under_another_metric(capsys):
    shapemetric.write("others.npz", Shapes(list(X[4:]), names=["x", "y"]))
    assert main(["distances", "shapes.npz", "--against", "others.npz", "--metric=procrustes"]) == 0
    header, _, matrix = parse(capsys.readouterr().out)
    assert header == ["name", "x", "y"]
    assert_array_equal(matrix, ProcrustesMetric().pairwise(X, X[4:]))


def test_a_device_is_written_to_directly():
    assert main(["distances", "shapes.npz", "-o", os.devnull]) == 0


def test_the_same_command_resumes_and_another_is_refused(monkeypatch, capsys):
    def stop(*_):
        raise KeyboardInterrupt

    command = ["distances", "shapes.npz", "-o", "d.csv"]
    with monkeypatch.context() as patch:
        patch.setattr(distances, "write_csv", stop)
        assert main(command) == 130
    assert sorted(os.listdir()) == ["d.csv.partial", "shapes.npz"]

    assert main([*command, "--reflection"]) == 1
    assert "different metric" in capsys.readouterr().err

    monkeypatch.setattr(matrix_module, "tile_distances", stop)
    assert main(command) == 0
    assert_array_equal(parse(Path("d.csv").read_text(encoding="utf-8"))[2], EXPECTED)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("d.xlsx", "or .npy, not .xlsx"),
        ("./input.npy", "also an input"),
        ("absent/d.csv", "there is no folder absent"),
        (".", "is a folder"),
    ],
)
def test_a_bad_output_is_one_line_and_loses_nothing(output, message, capsys):
    np.save("input.npy", X)
    assert main(["distances", "input.npy", "-o", output]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert_array_equal(np.load("input.npy"), X)
    assert sorted(os.listdir()) == ["input.npy", "shapes.npz"]


def test_holes_count_on_either_side(capsys):
    square, hole = [[0, 0], [4, 0], [4, 4], [0, 4]], [[1, 1], [1, 3], [3, 3], [3, 1]]
    shapemetric.write("plate.npz", Shapes([square], kind="outlines"))
    shapemetric.write("frame.npz", frame := Shapes([square], rings=[[hole]], kind="outlines"))
    expected = shapemetric.RegionMetric().distance(square, frame[0])
    for rows, columns in ("plate.npz", "frame.npz"), ("frame.npz", "plate.npz"):
        assert main(["distances", rows, "--against", columns]) == 0
        assert parse(capsys.readouterr().out)[2].item() == pytest.approx(expected)
