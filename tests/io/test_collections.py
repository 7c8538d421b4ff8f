"""Folders, labels and arrays."""

import zipfile

import numpy as np
import pytest
from PIL import Image

import shapemetric
from shapemetric.datasets.faces import make_face

XY = "0 0\n1 0\n0 2\n"
TPS = "".join(f"LM=3\n{XY}IMAGE=C:\\scans\\{name}.JPG\n" for name in ("Ore_f", "Sam_m", "02513"))


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_a_folder_is_in_natural_order_without_its_stray_files(tmp_path):
    strays = {".DS_Store": "\0", "._w1.txt": "\0", "Thumbs.db": "\0", "~$a.xlsx": ""}
    fill(tmp_path, {"w10.txt": XY, "W2.txt": XY, "w1.txt": XY, **strays})
    assert shapemetric.read(tmp_path).names == ["w1", "W2", "w10"]
    fill(tmp_path, {"README.txt": "Wings from 2020.", "a.pdf": "", "sizes.csv": "n,a,b\nw1,1,2"})
    with pytest.warns(UserWarning, match="skipped 3 files.*README.txt"):
        assert len(shapemetric.read(tmp_path)) == 3
    assert shapemetric.read(tmp_path, include="w1*").names == ["w1", "w10"]


def test_a_damaged_file_in_a_folder_is_an_error(tmp_path):
    with pytest.raises(ValueError, match=r"b\.txt, line 2"):
        shapemetric.read(fill(tmp_path, {"a.txt": XY, "b.txt": "0 0\n1 O\n0 2\n"}))


def test_subfolders_are_labels(tmp_path):
    fill(tmp_path, {"oak/1.txt": XY, "ash/1.txt": XY, "ash/2.tps": f"LM=3\n{XY}ID=0"})
    for paths in (tmp_path, [tmp_path / "ash", tmp_path / "oak"]):
        shapes = shapemetric.read(paths)
        assert (shapes.names, shapes.labels.tolist()) == (["1", "2", "1"], ["ash", "ash", "oak"])
    assert shapemetric.read(tmp_path / "ash").labels is None


def test_images_beside_coordinates(tmp_path):
    Image.fromarray(np.eye(9, dtype=bool)).save(tmp_path / "a.png")
    with pytest.raises(ValueError, match="both images and coordinates"):
        shapemetric.read(fill(tmp_path, {"a.txt": XY}))
    with pytest.warns(UserWarning, match=r"a\.png"):
        assert len(shapemetric.read(fill(tmp_path, {"a.txt": "notes", "a.tps": TPS}))) == 3


def test_files_that_do_not_go_together(tmp_path):
    with pytest.raises(ValueError, match="does not go with"):
        shapemetric.read(fill(tmp_path, {"a.txt": XY, "b.txt": "5 6 7\n8 9 1\n"}))
    with pytest.warns(UserWarning, match="only some specimens have a SCALE"):
        shapemetric.read(fill(tmp_path, {"b.txt": f"LM=3\n{XY}SCALE=2"}))
    with pytest.raises(FileNotFoundError):
        shapemetric.read(tmp_path / "absent.tps")


def test_labels_from_a_column_stay_text(read_text):
    text = "Line,x1,y1,x2,y2\n1.10,0,0,1,1\n1.1,0,0,1,1\n"
    assert read_text("a.csv", text, labels="line").labels.tolist() == ["1.10", "1.1"]
    with pytest.raises(ValueError, match=r"no column 'sex'.*'Line'"):
        read_text("a.csv", text, labels="sex")


def test_labels_from_a_pattern(read_text):
    with pytest.raises(ValueError, match="no label to 1 of 3 shapes: '02513'"):
        read_text("a.tps", TPS, label_pattern="_(.)")
    with pytest.warns(UserWarning, match="dropped: '02513'"):
        shapes = read_text("a.tps", TPS, label_pattern="_(.)", drop_unlabelled=True)
    assert shapes.labels.tolist() == ["f", "m"]


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("name,site\n02513,c\nSam_m,b\nOre_f,a\n", None),
        ("02513\tc\nSam_m\tb\nOre_f\ta\n", None),
        ("Sample;;May\nmass;Site;photo\n1,5;a;ore_f.jpg\n2;b;SAM_M.jpg\n3;c;02513.jpg\n", "site"),
    ],
)
def test_labels_from_a_second_table(read_text, tmp_path, table, column):
    path = fill(tmp_path, {"sites.csv": table}) / "sites.csv"
    shapes = read_text("a.tps", TPS, label_table=path, labels=column)
    assert shapes.labels.tolist() == ["a", "b", "c"]


