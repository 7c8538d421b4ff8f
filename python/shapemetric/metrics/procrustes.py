"""The Procrustes distance between landmark configurations."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.metrics.results import Alignment, MeanShape
from shapemetric.support.arrays import Collection, FloatArray, as_flag, as_numbers, describe
from shapemetric.support.execution import execution, interruptible

_MOST_NAMED = 20


class ProcrustesMetric(Metric):
    """The distance between landmarks once position, size and rotation are removed.

    With both shapes centred and scaled to size 1, and D the difference left after the best
    rotation, it is ``sqrt(trace(D.T @ M @ D))``. Without weights that is the partial Procrustes
    distance.

    Parameters
    ----------
    weights
        One positive weight a landmark, or the symmetric positive definite matrix M, for up to
        4,000 landmarks. ``ProcrustesMetricLearner`` finds M from labelled shapes.
    reflection
        Whether the mirror image counts as the same shape.

    Examples
    --------
    >>> square = [[0, 0], [1, 0], [1, 1], [0, 1]]
    >>> kite = [[0, 0], [1, 0], [2, 2], [0, 1]]
    >>> round(ProcrustesMetric().distance(square, kite), 3)
    0.437
    >>> ProcrustesMetric([1, 1, 0.1, 1]).distance(square, kite) < 0.437
    True
    """

    _native: _core.landmarks.ProcrustesMetric

    def __init__(self, weights: ArrayLike | None = None, *, reflection: bool = False) -> None:
        matrix = np.empty((0, 0)) if weights is None else _as_weights(weights)
        build = partial(_core.landmarks.ProcrustesMetric, matrix, as_flag(reflection, "reflection"))
        super().__init__(build() if weights is None else interruptible(build))

    @property
    def weights(self) -> FloatArray | None:
        """M, (points, points) and read-only, or ``None`` for the plain distance."""
        return self._native.weights if self._native.weights.size else None

    @property
    def reflection(self) -> bool:
        return self._native.reflection

    def align(self, a: ArrayLike, b: ArrayLike) -> Alignment:
        """The rotation of ``b`` that attains the distance.

        With ``D = reference - aligned``, the distance is ``sqrt(trace(D.T @ M @ D))``.
        """
        return Alignment._from_core(self._native.align(self.pack_one(a, 0), self.pack_one(b, 1)))

    def mean(
        self, X: Collection, *, n_jobs: int | None = None, progress: bool = False
    ) -> MeanShape:
        """The mean shape, with the aligned shapes and their centroid sizes.

        Without weights this is generalised Procrustes analysis. The mean takes the first shape's
        pose. A sample that mixes mirror images gives a warning that names the odd ones.

        Examples
        --------
        >>> mean = ProcrustesMetric().mean([[[0, 0], [3, 0], [0, 3]], [[0, 0], [0, 6], [-6, 0]]])
        >>> mean.aligned.shape, mean.sizes.round(2).tolist(), round(mean.variance, 9)
        ((2, 3, 2), [3.46, 6.93], 0.0)
        """
        shapes = self.pack(X)
        mean = super().mean(shapes, n_jobs=n_jobs, progress=progress)  # type: ignore[arg-type]
        warn_if_mirrored(self, shapes, n_jobs)
        return mean

    def _arguments(self) -> dict[str, Any]:
        return {"weights": self.weights, "reflection": self.reflection}


def _as_weights(weights: ArrayLike) -> FloatArray:
    array = as_numbers(weights, "weights")
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"weights must be (points,) or (points, points), not {array.shape}")
    return array.reshape(len(array), -1)


def warn_if_mirrored(
    metric: Metric, shapes: _core.Shapes, n_jobs: int | None, known: FloatArray | None = None
) -> None:
    """Name the shapes that mirror the rest, or the ``known`` shape, if ``metric`` minds."""
    if not isinstance(metric, ProcrustesMetric) or metric.reflection:
        return
    with execution(n_jobs) as run:
        if known is None:
            odd = _core.landmarks.find_mirrored(shapes, run)
        else:
            odd = _core.landmarks.find_mirrored(shapes, _core.Shape(known), run)
    if not odd:
        return
    named = ", ".join(describe(index, shapes[index].name) for index in odd[:_MOST_NAMED])
    more = f" and {len(odd) - _MOST_NAMED} more" if len(odd) > _MOST_NAMED else ""
    warnings.warn(
        f"mixed handedness: {named}{more} "
        f"{'is a mirror image' if len(odd) == 1 else 'are mirror images'} of "
        f"{'the rest' if known is None else 'the training shapes'}. "
        "Negate one coordinate of each, or allow reflection",
        stacklevel=3,
    )
