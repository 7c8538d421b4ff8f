"""Collections of outlines for the search benchmarks."""

from pathlib import Path

import numpy as np
from common import randomise

import shapemetric
from shapemetric.support.arrays import FloatArray


def posed(shapes: shapemetric.Shapes, seed: int = 0) -> shapemetric.Shapes:
    """Each outline in a random pose, from a random start point."""
    rng = np.random.default_rng(seed)
    moved = [randomise(shape, rng, closed=True) for shape in shapes]
    return shapemetric.Shapes(moved, names=shapes.names, labels=shapes.labels)


def originals(folder: Path | None) -> list[FloatArray]:
    """The MPEG-7 and leaf outlines or, without a folder, letters."""
    if folder is None:
        return list(shapemetric.datasets.make_letters())
    names = "mpeg7.npz", "swedish_leaves.npz"
    return [shape for name in names for shape in shapemetric.read(folder / name)]
