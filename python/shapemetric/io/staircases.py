"""Outlines that follow the pixel grid: recognising them, and smoothing them."""

from collections.abc import Sequence

import numpy as np

from shapemetric import _core
from shapemetric.io.options import Options
from shapemetric.io.problems import MAX_CELLS, notice
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray
from shapemetric.support.execution import execution

_FEWEST_TURNS = 12
#: In steps of the grid. Scaled coordinates are rounded when they are written.
_TOLERANCE = 0.02


def smoothed(outlines: Sequence[FloatArray], smooth: float | str) -> list[FloatArray]:
    """Closed outlines in pixels, with about one point per pixel, as the option asks."""
    if not isinstance(smooth, str):
        return [_blurred(outline, smooth) for outline in outlines]
    with execution() as threads:
        return _core.masks.remove_staircases(outlines, threads)


def _blurred(points: FloatArray, sigma: float) -> FloatArray:
    """A closed outline under a Gaussian of ``sigma`` pixels along its length."""
    if sigma == 0:
        return points
    from scipy.ndimage import gaussian_filter1d

    ring = np.vstack([points, points[:1]])
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(ring, axis=0), axis=1))])
    if along[-1] == 0:
        return points
    count = int(np.clip(np.ceil(along[-1]), len(points), 100 * len(points)))
    steps = np.linspace(0, along[-1], count, endpoint=False)
    even = np.column_stack([np.interp(steps, along, axis) for axis in ring.T])
    width = min(sigma * count / along[-1], count)
    return np.asarray(gaussian_filter1d(even, width, axis=0, mode="wrap"))


def without_staircases(source: object, shapes: Shapes, options: Options) -> Shapes:
    """Outlines that another program traced: smoothed if that was asked for, else pointed out."""
    if options.smooth == 0 or shapes.kind not in ("outlines", None) or shapes.point_names:
        return shapes
    if options.smooth == "auto":
        if any(map(_on_grid, shapes)):
            notice(
                source,
                "has outlines that follow the pixel grid, which the elastic distance takes for "
                "shape; smooth='always' (--smooth always) removes it, and smooth=0 keeps it",
            )
            shapes.reading["smooth"] = 0
        return shapes
    found = {i: grid for i, member in enumerate(shapes) if (grid := _on_grid(member))}
    if not found:
        return shapes
    members = list(shapes)
    outlines = smoothed([points for points, _ in found.values()], options.smooth)
    for (i, (_, pixel)), outline in zip(found.items(), outlines, strict=True):
        members[i] = outline * pixel
    return shapes.with_points(members, reading=shapes.reading | {"smooth": options.smooth})


def _on_grid(points: FloatArray) -> tuple[FloatArray, float] | None:
    """For a closed staircase: a point per pixel along it, in pixels, and the pixel's side."""
    if len(points) < _FEWEST_TURNS or points.shape[1:] != (2,):
        return None
    (x0, y0), (x1, y1) = points[:2].tolist()  # a quick way out for nearly all other shapes
    short, long = sorted((abs(x1 - x0), abs(y1 - y0)))
    if not min(short, long - short) <= _TOLERANCE * long:
        return None

    steps = np.roll(points, -1, axis=0) - points
    lengths = abs(steps).max(axis=1)
    if not (np.isfinite(lengths).all() and lengths.any()):
        return None
    least = lengths[lengths > 0].min()
    unit = float(lengths[(lengths > 0) & (lengths < 1.5 * least)].mean())
    if lengths.sum() > unit * min(MAX_CELLS, 50 * len(points)):
        return None
    moves = np.rint(steps / unit)
    counts, headings = abs(moves).max(axis=1), np.sign(moves)
    if (
        abs(steps / unit - moves).max() > _TOLERANCE * counts.max()
        or (moves != headings * counts[:, None]).any()
        or (np.diff(headings[counts > 0], axis=0) != 0).any(axis=1).sum() < _FEWEST_TURNS
        or (counts <= 2).mean() < 1 / 3
    ):
        return None

    diagonal = headings.all(axis=1)
    walk = np.repeat(headings, counts.astype(np.intp), axis=0)
    ends = points[0] / unit + np.cumsum(walk, axis=0)
    if not diagonal.any():  # along the pixels' sides, as ImageJ's wand and QuPath trace
        return ends - walk / 2, unit
    if not (counts[~diagonal] % 2).any():  # marching squares, in half pixels
        halves = np.cumsum(abs(walk).sum(axis=1))
        return ends[halves % 2 == 0] / 2, 2 * unit
    return ends - walk, unit  # through the pixels' centres, as OpenCV and Cellpose trace
