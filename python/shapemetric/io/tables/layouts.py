"""Shapes from tables: wide (a row a specimen), long (a row a point) or one specimen a file."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from shapemetric.io.columns import find_column, natural_key, unique_headers
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, notice, refusal
from shapemetric.io.tables.cells import Table, named_table
from shapemetric.io.tables.exporting import SHAPE_INDEX
from shapemetric.io.tables.positions import unnamed_table
from shapemetric.io.tables.rows import Row, sheets, split_rows
from shapemetric.io.text import blank_coded, is_number
from shapemetric.shapes import KINDS, Shapes
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.wording import listing, simplified

_NUMBER = r"(?:id|name|no|nr|num|number|index|code)?"
#: Headers of the column that names the specimen, best first.
_NAMES = (
    re.compile(r"name|specimen" + _NUMBER),
    re.compile(r"id|identifier|sampleid|samplename|catalog(?:ue)?number"),
)
#: Headers that may as well name a group of specimens, or something else.
_PERHAPS_NAMES = re.compile(
    r"(?:sample|spec|individual|indiv|ind|subject|file|image|img|photo|shape|object|cell|outline"
    r"|contour|curve|roi)" + _NUMBER
)
_LANDMARK = re.compile(r"(?:landmark|lm|lmk)(?:label)?" + _NUMBER)
_POINT = re.compile(r"(?:point|pt|coord|vertex|node)" + _NUMBER + "|index|order|idx")
_MORPHOJ_MISSING = 9999
_FEWEST_POINTS = 3


def find_table(source: object, rows: list[Row], delimiter: str, options: Options) -> Table:
    table = named_table(source, rows, delimiter, options)
    return table or unnamed_table(source, rows, delimiter, options)


def read_delimited(path: Path, text: str, options: Options) -> Shapes:
    rows, delimiter = split_rows(path, text)
    return table_shapes(find_table(path, rows, delimiter, options), path.stem, options)


def read_workbook(path: Path, options: Options) -> Shapes:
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
    return table_shapes(tables.popitem()[1], path.stem, options)


def table_shapes(table: Table, stem: str, options: Options) -> Shapes:
    wide = len(table.points) > 1
    if options.layout and wide != (options.layout == "wide"):
        message = f"has columns for {len(table.points)} points a row, so it is not {options.layout}"
        raise refusal(table.source, message)
    coordinates = table.coordinates(options)
    blank_coded(coordinates, options.missing)
    if not wide:
        return _long(table, coordinates[:, 0], stem, options)

    if options.missing is None and (count := blank_coded(coordinates, _MORPHOJ_MISSING)):
        notice(
            table.source,
            f"{count} points written as {_MORPHOJ_MISSING} were read as missing; "
            "missing=False (--missing none) keeps them",
        )
    naming = _chosen_columns(table, options) or _wide_name_column(table)
    names = _joined(table, naming) if naming else None
    if names is None and len(coordinates) == 1:
        names = [stem]
    columns = [c for c in table.other_columns if c not in _only_naming(table, naming, options)]
    rows = range(len(coordinates))
    return _described(table, list(coordinates), names, rows, columns, "landmarks", options)


def _described(
    table: Table,
    members: list[FloatArray],
    names: list[str] | None,
    rows: Sequence[int],
    columns: list[int],
    kind: str | None,
    options: Options,
) -> Shapes:
    """Add what ``columns`` say of each shape in its row of the table."""
    metadata, labels = {}, None
    keys = unique_headers(table.header)
    for column in columns:
        header = simplified(table.header[column])
        is_label = labels is None and header in ("label", "labels")
        asked_for = options.labels is not None and header == simplified(options.labels)
        everything = table.values(column, keep_text=is_label or asked_for)
        values = [everything[row] for row in rows]
        if header == "kind" and values[0] in KINDS[:3] and values.count(values[0]) == len(values):
            kind = str(values[0])
        elif is_label:
            labels = values
        else:
            metadata[keys[column]] = values
    return Shapes(members, names=names, labels=labels, metadata=metadata, kind=kind)


def _matching(table: Table, pattern: re.Pattern[str]) -> list[int]:
    columns = [c for c in table.other_columns if table.header[c] != SHAPE_INDEX]
    return [c for c in columns if pattern.fullmatch(simplified(table.header[c]))]


def _chosen_columns(table: Table, options: Options) -> list[int]:
    return [find_column(table.source, table.header, name) for name in options.name_columns]


def _only_naming(table: Table, naming: list[int], options: Options) -> list[int]:
    """The column that the names replace, unless it is wanted for the labels too."""
    headers = [simplified(table.header[column]) for column in naming]
    wanted = options.labels is not None and simplified(options.labels) in headers
    return naming if len(naming) == 1 and not wanted else []


def _joined(table: Table, columns: list[int]) -> list[str]:
    return ["_".join(parts) for parts in zip(*map(table.text, columns), strict=True)]


def _is_unique(table: Table, column: int) -> bool:
    return len(set(table.text(column))) == len(table.rows)


def _wide_name_column(table: Table) -> list[int]:
    sure = [column for pattern in _NAMES for column in _matching(table, pattern)]
    if sure and table.header[sure[0]] == "name":
        return sure[:1]
    leading = [
        column
        for column in table.other_columns[:1]
        if column < table.points[0][0]
        and (not table.header[column] or len(table.rows) > 1)
        and simplified(table.header[column]) not in ("label", "labels")
        and not all(map(is_number, table.text(column)))
    ]
    likely = sure + _matching(table, _PERHAPS_NAMES) + leading
    return ([column for column in likely if _is_unique(table, column)] + sure)[:1]


def _long(table: Table, points: FloatArray, stem: str, options: Options) -> Shapes:
    numbering = (_matching(table, _LANDMARK) + _matching(table, _POINT))[:1]
    naming = [] if options.layout == "single" else _chosen_columns(table, options)
    if not naming and options.layout != "single":
        naming = _long_name_column(table, numbering)
    if options.layout == "long" and not naming:
        raise refusal(
            table.source, "say which column names the specimen: name_column (--name-column)"
        )

    names = _joined(table, naming) if naming else [stem] * len(points)
    indexing = [c for c in table.other_columns if table.header[c] == SHAPE_INDEX]
    keys = table.text(indexing[0]) if indexing else names
    specimens: dict[str, list[int]] = {}
    current = ""
    for row, key in enumerate(keys):
        current = key or current  # merged cells name only a specimen's first row
        specimens.setdefault(current, []).append(row)
    groups = list(specimens.values())
    if naming and not (numbering or indexing or options.name_columns):
        _refuse_merged(table, naming[0], groups)

    header = simplified(table.header[numbering[0]]) if numbering else ""
    even = len({len(rows) for rows in groups}) == 1
    landmarks = bool(_LANDMARK.fullmatch(header)) or (header.startswith("coord") and even)
    if numbering:
        members = _in_order(table, points, groups, numbering[0], names, landmarks)
    else:
        members = [points[rows] for rows in groups]

    taken = numbering + indexing + _only_naming(table, naming, options)
    columns = [c for c in table.other_columns if c not in taken and _describes(table, c, groups)]
    firsts = [rows[0] for rows in groups]
    kind = "landmarks" if landmarks else None
    return _described(table, members, [names[r] for r in firsts], firsts, columns, kind, options)


def _refuse_merged(table: Table, naming: int, groups: list[list[int]]) -> None:
    """Without point numbers, nothing else shows that two shapes share a name."""
    name = table.header[naming]
    for column in table.other_columns:
        cells = table.text(column)
        if column == naming:  # a specimen's rows are consecutive where row - place is constant
            marks = [[str(row - place) for place, row in enumerate(rows)] for rows in groups]
            doubt = "comes back after other specimens; give each shape its own name"
        else:
            marks = [[cells[row] for row in rows if cells[row]] for rows in groups]
            other = table.header[column]
            doubt = f"has several values of '{other}'; list both in name_column (--name-column)"
        runs = [[len(list(run)) for _, run in groupby(own)] for own in marks]
        split = [i for i, lengths in enumerate(runs) if len(lengths) > 1]
        if split and min(min(runs[i]) for i in split) >= _FEWEST_POINTS:
            first = groups[split[0]][0]
            raise refusal(
                table.source,
                f"'{table.text(naming)[first]}' in column '{name}' {doubt}, "
                f"or give name_column='{name}' if those rows are one shape",
                table.rows[first].line,
            )


def _describes(table: Table, column: int, groups: list[list[int]]) -> bool:
    """Whether a column has one value a specimen, and not one a point."""
    cells = table.text(column)
    return all(cells[row] in (cells[rows[0]], "") for rows in groups for row in rows)


def _long_name_column(table: Table, numbering: list[int]) -> list[int]:
    """The column that says whose point a row is. Empty if the file is one specimen."""
    repeating = [c for c in table.other_columns if c not in numbering and not _is_unique(table, c)]
    named = [c for pattern in (*_NAMES, _PERHAPS_NAMES) for c in _matching(table, pattern)]
    named = [column for column in named if column in repeating]
    varying = [column for column in repeating if len(set(table.text(column))) > 1]
    if numbering:
        numbers = table.text(numbering[0])
        if len(set(numbers)) == len(numbers) and not named:
            return []
        fitting = [
            column
            for column in named or varying
            if len(set(zip(table.text(column), numbers, strict=True))) == len(numbers)
        ]
        if named or len(fitting) == 1:
            return (fitting + named)[:1]
    elif named:
        return ([column for column in named if column in varying] + named)[:1]
    varying = [column for column in varying if _comes_in_runs(table.text(column))]
    if varying:
        raise refusal(
            table.source,
            f"one of the columns {listing([table.header[c] for c in varying])} may name the "
            "specimens; say which with name_column (--name-column), or give layout='single' "
            "(--layout) if the file is one specimen",
        )
    return []


def _comes_in_runs(cells: list[str]) -> bool:
    return 2 * len(set(cells)) <= len(cells)


def _places(cells: list[str]) -> IntArray:
    """Each point's place: by number if all have one, as 7 or LM7 do, else as first seen."""
    distinct = list(dict.fromkeys(cells))
    if all(re.fullmatch(r"-?\d+(?:\.\d*)?", cell) for cell in distinct):
        values = np.array([float(cell) for cell in cells])
        return np.unique(values, return_inverse=True)[1].astype(np.int64)
    if len({re.sub(r"\d+", "#", cell.casefold()) for cell in distinct}) == 1:
        distinct.sort(key=natural_key)
    place = {cell: i for i, cell in enumerate(distinct)}
    return np.array([place[cell] for cell in cells], dtype=np.int64)


