"""What must be refused or pointed out, since it would otherwise come back as wrong shapes."""

import json

import numpy as np
import pytest
from scipy.ndimage import binary_erosion

import shapemetric
from shapemetric.io.digitised_curves import curve_rows
from tests.io.test_collections import XY, fill

ROWS = "0 0 1\n1.5 0 2\n0 2.5 3\n"
DLC = "scorer,me,me,me,me\n{}bodyparts,ear,ear,paw,paw\ncoords,x,y,x,y\na.png,1,2,3,4\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "# cell\n1 1 0 0 0 2.5 -1\n2 3 1 0 0 1 1\n3 3 2 0 1 1 2\n", "an SWC file"),
        ("a.txt", f"# vtk DataFile Version 3.0\nASCII\nPOINTS 3 float\n{ROWS}", "a VTK file"),
        ("a.txt", f"OFF\n3 0 0\n{ROWS}", "an OFF mesh"),
        ("a.txt", "# mesh\nv 0 0 1\nv 1 0 2\nv 0 2 3\n", "an OBJ mesh"),
        ("a.am", f"# AmiraMesh 3D ASCII 2.0\ndefine Lattice 3 3 1\n@1\n{ROWS}", "an Amira file"),
        ("a.csv", "id,type,x,y,z,r,parent\n1,1,0,0,0,2.5,-1\n2,3,1,0,0,1,1\n", "an SWC file"),
        ("a.xls", "1,2\n3,4\n", "old Excel workbook"),
        ("a.txt", f"first\n{ROWS}second\n{ROWS}", "line 5: 'second' stands between"),
        ("a.txt", f"# a\n{XY}# b\n{XY}", "several shapes"),
        ("a.csv", "x,y\n0,0\n1,0\n0,2\n" * 2, "several shapes"),
        (
            "a.txt",
            f"size 640 480 mm\nruler from 5 9\nruler to 7 9\n{XY * 3}",
            "do not fit the table",
        ),
        ("a.txt", "9 9 30 4 70 1 20 5\n8 8 50 5 10 1\n1 9 30 4 70 1 20 5\n", "so it is no table"),
        ("a.csv", DLC.format("individuals,a,a,b,b\n"), "DeepLabCut table of several animals"),
        ("a.csv", "name,source,position_x,position_y\na,a.tif,1,2\n", "table of measurements"),
    ],
)
def test_what_is_no_table_is_not_read_as_one(read_text, name, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(name, text, **({"dim": 2} if "no table" in message else {}))


def test_names_in_a_row_above_the_header(read_text):
    assert read_text("a.csv", DLC.format("")).point_names == ["ear", "paw"]
    newer = "bodyparts,,,a,a,b,b\ncoords,,,x,y,x,y\ndata,v,1.png,1,2,3,4\ndata,v,2.png,5,6,7,8\n"
    assert read_text("a.csv", newer).names == ["1.png", "2.png"]
    for header, names in ((",1,,2,,3,", None), ("id,u,,v,,w,", list("uvw"))):
        shapes = read_text("a.csv", f"{header}\na,1,2,3,4,5,6\nb,7,8,9,1,2,3\n")
        assert (shapes.names, shapes.shape, shapes.point_names) == (["a", "b"], (2, 3, 2), names)


def test_blocks_between_empty_lines_are_refused(read_text):
    with pytest.raises(ValueError, match="empty lines split the points"):
        read_text("a.txt", f"{XY}\n{XY}")


def test_a_headerless_identifier_is_a_doubt(read_text):
    text = "7,0,0\n7,1,0\n7,0,2\n9,0,0\n9,3,0\n9,0,2\n"
    with pytest.raises(ValueError, match=r"may name the shapes.*dim.*coordinates"):
        read_text("a.csv", text)
    assert read_text("a.csv", text, dim=3).shape == (1, 6, 3)
    for options in ({"dim": 2}, {"coordinates": [1, 2]}, {"coordinates": "1:2", "name_column": 0}):
        shapes = read_text("a.csv", text, **options)
        assert (shapes.names, shapes[1][1].tolist()) == (["7", "9"], [3, 0])


def test_columns_and_delimiter_can_be_given(read_text):
    text = "Wings\nid:east:north:a:b:mass\n:mm:mm:mm:mm:g\nw1:1:2:3:4:9\nw2:5:6:7:8:9\n"
    with pytest.raises(ValueError, match="no coordinates"):
        read_text("a.csv", text)
    shapes = read_text("a.csv", text, delimiter=":", coordinates=["North", "east", "a:b"], dim=2)
    assert (shapes.names, shapes[0].tolist()) == (["w1", "w2"], [[2, 1], [3, 4]])
    with pytest.raises(ValueError, match="no column 'up'"):
        read_text("a.csv", text, delimiter=":", coordinates=["east", "up"])


def test_another_encoding_is_named(read_text, tmp_path):
    text = f"LM=3\n{XY}ID=\u0161\u0165ov\u00edk\n"
    with pytest.raises(ValueError, match="--encoding"):
        read_text("a.tps", text, "cp1250")
    assert shapemetric.read(tmp_path / "a.tps", encoding="cp1250").names == ["šťovík"]


@pytest.mark.parametrize("title", ["node", "Order"])
def test_a_column_that_may_not_number_the_points(read_text, title):
    def table(*values):
        rows = (f"{'ab'[i // 3]},{value},{i},0\n" for i, value in enumerate(values))
        return f"id,{title},x,y\n" + "".join(rows)

    assert read_text("a.csv", table(4, 4, 4, 9, 9, 9)).metadata[title].tolist() == [4, 9]
    assert read_text("a.csv", table(3, 1, 2, 1, 2, 3))[0][:, 0].tolist() == [1, 2, 0]
    doubtful = table(30, 7, 12, 5, 44, 2)
    with pytest.raises(ValueError, match=r"may not number the points.*landmark_order"):
        read_text("a.csv", doubtful)
    assert read_text("a.csv", doubtful, landmark_order="rows")[0][:, 0].tolist() == [0, 1, 2]
    assert read_text("a.csv", doubtful, landmark_order="names")[0][:, 0].tolist() == [1, 2, 0]


@pytest.mark.parametrize("corner", ['"",', "X,", ""])
def test_row_names_are_names(read_text, corner):
    text = f'{corner}"1.X","1.Y","2.X","2.Y"\n"57",0,0,1,0\n"3",0,0,2,0\n'
    assert read_text("a.csv", text).names == ["57", "3"]


def test_a_specimen_called_total(read_text):
    with pytest.warns(UserWarning, match="'Total' on line 4 is no sum"):
        assert len(read_text("a.csv", "id,x1,y1,x2,y2\na,1,2,3,4\nb,1,2,3,5\nTotal,1,2,4,4\n")) == 3
    text = "id,x,y\na,0,0\na,1,0\na,0,1\nTotal,0,0\nTotal,2,0\nTotal,0,1\n"
    assert read_text("a.csv", text).shape == (2, 3, 2)


def test_one_stray_cell_in_a_long_table(read_text):
    text = "id,label,x,y\na,oak,0,0\na,oak,1,0\na,oka,0,1\nb,ash,0,0\nb,ash,2,0\nb,ash,0,1\n"
    with pytest.warns(UserWarning, match="line 4: column 'label' has 'oka'"):
        assert read_text("a.csv", text).labels is None
    with pytest.raises(ValueError, match=r"line 4: .*other rows have 'oak'"):
        read_text("a.csv", text, labels="label")


def test_a_tps_records_curves(read_text):
    text = f"LM=3\n{XY}CURVES=1\nPOINTS=3\n{XY}OUTLINES=1\nPOINTS=3\n{XY}"
    with pytest.warns(UserWarning, match="not their curves.*curves="):
        assert read_text("a.tps", text).shape == (1, 3, 2)
    shapes = read_text("a.tps", text, curves="appended")
    assert curve_rows(shapes) == [(range(3, 6), False), (range(6, 9), True)]
    with pytest.raises(ValueError, match="resample the curves"):
        curve_rows(read_text("a.tps", f"{text}LM=3\n{XY}", curves="appended"))


def test_missing_and_undigitised_tps_points(read_text):
    pixels = "".join(f"{100 + i} {7 * i * i}\n" for i in range(12))
    with pytest.warns(UserWarning, match="1 points written as -1 were read as missing"):
        assert np.isnan(read_text("a.tps", f"LM=14\n-1 -1\n-2 50\n{pixels}")[0]).sum() == 2
    with pytest.warns(UserWarning, match="1 point is written as -1 and was kept.*missing=-1"):
        read_text("a.tps", "LM=3\n-1 -1\n-0.5 1\n1 0\n")
    with pytest.warns(UserWarning, match="only zeros.*'b'"):
        assert np.isnan(read_text("a.tps", f"LM=3\n{XY}ID=a\nLM=2\n0 0\n0 0\nID=b")[1]).all()
    with pytest.warns(UserWarning, match="1 record holds no points: 'b'"):
        read_text("a.tps", f"LM=3\n{XY}ID=a\nLM=0\nID=b")


def test_landmarks_that_zigzag_along_a_slender_body_are_read_as_they_are(tmp_path):
    rng = np.random.default_rng(0)
    eels = np.c_[rng.permutation(40), np.zeros(40)] + rng.normal(0, 0.1, (5, 40, 2))
    header = ",".join(f"x{k},y{k}" for k in range(1, 41))
    np.savetxt(tmp_path / "a.csv", eels.reshape(5, -1), delimiter=",", header=header, comments="")
    np.testing.assert_allclose(shapemetric.read(tmp_path / "a.csv").to_array(), eels)


def test_points_that_are_out_of_order(tmp_path, recwarn):
    rng, angles = np.random.default_rng(0), np.linspace(0, 6.2, 80)
    ring = np.c_[30 * np.cos(angles), 20 * np.sin(angles)]
    for points in (ring, rng.random((80, 2))):  # an outline, and scattered landmarks
        np.savetxt(tmp_path / "a.txt", points)
        shapemetric.read(tmp_path / "a.txt")
    assert not recwarn
    for order in (ring[:, 1].argsort(), rng.permutation(80)):
        np.savetxt(tmp_path / "a.txt", ring[order])
        with pytest.raises(ValueError, match=r"not in order along an outline.*landmark_order"):
            shapemetric.read(tmp_path / "a.txt")
        assert (shapemetric.read(tmp_path / "a.txt", landmark_order="rows")[0] == ring[order]).all()


def test_points_that_jump_alike_in_every_file_are_landmarks(tmp_path):
    rng, angles = np.random.default_rng(0), np.linspace(0, 6.2, 60)
    ring, order = np.c_[30 * np.cos(angles), 20 * np.sin(angles)], rng.permutation(60)
    for name in "abc":
        np.savetxt(tmp_path / f"{name}.txt", rng.normal(ring, 0.1)[order])
    assert shapemetric.read(tmp_path).kind == "landmarks"
    for name in "abc":
        points = rng.normal(ring, 0.1)
        np.savetxt(tmp_path / f"{name}.txt", points[points[:, 0].argsort()])
    with pytest.raises(ValueError, match="'a', 'b', 'c' are not in order"):
        shapemetric.read(tmp_path)
    for name in "ac":
        np.savetxt(tmp_path / f"{name}.txt", rng.normal(ring, 0.1))
    with pytest.warns(UserWarning, match=r"1 bad file: .*b\.txt"):
        assert shapemetric.read(tmp_path, on_error="skip").names == ["a", "c"]


def test_a_wandering_track_is_in_order(tmp_path):
    track = np.random.default_rng(0).normal(size=(1, 3000, 2)).cumsum(axis=1)
    shapemetric.write(tmp_path / "a.csv", shapemetric.Shapes(track, kind="curves"), layout="long")
    np.testing.assert_array_equal(shapemetric.read(tmp_path / "a.csv"), track)


def test_a_jumbled_polygon_is_not_cut_into_pieces(read_text):
    angles = np.random.default_rng(0).permutation(np.linspace(0, 6.2, 40))
    points = 300 + np.c_[90 * np.cos(angles), 60 * np.sin(angles)]
    text = json.dumps({"imagePath": "a.png", "shapes": [{"points": points.tolist()}]})
    with pytest.raises(ValueError, match="'a_1' are not in order"):
        read_text("a.json", text)


@pytest.mark.parametrize("touching", [None, np.ones((3, 3))])
def test_edge_pixels_in_any_order_give_their_outline(tmp_path, touching):
    y, x = np.mgrid[-40:41, -40:41]
    leaf = np.hypot(x, y) < 25 + 8 * np.cos(3 * np.arctan2(y, x))
    edge = np.argwhere(leaf & ~binary_erosion(leaf, touching))[:, ::-1] * [1, -1]
    metric, right = shapemetric.ElasticMetric(closed=True), shapemetric.from_masks(leaf)[0]
    for pixels in (edge, np.random.default_rng(0).permutation(edge)):
        np.savetxt(tmp_path / "a.txt", pixels, "%d")
        with pytest.warns(UserWarning, match="put in order|smoothed away"):
            assert metric.distance(shapemetric.read(tmp_path / "a.txt")[0], right) < 0.06
    np.savetxt(tmp_path / "a.txt", sorted([*edge.tolist(), *(edge + 99).tolist()])[::2], "%d")
    with pytest.raises(ValueError, match="not in order"):
        shapemetric.read(tmp_path / "a.txt")


def test_every_bad_file_is_listed_in_one_run(tmp_path):
    bad = {"b.txt": "0 0\n1 O\n0 2\n", "c.tps": "LM=3\n1 2\n", "d.txt": "5 6 7\n8 9 1\n"}
    fill(tmp_path, {"a.txt": XY, **bad, "e.txt": XY + "5 5\n"})
    with pytest.warns(UserWarning, match=r"3 bad files: .*b\.txt, line 2.*c\.tps.*d\.txt"):
        assert shapemetric.read(tmp_path, on_error="skip").names == ["a", "e"]
