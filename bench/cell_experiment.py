"""The time of a cell experiment's three commands, on a generated plate of about 5,000 cells.

Each command runs in a process of its own, as a user would start it.
"""

import resource
import subprocess
import sys
import tempfile
import time

import pandas as pd
from common import Row, parser, report

from shapemetric.datasets import make_plate

WELLS = 8
COMMANDS = {
    "measure": "-o cells.csv",
    "test": "--formula drug --units well --control DMSO -o test.csv",
    "report": "--labels drug --units well -o report.html",
}


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: str, folder: str) -> Row:
    words = [command, "masks", "--label-table", "plate.csv", *COMMANDS[command].split()]
    start, cpu = time.perf_counter(), cpu_of_children()
    subprocess.run([sys.executable, "-m", "shapemetric", *words], cwd=folder, check=True)
    seconds = time.perf_counter() - start
    return {"command": command, "seconds": seconds, "CPU seconds": cpu_of_children() - cpu}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--cells", type=int, default=5000, help="about how many")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        make_plate(folder, wells=WELLS, cells=arguments.cells // (3 * WELLS), random_state=0)
        times = [timed(command, folder) for command in COMMANDS]
        count = len(pd.read_csv(f"{folder}/cells.csv"))
        tests = pd.read_csv(f"{folder}/test.csv")[["term", "p"]].dropna().to_dict("records")
    title = "What the test finds (sweller changes size alone)"
    report("cell_experiment", {f"{count:,} cells": times, title: tests}, arguments.output)


if __name__ == "__main__":
    main()
