"""Faces through the parts of the library that know nothing of faces."""

import csv
import io

import numpy as np
import pytest
import trimesh

import shapemetric
from shapemetric import CurveSetMetric, ElasticMetric, facial_curves
from shapemetric.cli import main
from shapemetric.datasets import make_face

METRIC = CurveSetMetric(ElasticMetric(closed=False, resolution=40))


@pytest.fixture(scope="module")
def gallery():
    return [facial_curves(*make_face(i)) for i in range(5)]


@pytest.fixture(scope="module")
def probes():
    meshes = [make_face(i, expression=0.4) for i in (3, 1)]
    return [facial_curves(v, t[(v[:, 0] < 30)[t].all(axis=1)]) for v, t in meshes]


def test_index_gives_exact_distances_and_survives_saving(gallery, probes, tmp_path):
    index = shapemetric.ShapeIndex(METRIC, n_references=4, random_state=0).fit(gallery)
    index.save(tmp_path / "faces.index")
    loaded = shapemetric.load(tmp_path / "faces.index")
    assert loaded.metric == METRIC
    distances, indices = loaded.search(probes, k=5)
    assert indices[:, 0].tolist() == [3, 1]
    np.testing.assert_allclose(distances, np.sort(METRIC.pairwise(probes, gallery)))


def test_embedding(gallery, probes):
    embedding = shapemetric.NystromEmbedding(METRIC, random_state=0).fit(gallery)
    gaps = embedding.transform(probes)[:, None] - embedding.transform(np.array(gallery))
    assert np.linalg.norm(gaps, axis=2).argmin(axis=1).tolist() == [3, 1]


@pytest.mark.parametrize("rule", ["neighbors", "mean"])
def test_classifier(gallery, probes, rule):
    classifier = shapemetric.ShapeClassifier(METRIC, rule=rule).fit(gallery, list("abcde"))
    assert classifier.predict(probes).tolist() == ["d", "b"]


def test_command_line_takes_folders_of_meshes(tmp_path, capsys):
    (tmp_path / "gallery").mkdir()
    for identity, name in enumerate(["a.obj", "b.ply", "c.stl"]):
        trimesh.Trimesh(*make_face(identity)).export(tmp_path / "gallery" / name)
    trimesh.Trimesh(*make_face(2, expression=0.5)).apply_scale(1e-3).export(tmp_path / "who.ply")
    assert main(["index", str(tmp_path / "gallery"), "-o", str(tmp_path / "index")]) == 0
    capsys.readouterr()
    assert main(["search", str(tmp_path / "index"), str(tmp_path / "who.ply"), "-k", "1"]) == 0
    _, hit = csv.reader(io.StringIO(capsys.readouterr().out))
    assert {"who", "c"} <= set(hit)


@pytest.fixture
def sides(tmp_path):
    """Two whole faces, and two scans of the first that share no curve."""
    (tmp_path / "scans").mkdir()
    vertices, triangles = make_face(0)
    x, y, _ = vertices.T
    middle = (y > -25) & (y < 50) & (np.abs(x) < 40)
    for name, kept in ("left", middle | (x < -3)), ("right", middle | (x > 3)):
        part = triangles[kept[triangles].all(axis=1)]
        trimesh.Trimesh(vertices, part).export(tmp_path / "scans" / f"{name}.ply")
    for identity in 0, 1:
        trimesh.Trimesh(*make_face(identity)).export(tmp_path / "scans" / f"whole{identity}.ply")
    return tmp_path / "scans"


def table(capsys):
    printed = capsys.readouterr()
    return list(csv.reader(io.StringIO(printed.out))), printed.err


def test_distances_marks_a_pair_that_cannot_be_compared(sides, capsys):
    assert main(["distances", str(sides), "--n-curves", "12", "--resolution", "20"]) == 0
    rows, notices = table(capsys)
    assert rows[0][1:3] == ["left", "right"]
    assert np.isinf(np.array(rows[1][1:], dtype=float)).tolist() == [False, True, False, False]
    assert "left" in notices
    assert "right" in notices


@pytest.mark.parametrize("flags", [["--resolution", "20"], ["--metric", "face"]])
def test_an_index_holds_partial_faces(sides, capsys, flags):
    index = str(sides.parent / "index")
    assert main(["index", str(sides), "--n-curves", "24", *flags, "-o", index]) == 0
    capsys.readouterr()
    assert main(["search", index, str(sides / "left.ply"), "-k", "4"]) == 0
    (header, *hits), _ = table(capsys)
    names = [hit[header.index("name")] for hit in hits]
    assert names[0] == "left"
    assert names.index("whole0") < names.index("whole1")
    assert ("right" in names) == ("face" in flags)  # Partial curves leave them enough in common.


def test_a_mesh_of_something_else_is_refused_by_name(tmp_path):
    trimesh.creation.icosphere(3).export(tmp_path / "pebble.stl")
    with pytest.raises(ValueError, match=r"pebble\.stl: .*no usable face.*read as face scans"):
        shapemetric.read(tmp_path / "pebble.stl")
