"""Finding the table in rows of cells: its header, its body and its coordinate columns."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from shapemetric._arrays import FloatArray
from shapemetric.io import headers
from shapemetric.io.columns import simplified, typed
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, excerpt, notice, refusal
from shapemetric.io.rows import Row
from shapemetric.io.spreadsheet import unprotect
from shapemetric.io.text import decimal_marks_of, is_missing, is_number, parse_numbers

_TITLE_ROWS = 200
_AUTOMATIC_HEADER = re.compile(r"(?:v|x|c|col|column|dim|axis|coord|var)?\d+")
_ASK_FOR_DIM = "the file does not say whether points are 2D or 3D; give dim=2 or dim=3 (--dim)"


@dataclass
class Table:
    """Rows as wide as the header. ``points`` has each landmark's columns: one, if a row is a point."""

    source: object
    header: list[str]
    rows: list[Row]
    points: list[list[int]]
    delimiter: str
    #: A DataFrame's own values, by column, which need no guess at their type.
    originals: Mapping[int, Sequence[Any]] = field(default_factory=dict)

    @property
    def other_columns(self) -> list[int]:
        """The columns that are not coordinates, without any that are empty throughout."""
        used = {column for point in self.points for column in point}
        return [
            column
            for column, name in enumerate(self.header)
            if column not in used and (name or any(row.cells[column] for row in self.rows))
        ]

    def text(self, column: int) -> list[str]:
        cells = [row.cells[column] for row in self.rows]
        return cells if self.originals else [unprotect(cell) for cell in cells]

    def values(self, column: int, *, keep_text: bool) -> Sequence[Any]:
        if self.originals:
            return self.originals[column]
        if keep_text:
            return self.text(column)
        # MorphoJ's classifiers are text even when they are all digits.
        first = simplified(self.header[self.points[0][0]])
        return typed(self.text(column), integers=first not in ("rawcoord1", "proccoord1"))

    def coordinates(self, options: Options) -> FloatArray:
        """An array (rows, landmarks, dim)."""
        columns = [column for point in self.points for column in point]
        cells = [row.cells[column] for row in self.rows for column in columns]

        def line_of(i: int) -> int:
            return self.rows[i // len(columns)].line

        marks = options.decimal or decimal_marks_of(self.source, cells, line_of, self.delimiter)
        values = parse_numbers(self.source, cells, line_of, marks)
        return values.reshape(len(self.rows), len(self.points), -1)


def find_table(source: object, rows: list[Row], delimiter: str, options: Options) -> Table:
    start = next((i for i, row in enumerate(rows[:_TITLE_ROWS]) if _names_points(row)), None)
    if start is None:
        return _by_position(source, rows, delimiter, options)
    while start + 1 < len(rows) and _names_points(rows[start + 1]):
        start += 1
    line, header = rows[start]
    body = [row for row in rows[start + 1 :] if row.cells != header]
    header = _completed(header[1:] if header[0] == "#" and delimiter == " " else header, body)
    points = named_points(source, header, line, options)
    return Table(source, header, _body(source, header, body, points), points, delimiter)


def named_points(source: object, header: list[str], line: int, options: Options) -> list[list[int]]:
    running = headers.running_columns(source, header, line)
    if running:
        return _in_turn(source, running, line, options)
    return headers.point_columns(source, header, line)


def _names_points(row: Row) -> bool:
    return headers.is_header(row.cells)


def _width(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def _completed(header: list[str], body: list[Row]) -> list[str]:
    """R writes no header above its row names."""
    longer = sum(_width(row.cells) == len(header) + 1 for row in body)
    header = [unprotect(name) for name in header]
    return ["", *header] if 2 * longer > len(body) else header


def _in_turn(source: object, columns: list[int], line: int, options: Options) -> list[list[int]]:
    """Columns that run x1, y1, [z1,] x2, ..."""
    if options.dim is None:
        raise refusal(source, _ASK_FOR_DIM, line)
    if len(columns) % options.dim:
        raise refusal(source, f"{len(columns)} values a row are not points in {options.dim}D", line)
    return [columns[i : i + options.dim] for i in range(0, len(columns), options.dim)]


def _body(source: object, header: list[str], rows: list[Row], points: list[list[int]]) -> list[Row]:
    """The rows of data, each as wide as the header."""
    width, columns = len(header), [column for point in points for column in point]
    if len(rows) * width > 1_000_000 + 20 * sum(len(row.cells) for row in rows):
        raise refusal(source, f"most rows are far short of {width} cells", rows[0].line)
    kept, skipped, short = [], [], []
    for i, row in enumerate(rows):
        if _is_remark(row.cells, width, columns, first=i == 0, last=i >= len(rows) - 3):
            skipped.append(row)
        elif len(row.cells) == width:
            kept.append(row)
        else:
            count = len(row.cells)
            if _width(row.cells) > width or any(min(p) < count <= max(p) for p in points):
                message = f"has {count} cells where {width} are expected"
                hint = "; is the delimiter also used inside a cell?" if count > width else ""
                raise refusal(source, message + hint, row.line)
            if count <= max(columns):
                short.append(row)
            kept.append(Row(row.line, row.cells[:width] + [""] * (width - count)))
    if not kept:
        raise refusal(source, "has a header and no rows of coordinates")
    if skipped := [row for row in skipped if not row.cells[0].startswith("#")]:
        first = f"line {skipped[0].line}, '{excerpt(' '.join(skipped[0].cells).strip())}'"
        notice(source, f"skipped {len(skipped)} rows that are not data, first {first}")
    if short:
        notice(source, f"{len(short)} rows end early and lack points, first line {short[0].line}")
    return kept


def _is_remark(cells: list[str], width: int, columns: list[int], first: bool, last: bool) -> bool:
    """A comment, a footnote, a row of units under the header or a total at the foot."""
    if len(cells) == width and not (first or last or cells[0].startswith("#")):
        return False
    values = [cells[column] for column in columns if column < len(cells) and cells[column]]
    if cells[0] == "#" and len(cells) != width:
        return True
    if any(map(is_number, values)):
        return last and cells[0].casefold().rstrip(":") in ("total", "totals", "sum")
    if values and all(map(is_missing, values)):
        return False
    if cells[0].startswith("#") or (
        first and len(values) == len(columns) and len(set(values)) == 1
    ):
        return True
    alone = sum(map(bool, cells)) == 1
    return (alone and len(cells) < width) or (
        last and " " in cells[0] and (alone or width > len(cells))
    )


def _by_position(source: object, rows: list[Row], delimiter: str, options: Options) -> Table:
    """A table whose columns have no telling names: XY text, R's V1 V2 V3, or MorphoJ's input."""
    numeric = [i for i, row in enumerate(rows[:_TITLE_ROWS]) if _holds_points(row.cells)]
    if not numeric or 2 * len(numeric) < min(len(rows) - numeric[0], _TITLE_ROWS - numeric[0]):
        raise NotShapesError(
            f"{source}: found no coordinates: no columns named like x, y or x1, y1, "
            "and no rows of numbers"
        )
    width = Counter(_width(rows[i].cells) for i in numeric).most_common(1)[0][0]
    start = numeric[0]
    while _width(rows[start].cells) != width and not _is_all_numbers(rows[start].cells[1:]):
        start += 1  # a title that happens to hold numbers
    counted = [str(number) for number in range(width)]
    if rows[start].cells in (["", *counted[:-1]], counted if width > 3 else None):
        start += 1  # pandas numbers its columns
    body = rows[start:]
    if not body:
        raise refusal(source, "has a header and no rows of coordinates")
    above = _completed(rows[start - 1].cells, body) if start else []
    is_title = delimiter == " " and not any(
        map(_AUTOMATIC_HEADER.fullmatch, map(simplified, above))
    )
    header = above[:width] if _width(above) == width and not is_title else [""] * width
    if header == [""] * width and start and _width(above) == width and _is_damaged(above):
        body = rows[start - 1 :]

    sample = [row.cells for row in body[:_TITLE_ROWS] if _width(row.cells) == width]
    leading = 0
    while leading < width and not _is_numeric_column([cells[leading] for cells in sample], leading):
        leading += 1
    points = _positions(source, header, body, list(range(leading, width)), options)
    if points[0][0] and not header[0] and len(points) > 1:
        header[0] = "name"
    return Table(source, header, _body(source, header, body, points), points, delimiter)


def _is_all_numbers(cells: list[str]) -> bool:
    return all(is_number(cell) or is_missing(cell) for cell in cells)


def _holds_points(cells: list[str]) -> bool:
    filled = cells[: _width(cells)]
    return len(filled) >= 2 and _is_all_numbers(filled[-2:]) and not cells[0].startswith("# ")


def _is_damaged(cells: list[str]) -> bool:
    """A first row of data with a typing error in it, which must not pass for a header."""
    return 2 * sum(map(is_number, cells)) >= len(cells)


def _is_numeric_column(cells: list[str], column: int) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    if not filled:
        return column > 0 and any(cells)
    return 2 * sum(map(is_number, filled)) > len(filled)


def _counts_points(rows: list[Row], column: int) -> bool:
    """Whether a column runs 1, 2, 3, ... or 0, 1, 2, ..., perhaps starting afresh."""
    cells = [row.cells[column] for row in rows if len(row.cells) > column]
    if len(cells) < 3 or cells[0] not in ("0", "1"):
        return False
    expected = first = int(cells[0])
    for cell in cells:
        if cell != str(expected) and (cell != cells[0] or expected < first + 3):
            return False
        expected = int(cell) + 1
    return True


def _positions(
    source: object, header: list[str], body: list[Row], columns: list[int], options: Options
) -> list[list[int]]:
    line = body[0].line
    named = [header[column] for column in columns[1:] if header[column]]
    automatic = all(_AUTOMATIC_HEADER.fullmatch(simplified(name)) for name in named)
    if len(columns) < 2 or not (automatic or options.layout or (options.dim and len(columns) > 5)):
        raise NotShapesError(
            f"{source}: no columns are named like x, y or x1, y1. To take the numbers in order, give "
            "dim (--dim) for a specimen a row, or layout='single' (--layout) for a point a row"
        )
    if options.layout == "wide" or (len(columns) > 4 and not options.layout):
        numbered = columns[0] == 0 and options.dim and len(columns) % options.dim == 1
        return _in_turn(source, columns[1:] if numbered else columns, line, options)

    row_names = any(header) and not header[columns[0]]
    counter = len(columns) > 2 and _counts_points(body, columns[0])
    if len(columns) == 3 and counter and not (row_names or options.dim):
        raise refusal(source, f"the first numbers may count the points, so {_ASK_FOR_DIM}", line)
    dim = options.dim if options.layout or counter else None
    dim = dim or len(columns) - (row_names or counter)
    if dim not in (2, 3) or dim > len(columns):
        raise refusal(
            source,
            f"rows of {len(columns)} numbers have no header; give layout='wide', 'long' or "
            "'single' (--layout) and dim (--dim)",
            line,
        )
    first = columns[-dim]
    if counter and first > columns[0]:
        header[columns[0]] = "point"
    elif first > 1 and not header[first - 1] and _counts_points(body, first - 1):
        header[first - 1] = "point"
    if first and not header[0]:
        header[0] = "name"
    return [columns[-dim:]]
