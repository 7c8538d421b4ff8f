"""Tables with a row per point, of one specimen or of many."""

import re
from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np

from shapemetric.io.numerals import is_number
from shapemetric.io.options import Options
from shapemetric.io.problems import notice, refusal
from shapemetric.io.tables.cells import Table
from shapemetric.io.tables.exporting import SHAPE_INDEX
from shapemetric.io.tables.headers import unless_counting
from shapemetric.io.tables.specimens import (
    NAMES,
    NUMBER,
    PERHAPS_NAMES,
    Specimens,
    collect_specimens,
    columns_like,
    given_name_columns,
    is_unique,
    join_cells,
    replaced_by_names,
)
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.wording import excerpt, folded, listing, natural_key, simplified

_LANDMARK = re.compile(r"(?:landmark|lm|lmk)(?:label)?" + NUMBER)
_POINT = re.compile(r"(?:point|pt|coord|vertex|node)" + NUMBER + "|index|order|idx")
#: Of those, the headers that have other meanings: a leaf's node on its shoot, a taxon's order.
_PERHAPS_POINT = re.compile(r"node" + NUMBER + "|index|order|idx")
_POINT_LABEL = re.compile(r"|name|label|id|(?:body)?part|keypoint|marker")
_FEWEST_POINTS = 3


class _Grouping(NamedTuple):
    #: The columns that name the specimens, each row's name, and each specimen's rows.
    naming: list[int]
    names: list[str]
    groups: list[list[int]]


def parse_long_table(table: Table, points: FloatArray, stem: str, options: Options) -> Specimens:
    """Group ``points``, one a row, into specimens. A table of only one is named ``stem``."""
    indexing = [c for c in table.other_columns if table.header[c] == SHAPE_INDEX]
    # The first column that proves to number the points is taken, or else none.
    candidates = columns_like(table, _LANDMARK) + columns_like(table, _POINT)
    for numbering in [*([column] for column in candidates), []]:
        naming, names, groups = _group_rows(table, numbering, indexing, stem, options)
        if not numbering or _numbers_points(table, numbering[0], groups, options):
            break
    if naming and not (numbering or indexing or options.name_columns):
        _refuse_merged(table, naming[0], groups)
    if numbering and not indexing:
        _refuse_split(table, numbering[0], names, groups)
    if len(groups) == 1 and not (numbering or options.layout):
        _refuse_blocks(table)

    header = simplified(table.header[numbering[0]]) if numbering else ""
    even = len({len(rows) for rows in groups}) == 1
    landmarks = bool(_LANDMARK.fullmatch(header)) or (header.startswith("coord") and even)
    taken = numbering + indexing + replaced_by_names(table, naming, options)
    varying = [
        c for c in table.other_columns if c not in taken and not _describes(table, c, groups)
    ]
    labelling = [] if numbering else [c for c in varying if _labels_points(table, c, groups)][:1]
    if numbering and options.landmark_order != "rows":
        members, point_names = _in_order(table, points, groups, numbering[0], names, landmarks)
    elif labelling and options.landmark_order != "rows":
        cells = table.text(labelling[0])
        point_names = [cells[row] for row in groups[0]]
        place = {name: i for i, name in enumerate(point_names)}
        members = [points[sorted(rows, key=lambda row: place[cells[row]])] for rows in groups]
    else:
        members, point_names = [points[rows] for rows in groups], None

    for column in varying:
        _note_stray_cell(table, column, groups, options)
    columns = [c for c in table.other_columns if c not in taken + varying]
    firsts = [rows[0] for rows in groups]
    kind = "landmarks" if landmarks else None
    own_names = [names[row] for row in firsts]
    return collect_specimens(table, members, own_names, firsts, columns, kind, options, point_names)


def _group_rows(
    table: Table, numbering: list[int], indexing: list[int], stem: str, options: Options
) -> _Grouping:
    naming = [] if options.layout == "single" else given_name_columns(table, options)
    if not naming and options.layout != "single":
        naming = _long_name_column(table, numbering)
    if options.layout == "long" and not naming:
        raise refusal(
            table.source, "say which column names the specimen: name_column (--name-column)"
        )
    names = join_cells(table, naming) if naming else [stem] * len(table.rows)
    specimens: dict[str, list[int]] = {}
    current = ""
    for row, key in enumerate(table.text(indexing[0]) if indexing else names):
        current = key or current  # merged cells name only a specimen's first row
        specimens.setdefault(current, []).append(row)
    return _Grouping(naming, names, list(specimens.values()))


def _refuse_blocks(table: Table) -> None:
    """Refuse text or empty lines that split what would be read as one shape."""
    advice = "so the file may hold several shapes; give layout='single' (--layout) if it is one"
    if gap := table.interruption:
        text = excerpt(" ".join(gap.cells).strip())
        raise refusal(table.source, f"'{text}' stands between the points, {advice}", gap.line)
    offsets = (row.line - place for place, row in enumerate(table.rows))
    blocks = [len(list(block)) for _, block in groupby(offsets)]
    if len(blocks) > 1 and min(blocks) >= _FEWEST_POINTS:
        line = table.rows[blocks[0]].line
        raise refusal(table.source, f"empty lines split the points into blocks, {advice}", line)


