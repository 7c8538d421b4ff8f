"""Joining a second table to the shapes: on their names or paths, or on a column that both have."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shapemetric.io.options import Options
from shapemetric.io.problems import notice, refusal
from shapemetric.io.records import common_length, parse_column, unique_headers
from shapemetric.io.tables.join_keys import Key, find_header, find_key, keys_of
from shapemetric.io.tables.label_tables import layout_files, read_sheets, with_layouts
from shapemetric.io.tables.plates import (
    find_role,
    is_well,
    other_plate_in,
    plain_header,
    plate_in,
    role_of,
    with_wells,
)
from shapemetric.io.tables.splitting import Row
from shapemetric.shapes.contents import Contents
from shapemetric.support.wording import folded, listing, simplified

_LISTED = 100


class Joined(NamedTuple):
    columns: dict[str, Sequence[Any]]
    #: None if the table has no one column of labels, or the caller names the columns.
    labels: Sequence[Any] | None
    has_row: list[bool]
    #: Whether the pattern served to find the rows, and so gives no labels.
    on_pattern: bool
    #: The files of the plates' layouts that the table named, which were joined with it.
    layouts: list[Path]


def join(shapes: Contents, path: Path, groups: Mapping[str, list[str]], options: Options) -> Joined:
    """``groups`` holds what the groups of a pattern matched."""
    keys = list(keys_of(shapes, groups))
    sheets = read_sheets(path, sorted(set(_plates_of(keys)) or _codes_in(keys)), options)
    if layouts := layout_files(path, sheets[0], options):
        sheets = [with_layouts(sheets[0], layouts, options)]
    if any(role_of(key.title) == "well" for key in keys):
        sheets = [*map(with_wells, sheets)]
        keys = [key for key in keys if role_of(key.title) not in ("row", "column")]
        keys.sort(key=lambda key: (not key.is_name, role_of(key.title) != "well"))
    rows, place, key = find_key(path, sheets, shapes, keys)
    header, table, line_numbers = _split_header(path, rows, place, key, options.label_columns)
    on = _shared_columns(header, place, key, keys)
    sources = [*map(str, shapes.sources.get("source", [""] * len(shapes)))]
    by_well = role_of(header[place]) == "well" or role_of(key.title) == "well"
    has_own_map = np.ones(len(shapes), dtype=bool)
    if by_well and not {"plate", "layout"} & {role_of(one.title) for one in on.values()}:
        if (column := find_role("plate", header)) is None:
            has_own_map = _is_own_plate(path, keys)
        elif plates := _plates_in_paths(shapes.names, sources, key, sorted(set(table[column]))):
            on[column] = plates
    pairs = _pair_rows(table, on, sources)
    pairs = pairs[has_own_map[pairs["shape"].to_numpy(int)]]
    if key.title in ("name", "file", "source") and "position_x" in shapes.sources:
        _note_shared_rows(path, pairs)
    spare = [*filter(None, table[place].drop(pairs["line"]).unique())]
    # A map covers the whole plate, and seldom is every well imaged.
    if spare := [name for name in spare if not (by_well and is_well(name))]:
        notice(path, f"{len(spare)} names match no shape: {listing(spare, _LISTED)}")

    others = [c for c in range(len(header)) if c not in on and (table[c] != "").any()]
    if by_well:  # The rest of a well's address is no label.
        others = [c for c in others if role_of(header[c]) not in ("row", "column")]
    titles, label_column = unique_headers(header), _label_column(header, others, options)
    labelling = [c for c in others if c == label_column or options.is_label(header[c])]
    others = _agreeing_columns(path, table[others], pairs, titles, labelling, line_numbers)
    is_new = header[place] and simplified(header[place]) != simplified(key.title)
    if is_new and (not key.is_name or options.is_label(header[place])):
        others.insert(0, place)
    lines = pairs.groupby("shape")["line"].first().reindex(range(len(shapes)), fill_value=-1)
    found = table[others].reindex(lines, fill_value="")
    columns = {
        titles[c]: found[c].tolist()
        if c in (*labelling, place)
        else parse_column(found[c].tolist())
        for c in others
    }
    labels = None if label_column is None else columns[titles[label_column]]
    return Joined(columns, labels, (lines >= 0).tolist(), key.in_pattern, [*layouts.values()])


def _shared_columns(header: list[str], place: int, key: Key, keys: list[Key]) -> dict[int, Key]:
    """The key's column, and the others in which a row must agree with its shape."""
    on, plain = {place: key}, {*map(plain_header, header)}
    for other in sorted(keys, key=lambda other: plain_header(other.title) not in plain):
        column = None if other.is_name else find_header(other.title, header)
        identifies = other.in_pattern or plain_header(other.title) in ("object", "page")
        if column is not None and (identifies or not key.is_name):
            on.setdefault(column, other)
    return on


