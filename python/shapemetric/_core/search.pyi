from collections.abc import Sequence
from typing import overload

from shapemetric.support.arrays import FloatArray, IntArray

from . import Execution, Metric, PreparedShapes, Shape, Shapes

def nearest_neighbors(
    metric: Metric,
    collection: PreparedShapes,
    queries: PreparedShapes,
    k: int,
    execution: Execution,
    /,
) -> tuple[FloatArray, IntArray]: ...

class EmbeddingOptions:
    def __init__(
        self, references: int, components: int, seed: int, rough: bool, origin: str, /
    ) -> None: ...
    references: int
    components: int
    seed: int
    rough: bool
    origin: str

class NystromEmbedding:
    def __init__(
        self,
        metric: Metric,
        shapes: PreparedShapes,
        options: EmbeddingOptions,
        execution: Execution,
        /,
    ) -> None: ...
    def prepare(self, shapes: Shapes, execution: Execution, /) -> PreparedShapes: ...
    def transform(self, shapes: PreparedShapes, execution: Execution, /) -> FloatArray: ...
    metric: Metric
    options: EmbeddingOptions
    reference_indices: list[int]
    components: int
    eigenvalues: FloatArray
    negative_share: float

def fit_transform(
    metric: Metric, shapes: Shapes, options: EmbeddingOptions, execution: Execution, /
) -> tuple[NystromEmbedding, FloatArray]: ...

class Labels:
    def __init__(self, texts: Sequence[str], type: int, /) -> None: ...
    texts: list[str]
    type: int

class ShapeIndex:
    @overload
    def __init__(self, embedding: NystromEmbedding, /) -> None: ...
    @overload
    def __init__(
        self,
        metric: Metric,
        shapes: Shapes,
        labels: Labels,
        options: EmbeddingOptions,
        execution: Execution,
        /,
    ) -> None: ...
    def add(self, shapes: Shapes, labels: Labels, execution: Execution, /) -> None: ...
    def append(
        self,
        shapes: PreparedShapes,
        coordinates: FloatArray,
        names: Sequence[str],
        labels: Labels,
        /,
    ) -> None: ...
    def search(
        self, queries: Shapes, k: int, rerank: int, diffusion: bool, execution: Execution, /
    ) -> tuple[FloatArray, IntArray]: ...
    def __len__(self) -> int: ...
    embedding: NystromEmbedding
    def shape(self, index: int, /) -> Shape: ...
    def labels(self) -> Labels: ...
    def names(self) -> list[str]: ...
