"""The shapes in a DataFrame, as plain arrays and columns."""

from typing import TYPE_CHECKING, Any

from shapemetric.io.numerals import as_cell
from shapemetric.io.options import Formats, Options, options_of
from shapemetric.io.problems import refusal
from shapemetric.io.tables.cells import Table
from shapemetric.io.tables.chosen import chosen_points
from shapemetric.io.tables.headers import is_header
from shapemetric.io.tables.layouts import find_table, parse_table
from shapemetric.io.tables.named import named_points
from shapemetric.io.tables.splitting import Row
from shapemetric.support.wording import listing

if TYPE_CHECKING:
    import pandas as pd

_SOURCE = "the DataFrame"


def parse_frame(frame: "pd.DataFrame", **given: Any) -> dict[str, Any]:
    """The arguments of ``Shapes``. Labels are left for the caller to choose and check.

    Errors give the row's position, from 0, as its line.
    """
    options = Options(**given)
    taken = ["dim", *options_of(Formats.TABLES, Formats.LANDMARKS, Formats.LABELS)]
    if others := [name for name in given if name not in taken]:
        raise ValueError(f"a DataFrame does not take {listing(others)}, which only files do")
    return {**parse_table(_frame_table(frame, options), "0", options), "reading": options.recorded}


def _frame_table(frame: "pd.DataFrame", options: Options) -> Table:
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
        return Table(_SOURCE, header, rows, points, "\t", originals, names)
    # pandas numbers columns that have no names, and such a header would pass for a row of data.
    header = [f"V{name}" if name.isdecimal() else name for name in header]
    return find_table(_SOURCE, [Row(0, header), *rows], "\t", options)
