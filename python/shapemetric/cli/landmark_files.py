"""Tables whose cells are landmarks: sliders, and pairs."""

import warnings
from pathlib import Path

import numpy as np

from shapemetric.io.problems import refusal
from shapemetric.io.tables.rows import Row, sheets, split_rows
from shapemetric.io.text import is_number, read_text, split_lines
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import IntArray
from shapemetric.support.wording import simplified


def read_landmark_table(path: Path, shapes: Shapes, width: int | None) -> IntArray:
    """(rows, width) indices from 0, or without ``width`` a flat list, in any layout.

    Cells are landmarks' names, or their numbers from 1, as in R and tpsUtil. Titles and a header
    above the table, notes below it, and R's row names are passed over.
    """
    names = {simplified(name): k for k, name in enumerate(shapes.point_names or [])}
    rows = [Row(line, [cell for cell in cells if cell]) for line, cells in _rows(path)]

    def is_landmark(cell: str) -> bool:
        return is_number(cell) or simplified(cell) in names

    tail = slice(-(width or 1), None)
    filled = [i for i, row in enumerate(rows) if all(map(is_landmark, row.cells[tail]))]
    if not filled:
        raise refusal(path, "has no row of landmarks' numbers or names")
    header = rows[filled[0] - 1].cells if filled[0] else []
    body = rows[filled[0] : filled[-1] + 1]
    for row in [*rows[: filled[0]], *rows[filled[-1] + 1 :]]:
        if 2 * sum(map(is_landmark, row.cells)) > len(row.cells) >= (width or 1) - 1:
            raise refusal(path, f"'{' '.join(row.cells)}' is not a row of landmarks", row.line)
    body = _without_row_names(body, width)
    for line, cells in body:
        if width not in (None, len(cells)) or not all(map(is_landmark, cells)):
            raise refusal(
                path, f"needs {width or 'only'} landmarks per row: {', '.join(cells)}", line
            )

    placed = [(line, cell) for line, row in body for cell in row]
    numbers = {cell: float(cell.replace(",", ".")) for _, cell in placed if is_number(cell)}
    first, count = 0 if 0 in numbers.values() else 1, shapes.usual_size()[-2]
    if first == 0:
        warnings.warn(f"{path} holds a 0, so its landmarks are counted from 0", stacklevel=2)
    places = [
        numbers[cell] - first if cell in numbers else names[simplified(cell)] for _, cell in placed
    ]
    for (line, cell), place in zip(placed, places, strict=True):
        if not (0 <= place < count and place == round(place)):
            raise refusal(path, f"there is no landmark {cell} among the {count}", line)
    table = np.array(places, np.int64)
    return table if width is None else table.reshape(-1, width)[:, _column_order(header, width)]


def _rows(path: Path) -> list[Row]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return next((rows for rows in sheets(path, None).values() if rows), [])
    text = read_text(path, None)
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
    return [before, named[0], after]
