"""Face recognition from radial curves, against rigid ICP.

With a data folder the faces come from the ICT morphable model (face_model_ict.npz), which takes
some minutes; without one they are the library's generated surfaces. Either way they are synthetic.
Real scans in the folder's faces/ are compared as well.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from common import Row, best_time, parser, report
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits

from shapemetric import CurveSetMetric, ElasticMetric, FaceMetric, Metric, ShapeIndex, facial_curves
from shapemetric.datasets import make_face
from shapemetric.faces import find_face
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.execution import thread_count

Mesh = tuple[FloatArray, IntArray]
#: An identity's mesh in millimetres; with a generator, under a random expression.
Model = Callable[[int, np.random.Generator | None], Mesh]

CONDITIONS = "neutral", "expression", "cut", "noise"
RANKS = 1, 2, 5, 20
#: The millimetres in a unit of those real scans that are not in millimetres.
UNITS = {"vtk": 1000, "infinite_scan": 520}
ICP_POINTS, ICP_RADIUS, ICP_KEPT = 256, 75.0, 0.8


def morphable_model(path: Path) -> Model:
    data = dict(np.load(path))
    identities, expressions = data["identity_modes"], data["expression_modes"]

    def face(identity: int, rng: np.random.Generator | None) -> Mesh:
        weights = np.random.default_rng(identity).normal(size=len(identities))
        vertices = data["vertices"] + np.tensordot(weights, identities, 1)
        if rng is not None:
            modes = rng.choice(len(expressions), round(len(expressions) / 4), replace=False)
            vertices += np.tensordot(rng.uniform(0, 0.7, len(modes)), expressions[modes], 1)
        return 10 * vertices, data["triangles"].astype(np.int64)

    return face


def generated_model(identity: int, rng: np.random.Generator | None) -> Mesh:
    return make_face(identity, expression=0 if rng is None else rng.uniform(0, 0.7))


def real_scans(folder: Path) -> dict[str, dict[str, Any]]:
    """Each scan's arrays by its name, with the vertices and the nose tip in millimetres."""
    scans = {path.stem: dict(np.load(path)) for path in sorted(folder.glob("*.npz"))}
    for name, scan in scans.items():
        for key in "vertices", "nose_tip":
            scan[key] = UNITS.get(name, 1) * scan[key].astype(np.float64)
    return scans


def probe(model: Model, identity: int, condition: str) -> Mesh:
    rng = np.random.default_rng([identity, 1 + CONDITIONS.index(condition)])
    vertices, triangles = model(identity, rng if condition == "expression" else None)
    if condition == "cut":  # One side goes, from 15 to 40 mm beside the midline.
        kept = rng.choice([-1, 1]) * vertices[:, 0] < rng.uniform(15, 40)
        triangles = (np.cumsum(kept) - 1)[triangles[kept[triangles].all(axis=1)]]
        vertices = vertices[kept]
    pose = Rotation.from_euler("xyz", rng.uniform(-20, 20, 3), degrees=True)
    vertices = pose.apply(vertices) + rng.normal(
        0, 1 if condition == "noise" else 0.2, vertices.shape
    )
    order = rng.permutation(len(vertices))
    return vertices[order], np.argsort(order)[triangles]


@dataclass
class Scan:
    """What each method keeps of a mesh. ICP starts from the pose that the curves were cut in."""

    curves: FloatArray
    partial: FloatArray
    centres: FloatArray
    normals: FloatArray
    sample: FloatArray

    @classmethod
    def of(cls, mesh: Mesh) -> "Scan":
        vertices, triangles = mesh
        face = find_face(vertices, triangles)
        a, b, c = ((vertices - face.nose_tip) @ face.pose)[triangles.T]
        centres, normals = (a + b + c) / 3, np.cross(b - a, c - a)
        areas, distances = np.linalg.norm(normals, axis=1), np.linalg.norm(centres, axis=1)
        chances = areas * (distances < ICP_RADIUS)
        picks = np.random.default_rng(0).choice(len(areas), ICP_POINTS, p=chances / chances.sum())
        near = (distances < 1.2 * ICP_RADIUS) & (areas > 0)
        whole, partial = (facial_curves(*mesh, partial_curves=kept) for kept in (False, True))
        return cls(whole, partial, centres[near], normals[near] / areas[near, None], centres[picks])


Matcher = Callable[[list[Scan]], FloatArray]
Method = Callable[[list[Scan]], Matcher]


def icp_distances(samples: FloatArray, target: Scan, rounds: int) -> FloatArray:
    """Trimmed point-to-plane ICP of every probe's sample onto one face: the RMS gap that is left.

    Sizes are kept, so ICP can tell faces apart by them, which the curves cannot.
    """
    tree, points = KDTree(target.centres, balanced_tree=False), samples
    for _ in range(rounds):
        nearest = tree.query(points, eps=0.2)[1]
        normals = target.normals[nearest]
        gaps = np.vecdot(target.centres[nearest] - points, normals)
        motions = np.concatenate([np.cross(points, normals), normals], axis=2)
        left = gaps
        for _ in range(3):  # Trimming and solving alternate, on the same closest points.
            kept = np.abs(left) <= np.quantile(np.abs(left), ICP_KEPT, axis=1, keepdims=True)
            used = (motions * kept[..., None]).swapaxes(1, 2)
            step = np.linalg.solve(used @ motions, used @ gaps[..., None])
            left = gaps - (motions @ step)[..., 0]
        turns = Rotation.from_rotvec(step[:, :3, 0]).as_matrix()
        points = points @ turns.swapaxes(1, 2) + step[:, None, 3:, 0]
    return np.sqrt(np.sort(left**2, axis=1)[:, : int(ICP_KEPT * ICP_POINTS)].mean(axis=1))


