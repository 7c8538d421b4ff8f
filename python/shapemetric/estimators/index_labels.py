"""An index keeps its labels as text with a type, so that C++ reads them too."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapemetric import _core
from shapemetric.support.arrays import Collection
from shapemetric.support.labels import as_labels, labels_of, warn_if_continuous

# The values of the core's Labels::Type.
_TEXT, _INTEGER, _REAL, _BOOLEAN = range(4)


def to_core(X: Collection, y: Any, count: int) -> _core.search.Labels:
    """``y``, or else the labels that ``X`` carries. None stands for no label."""
    if (given := labels_of(X, y)) is None:
        return _core.search.Labels([], _TEXT)
    labels = as_labels(given, count)
    warn_if_continuous(labels, integers=False)  # A gallery may hold one shape per numbered person.
    types = {_type_of(cls) for cls in set(map(type, labels)) - {type(None)}}
    common = types.pop() if len(types) == 1 else _REAL if types == {_INTEGER, _REAL} else _TEXT
    return _core.search.Labels(["" if label is None else str(label) for label in labels], common)


def from_core(labels: _core.search.Labels) -> NDArray[Any] | None:
    """None if no shape has a label. If only some have, an array of objects with None in it."""
    # Version 0.1 stored a missing number as "nan".
    texts = ["" if labels.type == _REAL and text == "nan" else text for text in labels.texts]
    if not any(texts):
        return None
    parse: Any = (str, int, float, "True".__eq__)[labels.type]
    values = [parse(text) if text else None for text in texts]
    # NumPy pads all text to the longest, so one long label could fill the memory.
    plain = all(texts) and max(map(len, texts)) <= 256
    return np.array(values, dtype=None if plain else object)


def _type_of(cls: type) -> int:
    if issubclass(cls, bool | np.bool_):
        return _BOOLEAN
    if cls is int or issubclass(cls, np.integer):
        return _INTEGER
    return _REAL if issubclass(cls, float | np.floating) else _TEXT
