"""Shapes that are read twice, which make cross-validation look better than it is."""

from pathlib import Path

import numpy as np

from shapemetric.io.problems import notice
from shapemetric.shapes import Shapes
from shapemetric.support.wording import counted, listing


class Duplicates:
    """Takes each file's shapes in turn, and then reports those that it has seen before."""

    def __init__(self) -> None:
        self._seen: dict[int, Path] = {}
        self._names: list[str] = []
        self._first: tuple[Path, Path] | None = None

    def add(self, path: Path, shapes: Shapes) -> None:
        # In a time series an object may stay still, so a stack is not checked against itself.
        of_stack: dict[int, Path] = {}
        new = of_stack if "page" in shapes.metadata else self._seen
        for name, member, rings in zip(shapes.names, shapes, shapes.rings, strict=True):
            digest = hash(b"".join(points.tobytes() for points in (member, *rings)))
            if digest not in self._seen:
                new[digest] = path
            elif len(member) > 2 and not np.isnan(member).all():
                self._names.append(name)
                self._first = self._first or (path, self._seen[digest])
        self._seen |= of_stack

    def report(self) -> None:
        if self._first:
            path, original = self._first
            found = counted(len(self._names), "shape is a duplicate", "shapes are duplicates")
            notice(
                path,
                f"{found}, with the very coordinates of earlier ones (first in {original}), "
                f"which makes any accuracy look too good: {listing(self._names)}",
            )
