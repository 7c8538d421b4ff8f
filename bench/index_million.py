"""An index of up to a million distinct glyph contours: recall against time, opening and adding.

The first contours of bench/glyphs.py are kept back as unseen queries. The index grows in steps and
is saved after each, as are the queries' exact distances, so an interrupted run goes on where it
stopped. It is measured whenever it reaches 10,000, 25,000, 100,000, a million or its full size.
Times are CPU time. Queries run on one thread, one per call, on the file opened with mmap=True.

Debian's fonts-noto-core, -cjk and -extra put two million glyphs in /usr/share/fonts:

    python bench/index_million.py /usr/share/fonts --size 1000000 --cache ~/glyphs
"""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import glyphs
import matplotlib as mpl
import numpy as np
from common import Row, parser, report
from matplotlib.figure import Figure

import shapemetric
from shapemetric import ShapeIndex, Shapes
from shapemetric.support.arrays import FloatArray
from shapemetric.support.atomic import atomic_path

METRIC = shapemetric.ElasticMetric(closed=True)
KEPT_BACK = 100
STEP = 5_000
MEASURED = (10_000, 25_000, 100_000, 1_000_000)
RERANKS = ("auto", 50, 200, 1000)
SHARES = (0.5, 0.001)


def steps(fonts: Path, cache: Path, size: int) -> Iterator[Shapes]:
    """The contours that are kept back, and then the collection, a step at a time."""
    waiting, wanted = Shapes([]), KEPT_BACK
    for batch in glyphs.batches(fonts, cache):
        waiting = Shapes.concat([waiting, batch])
        while len(waiting) >= wanted:
            yield waiting[:wanted]
            waiting, wanted = waiting[wanted:], min(STEP, size)
            if wanted == 0:
                return
            size -= wanted
    raise SystemExit(f"{fonts} holds too few distinct contours")


def exact_distances(queries: Shapes, shapes: Shapes, path: Path) -> FloatArray:
    if not path.exists():
        distances = METRIC.pairwise(queries, shapes)
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            np.save(file, distances)
    return np.asarray(np.load(path))


def grow(path: Path, shapes: Shapes, size: int, rough: bool) -> float | None:
    """Bring the index to ``size`` with its last ``shapes``. The seconds per shape, if it had to."""
    if path.exists() and len(index := shapemetric.load(path, mmap=True)) >= size:
        return None
    start = time.process_time()
    if path.exists():
        index.add(shapes).save(path)
    else:
        ShapeIndex(METRIC, random_state=0, rough=rough).fit(shapes).save(path)
    return (time.process_time() - start) / len(shapes)


def searches(path: Path, queries: Shapes, exact: FloatArray) -> list[Row]:
    index = shapemetric.load(path, mmap=True).set_params(n_jobs=1)
    index.search(queries[:1])

    def measure(rerank: object, share: float) -> Row:
        kept = np.random.default_rng(0).random(len(index)) < share
        options = {"rerank": rerank, "where": None if share == 1 else kept}
        start = time.process_time()
        found = np.vstack([index.search([query], **options)[0] for query in queries])
        seconds = (time.process_time() - start) / len(queries)
        tenth = np.sort(exact[:, kept], axis=1)[:, 9:10]
        return {
            "shapes": len(index),
            "rerank": rerank,
            "share kept by where": share,
            "ms per query": 1000 * seconds,
            "exact top 10, %": 100 * float(np.mean(found <= tenth + 1e-9)),
        }

    filtered = [measure("auto", share) for share in SHARES if share * len(index) >= 20]
    return [measure(rerank, 1) for rerank in RERANKS] + filtered


def peak_megabytes() -> float:
    """Of this process alone, which getrusage would confuse with its parent's. Linux only."""
    if sys.platform != "linux":
        return np.nan
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def use(path: Path, queries: Shapes, more: Shapes) -> Row:
    """Open, search and add, in a process that has done nothing else."""
    before, start = peak_megabytes(), time.process_time()
    index = shapemetric.load(path, mmap=True).set_params(n_jobs=1)
    opened = time.process_time()
    index.search(queries[:1])
    searched = time.process_time()
    for query in queries[1:10]:
        index.search([query])
    row = {
        "shapes": len(index),
        "file, MB": path.stat().st_size / 1e6,
        "open, s": opened - start,
        "first query, s": searched - opened,
        "memory, MB": peak_megabytes() - before,
    }
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        copy = Path(shutil.copy(path, folder))
        start = time.process_time()
        shapemetric.load(copy, mmap=True).add(more).save(copy)
        grown = copy.stat().st_size - path.stat().st_size
    return row | {"add 100, s": time.process_time() - start, "appended, MB": grown / 1e6}


def draw(rows: list[Row], path: Path) -> None:
    ax = Figure(figsize=(5, 3.5), layout="constrained").subplots()
    for size in sorted({row["shapes"] for row in rows}):
        whole = [row for row in rows if row["shapes"] == size and row["share kept by where"] == 1]
        auto, *fixed = ((row["ms per query"], row["exact top 10, %"]) for row in whole)
        (line,) = ax.plot(*zip(*fixed, strict=True), ".-", label=f"{size:,} contours")
        ax.plot(*auto, "*", markersize=12, color=line.get_color())
    ax.set(xscale="log", xlabel="ms per query", ylabel="exact ten nearest found, %")
    ax.legend(title="a star is the default")
    ax.figure.savefig(path, dpi=150)  # type: ignore[union-attr]


def run(fonts: Path, cache: Path, size: int, count: int, rough: bool) -> dict[str, list[Row]]:
    path = cache / ("rough.index" if rough else "default.index")
    log = path.with_suffix(".json")
    tables: dict[str, Any] = json.loads(log.read_text()) if log.exists() else {}
    parts = steps(fonts, cache, size)
    kept_back = next(parts)
    queries, exact, reached = kept_back[:count], [], 0
    for shapes in parts:
        reached += len(shapes)
        if (seconds := grow(path, shapes, reached, rough)) is not None:
            tables.setdefault("steps", []).append(seconds)
        exact.append(exact_distances(queries, shapes, cache / f"exact-{count}-{reached}.npy"))
        is_new = reached not in [row["shapes"] for row in tables.setdefault("use", [])]
        if (
            reached in (*MEASURED, size)
            and is_new
            and len(shapemetric.load(path, mmap=True)) == reached
        ):
            tables.setdefault("search", []).extend(searches(path, queries, np.hstack(exact)))
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                tables["use"].append(pool.submit(use, path, queries, kept_back).result())
        with atomic_path(log) as temporary:
            temporary.write_text(json.dumps(tables))
    build = {"rough": rough, "ms per shape": 1000 * np.mean(tables.pop("steps"))}
    return {"build": [build], **tables}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--size", type=int, default=STEP)
    options.add_argument(
        "--queries", type=int, default=50, choices=range(1, KEPT_BACK + 1), metavar="N"
    )
    options.add_argument("--rough", action="store_true")
    options.add_argument("--cache", type=Path, help="keeps the work, for one folder of fonts")
    arguments = options.parse_args()
    fonts = arguments.data or Path(mpl.get_data_path(), "fonts")
    with tempfile.TemporaryDirectory() as folder:
        cache = arguments.cache or Path(folder)
        tables = run(fonts, cache, arguments.size, arguments.queries, arguments.rough)
    name = "index-million-rough" if arguments.rough else "index-million"
    report(name, tables, arguments.output)
    draw(tables["search"], arguments.output / f"{name}.png")


if __name__ == "__main__":
    main()
