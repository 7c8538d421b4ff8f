"""Rows of text cells, from delimited text or a workbook."""

import csv
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from shapemetric.io.numerals import as_cell, is_number
from shapemetric.io.problems import MAX_CELLS, check_archive, decoding, refusal
from shapemetric.io.tables.headers import is_header
from shapemetric.io.text import split_lines
from shapemetric.support.wording import listing

_DELIMITERS = "\t;|, "
_SHEET_ROWS = 1_048_576


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """Empty if the row ends before it."""
        return self.cells[column] if column < len(self.cells) else ""

    def padded(self, width: int) -> list[str]:
        """Exactly so many cells."""
        return self.cells[:width] + [""] * (width - len(self.cells))


def split_rows(source: object, text: str, delimiter: str | None) -> tuple[list[Row], str]:
    """The rows that hold something, and the delimiter. A space stands for any white space."""
    lines = split_lines(text)
    if hint := re.match(r'"?sep=([^"\s]|\t)', lines[0], re.IGNORECASE):
        delimiter, lines[0] = delimiter or hint[1], ""
    delimiter = delimiter or _delimiter(lines)
    tidy = str.strip if text.isascii() else tidy_cell
    rows, line = [], 1
    reader = _reader(lines, delimiter)
    try:
        for cells in reader:
            if reader.line_num > line and _holds_rows(cells, delimiter):
                raise refusal(source, "a quotation mark opens here and is not closed", line)
            if any(cells := [*map(tidy, cells)]):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise refusal(source, "a cell is too long; is a quotation mark open?", line) from None
    return rows, delimiter


def tidy_cell(cell: str) -> str:
    """Names that look alike must be equal, or one specimen would become two."""
    return unicodedata.normalize("NFC", cell).replace("\u00a0", " ").strip()


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(_reader([line[:2000]], delimiter))]


def _holds_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a quoted cell spans lines of numbers, as it does if its quotation mark is stray."""
    inner = (line for cell in cells for line in cell.split("\n")[1:])
    return any(sum(map(is_number, _cells(line, delimiter))) >= 2 for line in inner)


def _delimiter(lines: list[str]) -> str:
    """The delimiter that sets numbers apart. Commas and spaces also occur inside cells."""
    filled = [line for line in lines if line.strip()]
    sample = filled[:: len(filled) // 40 + 1]
    split, numeric, digits = {}, {}, {}
    for delimiter in _DELIMITERS:
        rows = [cells for line in sample if len(cells := _cells(line, delimiter)) > 1]
        if delimiter == " ":  # a comma before a space is no decimal mark
            rows = [cells for cells in rows if not any(cell.endswith(",") for cell in cells[:-1])]
        numbers = [found for cells in rows if len(found := [*filter(is_number, cells)]) > 1]
        split[delimiter], numeric[delimiter] = len(rows), len(numbers)
        digits[delimiter] = sum(len(cell) for cells in numbers for cell in cells)
    for delimiter in "\t;|,":
        if 2 * split[delimiter] > len(sample) and is_header(_cells(filled[0], delimiter)):
            return delimiter
    for delimiter in "\t;|":
        if 2 * numeric[delimiter] > max(numeric.values()):
            return delimiter
    if digits[" "] > digits[","] and 2 * numeric[" "] > split[","] - numeric[" "]:
        return " "
    if numeric[","] and 2 * max(split["\t"], split[";"]) <= len(sample):
        return ","
    return next((d for d in _DELIMITERS if 2 * split[d] > len(sample)), ",")


def sheets(path: Path, wanted: str | None) -> dict[str, list[Row]]:
    """The rows of each visible sheet of a workbook, or of the wanted one."""
    import openpyxl

    # openpyxl warns of the styles and extensions that it drops, none of which hold values.
    unread_parts = warnings.catch_warnings(action="ignore", category=UserWarning)
    with decoding(path, "a workbook"), unread_parts:
        with zipfile.ZipFile(path) as archive:
            check_archive(path, archive)
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            chosen = [
                sheet
                for sheet in book.worksheets
                if (wanted is None and sheet.sheet_state == "visible")
                or sheet.title.casefold() == str(wanted).casefold()
            ]
            if not chosen:
                raise refusal(path, f"has no sheet '{wanted}', only {listing(book.sheetnames)}")
            return {sheet.title: list(_sheet_rows(path, sheet)) for sheet in chosen}


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the declared size is often wrong
    total = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        total += len(cells)
        if total > MAX_CELLS or line > _SHEET_ROWS:
            limits = f"{_SHEET_ROWS:,} rows and {MAX_CELLS:,} cells"
            raise refusal(path, f"sheet '{sheet.title}' is past the limit of {limits}")
        if any(texts := ["" if cell.value is None else _shown(cell) for cell in cells]):
            yield Row(line, texts)


def _shown(cell: Any) -> str:
    """A cell's text. The number 2513 in the format 00000 is the identifier 02513."""
    if type(cell.value) is int and not cell.number_format.strip("0"):
        return str(cell.value).zfill(len(cell.number_format))
    return as_cell(tidy_cell(cell.value) if isinstance(cell.value, str) else cell.value)
