"""What new specimens need in order to slide as a sample did."""

import json
from dataclasses import dataclass
from typing import Self

from shapemetric import _core
from shapemetric.support.execution import execution
from shapemetric.support.files import FilePath, naming


@dataclass(frozen=True, repr=False)
class SlidingReference:
    """The attributes of ``SlidShapes``, as plain values. A model keeps them in its ``Origin``."""

    mean: list[list[float]]
    curves: list[list[int]]
    surfaces: list[int]
    criterion: str | None
    reflection: bool
    n_points: list[int] | None
    point_names: list[str] | None
    #: In a model, those of its own shapes, by which it knows that they have slid already.
    fingerprints: list[list[float]] | None = None

    def save(self, path: FilePath) -> None:
        """Write one file, at ``path``, that ``shapemetric.load`` reads."""
        fields = {"sliding": _core.storage.Field([1], [json.dumps(vars(self))])}
        with naming(path) as file, execution() as run:
            _core.storage.save_fields(file, "SlidingReference", fields, {}, run)

    @classmethod
    def _from_record(cls, record: _core.storage.Record, run: _core.Execution) -> Self:
        """The reference in a file. ``load`` calls this."""
        texts = record.take_field("sliding").values
        record.refuse_unknown("")
        try:
            return cls(**json.loads(texts[0]))
        except (TypeError, IndexError) as error:
            raise ValueError("the file is damaged, or from a newer shapemetric") from error

    def __repr__(self) -> str:
        sliders = len(self.curves) + len(self.surfaces)
        return f"<SlidingReference: {sliders} of {len(self.mean)} points slide, {self.criterion}>"
