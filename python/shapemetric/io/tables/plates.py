"""Plate maps as labs keep them, turned into tables with a row per well.

Grids are as plater 1.0.5 lays them out. A table of barcodes that names each plate's layout is as
the LINCS Cell Painting data set keeps it: barcode_platemap.csv, with platemap/NAME.txt beside it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from shapemetric.io.problems import refusal
from shapemetric.io.tables.splitting import Row
from shapemetric.support.wording import folded, simplified

#: The rows of a plate, which has up to 32.
_LETTERS = [*ascii_uppercase, *(f"A{letter}" for letter in "ABCDEF")]
#: The headers under which labs keep each part of a well's address.
_ROLES = {
    "plate": r"(?:assay)?plate(?:barcode|id|name|no|nr|number)?|barcode",
    "layout": r"plate(?:map|layout)(?:name|file|id)?|layout(?:name|id)?",
    "well": r"well(?:position|id|name)?",
    "row": r"(?:well|plate)?row",
    "column": r"(?:well|plate)?col(?:umn)?",
}
_NUMBERED_PLATE = re.compile(r"plate[\s_#:-]*(\w*\d\w*)", re.IGNORECASE)
_BLANK_CORNERS = ("", "row", "rows", "well", "wells", "rowcol", "rowcolumn", "plate", "unnamed0")


class _Grid(NamedTuple):
    line: int
    #: What stands in its corner and on the line above it.
    titles: list[str]
    #: Each well's line and text.
    wells: dict[str, tuple[int, str]]


def plain_header(header: str) -> str:
    """A header as it is compared with a key's title. CellProfiler calls a well Metadata_Well."""
    return re.sub(r"^(?:image)?metadata", "", simplified(header))


def role_of(header: str) -> str | None:
    """Which part of a well's address a column holds, if any."""
    plain = plain_header(header)
    return next((role for role, headers in _ROLES.items() if re.fullmatch(headers, plain)), None)


def find_role(role: str, headers: Sequence[str]) -> int | None:
    """The column for a role. One that is called just so comes before those of other names."""
    places = [place for place, header in enumerate(headers) if role_of(header) == role]
    return min(places, key=lambda place: plain_header(headers[place]) != role, default=None)


def well_name(row: str, column: str) -> str:
    """B03 for row "B" or "2" and column "3", or "" if there is no such well."""
    if re.fullmatch(r"[0-9]{1,3}", row) and 0 < int(row) <= len(_LETTERS):
        row = _LETTERS[int(row) - 1]
    is_well = row.upper() in _LETTERS and re.fullmatch(r"[0-9]{1,3}", column)
    return f"{row.upper()}{int(column):02}" if is_well else ""


def is_well(text: str) -> bool:
    address = re.fullmatch(r"r([0-9]+)[-_]?c([0-9]+)|([a-z]+) ?([0-9]+)", folded(text))
    return bool(address and well_name(*filter(None, address.groups())))


def wells_of(columns: Mapping[str, Sequence[str]]) -> list[str] | None:
    """The wells that columns of rows and of columns give, unless there is a column of wells."""
    titles = [*columns]
    row, column, well = (find_role(role, titles) for role in ("row", "column", "well"))
    if row is None or column is None or well is not None:
        return None
    addresses = [*zip(columns[titles[row]], columns[titles[column]], strict=True)]
    wells = [well_name(*address) for address in addresses]
    fits = all(well or not any(address) for well, address in zip(wells, addresses, strict=True))
    return wells if fits else None


def with_wells(rows: list[Row]) -> list[Row]:
    """The table with a column of wells added, if it gives them by row and column."""
    start = header_with("row", rows)
    if start is None:
        return rows
    header, body = rows[start].cells, rows[start + 1 :]
    cells = [row.padded(len(header)) for row in body]
    wells = wells_of({title: [row[c] for row in cells] for c, title in enumerate(header)})
    if wells is None:
        return rows
    body = [Row(row.line, [well, *row.cells]) for row, well in zip(body, wells, strict=True)]
    return [Row(rows[start].line, ["well", *header]), *body]


def header_with(role: str, rows: list[Row]) -> int | None:
    """The first of the top rows that has a header for this role, among others."""
    tops = (i for i, row in enumerate(rows[:20]) if sum(map(bool, row.cells)) > 1)
    return next((i for i in tops if find_role(role, rows[i].cells) is not None), None)


def plate_name(text: str) -> str:
    """As it is compared: "Plate 02" is 2."""
    name = re.sub(r"^plate[\s_#:-]*(?=.)", "", folded(text))
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", name.removesuffix(".0"))


