"""Class labels, as the supervised estimators take them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapemetric.support.arrays import Collection, IntArray, describe


def reusable(X: Collection) -> Collection:
    """``X``, in a form that can be read more than once."""
    return list(X) if isinstance(X, Iterator) else X


def encode_classes(X: Collection, y: ArrayLike | None, count: int) -> tuple[NDArray[Any], IntArray]:
    """The sorted classes, of which there must be two or more, and each shape's place among them."""
    given = getattr(X, "labels", None) if y is None else y
    if given is None:
        raise ValueError("the shapes have no labels: pass y, with one class a shape")
    classes, codes = encode(X, given, count, "label")
    if len(classes) < 2:
        found = f"every shape is of class {classes.tolist()[0]!r}" if count else "there is no shape"
        raise ValueError(f"at least two classes are needed, but {found}")
    return classes, codes


def encode(
    X: Collection, values: ArrayLike, count: int, what: str
) -> tuple[NDArray[Any], IntArray]:
    """The sorted distinct values, and the place of each shape's value among them."""
    import pandas as pd

    column = np.asarray(values)
    if column.shape not in ((count,), (count, 1)):
        found = len(column) if column.ndim == 1 else f"an array {column.shape} of"
        raise ValueError(f"there are {count} shapes but {found} {what}s")
    # As objects, since NumPy would spell a NaN among text as "nan".
    objects = pd.Series(np.asarray(values, dtype=object).ravel())
    for index in np.flatnonzero(objects.isna() | (objects == "")):
        names = getattr(X, "names", None)
        raise ValueError(
            f"{describe(int(index), '' if names is None else names[index])} has no {what}"
        )
    try:
        distinct, codes = np.unique(column.ravel(), return_inverse=True)
    except TypeError:
        raise ValueError(f"the {what}s must be all numbers or all text") from None
    return distinct, codes.astype(np.int64)
