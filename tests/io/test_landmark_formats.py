"""NTS, Morphologika, 3D Slicer and ImageJ."""

import json
import sys
import zipfile

import numpy as np
import pytest

import shapemetric

TWO = [[[1, -2], [3, 4]], [[5, 6], [7, -8.5]]]
MORPHOLOGIKA = """[Individuals]\n2\n[landmarks]\n2\n[DIMENSIONS]\n2\n[names]\nPan 1\nPan 2
[labels]\nSex Age\n[labelvalues]\nf 3\nm 4\n[groups]\nwild 1 zoo 1\n[wireframe]\n1 2
[rawpoints]\n'#1\n1 -2\n3\t4\n\n'#2\n5 6\n7 -8.5\n"""
FCSV = """# Markups fiducial file version = 5.6\n# CoordinateSystem = {}
# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID
a,1,2,3,0,0,0,1,1,1,1,"tip, left",,\r,2,0\nb,4,5,6,0,0,0,1,1,1,1,b,,\r,0,0\n"""


@pytest.mark.parametrize(
    ("name", "text", "names"),
    [
        ("a.nts", '" wings\n1 2L 4 0 dim=2\na b\n1 -2 3\n4 5 6 7 -8.5', ["a", "b"]),
        ("a.txt", "1 2B 4 0\na-1 1-2 3 4\n02 5 6 7.-8.5", ["a-1", "02"]),
        ("a.nts", "1 2E 4 0\n1 -2 3 4 a\n5 6 7 -8.5 b", ["a", "b"]),
        ("a.nts", "1 2L 4L 0\na b x1 y1 x2 y2\n1 -2 3 4 5 6 7 -8,5", ["a", "b"]),
        ("a.dta", "'IDAV\n1 2L 4 1 9999 Dim=2\n\na 1\nb 2\n1 -2\n3 4\n5 6\n7 -8.5", ["a 1", "b 2"]),
        ("a.txt", "1 2 4 0\n1 -2\n3 4\n5 6\n7 -8.5", ["0", "1"]),
    ],
)
def test_nts_layouts(read_text, name, text, names):
    shapes = read_text(name, text, dim=2)
    assert (shapes.to_array().tolist(), shapes.names) == (TWO, names)


def test_nts_of_one_specimen_with_a_missing_code(read_text):
    shapes = read_text("a.nts", '"fly7\n1 3 2 1 -999 DIM=2\n-999.0 -9.99e2\n-999.5 1\nNA NA')
    np.testing.assert_array_equal(shapes[0], [[np.nan] * 2, [-999.5, 1], [np.nan] * 2])
    assert shapes.names == ["fly7"]


def test_nts_sliders_are_reported(read_text):
    with pytest.warns(UserWarning, match="sliders"):
        read_text("a.nts", "1 4 3 0 Dim=3\n1 2 3\n2 3 4\n3 4 5\n4 5 6")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1 4 0\n1 2 3 4", "line 1: .*dim=2 or dim=3"),
        ("3 2 2 0 DIM=2\n1 2 3", "line 1: matrix type 3"),
        ("1 2 4 0 DIM=2\n1 2 3 4\n5 6", "line 3: ends 1 points short of specimen 2; 1 are"),
        ("1 1 4 0 DIM=2\n1 2 3 4\n5 6", "line 3: has more values"),
        ("1 1000000000L 1000000000 0 DIM=2\na\n1 2", "line 3: ends"),
    ],
)
def test_nts_refusals(read_text, text, message):
    with pytest.raises(ValueError, match=message):
        read_text("a.nts", text)


