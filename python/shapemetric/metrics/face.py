"""The distance between two faces as rigid surfaces."""

from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.metrics.packing import pack_curves
from shapemetric.metrics.parameters import Parameter
from shapemetric.support.arrays import as_real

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

    mouth_weight = Parameter[float]()

    def __init__(self, *, mouth_weight: float = 0.05) -> None:
        self._build(mouth_weight=as_real(mouth_weight, "mouth_weight"))

    @property
    def part_kind(self) -> str | None:
        return "curves"

    def _pack_one(self, shape: ArrayLike, index: int, name: str = "") -> _core.Shape:
        return pack_curves(shape, index, name)
