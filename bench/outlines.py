"""Collections of outlines for the search benchmarks."""

from collections.abc import Sequence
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


def deformed(
    shapes: Sequence[FloatArray], count: int, strength: float = 0.05, seed: int = 0
) -> FloatArray:
    """(count, 200, 2): random members of ``shapes``, each bent and in a random pose.

    The plane is displaced by four sine waves of random direction and phase, whose wavelength is
    about three times the outline's root-mean-square radius. ``strength`` is the standard deviation
    of each wave's amplitude, in that radius.
    """
    rng = np.random.default_rng(seed)
    sources = np.array([_evenly_spaced(shape, 200) for shape in shapes])
    result = sources[rng.integers(len(sources), size=count)]
    for chunk in np.array_split(result, count // 2000 + 1):
        n = len(chunk)
        phases = chunk @ rng.normal(scale=1.5, size=(n, 2, 4)) + rng.uniform(0, 7, (n, 1, 4))
        chunk += np.sin(phases) @ rng.normal(scale=strength, size=(n, 4, 2))
        points = chunk.view(np.complex128)[..., 0]
        order = (np.arange(200) + rng.integers(200, size=(n, 1))) % 200
        turns = np.exp(2j * np.pi * rng.random((n, 1)))
        points[:] = np.take_along_axis(points, order, axis=1) * turns
    return result


def _evenly_spaced(outline: FloatArray, count: int) -> FloatArray:
    loop = np.vstack([outline, outline[:1]])
    arc = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(loop, axis=0), axis=1))])
    steps = np.linspace(0, arc[-1], count, endpoint=False)
    points = np.column_stack([np.interp(steps, arc, axis) for axis in loop.T])
    points -= points.mean(axis=0)
    return points / np.sqrt((points**2).sum(axis=1).mean())
