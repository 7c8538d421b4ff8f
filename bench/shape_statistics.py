"""The accuracy of geodesics, means, PCA, clustering and the permutation test."""

from collections.abc import Iterator
from pathlib import Path

import common
import numpy as np
from common import Row
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import shapemetric
from shapemetric import ElasticMetric, NystromEmbedding, ProcrustesMetric, ShapePCA, Shapes
from shapemetric.datasets import make_letters, make_phantom
from shapemetric.support.arrays import FloatArray

METRIC = ElasticMetric(closed=True)


def outline_sets(data: Path | None) -> dict[str, Shapes]:
    if data is None:
        return {"letters": make_letters("CEGKMS")}
    names = "swedish_leaves", "cancer_cells"
    return {name: shapemetric.read(data / f"{name}.npz") for name in names}


def classes(shapes: Shapes) -> Iterator[list[FloatArray]]:
    """Up to 50 members of each class, in random poses."""
    rng = np.random.default_rng(0)
    for label in np.unique(shapes.labels):
        members = np.flatnonzero(shapes.labels == label)[:50]
        yield [common.randomise(shapes[int(i)], rng, closed=True) for i in members]


def summary(name: str, values: FloatArray) -> Row:
    return {"quantity": name} | dict(
        zip(("median", "90%", "largest"), np.quantile(values, [0.5, 0.9, 1]), strict=True)
    )


def geodesics(data: Path | None) -> list[Row]:
    if data:
        arrays = np.load(data / "elastic_pairs.npz")
        pairs = zip(arrays["closed_a"], arrays["closed_b"], strict=True)
    else:
        letters = list(make_letters())
        pairs = zip(letters[:260:2], letters[260::2], strict=True)
    rows = []
    for a, b in pairs:
        distance, path = METRIC.distance(a, b), METRIC.straighten_path(a, b, steps=3)
        middle = METRIC.geodesic(a, b, steps=3)[1]
        apart = np.linalg.norm(middle - path.points[1], axis=1).max()
        halfway = METRIC.pairwise([middle], [a, b]).mean() / distance
        rows.append([100 * (path.length / distance - 1), 100 * apart, path.iterations, halfway])
    names = (
        "straightened length above the distance, %",
        "widest gap between the two midpoints, % of the perimeter",
        "iterations",
        "midpoint's distance from the ends, over theirs",
    )
    return [summary(name, column) for name, column in zip(names, np.array(rows).T, strict=True)]


def means(name: str, shapes: Shapes) -> Row:
    rng = np.random.default_rng(1)
    rows = []
    for sample in classes(shapes):
        mean = METRIC.mean(sample)
        member = np.sum(METRIC.pairwise(sample) ** 2, axis=1).min() / (len(sample) - 1)
        moved = [common.randomise(x, rng, closed=True) for x in reversed(sample)]
        change = METRIC.distance(mean.points, METRIC.mean(moved).points)
        rows.append([mean.converged, mean.iterations, mean.variance / member, change])
    converged, iterations, ratios, changes = np.array(rows).T
    return {
        "data": name,
        "classes converged": f"{converged.sum():.0f} of {len(rows)}",
        "iterations": f"{iterations.min():.0f} to {iterations.max():.0f}",
        "variance over the best member's": f"{ratios.min():.2f} to {ratios.max():.2f}",
        "largest change with order and poses": changes.max(),
    }


def round_trips(name: str, shapes: Shapes) -> Row:
    sample = [x for members in classes(shapes) for x in members[:10]]
    pca = ShapePCA(METRIC)
    back = pca.inverse_transform(pca.fit_transform(sample))
    ends = [METRIC.geodesic(x, pca.mean_, steps=2)[0] for x in sample]
    return {
        "data": name,
        "from the mean": np.median(METRIC.pairwise([pca.mean_], sample)),
        "from its PCA round trip": np.median(list(map(METRIC.distance, back, sample))),
        "from its end of a geodesic": np.median(list(map(METRIC.distance, ends, sample))),
    }


def clustering(name: str, shapes: Shapes) -> Row:
    groups = list(classes(shapes))
    sample = [x for members in groups for x in members]
    labels = np.repeat(np.arange(len(groups)), [len(members) for members in groups])
    row: Row = {"data": name}
    for coordinates in NystromEmbedding(METRIC, random_state=0), ShapePCA(METRIC, n_components=20):
        model = make_pipeline(coordinates, KMeans(len(groups), n_init=10, random_state=0))
        row[type(coordinates).__name__] = adjusted_rand_score(labels, model.fit_predict(sample))
    return row


def false_positives(shapes: Shapes, trials: int = 2000) -> list[Row]:
    """Groups of 5 and 11 are drawn from one population, so every rejection is false."""
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [5, 11])
    populations = [
        (ElasticMetric(closed=True, resolution=32), next(classes(shapes))),
        (ProcrustesMetric(), list(make_phantom(500, random_state=0))[:500]),
    ]
    rows = []
    for metric, population in populations:
        p_values = np.empty(trials)
        for trial in range(trials):
            sample = [population[i] for i in rng.choice(len(population), 16, replace=False)]
            p_values[trial] = shapemetric.permutation_test(
                metric, sample, groups, n_permutations=199, random_state=trial
            ).p_value
        rates = {f"p <= {level}, %": 100 * np.mean(p_values <= level) for level in (0.01, 0.05)}
        rows.append({"metric": type(metric).__name__, "trials": trials} | rates)
    return rows


def spaces(data: Path | None) -> list[Row]:
    """How much of the variation the classes explain, in each space."""
    if data is None:
        sets = {"letters": make_letters("CG")}
    else:
        names = "fibroblasts", "cancer_cells"
        sets = {name: shapemetric.read(data / f"{name}.npz", smooth="always") for name in names}
    rows = []
    for name, shapes in sets.items():
        shapes = shapes[:: 1 + len(shapes) // 400]
        row: Row = {"data": name, "shapes": len(shapes)}
        for space in "distances", "embedding", "tangent":
            test = shapemetric.permutation_test(
                METRIC, shapes, units=None, space=space, n_permutations=1
            )
            row[space] = test.r_squared
        rows.append(row | {"auto": shapemetric.linear_model(METRIC, shapes, "label").space})
    return rows


def main() -> None:
    arguments = common.parser(__doc__).parse_args()
    sets = outline_sets(arguments.data)
    tables = {
        "geodesics between closed curves": geodesics(arguments.data),
        "means": [means(*item) for item in sets.items()],
        "median distance of an outline": [round_trips(*item) for item in sets.items()],
        "k-means, adjusted Rand index": [clustering(*item) for item in sets.items()],
        "r squared of the classes": spaces(arguments.data),
        "false positives": false_positives(next(iter(sets.values()))),
    }
    common.report("shape_statistics", tables, arguments.output)


if __name__ == "__main__":
    main()
