"""Tables whose columns have no telling names: XY text, R's V1 V2 V3, or MorphoJ's input."""

import re
from collections import Counter
from itertools import groupby, pairwise

from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, notice, refusal
from shapemetric.io.tables.cells import (
    ASK_FOR_DIM,
    TITLE_ROWS,
    Table,
    completed,
    data_rows,
    filled_width,
    first_gap,
    holds_points,
    in_turn,
    is_all_numbers,
    refuse_numbers_above,
)
from shapemetric.io.tables.headers import unless_counting
from shapemetric.io.tables.rows import Row
from shapemetric.io.text import is_missing, is_number
from shapemetric.support.wording import excerpt, simplified

_TITLES = 6
_AUTOMATIC_HEADER = re.compile(r"(?:v|x|c|col|column|dim|axis|coord|var)?\d+")


def unnamed_table(source: object, rows: list[Row], delimiter: str, options: Options) -> Table:
    if table := _under_merged_cells(source, rows, delimiter):
        return table
    start, width = _extent(source, rows)
    refuse_numbers_above(source, rows[:start], 1, options)
    body = rows[start:]
    header = [""] * width
    if start and not rows[start - 1].cells[0].startswith("#"):
        line, above = rows[start - 1].line, completed(rows[start - 1].cells, body)
        automatic = all(_AUTOMATIC_HEADER.fullmatch(simplified(name)) for name in above[1:width])
        numbers = any(map(is_number, above))
        spans = filled_width(above) == width and sum(map(bool, above)) > 1
        if spans and (automatic or not (numbers or delimiter == " ")):
            header = above[:width]
        elif numbers:
            notice(source, f"line {line}, '{excerpt(' '.join(above))}', was taken for a title")

    sample = [row.cells for row in body[:TITLE_ROWS] if filled_width(row.cells) == width]
    leading = 0
    while leading < width and not _is_numeric_column([cells[leading] for cells in sample], leading):
        leading += 1
    points = _positions(source, header, body, list(range(leading, width)), options)
    if points[0][0] and not header[0]:
        header[0] = "name"
    if not points[0][0] and len(points) > 1 and not options.layout:
        _refuse_ragged(source, body, width)
    kept = data_rows(source, header, body, points)
    return Table(source, header, kept, points, delimiter, interruption=first_gap(body, kept))


def _refuse_ragged(source: object, body: list[Row], width: int) -> None:
    if odd := next((r for r in body if holds_points(r.cells) and len(r.cells) < width), None):
        raise refusal(
            source,
            f"has {len(odd.cells)} numbers where most rows have {width}, so it is no table; if "
            "short rows lack their last landmarks, give layout='wide' (--layout)",
            odd.line,
        )


def _under_merged_cells(source: object, rows: list[Row], delimiter: str) -> Table | None:
    """A header that names or numbers each landmark above its x column only."""
    for i, (row, below) in enumerate(pairwise(rows[:_TITLES])):
        filled, width = [c for c, cell in enumerate(row.cells) if cell], filled_width(below.cells)
        for dim in (2, 3):
            firsts: list[int] = []
            for column, expected in zip(filled[::-1], range(width - dim, -1, -dim), strict=False):
                if column != expected:
                    break
                firsts.insert(0, column)
            names = [row.cells[column] for column in firsts]
            is_data = any(map(is_number, names)) and unless_counting(names) is not None
            if len(firsts) < 3 or is_data or not is_all_numbers(below.cells[firsts[0] : width]):
                continue
            header = [*row.cells[: firsts[0]], *[""] * (width - firsts[0])]
            points = [list(range(first, first + dim)) for first in firsts]
            kept = data_rows(source, header, rows[i + 1 :], points)
            return Table(source, header, kept, points, delimiter, {}, unless_counting(names))
    return None


def _extent(source: object, rows: list[Row]) -> tuple[int, int]:
    """The first row of data, and the usual number of cells."""
    top = rows[:TITLE_ROWS]
    numeric = [i for i, row in enumerate(top) if holds_points(row.cells)]
    if not numeric or 2 * len(numeric) < len(top) - numeric[0]:
        raise NotShapesError(
            f"{source}: found no coordinates: no columns named like x, y or x1, y1, "
            "and no rows of numbers"
        )
    width = Counter(filled_width(rows[i].cells) for i in numeric).most_common(1)[0][0]
    start = next(
        i
        for i in numeric
        if filled_width(rows[i].cells) == width or is_all_numbers(rows[i].cells[1:])
    )
    counted = [str(number) for number in range(width)]
    if len(rows) > start + 1 and rows[start].cells in (["", *counted[:-1]], width > 3 and counted):
        return start + 1, width  # pandas numbers its columns
    below = [cell for row in top[start + 1 :] for cell in row.cells]
    if rows[start].cells == counted and below and all("." in cell for cell in below):
        notice(source, f"line {rows[start].line} was taken for the columns' numbers, not a point")
        return start + 1, width
    while start and _is_mistyped(rows[start - 1].cells, width):
        start -= 1
    return start, width


