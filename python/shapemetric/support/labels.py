"""Labels: the one place that says which are missing, and which shapes share a class."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapemetric.support.arrays import Collection, IntArray, describe

# Up to this many distinct fractions may be doses or times, if several shapes share each.
_MOST_LEVELS = 12


def labels_of(X: Collection, y: ArrayLike | None) -> Any:
    """``y``, or else the labels that ``X`` carries, or else None."""
    names, index = getattr(X, "names", None), getattr(y, "index", None)
    if (
        names is not None
        and index is not None
        and getattr(index, "dtype", np.dtype(int)).kind == "O"
    ):
        rows = list(map(str, index))
        if rows != list(names) and sorted(rows) == sorted(names):
            warnings.warn(
                "y is indexed by the shapes' names in another order, but is taken by position. "
                "To match it by name, pass y.loc[shapes.names]",
                stacklevel=3,
            )
    return getattr(X, "labels", None) if y is None else y


def warn_if_padded(distinct: Iterable[object]) -> None:
    """Of values that a stray space has split in two."""
    texts = {value for value in distinct if isinstance(value, str)}
    for text in sorted(text for text in texts if text != text.strip() and text.strip() in texts):
        message = f"'{text}' and '{text.strip()}' differ only in spaces, but are separate groups"
        warnings.warn(message, stacklevel=3)


def as_labels(values: ArrayLike, count: int, what: str = "label") -> NDArray[np.object_]:
    """One object per shape. None, NaN, NA and empty text all become None."""
    import pandas as pd

    # As objects, since NumPy would spell a NaN among text as "nan".
    column = np.array(values, dtype=object)
    if column.shape not in ((count,), (count, 1)):
        found = len(column) if column.ndim == 1 else f"an array {column.shape} of"
        raise ValueError(
            f"there are {count} shapes but {found} {what}s; "
            f"give one {what} for each of {count} shapes"
        )
    column = column.ravel()
    column[pd.isna(column)] = None
    column[column == ""] = None
    return column


def encode(
    X: Collection, values: ArrayLike, count: int, what: str
) -> tuple[NDArray[Any], IntArray]:
    """The sorted distinct values, and the place of each shape's value among them."""
    for index, value in enumerate(as_labels(values, count, what)):
        if value is None:
            names = getattr(X, "names", None)
            shape = describe(index, "" if names is None else names[index])
            raise ValueError(f"{shape} has no {what}")
    try:
        distinct, codes = np.unique(np.asarray(values).ravel(), return_inverse=True)
    except TypeError:
        raise ValueError(f"the {what}s must be all numbers or all text") from None
    warn_if_padded(distinct.tolist())
    return distinct, codes.astype(np.int64)


def encode_classes(X: Collection, y: ArrayLike | None, count: int) -> tuple[NDArray[Any], IntArray]:
    """The sorted classes, of which there must be two or more, and each shape's place among them."""
    given = labels_of(X, y)
    if given is None:
        raise ValueError("the shapes have no labels: pass y, with one class per shape")
    classes, codes = encode(X, given, count, "label")
    if len(classes) < 2:
        found = f"every shape is of class {classes.tolist()[0]!r}" if count else "there is no shape"
        raise ValueError(f"at least two classes are needed, but {found}")
    warn_if_continuous(classes[codes])
    return classes, codes


def warn_if_continuous(labels: ArrayLike, *, integers: bool = True) -> None:
    """Warn of labels that look like measurements. Without ``integers``, only fractions do."""
    try:
        numbers = np.array([label for label in np.ravel(labels) if label is not None], dtype=float)
    except (TypeError, ValueError):
        return
    levels = len(np.unique(numbers))
    mostly_alone = 2 * levels > len(numbers)
    if (numbers != numbers.round()).any():
        continuous = levels > _MOST_LEVELS or (mostly_alone and levels > 3)
    else:
        continuous = integers and mostly_alone and levels > _MOST_LEVELS
    if continuous:
        warnings.warn(
            f"the labels look continuous: {len(numbers)} shapes have {levels} different numbers, "
            "and each is taken as a class. To relate shape to a measurement, use linear_model",
            stacklevel=4,
        )
