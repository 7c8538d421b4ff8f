from collections.abc import Sequence

from shapemetric.support.arrays import FloatArray

from . import Alignment, Metric, Shape
from .curves import ElasticMetric

def curve_set(curves: Sequence[FloatArray], name: str, /) -> Shape: ...

class CurveSetMetric(Metric):
    def __init__(self, metric: ElasticMetric, /) -> None: ...
    metric: ElasticMetric
    def align(self, a: Shape, b: Shape, /) -> list[Alignment | None]: ...