def plate_in(text: str, plates: Sequence[str]) -> str | None:
    """The one of ``plates`` that a title or a file's name mentions."""
    letters = re.sub(r"[\W_0]", "", folded(text))
    for plate in sorted(plates, key=len, reverse=True):
        if re.sub(r"[\W_0]", "", plate_name(plate)) not in letters:
            continue  # which spares a pattern for each of many plates
        name = re.sub(r"(?<![0-9])(?=[0-9])", "0*", re.escape(plate_name(plate)))
        before = (
            r"plate[\s_#:-]*" if plate_name(plate).isdecimal() or len(name) == 1 else r"(?:plate)?"
        )
        mentioned = re.search(rf"(?<![^\W_]){before}{name}(?![^\W_])", folded(text))
        if plate and (mentioned or plate_name(text) == plate_name(plate)):
            return plate
    return None


def other_plate_in(text: str, plates: Sequence[str]) -> str | None:
    """A word that is spelled like ``plates``, but with other digits."""
    forms = {re.sub(r"[0-9]+", "#", simplified(plate)) for plate in plates} - {"#"}
    words = (word for word in re.split(r"[\W_]+", text) if re.search(r"[0-9]", word))
    alike = (word for word in words if re.sub(r"[0-9]+", "#", word.casefold()) in forms)
    return (
        found[0] if (found := _NUMBERED_PLATE.search(text.replace("_", " "))) else next(alike, None)
    )


def unfold_grids(path: Path, sheets: Mapping[str, list[Row]], plates: Sequence[str]) -> list[Row]:
    """A row per well from the sheets' grids, if any. A title names a column or a plate."""
    grids = {sheet: found for sheet, rows in sheets.items() if (found := [*_grids(rows)])}
    columns: dict[str, dict[tuple[str, str], tuple[int, str]]] = {}
    for sheet, grid in ((sheet, grid) for sheet, found in grids.items() for grid in found):
        titles = [
            title for title in (*grid.titles, sheet) if simplified(title) not in _BLANK_CORNERS
        ]
        named = {
            title: plate_in(title, plates) or other_plate_in(title, plates) for title in titles
        }
        plate = next(filter(None, named.values()), "")
        others = [
            title for title in titles if not named[title] and (title != sheet or len(grids) > 1)
        ]
        column = columns.setdefault(next(iter(others), "label"), {})
        if any((plate, well) in column for well in grid.wells):
            message = (
                "has a second grid for the same wells; give each a title: its plate or content"
            )
            raise refusal(path, message, grid.line)
        column |= {(plate, well): cell for well, cell in grid.wells.items()}

    lines = {
        key: line for column in columns.values() for key, (line, text) in column.items() if text
    }
    has_plates = any(plate for plate, _ in lines)
    body = []
    for (plate, well), line in lines.items():
        # A grid that names no plate holds for each of those that the others name.
        cells = [(c.get((plate, well)) or c.get(("", well), (0, "")))[1] for c in columns.values()]
        if plate or not has_plates:
            body.append(Row(line, [*[plate] * has_plates, well, *cells]))
    return [Row(0, [*["plate"] * has_plates, "well", *columns]), *body] if body else []


def _grids(rows: list[Row]) -> Iterator[_Grid]:
    """A grid has counted columns above it, and a run of letters down its left side."""
    for top, (line, header) in enumerate(rows[:-1]):
        below = rows[top + 1].cells
        sides = [c for c, cell in enumerate(below) if cell.upper() in _LETTERS]
        # R writes no cell above the letters.
        header = (
            ["", *header] if len(header) == len(below) - 1 and header[0].isdecimal() else header
        )
        end = -1
        for side in sides:
            numbers = [*takewhile(re.compile(r"[0-9]{1,3}").fullmatch, header[side + 1 :])]
            counts = len(numbers) > 1 and all(
                int(n) == int(numbers[0]) + i for i, n in enumerate(numbers)
            )
            # A row of wells may hold 1, 2, 3 too, but no such row stands above row A.
            is_wells = counts and header[side].upper() in _LETTERS
            if side <= end or not counts or (is_wells and below[side].upper() != "A"):
                continue
            end, wells = side + len(numbers), dict[str, tuple[int, str]]()
            letters = _LETTERS  # Those still to come. An empty row of wells may be left out.
            for row in rows[top + 1 : top + 1 + len(_LETTERS)]:
                if (letter := row.cell(side).upper()) not in letters:
                    break
                if letter != letters[0] and wells and row.cells[side + 1 :][:2] == numbers[:2]:
                    break  # the next grid's title, which happens to be a letter
                letters = letters[letters.index(letter) + 1 :]
                for column, number in enumerate(numbers, side + 1):
                    wells[well_name(letter, number)] = row.line, row.cell(column)
            above = [*filter(None, rows[top - 1].cells[max(side - 1, 0) : end + 1])] if top else []
            is_title = len(above) == 1 and above[0].upper() not in _LETTERS
            yield _Grid(line, [header[side], *above * is_title], wells)