def _plates_of(keys: list[Key], role: str = "plate") -> list[str]:
    """Each shape's plate: a column of that name, or else its folder if there are several."""
    if (found := find_role(role, [key.title for key in keys])) is not None:
        return keys[found].values
    folders = next((key.values for key in keys if key.title == "folder"), [])
    return folders if role == "plate" and len(set(folders)) > 1 else []


def _codes_in(keys: list[Key]) -> set[str]:
    """The words of the files' names, such as P1, that may be plates."""
    files = next((key.values for key in keys if key.title == "file"), keys[0].values)
    wells = {well for key in keys if role_of(key.title) == "well" for well in key.values}
    words = {word for file in set(files) for word in re.split(r"[\W_]+", file)} - wells
    return {word for word in words if not (word.isalpha() or word.isdecimal()) and word}


def _is_own_plate(path: Path, keys: list[Key]) -> NDArray[np.bool_]:
    """The shapes for which a map without a column of plates holds. Its file's name may give one."""
    plates = _plates_of(keys, "layout") or _plates_of(keys)
    known = sorted(set(plates) - {""})
    if known and (own := plate_in(path.stem, known) or other_plate_in(path.stem, known)):
        if own not in known:
            raise refusal(path, f"is called after '{own}', but the plates are {listing(known)}")
        return np.asarray(np.array(plates) == own)
    if len(known) > 1:
        notice(path, f"names no plate, so it was taken to hold for all of {listing(known)}")
    return np.ones(len(keys[0].values), dtype=bool)


def _plates_in_paths(
    names: list[str], sources: list[str], well: Key, plates: list[str]
) -> Key | None:
    """The plates that the shapes' names or folders mention, if any do."""

    @cache
    def find(text: str) -> str:
        return plate_in(text, plates) or other_plate_in(text, plates) or ""

    found = []
    for name, source, own in zip(names, sources, well.values, strict=True):
        # The well P12 is spelled like the plate P1.
        texts = [text.replace(own, " ") for text in (*reversed(Path(source).parts[-3:]), name)]
        found.append(next(filter(None, map(find, texts)), ""))
    return Key("plate", found) if any(found) else None


def _split_header(
    path: Path, rows: list[Row], place: int, key: Key, wanted: list[str]
) -> tuple[list[str], pd.DataFrame, list[int]]:
    """The header, blank if there is none, the cells below it, and each row's line in the file."""
    known = set(key.spell(key.values)) - {""}
    spelled = key.spell([row.cell(place) for row in rows])
    first_match = next(i for i, cell in enumerate(spelled) if cell in known)
    width = len(rows[first_match].cells)
    above = [i for i in range(first_match) if sum(map(bool, rows[i].cells)) >= min(2, width - 1)]
    words = {*map(simplified, wanted)} or {"label", "name", "id", "specimen"}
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
    cells = [row.padded(width) for row in body]
    return header, pd.DataFrame(cells, dtype=object), [row.line for row in body]


