from typing import overload

from shapemetric._arrays import FloatArray

from . import Alignment, Execution, Metric, Shape, Shapes

class ProcrustesMetric(Metric):
    def __init__(self, weights: FloatArray, reflection: bool, /) -> None: ...
    weights: FloatArray
    reflection: bool
    def align(self, a: Shape, b: Shape, /) -> Alignment: ...

@overload
def find_mirrored(shapes: Shapes, execution: Execution, /) -> list[int]: ...
@overload
def find_mirrored(shapes: Shapes, reference: Shape, execution: Execution, /) -> list[int]: ...
