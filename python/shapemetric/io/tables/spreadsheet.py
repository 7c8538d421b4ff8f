"""CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

# Text that is already led by apostrophes gets one more, so that reading can always take one off.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\n])")
_SIGNED_NUMBER = re.compile(r"[+-](?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")


def protect(cell: object) -> object:
    """Lead text with an apostrophe if a spreadsheet would run it as a formula."""
    if not isinstance(cell, str):
        return cell
    text = cell.replace("\r\n", "\n").replace("\r", "\n")  # csv would leave a CR unquoted
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unprotect(cell: str) -> str:
    """Undo ``protect``."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_rows(
    stream: TextIO,
    header: Iterable[object],
    rows: Iterable[Iterable[object]],
    delimiter: str = ",",
) -> None:
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(protect, header))
    writer.writerows(map(protect, row) for row in rows)
