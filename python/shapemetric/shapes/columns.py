"""Arrays that hold one value per shape."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Columns: TypeAlias = dict[str, NDArray[Any]]


def as_column(values: Iterable[Any], what: str, count: int) -> NDArray[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{what} must hold one value a shape, not {values!r}")
    if isinstance(values, np.ndarray):
        column = values.copy()
    else:
        items = list(values)
        # NumPy pads all text to the longest, so one long comment could fill the memory. It also
        # spells a NaN among text as "nan".
        texts = [len(item) for item in items if isinstance(item, str)]
        has_gap = 0 < len(texts) < len(items) and any(item != item for item in items)
        column = np.array(items, dtype=object if has_gap or max(texts, default=0) > 256 else None)
    if column.shape[:1] != (count,):
        raise ValueError(f"{what} has {column.size} values for {count} shapes")
    return column


def as_columns(given: Mapping[str, Iterable[Any]] | None, what: str, count: int) -> Columns:
    items = () if given is None else given.items()
    return {str(key): as_column(values, f"{what} '{key}'", count) for key, values in items}


def joined(pieces: Sequence[NDArray[Any] | None], counts: Sequence[int]) -> NDArray[Any]:
    """The pieces end to end. An absent one is NaN among numbers, "" among text and else None."""
    present = [piece for piece in pieces if piece is not None]
    kinds = {piece.dtype.kind for piece in present}
    gap = np.nan if kinds <= set("iuf") else "" if kinds == {"U"} else None
    filled = [
        np.full((count, *present[0].shape[1:]), gap) if piece is None else piece
        for piece, count in zip(pieces, counts, strict=True)
    ]
    mixed = len(kinds) > 1 and not kinds <= set("iuf")
    return np.concatenate(filled, dtype=object if mixed else None)


def joined_columns(tables: Sequence[Columns], counts: Sequence[int]) -> Columns:
    keys = dict.fromkeys(key for table in tables for key in table)
    return {key: joined([table.get(key) for table in tables], counts) for key in keys}
