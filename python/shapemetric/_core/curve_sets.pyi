from collections.abc import Sequence

from shapemetric.support.arrays import FloatArray

from . import Alignment, Metric, Shape

def curve_set(curves: Sequence[FloatArray], name: str, /) -> Shape: ...

class CurveSetMetric(Metric):
    def align(self, a: Shape, b: Shape, /) -> list[Alignment | None]: ...