def test_morphologika(read_text):
    shapes = read_text("a.txt", MORPHOLOGIKA)
    assert (shapes.to_array().tolist(), shapes.names) == (TWO, ["Pan 1", "Pan 2"])
    assert (shapes.labels.tolist(), shapes.metadata["Age"].tolist()) == (["wild", "zoo"], [3, 4])
    assert read_text("a.txt", MORPHOLOGIKA, labels="sex").labels.tolist() == ["f", "m"]
    coded = read_text("a.txt", MORPHOLOGIKA.replace("5 6", "99 99"), missing=99)
    assert np.isnan(coded[1][0]).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[landmarks]\n2", "[landmarks]\n1000000000", r"line 19: \[rawpoints\] has 4 rows"),
        ("Pan 2\n", "", r"line 7: \[names\] has 1"),
        ("zoo 1", "zoo 1000000000", "add up to 2"),
        ("[DIMENSIONS]\n2", "[DIMENSIONS]\n3", "has 2 coordinates"),
    ],
)
def test_morphologika_refusals(read_text, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_text("a.txt", MORPHOLOGIKA.replace(old, new))


@pytest.mark.parametrize(("frame", "sign"), [("RAS", -1), ("0", -1), ("LPS", 1), ("1", 1)])
def test_fcsv_comes_back_in_lps(read_text, frame, sign):
    shapes = read_text("skull.fcsv", FCSV.format(frame))
    np.testing.assert_array_equal(shapes[0], [[sign, 2 * sign, 3], [np.nan] * 3])
    assert shapes.names == ["skull"]
    assert shapes.metadata["coordinate_system"][0] == ("LPS" if sign > 0 else "RAS")


def test_fcsv_without_a_known_frame(read_text):
    with pytest.raises(ValueError, match="line 2: coordinate system 'IJK'"):
        read_text("a.fcsv", FCSV.format("IJK"))
    with pytest.warns(UserWarning, match="no CoordinateSystem"):
        assert read_text("a.fcsv", "a,1,2,3,1,1\n")[0].tolist() == [[1, 2, 3]]


def test_markups(read_text):
    points = [
        {"position": [1000, 2000, 3000]},
        {"position": [1, 1, 1], "positionStatus": "preview"},
    ]
    markups = [
        {"type": "Curve", "controlPoints": points},
        {
            "type": "Curve",
            "coordinateSystem": "RAS",
            "coordinateUnits": ["um", "UCUM", "micrometer"],
            "controlPoints": points,
        },
    ]
    shapes = read_text("jaw.mrk.json", json.dumps({"markups": markups}))
    assert (shapes.names, shapes.kind) == (["jaw_1", "jaw_2"], "curves")
    np.testing.assert_array_equal(shapes[1], [[-1, -2, 3], [np.nan] * 3])
    with pytest.raises(ValueError, match="line 2: is not valid JSON"):
        read_text("a.json", '{"markups":\n[}')


def roi_bytes(kind, points=((1.25, 2.5), (9, 2), (4, 8))):
    roifile = pytest.importorskip("roifile")
    roi = roifile.ImagejRoi.frompoints(np.array(points))
    roi.roitype = roifile.ROI_TYPE(kind)
    return roi.tobytes()


@pytest.mark.parametrize(("code", "kind"), [(0, "outlines"), (5, "curves"), (10, "landmarks")])
def test_roi(tmp_path, code, kind):
    (tmp_path / "a.roi").write_bytes(roi_bytes(code))
    shapes = shapemetric.read(tmp_path / "a.roi")
    assert (shapes[0].tolist(), shapes.kind) == ([[1.25, -2.5], [9, -2], [4, -8]], kind)


def test_roi_set_keeps_its_order_and_names_what_it_refuses(tmp_path):
    with zipfile.ZipFile(tmp_path / "cells.zip", "w") as archive:
        archive.writestr("b.roi", roi_bytes(7))
        archive.writestr("a.roi", roi_bytes(8))
        archive.writestr("__MACOSX/._a.roi", b"junk")
    assert shapemetric.read(tmp_path / "cells.zip").names == ["b", "a"]
    with zipfile.ZipFile(tmp_path / "cells.zip", "a") as archive:
        archive.writestr("c.roi", roi_bytes(6))
    with pytest.raises(ValueError, match=r"entry c\.roi: the ROI is of type 6"):
        shapemetric.read(tmp_path / "cells.zip")


def test_a_missing_extra_names_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "roifile", None)
    (tmp_path / "a.roi").write_bytes(b"Iout")
    with pytest.raises(ImportError, match=r"shapemetric\[imagej\]"):
        shapemetric.read(tmp_path / "a.roi")
