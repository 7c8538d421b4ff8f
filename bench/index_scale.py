"""An index of 100,000 outlines against the exact scan: build time, query time and recall.

The outlines are random smooth deformations, in random poses, of the MPEG-7 and Swedish leaf
outlines or, without a folder, of letters. The queries are further such deformations. Building and
the true neighbours use every thread; the times of a query are for one thread and one query a call.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from common import Row, best_time, parser, report
from outlines import deformed, originals

import shapemetric
from shapemetric import _core
from shapemetric.support.arrays import FloatArray
from shapemetric.support.execution import execution

METRIC = shapemetric.ElasticMetric(closed=True)


def exact_scan(
    collection: _core.PreparedShapes, queries: FloatArray, n_jobs: int | None
) -> FloatArray:
    """The ten least distances. Preparing the collection is not counted against the scan."""
    with execution(n_jobs) as run:
        prepared = METRIC.core.prepare(METRIC.pack(queries), run)
        return _core.search.nearest_neighbors(METRIC.core, collection, prepared, 10, run)[0]


def measure(
    index: shapemetric.ShapeIndex,
    queries: FloatArray,
    truth: FloatArray,
    scan: float,
    rerank: object,
) -> Row:
    def work() -> None:
        for query in queries:
            index.search([query], rerank=rerank)

    seconds = best_time(work, repeats=2) / len(queries)
    found = index.search(queries, rerank=rerank)[0]
    return {
        "rerank": rerank,
        "ms a query": 1000 * seconds,
        "times the exact scan": scan / seconds,
        "exact top 10, %": 100 * np.mean(found <= truth[:, -1:]),
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--size", type=int, default=100_000)
    options.add_argument("--queries", type=int, default=20)
    options.add_argument("--references", type=int, default=128)
    options.add_argument("--strength", type=float, default=0.05, help="of the deformations")
    options.add_argument("--rough", action="store_true", help="embed by the rough distance")
    arguments = options.parse_args()
    sources = originals(arguments.data)
    shapes = deformed(sources, arguments.size, arguments.strength)
    queries = deformed(sources, arguments.queries, arguments.strength, seed=1)

    start = time.perf_counter()
    index = shapemetric.ShapeIndex(
        METRIC, n_references=arguments.references, random_state=0, rough=arguments.rough
    ).fit(shapes)
    seconds = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        index.save(Path(folder) / "index")
        size = (Path(folder) / "index").stat().st_size
    build = {
        "outlines": len(index),
        "threads": _core.available_threads(),
        "seconds": seconds,
        "ms an outline": 1000 * seconds / len(index),
        "references": arguments.references,
        "components": index.embedding_.n_components_,
        "bytes an outline": size / len(index),
    }

    with execution() as run:
        collection = METRIC.core.prepare(METRIC.pack(shapes), run)
    truth = exact_scan(collection, queries, None)
    scan = best_time(lambda: exact_scan(collection, queries[:3], 1), repeats=1) / len(queries[:3])
    rows = [{"rerank": "exact scan", "ms a query": 1000 * scan}]
    rows += [measure(index, queries, truth, scan, rerank) for rerank in ("auto", 50, 200, 1000)]
    name = "index-scale-rough" if arguments.rough else "index-scale"
    report(name, {"build": [build], "search": rows}, arguments.output)


if __name__ == "__main__":
    main()
