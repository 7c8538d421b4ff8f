"""Shapes as points to draw: checked, turned to the viewer and joined up."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from shapemetric.metrics.base import Metric
from shapemetric.metrics.curve_set import CurveSetMetric
from shapemetric.support.arrays import (
    Collection,
    FloatArray,
    IntArray,
    as_numbers,
    as_points,
    describe,
)

_MOST_LINKED, _MOST_WITH_HULL = 300, 30
_TILT = Rotation.from_euler("yx", [-25, 20], degrees=True).as_matrix()


def flatten(shape: Any, what: str = "the shape") -> FloatArray:
    """A shape as (rows, 2 or 3). Each curve of a curve set is followed by a row of NaN."""
    if not hasattr(shape, "ndim") or shape.dtype == object:
        nested = np.iterable(shape) and any(np.ndim(part) == 2 for part in shape)
    else:
        nested = shape.ndim == 3
    if nested:
        curves = [as_numbers(np.nan if curve is None else curve, what) for curve in shape]
        curves = [as_points(c, what) for c in curves if c.ndim == 2 or not np.isnan(c).all()]
        points = np.vstack([np.pad(c, ((0, 1), (0, 0)), constant_values=np.nan) for c in curves])
    else:
        points = as_points(shape, what)
    if points.shape[1] not in (2, 3):
        raise ValueError(f"only 2D and 3D shapes can be drawn, but {what} is {points.shape}")
    if np.isinf(points).any():
        raise ValueError(f"{what} has an infinite coordinate")
    return np.where(np.isnan(points).any(axis=1, keepdims=True), np.nan, points)


def flatten_all(shapes: Collection) -> list[FloatArray]:
    if not np.iterable(shapes) or isinstance(shapes, str | bytes):
        raise ValueError(f"expected a collection of shapes, not {type(shapes).__name__}")
    names = getattr(shapes, "names", None)
    flat = [
        flatten(s, describe(i, "" if names is None else names[i])) for i, s in enumerate(shapes)
    ]
    if not flat:
        raise ValueError("there are no shapes to draw")
    return flat


def known(points: FloatArray) -> FloatArray:
    """The rows that are not missing, or the origin if all are."""
    rows = points[~np.isnan(points[:, 0])]
    return rows if len(rows) else np.zeros((1, points.shape[1]))


def pieces(points: FloatArray) -> list[FloatArray]:
    """The runs of rows between rows of NaN."""
    runs = np.split(points, np.flatnonzero(np.isnan(points[:, 0])))
    return [known(run) for run in runs if not np.isnan(run).all()]


def box(points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The centre and the sides of the bounding box."""
    rows = known(points)
    return (rows.max(axis=0) + rows.min(axis=0)) / 2, np.ptp(rows, axis=0)


def principal_axes(points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The spread along each principal axis, largest first, and those axes as rows."""
    centred = known(points) - known(points).mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return np.sqrt(variances[::-1].clip(0)), axes.T[::-1]


def rank_of(points: FloatArray) -> int:
    """1 for points on a line, 2 for points in a plane."""
    spreads = principal_axes(points)[0]
    return int((spreads > 1e-6 * spreads[0]).sum())


def view_of(points: FloatArray) -> FloatArray:
    """A rotation with rows right, up and towards the viewer, who faces a 3D shape's broad side.

    The view is a little oblique, so that depth shows, and keeps y (or else z) up.
    """
    if points.shape[1] == 2:
        return np.eye(2)
    towards = principal_axes(points)[1][2]
    nearest = np.abs(towards).argmax()
    towards = towards * np.sign(towards[nearest])
    right = np.cross(np.eye(3)[2 if nearest == 1 else 1], towards)
    right /= np.linalg.norm(right)
    return np.asarray(_TILT @ np.array([right, np.cross(towards, right), towards]))


def visible_magnification(distance: float) -> int:
    """The whole factor, up to 10, that makes a difference between shapes large enough to see."""
    return int(np.clip(0.15 / max(distance, 1e-3), 1, 10))


def turned_onto(metric: Metric, reference: ArrayLike, shape: ArrayLike) -> FloatArray:
    """``shape``, flattened, in the rotation that matches ``reference``."""
    if isinstance(metric, CurveSetMetric):
        return flatten(metric.assemble(shape, reference))
    return np.asarray(flatten(shape) @ metric.align(reference, shape).rotation.T)


def most_complete(shapes: Collection) -> Any:
    """The first of the shapes with the fewest missing curves."""
    return min(shapes, key=lambda shape: -len(pieces(flatten(shape))))


def drawable(metric: Metric, shapes: Collection, like: ArrayLike | None) -> list[FloatArray]:
    """Shapes that a metric computed, flattened. A curve set's curves are placed as in ``like``."""
    if not isinstance(metric, CurveSetMetric):
        return flatten_all(shapes)
    if like is None:
        raise ValueError("to draw curve sets pass like=, a real shape whose curves give the layout")
    return [flatten(metric.assemble(shape, like)) for shape in shapes]


def neighbour_links(points: FloatArray) -> IntArray:
    """The relative neighbourhood graph: pairs with no third point nearer to both.

    A few landmarks in a plane also get their convex hull, which gives them a silhouette.
    """
    present = np.flatnonzero(~np.isnan(points[:, 0]))
    if not 1 < len(present) <= _MOST_LINKED:
        return np.empty((0, 2), dtype=np.int64)
    distances = cdist(points[present], points[present])
    detours = np.array([np.maximum(row, distances).min(axis=1) for row in distances])
    linked = distances <= detours * (1 + 1e-9)
    if len(present) <= _MOST_WITH_HULL and points.shape[1] == 2 == rank_of(points):
        linked[tuple(np.sort(ConvexHull(points[present] - box(points)[0]).simplices).T)] = True
    return present[np.argwhere(np.triu(linked, 1))]


def as_links(links: ArrayLike, count: int) -> IntArray:
    pairs = as_numbers(links, "links")
    if pairs.size and (pairs.shape[1:] != (2,) or not np.isin(pairs, np.arange(count)).all()):
        raise ValueError(f"links must be pairs of landmark indices from 0 to {count - 1}")
    return pairs.reshape(-1, 2).astype(np.int64)
