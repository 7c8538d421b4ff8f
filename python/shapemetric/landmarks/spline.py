"""The thin-plate spline."""

from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.support.arrays import FloatArray, as_points


class ThinPlateSpline:
    """The deformation of least bending energy that carries ``source`` onto ``target``.

    Parameters
    ----------
    source, target : array (points, dim)
        The source must span a plane at least. If it spans only a plane in space, points off that
        plane move as their foot on it does.
    smoothing
        At 0 the spline passes through the targets. Above 0 it passes near them and bends less.
        It does not depend on the shapes' size.

    Examples
    --------
    >>> square = [[0, 0], [1, 0], [1, 1], [0, 1]]
    >>> spline = ThinPlateSpline(square, [[0, 0], [1, 0], [2, 2], [0, 1]])
    >>> spline([[0.5, 0.5]]).round(6).tolist()
    [[0.75, 0.75]]
    """

    def __init__(self, source: ArrayLike, target: ArrayLike, smoothing: float = 0.0) -> None:
        self._native = _core.landmarks.ThinPlateSpline(
            as_points(source, "source"), as_points(target, "target"), smoothing
        )

    def __call__(self, points: ArrayLike) -> FloatArray:
        """Where ``points``, an array (n, dim), go."""
        return self._native(as_points(points, "points"))