def _in_order(
    table: Table,
    points: FloatArray,
    groups: list[list[int]],
    column: int,
    names: list[str],
    landmarks: bool,
) -> list[FloatArray]:
    """Each specimen's points by their number. One that others have and it lacks is missing."""
    cells = table.text(column)
    if "" in cells:
        line = table.rows[cells.index("")].line
        raise refusal(table.source, f"column '{table.header[column]}' is empty", line)
    folded = [cell.casefold() for cell in cells]
    # 'Nose' is 'nose', unless one specimen has both.
    distinct = folded == cells or all(len({folded[r] for r in g}) == len(g) for g in groups)
    places = _places(folded if distinct else cells)
    total = int(places.max()) + 1
    sizes = [total if landmarks else int(places[rows].max()) + 1 for rows in groups]
    # Numbers that run on through the file, or differ between specimens, only give the order.
    shared = sum(sizes) <= 3 * len(points) and total < len(points)
    members = []
    for rows, size in zip(groups, sizes, strict=True):
        own = places[rows]
        if len(set(own.tolist())) < len(rows):
            order = np.argsort(own, kind="stable")
            again = rows[order[1:][np.diff(own[order]) == 0].min()]
            raise refusal(
                table.source,
                f"point '{cells[again]}' of '{names[rows[0]]}' is repeated; if other columns tell "
                "the specimens apart, list them in name_column (--name-column)",
                table.rows[again].line,
            )
        if shared:
            members.append(np.full((size, points.shape[1]), np.nan))
            members[-1][own] = points[rows]
        else:
            members.append(points[rows][np.argsort(own)])
    return members