def _is_mistyped(cells: list[str], width: int) -> bool:
    """A row of data with an error in it, which must not pass for a title."""
    others = [cell for cell in cells[:width] if not is_number(cell)]
    if filled_width(cells) != width or 2 * len(others) > width + 1 or cells[0] == "#":
        return False
    return len(others) < width - 1 or any(re.search(r"[\d#]|^inf$", cell) for cell in others)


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


def _may_name(rows: list[Row], columns: list[int]) -> bool:
    """Whether the first of these columns is whole numbers: in runs, or unlike the others."""
    full = [row.cells for row in rows if len(row.cells) > columns[-1]]
    first = [cells[columns[0]] for cells in full]
    if len(full) < 3 or not all(re.fullmatch(r"\d+(?:\.0*)?(?:e\+0\d)?", cell) for cell in first):
        return False
    if not all(float(cell).is_integer() for cell in first):
        return False
    runs = [len(list(run)) for _, run in groupby(first)]
    fractions = (re.search(r"[.,]\d*[1-9]", cells[c]) for cells in full for c in columns[1:])
    return (
        min(runs) > 1 or any(fractions) or all(float(a) + 1 == float(b) for a, b in pairwise(first))
    )


def _numbered_run(header: list[str], columns: list[int]) -> list[int]:
    """Of a wide table's columns, those headed V1, V2, ..., without numeric metadata beside them."""
    names = [simplified(header[column]) for column in columns]
    runs: list[list[int]] = [[]]
    for start, name in enumerate(names):
        if (first := re.fullmatch(r"(\D+)1", name)) and _AUTOMATIC_HEADER.fullmatch(name):
            end = start
            while end < len(names) and names[end] == f"{first[1]}{end - start + 1}":
                end += 1
            runs.append(columns[start:end])
    longest = max(runs, key=len)
    return longest if len(longest) >= 6 and 2 * len(longest) > len(columns) else []


def _positions(
    source: object, header: list[str], body: list[Row], columns: list[int], options: Options
) -> list[list[int]]:
    line = body[0].line
    columns = _numbered_run(header, columns) or columns
    named = [header[column] for column in columns[1:] if header[column]]
    automatic = all(_AUTOMATIC_HEADER.fullmatch(simplified(name)) for name in named)
    if len(columns) < 2 or not (automatic or options.layout or (options.dim and len(columns) > 5)):
        raise NotShapesError(
            f"{source}: no columns are named like x, y or x1, y1. To take the numbers in order, "
            "give dim (--dim) for a specimen per row, or layout='single' (--layout) for a point "
            "per row, or name the columns with coordinates (--coordinates)"
        )
    if options.layout == "wide" or (len(columns) > 4 and not options.layout):
        numbered = columns[0] == 0 and options.dim and len(columns) % options.dim == 1
        return in_turn(source, columns[1:] if numbered else columns, line, options)

    row_names = any(header) and not header[columns[0]]
    counter = len(columns) > 2 and _counts_points(body, columns[0])
    if len(columns) == 3 and counter and not (row_names or options.dim):
        raise refusal(source, f"the first numbers may count the points, so {ASK_FOR_DIM}", line)
    identifier = len(columns) == 3 and not (counter or row_names) and _may_name(body, columns)
    if identifier and not (options.dim or options.layout == "single"):
        raise refusal(
            source,
            "the first column holds whole numbers, and may name the shapes or points, so "
            f"{ASK_FOR_DIM}, or the columns from 0 with coordinates (--coordinates)",
            line,
        )
    dim = options.dim if options.layout or counter or identifier else None
    dim = dim or len(columns) - (row_names or counter)
    if dim not in (2, 3) or dim > len(columns):
        raise refusal(
            source,
            f"rows of {len(columns)} numbers have no header; give layout='wide', 'long' or "
            "'single' (--layout) and dim (--dim), or coordinates (--coordinates)",
            line,
        )
    first = columns[-dim]
    if counter and first > columns[0]:
        header[columns[0]] = "point"
    elif first > 1 and not header[first - 1] and _counts_points(body, first - 1):
        header[first - 1] = "point"
    return [columns[-dim:]]
