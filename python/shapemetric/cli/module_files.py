"""Tables that give each landmark's module."""

import re
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from shapemetric.cli.landmark_files import first_number, number_or_name, read_rows
from shapemetric.io.numerals import is_number
from shapemetric.io.problems import refusal
from shapemetric.io.tables.splitting import Row
from shapemetric.shapes import Shapes
from shapemetric.shapes.point_names import landmark_indices
from shapemetric.support.wording import listing, simplified

# How the header of a column of modules starts.
_TITLE = re.compile("module|part")


def read_modules(path: Path, shapes: Shapes, encoding: str | None = None) -> list[str]:
    """Each landmark's module. Titles and a header above the table are passed over."""
    rows = [row for row in read_rows(path, encoding) if any(row.cells)]
    if not (filled := [[*filter(None, row.cells)] for row in rows]):
        raise refusal(path, "names no modules")
    if len(filled[-1]) > 3 and len(rows) <= 3:  # The modules stand side by side.
        return filled[-1]
    if Counter(map(len, filled)).most_common(1)[0][0] > 1:
        return _modules_by_landmark(path, rows, shapes)
    values = [" ".join(cells) for cells in filled]
    if len(set(values)) == len(values):
        raise refusal(path, "has one column, in which no two landmarks share a module")
    # No module has one member, unless the table would be too short without it.
    first = next(i for i, value in enumerate(values) if values.count(value) > 1)
    spare = len(values) - len(shapes[0]) if shapes.kind in ("landmarks", None) else first
    return values[max(0, min(first, spare)) :]


def _find_columns(path: Path, table: list[list[str]], names: list[str]) -> tuple[int, int]:
    """Those of the landmarks and of their modules. R may put its row names before both."""
    columns = list(zip_longest(*table, fillvalue=""))
    known = [{cell for cell in column if _is_number_or_name(cell, names)} for column in columns]
    key = max(reversed(range(len(columns))), key=lambda k: len(known[k]))
    if not known[key]:
        raise refusal(path, "has no column of landmarks' numbers or names")
    first = next(i for i, cell in enumerate(columns[key]) if cell in known[key])
    others = {k: column for k, column in enumerate(columns) if k != key and any(column[first:])}
    titled = [k for k, one in others.items() if first and _TITLE.match(simplified(one[first - 1]))]
    repeating = [k for k, one in others.items() if len(set(one[first:])) < len(one[first:])]
    for candidates in titled, repeating, list(others):
        if len(candidates) == 1:
            return key, candidates[0]
    raise refusal(path, "does not say which column holds the modules: head it 'module'")


def _is_number_or_name(cell: str, names: list[str]) -> bool:
    return bool(cell) and (is_number(cell) or simplified(cell) in names)


def _modules_by_landmark(path: Path, rows: list[Row], shapes: Shapes) -> list[str]:
    names = [*map(simplified, shapes.point_names or [])]
    at, of = _find_columns(path, [row.cells for row in rows], names)
    listed = [
        row._replace(cells=[row.cells[at], row.cells[of]])
        for row in rows
        if len(row.cells) > max(at, of)
        and row.cells[of]
        and _is_number_or_name(row.cells[at], names)
    ]
    keys = [number_or_name(row.cells[0]) for row in listed]
    first = first_number(path, keys)
    count = len(shapes[0]) if shapes.kind in ("landmarks", None) else len(listed)
    modules: dict[int, str] = {}
    for key, (line, (landmark, module)) in zip(keys, listed, strict=True):
        where = f"{path}, line {line}"
        index = landmark_indices([key], shapes.point_names, count, where, first=first).item()
        if modules.setdefault(index, module) != module:
            raise refusal(path, f"gives landmark {landmark} a second module", line)
    if absent := [index + first for index in range(count) if index not in modules]:
        raise refusal(path, f"gives no module for landmark {listing(absent)}")
    return [modules[index] for index in range(count)]
