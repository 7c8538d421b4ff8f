"""Tables whose cells are landmarks: sliders, and pairs."""

import re
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from shapemetric.io.numerals import is_number, parse_numbers
from shapemetric.io.problems import refusal
from shapemetric.io.tables.splitting import Row, sheets, split_rows
from shapemetric.io.text import read_text, split_lines
from shapemetric.shapes import Shapes
from shapemetric.shapes.point_names import landmark_indices
from shapemetric.support.arrays import IntArray
from shapemetric.support.notices import notify
from shapemetric.support.wording import simplified

_ANY_COUNT = 1_000_000


def read_landmark_table(
    path: Path, shapes: Shapes, width: int | None, encoding: str | None = None
) -> IntArray:
    """(rows, width) indices from 0, or without ``width`` a flat list, in any layout.

    Cells are landmarks' names, or their numbers from 1, as in R and tpsUtil. Titles and a header
    above the table, notes below or beside it, and R's row names are passed over.
    """
    rows = [Row(line, [*filter(None, cells)]) for line, cells in read_rows(path, encoding)]
    names, count = [*map(simplified, shapes.point_names or [])], shapes.usual_size()[-2]
    found = [i for i, row in enumerate(rows) if _holds_landmarks(row.cells, names, count, width)]
    if not found:
        raise refusal(path, "has no row of landmarks' numbers or names")
    above, below = rows[: found[0]], rows[found[-1] + 1 :]
    longest = max(len(rows[i].cells) for i in found)
    for line, cells in above + below:
        first_cells = cells[: width or 1]
        if len(cells) <= longest and any(_is_landmark(cell, names, count) for cell in first_cells):
            raise refusal(path, f"only some of '{', '.join(cells)}' are landmarks", line)
        if all(_is_mistyped(cell, names, count) for cell in first_cells):
            raise refusal(path, f"'{', '.join(cells)}' names no landmark; is it mistyped?", line)

    body = _without_remarks(rows[found[0] : found[-1] + 1], names, width)
    header = above[-1].cells[: max(len(row.cells) for row in body)] if above else []
    body = _without_row_names(body, width)
    values = [[number_or_name(cell) for cell in row.cells] for row in body]
    first = first_number(path, [value for row in values for value in row])
    indices = []
    for (line, cells), row in zip(body, values, strict=True):
        if width not in (None, len(cells)):
            raise refusal(path, f"needs {width} landmarks per row: {', '.join(cells)}", line)
        where = f"{path}, line {line}"
        indices.append(landmark_indices(row, shapes.point_names, count, where, first=first))
    table = np.concatenate(indices).ravel()
    return table if width is None else table.reshape(-1, width)[:, _column_order(header, width)]


def _holds_landmarks(cells: list[str], names: list[str], count: int, width: int | None) -> bool:
    """Whether a row is meant as data. One with a mistyped cell must not pass for a header."""
    known = [is_number(cell) or simplified(cell) in names for cell in cells]
    if all(known[-(width or 1) :]) or 2 * sum(known) > len(cells):
        return True
    landmarks = [_is_landmark(cell, names, count) for cell in cells]
    return all(landmarks[: width or 1]) or (len(cells) == width and any(landmarks))


def _is_landmark(cell: str, names: list[str], count: int) -> bool:
    return (cell.isdecimal() and len(cell) < 9 and int(cell) <= count) or simplified(cell) in names


def _is_mistyped(cell: str, names: list[str], count: int) -> bool:
    """Whether a cell is nearly a landmark's name, or numbers such as "1O", "12a" or "1-2-3"."""
    digits = cell.translate(str.maketrans("OolI", "0011")) if re.search(r"\d", cell) else ""
    if re.fullmatch(r"[\d\W]+[a-zA-Z]?[\d\W]*", digits):
        return all(len(n) < 9 and int(n) <= 10 * count for n in re.findall(r"\d+", digits))
    return bool(get_close_matches(simplified(cell), names, cutoff=0.75))


def _without_remarks(body: list[Row], names: list[str], width: int | None) -> list[Row]:
    """Remarks start at the first column past the landmarks in which no cell is one."""
    for column in range(width or 1, max(len(row.cells) for row in body)):
        cells = [row.cells[column] for row in body if len(row.cells) > column]
        # Where a row may hold any number of landmarks, a mistyped one must not pass for a remark.
        doubtful = width is None and any(_is_mistyped(cell, names, _ANY_COUNT) for cell in cells)
        if not (doubtful or any(is_number(cell) or simplified(cell) in names for cell in cells)):
            return [Row(line, cells[:column]) for line, cells in body]
    return body


def first_number(path: Path, landmarks: list[float | str]) -> int:
    """The number that a table gives the first landmark: 1, unless it holds a 0."""
    if 0 not in landmarks:
        return 1
    notify(f"{path} holds a 0, so its landmarks are counted from 0")
    return 0


def number_or_name(cell: str) -> float | str:
    return float(parse_numbers(cell, [cell], lambda _: None)[0]) if is_number(cell) else cell


def read_rows(path: Path, encoding: str | None) -> list[Row]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return next((rows for rows in sheets(path, None).values() if rows), [])
    text = read_text(path, encoding)
    if path.suffix.lower() != ".nts":
        return split_rows(path, text, None)[0]
    # Comments start with a quotation mark, and the first other line gives the matrix's size.
    lines = ["" if line.lstrip().startswith(('"', "'")) else line for line in split_lines(text)]
    return split_rows(path, "\n".join(lines), " ")[0][1:]


def _without_row_names(body: list[Row], width: int | None) -> list[Row]:
    """A first column too many holds row names if it is text, or counts the rows."""
    extra = (width or 1) + 1
    if all(len(row.cells) == extra for row in body) and (width or len(body) > 1):
        firsts = [row.cells[0] for row in body]
        counts = any(firsts == [str(k + start) for k in range(len(body))] for start in (0, 1))
        if counts or (width and not any(map(is_number, firsts))):
            return [Row(line, cells[1:]) for line, cells in body]
    return body


def _column_order(header: list[str], width: int) -> list[int]:
    """The slider goes in the middle, wherever a header puts it."""
    named = [k for k, title in enumerate(header[-width:]) if simplified(title).startswith("slid")]
    if width != 3 or len(header) < width or len(named) != 1:
        return list(range(width))
    before, after = (k for k in range(width) if k != named[0])
    is_reversed = simplified(header[-width:][before]) == "after"
    return [after, named[0], before] if is_reversed else [before, named[0], after]
