"""Which of a page's objects are read: each of them, the largest, or all as one."""

from collections.abc import Sequence

import numpy as np

from shapemetric.io.images.objects import Objects, is_noise
from shapemetric.io.images.pixels import (
    Pixels,
)
from shapemetric.io.options import Options
from shapemetric.io.placing import select_objects
from shapemetric.io.problems import notice
from shapemetric.support.arrays import IntArray
from shapemetric.support.wording import listing

#: Beside the largest object, a smaller share than this is dust, and gets no notice.
_LEAST_PART = 0.002


def chosen_objects(
    source: object, pixels: Pixels, every_object: bool, options: Options
) -> tuple[Objects, int]:
    """A page's objects, and the number of others that a silhouette's were parted from unasked."""
    together = options.objects == "together"
    objects = Objects.of(pixels > 0 if together else pixels)
    largest = objects.largest_pieces()
    scattered = objects.numbers[3 * largest.areas < 2 * objects.areas]
    objects = largest if options.rings is False else objects.without_specks(source, options)
    if not (every_object or together) and options.inherited & {"min_area", "exclude_edge"}:
        # Otherwise a speck might stand in for the query.
        objects = objects[largest_row(source, objects.areas, options)]
    if every_object and options.objects is None and pixels.dtype == bool:
        objects = _without_dust(source, objects)
    objects = objects[select_objects(source, objects.areas, objects.on_edge, options)]
    if together:
        return objects.together().without_specks(source, options), 0
    others = _count_others(objects.areas) if options.objects is None and pixels.dtype == bool else 0
    if not every_object:
        objects = objects[largest_row(source, objects.areas, options)]
    if split := np.intersect1d(scattered, objects.numbers).tolist():
        fate = "of which the largest was read" if options.rings is False else "kept as their parts"
        notice(source, f"objects {listing(split)} are in pieces, {fate}")
    filling = (objects.margins.max(axis=0) <= 4) & (objects.areas > objects.ranks.size / 2)
    if every_object and len(objects.areas) > 1 and filling.any():
        number = objects.numbers[filling][0]
        notice(source, f"object {number} spans the image; if it is the ground, number it 0")
    if every_object and options.exclude_edge is None:
        objects = _without_cut(source, objects)
    return objects, others


def _without_dust(source: object, objects: Objects) -> Objects:
    dust = is_noise(objects.areas, objects.areas.max(initial=0))
    if count := int(dust.sum()):
        notice(source, "left out {count}; objects=True (--objects all) keeps them", count, "speck")
    return objects[~dust]


def _without_cut(source: object, objects: Objects) -> Objects:
    """What the frame cuts has neither its size nor its shape. A close crop keeps its one object."""
    if not (count := int(objects.on_edge.sum())):
        return objects
    if count == len(objects.areas):
        notice(source, "every object touches the image's edge, so all were kept, and may be cut")
        return objects
    message = "left out {count} the image's edge; exclude_edge=False (--no-exclude-edge) keeps such"
    notice(source, f"{message} objects", count, "object that touches", "objects that touch")
    return objects[~objects.on_edge]


def _count_others(areas: Sequence[int] | IntArray) -> int:
    """The objects beside the largest, without dust."""
    *others, largest = 0, *np.sort(areas)
    sizes = np.array(others)
    return int(np.sum((sizes > _LEAST_PART * largest) & ~is_noise(sizes, largest)))


def largest_row(source: object, areas: Sequence[int] | IntArray, options: Options) -> IntArray:
    """The row of the largest object, if there is any."""
    if options.objects is None and _count_others(areas):
        notice(
            source,
            "shows several objects and only the largest was read; objects=True (--objects all) "
            "reads each, and objects='together' (--objects together) reads them as one shape",
        )
    return np.argsort(np.negative(areas), kind="stable")[:1]


def shows_fields(source: object, planes: list[Pixels]) -> bool:
    """Whether most of a file's masks show many small objects. A few pages stand for the rest."""
    sample = [Objects.of(plane) for plane in planes[:: 1 + len(planes) // 10] if plane.any()]
    if 2 * sum(objects.are_a_field for objects in sample) <= len(sample):
        return False
    notice(
        source,
        "shows many small objects, so each was read; objects='together' (--objects together) "
        "reads them as one shape, and objects=False (--objects largest) the largest",
    )
    return True
