import csv

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import shapemetric
from shapemetric import Shapes
from shapemetric.cli import main
from shapemetric.support.atomic import atomic_path

TARGETS = [("a.tps", None), ("a.npz", None), ("a.csv", "wide"), ("a.csv", "long"), ("a.tsv", None)]
WORDS = st.text("aé0159 ,;=+-@'\"#._/\\", min_size=1, max_size=6).filter(lambda s: s == s.strip())
NUMBERS = st.floats(allow_infinity=False) | st.sampled_from([-1.0, 1.234, 1.0])


@st.composite
def collections(draw, ragged):
    count, dim, points = (draw(st.integers(*span)) for span in ((1, 3), (2, 3), (2, 4)))

    def column(values, size=count):
        return draw(st.lists(values, min_size=size, max_size=size))

    sizes = column(st.integers(2, 4)) if ragged else [points] * count
    return Shapes(
        [np.reshape(column(NUMBERS, size * dim), (size, dim)) for size in sizes],
        names=column(WORDS),
        labels=column(WORDS.filter(lambda word: word not in (".", "-"))),
        metadata={"mass": column(st.floats(0, 1e6)), "line": ["007"] * count},
        kind=draw(st.sampled_from(["landmarks", "outlines", "curves"])),
    )


def assert_same(found, shapes):
    assert (found.names, found.kind) == (shapes.names, shapes.kind)
    assert found.labels.tolist() == shapes.labels.tolist()
    for key, column in shapes.metadata.items():
        assert found.metadata[key].tolist() == column.tolist()
    for a, b in zip(found, shapes, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize(("name", "layout"), TARGETS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_round_trip(tmp_path_factory, name, layout, data):
    shapes = data.draw(collections(ragged=layout != "wide"))
    path = tmp_path_factory.getbasetemp() / name
    shapemetric.write(path, shapes, layout=layout)
    assert_same(shapemetric.read(path), shapes)


@pytest.mark.parametrize("layout", ["wide", "long"])
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(shapes=collections(ragged=False))
def test_round_trip_through_a_dataframe(layout, shapes):
    assert_same(Shapes.from_dataframe(shapes.to_dataframe(layout)), shapes)


@pytest.mark.parametrize("scale", [None, False, 2.0])
def test_a_tps_scale_is_applied_once(read_text, tmp_path, scale):
    shapes = read_text("a.tps", "LM=1\n1 2\nIMAGE=a.jpg\nID=0\nSCALE=2\n", scale=scale)
    shapemetric.write(tmp_path / "b.tps", shapes)
    again = shapemetric.read(tmp_path / "b.tps")
    assert (again[0].tolist(), again.names, again.metadata["id"][0]) == ([[2, 4]], ["a"], "0")


def test_formulas_stay_text(tmp_path):
    names = ["=1+1", "@a", "-b", "+c", "a\n=1"]
    shapemetric.write(tmp_path / "a.csv", Shapes(-np.ones((5, 2, 2)), names=names))
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert [row[0] for row in rows] == ["'=1+1", "'@a", "'-b", "'+c", "a\n=1"]
    assert rows[0][1] == "-1.0"


def test_curve_sets_go_only_in_npz(tmp_path):
    shapes = Shapes(np.ones((2, 3, 4, 3)), kind="curve_sets", metadata={"points": [1, 2]})
    shapemetric.write(tmp_path / "a.npz", shapes)
    again = shapemetric.read(tmp_path / "a.npz")
    assert (again.shape, again.kind, [*again.metadata]) == (shapes.shape, "curve_sets", ["points"])
    with pytest.raises(ValueError, match=r"use \.npz"):
        shapemetric.write(tmp_path / "a.tps", shapes)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(ValueError, match="equal point counts"):
        shapemetric.write(path, [np.ones((3, 2)), np.ones((4, 2))], layout="wide")

    def fill_the_disk():
        with atomic_path(path) as temporary:
            temporary.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(OSError, match=r"a\.csv"):
        fill_the_disk()
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_convert(tmp_path, capsys):
    square = "0 0\n1 0\n0 1\n"
    source, target = tmp_path / "a.tps", tmp_path / "a.csv"
    source.write_text(
        f"LM=4\n{square}1 1\nID=a_f\nLM=4\n{square}NA NA\nID=b_m\nLM=3\n{square}ID=c_m"
    )
    command = ["convert", str(source), "-o", str(target), "--label-pattern", "_(.)"]

    assert main([*command, "--drop-incomplete"]) == 0
    assert "'b_m' (1 missing), 'c_m' (3 landmarks, not 4)" in capsys.readouterr().err
    assert shapemetric.read(target).labels.tolist() == ["f"]

    assert main([*command, "--estimate-missing"]) == 1
    assert main([*command, "--estimate-missing", "--drop-incomplete"]) == 0
    np.testing.assert_allclose(shapemetric.read(target)[1][3], [1, 1], atol=1e-9)
    assert main(["convert", str(source), "-o", str(source)]) == 1


@pytest.mark.filterwarnings("ignore:.*is no sum")
@pytest.mark.parametrize("layout", ["wide", "long"])
@pytest.mark.parametrize(
    "name", ["x", "x1", "Total", "# a", "NA", "LM=3", "[individuals]", "# Markups fiducial file"]
)
def test_a_table_reads_back_whatever_its_shapes_are_called(tmp_path, name, layout):
    for names in [name, "b"], ["b", name]:
        shapes = Shapes([np.eye(3, 2) / 3] * 2, names=names, labels=["y", "y1"], kind="landmarks")
        shapemetric.write(tmp_path / "a.csv", shapes, layout=layout)
        with pytest.warns(UserWarning, match="duplicate"):
            assert_same(shapemetric.read(tmp_path / "a.csv"), shapes)


ODD_NAMES = ["", " ", " a", "a\t", "a\n1,2,3", "a\n1\t2\t3", "a\r=1", "\0", '\'"a"', "\udce9", '"']


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "layout"), [t for t in TARGETS if t[0] != "a.npz"])
@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.text("a1,\t\n\r '\"=#\x1a\u2028") | st.sampled_from(ODD_NAMES), min_size=1, max_size=3
    )
)
@example(ODD_NAMES)
@example(["", ""])
@example([""])
def test_any_name_comes_back(tmp_path_factory, name, layout, names):
    points = np.random.default_rng(0).random((len(names), 3, 2))
    notes = {"note": ["seen\n1,2\t3,4"] * len(names)}
    shapes = Shapes(points, names=names, labels=["a"] * len(names), metadata=notes, kind="curves")
    shapemetric.write(path := tmp_path_factory.getbasetemp() / name, shapes, layout=layout)
    assert_same(shapemetric.read(path), shapes)


@pytest.mark.filterwarnings("error")
def test_a_real_9999_comes_back_from_a_table(tmp_path):
    points = [[[0, 0], [9999, 9999], [np.nan, np.nan]]]
    shapemetric.write(tmp_path / "a.csv", shapemetric.Shapes(points, metadata={"mass": [9999.0]}))
    shapes = shapemetric.read(tmp_path / "a.csv")
    np.testing.assert_array_equal(shapes, points)
    assert shapes.metadata["mass"].tolist() == [9999]
