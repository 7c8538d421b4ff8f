"""Shapes as the columns of a wide or long table, for CSV and for pandas."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from shapemetric.io.tables.spreadsheet import write_rows
from shapemetric.shapes import Shapes
from shapemetric.support.wording import simplified

if TYPE_CHECKING:
    import pandas as pd

#: Written to a long table when names repeat, to keep such shapes apart.
SHAPE_INDEX = "shape_index"


def check_plain(shapes: Shapes, target: str) -> None:
    """Text formats hold lists of points, all in 2D or all in 3D."""
    if {member.shape[1:] for member in shapes} not in ({(2,)}, {(3,)}):
        raise ValueError(f"{target} holds shapes that are all 2D or all 3D; use .npz for these")
    for key, column in {"label": shapes.labels, **shapes.metadata}.items():
        if column is not None and column.ndim != 1:
            raise ValueError(f"{target} holds one '{key}' a shape, not several; use .npz for these")


def table_columns(shapes: Shapes, layout: str) -> dict[str, NDArray[Any]]:
    if layout not in ("wide", "long"):
        raise ValueError(f"layout must be 'wide' or 'long', not {layout!r}")
    check_plain(shapes, "a table")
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
    if layout == "long" and len(set(shapes.names) - {""}) < len(shapes):
        columns[SHAPE_INDEX] = np.arange(len(shapes))
    if shapes.labels is not None:
        columns["label"] = shapes.labels
    landmarks = shapes.kind == "landmarks" and even
    if shapes.kind and not landmarks:
        columns["kind"] = np.full(len(shapes), shapes.kind)
    if layout == "wide":
        flat = shapes.to_array().reshape(len(shapes), -1)
        headers = [f"{axis}{i + 1}" for i in range(counts[0]) for axis in axes]
        coordinates = dict(zip(headers, flat.T, strict=True))
    else:
        numbers = np.concatenate([np.arange(1, count + 1) for count in counts])
        coordinates = {"landmark" if landmarks else "point": numbers}
        coordinates |= zip(axes, np.concatenate(list(shapes)).T, strict=True)

    reserved = {"name", "label", "landmark", "point", "x", "y", "z", *columns, *coordinates}
    for key, column in shapes.metadata.items():
        clashes = simplified(key) in reserved or key in columns
        columns[f"{key}_metadata" if clashes else key] = column
    if layout == "long":
        columns = {key: np.repeat(column, counts) for key, column in columns.items()}
    return columns | coordinates


def write_table(path: Path, shapes: Shapes, layout: str, delimiter: str) -> None:
    columns = table_columns(shapes, layout)
    cells = [
        np.where(np.isnan(column), "NA", column.astype(object)).tolist()
        if column.dtype.kind == "f" and np.isnan(column).any()
        else column.tolist()
        for column in columns.values()
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, columns, zip(*cells, strict=True), delimiter)


def to_frame(shapes: Shapes, layout: str) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(table_columns(shapes, layout))
