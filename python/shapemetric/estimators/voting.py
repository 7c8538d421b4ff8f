"""From a shape's nearest neighbours to its class."""

from collections.abc import Sequence

import numpy as np

from shapemetric.shapes import identity_of
from shapemetric.support.arrays import Collection, FloatArray, IntArray, describe


def vote(distances: FloatArray, codes: IntArray, classes: int) -> tuple[FloatArray, IntArray]:
    """Each class's share of the votes, and the winner: of those tied, that with the nearest voter.

    ``distances`` and ``codes`` are (shapes, voters), nearest first. At infinity there is no vote.
    """
    rows, ballots = np.arange(len(codes)), np.isfinite(distances)
    votes = np.zeros((len(codes), classes))
    np.add.at(votes, (rows[:, None], codes), ballots)
    support = np.take_along_axis(votes, codes, axis=1)
    return votes / ballots.sum(axis=1, keepdims=True), codes[rows, support.argmax(axis=1)]


def refuse_incomparable(
    distances: FloatArray, X: Collection, rows: Sequence[int] | IntArray
) -> None:
    """Name a shape that has no finite distance. ``distances`` are those of ``rows`` of ``X``."""
    for lost in np.flatnonzero(~np.isfinite(distances).any(axis=1)).tolist():
        index, shapes = int(rows[lost]), identity_of(X)
        shape = describe(index, "" if shapes is None else shapes.names[index])
        raise ValueError(f"{shape} cannot be compared with any training shape, so it has no class")
