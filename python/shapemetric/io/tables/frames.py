"""Reading shapes from a DataFrame."""

from typing import TYPE_CHECKING

from shapemetric.io.options import Options
from shapemetric.io.problems import refusal
from shapemetric.io.tables.cells import Table, named_points
from shapemetric.io.tables.chosen import chosen_points
from shapemetric.io.tables.headers import is_header
from shapemetric.io.tables.layouts import find_table, table_shapes
from shapemetric.io.tables.rows import Row
from shapemetric.io.text import as_cell
from shapemetric.shapes import Shapes

if TYPE_CHECKING:
    import pandas as pd

_SOURCE = "the DataFrame"


def from_frame(frame: "pd.DataFrame", options: Options) -> Shapes:
    """Errors give the row's position, from 0, as its line."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(
            names=[name or "" for name in frame.index.names], allow_duplicates=True
        )
    if frame.empty:
        raise refusal(_SOURCE, "is empty")
    header = ["_".join(map(str, c)).strip("_") if isinstance(c, tuple) else str(c) for c in frame]
    originals = {i: frame.iloc[:, i].tolist() for i in range(len(header))}
    absent = frame.isna().to_numpy()
    texts = [
        ["" if gap else as_cell(value) for value, gap in zip(values, absent[:, i], strict=True)]
        for i, values in originals.items()
    ]
    rows = [Row(i, list(cells)) for i, cells in enumerate(zip(*texts, strict=True))]
    if options.coordinate_columns or is_header(header):
        find = chosen_points if options.coordinate_columns else named_points
        points, names = find(_SOURCE, header, 0, options)
        table = Table(_SOURCE, header, rows, points, "\t", originals, names)
    else:
        named = [Row(0, [f"V{name}" if name.isdecimal() else name for name in header]), *rows]
        table = find_table(_SOURCE, named, "\t", options)
    return table_shapes(table, "0", options)
