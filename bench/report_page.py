"""The report's CPU time and size: python bench/report_page.py [DATA] [--cells N] [--landmarks N]

Each report runs as a command of its own, on one thread, so its time includes the imports.
With a data folder the cells are its wells, and otherwise generated.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import Row, parser, report

import shapemetric


def cells(count: int) -> shapemetric.Shapes:
    """Blobs in 12 wells, of which the treated half are a little longer."""
    rng = np.random.default_rng(0)
    angles, orders = np.linspace(0, 2 * np.pi, 120, endpoint=False), np.arange(2, 8)[:, None]
    waves = np.cos(orders * angles + rng.uniform(0, 2 * np.pi, (count, 6, 1))) / orders**1.5
    radii = rng.lognormal(3, 0.2, (count, 1)) * np.exp(
        (rng.normal(0, 0.4, (count, 6, 1)) * waves).sum(1)
    )
    wells = np.arange(count) % 12
    points = np.stack(
        [radii * np.cos(angles) * (1 + wells[:, None] % 2 / 4), radii * np.sin(angles)], 2
    )
    drugs = np.where(wells % 2, "treated", "DMSO")
    return shapemetric.Shapes(points, labels=drugs, metadata={"well": wells}, kind="outlines")


def surfaces(landmarks: int, dim: int, count: int = 60) -> shapemetric.Shapes:
    """Ellipsoids of three classes, with noise at every landmark."""
    rng = np.random.default_rng(0)
    sphere = rng.normal(size=(landmarks, 3))
    sphere = (sphere / np.linalg.norm(sphere, axis=1, keepdims=True) * [3, 2, 1])[:, :dim]
    labels = np.arange(count) % 3
    stretch = rng.normal(1, 0.03, (count, 1, dim)) + 0.1 * np.eye(3)[labels, None, :dim]
    points = sphere * stretch + rng.normal(0, 0.01, (count, landmarks, dim))
    return shapemetric.Shapes(points, labels=labels, kind="landmarks")


def run(name: str, source: Path | shapemetric.Shapes, *flags: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        if not isinstance(source, Path):
            shapemetric.write(Path(folder, "in.npz"), source)
            source = Path(folder, "in.npz")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "shapemetric", "report", source, "-o", page, "-j", "1"]
        subprocess.run(
            [*command, *flags], check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return {"sample": name, "CPU seconds": seconds, "MB": page.stat().st_size / 1e6}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--cells", type=int, default=864, help="how many to generate; 0 for none"
    )
    arguments.add_argument("--landmarks", type=int, default=6000, help="per shape; 0 for none")
    given, rows = arguments.parse_args(), []
    if given.data:
        by_well = "--label-pattern", r"_([a-p]\d\d)\."
        rows.append(run("864 cells of two wells", given.data / "wells", *by_well))
    elif given.cells:
        experiment = "--units", "well", "--control", "DMSO"
        rows.append(run(f"{given.cells} cells, with a model", cells(given.cells), *experiment))
    for dim in (2, 3) if given.landmarks else ():
        name = f"60 shapes of {given.landmarks} landmarks in {dim}D"
        rows.append(run(name, surfaces(given.landmarks, dim), "--formula", "log_size + label"))
    report("report", {"The report": rows}, given.output)


if __name__ == "__main__":
    main()
