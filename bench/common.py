"""What the benchmarks share: arguments, data, timing and the report."""

import argparse
import json
import os
import platform
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import shapemetric
from shapemetric import Shapes
from shapemetric.support.arrays import FloatArray

Row = dict[str, Any]
REPLICATES = "individual", "subject", "plant", "seedling"


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument(
        "data", nargs="?", type=Path, help="folder of data sets (default: generated)"
    )
    result.add_argument("-o", "--output", type=Path, default=Path(__file__).parent / "results")
    return result


def load_labelled(path: Path) -> Shapes:
    """From the arrays `labels`, and `landmarks` or else `points`, `offsets` and `closed`.

    A column of replicates becomes `individual`, and a `view` is kept.
    """
    data = dict(np.load(path))
    columns = {"view": data["view"]} if "view" in data else {}
    if named := [name for name in REPLICATES if name in data]:
        columns["individual"] = data[named[0]]
    if "landmarks" in data:
        return Shapes(data["landmarks"], labels=data["labels"], metadata=columns, kind="landmarks")
    curves = [data["points"][start:end] for start, end in pairwise(data["offsets"])]
    kind = "outlines" if data["closed"] else "curves"
    return Shapes(curves, labels=data["labels"], metadata=columns, kind=kind)


def hardware() -> Row:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "cpu": models[0] if models else platform.processor(),
        "cores": os.cpu_count(),
        "kernel": shapemetric._core.curves.kernel_name(),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
    }


def best_time(work: Callable[[], object], repeats: int = 3, threads: int | None = 1) -> float:
    """The shortest of several runs, in seconds, with OpenMP and BLAS held to ``threads``."""
    times = []
    with threadpool_limits(threads):
        for _ in range(repeats):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return min(times)


def random_rotation(dim: int, rng: np.random.Generator) -> FloatArray:
    q, r = np.linalg.qr(rng.normal(size=(dim, dim)))
    q *= np.sign(np.diag(r))
    q[:, 0] *= np.sign(np.linalg.det(q))
    return q


def randomise(shape: FloatArray, rng: np.random.Generator, *, closed: bool) -> FloatArray:
    """The shape in a random pose and, if it is a closed curve, from a random start point."""
    dim = shape.shape[1]
    moved = shape @ random_rotation(dim, rng) * rng.uniform(0.5, 2) + rng.normal(size=dim)
    return np.roll(moved, rng.integers(len(shape)), axis=0) if closed else moved


def print_table(title: str, rows: Sequence[Row]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        return str(value)

    columns = list(dict.fromkeys(key for row in rows for key in row))
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(cell(row.get(key, '')) for key in columns)} |", flush=True)


def report(name: str, tables: dict[str, list[Row]], output: Path) -> None:
    """Print the hardware and the tables, and write them to ``output/name.json``."""
    machine = hardware()
    print(", ".join(f"{key}: {value}" for key, value in machine.items()))
    for title, rows in tables.items():
        print_table(title, rows)
    output.mkdir(parents=True, exist_ok=True)
    document = json.dumps({"hardware": machine, **tables}, indent=1, default=lambda v: v.item())
    (output / f"{name}.json").write_text(document + "\n")
