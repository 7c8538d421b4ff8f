from collections.abc import Sequence
from typing import ClassVar, TypeAlias

from shapemetric.support.arrays import FloatArray

from . import Execution, Shapes

_Indices: TypeAlias = Sequence[int]

class ThinPlateSpline:
    def __init__(self, source: FloatArray, target: FloatArray, smoothing: float, /) -> None: ...
    def __call__(self, points: FloatArray, /) -> FloatArray: ...

def estimate_missing(shape: FloatArray, mean: FloatArray, run: Execution, /) -> FloatArray: ...

class Sliders:
    def __init__(self, curves: Sequence[_Indices], surfaces: _Indices, /) -> None: ...

class SlidShapes:
    shapes: Shapes
    reference: FloatArray
    iterations: int
    converged: bool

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
def slide_along_tangents(
    shape: FloatArray, reference: FloatArray, sliders: Sliders, bending: bool, /
) -> FloatArray: ...

class Shuffles:
    def __init__(
        self, count: int, seed: int, strata: _Indices, given: Sequence[_Indices], /
    ) -> None: ...
    count: int

class TestResult:
    statistic: float
    z: float
    p: float
    shuffled: FloatArray

def holm_adjusted(p: FloatArray, /) -> FloatArray: ...

class Hypothesis:
    def __init__(
        self, reduced: _Indices, tested: _Indices, error: int, shuffle_rows: bool, /
    ) -> None: ...
    reduced: list[int]
    tested: list[int]

class Effect:
    df: int
    ss: float

class LinearModel:
    def __init__(
        self, responses: FloatArray, design: FloatArray, cells: _Indices, run: Execution, /
    ) -> None: ...
    residual_df: int
    residual_ss: float
    total_ss: float
    def coefficients(self) -> FloatArray: ...
    def estimable(self, rows: FloatArray, /) -> list[bool]: ...
    def effect(self, hypothesis: Hypothesis, run: Execution, /) -> Effect: ...
    def test(
        self, hypotheses: Sequence[Hypothesis], shuffles: Shuffles, run: Execution, /
    ) -> list[TestResult]: ...
    def test_contrasts(
        self, contrasts: FloatArray, shuffles: Shuffles, run: Execution, /
    ) -> list[TestResult]: ...
    def test_distances(
        self, contrasts: FloatArray, reduced: _Indices, shuffles: Shuffles, run: Execution, /
    ) -> list[TestResult]: ...

class WithinUnitsTest:
    test: TestResult
    df: int
    units: int

def test_within_units(
    responses: FloatArray,
    reduced: FloatArray,
    tested: FloatArray,
    units: _Indices,
    shuffles: Shuffles,
    run: Execution,
    /,
) -> WithinUnitsTest: ...
def group_means(rows: FloatArray, groups: _Indices, /) -> FloatArray: ...
def distance_between_halves(rows: FloatArray, /) -> float: ...
def test_differences(
    values: FloatArray,
    groups: _Indices,
    pairs: Sequence[_Indices],
    shuffles: Shuffles,
    run: Execution,
    /,
) -> list[TestResult]: ...
def within_group_squares(
    squares: FloatArray, labellings: Sequence[_Indices], run: Execution, /
) -> FloatArray: ...

class Symmetry:
    symmetric: FloatArray
    asymmetric: FloatArray
    side_means: FloatArray
    df: FloatArray
    ss: FloatArray
    tests: list[TestResult]

def analyse_symmetry(
    rows: FloatArray,
    individuals: _Indices,
    sides: _Indices,
    copies: bool,
    shuffles: Shuffles,
    run: Execution,
    /,
) -> Symmetry: ...

class PartialLeastSquares:
    singular_values: FloatArray
    first_vectors: FloatArray
    second_vectors: FloatArray
    first_scores: FloatArray
    second_scores: FloatArray
    test: TestResult

def two_block_pls(
    first: FloatArray, second: FloatArray, shuffles: Shuffles, run: Execution, /
) -> PartialLeastSquares: ...

class Orientation:
    as_given: ClassVar[Orientation]
    average: ClassVar[Orientation]

def test_modularity(
    rows: FloatArray,
    modules: _Indices,
    orientation: Orientation,
    shuffles: Shuffles,
    run: Execution,
    /,
) -> TestResult: ...

class Phylogeny:
    def __init__(
        self, parents: _Indices, lengths: FloatArray, tips: _Indices, pagel_lambda: float, /
    ) -> None: ...
    def whiten(self, values: FloatArray, /) -> FloatArray: ...
    def ancestors(self, values: FloatArray, /) -> FloatArray: ...

def phylogenetic_signal(
    values: FloatArray, tree: Phylogeny, shuffles: Shuffles, run: Execution, /
) -> TestResult: ...

class PhylogeneticAxes:
    __members__: ClassVar[dict[str, PhylogeneticAxes]]

class PhylogeneticComponents:
    centre: FloatArray
    axes: FloatArray
    variances: FloatArray
    scores: FloatArray
    node_scores: FloatArray

def phylogenetic_pca(
    values: FloatArray, tree: Phylogeny, method: PhylogeneticAxes, run: Execution, /
) -> PhylogeneticComponents: ...
