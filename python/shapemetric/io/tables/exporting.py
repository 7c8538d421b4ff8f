"""Shapes as the columns of a wide or long table, for CSV and for pandas."""

import re
import warnings
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np
from numpy.typing import NDArray

from shapemetric.io.missing_codes import REAL_9999, USUAL_CODE
from shapemetric.io.tables.headers import point_columns
from shapemetric.io.tables.splitting import tidy_cell
from shapemetric.io.tables.spreadsheet import Name, write_rows
from shapemetric.shapes.contents import Contents
from shapemetric.shapes.gaps import as_cells
from shapemetric.shapes.traced import look_traced
from shapemetric.shapes.unit_mixes import UNIT
from shapemetric.support.notices import ShapeWarning, notify
from shapemetric.support.wording import listing, simplified

if TYPE_CHECKING:
    import pandas as pd

#: Written to a long table when names repeat, to keep such shapes apart.
SHAPE_INDEX = "shape_index"
#: Pairs of landmark numbers from 1, such as "1-2 2-3", in the first shape's rows only.
LINKS = "landmark_links"
#: Follows the name of a user's column that would be read back as one of ours.
_ESCAPE = "_metadata"
_OURS = re.compile(r"name|labels?|kind|landmark|point|shapeindex|lengthunit|landmarklinks|[xyz]\d*")
_LIKE_A_COORDINATE = re.compile(r".*[_. ][xyz]|[xyz][_.].*", re.IGNORECASE)


def own_header(header: str) -> str:
    """The name that a column of metadata had before it was written under ``header``."""
    name = header.removesuffix(_ESCAPE)
    return name if _is_ours(name) or _LIKE_A_COORDINATE.fullmatch(name) else header


def _is_ours(name: str) -> bool:
    return bool(_OURS.fullmatch(simplified(re.sub(f"(?:{_ESCAPE})+$", "", name))))


def check_plain(shapes: Contents, target: str) -> None:
    """Text formats hold lists of points, all in 2D or all in 3D."""
    if {member.shape[1:] for member in shapes} not in ({(2,)}, {(3,)}):
        raise ValueError(f"{target} holds shapes that are all 2D or all 3D; use .npz for these")
    for key, column in [("label", shapes.labels), *shapes.metadata.items()]:
        if column is not None and column.ndim != 1:
            raise ValueError(f"{target} holds one '{key}' a shape, not several; use .npz for these")


def note_lost_rings(shapes: Contents, target: str) -> None:
    if ringed := [name for name, own in zip(shapes.names, shapes.rings, strict=True) if own]:
        notify(
            f"{target} holds one outline a shape, and so not the holes and parts of "
            f"{listing(ringed)}; .npz and .geojson keep them"
        )


