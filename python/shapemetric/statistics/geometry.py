"""The ordinary measurements of one shape: its size, and ratios that describe its form."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from shapemetric.support.arrays import FloatArray

Measurements = dict[str, float]

# An area below this share of the squared perimeter is rounding.
_FLAT = 1e-12


def sizes_of(block: FloatArray, kind: str | None) -> FloatArray:
    """Each shape's centroid size or length. A curve set has the mean length of its curves."""
    if kind in (None, "landmarks"):
        variances = block.var(axis=-2).reshape(len(block), -1).sum(axis=1)
        return np.asarray(np.sqrt(block.shape[-2] * variances))
    path = np.concatenate([block, block[..., :1, :]], axis=-2) if kind == "outlines" else block
    lengths = np.nansum(np.linalg.norm(np.diff(path, axis=-2), axis=-1), axis=-1)
    lengths = lengths.reshape(len(block), -1)
    return np.asarray(lengths.sum(axis=1) / np.maximum(np.count_nonzero(lengths, axis=1), 1))


def _of_outline(points: FloatArray) -> Measurements:
    points = points - points.mean(axis=0)
    following = np.roll(points, -1, axis=0)
    perimeter = _length(np.vstack([points, points[:1]]))
    if points.shape[1] != 2:
        return {"perimeter": perimeter}

    # Green's theorem: each edge and the origin make a triangle of this signed area.
    triangles = (points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0]) / 2
    area = abs(triangles.sum())
    hull_area = hull_perimeter = major = minor = np.nan
    if area > _FLAT * perimeter**2:
        weights, sums = triangles / triangles.sum(), points + following
        centroid = weights @ sums / 3
        moments = sum((part.T * weights) @ part for part in (points, following, sums)) / 12
        minor, major = 4 * np.sqrt(np.linalg.eigvalsh(moments - np.outer(centroid, centroid)))
        hull_area, hull_perimeter = _hull(points / perimeter) * [perimeter**2, perimeter]
    return {
        "area": area,
        "perimeter": perimeter,
        "major_axis": major,
        "minor_axis": minor,
        "circularity": 4 * np.pi * area / perimeter**2,
        "solidity": area / hull_area,
        "convexity": hull_perimeter / perimeter,
        "elongation": major / minor,
    }


def _of_curve(points: FloatArray) -> Measurements:
    length, span = _length(points), _length(points[[0, -1]])
    return {"length": length, "span": span, "straightness": span / length}


def _of_landmarks(points: FloatArray) -> Measurements:
    return {"centroid_size": sizes_of(points[None], "landmarks")[0]}


def _of_curve_set(curves: FloatArray) -> Measurements:
    return {"mean_length": sizes_of(curves[None], "curves")[0] or np.nan}


#: For each kind of shape. What a shape does not define is NaN, with NumPy's warning.
MEASURERS: dict[str, Callable[[FloatArray], Measurements]] = {
    "outlines": _of_outline,
    "curves": _of_curve,
    "landmarks": _of_landmarks,
    "curve_sets": _of_curve_set,
}


def _length(points: FloatArray) -> np.float64:
    return np.float64(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def _hull(points: FloatArray) -> FloatArray:
    """The area and the perimeter of the convex hull."""
    try:
        hull = ConvexHull(points)
    except QhullError:
        return np.full(2, np.nan)
    return np.array([hull.volume, hull.area])
