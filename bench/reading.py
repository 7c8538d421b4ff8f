"""Reading time against the number of specimens, up to 100,000, and against peers."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import Row, best_time, parser, report

import shapemetric

LANDMARKS = 12
FORMATS = {
    "TPS": ("a.tps", None),
    "wide CSV": ("wide.csv", "wide"),
    "long CSV": ("long.csv", "long"),
    "npz": ("a.npz", None),
}


def specimens(count: int) -> shapemetric.Shapes:
    points = np.random.default_rng(0).uniform(0, 2000, (count, LANDMARKS, 2)).round(3)
    return shapemetric.Shapes(points, names=[f"s{i}" for i in range(count)], kind="landmarks")


def scaling(folder: Path, counts: list[int]) -> list[Row]:
    rows = []
    for title, (name, layout) in FORMATS.items():
        for count in counts:
            shapes, found = specimens(count), []
            shapemetric.write(folder / name, shapes, layout=layout)
            seconds = best_time(
                lambda name=name, found=found: found.append(shapemetric.read(folder / name)),
                repeats=1 if count > 10_000 else 3,
            )
            rows.append(
                {
                    "format": title,
                    "specimens": count,
                    "seconds": seconds,
                    "us per specimen": 1e6 * seconds / count,
                    "largest error": np.abs(found[0].to_array() - shapes.to_array()).max(),
                }
            )
    return rows


def peers(folder: Path, count: int) -> list[Row]:
    """pandas only splits a clean table, with none of the checks: it is the floor."""
    readers = {"wide CSV": ("pandas.read_csv", partial(pd.read_csv, index_col=0))}
    try:
        from ktch.io import read_tps

        readers["TPS"] = ("ktch", read_tps)
    except ImportError:
        print('ktch is left out: pip install "shapemetric[bench]"')
    shapes, rows = specimens(count), []
    for title, (peer, read) in readers.items():
        path = folder / FORMATS[title][0]
        shapemetric.write(path, shapes)
        ours, theirs = best_time(partial(shapemetric.read, path)), best_time(partial(read, path))
        difference = np.ravel(read(path)) - np.ravel(shapemetric.read(path))
        rows.append(
            {
                "format": title,
                "peer": peer,
                "specimens": count,
                "peer's time / ours": theirs / ours,
                "largest difference": np.abs(difference).max(),
            }
        )
    return rows


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--specimens", type=int, default=100_000)
    arguments = options.parse_args()
    counts = [arguments.specimens // divisor for divisor in (100, 10, 1)]
    with tempfile.TemporaryDirectory() as folder:
        tables = {
            f"Reading specimens of {LANDMARKS} landmarks": scaling(Path(folder), counts),
            "Against peers": peers(Path(folder), counts[1] // 2),
        }
    report("reading", tables, arguments.output)


if __name__ == "__main__":
    main()
