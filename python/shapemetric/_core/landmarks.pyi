from collections.abc import Sequence

from shapemetric.support.arrays import FloatArray

from . import Execution, Metric, Shapes

class ProcrustesMetric(Metric): ...

class Hand:
    form: FloatArray
    reach: float
    sure_thickness: float
    def __init__(
        self, form: FloatArray, reach: float = ..., sure_thickness: float = ...
    ) -> None: ...

class Mirrored:
    indices: list[int]
    sure: bool

def hand_of(shapes: Shapes, execution: Execution, /) -> Hand | None: ...
def check_hands(shapes: Shapes, hand: Hand | None, execution: Execution, /) -> Mirrored: ...
def fingerprints_of(shapes: Shapes, execution: Execution, /) -> FloatArray: ...
def match_fingerprints(sought: FloatArray, known: FloatArray, /) -> list[int]: ...

class LearnedMetric:
    learned_from: FloatArray
    weights: FloatArray
    eigenvalues: FloatArray
    eigenvectors: FloatArray
    importance: FloatArray
    mean: FloatArray
    cost_history: list[float]
    iterations: int
    converged: bool

def transformed_landmarks(
    metric: Metric,
    eigenvectors: FloatArray,
    mean: FloatArray,
    shapes: Shapes,
    execution: Execution,
    /,
) -> Shapes: ...

class LearningCost:
    value: float
    gradient: FloatArray

class ProcrustesMetricLearner:
    def __init__(
        self,
        regularization: float,
        whitening: bool,
        reflection: bool,
        max_iterations: int,
        tolerance: float,
        /,
    ) -> None: ...
    def fit(
        self, shapes: Shapes, labels: Sequence[int], execution: Execution, /
    ) -> LearnedMetric: ...
    def cost(
        self,
        shapes: Shapes,
        labels: Sequence[int],
        log_weights: FloatArray,
        execution: Execution,
        /,
    ) -> LearningCost: ...

class ThinPlateSpline:
    def __init__(self, source: FloatArray, target: FloatArray, smoothing: float, /) -> None: ...
    def __call__(self, points: FloatArray, /) -> FloatArray: ...

class Sliders:
    def __init__(self, curves: Sequence[Sequence[int]], surfaces: Sequence[int], /) -> None: ...

class SlidShapes:
    shapes: Shapes
    reference: FloatArray
    iterations: int
    converged: bool
    reversed: list[list[int]]

def find_reversed_runs(
    shapes: Shapes,
    runs: Sequence[Sequence[int]],
    reference: FloatArray,
    reflection: bool,
    run: Execution,
    /,
) -> list[list[int]]: ...
def slide_landmarks(
    shapes: Shapes,
    sliders: Sliders,
    bending: bool,
    reference: FloatArray,
    reflection: bool,
    max_iterations: int,
    run: Execution,
    /,
) -> SlidShapes: ...
def superimpose_as_geomorph(
    shapes: Shapes, sliders: Sliders, bending: bool, passes: int, run: Execution, /
) -> Shapes: ...
