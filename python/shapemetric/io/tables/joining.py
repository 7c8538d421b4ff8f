"""Labels from a column, from a second table or from a pattern in the names."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shapemetric.io.columns import bare_name, find_column, typed, unique_headers
from shapemetric.io.problems import notice, refusal
from shapemetric.io.tables.rows import Row, sheets, split_rows
from shapemetric.io.tables.spreadsheet import unprotect
from shapemetric.io.text import read_text
from shapemetric.shapes import Shapes
from shapemetric.support.wording import listing, simplified

_LISTED = 100


def labelled(
    shapes: Shapes, column: str | None, table: Path | None, pattern: str | None, drop: bool
) -> Shapes:
    """The shapes with the labels asked for. Those that get none are listed."""
    metadata: dict[str, Sequence[Any]] = {}
    if pattern is not None:
        if column is not None or table is not None:
            raise ValueError("give label_pattern, or labels and label_table, but not both")
        labels, why = _from_pattern(shapes.names, pattern), f"the pattern '{pattern}'"
    elif table is not None:
        (labels, metadata), why = _from_table(shapes, table, column), str(table)
    elif column is not None:
        labels, why = _from_column(shapes, column), f"column '{column}'"
    elif drop and shapes.labels is not None:
        labels, why = shapes.labels.tolist(), "the input"
    else:
        _note_spellings([] if shapes.labels is None else shapes.labels.tolist())
        return shapes

    _note_spellings(labels)
    shapes = Shapes(shapes, labels=labels, metadata={**shapes.metadata, **metadata})
    if lacking := [name for name, label in zip(shapes.names, labels, strict=True) if label == ""]:
        message = f"{why} gives no label to {len(lacking)} of {len(shapes)} shapes"
        if not drop or len(lacking) == len(shapes):
            raise ValueError(
                f"{message}: {listing(lacking, _LISTED)}; "
                "drop_unlabelled=True (--drop-unlabelled) leaves such shapes out"
            )
        warnings.warn(f"{message}, now dropped: {listing(lacking, len(lacking))}", stacklevel=2)
    return shapes[[i for i, label in enumerate(labels) if label != ""]] if lacking else shapes


def _note_spellings(labels: Sequence[Any]) -> None:
    """Case can matter, as in the genotypes Aa and aa, so such labels are not merged."""
    spellings: dict[str, list[str]] = {}
    for label in dict.fromkeys(map(str, labels)):
        spellings.setdefault(" ".join(label.casefold().split()), []).append(label)
    if alike := [label for found in spellings.values() if len(found) > 1 for label in found]:
        message = (
            f"labels that differ only in case or spaces are separate classes: {listing(alike)}"
        )
        warnings.warn(message, stacklevel=2)


def _from_column(shapes: Shapes, name: str) -> list[Any]:
    columns = dict(shapes.metadata)
    if shapes.labels is not None:
        columns = {"label": shapes.labels, "labels": shapes.labels} | columns
    keys = [*columns, "name"]
    key = keys[find_column("the input", keys, name)]
    values = columns[key].tolist() if key in columns else shapes.names
    return ["" if value is None or value != value or value == "NA" else value for value in values]


def _from_pattern(names: list[str], pattern: str) -> list[str]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"label_pattern '{pattern}' is no regular expression: {error}") from None
    matches = map(expression.search, names)
    return ["_".join(filter(None, m.groups() or [m[0]])) if m else "" for m in matches]


def _loose(name: str) -> str:
    """A name without what differs between a folder, a TPS file and a typed table."""
    return " ".join(unicodedata.normalize("NFKC", bare_name(name)).casefold().split())


def _rows(path: Path) -> list[list[Row]]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return list(sheets(path, None).values())
    return [split_rows(path, read_text(path))[0]]


def _join_on(shapes: Shapes, path: Path) -> tuple[list[Row], int, list[str]]:
    """The sheet, its column and the shapes' keys that have most names in common."""
    keys = [shapes.names]
    keys += [
        [str(v) for v in shapes.metadata[c]] for c in ("image", "file") if c in shapes.metadata
    ]
    if "id" in shapes.metadata and not all(str(v).isdecimal() for v in shapes.metadata["id"]):
        keys.append([str(value) for value in shapes.metadata["id"]])
    loose_keys = [[_loose(key) for key in candidate] for candidate in keys]
    best: tuple[list[Row], int, list[str]] | None = None
    most = 0
    for rows in _rows(path):
        cells: dict[int, set[str]] = {}
        for row in rows:
            for column, cell in enumerate(row.cells):
                cells.setdefault(column, set()).add(_loose(unprotect(cell)))
        for candidate, loose in zip(keys, loose_keys, strict=True):
            for column, known in cells.items():
                if (count := sum(key in known for key in loose if key)) > most:
                    best, most = (rows, column, candidate), count
    if best is None:
        raise refusal(path, f"no column holds the shapes' names: {listing(shapes.names, _LISTED)}")
    return best


