"""The distance between indexed families of curves."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.metrics.elastic import ElasticMetric
from shapemetric.metrics.results import Alignment
from shapemetric.support.arrays import Collection, FloatArray, as_numbers, describe

__all__ = ["CurveSetMetric"]


class CurveSetMetric(Metric):
    """The mean of the index-by-index elastic distances over the curves that both shapes have.

    A shape is an array (curves, points, dim) or a list of curves. A missing curve is all NaN or,
    in a list, ``None``. ``align``, ``geodesic``, ``mean`` and the tangent maps work curve by curve,
    so each curve of their results is centred and of length 1; ``assemble`` puts them together.

    Parameters
    ----------
    metric
        Compares two curves of the same index. For faces, ``ElasticMetric(closed=False)``.

    Examples
    --------
    >>> line, corner = [[0, 0], [2, 0]], [[0, 0], [1, 0], [1, 1]]
    >>> metric = CurveSetMetric(ElasticMetric(closed=False))
    >>> round(metric.distance([line, corner, line], [line, corner, None]), 6)
    0.0
    """

    _native: _core.curve_sets.CurveSetMetric
    _metric: ElasticMetric

    def __init__(self, metric: ElasticMetric) -> None:
        if not isinstance(metric, ElasticMetric):
            raise ValueError(f"metric must be an ElasticMetric, not {metric!r}")
        super().__init__(_core.curve_sets.CurveSetMetric(metric._native))
        object.__setattr__(self, "_metric", metric)

    @property
    def metric(self) -> ElasticMetric:
        return self._metric

    def align(self, a: ArrayLike, b: ArrayLike) -> list[Alignment | None]:
        """Each curve's alignment, or ``None`` where either shape lacks the curve."""
        results = self._native.align(self.pack_one(a, 0), self.pack_one(b, 1))
        return [None if result is None else Alignment._from_core(result) for result in results]

    def pairwise(
        self,
        X: Collection,
        Y: Collection | None = None,
        *,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> FloatArray:
        """The distances (len(X), len(Y)) between two collections, or within ``X``."""
        try:
            return super().pairwise(X, Y, n_jobs=n_jobs, progress=progress)
        except ValueError as error:
            if "no curve in common" in str(error):
                _name_disjoint_pair(X, X if Y is None else Y)
            raise

    def assemble(self, shape: ArrayLike, like: ArrayLike) -> FloatArray:
        """(curves, points, dim): each curve of ``shape`` laid over the same curve of ``like``.

        It takes that curve's orientation and length, and its first point or, if closed, its
        centroid. This turns a mean or a geodesic's step back into a face, and changes no distance.
        A curve that ``like`` lacks comes back missing.
        """
        alignments = self.align(like, shape)
        curves, targets = _as_curves(shape, describe(0)), _as_curves(like, describe(1))
        dim = next(one for one in alignments if one is not None).rotation.shape[0]
        result = np.full((len(curves), max(map(len, curves)), dim), np.nan)
        for out, curve, target, one in zip(result, curves, targets, alignments, strict=True):
            if one is not None:
                anchor, length = self._anchor_and_length(curve)
                new_anchor, new_length = self._anchor_and_length(target)
                placed = (curve - anchor) @ one.rotation.T * (new_length / length) + new_anchor
                out[: len(placed)], out[len(placed) :] = placed, placed[-1]
        return result

    def _anchor_and_length(self, curve: FloatArray) -> tuple[FloatArray, float]:
        path = np.vstack([curve, curve[:1]]) if self.metric.closed else curve
        steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
        centroid = np.average((path[1:] + path[:-1]) / 2, axis=0, weights=steps)
        return centroid if self.metric.closed else curve[0], steps.sum()

    def pack_one(self, shape: ArrayLike, index: int, name: str = "") -> _core.Shape:
        curves = _as_curves(shape, describe(index, name))
        try:
            return _core.curve_sets.curve_set(curves, name)
        except ValueError as error:
            raise ValueError(f"{describe(index, name)}: {error}") from None

    def unpack_one(self, shape: _core.Shape) -> FloatArray:
        points = shape.points
        return points.reshape(len(shape.offsets) - 1, -1, points.shape[1])

    def _arguments(self) -> dict[str, Any]:
        return {"metric": self.metric}


def _as_curves(shape: Any, what: str) -> list[FloatArray]:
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


def _name_disjoint_pair(X: Collection, Y: Collection) -> None:
    """Raise for the first pair with no curve in common. The core does not know its names."""

    def held(shapes: Iterable[Any]) -> list[list[bool]]:
        return [[len(curve) > 0 for curve in _as_curves(shape, "")] for shape in shapes]

    def name(shapes: Collection, index: int) -> str:
        names = getattr(shapes, "names", None)
        return describe(index, "" if names is None else str(names[index]))

    rows, columns = held(X), held(Y)
    for i, row in enumerate(rows if columns else []):
        for j in np.flatnonzero(~np.dot(columns, row))[:1]:
            other = name(Y, int(j)) + ("" if Y is X else " of the second collection")
            raise ValueError(f"{name(X, i)} and {other} have no curve in common") from None
