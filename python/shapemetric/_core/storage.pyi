from collections.abc import Sequence
from pathlib import Path
from typing import Any, overload

from numpy.typing import NDArray

from . import Execution, Metric, PreparedShapes
from .search import NystromEmbedding, ShapeIndex

class Field:
    @overload
    def __init__(self, numbers: NDArray[Any], /) -> None: ...
    @overload
    def __init__(self, sizes: Sequence[int], texts: Sequence[str], /) -> None: ...
    sizes: list[int]
    values: NDArray[Any] | list[str]

class Record:
    kind: str
    version: int
    def refuse_unknown(self, prefix: str, /) -> None: ...
    def take_field(self, name: str, /) -> Field: ...
    def take_metric(self, name: str, /) -> Metric: ...
    def take_embedding(
        self, execution: Execution, own_metric: Metric | None, /
    ) -> NystromEmbedding: ...
    def take_index(self, execution: Execution, own_metric: Metric | None, /) -> ShapeIndex: ...

FORMAT_VERSION: int

def trusted(
    shapes: PreparedShapes, metric: Metric, version: int, execution: Execution, /
) -> PreparedShapes: ...
def read_file(path: Path, execution: Execution, /) -> Record: ...
def read_bytes(content: bytes, execution: Execution, /) -> Record: ...
def save(
    path: Path, saved: Metric | NystromEmbedding | ShapeIndex, execution: Execution, /
) -> None: ...
def save_fields(
    path: Path,
    kind: str,
    fields: dict[str, Field],
    metrics: dict[str, Metric],
    execution: Execution,
    /,
) -> None: ...
def to_bytes(saved: NystromEmbedding | ShapeIndex, execution: Execution, /) -> bytes: ...