def _numbers_points(table: Table, column: int, groups: list[list[int]], options: Options) -> bool:
    """Whether a column with a header such as "order" numbers the points. Refuses if unclear."""
    if not _PERHAPS_POINT.fullmatch(simplified(table.header[column])):
        return True
    if len(groups) < len(table.rows) and _describes(table, column, groups):
        return False
    if options.landmark_order is not None:
        return options.landmark_order == "names"
    cells = table.text(column)
    if not all(re.fullmatch(r"-?\d{1,15}(?:\.\d*)?", cell) for cell in cells):
        return True
    values = np.array(cells, dtype=np.float64)
    whole = not (values % 1).any()
    if whole and len(groups) > 1 and len(set(cells)) <= max(map(len, groups)):
        return True
    for rows in groups:
        own = values[rows]
        if not ((np.diff(own) >= 0).all() or (whole and np.ptp(own) < len(own))):
            raise refusal(
                table.source,
                f"column '{table.header[column]}' does not run 1, 2, 3, ..., so it may not number "
                "the points; give landmark_order='rows' (--landmark-order) to keep the rows' "
                "order, or 'names' to sort by it",
                table.rows[rows[0]].line,
            )
    return True


def _labels_points(table: Table, column: int, groups: list[list[int]]) -> bool:
    """Whether a column holds words that tell the points apart, the same in every specimen."""
    cells = table.text(column)
    first = {cells[row] for row in groups[0]}
    if len(groups) == 1 and not _POINT_LABEL.fullmatch(simplified(table.header[column])):
        return False
    return (
        "" not in first
        and all(len(rows) == len(first) and {cells[r] for r in rows} == first for rows in groups)
        and not any(map(is_number, first))
    )


def _refuse_merged(table: Table, naming: int, groups: list[list[int]]) -> None:
    """Refuse a name whose rows fall into blocks, since those may be several shapes."""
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


def _refuse_split(table: Table, numbering: int, names: list[str], groups: list[list[int]]) -> None:
    """Refuse two spellings of a name if each has only points that the other lacks."""
    cells, seen = table.text(numbering), dict[str, list[int]]()
    for rows in groups:
        other = seen.setdefault(folded(names[rows[0]]).rstrip("."), rows)
        if other is not rows and {cells[row] for row in other}.isdisjoint(cells[r] for r in rows):
            pair = f"'{names[rows[0]]}' and '{names[other[0]]}'"
            message = f"{pair} share one specimen's points between them; spell its name in one way"
            raise refusal(table.source, message, table.rows[rows[0]].line)


def _describes(table: Table, column: int, groups: list[list[int]]) -> bool:
    """Whether a column has one value a specimen, and not one a point."""
    cells = table.text(column)
    return all(cells[row] in (cells[rows[0]], "") for rows in groups for row in rows)


def _note_stray_cell(table: Table, column: int, groups: list[list[int]], options: Options) -> None:
    """Of a column that changes within specimens, report a few odd cells, which may be typos."""
    cells, title = table.text(column), table.header[column]
    usual = [Counter(cells[row] for row in rows).most_common(1)[0][0] for rows in groups]
    strays = [
        (row, value)
        for rows, value in zip(groups, usual, strict=True)
        for row in rows
        if cells[row] != value and (cells[row] or row == rows[0])
    ]
    # A column that changes in every specimen marks certain points, such as the semilandmarks.
    everywhere = all(len({cells[row] for row in rows}) > 1 for rows in groups)
    marks_points = everywhere and simplified(title) not in ("label", "labels")
    if not options.is_label(title) and (marks_points or len(strays) > len(cells) / 3):
        return
    row, value = strays[0]
    message = f"column '{title}' has '{cells[row]}' where the specimen's other rows have '{value}'"
    if options.is_label(title):
        raise refusal(table.source, message, table.rows[row].line)
    notice(table.source, f"line {table.rows[row].line}: {message}, so the column was left out")


def _long_name_column(table: Table, numbering: list[int]) -> list[int]:
    """The column that says whose point a row is. Empty if the file is one specimen."""
    if table.header[:2] == ["name", SHAPE_INDEX]:
        return [0]  # as written here, where names may repeat
    repeating = [c for c in table.other_columns if c not in numbering and not is_unique(table, c)]
    named = [c for pattern in (*NAMES, PERHAPS_NAMES) for c in columns_like(table, pattern)]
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
    if varying := [c for c in varying if 2 * len(set(table.text(c))) <= len(table.rows)]:
        raise refusal(
            table.source,
            f"one of the columns {listing([table.header[c] for c in varying])} may name the "
            "specimens; say which with name_column (--name-column), or give layout='single' "
            "(--layout) if the file is one specimen",
        )
    return []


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
) -> tuple[list[FloatArray], list[str] | None]:
    """Each specimen's points by their number, and the points' names if all share them.

    A point that other specimens have and this one lacks is missing.
    """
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
                "the specimens apart, list them in name_column (--name-column); if the column "
                "does not number the points, give landmark_order='rows' (--landmark-order)",
                table.rows[again].line,
            )
        if shared:
            members.append(np.full((size, points.shape[1]), np.nan))
            members[-1][own] = points[rows]
        else:
            members.append(points[rows][np.argsort(own)])
    titles = [cells[row] for row in np.unique(places, return_index=True)[1]]
    named = (shared or len(groups) == 1) and (landmarks or not all(map(is_number, titles)))
    titles = [title.removesuffix(".0") for title in titles]
    return members, unless_counting(titles) if named else None
