"""Shapes from tables: wide (a row per specimen), long (a row per point) or a single specimen."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shapemetric.io.missing_codes import REAL_9999, USUAL_CODE, blank_coded, blank_usual_code
from shapemetric.io.numerals import is_number
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, notice, refusal
from shapemetric.io.tables.cells import WIDE_LAYOUTS, Table, is_total
from shapemetric.io.tables.chosen import chosen_table
from shapemetric.io.tables.headers import is_header, unless_counting
from shapemetric.io.tables.long import parse_long_table
from shapemetric.io.tables.named import named_table
from shapemetric.io.tables.positions import unnamed_table
from shapemetric.io.tables.specimens import (
    NAMES,
    PERHAPS_NAMES,
    Specimens,
    collect_specimens,
    columns_like,
    given_name_columns,
    is_unique,
    join_cells,
    replaced_by_names,
)
from shapemetric.io.tables.splitting import Row, sheets, split_rows
from shapemetric.io.tables.transposed import (
    in_file_order,
    parse_array,
    refuse_array,
    transpose,
    without_remarks,
)
from shapemetric.shapes.traced import look_traced
from shapemetric.support.arrays import FloatArray
from shapemetric.support.wording import listing, simplified

#: What R, readr and pandas call a first column that was saved without a header.
_ROW_NAMES = ("", "X", "...1", "Unnamed: 0")


def find_table(source: object, rows: list[Row], delimiter: str, options: Options) -> Table:
    if options.coordinate_columns:
        return chosen_table(source, rows, delimiter, options)
    if not options.layout and (turned := transpose(rows)):
        turned = without_remarks(source, turned)
        source = f"{source}, whose columns were read as lines"
        if table := named_table(source, turned, delimiter, options):
            return in_file_order(table)
    table = named_table(source, rows, delimiter, options)
    return table or unnamed_table(source, rows, delimiter, options)


def has_own_header(start: str) -> bool:
    """Whether the text begins as our tables do. No name below then makes it another format."""
    return start[:5] in ("name,", "name\t") and is_header(start.splitlines()[0].split(start[4]))


def delimited_table(path: Path, text: str, options: Options) -> Table:
    delimiter = options.delimiter or (text[4] if has_own_header(text[:100_000]) else None)
    return find_table(path, *split_rows(path, text, delimiter), options)


def workbook_table(path: Path, options: Options) -> Table:
    tables, complaints = {}, []
    for title, rows in sheets(path, options.sheet).items():
        try:
            tables[title] = find_table(f"{path}, sheet '{title}'", rows, "\t", options)
        except NotShapesError as complaint:
            complaints.append(complaint)
    if not tables:
        raise complaints[0]
    if len(tables) > 1:
        message = f"sheets {listing([*tables])} all hold coordinates; choose with sheet (--sheet)"
        raise refusal(path, message)
    return tables.popitem()[1]


def parse_table(table: Table, stem: str, options: Options) -> Specimens:
    wide = len(table.points) > 1
    if options.layout and wide != (options.layout in WIDE_LAYOUTS):
        message = (
            f"has columns for {len(table.points)} points per row, so it is not {options.layout}"
        )
        raise refusal(table.source, message)
    table, coordinates = without_total(table, table.coordinates(options))
    blank_coded(coordinates, options.missing)
    if not wide:
        return parse_long_table(table, coordinates[:, 0], stem, options)

    if options.missing is None and not any(REAL_9999 in row.cells for row in table.rows):
        blank_usual_code(table.source, coordinates, USUAL_CODE)
    if options.layout == "array":
        return parse_array(table, coordinates, options)
    if not options.layout:
        refuse_array(table, coordinates)
    naming = given_name_columns(table, options) or _wide_name_column(table)
    names = join_cells(table, naming) if naming else None
    if names is None and len(coordinates) == 1:
        names = [stem]
    columns = [c for c in table.other_columns if c not in replaced_by_names(table, naming, options)]
    members, rows = list(coordinates), range(len(coordinates))
    # Resampled outlines make a wide table too.
    kind = None if not table.point_names and look_traced(members) else "landmarks"
    return collect_specimens(table, members, names, rows, columns, kind, options, table.point_names)


def without_total(table: Table, coordinates: FloatArray) -> tuple[Table, FloatArray]:
    """A closing row called "Total" is a specimen only if it is not the sum of those above."""
    last = range(max(1, len(table.rows) - 3), len(table.rows))
    row = next((i for i in last if is_total(table.rows[i].cells[0])), None)
    if row is None or table.originals:
        return table, coordinates
    line, (name, *_) = table.rows[row]
    if table.text(0).count(name) > 1 or "NA" in table.rows[row].cells[1:]:
        return table, coordinates
    given = ~np.isnan(coordinates[row])
    sums = np.nansum(coordinates[:row], axis=0)
    is_sum = (
        np.isclose(coordinates[row], sums, rtol=0.005)[given].mean() > 0.8 if given.any() else 0
    )
    if len(table.points) > 1 and given.mean() > 0.5 and not (is_sum and row > 1):
        notice(table.source, f"'{name}' on line {line} is no sum, so it was read as a specimen")
        return table, coordinates
    notice(table.source, f"skipped 1 row outside the data, line {line}, '{name}'")
    rows = table.rows[:row] + table.rows[row + 1 :]
    return replace(table, rows=rows), np.delete(coordinates, row, axis=0)


def _wide_name_column(table: Table) -> list[int]:
    """The column that names the specimens, if any: the likeliest one whose cells all differ."""
    sure = [column for pattern in NAMES for column in columns_like(table, pattern)]
    if sure and table.header[sure[0]] == "name":
        return sure[:1]
    leading = [
        column
        for column in table.other_columns
        if column < table.points[0][0]
        and (column == table.other_columns[0] or not table.header[column])
        and (not table.header[column] or len(table.rows) > 1)
        and simplified(table.header[column]) not in ("label", "labels", "lengthunit")
        and any(cell and not is_number(cell) for cell in table.text(column))
    ]
    likely = sure + columns_like(table, PERHAPS_NAMES) + leading
    row_names = [c for c in table.other_columns[:1] if c == 0 and table.header[c] in _ROW_NAMES]
    unique = [column for column in likely if is_unique(table, column)]
    counting = not row_names or unless_counting(table.text(0)) is None
    # Row names that are not just 1, 2, 3 were given on purpose.
    first = [] if counting or set(unique) & set(sure) else row_names
    return (first + unique + sure + row_names)[:1]
