"""The Procrustes distance between landmark configurations."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.metrics.parameters import Parameter
from shapemetric.shapes import Shapes, identity_of
from shapemetric.support.arrays import Collection, FloatArray, as_flag, as_numbers, describe
from shapemetric.support.execution import execution
from shapemetric.support.notices import HandednessWarning, notify

_MOST_NAMED = 20
# This many shapes show a sample's hand well enough.
_MOST_SURVEYED = 256
# This share of a sample may be training shapes. So few decide no test, and may match by chance.
_MOST_SEEN = 0.01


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
    shape's pose, and a sample that mixes mirror images is refused, naming the odd ones.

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

    def replace(self, **changes: Any) -> Self:
        """A new metric with some parameters changed. Learned weights stay known as learned."""
        new = super().replace(**changes)
        is_kept = self._learned_from is not None and np.array_equal(new.weights, self.weights)  # type: ignore[arg-type]
        return new._mark_learned(self._learned_from) if is_kept else new

    @property
    def _learned_from(self) -> FloatArray | None:
        """The fingerprints of the shapes that the weights were learned from."""
        return self._parameters.get("learned_from")

    def _mark_learned(self, fingerprints: FloatArray | None) -> Self:
        """The last step in making a learned metric, which nobody else may hold yet."""
        self._build(**self._parameters, learned_from=fingerprints)
        return self

    def _unlearned(self) -> Metric:
        return self if self._learned_from is None else self.replace(weights=None)

    def _refuse_training_shapes(self, X: Collection, n_jobs: int | None) -> None:
        if self._learned_from is None:
            return
        fingerprints = self._fingerprints(X, n_jobs)
        seen = np.array(_core.landmarks.match_fingerprints(fingerprints, self._learned_from)) >= 0
        if seen.sum() > _MOST_SEEN * len(seen):
            raise ValueError(
                f"the metric was learned from {seen.sum()} of these {len(seen)} shapes, and would "
                "find a difference even between random classes. Test shapes that it has not seen, "
                "or use ProcrustesMetric()"
            )

    def _arrange(self, X: Collection) -> Collection:
        if self.point_names is None or (shapes := identity_of(X)) is None:
            return X
        return shapes.matched_to(self.point_names, "these shapes", "the metric's weights")

    def _hand_of(self, X: Collection, n_jobs: int | None) -> dict[str, Any] | None:
        if self.reflection:
            return None
        # What is no collection of valid shapes is left for the fit to report.
        with execution(n_jobs) as run, suppress(TypeError, ValueError):
            members = X if isinstance(X, Shapes | np.ndarray) else list(X)
            part = self._pack(members[:: 1 + len(members) // _MOST_SURVEYED])
            if hand := _core.landmarks.hand_of(part, run):
                limits = {"reach": hand.reach, "sure_thickness": hand.sure_thickness}
                return {"form": hand.form.tolist(), **limits}
        return None

    def _check_sample(
        self, shapes: _core.Shapes, n_jobs: int | None, hand: dict[str, Any] | None = None
    ) -> None:
        """Refuse mirror images. If they may be thin shapes that bend the other way, only warn."""
        if self.reflection:
            return
        known = None if hand is None else _core.landmarks.Hand(**hand)
        with execution(n_jobs) as run:
            found = _core.landmarks.check_hands(shapes, known, run)
        if not (odd := found.indices):
            return
        named = ", ".join(describe(index, shapes[index].name) for index in odd[:_MOST_NAMED])
        more = f" and {len(odd) - _MOST_NAMED} more" if len(odd) > _MOST_NAMED else ""
        verb, noun = ("is", "a mirror image") if len(odd) == 1 else ("are", "mirror images")
        others, remedy = ("the rest", "pass") if hand is None else ("the fitted shapes", "fit with")
        message = (
            f"mixed handedness: {named}{more} {verb if found.sure else 'may be'} {noun} of "
            f"{others}. Mirror images distort the results: {remedy} reflection=True "
            "(--reflection), or negate one coordinate of each"
        )
        if found.sure:
            raise ValueError(message)
        notify(message, HandednessWarning)


def _as_weights(weights: ArrayLike) -> FloatArray:
    array = as_numbers(weights, "weights")
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"weights must be (points,) or (points, points), not {array.shape}")
    return array.reshape(len(array), -1)
