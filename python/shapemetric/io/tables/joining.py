"""Joining a second table to the shapes: on their names or paths, or on a column that both have."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from shapemetric.io.columns import bare_name, common_length, typed, unique_headers
from shapemetric.io.options import Options
from shapemetric.io.problems import notice, refusal
from shapemetric.io.tables.rows import Row, sheets, split_rows
from shapemetric.io.tables.spreadsheet import unprotect
from shapemetric.io.text import read_text
from shapemetric.shapes import Shapes
from shapemetric.support.wording import listing, simplified

_LISTED = 100
_HEADER_ROWS = 20
_NAMING = ("name", "image", "file", "id")
_PADDED = re.compile(r"([a-z]{0,2}) ?0*([0-9]+)(?:\.0)?")


class Joined(NamedTuple):
    columns: dict[str, Sequence[Any]]
    #: None if the table has no one column of labels, or the caller names the columns.
    labels: list[str] | None
    #: What each shape was joined on, or "" if the table has no row for it.
    keys: list[str]
    on_pattern: bool


class _Key(NamedTuple):
    """A value per shape that a column of the table may hold."""

    title: str
    values: list[str]
    #: Whether the values are the names of specimens or files, and so may have folders.
    is_name: bool

    def spell(self, text: str) -> str:
        return _loose(text) if self.is_name else _unpadded(text)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _loose(name: str) -> str:
    """A name without what differs between a folder, a TPS file and a typed table."""
    return _folded(bare_name(name))


@lru_cache(maxsize=4096)
def _unpadded(value: str) -> str:
    """The well A01 is A1, and the plate 002 is 2."""
    match = _PADDED.fullmatch(text := _folded(value))
    return match[1] + match[2] if match else text


@lru_cache(maxsize=4096)
def _folders(path: str) -> tuple[str, ...]:
    """From the innermost outwards."""
    parts = _folded(path).replace("\\", "/").split("/")[:-1]
    return tuple(part for part in reversed(parts) if part not in ("", ".", ".."))


def join(shapes: Shapes, path: Path, groups: Mapping[str, list[str]], options: Options) -> Joined:
    """``groups`` holds what the groups of a pattern matched."""
    keys = list(_keys(shapes, groups))
    rows, place, key = _join_on(shapes, path, keys, groups, options)
    known = {key.spell(value) for value in set(key.values)} - {""}
    header, body = _split_header(
        path, rows, place, lambda cell: key.spell(cell) in known, options.label_columns
    )
    # A row must also agree with its shape in the other columns that identify it.
    identifying = {simplified(title) for title in (*groups, "object", "page")}
    shared = {
        column: other
        for column, title in enumerate(map(simplified, header))
        for other in keys
        if title and title == simplified(other.title) and not other.is_name and column != place
        if title in identifying or not key.is_name
    }
    found = _Matcher(body, place, key, shared).rows_of(shapes)
    if key.title in ("name", "file", "source") and "position_x" in shapes.sources:
        _note_shared_rows(path, shapes, found, place)
    used = {row.line for rows in found for row in rows}
    if spare := {
        row.cells[place]: None for row in body if row.cells[place] and row.line not in used
    }:
        notice(path, f"{len(spare)} names match no shape: {listing([*spare], _LISTED)}")

    others = [
        column
        for column in range(len(header))
        if column != place and column not in shared and any(row.cells[column] for row in body)
    ]
    titles, label_column = unique_headers(header), _label_column(header, others, options)
    labelling = [c for c in others if c == label_column or options.is_label(header[c])]
    others = _unambiguous(path, titles, others, labelling, zip(key.values, found, strict=True))
    if not key.is_name or options.is_label(header[place]):
        is_new = header[place] and simplified(header[place]) != simplified(key.title)
        others = [place, *others] if is_new else others
    columns: dict[str, Sequence[Any]] = {}
    for column in others:
        cells = [rows[0].cells[column] if rows else "" for rows in found]
        columns[titles[column]] = cells if column in (*labelling, place) else typed(cells)
    labels = None if label_column is None else columns[titles[label_column]]
    return Joined(
        columns,
        None if labels is None else ["" if label == "NA" else label for label in labels],
        [value if rows else "" for value, rows in zip(key.values, found, strict=True)],
        on_pattern=key.title in groups and not key.is_name,
    )


def _keys(shapes: Shapes, groups: Mapping[str, list[str]]) -> Iterator[_Key]:
    """What the table may be joined on, best first."""
    unnamed = shapes.names == [str(i) for i in range(len(shapes))]
    if not unnamed:
        yield _Key("name", shapes.names, True)
    columns = {
        title: [*map(str, column.tolist())]
        for title, column in shapes.columns.items()
        if title not in ("name", "label") and column.ndim == 1 and column.dtype.kind in "iuUO"
    }
    for title in (*_NAMING, "source"):
        if title in columns and title not in groups and not all(map(str.isdecimal, columns[title])):
            yield _Key(title, columns.pop(title), True)
    for title, values in {**groups, **columns, **groups}.items():
        yield _Key(title, values, False)
    if unnamed:
        yield _Key("name", shapes.names, True)


def _sheets(path: Path, options: Options) -> list[list[Row]]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return list(sheets(path, None).values())
    return [split_rows(path, read_text(path, options.encoding), None)[0]]


def _join_on(
    shapes: Shapes, path: Path, keys: list[_Key], groups: Mapping[str, Any], options: Options
) -> tuple[list[Row], int, _Key]:
    """The sheet, its column and the key that match most shapes."""
    best, most, searched = None, 0, []
    if max(map(len, all_sheets := _sheets(path, options)), default=0) == 0:
        raise refusal(path, "is empty")
    for rows in all_sheets:
        cells: dict[int, list[str]] = {}
        for row in rows:
            for column, cell in enumerate(row.cells):
                cells.setdefault(column, []).append(unprotect(cell))
        searched += [(rows, column, texts) for column, texts in cells.items()]
        tops = {column: {*map(simplified, cells[column][:_HEADER_ROWS])} for column in cells}
        headed = {
            key.title: column
            for key in keys
            for column, top in tops.items()
            if key.title and not key.is_name and simplified(key.title) in top
        }
        for key in keys:
            # A few names that match say more than a column's few values do.
            if most == len(shapes) or (most and key.title not in (*_NAMING, *groups)):
                continue
            counts: Counter[str] = Counter()
            for value, count in Counter(key.values).items():
                counts[key.spell(value)] += count
            del counts[""]
            for column, texts in cells.items():
                met = [text for text in map(key.spell, texts) if text in counts]
                count = sum(counts[text] for text in set(met))
                if count > most and (key.is_name or _is_key(key, column, met, headed, groups)):
                    best, most = (rows, column, key), count
    return best or _join_on_a_word(shapes, path, searched)


def _join_on_a_word(
    shapes: Shapes, path: Path, columns: list[tuple[list[Row], int, list[str]]]
) -> tuple[list[Row], int, _Key]:
    """The only column that holds one word of most files' names, as it does a well's."""
    files = [bare_name(str(file)) for file in shapes.columns.get("file", shapes.columns["name"])]
    words = {file: {*map(_unpadded, re.split(r"[\W_]+", file))} for file in set(files)}
    everywhere = set.intersection(*words.values()) if len(words) > 1 else set()
    fitting = []
    for rows, column, texts in columns:
        known = {word for word in map(_unpadded, texts) if word and not word.isdecimal()}
        found = {file: own & known for file, own in words.items()}
        # A word that every file has, such as "well", counts only if there is no other.
        found = {file: own - everywhere or own for file, own in found.items()}
        if max(map(len, found.values())) == 1 and 2 * sum(map(len, found.values())) > len(found):
            fitting.append((rows, column, _Key("word", ["".join(found[f]) for f in files], False)))
    if len(fitting) != 1:
        raise refusal(
            path,
            f"no column holds the shapes' names: {listing(shapes.names, 3)}; to join on a part of "
            "them, give it with label_pattern (--label-pattern), as in '(?i)_(?P<well>[a-p]\\d+)'",
        )
    file, word = next(pair for pair in zip(files, fitting[0][2].values, strict=True) if pair[1])
    notice(path, f"was joined on a word of the names, such as '{word}' in '{file}'")
    return fitting[0]


def _is_key(
    key: _Key, column: int, met: list[str], headed: dict[str, int], groups: Mapping[str, Any]
) -> bool:
    """Whether values that two columns share, and that are no names, are meant to join them.

    ``headed`` gives the table's columns that are called like one of the shapes' own.
    """
    if key.title in headed:
        if headed[key.title] != column:
            return False
    elif headed.keys() & groups.keys() or (key.title not in groups and "".join(met).isdecimal()):
        return False  # any two columns may hold the number 1
    # Both may also give the sex, which picks no row.
    return key.title in groups or len(set(met)) == len(met) or len(headed) > 1


def _split_header(
    path: Path, rows: list[Row], key_column: int, is_key: Callable[[str], bool], wanted: list[str]
) -> tuple[list[str], list[Row]]:
    """The header, blank if there is none, and the rows below it at the same width."""
    first_match = next(
        i
        for i, row in enumerate(rows)
        if key_column < len(row.cells) and is_key(unprotect(row.cells[key_column]))
    )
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
    return header, [Row(r.line, [*map(unprotect, r.cells), *[""] * width][:width]) for r in body]


class _Matcher:
    """Finds the rows that describe each shape."""

    def __init__(self, body: list[Row], place: int, key: _Key, shared: dict[int, _Key]) -> None:
        self._place, self._key, self._shared = place, key, shared
        self._rows: dict[tuple[str, ...], list[Row]] = {}
        for row in body:
            if cell := row.cells[place]:
                more = (_unpadded(row.cells[column]) for column in shared)
                self._rows.setdefault((key.spell(cell), *more), []).append(row)

    def rows_of(self, shapes: Shapes) -> list[list[Row]]:
        sources = shapes.sources.get("source", [""] * len(shapes))
        others = [other.values for other in self._shared.values()]
        queries = list(zip(self._key.values, sources, *others, strict=True))
        fits = {query: self._fits(*query) for query in dict.fromkeys(queries)}
        # A row that has folders belongs to the files that share most of them with it.
        closest: dict[int, int] = {}
        for depth, row in (fit for found in fits.values() for fit in found):
            closest[row.line] = max(depth, closest.get(row.line, 0))
        by_path = any(closest.values())
        chosen = {}
        for query, found in fits.items():
            own = [
                (depth, row)
                for depth, row in found
                if depth == closest[row.line]
                and (depth or not (by_path and _folders(row.cells[self._place])))
            ]
            deepest = max((depth for depth, _ in own), default=0)
            chosen[query] = self._narrowed([r for depth, r in own if depth == deepest], *query[:2])
        return [chosen[query] for query in queries]

    def _fits(self, value: str, source: str, *more: str) -> list[tuple[int, Row]]:
        """The rows with this key, and how many folders each has in common with the shape."""
        rows = self._rows.get((self._key.spell(value), *map(_unpadded, more)), [])
        ours = [_folders(value), _folders(os.path.abspath(source))] if self._key.is_name else [()]
        theirs = [_folders(row.cells[self._place]) for row in rows]
        depths = [max(common_length([one, own]) for own in ours) for one in theirs]
        return list(zip(depths, rows, strict=True))

    def _narrowed(self, rows: list[Row], value: str, source: str) -> list[Row]:
        """Of several rows, those spelt exactly so, and those that name the file's folder."""
        if len(rows) > 1:
            rows = [row for row in rows if row.cells[self._place] == value] or rows
        for folder in _folders(source) if len(rows) > 1 else ():
            rows = [row for row in rows if folder in map(_folded, row.cells)] or rows
        return rows


