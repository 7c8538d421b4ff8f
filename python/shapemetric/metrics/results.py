"""What ``align`` and ``mean`` return."""

import math
from dataclasses import dataclass, field
from typing import Self

from shapemetric import _core
from shapemetric.support.arrays import FloatArray


@dataclass(frozen=True, eq=False)
class Alignment:
    """The best match of shape ``b`` to shape ``a``.

    Attributes
    ----------
    distance
        It can be recomputed from ``reference`` and ``aligned`` alone.
    rotation
        (dim, dim). ``aligned`` is the normalised ``b @ rotation.T``.
    reference, aligned
        ``a`` and ``b``, centred and scaled, ``b`` rotated, matched row by row.
    warp
        For curves, (rows, 2): where each row lies along the resampled ``a`` and ``b``, from 0
        to 1. On a closed curve ``b``'s position wraps, so take it modulo 1. It falls where ``b``
        is run backwards. ``None`` for landmarks.
    scale, translation
        ``scale * b @ rotation.T + translation`` lays ``b`` on ``a``, in ``a``'s own coordinates
        and at ``a``'s size.
    """

    distance: float
    rotation: FloatArray = field(repr=False)
    reference: FloatArray = field(repr=False)
    aligned: FloatArray = field(repr=False)
    warp: FloatArray | None = field(default=None, repr=False)
    # The defaults serve pickles of version 0.1.
    scale: float = field(default=math.nan, repr=False)
    translation: FloatArray | None = field(default=None, repr=False)

    @classmethod
    def from_core(cls, result: _core.Alignment) -> Self:
        return cls(
            result.distance,
            result.rotation.copy(),
            result.reference.copy(),
            result.aligned.copy(),
            result.warp.copy() if result.warp.size else None,
            result.scale,
            result.translation.copy(),
        )


@dataclass(frozen=True, eq=False)
class MeanShape:
    """The shape with the least sum of squared distances to a sample.

    Attributes
    ----------
    points
        The mean, centred and of size 1.
    variance
        The sum of squared distances to the sample, over n - 1.
    iterations, converged
        How the iteration ended.
    aligned
        (n, points, dim): the sample, normalised and laid over the mean. If the sample was
        ``Shapes``, this array has their ``names`` and other attributes, and ``write`` keeps them.
    sizes
        (n,): the size that normalising removed: centroid size, or a curve's length.
    """

    points: FloatArray = field(repr=False)
    variance: float
    iterations: int
    converged: bool
    aligned: FloatArray = field(repr=False)
    sizes: FloatArray = field(repr=False)