def _split_header(
    path: Path, rows: list[Row], key_column: int, known: set[str], wanted: str | None
) -> tuple[list[str], list[Row]]:
    """The header, blank if there is none, and the rows below it at the same width."""
    first_match = next(
        i
        for i, row in enumerate(rows)
        if key_column < len(row.cells) and _loose(unprotect(row.cells[key_column])) in known
    )
    width = len(rows[first_match].cells)
    above = [i for i in range(first_match) if sum(map(bool, rows[i].cells)) >= min(2, width - 1)]
    words = {simplified(wanted)} if wanted else {"label", "name", "id", "specimen"}
    telling = [i for i in above if not words.isdisjoint(map(simplified, rows[i].cells))]
    header, body = [""] * width, rows[first_match:]
    if above:
        start = (telling or above)[0]
        header, body = rows[start].cells, rows[start + 1 :]
        if len(header) == width - 1:
            header = ["", *header]  # R writes no header above its row names
    width = len(header)
    if long := next((row for row in body if any(row.cells[width:])), None):
        raise refusal(path, f"has {len(long.cells)} cells where {width} are expected", long.line)
    return header, [Row(r.line, [*map(unprotect, r.cells), *[""] * width][:width]) for r in body]


def _from_table(
    shapes: Shapes, path: Path, wanted: str | None
) -> tuple[list[str], dict[str, Sequence[Any]]]:
    rows, key_column, keys = _join_on(shapes, path)
    header, body = _split_header(path, rows, key_column, set(map(_loose, keys)) - {""}, wanted)
    width = len(header)
    others = [
        c for c in range(len(header)) if c != key_column and any(row.cells[c] for row in body)
    ]
    label_column = _label_column(path, header, others, wanted)

    exact: dict[str, list[Row]] = {}
    loose: dict[str, list[Row]] = {}
    for row in body:
        if name := row.cells[key_column]:
            exact.setdefault(name, []).append(row)
            loose.setdefault(_loose(name), []).append(row)
    chosen: dict[str, list[str]] = {}
    used: set[int] = set()
    for key in dict.fromkeys(keys):
        found = exact.get(key) or loose.get(_loose(key), [])
        if other := next(
            (r for r in found if r.cells[label_column] != found[0].cells[label_column]), None
        ):
            message = f"'{key}' has another label on line {found[0].line}"
            raise refusal(path, message, other.line)
        chosen[key] = found[0].cells if found else [""] * width
        used.update(row.line for row in found)
    if spare := [name for name, found in exact.items() if found[0].line not in used]:
        notice(path, f"{len(spare)} names match no shape: {listing(spare, _LISTED)}")

    titles = unique_headers(header)
    labels = [chosen[key][label_column] for key in keys]
    metadata = {titles[c]: typed([chosen[key][c] for key in keys]) for c in others}
    metadata[titles[label_column]] = labels
    return ["" if label == "NA" else label for label in labels], metadata


def _label_column(path: Path, header: list[str], others: list[int], wanted: str | None) -> int:
    if wanted is not None:
        return find_column(path, header, wanted)
    named = [c for c in others if simplified(header[c]) in ("label", "labels")]
    candidates = named or [c for c in others if header[c]] or others
    if len(candidates) != 1:
        choices = listing([header[c] for c in candidates]) or "it has no second column"
        raise refusal(path, f"say which column is the label with labels (--labels): {choices}")
    return candidates[0]
