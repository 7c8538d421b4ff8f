from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeAlias

from shapemetric.support.arrays import FloatArray

from . import Execution, Shapes

_Indices: TypeAlias = Sequence[int]
_Term: TypeAlias = tuple[str, ...]

class Completion:
    shapes: Shapes
    by_class: list[int]

def complete_shapes(
    shapes: Shapes, mean: FloatArray, classes: _Indices, reflection: bool, run: Execution, /
) -> Completion: ...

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

def summarise_shuffles(statistics: FloatArray, /) -> TestResult: ...

class Factor:
    def __init__(self, name: str, codes: _Indices, levels: Sequence[str], /) -> None: ...
    levels: list[str]

def cross_factors(factors: Sequence[Factor], /) -> Factor: ...

class Covariate:
    def __init__(self, name: str, values: FloatArray, /) -> None: ...

class Design:
    def __init__(
        self, factors: Sequence[Factor], covariates: Sequence[Covariate], terms: Sequence[_Term], /
    ) -> None: ...

class NewCases:
    def __init__(
        self, count: int, factors: Sequence[Factor], covariates: Sequence[Covariate], /
    ) -> None: ...

class ModelOptions:
    def __init__(
        self,
        ss_type: int,
        units: Factor | None,
        tree: Phylogeny | None,
        errors: Mapping[_Term, _Term],
        shuffle_rows: bool,
        equal_spread: bool,
        tree_lambda: float | None,
        blocks: _Indices,
        /,
    ) -> None: ...

class Spread:
    unequal: ClassVar[Spread]
    equal: ClassVar[Spread]

class PairwiseOptions:
    def __init__(self, control: int | None, null_terms: Sequence[_Term] | None, /) -> None: ...

def check_model(specimens: int, design: Design, options: ModelOptions, /) -> None: ...

class AnovaRow:
    term: str
    df: int
    ss: float
    test: TestResult
    error: str
    error_df: int

class AnovaTable:
    terms: list[AnovaRow]
    residual_df: int
    residual_ss: float
    total_ss: float
    notices: list[str]

class PairTests:
    pairs: list[list[int]]
    z: FloatArray
    p: FloatArray
    p_adjusted: FloatArray
    notices: list[str]

class MeanComparisons(PairTests):
    distance: FloatArray
    adjusted_distance: FloatArray
    between_halves: FloatArray

class DisparityComparisons(PairTests):
    difference: FloatArray
    adjusted_difference: FloatArray

class Disparities:
    count: FloatArray
    variance: FloatArray
    partial: FloatArray
    adjusted_variance: FloatArray

class RegressionScores:
    observed: FloatArray
    predicted: FloatArray

class ModelFit:
    def __init__(
        self, responses: FloatArray, design: Design, options: ModelOptions, run: Execution, /
    ) -> None: ...
    def tree_lambda(self) -> float | None: ...
    def anova(self, shuffles: Shuffles, run: Execution, /) -> AnovaTable: ...
    def compare_means(
        self,
        factors: Sequence[str],
        options: PairwiseOptions,
        shuffles: Shuffles,
        run: Execution,
        /,
    ) -> MeanComparisons: ...
    def disparities(self, groups: Factor, /) -> Disparities: ...
    def compare_disparities(
        self, groups: Factor, control: int | None, shuffles: Shuffles, run: Execution, /
    ) -> DisparityComparisons: ...
    def coefficients(self) -> FloatArray: ...
    def coefficient_names(self) -> list[str]: ...
    def residuals(self) -> FloatArray: ...
    def predict(self, cases: NewCases, run: Execution, /) -> FloatArray: ...
    def regression_scores(self, covariate: str, /) -> RegressionScores: ...

def group_means(rows: FloatArray, groups: _Indices, /) -> FloatArray: ...

class Permanova:
    test: TestResult
    r_squared: float
    notices: list[str]

def check_groups(groups: _Indices, shuffles: Shuffles, /) -> None: ...
def permanova(
    distances: FloatArray, groups: _Indices, shuffles: Shuffles, spread: Spread, run: Execution, /
) -> Permanova: ...
def permanova_of_vectors(
    vectors: FloatArray,
    groups: _Indices,
    units: Factor | None,
    shuffles: Shuffles,
    spread: Spread,
    blocks: _Indices,
    run: Execution,
    /,
) -> Permanova: ...

class Phylogeny:
    def __init__(self, parents: _Indices, lengths: FloatArray, tips: _Indices, /) -> None: ...
    def with_lambda(self, tree_lambda: float, /) -> Phylogeny: ...
    def with_order(self, order: _Indices, /) -> Phylogeny: ...
    def ancestors(self, values: FloatArray, /) -> FloatArray: ...

def likeliest_lambda(
    values: FloatArray, design: FloatArray, tree: Phylogeny, run: Execution, /
) -> float: ...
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
