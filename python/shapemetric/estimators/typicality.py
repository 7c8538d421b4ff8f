"""How typical a shape is of the class that it was given. calibration.hpp states the rule."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from shapemetric import _core
from shapemetric.estimators.folds import have_peers
from shapemetric.estimators.stored import Stored
from shapemetric.metrics.base import Metric
from shapemetric.support.arrays import FloatArray, IntArray

#: A shape that is less typical than this is like no class. It is half of the 5% of true members
#: that may be lost, since the limit is itself estimated from a sample.
LEAST_TYPICALITY = 0.025
# Shapes have size 1, so a distance below this is rounding.
_LEAST_DISTANCE = 1e-6
# A unit's own variance is taken from this many of its shapes. Fewer make it a little too small.
_MOST_OF_UNIT = 8


@dataclass(frozen=True, eq=False)
class Typicality(Stored):
    """The distances that held-out training shapes had to their classes."""

    _saved_as = "Typicality"

    scales: FloatArray
    strangeness: FloatArray
    effective_count: float

    @classmethod
    def fit(
        cls, distances: FloatArray, given: IntArray, codes: IntArray, units: IntArray, classes: int
    ) -> Self | None:
        """Each training shape's distance to the class ``given`` to it by a fit without its unit.

        ``codes`` are the true classes. None if the shapes do not show how far a member may lie.
        """
        peers = have_peers(codes, units)
        # Distances to other classes are longer than a member's, so using them loses no member.
        rows = np.isfinite(distances) & (peers if peers.any() else True)
        if not (distances[rows] > _LEAST_DISTANCE).any():
            return None
        numbers = np.unique(units[rows], return_inverse=True)[1].tolist()
        found = _core.vectors.fit_typicality(
            distances[rows], given[rows].tolist(), classes, numbers
        )
        return cls(found.scales.copy(), found.strangeness.copy(), found.effective_count)

    def __call__(self, distances: FloatArray, given: IntArray) -> FloatArray:
        native = _core.vectors.Typicality(self.scales, self.strangeness, self.effective_count)
        return native.of(distances, given.tolist())

    def is_consistent(self, classes: int) -> bool:
        return bool(
            self.scales.shape == (classes,)
            and self.strangeness.ndim == 1
            and all(np.isfinite(value).all() for value in vars(self).values())
            and min(self.scales.min(), self.effective_count, self.strangeness.size) > 0
            and (np.diff(self.strangeness) >= 0).all()
        )


def nearest_of_other_unit(
    distances: FloatArray, of_rows: IntArray, of_columns: IntArray
) -> tuple[FloatArray, IntArray]:
    """Each row's least distance to a column of another unit, and that column."""
    distances = np.where(of_rows[:, None] == of_columns, np.inf, distances)
    return distances.min(axis=1), distances.argmin(axis=1)


def to_held_out_centroids(rows: FloatArray, codes: IntArray, units: IntArray) -> FloatArray:
    """Each row's distance to the mean of its class's other units. NaN if there are none."""
    table = pd.DataFrame(rows)
    whole, own = table.groupby(codes), table.groupby([codes, units])
    others = whole.transform("count") - own.transform("count")
    means = (whole.transform("sum") - own.transform("sum")) / others.where(others > 0)
    return np.asarray(np.linalg.norm(rows - means.to_numpy(), axis=1))


def to_held_out_means(
    metric: Metric,
    shapes: list[Any],
    means: list[FloatArray],
    codes: IntArray,
    units: IntArray,
    n_jobs: int | None,
) -> FloatArray:
    """Each shape's distance to the mean that its class would have without its unit.

    Without m of its n shapes, the mean lies n / (n - m) times as far from their own mean. That
    offset's square is their mean squared distance to the class's mean, less their variance.
    """
    options: dict[str, Any] = {"incomparable": "inf", "n_jobs": n_jobs}
    squares = np.empty(len(codes))
    for code, mean in enumerate(means):
        rows = np.flatnonzero(codes == code)
        members, own = [shapes[row] for row in rows], np.unique(units[rows], return_inverse=True)[1]
        if own.max() == 0:  # The only unit of a class can be held against the other classes alone.
            others = means[:code] + means[code + 1 :]
            squares[rows] = metric.pairwise(members, others, **options).min(axis=1) ** 2
            continue
        found, sizes = metric.pairwise(members, [mean], **options)[:, 0] ** 2, np.bincount(own)
        offsets = np.bincount(own, found) / sizes
        for unit in np.flatnonzero(sizes > 1):
            some = [members[i] for i in np.flatnonzero(own == unit)[:_MOST_OF_UNIT]]
            offsets[unit] -= min(np.mean(metric.pairwise(some, **options) ** 2) / 2, offsets[unit])
        squares[rows] = found + (offsets * ((len(rows) / (len(rows) - sizes)) ** 2 - 1))[own]
    return np.sqrt(squares)
