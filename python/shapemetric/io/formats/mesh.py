"""Face scans in OBJ, PLY and STL files: triangle meshes and point clouds.

The count and area of the triangles agree with trimesh 5.2's, on its test models and MeshLab's.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapemetric.faces import facial_curves
from shapemetric.io.formats.obj import read_obj
from shapemetric.io.formats.ply import read_ply
from shapemetric.io.options import Formats, Options, options_of
from shapemetric.io.problems import decoding, refusal
from shapemetric.io.suffixes import MESHES
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.extras import needs_extra
from shapemetric.support.files import FilePath


def read_face(path: Path, options: Options) -> Shapes:
    """The curves of the face that a file shows."""
    vertices, triangles = read_mesh(path)
    given = {name: getattr(options, name) for name in options_of(Formats.SCANS)}
    if np.size(given["pose"]) == 9:  # The flag gives its rows in one list.
        given["pose"] = np.reshape(given["pose"], (3, 3))
    try:
        curves = facial_curves(vertices, triangles, **given)
    except ValueError as error:
        raise refusal(path, f"{error} (meshes and point clouds are read as face scans)") from None
    return Shapes([curves], names=[path.stem], kind="curve_sets")


def read_mesh(path: FilePath) -> tuple[FloatArray, IntArray]:
    """The vertices (n, 3) and triangles (m, 3) in a file. A point cloud has no triangles.

    Polygons and strips are split into triangles, and a file's parts are joined. Materials and
    textures are not read. STL needs the ``mesh`` extra.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in MESHES:
        raise refusal(path, "a mesh must be an OBJ, PLY or STL file")
    if suffix == ".stl":
        vertices, triangles = _read_stl(path)
    else:
        # trimesh (5.2) is no use here: it misplaces an OBJ file's relative indices, drops a PLY
        # file's strips, and refuses binary PLY with both triangles and quadrilaterals.
        with decoding(path, suffix[1:].upper()):
            vertices, polygons = (read_obj if suffix == ".obj" else read_ply)(path.read_bytes())
            triangles = _triangulate(polygons)
    if not len(vertices):
        raise refusal(path, "it holds no triangles and no points")
    if ((triangles < 0) | (triangles >= len(vertices))).any():
        raise refusal(path, "a face refers to a vertex that the file does not have")
    return vertices, triangles.astype(np.int64)


def _triangulate(polygons: Sequence[Any] | NDArray[Any]) -> IntArray:
    """Split each polygon into a fan of triangles around its first corner."""
    if isinstance(polygons, np.ndarray) and polygons.shape[1:] == (3,):
        return polygons
    fans = [(one[0], *pair) for one in polygons for pair in pairwise(one[1:])]
    return np.array(fans, np.int64).reshape(-1, 3)


def _read_stl(path: Path) -> tuple[FloatArray, IntArray]:
    with needs_extra("mesh", "reading an STL file"):
        import trimesh

    with decoding(path, "STL"), path.open("rb") as file:
        scene = trimesh.load(file, "stl", force="scene", process=False)
    assert isinstance(scene, trimesh.Scene)
    corners = [part.triangles.reshape(-1, 3) for part in scene.geometry.values() if len(part.faces)]
    vertices = np.concatenate([np.empty((0, 3)), *corners])
    return vertices, np.arange(len(vertices)).reshape(-1, 3)
