from collections.abc import Sequence
from pathlib import Path
from typing import Any, overload

from numpy.typing import NDArray

from . import Execution, Metric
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
    def field(self, name: str, /) -> Field: ...
    def take_metric(self, name: str, /) -> Metric: ...
    def take_embedding(self, execution: Execution, /) -> NystromEmbedding: ...
    def take_index(self, execution: Execution, /) -> ShapeIndex: ...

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
