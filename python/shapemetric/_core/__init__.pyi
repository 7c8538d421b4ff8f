from collections.abc import Callable, Sequence
from typing import Any, overload

from shapemetric.support.arrays import FloatArray

from . import curve_sets as curve_sets
from . import curves as curves
from . import faces as faces
from . import landmarks as landmarks
from . import masks as masks
from . import search as search
from . import statistics as statistics
from . import storage as storage

def available_threads() -> int: ...
def check_memory(size: float, what: str, /) -> None: ...

class Execution:
    def __init__(self, threads: int, progress: Callable[[int, int], None] | None) -> None: ...

class Shape:
    def __init__(self, points: FloatArray, name: str = "", offsets: Sequence[int] = ()) -> None: ...
    points: FloatArray
    offsets: list[int]
    name: str

class Shapes:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(self, block: FloatArray, names: Sequence[str]) -> None: ...
    def append(self, shape: Shape, /) -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Shape: ...
    def block(self) -> FloatArray: ...

class PreparedShapes:
    def __init__(self, block: FloatArray) -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> PreparedShapes: ...
    rows: int
    dim: int
    values: FloatArray
    block: FloatArray

class Alignment:
    distance: float
    rotation: FloatArray
    reference: FloatArray
    aligned: FloatArray
    warp: FloatArray
    scale: float
    translation: FloatArray

class MeanShape:
    points: FloatArray
    offsets: list[int]
    variance: float
    iterations: int
    converged: bool
    aligned: Shapes
    sizes: FloatArray

class NotSupportedError(NotImplementedError, ValueError): ...

class Metric:
    class_name: str
    shape_kind: int
    def parameters(self) -> dict[str, Any]: ...
    def distance(self, a: Shape, b: Shape, /) -> float: ...
    @overload
    def pairwise(
        self, x: Shapes | PreparedShapes, execution: Execution, mark: bool = False
    ) -> FloatArray: ...
    @overload
    def pairwise(
        self, x: Shapes, y: Shapes, execution: Execution, mark: bool = False
    ) -> FloatArray: ...
    @overload
    def pairwise(
        self, x: PreparedShapes, y: PreparedShapes, execution: Execution, mark: bool = False
    ) -> FloatArray: ...
    def prepare(
        self, shapes: Shapes, execution: Execution, like: PreparedShapes | None = None
    ) -> PreparedShapes: ...
    def seconds_per_distance(self, rows: int, dim: int, /) -> float: ...
    def geodesic(self, a: Shape, b: Shape, steps: int, execution: Execution, /) -> Shapes: ...
    def mean(self, shapes: Shapes, execution: Execution, /) -> MeanShape: ...
    def to_tangent(self, base: Shape, shapes: Shapes, execution: Execution, /) -> FloatArray: ...
    def from_tangent(self, base: Shape, vectors: FloatArray, execution: Execution, /) -> Shapes: ...

class PythonMetric(Metric):
    def __init__(self, distance: Callable[[Shape, Shape], float], /) -> None: ...

def make_metric(class_name: str, parameters: dict[str, Any], execution: Execution, /) -> Metric: ...
