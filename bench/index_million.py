"""The file size, load time, memory and query time of an index of a million outlines.

A full build is 128 million elastic distances, so this index is made more cheaply. 10,000 random
deformations of the real outlines (of letters, without a folder) are embedded in full. Each entry is
a copy of one of them, whose coordinates are moved at random by about the distance to its nearest
neighbour. Size, loading and the scan are those of a real index. Recall would mean nothing and is
not given, and a query's time is also given for the most that "auto" may re-rank at this size.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import Row, best_time, parser, report
from outlines import deformed, originals
from scipy.spatial.distance import cdist

import shapemetric
from shapemetric import NystromEmbedding, ShapeIndex
from shapemetric.support.arrays import FloatArray


def build(shapes: FloatArray, size: int, path: Path) -> Row:
    rng = np.random.default_rng(0)
    index = ShapeIndex(shapemetric.ElasticMetric(closed=True), random_state=0)
    embedding = NystromEmbedding(**index.get_params(deep=False))
    coordinates = embedding.fit_transform(shapes)
    gap = np.median(np.sort(cdist(coordinates[:200], coordinates), axis=1)[:, 1])
    spread = coordinates.std(axis=0) * gap / np.linalg.norm(coordinates.std(axis=0))

    index._fit(shapes, None, lambda *_: coordinates)
    while len(index) + len(shapes) <= size:
        names = [f"outline-{len(index) + i}" for i in range(len(shapes))]
        copies = shapemetric.Shapes(shapes, names=names)
        index._add(copies, None, lambda *_: rng.normal(coordinates, spread))
    seconds = best_time(lambda: index.save(path), repeats=1)
    return {"entries": len(index), "file, GB": path.stat().st_size / 1e9, "save, s": seconds}


def peak_memory() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def use(path: Path, queries: FloatArray) -> tuple[Row, list[Row]]:
    start = time.perf_counter()
    index = shapemetric.load(path)
    loading = {"load, s": time.perf_counter() - start, "peak memory, GB": peak_memory() / 1e9}

    def time_of(**options: object) -> Row:
        seconds = best_time(lambda: [index.search([q], **options) for q in queries], repeats=2)
        name = ", ".join(f"{key}={value}" for key, value in options.items())
        return {"search": name, "ms a query, one thread": 1000 * seconds / len(queries)}

    deepest = 4 * (20 + int(np.sqrt(10 * len(index)) / 8))
    times = [time_of(rerank=rerank) for rerank in (0, "auto", deepest)]
    return loading, [*times, time_of(diffusion=True)]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--size", type=int, default=1_000_000)
    arguments = options.parse_args()
    sources = originals(arguments.data)
    shapes = deformed(sources, arguments.size // 100)
    # Each step has a process of its own, so that the peak memory is that of loading alone.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        path = Path(folder) / "index"
        made = pool.submit(build, shapes, arguments.size, path).result()
        loading, times = pool.submit(use, path, deformed(sources, 20, seed=1)).result()
    report("index-million", {"index": [made | loading], "search": times}, arguments.output)


if __name__ == "__main__":
    main()