def as_matrix(found: tuple[FloatArray, IntArray], size: int) -> FloatArray:
    """A search's results as distances to the whole gallery; infinite where not returned."""
    distances, indices = found
    matrix = np.full((len(indices), size), np.inf)
    np.put_along_axis(matrix, indices, distances, axis=1)
    return matrix


def accuracy(distances: FloatArray) -> Row:
    """The cumulative match curve and the equal error rate in percent. Probe i is identity i."""
    ranks = (distances <= np.diag(distances)[:, None]).sum(axis=1)
    row: Row = {f"rank {k}": 100 * float(np.mean(ranks <= k)) for k in RANKS}
    if np.isfinite(distances).all():  # The rate needs every pair's distance.
        false, true, _ = roc_curve(np.eye(len(distances)).ravel(), -distances.ravel())
        row["EER"] = 100 * float(np.interp(0, false - (1 - true), false))
    return row


def all_methods(icp_rounds: int, references: int) -> dict[str, Method]:
    """Each takes a gallery, and gives the function from probes to their distances to it."""

    def exact(metric: Metric, kept: str) -> Method:
        return lambda gallery: (
            lambda probes: metric.pairwise(
                [getattr(scan, kept) for scan in probes],
                [getattr(scan, kept) for scan in gallery],
                incomparable="inf",
            )
        )

    def indexed(gallery: list[Scan]) -> Matcher:
        index = ShapeIndex(FaceMetric(), n_references=references, random_state=0)
        index.fit([scan.curves for scan in gallery])
        k = min(max(RANKS), len(gallery))
        return lambda probes: as_matrix(index.search([s.curves for s in probes], k), len(gallery))

    def icp(gallery: list[Scan]) -> Matcher:
        def distances(probes: list[Scan]) -> FloatArray:
            samples = np.array([scan.sample for scan in probes])
            with threadpool_limits(1, "blas"), ThreadPoolExecutor(thread_count(None)) as pool:
                columns = pool.map(lambda scan: icp_distances(samples, scan, icp_rounds), gallery)
                return np.column_stack(list(columns))

        return distances

    return {
        "FaceMetric": exact(FaceMetric(), "curves"),
        "FaceMetric, partial curves": exact(FaceMetric(), "partial"),
        "FaceMetric, index": indexed,
        "CurveSetMetric": exact(CurveSetMetric(ElasticMetric(closed=False)), "curves"),
        "rigid ICP": icp,
    }


def synthetic_rows(
    model: Model, identities: range, conditions: list[str], methods: dict[str, Method]
) -> list[Row]:
    gallery = [Scan.of(model(identity, None)) for identity in identities]
    matchers = {name: method(gallery) for name, method in methods.items()}
    rows = []
    for condition in conditions:
        probes = [Scan.of(probe(model, identity, condition)) for identity in identities]
        for name, matcher in matchers.items():
            start = time.process_time()
            distances = matcher(probes)
            cost = {"CPU ms per pair": 1e3 * (time.process_time() - start) / distances.size}
            rows.append({"probes": condition, "method": name} | accuracy(distances) | cost)
    return rows


def real_rows(folder: Path, methods: dict[str, Method]) -> list[Row]:
    """Each subject's most complete scan is enrolled, and the others are the probes."""
    files = real_scans(folder)
    scans = {name: Scan.of((f["vertices"], f["triangles"])) for name, f in files.items()}
    by_completeness = sorted(scans, key=lambda name: np.isfinite(scans[name].curves).sum())
    enrolled = {str(files[name]["subject"]): name for name in by_completeness}
    probes = [name for name in scans if name not in enrolled.values()]
    same = np.array([[files[name]["subject"] == who for who in enrolled] for name in probes])
    rows = []
    for title, method in methods.items():
        distances = method([scans[n] for n in enrolled.values()])([scans[n] for n in probes])
        margins = np.where(same, np.inf, distances).min(axis=1) / distances[same]
        rows.append({"method": title} | dict(zip(probes, margins.tolist(), strict=True)))
    return rows


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--identities", type=int, help="default: 200, or 40 without data")
    options.add_argument("--first", type=int, default=0, help="the first identity's seed")
    options.add_argument("--references", type=int, default=32)
    options.add_argument("--icp-rounds", type=int, default=2)
    options.add_argument("--probes", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    options.add_argument("--quick", action="store_true", help="CurveSetMetric on real scans only")
    arguments = options.parse_args()
    data = arguments.data
    model = generated_model if data is None else morphable_model(data / "face_model_ict.npz")
    size = arguments.identities or (40 if data is None else 200)
    identities = range(arguments.first, arguments.first + size)

    methods = all_methods(arguments.icp_rounds, arguments.references)
    chosen = {n: m for n, m in methods.items() if not (arguments.quick and n == "CurveSetMetric")}
    rows = synthetic_rows(model, identities, arguments.probes, chosen)
    tables = {f"{size} synthetic identities, in percent": rows}
    if data is not None and (data / "faces").is_dir():
        title = "Real scans: the best impostor's distance over the genuine one; above 1 is rank 1"
        tables[title] = real_rows(data / "faces", methods)
    meshes = [probe(model, identity, "neutral") for identity in identities[:10]]
    seconds = best_time(lambda: [facial_curves(*mesh) for mesh in meshes])
    tables["One thread"] = [{"step": "curves of a face", "ms": 1e3 * seconds / len(meshes)}]
    report("faces", tables, arguments.output)


if __name__ == "__main__":
    main()
