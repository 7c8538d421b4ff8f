"""Face recognition from radial curves, against rigid ICP.

With a data folder the faces come from the ICT morphable model (face_model_ict.npz); without one
they are the library's generated surfaces. Either way they are synthetic.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import Row, best_time, parser, report
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits

from shapemetric import CurveSetMetric, ElasticMetric, ShapeIndex, facial_curves
from shapemetric.datasets import make_face
from shapemetric.faces import find_face
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.execution import thread_count

Mesh = tuple[FloatArray, IntArray]
#: An identity's mesh in millimetres; with a generator, under a random expression.
Model = Callable[[int, np.random.Generator | None], Mesh]

CONDITIONS = "neutral", "expression", "cut"
RANKS = 1, 2, 3, 5, 10, 20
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


def probe(model: Model, identity: int, condition: str) -> Mesh:
    rng = np.random.default_rng([identity, 1 + CONDITIONS.index(condition)])
    vertices, triangles = model(identity, rng if condition == "expression" else None)
    if condition == "cut":  # One side goes, from 15 to 40 mm beside the midline.
        kept = rng.choice([-1, 1]) * vertices[:, 0] < rng.uniform(15, 40)
        triangles = (np.cumsum(kept) - 1)[triangles[kept[triangles].all(axis=1)]]
        vertices = vertices[kept]
    pose = Rotation.from_euler("xyz", rng.uniform(-20, 20, 3), degrees=True)
    vertices = pose.apply(vertices) + rng.normal(0, 0.2, vertices.shape)
    order = rng.permutation(len(vertices))
    return vertices[order], np.argsort(order)[triangles]


@dataclass
class Scan:
    """What each method keeps of a mesh. ICP starts from the pose that the curves were cut in."""

    curves: FloatArray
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
        return cls(
            facial_curves(*mesh), centres[near], normals[near] / areas[near, None], centres[picks]
        )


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


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--identities", type=int, help="default: 200, or 40 without data")
    options.add_argument("--first", type=int, default=0, help="the first identity's seed")
    options.add_argument("--references", type=int, default=32)
    options.add_argument("--icp-rounds", type=int, default=2)
    arguments = options.parse_args()
    data = arguments.data
    model = generated_model if data is None else morphable_model(data / "face_model_ict.npz")
    size = arguments.identities or (40 if data is None else 200)
    identities = range(arguments.first, arguments.first + size)

    metric = CurveSetMetric(ElasticMetric(closed=False))
    gallery = [Scan.of(model(identity, None)) for identity in identities]
    enrolled = [scan.curves for scan in gallery]
    index = ShapeIndex(metric, n_references=arguments.references, random_state=0).fit(enrolled)

    def icp(probes: list[Scan]) -> FloatArray:
        samples = np.array([scan.sample for scan in probes])
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
            columns = pool.map(lambda s: icp_distances(samples, s, arguments.icp_rounds), gallery)
            return np.column_stack(list(columns))

    def search(probes: list[Scan], k: int, **how: int) -> FloatArray:
        return as_matrix(index.search([scan.curves for scan in probes], min(k, size), **how), size)

    threads = thread_count(None)
    methods: dict[str, Callable[[list[Scan]], FloatArray]] = {
        "exact": lambda probes: metric.pairwise([scan.curves for scan in probes], enrolled),
        "embedding": lambda probes: search(probes, size, rerank=0),
        "re-ranked index": lambda probes: search(probes, max(RANKS)),
        "rigid ICP": icp,
    }
    rows = []
    for condition in CONDITIONS:
        probes = [Scan.of(probe(model, identity, condition)) for identity in identities]
        for name, method in methods.items():
            start = time.process_time()
            distances = method(probes)
            cost = {"CPU ms a probe": 1e3 * (time.process_time() - start) / size}
            rows.append({"probes": condition, "method": name} | accuracy(distances) | cost)

    meshes = [probe(model, identity, "neutral") for identity in identities[:10]]
    seconds = {
        "curves of a face": best_time(lambda: [facial_curves(*mesh) for mesh in meshes]),
        "comparing two faces": best_time(
            lambda: [metric.distance(curves, enrolled[-1]) for curves in enrolled[:10]]
        ),
    }
    speed = [{"step": step, "ms": 1e3 * total / len(meshes)} for step, total in seconds.items()]
    tables = {f"{size} synthetic identities, in percent": rows, "One thread": speed}
    report("faces", tables, arguments.output)


if __name__ == "__main__":
    main()
