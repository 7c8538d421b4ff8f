"""The rows of a label table, whether it is a list, a plate's grid or barcodes and their layouts."""

from collections.abc import Sequence
from pathlib import Path

from shapemetric.io.options import Options
from shapemetric.io.problems import refusal
from shapemetric.io.suffixes import WORKBOOKS
from shapemetric.io.tables import plates
from shapemetric.io.tables.splitting import Row, sheets, split_rows
from shapemetric.io.tables.spreadsheet import unprotect
from shapemetric.io.text import read_text
from shapemetric.support.wording import folded

_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS)


def read_sheets(path: Path, known_plates: Sequence[str], options: Options) -> list[list[Row]]:
    """Each sheet's rows. Any grids come first, unfolded into one further sheet."""
    if path.suffix.lower() in WORKBOOKS:
        found = sheets(path, None)
    else:
        found = {"": split_rows(path, read_text(path, options.encoding), None)[0]}
    if not any(found.values()):
        raise refusal(path, "is empty")
    found = {
        title: [Row(line, [*map(unprotect, cells)]) for line, cells in rows]
        for title, rows in found.items()
    }
    grids = plates.unfold_grids(path, found, known_plates)
    return [grids, *found.values()] if grids else [*found.values()]


def layout_files(path: Path, rows: list[Row], options: Options) -> dict[str, Path]:
    """The layouts that a table of barcodes names. They are listed, beside it or in platemap/."""
    start = plates.header_with("layout", rows)
    if start is None or plates.find_role("well", rows[start].cells) is not None:
        return {}
    column = plates.find_role("layout", rows[start].cells) or 0
    folders = [folder for folder in (path.parent, path.parent / "platemap") if folder.is_dir()]
    files = [file for folder in folders for file in sorted(folder.iterdir())] + options.label_tables
    tables = [file for file in files if file.suffix.lower() in _SUFFIXES and file != path]
    by_name = {folded(name): file for file in tables for name in (file.stem, file.name)}
    names = {row.cell(column) for row in rows[start + 1 :]}
    return {name: by_name[folded(name)] for name in sorted(names) if folded(name) in by_name}


def with_layouts(rows: list[Row], files: dict[str, Path], options: Options) -> list[Row]:
    """A row for each well of each plate in a table of barcodes."""
    layouts = {name: _records(file, options) for name, file in files.items()}
    start = plates.header_with("layout", rows) or 0
    header = rows[start].cells
    column = plates.find_role("layout", header) or 0
    own = {*map(plates.plain_header, header)}
    titles = dict.fromkeys(title for wells in layouts.values() for well in wells for title in well)
    added = [title for title in titles if plates.plain_header(title) not in own]
    table = [Row(rows[start].line, [*header, *added])]
    for row in rows[start + 1 :]:
        for well in layouts.get(row.cell(column), []):
            cells = row.padded(len(header)) + [well.get(title, "") for title in added]
            table.append(Row(row.line, cells))
    return table


def _records(path: Path, options: Options) -> list[dict[str, str]]:
    """A layout's wells, each by the headers."""
    for rows in map(plates.with_wells, read_sheets(path, [], options)):
        if (start := plates.header_with("well", rows)) is not None:
            header = rows[start].cells
            header[plates.find_role("well", header) or 0] = "well"
            if long := next((row for row in rows[start:] if any(row.cells[len(header) :])), None):
                raise refusal(path, f"has more than {len(header)} cells", long.line)
            return [dict(zip(header, row.cells, strict=False)) for row in rows[start + 1 :]]
    raise refusal(
        path, "is named as a plate's layout, but has neither a grid nor a column of wells"
    )