def _pair_rows(table: pd.DataFrame, on: dict[int, Key], sources: list[str]) -> pd.DataFrame:
    """Each shape beside each line that describes it. The first column of ``on`` is the key."""
    place, key = next(iter(on.items()))
    ours = pd.DataFrame({c: one.spell(one.values) for c, one in on.items()}, dtype=object)
    ours = ours.assign(shape=ours.index, value=key.values, source=sources)
    theirs = pd.DataFrame({c: one.spell(table[c].tolist()) for c, one in on.items()}, dtype=object)
    theirs = theirs.assign(line=table.index, cell=table[place].tolist())
    pairs = ours[ours[place] != ""].merge(theirs, on=[*on])

    if key.is_name and (has_folders := pairs["cell"].str.contains(r"[/\\]")).any():
        depths = np.array([*map(_shared_folders, pairs["cell"], pairs["value"], pairs["source"])])
        if depths.any():  # Otherwise the table's folders are others, such as the photographs'.
            pairs = pairs.assign(depth=depths)[(depths > 0) | ~has_folders]
            pairs = _best(_best(pairs, "line", "depth"), "shape", "depth")
    if pairs["shape"].duplicated().any():
        # Of several rows, those spelled exactly so, and then those that name the file's folder.
        pairs = _best(pairs.assign(exact=pairs["cell"] == pairs["value"]), "shape", "exact")
        words = {line: {*map(folded, cells)} for line, *cells in table.itertuples()}
        named = [
            sum(0.5**depth for depth, name in enumerate(_folders(source)) if name in words[line])
            for source, line in zip(pairs["source"], pairs["line"], strict=True)
        ]
        pairs = _best(pairs.assign(named=named), "shape", "named")
    return pairs


def _best(pairs: pd.DataFrame, owner: str, score: str) -> pd.DataFrame:
    return pairs[pairs[score] == pairs.groupby(owner)[score].transform("max")]


def _folders(path: str) -> list[str]:
    """From the innermost outwards."""
    parts = folded(path).replace("\\", "/").split("/")[:-1]
    return [part for part in reversed(parts) if part not in ("", ".", "..")]


def _shared_folders(cell: str, name: str, source: str) -> int:
    paths = name, os.path.abspath(source)
    return max(common_length([_folders(cell), _folders(path)]) for path in paths)


def _note_shared_rows(path: Path, pairs: pd.DataFrame) -> None:
    files = pairs.drop_duplicates(["line", "source"])
    shared = files[files["line"].duplicated(keep=False)].sort_values("line", kind="stable")
    if len(shared):
        cell, (first, second) = shared["cell"].iloc[0], shared["source"].iloc[:2]
        message = f"'{cell}' was joined to both {first} and {second}"
        notice(path, f"{message}; if they differ, give the files' folders in the table")


def _label_column(header: list[str], others: list[int], options: Options) -> int | None:
    named = [c for c in others if simplified(header[c]) in ("label", "labels")]
    titled = [c for c in others if header[c]]
    contents = [c for c in titled if role_of(header[c]) not in ("plate", "layout")]
    candidates = named or contents or titled or others
    return candidates[0] if len(candidates) == 1 and not options.label_columns else None


def _agreeing_columns(
    path: Path,
    table: pd.DataFrame,
    pairs: pd.DataFrame,
    titles: list[str],
    labelling: list[int],
    line_numbers: list[int],
) -> list[Any]:
    """The columns in which a shape's several rows agree. They must agree in its label."""
    pairs = pairs.assign(first=pairs.groupby("shape")["line"].transform("first"))
    pairs = pairs[pairs["line"] != pairs["first"]]
    differs = table.loc[pairs["line"]].to_numpy() != table.loc[pairs["first"]].to_numpy()
    columns: list[Any] = list(table.columns)
    decisive = [column in labelling or not labelling for column in columns]
    for row, column in np.argwhere(differs & np.array(decisive, bool))[:1]:
        pair, what = pairs.iloc[row], "label" if labelling else f"'{titles[columns[column]]}'"
        message = f"'{pair['value']}' has another {what} on line {line_numbers[pair['first']]}"
        raise refusal(path, message, line_numbers[pair["line"]])
    if lost := [columns[column] for column in np.flatnonzero(differs.any(axis=0))]:
        names = listing([titles[column] for column in lost])
        message = f"has several rows for a shape, so {names}, in which they differ, were left out"
        notice(path, message)
    return [column for column in columns if column not in lost]
