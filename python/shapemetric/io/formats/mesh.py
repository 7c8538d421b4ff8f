"""Face scans in OBJ, PLY and STL files: triangle meshes and point clouds."""

import os
from pathlib import Path

import numpy as np

from shapemetric.faces import facial_curves
from shapemetric.io.formats.obj import read_obj
from shapemetric.io.formats.ply import read_ply
from shapemetric.io.options import Options
from shapemetric.io.problems import refusal
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.extras import needs_extra

SUFFIXES = (".obj", ".ply", ".stl")
_OPTIONS = "nose_tip", "pose", "radius", "n_curves", "n_points", "smoothing", "partial_curves"


def read_face(path: Path, options: Options) -> Shapes:
    """The curves of the face that a file shows."""
    vertices, triangles = read_mesh(path)
    given = {name: value for name in _OPTIONS if (value := getattr(options, name)) is not None}
    if np.size(given.get("pose", [])) == 9:
        given["pose"] = np.reshape(given["pose"], (3, 3))
    try:
        curves = facial_curves(vertices, triangles, **given)
    except ValueError as error:
        raise refusal(path, f"{error} (meshes and point clouds are read as face scans)") from None
    return Shapes([curves], names=[path.stem], kind="curve_sets")


def read_mesh(path: str | os.PathLike[str]) -> tuple[FloatArray, IntArray]:
    """The vertices (n, 3) and triangles (m, 3) in a file. A point cloud has no triangles.

    Polygons and strips are split into triangles, and a file's parts are joined. Materials and
    textures are not read. Needs the ``mesh`` extra.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise refusal(path, "a mesh must be an OBJ, PLY or STL file")
    with needs_extra("mesh", "reading a mesh"):
        import trimesh

    # trimesh's own OBJ and PLY parsers misread relative indices, strips and mixed polygons.
    try:
        if suffix == ".stl":
            vertices, triangles = _read_stl(path)
        else:
            vertices, polygons = (read_obj if suffix == ".obj" else read_ply)(path.read_bytes())
            triangles = trimesh.geometry.triangulate_quads(polygons).reshape(-1, 3)
    except OSError:
        raise
    except Exception as error:  # The parsers raise whatever a damaged file makes them run into.
        raise refusal(path, f"not a readable {suffix[1:].upper()} file ({error})") from error

    if not len(vertices):
        raise refusal(path, "it holds no triangles and no points")
    if ((triangles < 0) | (triangles >= len(vertices))).any():
        raise refusal(path, "a face refers to a vertex that the file does not have")
    return vertices, triangles.astype(np.int64)


def _read_stl(path: Path) -> tuple[FloatArray, IntArray]:
    import trimesh

    with path.open("rb") as file:
        scene = trimesh.load(file, "stl", force="scene", process=False)
    assert isinstance(scene, trimesh.Scene)
    corners = [part.triangles.reshape(-1, 3) for part in scene.geometry.values() if len(part.faces)]
    vertices = np.concatenate([np.empty((0, 3)), *corners])
    return vertices, np.arange(len(vertices)).reshape(-1, 3)
