"""An index keeps its labels and metadata as text with a type, so that C++ reads them too."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapemetric import _core
from shapemetric.migrations import upgrade_label_texts
from shapemetric.shapes import identity_of
from shapemetric.shapes.columns import Columns, as_text, find_column, side_by_side
from shapemetric.shapes.gaps import as_cells, is_missing
from shapemetric.shapes.labels import as_labels, labels_of, warn_if_continuous
from shapemetric.shapes.origin import OTHER_OBJECTS
from shapemetric.support.arrays import Collection

Metadata: TypeAlias = list[tuple[str, _core.search.Labels]]

#: The columns that ``Shapes`` keep in ``sources``.
_SOURCES = (
    "source",
    "object",
    "position_x",
    "position_y",
    "pixel_width",
    "pixel_height",
    OTHER_OBJECTS,
)
#: Leads the stored name of a user's column that is called like one of ours.
_ESCAPE = "metadata."
_OURS = ("name", "label", *_SOURCES)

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
    stored = dict(shapes.sources)
    for name, column in shapes.metadata.items():
        if not (name in stored and np.array_equal(column, stored[name])):
            is_taken = name in _OURS or name in stored or name.startswith(_ESCAPE)
            stored[_ESCAPE + name if is_taken else name] = column
    columns = []
    for name, column in stored.items():
        if column.ndim > 1:
            values: Any = [str(row) for row in column.tolist()]
        elif column.dtype.kind in "Mm":
            values = as_cells(column)
        else:
            values = list(column)  # NumPy's own scalars, so that a float32 of 0.1 is spelled so.
        values = as_labels(values, len(column))
        if any(value is not None for value in values):
            columns.append((name, _to_core(values)))
    return columns


def labels_from_core(labels: _core.search.Labels) -> NDArray[Any] | None:
    """None if no shape has a label. If only some have, an array of objects with None in it."""
    texts = upgrade_label_texts(labels.texts, labels.type == _REAL)
    return _from_core(texts, labels.type, None) if any(texts) else None


def columns_from_core(stored: Metadata) -> tuple[Columns, Columns]:
    """The metadata and the sources. A gap is NaN among real numbers, and else None."""
    columns = {name: _column_from_core(one) for name, one in stored}
    sources = {name: columns.pop(name) for name in _SOURCES if name in columns}
    return {name.removeprefix(_ESCAPE): column for name, column in columns.items()}, sources


def metadata_from_core(stored: Metadata) -> Columns:
    """The sources and the metadata in one table, named as in ``Shapes.columns``."""
    names = {key: name for name, key in _shown_names([key for key, _ in stored]).items()}
    return {names[key]: _column_from_core(one) for key, one in stored}


def column_names(stored: Metadata) -> list[str]:
    """The keys of ``metadata_from_core``."""
    keys = [name for name, _ in stored]
    return [name for name, key in _shown_names(keys).items() if key in keys]


def stored_name(name: str, stored: Iterable[str]) -> str:
    """What the core calls the column that a user means by ``name``."""
    names = _shown_names(list(stored))
    return names[find_column(str(name), names)]


def _shown_names(stored: list[str]) -> dict[str, str]:
    """Each column's name for users, and its name in the core."""
    ours = {name: name for name in ("name", "label", *stored) if name in _OURS}
    theirs = {name.removeprefix(_ESCAPE): name for name in stored if name not in _OURS}
    return {name: str(key) for name, key in side_by_side(ours, theirs).items()}


def spellings(values: Iterable[Any], column_type: int) -> list[str]:
    """The values, in every way that a column of this type may hold them."""
    found = [_spellings(value, column_type) for value in values]
    return list(dict.fromkeys(text for texts in found for text in texts))


def _spellings(value: Any, column_type: int) -> list[str]:
    text = as_text(value)
    if is_missing([value]).all():
        return ["", text] if isinstance(value, str) else [""]
    if column_type == _BOOLEAN:
        return [{"1": "True", "0": "False"}.get(text, text.capitalize())]
    if column_type == _TEXT:  # which may have held numbers until text was added to it
        whole = re.fullmatch(r"(0|-?[1-9][0-9]*)(?:\.0)?", text)
        return [whole[1], f"{whole[1]}.0"] if whole else [text]
    with suppress(ValueError):
        return [str(int(text))]
    with suppress(ValueError):
        return [str(float(text))]
    return [text]


def _to_core(values: NDArray[np.object_]) -> _core.search.Labels:
    """None stands for a missing value."""
    types = {_type_of(cls) for cls in set(map(type, values)) - {type(None)}}
    common = types.pop() if len(types) == 1 else _REAL if types == {_INTEGER, _REAL} else _TEXT
    # 3.0 is spelled 3, so that it is one level with the text "3" if text joins the column later.
    spelled = ("" if one is None else as_text(one) for one in values)
    texts = [text.encode(errors="backslashreplace") for text in spelled]  # for odd file names
    return _core.search.Labels(texts, common)


def _column_from_core(column: _core.search.Labels) -> NDArray[Any]:
    return _from_core(column.texts, column.type, np.nan if column.type == _REAL else None)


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