def _note_shared_rows(path: Path, shapes: Shapes, found: list[list[Row]], place: int) -> None:
    files: dict[int, str] = {}
    for source, rows in zip(shapes.sources.get("source", ()), found, strict=False):
        if rows and (other := files.setdefault(rows[0].line, source)) != source:
            message = f"'{rows[0].cells[place]}' was joined to both {other} and {source}"
            notice(path, f"{message}; if they differ, give the files' folders in the table")
            return


def _label_column(header: list[str], others: list[int], options: Options) -> int | None:
    named = [c for c in others if simplified(header[c]) in ("label", "labels")]
    candidates = named or [c for c in others if header[c]] or others
    return candidates[0] if len(candidates) == 1 and not options.label_columns else None


def _unambiguous(
    path: Path,
    titles: list[str],
    columns: list[int],
    labelling: list[int],
    found: Iterable[tuple[str, list[Row]]],
) -> list[int]:
    """The columns in which a shape's several rows agree. They must agree in its label."""
    differing: dict[int, None] = {}
    for key, (first, *more) in ((key, rows) for key, rows in found if len(rows) > 1):
        for row, column in ((r, c) for r in more for c in columns if r.cells[c] != first.cells[c]):
            if column in labelling or not labelling:
                what = "label" if labelling else f"'{titles[column]}'"
                raise refusal(path, f"'{key}' has another {what} on line {first.line}", row.line)
            differing[column] = None
    if differing:
        names = listing([titles[column] for column in differing])
        notice(
            path, f"has several rows for a shape, so {names}, in which they differ, were left out"
        )
    return [column for column in columns if column not in differing]
