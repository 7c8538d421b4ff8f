from collections.abc import Sequence
from typing import ClassVar, TypeAlias, overload

from shapemetric.support.arrays import FloatArray

from . import Execution, Shapes
from .statistics import Phylogeny, Shuffles, TestResult

_Indices: TypeAlias = Sequence[int]

class Superimposition:
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(
        self, mean: FloatArray, kind: int, sliders: tuple[Sequence[_Indices], _Indices] | None, /
    ) -> None: ...

def has_sliders(rows: FloatArray, superimposition: Superimposition, run: Execution, /) -> bool: ...

class PartialLeastSquares:
    singular_values: FloatArray
    first_vectors: FloatArray
    second_vectors: FloatArray
    first_scores: FloatArray
    second_scores: FloatArray
    test: TestResult

def two_block_pls(
    first: FloatArray,
    second: FloatArray,
    shuffles: Shuffles,
    calibrated: bool,
    units: _Indices,
    run: Execution,
    /,
) -> PartialLeastSquares: ...

class CovariationOptions:
    def __init__(
        self, calibrated: bool, superimposition: Superimposition, units: _Indices, /
    ) -> None: ...

class Integration:
    correlations: FloatArray
    test: TestResult

def test_integration(
    rows: FloatArray,
    modules: _Indices,
    tree: Phylogeny | None,
    shuffles: Shuffles,
    options: CovariationOptions,
    run: Execution,
    /,
) -> Integration: ...

class Orientation:
    as_given: ClassVar[Orientation]
    average: ClassVar[Orientation]

def test_modularity(
    rows: FloatArray,
    modules: _Indices,
    orientation: Orientation,
    shuffles: Shuffles,
    options: CovariationOptions,
    run: Execution,
    /,
) -> TestResult: ...

class SymmetryOptions:
    def __init__(
        self,
        errors: Sequence[_Indices],
        calibrated: bool,
        pairs: Sequence[_Indices],
        superimposition: Superimposition,
        /,
    ) -> None: ...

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
    options: SymmetryOptions,
    run: Execution,
    /,
) -> Symmetry: ...
def mirror_images(shapes: Shapes, pairs: Sequence[_Indices], /) -> Shapes: ...

class Manova:
    test: TestResult
    pillai: float
    wilks: float
    f: float

def one_way_manova(
    rows: FloatArray, groups: _Indices, shuffles: Shuffles, run: Execution, /
) -> Manova: ...
