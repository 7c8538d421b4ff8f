"""Columns that hold one value per shape: making them, finding them and putting them together."""

import difflib
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapemetric.shapes.gaps import is_missing
from shapemetric.support.wording import listing, simplified

Columns: TypeAlias = dict[str, NDArray[Any]]

# NumPy pads all text to the longest, so one long comment could fill the memory.
_LONGEST_PADDED = 256


def as_column(values: Iterable[Any], what: str, count: int) -> NDArray[Any]:
    """A new array of ``count`` values, in which each keeps its type: no number becomes text."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{what} must hold one value a shape, not {values!r}")
    if isinstance(values, np.ndarray):
        column = values.copy()
    else:
        items = list(values)
        types = set(map(type, items))
        is_text = {issubclass(cls, str) for cls in types}
        is_mixed = len(is_text) > 1 or (bool in types and bool(types & {int, float}))
        as_objects = is_mixed or (any(is_text) and max(map(len, items)) > _LONGEST_PADDED)
        column = np.array(items, dtype=object if as_objects else None)
    if column.shape[:1] != (count,):
        raise ValueError(f"{what} has {column.size} values for {count} shapes")
    return column


def as_columns(given: Mapping[str, Iterable[Any]] | None, what: str, count: int) -> Columns:
    items = () if given is None else given.items()
    return {str(key): as_column(values, f"{what} '{key}'", count) for key, values in items}


def as_text(value: object) -> str:
    """A value as it would be typed among text, so that 3, 3.0 and "3" are spelled alike."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def find_column(name: str, known: Iterable[object]) -> str:
    """The column that ``name`` means. Letter case and punctuation count only if they must."""
    names = [str(one) for one in known]
    if name in names:
        return name
    alike = [one for one in names if simplified(one) == simplified(name)]
    if len(alike) == 1:
        return alike[0]
    close = alike or difflib.get_close_matches(name, names, 1)
    hint = f"; did you mean {listing(close)}?" if close else ""
    found = f"the columns are {listing(names, 30)}" if names else "there are no columns"
    raise ValueError(f"there is no column '{name}': {found}{hint}")


def free_name(name: str, taken: Container[str], prefix: str) -> str:
    """``name``, behind as many of ``prefix`` as it takes to be free."""
    while name in taken:
        name = prefix + name
    return name


def side_by_side(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> Columns:
    """Both sets of columns. The user's keep their names, and one of ours yields: shape_source.

    A column that both have, with the same values, is there once.
    """
    columns: Columns = {}
    for name, column in ours.items():
        if name in theirs and not _are_equal(np.asarray(column), np.asarray(theirs[name])):
            name = free_name(name, {*ours, *theirs, *columns}, "shape_")
        columns[name] = column
    return columns | dict(theirs)


def _are_equal(a: NDArray[Any], b: NDArray[Any]) -> bool:
    if a.shape != b.shape or not np.array_equal(gaps := is_missing(a), is_missing(b)):
        return False
    first, second = a[~gaps].tolist(), b[~gaps].tolist()
    return bool(first == second) or [*map(as_text, first)] == [*map(as_text, second)]


def _take_rows(column: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """The values in ``rows``, with a gap for -1: NaN among numbers, NaT among dates, else None."""
    if (rows >= 0).all():
        return np.asarray(column[rows])
    if column.dtype.kind in "iufMm":
        from pandas.api.extensions import take

        return np.asarray(take(column, rows, allow_fill=True))
    gap = np.full((1, *column.shape[1:]), None)
    return np.asarray(np.concatenate([column, gap], dtype=object)[rows])


def end_to_end(tables: Sequence[Columns], counts: Sequence[int]) -> Columns:
    """Tables of ``counts`` rows, one under another. A column has gaps where a table lacks it."""
    owners: dict[str, list[int]] = {}
    for number, table in enumerate(tables):
        for name in table:
            owners.setdefault(name, []).append(number)
    filled = sum(len(table) * count for table, count in zip(tables, counts, strict=True))
    if len(owners) * sum(counts) > 1_000_000 + 50 * (filled + sum(counts)):
        raise ValueError(
            f"the input has {len(owners):,} different keys, and few records share them"
        )

    columns = {}
    for name, numbers in owners.items():
        pieces = [tables[number][name] for number in numbers]
        kinds = {piece.dtype.kind for piece in pieces}
        is_mixed = len(kinds) > 1 and not kinds <= set("iuf")
        columns[name] = np.concatenate(pieces, dtype=object if is_mixed else None)
        if len(numbers) < len(tables):
            present = np.repeat(np.isin(np.arange(len(tables)), numbers), counts)
            columns[name] = _take_rows(columns[name], np.where(present, present.cumsum() - 1, -1))
    return columns
