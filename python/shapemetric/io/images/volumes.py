"""Telling the slices of a volume from a stack of separate images."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from shapemetric.io.images.pages import Picture, Pixels


class Volume:
    """Judges whether pages are slices: objects stay in place, and swell and then shrink."""

    def __init__(self, picture: Picture) -> None:
        self._declared = picture.stacking
        self._planes: list[Pixels] = []
        self._possible = len(picture.pages) > 2 and picture.stacking != "T"

    def add(self, pixels: Pixels) -> None:
        if self._possible:
            self._planes.append(pixels[::2, ::2].copy())

    def is_likely(self) -> bool:
        overlaps = [
            np.count_nonzero((a == b) & (a > 0)) / least
            for a, b in pairwise(self._planes)
            if a.shape == b.shape and (least := min(np.count_nonzero(a), np.count_nonzero(b)))
        ]
        if not overlaps or np.median(overlaps) < 0.7:
            return False
        areas: dict[Any, list[int]] = defaultdict(list)
        for plane in self._planes:
            for value, area in zip(*np.unique(plane[plane > 0], return_counts=True), strict=True):
                areas[value].append(area)
        return self._declared == "Z" or bool(np.mean([*map(_swells, areas.values())]) >= 0.5)


def _swells(areas: Sequence[int]) -> bool:
    peak = int(np.argmax(areas))
    steps = np.diff(areas) * np.where(np.arange(len(areas) - 1) < peak, 1, -1)
    steady = (steps >= -0.05 * areas[peak]).all()
    return bool(steady and max(areas[0], areas[-1]) < 0.8 * areas[peak])
