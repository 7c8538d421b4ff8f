"""What a fitted model remembers of its shapes, so that it treats new ones alike."""

import json
import warnings
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from shapemetric.shapes.collection import identity_of
from shapemetric.support.arrays import Collection


@dataclass(frozen=True)
class Origin:
    """The attributes of ``Shapes`` that hold for a whole collection."""

    kind: str | None = None
    point_names: list[str] | None = None
    links: list[list[int]] | None = None
    unit: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Collection, kind: str | None = None) -> Self:
        """That of ``X``. ``kind`` stands in where ``X`` has none."""
        if (shapes := identity_of(X)) is None:
            return cls(kind)
        links = None if shapes.links is None else shapes.links.tolist()
        return cls(
            shapes.kind or kind, shapes.point_names, links, shapes.unit, dict(shapes.reading)
        )

    def admit(self, X: Collection, those: str = "the fitted shapes") -> Collection:
        """``X``, with named landmarks in this origin's order. Warns if they are of another kind."""
        if (shapes := identity_of(X)) is None:
            return X
        if shapes.kind and self.kind and shapes.kind != self.kind:
            kinds = (kind.replace("_", " ") for kind in (shapes.kind, self.kind))
            message = "the shapes are {}, but {those} are {}".format(*kinds, those=those)
            warnings.warn(f"{message}, so they may not compare", stacklevel=4)
        return shapes.matched_to(self.point_names, "these shapes", those)

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=lambda value: value.tolist())

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Empty text, as C++ writes by default, is an origin of which nothing is known."""
        try:
            return cls(**json.loads(text or "{}"))
        except (TypeError, ValueError) as error:
            raise ValueError(f"the file is damaged, or from a newer shapemetric: {error}") from None


#: Version 0.1 kept no origin, and did not smooth masks.
UNRECORDED = Origin(reading={"smooth": 0})
