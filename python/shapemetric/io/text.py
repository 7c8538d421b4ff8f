"""What the text formats share: decoding, numbered lines and numbers as people spell them."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import compress, count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from charset_normalizer import from_bytes

from shapemetric.io.problems import MAX_BYTES, NotShapesError, notice, refusal
from shapemetric.support.arrays import FloatArray
from shapemetric.support.wording import excerpt

_KEEP_CODES = "missing=False (--missing none) keeps them"

_MISSING = frozenset(
    ["", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "null", "none", "?", ".", "-"]
)
_SPELLINGS = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019d", "--   'e")
_PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]\d*)?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


class Line(NamedTuple):
    number: int
    text: str


class _StoredNumber(str):
    """A cell that was a number and not typed text, so its point is a decimal mark."""

    __slots__ = ()


def as_cell(value: object) -> str:
    """The text of a workbook's or a DataFrame's value."""
    return _StoredNumber(value) if isinstance(value, float) else str(value)


def read_text(path: Path, encoding: str | None) -> str:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise refusal(path, f"has {size:,} bytes; the limit for text is {MAX_BYTES:,}")
    if encoding is not None:
        try:
            return path.read_bytes().decode(encoding).removeprefix("\ufeff")
        except UnicodeError as error:
            raise refusal(path, f"is not text in the encoding that was given: {error}") from None
    # With next to no sample to judge by, the first encoding that decodes the whole file wins.
    # Judged as prose, a UTF-8 table of numbers with true minus signs passes for Windows-1252.
    match = from_bytes(
        path.read_bytes(),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise NotShapesError(
            f"{path}: is not a known format, nor text in UTF-8, UTF-16 or Windows-1252; "
            "if it is text, name its encoding (--encoding), such as 'cp1250'"
        )
    return text


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF, CR or CR CR LF. Old DOS files end in Ctrl-Z."""
    text = text.rstrip("\x1a").replace("\r\r\n", "\n").replace("\r\n", "\n")
    return text.replace("\r", "\n").split("\n")


def numbered_lines(text: str) -> tuple[list[int], list[str]]:
    """The lines that hold something, without a spreadsheet's padding, and their numbers."""
    lines = [line.strip().rstrip(",; \t") for line in split_lines(text)]
    return list(compress(count(1), lines)), list(filter(None, lines))


def filled_lines(text: str) -> list[Line]:
    return list(map(Line, *numbered_lines(text)))


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    cell = _respelled(cell)
    return bool(_PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell))


def as_count(source: object, text: str, what: str, line: int) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise refusal(source, f"{what} must be a whole number, not '{excerpt(text)}'", line)
    return int(text)


def parse_numbers(
    source: object,
    cells: Sequence[str],
    line_of: Callable[[int], int | None],
    decimal_marks: str = ".,",
) -> FloatArray:
    """The cells' values, NaN where missing.

    ``decimal_marks`` settles cells such as 1,234: any other mark there groups thousands.
    """
    try:
        values = np.fromiter(map(float, cells), np.float64, len(cells))
        if "." in decimal_marks and not np.isinf(values).any() and "_" not in "".join(cells):
            return values
    except ValueError:
        values = np.empty(len(cells))
    for i, cell in enumerate(cells):
        value = _value(cell, "." if isinstance(cell, _StoredNumber) else decimal_marks)
        if value is None or math.isinf(value):
            raise refusal(source, f"'{excerpt(cell)}' is not a finite number", line_of(i))
        values[i] = value
    return values


def decimal_marks_of(
    source: object, cells: Sequence[str], line_of: Callable[[int], int], delimiter: str
) -> str:
    """The decimal marks that a table's numbers use. Refuses if they could be read two ways."""
    if delimiter == " ":
        return ".,"
    if delimiter != ";" and "," not in "".join(cells):
        return "."
    proven, doubtful, whole = set(), {}, False
    for i, cell in enumerate(cells):
        if isinstance(cell, _StoredNumber):
            continue
        if either := _EITHER_WAY.fullmatch(cell.replace("\u2212", "-")):
            doubtful[either[1]] = i
        elif (last := max(cell.rfind("."), cell.rfind(","))) < 0:
            whole = whole or not is_missing(cell)
        elif len(cell) > 1:
            mark = cell[last]
            proven.add(mark if cell.count(mark) == 1 else ".,".replace(mark, ""))
    if len(proven) == 1 or not doubtful:
        return "".join(proven) or "."
    if delimiter == ";" and len(doubtful) == 1 and not (whole or proven):
        return "".join(doubtful)
    i = min(doubtful.values())
    raise refusal(
        source,
        f"the mark in '{cells[i]}' may be a decimal mark or may group thousands; "
        "say which with decimal=',' or decimal='.' (--decimal)",
        line_of(i),
    )


def parse_points(source: object, rows: Sequence[str], numbers: Sequence[int]) -> FloatArray:
    """An array (rows, 2 or 3) from lines of one point each, which have those line numbers."""
    if not rows:
        return np.empty((0, 2))
    with suppress(ValueError):  # NumPy's parser is several times faster, and takes a clean file
        points = np.loadtxt(rows, comments=None, ndmin=2)
        if points.shape in ((len(rows), 2), (len(rows), 3)) and not np.isinf(points).any():
            return points
    fields = [row.replace(";", " ").replace(", ", " ").replace('"', "").split() for row in rows]
    if all(len(row) == 1 for row in fields):
        fields = [row[0].split(",") for row in fields]
    widths = np.fromiter(map(len, fields), np.int64, len(fields))
    dim = 3 if (widths == 3).sum() > (widths == 2).sum() else 2
    if (widths != dim).any():
        odd = int(np.argmax(widths != dim))
        message = f"expected {dim} coordinates, not '{excerpt(rows[odd])}'"
        raise refusal(source, message, numbers[odd])
    cells = [cell for row in fields for cell in row]
    return parse_numbers(source, cells, lambda i: numbers[i // dim]).reshape(-1, dim)


def blank_coded(points: FloatArray, code: float | bool | None) -> int:
    """Make NaN each point whose coordinates all equal ``code``, and count those."""
    if code is None or code is False:
        return 0
    coded = (points == code).all(axis=-1)
    points[coded] = np.nan
    return int(coded.sum())


def blank_usual_code(source: object, points: FloatArray, code: int) -> None:
    """The same, with a notice, for a code that the format's programs use and nobody named."""
    if count := blank_coded(points, code):
        message = f"{{count}} points written as {code} were read as missing; {_KEEP_CODES}"
        notice(source, message, count)


def _respelled(cell: str) -> str:
    return cell.lower().translate(_SPELLINGS)


def _value(cell: str, decimal_marks: str) -> float | None:
    if is_missing(cell):
        return math.nan
    cell = _respelled(cell)
    either = _EITHER_WAY.fullmatch(cell)
    if _PLAIN.fullmatch(cell) and not (either and either[1] not in decimal_marks):
        return float(cell.replace(",", "."))
    if grouped := _GROUPED.fullmatch(cell):
        return float(cell.replace(grouped[1], "").replace(",", "."))
    return None
