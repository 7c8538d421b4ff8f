"""Whether y runs up or down. Shapes that differ in this are mirror images of each other.

Pictures are read with y up, but some text formats come back as written, with y down. The sign of
the source "pixel_height" says which. Shapes that lie in an image and lack it have y up.
"""

from itertools import compress
from typing import TypeVar

import numpy as np

from shapemetric.shapes.contents import Contents
from shapemetric.support.arrays import FloatArray
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

_Shapes = TypeVar("_Shapes", bound=Contents)

#: The directions of y. Down is -1.
UP, UNKNOWN = 1, 0


def _pixel_heights(shapes: Contents) -> FloatArray:
    """Each shape's, and 0 where it is not known."""
    absent = np.full(len(shapes), np.nan)
    heights, positions = (
        np.asarray(shapes.sources.get(name, absent), dtype=float)
        for name in ("pixel_height", "position_y")
    )
    return np.where(np.isnan(heights), ~np.isnan(positions), heights)


def _known_axes(shapes: Contents) -> set[float]:
    return set(np.unique(np.sign(_pixel_heights(shapes)))) - {UNKNOWN}


def y_axis_of(shapes: Contents) -> int:
    """The way in which y runs in all the shapes. ``flip_y`` turns it up where no file says."""
    if axes := _known_axes(shapes):
        return int(axes.pop()) if len(axes) == 1 else UNKNOWN
    return UP if shapes.reading.get("flip_y") else UNKNOWN


def with_y_axis(shapes: _Shapes, axis: int, others: str) -> _Shapes:
    """The shapes, with y negated in those in which it runs against the ``axis`` of ``others``."""
    heights = _pixel_heights(shapes)
    if not (opposed := heights * axis < 0).any():
        return shapes
    names, way = listing([*compress(shapes.names, opposed)]), "up" if axis == UP else "down"
    notify(f"y was negated in {names}, so that it runs {way} as in {others}")
    flips = [(1, -1) if flip else 1 for flip in opposed]
    return shapes.with_points(
        [np.asarray(member) * flip for member, flip in zip(shapes, flips, strict=True)],
        rings=[[ring * f for ring in own] for own, f in zip(shapes.rings, flips, strict=True)],
        sources=shapes.sources | {"pixel_height": np.where(heights, axis * abs(heights), np.nan)},
    )


def with_one_y_axis(shapes: _Shapes) -> _Shapes:
    """Joined collections, with y up in all if they differ, unless ``flip_y`` made them differ."""
    is_mixed = "flip_y" in shapes.reading and len(_known_axes(shapes)) > 1
    return with_y_axis(shapes, UP, "the other files") if is_mixed else shapes
