"""Finding an outline's class from a fragment of it: accuracy, and the time per pair."""

import time

import common
import numpy as np
from common import Row

import shapemetric
from shapemetric.support.arrays import FloatArray

MEMBERS = 4


def fragment(outline: FloatArray, share: float, rng: np.random.Generator) -> FloatArray:
    """That share of the outline's length, from a random start, in a random pose and direction."""
    outline = common.randomise(outline, rng, closed=True)
    arc = np.linalg.norm(np.diff(outline, axis=0, append=outline[:1]), axis=1).cumsum()
    return outline[: np.searchsorted(arc, share * arc[-1]) + 1][:: rng.choice([1, -1])]


def top_one(shapes: shapemetric.Shapes, share: float, draws: int) -> Row:
    """In each draw, one query per class against four other members of every class."""
    metric = shapemetric.ElasticMetric(closed=True, reflection=True)
    labels, rng = np.asarray(shapes.labels), np.random.default_rng(0)
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    right, seconds = [], 0.0
    for _ in range(draws):
        chosen = np.array([rng.choice(rows, 1 + MEMBERS, replace=False) for rows in classes])
        gallery = [shapes[int(row)] for row in chosen[:, 1:].ravel()]
        index = shapemetric.ShapeIndex(metric, n_references=2, n_jobs=1).fit(gallery)
        queries = [fragment(shapes[int(row)], share, rng) for row in chosen[:, 0]]
        start = time.process_time()
        nearest = index.search(queries, 1, partial=True)[1][:, 0]
        seconds += (time.process_time() - start) / (len(queries) * len(gallery))
        right.append(nearest // MEMBERS == np.arange(len(classes)))
    return {
        "share of the outline": share,
        "queries": np.size(right),
        "top-1, %": 100 * np.mean(right),
        "ms per pair": 1e3 * seconds / draws,
    }


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--draws", type=int, default=1, help="queries per class")
    arguments = parser.parse_args()
    if arguments.data:
        shapes = shapemetric.read(arguments.data / "mpeg7.npz")
    else:
        shapes = shapemetric.datasets.make_letters()
    rows = [top_one(shapes, share, arguments.draws) for share in (0.4, 0.6, 0.8)]
    common.report("fragments", {"fragments": rows}, arguments.output)


if __name__ == "__main__":
    main()
