from . import Alignment, Execution, Metric, Shape, Shapes

class StraightenedPath:
    shapes: Shapes
    length: float
    iterations: int
    converged: bool

class ElasticMetric(Metric):
    def align(self, a: Shape, b: Shape, /) -> Alignment: ...
    def match_part(self, fragment: Shape, outline: Shape, /) -> Alignment: ...
    def straighten_path(
        self, a: Shape, b: Shape, steps: int, execution: Execution, /
    ) -> StraightenedPath: ...

def kernel_name() -> str: ...
def kernel_names() -> list[str]: ...
