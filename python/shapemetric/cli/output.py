"""The commands' results, as CSV."""

import os
import sys
from collections.abc import Iterable

from shapemetric.support.atomic import atomic_path


def write_csv(
    header: Iterable[object],
    rows: Iterable[Iterable[object]],
    path: str | os.PathLike[str] | None = None,
) -> None:
    """Write a table to ``path``, atomically, or to standard output if it is None."""
    from shapemetric.io.tables.spreadsheet import write_rows

    if path is None:
        write_rows(sys.stdout, header, rows)
        return
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, header, rows)
