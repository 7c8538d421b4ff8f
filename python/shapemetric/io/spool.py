"""A collection whose coordinates wait in a temporary file, for inputs larger than memory."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray

_OFFSET = "spool_offset"


@cache
def _stand_in(size: tuple[int, ...]) -> FloatArray:
    return np.broadcast_to(0.0, size)


class Spool:
    """Gives any rows of what ``read`` would return.

    ``outline`` is the whole collection with zeros, which take no memory, for most coordinates.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets = np.empty(0, np.int64)
        self.outline = Shapes([])

    def put_away(self, shapes: Shapes) -> Shapes:
        """One file's shapes, with stand-ins. Landmarks stay, since merging may reorder them."""
        offsets, members = np.full(len(shapes), -1), list(shapes)
        if shapes.kind != "landmarks" and not shapes.point_names:
            for i, member in enumerate(shapes):
                if not np.isnan(member).any():
                    offsets[i], members[i] = self._file.tell(), _stand_in(member.shape)
                    self._file.write(member.tobytes())
        return shapes.with_points(members, sources=shapes.sources | {_OFFSET: offsets})

    def hold(self, shapes: Shapes) -> None:
        """Take the whole collection: what ``put_away`` gave, merged, or any other shapes."""
        self._offsets = shapes.sources.pop(_OFFSET, np.full(len(shapes), -1))
        self.outline = shapes

    def __len__(self) -> int:
        return len(self.outline)

    def __getitem__(self, rows: slice | Sequence[int] | NDArray[Any]) -> Shapes:
        chosen = self.outline[rows]
        pairs = zip(chosen, self._offsets[rows].tolist(), strict=True)
        return chosen.with_points(one if at < 0 else self._fetch(at, one) for one, at in pairs)

    def batches(self, size: int) -> Iterator[Shapes]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def _fetch(self, offset: int, like: FloatArray) -> FloatArray:
        self._file.seek(offset, os.SEEK_SET)
        return np.frombuffer(bytearray(self._file.read(like.nbytes))).reshape(like.shape)
