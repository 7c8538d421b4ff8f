"""The commands' results, as CSV."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from shapemetric.support.atomic import atomic_path


def is_standard_output(path: str | os.PathLike[str] | None) -> bool:
    """Such a name may lead to a file that the shell appends to, which must not be replaced."""
    names = r"-|/dev/stdout|/dev/fd/1|/proc/self/fd/1"
    return path is None or bool(re.fullmatch(names, os.fspath(path)))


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
