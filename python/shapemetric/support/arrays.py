"""Turning what users pass into float64 arrays, with errors that name the shape."""

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapemetric import _core

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.int64]
#: An array (n, points, dim), a ragged sequence of shapes, or ``Shapes``.
Collection: TypeAlias = Iterable[Any]


def describe(index: int, name: str = "") -> str:
    """What an error calls a shape: its name, else its index."""
    return f"shape '{name}'" if name else f"shape {index}"


def reusable(X: Collection) -> Collection:
    """``X``, in a form that can be read more than once."""
    return list(X) if isinstance(X, Iterator) else X


def as_numbers(values: ArrayLike, what: str) -> FloatArray:
    """``values`` as float64. Masked entries become NaN."""
    if isinstance(values, np.ndarray):  # a view or a mapped file can be larger than memory
        _core.check_memory(8.0 * values.size, what)
    try:
        array = np.asanyarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype.name}")
        if type(array) is not np.ndarray:
            array = np.ma.filled(array.astype(np.float64), np.nan)
        return np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{what} is not an array of real numbers: {error}") from None


def as_points(shape: ArrayLike, what: str) -> FloatArray:
    """One shape as a float64 array (points, dim)."""
    points = as_numbers(shape, what)
    if points.ndim == 3 and points.shape[1:] == (1, 2):  # a contour from OpenCV
        points = points[:, 0]
    if points.ndim != 2:
        hint = " (a collection is (n, points, dim), or [shape] for one)" if points.ndim == 1 else ""
        raise ValueError(f"{what} must be an array (points, dim), not {points.shape}{hint}")
    return points


def as_integer(value: object, what: str, least: int, most: int = 2**31 - 1) -> int:
    """An integer argument, checked against its limits."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise ValueError(f"{what} must be an integer, not {value!r}")
    if not least <= value <= most:
        limits = f"at least {least}" if value < least and most == 2**31 - 1 else None
        raise ValueError(f"{what} must be {limits or f'from {least} to {most}'}, not {value}")
    return int(value)


def as_real(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{what} must be a number, not {value!r}")
    return float(value)


def as_flag(value: object, what: str) -> bool:
    """A true-or-false argument. Text is refused, since "False" would count as true."""
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise ValueError(f"{what} must be True or False, not {value!r}")
    return bool(value)
