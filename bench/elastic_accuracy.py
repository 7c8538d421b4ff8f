"""How far the elastic search ends above an exhaustive one, and how much sampling moves a shape."""

from collections.abc import Iterator
from pathlib import Path

import common
import numpy as np
import outlines
from common import Row

from shapemetric import ElasticMetric, read
from shapemetric.support.arrays import FloatArray

Family = tuple[str, bool, FloatArray, FloatArray, FloatArray]


def families(folder: Path) -> Iterator[Family]:
    """Each family's name, whether it is closed, its pairs and their exhaustive distances."""
    real, hard = (dict(np.load(folder / f"{name}_pairs.npz")) for name in ("elastic", "hard"))
    for kind in "closed", "open":
        a, b, distances = (real[f"{kind}_{part}"] for part in ("a", "b", "distance"))
        yield f"real, {kind}", kind == "closed", a, b, distances
    for name in dict.fromkeys(hard["family"]):
        rows = hard["family"] == name
        closed = bool(hard["closed"][rows][0])
        yield name, closed, hard["a"][rows], hard["b"][rows], hard["distance"][rows]


def excess(family: Family) -> Row:
    name, closed, a, b, exhaustive = family

    def distances(metric: ElasticMetric, others: FloatArray = b) -> FloatArray:
        return np.array(list(map(metric.distance, a, others)))

    normal = ElasticMetric(closed=closed)
    found = {"normal": distances(normal)}
    found["thorough"] = distances(ElasticMetric(closed=closed, effort="thorough"))
    row: Row = {"family": name, "pairs": len(a)}
    for effort, values in found.items():
        above = 100 * (values / exhaustive - 1).clip(0)
        row |= {f"{effort}: mean, %": above.mean(), f"{effort}: worst, %": above.max()}
    mirrored = distances(ElasticMetric(closed=closed, reflection=True))
    row["reflection adds at most, %"] = 100 * (mirrored / found["normal"] - 1).max()
    # Rotation has least to offer where the pair lies in its best pose already.
    turned = np.array([y @ normal.align(x, y).rotation.T for x, y in zip(a, b, strict=True)])
    fixed = distances(ElasticMetric(closed=closed, rotation=False), turned)
    row["rotation adds at most, %"] = 100 * (found["normal"] / fixed - 1).max()
    return row


def untuned(path: Path, count: int = 300) -> Row:
    """Normal against thorough effort, on random pairs that played no part in the tuning."""
    shapes, rng = list(read(path, smooth=0)), np.random.default_rng(2024)
    pairs = [[shapes[i] for i in rng.choice(len(shapes), 2, replace=False)] for _ in range(count)]
    normal, thorough = ElasticMetric(closed=True), ElasticMetric(closed=True, effort="thorough")
    above = [100 * (normal.distance(*pair) / thorough.distance(*pair) - 1) for pair in pairs]
    return {"set": path.stem, "pairs": count, "mean, %": np.mean(above), "worst, %": max(above)}


def noise_floor(shapes: list[FloatArray], metric: ElasticMetric) -> Row:
    """How far a stretch of 1% in a random direction moves each outline."""
    rng = np.random.default_rng(0)
    moved = [metric.distance(x, x @ common.random_rotation(2, rng) * [1.01, 1]) for x in shapes]
    return {
        "sampling": metric.sampling,
        "median": np.median(moved),
        "98th percentile": np.quantile(moved, 0.98),
        "worst": max(moved),
    }


def main() -> None:
    arguments = common.parser(__doc__).parse_args()
    shapes = outlines.originals(arguments.data)[:1400]
    metrics = ElasticMetric(closed=True), ElasticMetric(closed=True, sampling="steady")
    tables = {"a stretch of 1%": [noise_floor(shapes, metric) for metric in metrics]}
    if arguments.data:
        tables["above the exhaustive search"] = list(map(excess, families(arguments.data)))
        names = "mpeg7", "swedish_leaves", "fibroblasts"
        tables["above thorough effort"] = [untuned(arguments.data / f"{x}.npz") for x in names]
    common.report("elastic_accuracy", tables, arguments.output)


if __name__ == "__main__":
    main()
