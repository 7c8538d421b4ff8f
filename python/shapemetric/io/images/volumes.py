"""The slices of a volume: telling them from separate images, and taking each object once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shapemetric.io.images.objects import rank_values
from shapemetric.io.images.pages import Picture
from shapemetric.io.images.pixels import (
    Pixels,
    numbered_pieces,
)
from shapemetric.io.problems import notice, refusal
from shapemetric.support.arrays import IntArray

_FEWEST_SLICES = 5


def is_volume_by_looks(source: object, planes: Sequence[Pixels], picture: Picture) -> bool:
    """Whether to read pages that have no named axis as a volume. Refuses if they may be one."""
    if len(planes) < 3 or len({plane.shape for plane in planes}) > 1:
        return False
    planes = [plane[::2, ::2] for plane in planes]
    if not _show_solids(planes, has_spacing=picture.has_spacing):
        if not picture.is_list and _come_and_go(planes):
            raise refusal(
                source,
                "its objects go on from page to page, as in a volume or in a series of times; "
                "stack='volume' (--stack volume) takes each object once, and stack='pages' reads "
                "each page as an image of its own",
            )
        return False
    # A few centred silhouettes can swell and shrink by chance.
    is_sure = picture.has_spacing or len(planes) >= _FEWEST_SLICES or planes[0].dtype != bool
    if is_sure and not picture.is_list:
        return True
    notice(
        source,
        "looks like a volume, but each page was read as an image of its own; "
        "stack='volume' (--stack volume) takes each object's largest slice",
    )
    return False


def _show_solids(planes: Sequence[Pixels], *, has_spacing: bool) -> bool:
    """Whether objects stay in place from page to page, and swell and then shrink.

    Staying in place is enough if the file gives a spacing between its pages.
    """
    if _usual_overlap(planes) < (0.3 if has_spacing else 0.7):
        return False
    # Where slices lie far apart, many objects are cut too seldom to be seen to swell.
    swelling = [_swells([*own.values()]) for own in _areas(planes) if len(own) > 2]
    return has_spacing or 2 * sum(swelling) >= max(len(swelling), 1)


def _come_and_go(planes: Sequence[Pixels]) -> bool:
    """Whether each page continues the one before, and most objects start or end in the stack.

    Separate images have no such order, and the objects of most films are there throughout.
    """
    if len(planes) < _FEWEST_SLICES or _usual_overlap([plane > 0 for plane in planes]) < 0.3:
        return False
    # In a sequence, a page is more like both its neighbours than those are like each other.
    steps, leaps = (
        np.array([_likeness(a, b) for a, b in zip(planes, planes[lag:], strict=False)])
        for lag in (1, 2)
    )
    nearer = np.minimum(steps[:-1], steps[1:])
    in_order, out_of_order = np.sum(nearer > leaps), np.sum(nearer < leaps)
    if in_order < max(3, 4 * out_of_order):
        return False
    ending = []
    for own in _areas(planes):
        ends = own.get(0, 0), own.get(len(planes) - 1, 0)
        ending.append(min(ends) == 0 or 2 * max(ends) < max(own.values()))
    return 2 * sum(ending) > len(ending)


def _likeness(a: Pixels, b: Pixels) -> float:
    """The share of two pages' objects on which their numbers agree."""
    either = int(np.count_nonzero((a > 0) | (b > 0)))
    return int(np.count_nonzero((a == b) & (a > 0))) / max(either, 1)


def _usual_overlap(planes: Sequence[Pixels]) -> float:
    """The median share of a page's objects, or of the next one's if smaller, that stays put."""
    overlaps = [
        np.count_nonzero((a == b) & (a > 0)) / least
        for a, b in pairwise(planes)
        if (least := min(np.count_nonzero(a), np.count_nonzero(b)))
    ]
    return float(np.median(overlaps or 0))


def _areas(planes: Sequence[Pixels]) -> list[dict[int, int]]:
    """For each object, its area on each page that shows it."""
    areas: dict[Any, dict[int, int]] = defaultdict(dict)
    for page, plane in enumerate(planes):
        for value, area in zip(*np.unique(plane[plane > 0], return_counts=True), strict=True):
            areas[value][page] = area
    return list(areas.values())


def _swells(areas: Sequence[int]) -> bool:
    peak = int(np.argmax(areas))
    steps = np.diff(areas) * np.where(np.arange(len(areas) - 1) < peak, 1, -1)
    steady = (steps >= -0.05 * areas[peak]).all()
    return bool(steady and max(areas[0], areas[-1]) < 0.8 * areas[peak])


def keep_largest_slices(planes: Sequence[Pixels]) -> list[Pixels]:
    """The slices, with each object erased from all but the one in which it is largest."""
    numbers, areas, overlaps = [], [], []
    starts, above = [0], None
    for plane in planes:
        ranks, values = _sections(plane)
        numbers.append(values)
        areas.append(np.bincount(ranks.ravel(), minlength=len(values) + 1)[1:])
        if above is not None:
            both = (above > 0) & (ranks > 0)
            base = len(values) + 1
            pairs, shared = np.unique(
                above[both] * np.int64(base) + ranks[both], return_counts=True
            )
            upper, lower = np.divmod(pairs, base)
            overlaps.append([starts[-2] + upper - 1, starts[-1] + lower - 1, shared])
        starts.append(starts[-1] + len(values))
        above = ranks

    area = np.concatenate(areas)
    # A slice that was segmented by itself counts its objects from 1, and may match by chance.
    is_recounted = all(not len(own) or own[-1] == len(own) for own in numbers)
    least = math.inf if planes[0].dtype == bool else 0.9 if is_recounted else 0.5
    owners = _owners(np.concatenate(numbers), area, np.hstack(overlaps), least)
    order = np.lexsort((-area, owners))
    kept = np.zeros(len(area), dtype=bool)
    kept[order[np.unique(owners[order], return_index=True)[1]]] = True
    return [
        plane * np.append(False, kept[start:stop])[_sections(plane)[0]]
        for plane, (start, stop) in zip(planes, pairwise(starts), strict=True)
    ]


def _sections(plane: Pixels) -> tuple[Pixels, Pixels]:
    """A slice with its objects ranked from 1, and their numbers."""
    if plane.dtype != bool:
        return rank_values(plane)
    ranks = numbered_pieces(plane)
    return ranks, np.arange(ranks.max())


def _owners(numbers: Pixels, areas: IntArray, overlaps: IntArray, least: float) -> Pixels:
    """Each section's object. A column of ``overlaps`` is two sections and their shared area.

    Labels name an object through the depth if they agree in the share ``least`` of the overlap.
    """
    upper, lower, shared = overlaps
    if least <= 1:
        close = 2 * shared > np.minimum(areas[upper], areas[lower])
        if shared[close & (numbers[upper] == numbers[lower])].sum() >= least * shared[close].sum():
            return numbers
        upper, lower = upper[close], lower[close]
    links = coo_array((np.ones(len(upper)), (upper, lower)), shape=(len(areas), len(areas)))
    return np.asarray(connected_components(links, directed=False)[1])
