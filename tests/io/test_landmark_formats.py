"""NTS, Morphologika, 3D Slicer and ImageJ."""

import json
import sys
import zipfile

import numpy as np
import pytest

import shapemetric
from shapemetric.io.digitised_curves import curve_rows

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
        ("1 1 12 0\n" + "1 " * 12, "line 1: .*give dim=2 or dim=3 "),
        ("1 1 9 0\n" + "1 " * 9, "line 1: .*give dim=3 "),
        ("1 1 4 0\n1 2 3 4", "rows of 4 values are variables"),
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


def matrix(tag, rows, named=True):
    sizes = f"rownames={str(named).upper()} colnames=FALSE nrow={len(rows)} ncol=2"
    return "\n".join([f"<{tag} type=matrix {sizes} as.numeric=TRUE >", *rows, f"</{tag}>"])


STEREOMORPH = "\n".join(
    [
        "<shapes type=list>",
        "<scaling.units type=vector names=FALSE length=1 as.numeric=FALSE >mm</scaling.units>",
        matrix("ruler.points", ["Ruler point 1\t5\t5", "Ruler point 2\t9\t5"]),
        matrix("landmarks.pixel", ["snout tip\t10\t20", "eye\tNA\tNA"]),
        matrix("landmarks.scaled", ["snout tip\t1\t-2", "eye\tNA\tNA"]),
        "<curves.scaled type=list>",
        matrix("1to2", ["1\t-2", "2\t-3", "4\t-4"], named=False),
        "</curves.scaled>",
        "</shapes>",
    ]
)
AMIRA = (
    '# AmiraMesh 3D ASCII 2.0\ndefine Markers 2\nParameters { ContentType "LandmarkSet" }\n'
    "Markers { float[3] Coordinates } @1\nMarkers { float[3] Coordinates2 } @2\n"
    "@1\n1 2 3\n4 5 6\n\n@2\n7 8 9\n1 0 0\n"
)
PICKED = (
    '<!DOCTYPE PickedPoints>\n<PickedPoints>\n<point z="3" x="1" y="2" active="1" name="tip"/>\n'
    '<point x="0" y="0" z="0" active="0" name="base"/>\n</PickedPoints>'
)
IDAV = "Version 1.0\n2\ntip   1 2 3\nbase  9999 9999 9999\n"


def test_stereomorph(read_text):
    with pytest.warns(UserWarning, match="not their curves"):
        shapes = read_text("a.txt", STEREOMORPH)
    np.testing.assert_array_equal(shapes[0], [[1, -2], [np.nan] * 2])
    assert (shapes.point_names, shapes.unit) == (["snout tip", "eye"], "mm")
    assert read_text("a.txt", STEREOMORPH, scale=False)[0][0].tolist() == [10, 20]
    assert read_text("a.txt", STEREOMORPH, curves="separate").names == ["a_1to2"]
    assert curve_rows(read_text("a.txt", STEREOMORPH, curves="appended")) == [(range(2, 5), False)]
    with pytest.raises(ValueError, match="no landmarks or curves"):
        read_text("a.txt", STEREOMORPH.partition("<landmarks")[0])
    with pytest.raises(ValueError, match="declares 2 points in 2D, and 1 follow"):
        read_text("a.txt", STEREOMORPH.replace("snout tip\t1\t-2", ""))


def test_each_of_stereomorphs_curves_is_a_shape(read_text):
    curves = "".join(f"<{name} type=matrix >\n1\t2\n3\t4\n</{name}>\n" for name in "ab")
    text = f"<shapes type=list >\n<curves.pixel type=list >\n{curves}</curves.pixel>\n</shapes>"
    assert read_text("f.txt", text, curves="separate").names == ["f_a", "f_b"]


def test_stereomorph_files_with_and_without_a_scale_all_have_y_up(tmp_path):
    (tmp_path / "a.txt").write_text(STEREOMORPH)
    (tmp_path / "b.txt").write_text(STEREOMORPH.replace(".scaled", ".other"))
    with pytest.warns(UserWarning, match="y was negated in 'b'"):
        shapes = shapemetric.read(tmp_path, curves="ignored")
    pixels = shapemetric.read(tmp_path / "b.txt", curves="ignored")[0]
    np.testing.assert_array_equal(shapes[1], pixels * [1, -1])
    assert shapes.metadata["length_unit"].tolist() == ["mm", "px"]


@pytest.mark.filterwarnings("ignore:.*9999")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.pp", PICKED),
        ("a.pts", IDAV),
        ("a.csv", "label,r,a,s,defined\ntip,-1,-2,3,1\nbase,0,0,0,0\n"),
        ("a.csv", 'Skull 7\n"Defined";"S";"P";"L";"Label"\n1;3,0;2;1;tip\n0;0;0;0;base\n'),
    ],
)
def test_named_points_of_which_one_is_not_placed(read_text, tmp_path, name, text):
    read_text(name, text)
    shapes = shapemetric.read(tmp_path)
    np.testing.assert_array_equal(shapes[0], [[1, 2, 3], [np.nan] * 3])
    assert (shapes.names, shapes.point_names, shapes.kind) == (["a"], ["tip", "base"], "landmarks")


def test_amira_sets_and_face_points(read_text):
    shapes = read_text("a.am", AMIRA)
    assert (shapes.names, shapes[1].tolist()) == (["a_1", "a_2"], [[7, 8, 9], [1, 0, 0]])
    with pytest.raises(ValueError, match="declares 2 markers, but @2 has 1"):
        read_text("a.am", AMIRA.removesuffix("1 0 0\n"))
    text = "version: 1\nn_points:  2\n{\n1 2\n3 4\n}\n"
    assert read_text("a.pts", text)[0].tolist() == [[1, 2], [3, 4]]


def test_a_wireframe_becomes_links(read_text):
    text = "[individuals] 1\n[landmarks] 2\n[dimensions] 2\n[rawpoints]\n1 2\n3 4\n[wireframe]\n2 1"
    assert read_text("a.txt", text).links.tolist() == [[1, 0]]
