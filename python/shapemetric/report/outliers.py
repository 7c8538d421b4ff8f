"""Shapes that lie unusually far from their mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapemetric.support.arrays import FloatArray

FEWEST_JUDGED = 3
FEWEST_FOR_OWN_LIMIT = 10
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Outlier:
    group: int
    member: int
    distance: float
    limit: float


def _fence(distances: FloatArray) -> float:
    """Tukey's: the upper quartile and one and a half interquartile ranges."""
    lower, upper = np.percentile(distances, [25, 75])
    return max(float(upper + 1.5 * (upper - lower)), _ROUNDING)


def find_outliers(distances: Sequence[FloatArray]) -> list[Outlier]:
    """The members past their group's limit, the farthest past it first.

    ``distances`` holds each group's distances to its mean. A small group cannot show its own
    spread, so it gets the limit of all groups together.
    """
    judged = {group: d for group, d in enumerate(distances) if len(d) >= FEWEST_JUDGED}
    if not judged:
        return []
    # Members lie nearer to their own mean than to the true one, by sqrt((n - 1) / n).
    shrinkage = {group: np.sqrt(1 - 1 / len(d)) for group, d in judged.items()}
    pooled = _fence(np.concatenate([d / shrinkage[group] for group, d in judged.items()]))
    found = []
    for group, d in judged.items():
        limit = _fence(d) if len(d) >= FEWEST_FOR_OWN_LIMIT else pooled * shrinkage[group]
        found += [Outlier(group, int(i), float(d[i]), limit) for i in np.flatnonzero(d > limit)]
    return sorted(found, key=lambda outlier: -outlier.distance / outlier.limit)
