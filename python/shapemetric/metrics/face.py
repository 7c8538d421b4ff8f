"""The distance between two faces as rigid surfaces."""

from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.metrics.packing import pack_curves
from shapemetric.metrics.parameters import Parameter
from shapemetric.metrics.results import Alignment
from shapemetric.support.arrays import FloatArray

__all__ = ["FaceMetric"]


class FaceMetric(Metric, built_in=True):
    """The mean gap between two faces, once one is turned, moved and scaled onto the other.

    A shape is the result of ``facial_curves``, with whole or partial curves. The distance is a
    share of the curves' radius, so 0.01 is about 0.75 mm on an adult. It is divided by the square
    root of the share of the weighted surface that both faces have, and with under a quarter they
    cannot be compared. There are no means, geodesics or tangent spaces: ``CurveSetMetric`` has
    those.

    Parameters
    ----------
    mouth_weight
        From 0 to 1: how much the mouth, jaw and lower cheeks count beside the rest of the face.
        Expressions move them most. With 1 the whole face counts alike.

    Examples
    --------
    >>> from shapemetric import facial_curves
    >>> from shapemetric.datasets import make_face
    >>> meshes = make_face(0), make_face(0, expression=0.8), make_face(1)
    >>> one, smiling, other = (facial_curves(*mesh) for mesh in meshes)
    >>> metric = FaceMetric()
    >>> metric.distance(one, smiling) < metric.distance(one, other) / 3
    True
    """

    _native: _core.faces.FaceMetric

    mouth_weight = Parameter[float]()

    def __init__(self, *, mouth_weight: float = 0.05) -> None:
        if not isinstance(mouth_weight, Real):
            raise ValueError(f"mouth_weight must be a number, not {mouth_weight!r}")
        self._build(mouth_weight=float(mouth_weight))

    @property
    def part_kind(self) -> str | None:
        return "curves"

    def align(self, a: ArrayLike, b: ArrayLike) -> Alignment:
        """The one rotation, scale and translation that lay the face ``b`` on the face ``a``.

        ``reference`` and ``aligned`` are the points that are compared, (curves, 16, 3), from the
        tip of ``a`` and in shares of its radius. They are NaN where the face lacks them.
        """
        first = self.pack_one(a, 0)
        match = Alignment.from_core(self._native.align(first, self.pack_one(b, 1)))
        size = len(first.offsets) - 1, -1, 3
        return replace(
            match, reference=match.reference.reshape(size), aligned=match.aligned.reshape(size)
        )

    def assemble(self, shape: ArrayLike, like: ArrayLike) -> FloatArray:
        """(curves, points, 3): ``shape``, moved, turned and scaled so that it lies on ``like``."""
        match, curves = self.align(like, shape), self.unpack_one(self.pack_one(shape, 0))
        return np.asarray(np.asarray(match.translation) + match.scale * curves @ match.rotation.T)

    def pack_one(self, shape: ArrayLike, index: int, name: str = "") -> _core.Shape:
        return pack_curves(shape, index, name)
