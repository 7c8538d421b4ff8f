"""The commands' results: tables as CSV, and pictures."""

import argparse
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from shapemetric.shapes.gaps import as_cells
from shapemetric.support.atomic import atomic_path

if TYPE_CHECKING:
    import pandas as pd


def add_table_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="TABLE", help="a .csv or .tsv file (default: standard output)"
    )


def is_standard_output(path: str | os.PathLike[str] | None) -> bool:
    """Such a name may lead to a file that the shell appends to, which must not be replaced."""
    names = r"-|/dev/stdout|/dev/fd/1|/proc/self/fd/1"
    return path is None or bool(re.fullmatch(names, Path(path).as_posix()))


def write_csv(
    header: Iterable[object],
    rows: Iterable[Iterable[object]],
    path: str | os.PathLike[str] | None = None,
) -> None:
    """Write a table to ``path``, atomically, or to standard output. A .tsv file gets tabs."""
    from shapemetric.io.tables.spreadsheet import write_rows

    if path is None or is_standard_output(path):
        write_rows(sys.stdout, header, rows)
        return
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, header, rows, "\t" if Path(path).suffix.lower() == ".tsv" else ",")


def write_columns(
    table: "Mapping[str, ArrayLike] | pd.DataFrame", path: str | os.PathLike[str] | None = None
) -> None:
    """``write_csv`` for a table by columns. A missing value is an empty cell."""
    columns = [as_cells(np.asarray(column), "") for _, column in table.items()]
    write_csv(list(table), zip(*columns, strict=True), path)


def save_picture(ax: Any, path: Path) -> None:
    """Write the figure of ``ax``, atomically, and close it."""
    from matplotlib import pyplot

    with atomic_path(path) as temporary:
        ax.figure.savefig(temporary, dpi=150)
    pyplot.close(ax.figure)