def test_unmatched_and_contradictory_names_are_listed(read_text, tmp_path):
    path = fill(tmp_path, {"sites.csv": "id,site\n2513,c\nSam_m,b\nOre_f,a\n"}) / "sites.csv"
    with (
        pytest.warns(UserWarning, match="match no shape: '2513'"),
        pytest.raises(ValueError, match="shapes: '02513'"),
    ):
        read_text("a.tps", TPS, label_table=path)
    path.write_text("id,site\nSam_m,b\nSam_m,a\n")
    with pytest.raises(ValueError, match="line 3: 'Sam_m' has another label on line 2"):
        read_text("a.tps", TPS, label_table=path)


def test_arrays(tmp_path):
    points = np.arange(14, dtype=np.float32).reshape(7, 2)
    np.save(tmp_path / "one.npy", points)
    assert shapemetric.read(tmp_path / "one.npy").names == ["one"]
    np.savez(tmp_path / "a.npz", points=points, offsets=[0, 3, 7], closed=False, view=["a", "b"])
    shapes = shapemetric.read(tmp_path / "a.npz", labels="view")
    assert (shapes[1].tolist(), shapes.kind) == (points[3:].tolist(), "curves")
    assert shapes.labels.tolist() == ["a", "b"]
    np.savez(tmp_path / "a.npz", oak=points, ash=points[:4])
    assert shapemetric.read(tmp_path / "a.npz").names == ["oak", "ash"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"points": np.ones((4, 2)), "offsets": [0, 9, 4]}, "'offsets' must"),
        ({"landmarks": np.ones((2, 4, 2)), "labels": [1]}, "labels has 1 values"),
        ({"shapes": np.array([None, 1])}, "pickled"),
        ({"mass": [1, 2]}, "found 'mass"),
    ],
)
def test_array_refusals(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=rf"a\.npz: .*{message}"):
        shapemetric.read(tmp_path / "a.npz")


def test_a_header_that_declares_a_billion_points(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 2)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ValueError, match="declares an array"):
        shapemetric.read(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.npz", "a.xlsx", "a.zip"])
def test_an_archive_that_unpacks_to_gigabytes(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("a.roi", b"")
        archive.infolist()[0].file_size = 2 * 10**9
    with pytest.raises(ValueError, match="unpacks to 2,000,000,000 bytes"):
        shapemetric.read(tmp_path / name)


@pytest.mark.parametrize(
    "options", [{"dim": 4}, {"layout": "tall"}, {"smooth": -1}, {"scale": 0}, {"missing": "NA"}]
)
def test_bad_options(read_text, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        read_text("a.txt", XY, **options)


def test_a_mesh_is_read_as_its_facial_curves(tmp_path):
    trimesh = pytest.importorskip("trimesh")
    vertices, triangles = make_face()
    vertices = vertices.astype(np.float32)  # as PLY stores them
    trimesh.Trimesh(vertices, triangles, process=False).export(tmp_path / "scan.ply")
    shapes = shapemetric.read(tmp_path)
    assert (shapes.names, shapes.kind) == (["scan"], "curve_sets")
    np.testing.assert_allclose(shapes[0], shapemetric.facial_curves(vertices, triangles))


def test_a_dated_note_and_a_flat_array_are_not_shapes(tmp_path):
    fill(tmp_path, {"w1.txt": XY, "notes.txt": "2020 05\n"})
    np.save(tmp_path / "labels.npy", np.arange(3))
    with pytest.warns(UserWarning, match="skipped 2 files"):
        assert shapemetric.read(tmp_path).names == ["w1"]


def test_files_that_each_count_their_specimen_from_one(tmp_path):
    fill(tmp_path, dict.fromkeys(("a.tps", "b.tps"), f"LM=3\n{XY}ID=1\n"))
    assert shapemetric.read(tmp_path).names == ["a", "b"]


@pytest.mark.parametrize(("column", "labels"), [("label", None), ("genus", "genus")])
def test_labels_that_differ_only_in_case_are_pointed_out(read_text, column, labels):
    text = f"{column},x1,y1,x2,y2\nMus,0,0,1,1\nmus,0,0,1,2\n"
    with pytest.warns(UserWarning, match="separate groups: 'Mus', 'mus'"):
        assert read_text("a.csv", text, labels=labels).labels.tolist() == ["Mus", "mus"]