def table_columns(shapes: Contents, layout: str) -> dict[str, NDArray[Any]]:
    if layout not in ("wide", "long"):
        raise ValueError(f"layout must be 'wide' or 'long', not {layout!r}")
    check_plain(shapes, "a table")
    note_lost_rings(shapes, "a table")
    axes, counts = "xyz"[: shapes[0].shape[1]], np.array([len(member) for member in shapes])
    even = len(shapes.shape) == 3
    if not counts.all():
        raise ValueError(f"shape '{shapes.names[counts.argmin()]}' has no points to put in a table")
    if layout == "wide" and not even:
        raise ValueError(
            f"a wide table needs equal point counts, and these run from {counts.min()} to "
            f"{counts.max()}; use layout='long' (--output-layout long)"
        )

    columns: dict[str, NDArray[Any]] = {"name": np.array(shapes.names, dtype=object)}
    if layout == "long" and len({*map(tidy_cell, shapes.names)} - {""}) < len(shapes):
        columns[SHAPE_INDEX] = np.arange(len(shapes))
    if shapes.labels is not None:
        columns["label"] = shapes.labels
    landmarks = shapes.kind == "landmarks" and even
    if shapes.kind and (not landmarks or (layout != "long" and look_traced(list(shapes)))):
        columns["kind"] = np.full(len(shapes), shapes.kind)
    if shapes.unit:
        columns[UNIT] = np.full(len(shapes), shapes.unit)
    if shapes.links is not None and len(shapes.links):
        pairs = " ".join(f"{a + 1}-{b + 1}" for a, b in shapes.links.tolist())
        columns[LINKS] = np.array([pairs, *[""] * (len(shapes) - 1)], dtype=object)

    names = shapes.point_names if even else None
    numbered = [f"{axis}{i + 1}" for i in range(counts[0]) for axis in axes if layout == "wide"]
    for key, column in shapes.metadata.items():
        clashes = _is_ours(key) or (names and numbered and _LIKE_A_COORDINATE.fullmatch(key))
        columns[key + _ESCAPE if clashes else key] = column

    if layout == "wide":
        headers = _named_headers(names, axes, [*columns]) if names else None
        _note_lost(names, kept=bool(headers), advice="layout='long' (--output-layout long)")
        flat = shapes.to_array().reshape(len(shapes), -1)
        return columns | dict(zip(headers or numbered, flat.T, strict=True))
    distinct = names is not None and len(set(names) - {""}) == len(names)
    _note_lost(names, kept=distinct, advice=".tps")
    numbers = np.concatenate([np.arange(count) for count in counts])
    titles = np.array(names, dtype=object)[numbers] if distinct else numbers + 1
    columns = {key: np.repeat(column, counts) for key, column in columns.items()}
    columns["landmark" if landmarks else "point"] = titles
    return columns | dict(zip(axes, np.concatenate(list(shapes)).T, strict=True))


def _named_headers(names: list[str], axes: str, others: list[str]) -> list[str] | None:
    """Headers such as nasion_x, if they are read back as those landmarks."""
    headers = [f"{name}_{axis}" for name in names for axis in axes]
    with warnings.catch_warnings(action="ignore", category=ShapeWarning), suppress(ValueError):
        columns, found = point_columns("", others + headers, 0)
        counting = found is None and len(columns) == len(names) and all(map(str.isdecimal, names))
        if counting or sorted(found or ()) == sorted(names):
            return headers
    return None


def _note_lost(names: list[str] | None, kept: bool, advice: str) -> None:
    if names and not kept:
        message = "this table cannot hold the landmarks' names, so it numbers them"
        notify(f"{message}; {advice} or .npz keeps them")


def write_table(stream: TextIO, shapes: Contents, layout: str | None, delimiter: str) -> None:
    columns = table_columns(shapes, layout or ("wide" if len(shapes.shape) == 3 else "long"))
    cells = [_written(header, column) for header, column in columns.items()]
    _note_spaces(shapes)
    write_rows(stream, columns, zip(*cells, strict=True), delimiter)


def _written(header: str, column: NDArray[Any]) -> list[Any]:
    if header == "name":
        return [*map(Name, column)]
    if header in ("landmark", "point"):  # A name is never missing, even if it is NA.
        return list(column.tolist())
    if column.dtype.kind != "f":
        return as_cells(column, "")
    cells = as_cells(column, "NA")
    for row in np.flatnonzero(column == USUAL_CODE) if header != "label" else ():
        cells[row] = REAL_9999
    return cells


def _note_spaces(shapes: Contents) -> None:
    columns = (one.tolist() for one in shapes.columns.values() if one.dtype.kind in "OUT")
    texts = {cell for cell in chain(shapes.metadata, *columns) if isinstance(cell, str)}
    texts -= {name for name in shapes.names if name != name.strip()}  # which are escaped
    if changed := sorted(text for text in texts if tidy_cell(text) not in (text, "")):
        notify(
            f"a table is read without the spaces around {listing(changed)}, and with plain spaces "
            "and composed accents in them; .npz keeps them"
        )


def to_frame(shapes: Contents, layout: str) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(table_columns(shapes, layout))
