from . import Alignment, Metric, Shape, Shapes

class ElasticOptions:
    closed: bool
    resolution: int
    rotation: bool
    reflection: bool
    reversal: bool

class ElasticMetric(Metric):
    def __init__(
        self, closed: bool, resolution: int, rotation: bool, reflection: bool, reversal: bool, /
    ) -> None: ...
    options: ElasticOptions
    def align(self, a: Shape, b: Shape, /) -> Alignment: ...

class StraightenedPath:
    shapes: Shapes
    length: float
    iterations: int
    converged: bool

def straighten_path(
    metric: ElasticMetric, a: Shape, b: Shape, steps: int, /
) -> StraightenedPath: ...
def kernel_name() -> str: ...
def kernel_names() -> list[str]: ...
