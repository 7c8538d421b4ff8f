"""The distance between whole shapes, with their holes and further parts."""

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric._core import NotSupportedError
from shapemetric.metrics.base import Metric
from shapemetric.metrics.curve import ElasticMetric
from shapemetric.metrics.packing import pack_region
from shapemetric.metrics.parameters import Parameter
from shapemetric.metrics.results import Alignment
from shapemetric.shapes.further_rings import with_rings
from shapemetric.support.arrays import FloatArray, as_real

_USUAL_OUTLINE = ElasticMetric(closed=True)


class RegionMetric(Metric, built_in=True):
    """The elastic distance between outer outlines, plus a term for their holes and further parts.

    The term compares the Zernike moments of what each shape has beside its filled outline, so a
    hole counts by its area and its place. Between plain outlines it is zero. The rings come with
    ``Shapes``. Means, geodesics and fragments are those of the outer outlines.

    Parameters
    ----------
    outline
        Compares the outer outlines, and says whether rotation and reflection matter.
    weight
        Of the term, from 0 to 100. With 1, a hole of half a disc's width adds about 0.5.

    Examples
    --------
    >>> from shapemetric import Shapes
    >>> square, hole = [[0, 0], [4, 0], [4, 4], [0, 4]], [[1, 1], [1, 3], [3, 3], [3, 1]]
    >>> plate, frame = Shapes([square, square], rings=[[], [hole]])
    >>> round(RegionMetric().distance(plate, frame), 1)
    0.4
    """

    outline = Parameter[ElasticMetric]()
    weight = Parameter[float]()
    _compares_rings = True

    def __init__(self, outline: ElasticMetric = _USUAL_OUTLINE, *, weight: float = 1.0) -> None:
        if not isinstance(outline, ElasticMetric):
            raise ValueError(f"outline must be an ElasticMetric, not {outline!r}")
        if not outline._core_metric.class_name:
            raise NotSupportedError("the outlines of a RegionMetric take no distance in Python")
        self._build(outline=outline, weight=as_real(weight, "weight"))

    def match_part(self, fragment: ArrayLike, outline: ArrayLike) -> Alignment:
        """The arc of the outer ``outline`` nearest to ``fragment``, as in ``ElasticMetric``."""
        return self.outline.match_part(fragment, outline)

    def _pack_one(self, shape: ArrayLike, index: int, name: str = "") -> _core.Shape:
        return pack_region(shape, index, name)

    def _unpack_one(self, shape: _core.Shape) -> FloatArray:
        outline, *rings = np.split(shape.points, shape.offsets[1:-1])
        return with_rings(outline, rings)
