"""The Procrustes distance between landmark configurations."""

import warnings
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.metrics.parameters import Parameter
from shapemetric.metrics.results import Alignment
from shapemetric.shapes import Shapes, identity_of
from shapemetric.support.arrays import Collection, FloatArray, as_flag, as_numbers, describe
from shapemetric.support.execution import execution

_MOST_NAMED = 20


class ProcrustesMetric(Metric, built_in=True):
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
    point_names
        The landmarks that the weights are for, in order. ``Shapes`` that name their landmarks are
        matched to them by name.

    Notes
    -----
    ``mean`` is generalised Procrustes analysis, if there are no weights. The mean takes the first
    shape's pose, and a sample that mixes mirror images gives a warning that names the odd ones.

    Examples
    --------
    >>> square = [[0, 0], [1, 0], [1, 1], [0, 1]]
    >>> kite = [[0, 0], [1, 0], [2, 2], [0, 1]]
    >>> round(ProcrustesMetric().distance(square, kite), 3)
    0.437
    >>> ProcrustesMetric([1, 1, 0.1, 1]).distance(square, kite) < 0.437
    True
    >>> mean = ProcrustesMetric().mean([[[0, 0], [3, 0], [0, 3]], [[0, 0], [0, 6], [-6, 0]]])
    >>> mean.aligned.shape, mean.sizes.round(2).tolist(), round(mean.variance, 9)
    ((2, 3, 2), [3.46, 6.93], 0.0)
    """

    _native: _core.landmarks.ProcrustesMetric

    #: M, (points, points) and read-only, or ``None`` for the plain distance.
    weights = Parameter[FloatArray | None]()
    reflection = Parameter[bool]()
    point_names = Parameter[tuple[str, ...] | None]()

    def __init__(
        self,
        weights: ArrayLike | None = None,
        *,
        reflection: bool = False,
        point_names: Sequence[str] | None = None,
    ) -> None:
        self._build(
            weights=None if weights is None else _as_weights(weights),
            reflection=as_flag(reflection, "reflection"),
            point_names=Shapes([], point_names=point_names).point_names,
        )

    def get_params(self, deep: bool = False) -> dict[str, Any]:
        parameters = super().get_params(deep)
        if self.point_names is None:
            parameters.pop("point_names", None)
        return parameters

    def align(self, a: ArrayLike, b: ArrayLike) -> Alignment:
        """The rotation of ``b`` onto ``a`` that attains the distance.

        With ``D = reference - aligned``, the distance is ``sqrt(trace(D.T @ M @ D))``.
        """
        return Alignment.from_core(self._native.align(self.pack_one(a, 0), self.pack_one(b, 1)))

    def arrange(self, X: Collection) -> Collection:
        if self.point_names is None or (shapes := identity_of(X)) is None:
            return X
        return shapes.matched_to(self.point_names, "these shapes", "the metric's weights")

    def exemplar(self, shapes: _core.Shapes, n_jobs: int | None) -> FloatArray | None:
        with execution(n_jobs) as run:
            mirrored = _core.landmarks.find_mirrored(shapes, shapes[0], run)
        return None if mirrored else shapes[0].points

    def check_sample(
        self, shapes: _core.Shapes, n_jobs: int | None, known: FloatArray | None = None
    ) -> None:
        """Name the shapes that mirror the rest, or the ``known`` shape."""
        if self.reflection:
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


def _as_weights(weights: ArrayLike) -> FloatArray:
    array = as_numbers(weights, "weights")
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"weights must be (points,) or (points, points), not {array.shape}")
    return array.reshape(len(array), -1)
