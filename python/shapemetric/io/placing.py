"""Where shapes lie in their images.

Pixel coordinates are (column, row), with the pixels' centres at whole numbers. A shape's sources
hold the centroid of its outer outline in them, and the pixel's sides in the shape's own unit where
those are not 1. The height is negative where y runs down the image.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapemetric import _core
from shapemetric.io.options import Options
from shapemetric.io.problems import notice
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray

_SIDES = ("pixel_width", "pixel_height")
#: Each axis of a stack, and the source that keeps it apart from a user's column of that name.
PLANES = {"time": "plane_t", "z": "plane_z", "channel": "plane_c"}


def areas_and_centroids(members: Sequence[FloatArray]) -> tuple[FloatArray, FloatArray]:
    """Of polygons (points, 2), each with at least one point."""
    table = _core.curves.areas_and_centroids(members)
    return abs(table[:, 0]), table[:, 1:]


def _centroids(members: Sequence[FloatArray], kind: str | None) -> FloatArray:
    if kind == "outlines":
        return areas_and_centroids(members)[1]
    means = [np.ma.masked_invalid(member).mean(axis=0).filled(np.nan) for member in members]
    return np.reshape(means, (-1, 2))


def place(shapes: Shapes, numbers: Sequence[int], *, from_corner: bool) -> Shapes:
    """Record the objects' numbers and positions, for points that are (column, -row).

    Drawing programs count ``from_corner`` of the first pixel, and not from its centre.
    """
    x, y = (_centroids(list(shapes), shapes.kind) * [1, -1] - 0.5 * from_corner).T
    shapes.sources |= {"object": np.array(numbers, np.int64), "position_x": x, "position_y": y}
    shapes.unit = "px"
    return shapes


def place_in_stack(shapes: Shapes, places: Sequence[Mapping[str, int]]) -> None:
    """Record each shape's time, z and channel, from 0, where any shape has one."""
    for axis, source in PLANES.items():
        if any(axis in place for place in places):
            absent = -1 if axis == "channel" else 0  # which stands for all channels
            shapes.sources[source] = np.array([place.get(axis, absent) for place in places])
            shapes.metadata.setdefault(axis, shapes.sources[source].copy())


def stretch(shapes: Shapes, factors: ArrayLike) -> None:
    """Multiply in place by factors (dim,) or (shapes, dim), and keep the way back to the image."""
    table = np.broadcast_to(factors, (len(shapes), np.shape(factors)[-1]))
    for member, rings, own in zip(shapes, shapes.rings, table, strict=True):
        for points in (member, *rings):
            points *= own
    for side, column in zip(_SIDES, table.T, strict=False):
        if side in shapes.sources or "position_x" in shapes.sources:
            shapes.sources[side] = shapes.sources.get(side, np.ones(len(shapes))) * column


def in_pixels(shapes: Shapes) -> list[FloatArray]:
    """Each shape as (column, row) in the image that it was traced or drawn on.

    This undoes the pixel size, ``scale`` and ``flip_y``. Shapes from no image raise a ValueError.
    """
    return [outline for outline, *_ in rings_in_pixels(shapes)]


def rings_in_pixels(shapes: Shapes) -> list[list[FloatArray]]:
    """Likewise for all of each shape's rings, the outer outline first."""
    absent = np.full(len(shapes), np.nan)
    positions = np.column_stack([shapes.sources.get(f"position_{a}", absent) for a in "xy"])
    if (lost := np.isnan(positions[:, 0])).any():
        name = shapes.names[int(lost.argmax())]
        raise ValueError(f"shape '{name}' was not read from an image, so it has no place in one")
    sides = np.column_stack([shapes.sources.get(side, absent) for side in _SIDES])
    steps = np.nan_to_num(sides, nan=1) * [1, -1]
    members = [member / step for member, step in zip(shapes, steps, strict=True)]
    shifts = positions - _centroids(members, shapes.kind)
    return [
        [member + shift, *(ring / step + shift for ring in rings)]
        for member, rings, step, shift in zip(members, shapes.rings, steps, shifts, strict=True)
    ]


def select_objects(
    source: object, areas: NDArray[Any], on_edge: NDArray[np.bool_], options: Options
) -> NDArray[np.bool_]:
    """The objects that ``min_area`` and ``exclude_edge`` keep.

    An option that a model passed on says what it leaves out, and never empties an image.
    """
    kept = np.ones(len(areas), dtype=bool)
    verdicts = {"min_area": areas >= options.min_area, "exclude_edge": ~on_edge}
    for name, passes in verdicts.items():
        if not getattr(options, name) or passes[kept].all():
            continue
        if name in options.inherited:
            if not passes[kept].any():
                notice(source, f"the collection's {name} would leave no object, so all were read")
                continue
            undo = "--min-area 0" if name == "min_area" else "--no-exclude-edge"
            message = f"the collection's {name} left out {{count}}; {undo} keeps them"
            notice(source, message, int((kept & ~passes).sum()), "object")
        kept &= passes
    return kept
