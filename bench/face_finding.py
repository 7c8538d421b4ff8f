"""Finding the face in scans that lie any way, and refusing what is no face.

The scans are the real ones in a data folder's faces/, or else generated surfaces.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import trimesh
from common import Row, parser, random_rotation, report
from faces import Mesh, real_scans

from shapemetric import facial_curves
from shapemetric.datasets import make_face
from shapemetric.faces import find_face
from shapemetric.support.arrays import FloatArray, IntArray

NEAR = 5.0  # Millimetres from the known nose tip.


def generated_scans() -> dict[str, dict[str, Any]]:
    meshes = {f"generated {identity}": make_face(identity) for identity in range(4)}
    return {
        name: {"vertices": v, "triangles": t, "nose_tip": v[v[:, 2].argmax()], "upright": np.eye(3)}
        for name, (v, t) in meshes.items()
    }


def attempt(vertices: FloatArray, triangles: IntArray | None) -> tuple[float, float]:
    """How far from the origin the curves start, or NaN if they are refused, and the CPU seconds."""
    start = time.process_time()
    try:
        error = np.nanmax(
            np.linalg.norm(facial_curves(vertices, triangles, n_jobs=1)[:, 0], axis=1)
        )
    except ValueError:
        error = np.nan
    return float(error), time.process_time() - start


def finding_row(vertices: FloatArray, triangles: IntArray | None, turns: list[FloatArray]) -> Row:
    errors, seconds = np.transpose([attempt(vertices @ turn, triangles) for turn in turns])
    return {
        "found": int((errors < NEAR).sum()),
        "refused": int(np.isnan(errors).sum()),
        "wrong": int((errors >= NEAR).sum()),
        "worst tip, mm": float(np.fmax.reduce(errors)),
        "CPU s upright": attempt(vertices, triangles)[1],
        "CPU s turned, median": float(np.median(seconds)),
        "worst": float(seconds.max()),
    }


def without_a_face(vertices: FloatArray, triangles: IntArray) -> Iterator[Mesh]:
    """The scan without its face, its back, and what is below its nose."""
    face = find_face(vertices, triangles)
    local = (vertices - face.nose_tip) @ face.pose / face.radius
    for kept in np.linalg.norm(local, axis=1) > 1.3, local[:, 2] < -0.9, local[:, 1] < -0.2:
        if len(part := triangles[kept[triangles].all(axis=1)]) >= 100:
            yield vertices, part


def lumps(rng: np.random.Generator) -> Mesh:
    """A sphere with 60 random bumps and dents and their mirror images."""
    sphere = trimesh.creation.icosphere(4)
    radii = np.ones(len(sphere.vertices))
    for centre in sphere.vertices[rng.choice(len(radii), 60)]:
        width, height = rng.uniform(0.1, 0.4), rng.normal(0, 0.4)
        for place in centre, centre * [-1, 1, 1]:
            radii += height * width * np.exp(-((sphere.vertices - place) ** 2).sum(1) / width**2)
    return sphere.vertices * radii[:, None], sphere.faces


def turned(meshes: list[Mesh], rng: np.random.Generator) -> list[Mesh]:
    return [(vertices @ random_rotation(3, rng), triangles) for vertices, triangles in meshes]


def refusal_row(title: str, meshes: list[Mesh]) -> Row:
    errors, seconds = np.transpose([attempt(*mesh) for mesh in meshes])
    counts = {"tried": len(meshes), "refused": int(np.isnan(errors).sum())}
    return {"meshes": title, **counts, "CPU s, median": float(np.median(seconds))}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--turns", type=int, default=2, help="random rotations of each scan")
    options.add_argument("--lumps", type=int, default=4)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    rng = np.random.default_rng(arguments.seed)
    scans = generated_scans() if arguments.data is None else real_scans(arguments.data / "faces")

    rows: list[Row] = []
    parts: list[Mesh] = []
    for name, scan in scans.items():
        vertices = (scan["vertices"] - scan["nose_tip"]) @ scan["upright"]
        for form, triangles in ("mesh", scan["triangles"]), ("cloud", None):
            turns = [random_rotation(3, rng) for _ in range(arguments.turns)]
            rows.append({"scan": name, "as": form} | finding_row(vertices, triangles, turns))
        parts += without_a_face(vertices, scan["triangles"])
    parts = turned(parts, rng)
    spheres = [lumps(rng) for _ in range(arguments.lumps)]
    refusals = [
        refusal_row("parts of the scans without the face", parts),
        refusal_row("symmetric lumps", turned(spheres, rng)),
        refusal_row("symmetric lumps, upright", spheres),
    ]
    report("face_finding", {"Random rotations": rows, "No face": refusals}, arguments.output)


if __name__ == "__main__":
    main()
