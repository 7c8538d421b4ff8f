"""Triangle meshes in OBJ, PLY and STL files, through trimesh."""

import io
import os
import re
from pathlib import Path

import numpy as np

from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.extras import needs_extra

SUFFIXES = (".obj", ".ply", ".stl")


def read_mesh(path: str | os.PathLike[str]) -> tuple[FloatArray, IntArray]:
    """The vertices (n, 3) and triangles (m, 3) in a file.

    Polygons are split into triangles, and a file's parts are joined. Materials and textures are
    not read. Needs the ``mesh`` extra.
    """
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path}: a mesh must be an OBJ, PLY or STL file")
    with needs_extra("mesh", "reading a mesh"):
        import trimesh

    content, kind = path.read_bytes(), path.suffix[1:].lower()
    if kind == "obj":  # trimesh skips a line with tabs or an indent, which renumbers the vertices.
        lines = content.decode("utf-8-sig", "replace").splitlines()
        content = "\n".join(" ".join(line.split()) for line in lines).encode()
    try:
        scene = trimesh.load(
            io.BytesIO(content), kind, force="scene", process=False, skip_materials=True
        )
    except Exception as error:  # The parsers raise whatever a damaged file makes them run into.
        raise ValueError(f"{path}: not a readable {kind.upper()} file ({error})") from error

    assert isinstance(scene, trimesh.Scene)
    parts = [part for part in scene.geometry.values() if isinstance(part, trimesh.Trimesh)]
    parts = [part for part in parts if len(part.faces)]
    if not parts:
        raise ValueError(f"{path}: it holds no triangles (a point cloud must be meshed first)")
    if any(part.vertices.shape[1:] != (3,) or part.faces.shape[1:] != (3,) for part in parts):
        raise ValueError(f"{path}: some of its vertices or faces are cut short")
    declared = re.search(rb"element\s+face\s+(\d+)", content) if kind == "ply" else None
    if declared and len(parts[0].faces) < int(declared[1]):
        raise ValueError(f"{path}: it ends before its last face")
    if any(part.faces.min() < 0 or part.faces.max() >= len(part.vertices) for part in parts):
        raise ValueError(f"{path}: a face refers to a vertex that the file does not have")
    vertices, triangles = trimesh.util.append_faces(
        [part.vertices for part in parts], [part.faces for part in parts]
    )
    return np.array(vertices, dtype=np.float64), np.array(triangles, dtype=np.int64)
