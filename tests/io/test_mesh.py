import sys

import numpy as np
import pytest
import trimesh

from shapemetric.datasets import make_face
from shapemetric.io.formats.mesh import read_mesh

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"


def area(vertices, triangles):
    return trimesh.triangles.area(vertices[triangles]).sum()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("face.obj", {"file_type": "obj"}),
        ("FACE.PLY", {"file_type": "ply"}),
        ("face.ply", {"file_type": "ply", "encoding": "ascii"}),
        ("face.stl", {"file_type": "stl"}),
        ("face.stl", {"file_type": "stl_ascii"}),
    ],
)
def test_every_format_gives_the_same_triangles(tmp_path, name, options):
    vertices, triangles = make_face(spacing=8)
    trimesh.Trimesh(vertices, triangles, process=False).export(tmp_path / name, **options)
    found, corners = read_mesh(tmp_path / name)
    np.testing.assert_allclose(found[corners], vertices[triangles], atol=1e-4)


@pytest.mark.parametrize(
    "content",
    [
        (SQUARE + "f 1 2 3 4\n").encode(),
        (SQUARE + "f -4 -3 -2 -1\n").replace("\n", "\r\n").encode(),
        (SQUARE + "f 1 2 3 4\n").replace(" ", "\t").encode(),
        (SQUARE + "f 1 2 3 4\n").encode("utf-8-sig"),
        ("# Gesicht, männlich\n" + SQUARE + "f 1 2 3 4\n").encode("cp1252"),
        (
            f"mtllib gone.mtl\n{SQUARE}vt 0 0\nvt 1 1\n"
            "usemtl a\nf 1/1 2/2 3/1\nusemtl b\nf 1/2 3/1 4/1\n"
        ).encode(),
    ],
)
def test_obj_as_programs_write_it(tmp_path, content):
    (tmp_path / "square.obj").write_bytes(content)
    assert area(*read_mesh(tmp_path / "square.obj")) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cloud.obj", SQUARE, "no triangles"),
        ("empty.stl", "", "no triangles"),
        ("beyond.obj", SQUARE + "f 1 2 9\n", "not a readable OBJ"),
        ("words.ply", "not a mesh", "not a readable PLY"),
        ("face.glb", "", "OBJ, PLY or STL"),
    ],
)
def test_bad_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read_mesh(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "options"), [("a.stl", {}), ("a.ply", {}), ("a.ply", {"encoding": "ascii"})]
)
def test_a_truncated_file_is_refused(tmp_path, name, options):
    content = trimesh.Trimesh(*make_face(spacing=8)).export(tmp_path / name, **options)
    (tmp_path / name).write_bytes(content[: len(content) * 9 // 10])
    with pytest.raises(ValueError, match=name):
        read_mesh(tmp_path / name)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh", None)
    with pytest.raises(ImportError, match=r"shapemetric\[mesh\]"):
        read_mesh("face.obj")
