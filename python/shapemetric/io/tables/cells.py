"""A table in rows of cells: its header, its rows of data and its coordinate columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from shapemetric.io.numerals import decimal_marks_of, is_number, parse_numbers
from shapemetric.io.options import Options
from shapemetric.io.problems import notice, refusal
from shapemetric.io.records import parse_column
from shapemetric.io.tables.splitting import Row
from shapemetric.io.tables.spreadsheet import unprotect
from shapemetric.shapes.gaps import is_missing_number
from shapemetric.support.arrays import FloatArray
from shapemetric.support.wording import counted, excerpt, simplified

TITLE_ROWS = 200
#: The layouts with several points in a row.
WIDE_LAYOUTS = ("wide", "array")
ASK_FOR_DIM = "the file does not say whether points are 2D or 3D; give dim=2 or dim=3 (--dim)"


@dataclass
class Table:
    """Rows as wide as the header, and the columns of each point in a row."""

    source: object
    header: list[str]
    rows: list[Row]
    points: list[list[int]]
    delimiter: str
    #: A DataFrame's own values, by column, which need no guess at their type.
    originals: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    point_names: list[str] | None = None
    #: The first row between rows of data that is none itself, such as a second header.
    interruption: Row | None = None
    _texts: dict[int, list[str]] = field(default_factory=dict, init=False)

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
        if column not in self._texts:
            cells = [row.cells[column] for row in self.rows]
            protected = not self.originals and "'" in "".join(cells)
            self._texts[column] = [*map(unprotect, cells)] if protected else cells
        return self._texts[column]

    def values(self, column: int, *, keep_text: bool) -> Sequence[Any]:
        if self.originals:
            return self.originals[column]
        if keep_text:
            return self.text(column)
        # MorphoJ's classifiers are text even when they are all digits.
        first = simplified(self.header[self.points[0][0]])
        return parse_column(self.text(column), integers=first not in ("rawcoord1", "proccoord1"))

    def coordinates(self, options: Options) -> FloatArray:
        """An array (rows, landmarks, dim)."""
        columns = [column for point in self.points for column in point]
        cells = [row.cells[column] for row in self.rows for column in columns]

        def line_of(i: int) -> int:
            return self.rows[i // len(columns)].line

        marks = options.decimal or decimal_marks_of(self.source, cells, line_of, self.delimiter)
        values = parse_numbers(self.source, cells, line_of, marks)
        points = values.reshape(len(self.rows), len(self.points), -1)
        filled = ~np.isnan(points).all(axis=(0, 1))
        # An empty z column comes from a template for 3D that was filled in with 2D points.
        return points[:, :, :2] if filled.tolist() == [True, True, False] else points


def holds_points(cells: list[str]) -> bool:
    filled = cells[: filled_width(cells)]
    return len(filled) >= 2 and is_all_numbers(filled[-2:]) and not cells[0].startswith("# ")


def is_all_numbers(cells: list[str]) -> bool:
    return all(is_number(cell) or is_missing_number(cell) for cell in cells)


def refuse_numbers_above(source: object, titles: list[Row], most: int, options: Options) -> None:
    """Refuse more than ``most`` rows of numbers above a table, which suggest another format."""
    numeric = [
        row
        for row in titles
        if sum(map(is_number, row.cells[-3:])) > 1 and not row.cells[0].startswith("#")
    ]
    if len(numeric) > most and not options.layout:
        raise refusal(
            source,
            f"{len(numeric)} rows of numbers do not fit the table that follows them, so the "
            "format is not known; to read that table alone, give layout (--layout)",
            numeric[0].line,
        )


def first_gap(rows: list[Row], kept: list[Row]) -> Row | None:
    """The first row that was left out although at least three kept rows lie on each side."""
    lines = {row.line for row in kept}
    first, last = kept[min(2, len(kept) - 1)].line, kept[-min(3, len(kept))].line
    return next((row for row in rows if first < row.line < last and row.line not in lines), None)


def filled_width(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def complete_header(header: list[str], body: list[Row]) -> list[str]:
    """Add a first, empty title if the rows are one cell longer: R gives its row names none."""
    longer = sum(filled_width(row.cells) == len(header) + 1 for row in body)
    header = [unprotect(name) for name in header]
    return ["", *header] if 2 * longer > len(body) else header


def in_turn(source: object, columns: list[int], line: int, options: Options) -> list[list[int]]:
    """Group columns that run x1, y1, [z1,] x2, ... into points."""
    if options.dim is None:
        raise refusal(source, f"if each row is a specimen's coordinates, {ASK_FOR_DIM}", line)
    if len(columns) % options.dim:
        raise refusal(
            source, f"{len(columns)} values per row are not points in {options.dim}D", line
        )
    return [columns[i : i + options.dim] for i in range(0, len(columns), options.dim)]


def data_rows(
    source: object, header: list[str], rows: list[Row], points: list[list[int]]
) -> list[Row]:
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
            if filled_width(row.cells) > width or any(min(p) < count <= max(p) for p in points):
                message = f"has {count} cells where {width} are expected"
                hint = "; is the delimiter also used inside a cell?" if count > width else ""
                raise refusal(source, message + hint, row.line)
            if count <= max(columns):
                short.append(row)
            kept.append(Row(row.line, row.padded(width)))
    if not kept:
        raise refusal(source, "has a header and no rows of coordinates")
    if skipped := [row for row in skipped if not row.cells[0].startswith("#")]:
        first = f"line {skipped[0].line}, '{excerpt(' '.join(skipped[0].cells).strip())}'"
        notice(source, f"skipped {counted(len(skipped), 'row')} outside the data, first {first}")
    if short:
        notice(source, f"{len(short)} rows end early and lack points, first line {short[0].line}")
    if bare := _bare_names(kept):
        first = f"line {bare[0].line}, '{excerpt(bare[0].cells[0])}'"
        advice = "they are read as missing points, so delete any that is a subheading"
        notice(source, f"{len(bare)} rows hold a name and nothing else, first {first}; {advice}")
    return kept


def _bare_names(rows: list[Row]) -> list[Row]:
    """Rows with only a name that no fuller row has: subheadings, or specimens without points."""
    bare = [row for row in rows if filled_width(row.cells) == 1 and not is_number(row.cells[0])]
    measured = {row.cells[0] for row in rows if filled_width(row.cells) > 1} if bare else set()
    return [row for row in bare if row.cells[0] not in measured]


def is_total(name: str) -> bool:
    return name.casefold().rstrip(":") in ("total", "totals", "sum")


def _is_remark(cells: list[str], width: int, columns: list[int], first: bool, last: bool) -> bool:
    """A comment, a footnote, a row of units under the header or a total at the foot."""
    if len(cells) == width and not (first or last or cells[0].startswith("#")):
        return False
    values = [cells[column] for column in columns if column < len(cells) and cells[column]]
    if cells[0] == "#" and len(cells) != width:
        return True
    if any(map(is_number, values)):
        return last and is_total(cells[0]) and len(cells) != width
    if first and not any(map(str.isalnum, "".join(cells))):
        return True
    if values and all(map(is_missing_number, values)):
        return False
    units = first and len(values) == len(columns) and not re.search(r"\d", "".join(values))
    if units or cells[0].startswith("#"):
        return True
    alone = sum(map(bool, cells)) == 1
    sentence = last and " " in cells[0]
    return (alone or sentence) if len(cells) < width else (alone and sentence)
