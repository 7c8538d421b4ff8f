"""Tables whose coordinate columns the caller names."""

from itertools import islice

from shapemetric.io.numerals import is_number
from shapemetric.io.options import Options
from shapemetric.io.problems import ReadError, refusal
from shapemetric.io.records import find_place
from shapemetric.io.tables import headers
from shapemetric.io.tables.cells import (
    TITLE_ROWS,
    Table,
    complete_header,
    data_rows,
    first_gap,
    holds_points,
    in_turn,
    is_all_numbers,
)
from shapemetric.io.tables.named import is_axes_row, names_above, with_likelihoods_named
from shapemetric.io.tables.splitting import Row


def _columns(source: object, header: list[str], options: Options) -> list[int]:
    columns: list[int] = []
    for wanted in options.coordinate_columns:
        is_range = isinstance(wanted, str) and ":" in wanted and wanted not in header
        ends = str(wanted).split(":", 1) if is_range else [wanted]
        first, *_, last = [find_place(source, header, end) for end in (*ends, ends[-1])]
        columns += [c for c in range(first, last + 1) if not is_range or header[c] != "likelihood"]
    if len(columns) < 2 or len(set(columns)) < len(columns):
        raise refusal(source, "coordinates must be two or more different columns")
    return columns


def chosen_points(source: object, header: list[str], line: int, options: Options) -> headers.Points:
    columns = _columns(source, header, options)
    if len(columns) <= 3:
        return headers.Points([columns])
    titles = [header[column] for column in columns]
    if headers.is_header(titles) and not headers.running_columns(source, titles, line):
        points, names = headers.point_columns(source, titles, line)
        if sum(map(len, points)) == len(columns):
            return headers.Points([[columns[c] for c in point] for point in points], names)
    return headers.Points(in_turn(source, columns, line, options))


def chosen_table(source: object, rows: list[Row], delimiter: str, options: Options) -> Table:
    """The table that starts at the first row with numbers in the columns of ``coordinates``."""
    complaints = []
    for start, row in enumerate(rows[:TITLE_ROWS]):
        for top, header in _possible_headers(rows, start):
            try:
                columns = _columns(source, header, options)
            except ReadError as error:
                complaints += [error] if any(header) else []
                continue
            cells = [row.cells[column] for column in columns if column < len(row.cells)]
            if len(cells) == len(columns) and is_all_numbers(cells) and any(map(is_number, cells)):
                points, names = chosen_points(source, header, row.line, options)
                if top > 0 and len(points) > 1 and not names:
                    names = names_above(rows[top - 1], points)
                header = with_likelihoods_named(header, points, names)
                if not any(header) and min(columns) > 0:
                    header[0] = "name"
                body = rows[top + 1 if top >= 0 else start :]
                kept = data_rows(source, header, [r for r in body if r.cells != header], points)
                gap = first_gap(body, kept)
                return Table(source, header, kept, points, delimiter, {}, names, gap)
    message = "has no row of numbers in the columns that coordinates names"
    raise next(iter(complaints), refusal(source, message))


def _possible_headers(rows: list[Row], start: int) -> list[tuple[int, list[str]]]:
    """Each row that may be the header of the data at ``start``, by its place; -1 for none.

    That is the nearest that names axes, since rows without points may follow it, and the two rows
    above, of which the nearer may give units.
    """
    body, tops = rows[start : start + TITLE_ROWS], [*reversed(range(max(0, start - 2), start))]
    width = len(body[0].cells)
    above = (top for top in reversed(range(start)) if len(rows[top].cells) >= width - 1)
    if naming := [*islice((top for top in above if is_axes_row(rows[top].cells)), 1)]:
        tops = naming + [top for top in tops if not holds_points(rows[top].cells)]
    found = [(top, complete_header(rows[top].cells, body)) for top in tops]
    found = [(top, header) for top, header in found if len(header) >= width]
    return found if naming and found else [*found, (-1, [""] * width)]
