"""What a fitted model remembers of its shapes, so that it treats new ones alike."""

import json
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Self

from shapemetric.migrations import upgrade_origin
from shapemetric.shapes.collection import identity_of
from shapemetric.shapes.y_axes import UNKNOWN, with_y_axis, y_axis_of
from shapemetric.support.arrays import Collection
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

#: The source that counts the objects of a picture which a shape of it was read without.
OTHER_OBJECTS = "other_objects"


@dataclass(frozen=True)
class Origin:
    """The attributes of ``Shapes`` that hold for a whole collection."""

    kind: str | None = None
    point_names: list[str] | None = None
    links: list[list[int]] | None = None
    unit: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    #: How their semilandmarks slid, if they did: the fields of a ``SlidingReference``.
    sliding: dict[str, Any] | None = None
    y_axis: int = UNKNOWN
    #: What tells their mirror images, if those do not compare: from ``Metric._hand_of``.
    hand: dict[str, Any] | None = None

    @classmethod
    def of(cls, X: Collection, kind: str | None = None) -> Self:
        """That of ``X``. ``kind`` stands in where ``X`` has none."""
        if (shapes := identity_of(X)) is None:
            return cls(kind)
        links = None if shapes.links is None else shapes.links.tolist()
        reading, sliding = dict(shapes.reading), getattr(shapes, "_sliding", None)
        kind, y_axis = shapes.kind or kind, y_axis_of(shapes)
        return cls(kind, shapes.point_names, links, shapes.unit, reading, sliding, y_axis)

    def admit(self, X: Collection, those: str = "the fitted shapes") -> Collection:
        """``X``, with this origin's order of landmarks and y axis. Warns if of another kind."""
        if (shapes := identity_of(X)) is None:
            return X
        if shapes.kind and self.kind and shapes.kind != self.kind:
            kinds = (kind.replace("_", " ") for kind in (shapes.kind, self.kind))
            message = "the shapes are {}, but {those} are {}".format(*kinds, those=those)
            notify(f"{message}, so they may not compare")
        # Whoever flips only one side asks for mirror images.
        if self.y_axis and shapes.reading.get("flip_y") == self.reading.get("flip_y", False):
            shapes = with_y_axis(shapes, self.y_axis, those)
        return shapes.matched_to(self.point_names, "these shapes", those)

    def refuse_lost_parts(self, X: Collection) -> None:
        """Refuse one part of a picture, if this origin's shapes each hold all of theirs."""
        if (shapes := identity_of(X)) is None or self.reading.get("objects") != "together":
            return
        counts = shapes.sources.get(OTHER_OBJECTS, ())
        if names := [*compress(shapes.names, (count > 0 for count in counts))]:
            raise ValueError(
                f"the fitted shapes have all their parts, but only one part of the picture was "
                f"read for {listing(names)}; read with objects='together', or with objects=False "
                "or True to compare single parts"
            )

    def to_json(self) -> str:
        return json.dumps(vars(self), default=lambda value: value.tolist())

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Empty text, as C++ writes by default, is an origin of which nothing is known."""
        try:
            return cls(**upgrade_origin(json.loads(text or "{}")))
        except (TypeError, ValueError) as error:
            raise ValueError(f"the file is damaged, or from a newer shapemetric: {error}") from None
