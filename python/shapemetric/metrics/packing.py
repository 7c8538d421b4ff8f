"""Between Python's arrays and the core's shapes, for curve sets and for shapes of any form."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.shapes import KINDS, Shapes, identity_of
from shapemetric.shapes.further_rings import rings_of, with_rings
from shapemetric.support.arrays import Collection, FloatArray, as_numbers, as_points, describe


def kind_number(kind: str | None) -> int:
    """A kind of shape as the core's ``ShapeKind``, in which 0 is any other."""
    return KINDS.index(kind) + 1 if kind in KINDS else 0


def as_curves(shape: Any, what: str) -> list[FloatArray]:
    """The curves of one shape. A missing one has no rows."""
    form = f"{what} must be an array (curves, points, dim) or a list of curves"
    if not np.iterable(shape) or isinstance(shape, str | bytes):
        raise ValueError(f"{form}, not {type(shape).__name__}")
    curves = []
    for index, given in enumerate(shape):
        curve = as_numbers(np.nan if given is None else given, f"{what}: curve {index}")
        if np.isnan(curve).all():
            curve = np.empty((0, 0))
        elif curve.ndim != 2:
            raise ValueError(f"{form}, but its curve {index} is {curve.shape}, not (points, dim)")
        curves.append(curve)
    return curves


def pack_curves(shape: ArrayLike, index: int, name: str) -> _core.Shape:
    if isinstance(shape, np.ndarray) and shape.ndim == 3 and shape.size:
        block = as_numbers(shape, describe(index, name))
        if not np.isnan(block[:, 0]).any():  # No curve is missing, so it goes over in one piece.
            points = block.reshape(-1, block.shape[2])
            return _core.Shape(points, name, range(0, len(points) + 1, block.shape[1]))
    curves = as_curves(shape, describe(index, name))
    try:
        return _core.curves.curve_set(curves, name)
    except ValueError as error:
        raise ValueError(f"{describe(index, name)}: {error}") from None


def pack_any(shape: Any, index: int, name: str) -> _core.Shape:
    """A list of points or a curve set, whichever ``shape`` is."""
    if isinstance(shape, list | tuple):
        nested = any(np.ndim(part) == 2 for part in shape)
    else:
        nested = np.ndim(shape) == 3 and np.shape(shape)[1:] != (1, 2)  # else a contour of OpenCV's
    if nested:
        return pack_curves(shape, index, name)
    return _core.Shape(as_points(shape, describe(index, name)), name)


def pack_region(shape: Any, index: int, name: str) -> _core.Shape:
    """An outline with its holes and parts: ``offsets`` split ``points``, the outer outline first.

    A plain outline has no offsets.
    """
    points = as_points(shape, describe(index, name))
    if not (rings := rings_of(shape)):
        return _core.Shape(points, name)
    offsets = np.cumsum([0, len(points), *map(len, rings)]).tolist()
    return _core.Shape(np.concatenate([points, *rings]), name, offsets)


def unpack_any(shape: _core.Shape) -> FloatArray:
    """(points, dim), or (curves, points, dim) with missing curves NaN and short ones padded."""
    points, offsets = shape.points, shape.offsets
    if not offsets:
        return points
    counts = np.diff(offsets)
    curves = np.full((len(counts), counts.max(), points.shape[1]), np.nan)
    for curve, start, count in zip(curves, offsets, counts, strict=False):
        if count:  # Repeating its last point leaves a curve as it is.
            curve[:count], curve[count:] = points[start : start + count], points[start + count - 1]
    return curves


def as_shapes(X: Collection) -> Shapes:
    """``X`` as ``Shapes``, even if it holds OpenCV's contours or curve sets with missing curves."""
    if (shapes := identity_of(X)) is not None:
        return shapes
    if not np.iterable(X) or isinstance(X, str | bytes):
        raise ValueError(f"expected a collection of shapes, not {type(X).__name__}")
    return Shapes(
        with_rings(unpack_any(pack_any(shape, index, "")), rings_of(shape))
        for index, shape in enumerate(X)
    )
