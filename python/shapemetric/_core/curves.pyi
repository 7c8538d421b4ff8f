from . import Alignment, Metric, Shape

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

def kernel_name() -> str: ...
def kernel_names() -> list[str]: ...
