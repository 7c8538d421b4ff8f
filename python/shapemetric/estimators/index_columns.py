"""An index keeps its labels and metadata as text with a type, so that C++ reads them too."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapemetric import _core
from shapemetric.shapes import identity_of
from shapemetric.shapes.columns import Columns
from shapemetric.support.arrays import Collection
from shapemetric.support.labels import as_labels, labels_of, warn_if_continuous

Metadata: TypeAlias = list[tuple[str, _core.search.Labels]]

#: The columns that ``Shapes`` keep in ``sources``.
SOURCES = ("source", "object", "position_x", "position_y", "pixel_width", "pixel_height")

# The values of the core's Labels::Type.
_TEXT, _INTEGER, _REAL, _BOOLEAN = range(4)


def labels_to_core(X: Collection, y: Any, count: int) -> _core.search.Labels:
    """``y``, or else the labels that ``X`` carries."""
    if (given := labels_of(X, y)) is None:
        return _core.search.Labels([], _TEXT)
    labels = as_labels(given, count)
    warn_if_continuous(labels, integers=False)  # A gallery may hold one shape per numbered person.
    return _to_core(labels)


def metadata_to_core(X: Collection) -> Metadata:
    """The metadata and the sources of ``X``, but for columns that hold no value."""
    if (shapes := identity_of(X)) is None:
        return []
    columns = []
    for name, column in (shapes.sources | shapes.metadata).items():
        if column.ndim > 1:
            values: Any = [str(row) for row in column.tolist()]
        elif column.dtype.kind in "Mm":
            values = np.where(np.isnat(column), "", column.astype(str))
        else:
            values = list(column)  # NumPy's own scalars, so that a float32 of 0.1 is spelled so.
        values = as_labels(values, len(column))
        if any(value is not None for value in values):
            columns.append((name, _to_core(values)))
    return columns


def labels_from_core(labels: _core.search.Labels) -> NDArray[Any] | None:
    """None if no shape has a label. If only some have, an array of objects with None in it."""
    # Version 0.1 stored a missing number as "nan".
    texts = ["" if labels.type == _REAL and text == "nan" else text for text in labels.texts]
    return _from_core(texts, labels.type, None) if any(texts) else None


def metadata_from_core(metadata: Metadata) -> Columns:
    """A missing value is NaN among real numbers, "" among text, and else None."""
    gaps = {_TEXT: "", _REAL: np.nan}
    return {name: _from_core(one.texts, one.type, gaps.get(one.type)) for name, one in metadata}


def spellings(values: Any, column_type: int) -> list[str]:
    """One value or several, as a column of this type would hold them. None is a missing one."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    given = list(values) if several else [values]
    return [_spelling(value, column_type) for value in as_labels(given, len(given), "value")]


def _spelling(value: Any, column_type: int) -> str:
    text = "" if value is None else str(value)
    if column_type == _BOOLEAN:
        return {"1": "True", "0": "False"}.get(text, text.capitalize())
    if column_type != _TEXT:
        with suppress(ValueError):
            return str(int(text)) if column_type == _INTEGER else str(float(text))
        with suppress(ValueError):
            return str(float(text))
    return text


def _to_core(values: NDArray[np.object_]) -> _core.search.Labels:
    """None stands for a missing value."""
    types = {_type_of(cls) for cls in set(map(type, values)) - {type(None)}}
    common = types.pop() if len(types) == 1 else _REAL if types == {_INTEGER, _REAL} else _TEXT
    # A file's name need not be valid Unicode.
    texts = [b"" if one is None else str(one).encode(errors="backslashreplace") for one in values]
    return _core.search.Labels(texts, common)


def _from_core(texts: list[str], column_type: int, gap: Any) -> NDArray[Any]:
    parse: Any = (str, int, float, "True".__eq__)[column_type]
    values = [parse(text) if text else gap for text in texts]
    # NumPy pads all text to the longest, so one long value could fill the memory.
    plain = (gap is not None or all(texts)) and max(map(len, texts), default=0) <= 256
    return np.array(values, dtype=None if plain else object)


def _type_of(cls: type) -> int:
    if issubclass(cls, bool | np.bool_):
        return _BOOLEAN
    if cls is int or issubclass(cls, np.integer):
        return _INTEGER
    return _REAL if issubclass(cls, float | np.floating) else _TEXT
