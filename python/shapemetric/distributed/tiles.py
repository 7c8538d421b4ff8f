"""Cutting a distance matrix into tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt
from typing import NamedTuple

from shapemetric.support.arrays import FloatArray


class Tile(NamedTuple):
    number: int
    rows: slice
    columns: slice


@dataclass(frozen=True)
class Tiling:
    """A grid over a matrix. A symmetric one has square tiles, on and below the diagonal only."""

    rows: int
    columns: int
    symmetric: bool
    side: int

    @classmethod
    def choose(
        cls, rows: int, columns: int, symmetric: bool, *, pairs: int, shapes: int, slots: int
    ) -> "Tiling":
        """Tiles of at most ``pairs`` distances and ``shapes`` shapes, several for each slot."""
        if slots > 1:
            pairs = min(pairs, rows * columns // (8 * slots))
        # A matrix thinner than a square tile gets longer ones.
        side = max(isqrt(pairs), pairs // max(1, min(rows, columns)))
        return cls(rows, columns, symmetric, max(1, min(side, shapes // 2)))

    def __len__(self) -> int:
        down, across = -(-self.rows // self.side), -(-self.columns // self.side)
        return down * (down + 1) // 2 if self.symmetric else down * across

    def __iter__(self) -> Iterator[Tile]:
        number = 0
        for top in range(0, self.rows, self.side):
            rows = slice(top, top + self.side)
            for left in range(0, top + 1 if self.symmetric else self.columns, self.side):
                yield Tile(number, rows, slice(left, left + self.side))
                number += 1

    def on_diagonal(self, tile: Tile) -> bool:
        return self.symmetric and tile.rows == tile.columns

    def blocks(self, tile: Tile, values: FloatArray) -> Iterator[tuple[slice, slice, FloatArray]]:
        """The parts of the matrix that a tile's values fill: its own, and its mirror image."""
        yield tile.rows, tile.columns, values
        if self.symmetric and not self.on_diagonal(tile):
            yield tile.columns, tile.rows, values.T
