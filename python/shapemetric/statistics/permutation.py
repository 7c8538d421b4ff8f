"""A permutation test of whether groups differ in shape."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric, check_metric
from shapemetric.shapes.labels import labels_of, warn_if_continuous
from shapemetric.statistics.shuffles import Permutations, are_of_shapes, shuffles_from
from shapemetric.statistics.specification import core_units
from shapemetric.statistics.spreads import Spreads
from shapemetric.statistics.units import FEWEST_CROSSED, Units, find_units, is_auto
from shapemetric.statistics.variables import Column, gather, levels_of
from shapemetric.statistics.vectors import Sample, SpaceName
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_flag
from shapemetric.support.execution import execution
from shapemetric.support.notices import notify
from shapemetric.support.seeds import RandomState

__all__ = ["PermutationTest", "permutation_test"]

# Up to this many shapes, "auto" computes every distance.
_MOST_FOR_DISTANCES = 3000
# Shapes have size 1, so a distance below this is rounding.
_LEAST_DISTANCE = 1e-7


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """What ``permutation_test`` returns.

    Attributes
    ----------
    statistic
        The pseudo-F ratio: the mean square between the groups over that within them, in which
        each group's own spread is weighted for its part in the differences. With units, it is that
        of the units' means.
    p_value
        The share of labellings, the observed one included, whose statistic is at least as large.
    r_squared
        The share of the shapes' sum of squares that lies between the groups.
    null_distribution
        (n_permutations,): the statistic under each shuffled labelling.
    space
        What was tested: the "distances", the "tangent" space or the "embedding".
    units, equal_spread
        The name of the replicates or None, and whether the groups were taken to vary equally.
    """

    statistic: float
    p_value: float
    r_squared: float
    null_distribution: FloatArray = field(repr=False)
    space: str = "distances"
    units: str | None = None
    equal_spread: bool = True

    @property
    def p(self) -> float:
        """``p_value``, under the name that every result has."""
        return self.p_value

    @property
    def z(self) -> float:
        """The effect size: how many standard deviations the statistic lies above the shuffles'."""
        statistics = np.r_[self.statistic, self.null_distribution]
        if not np.isfinite(statistics).all():
            return np.nan
        return _core.statistics.summarise_shuffles(statistics).z

    @property
    def table(self) -> pd.DataFrame:
        """One row: statistic, r_squared, z, p, space, units and equal_spread."""
        names = "statistic", "r_squared", "z", "p", "space", "units", "equal_spread"
        return pd.DataFrame([{name: getattr(self, name) for name in names}])


def permutation_test(
    metric: Metric,
    X: Collection,
    y: ArrayLike | None = None,
    *,
    n_permutations: Permutations = 999,
    strata: Column | None = None,
    units: Column | None = "auto",
    equal_spread: bool = False,
    space: Literal[SpaceName, "distances"] = "auto",
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> PermutationTest:
    """Test whether groups differ in shape, by analysis of variance on distances (PERMANOVA).

    The null hypothesis is that the groups have one mean. They may differ in spread. For covariates
    or several factors, use ``linear_model``.

    Parameters
    ----------
    metric
        Any metric.
    X
        The shapes.
    y
        Each shape's group. By default, the labels of a ``Shapes``.
    n_permutations
        How many times to shuffle the labels. The smallest p-value is 1 / (n_permutations + 1).
        Or the shuffles themselves, as in ``linear_model``; with units, they shuffle the units.
    strata
        Each shape's block, such as its site or batch, or the name of that column of ``X``. Labels
        are shuffled within blocks only.
    units
        Each shape's well, animal or image, or the name of that column. Units are shuffled whole.
        Where a column's value occurs in several groups or strata, its part in each is a unit.
        "auto" and None are as in ``linear_model``.
    equal_spread
        Assume that all groups vary equally, and count units equally: the plain PERMANOVA.
    space
        "distances" computes them all. "tangent" and "embedding" take time and memory in proportion
        to the shapes. "auto" takes distances for up to 3,000 shapes without units, and otherwise
        chooses as ``linear_model`` does. For curves whose groups differ in spread it takes the
        tangent space.
    random_state
        Makes the shuffles repeatable.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Examples
    --------
    >>> import numpy as np
    >>> from shapemetric import ElasticMetric
    >>> boxes = [[[0, 0], [w, 0], [w, 1], [0, 1]] for w in np.r_[1:2:10j, 3:4:10j]]
    >>> groups = ["squat"] * 10 + ["long"] * 10
    >>> permutation_test(ElasticMetric(closed=True), boxes, groups, random_state=0).p_value
    0.001
    """
    sample = Sample.of(check_metric(metric), X, n_jobs, progress)
    if (labels := labels_of(sample.shapes or (), y)) is None:
        raise ValueError("the shapes have no labels: pass each shape's group as y")
    named = any(isinstance(column, str) for column in (labels, strata, units))
    table = gather(sample) if named else pd.DataFrame(index=sample.index)
    levels, codes = levels_of(table, labels, "label")
    warn_if_continuous(levels[codes])
    groups = codes.tolist()
    layers = None if strata is None else levels_of(table, strata, "stratum")[1]
    shuffles = shuffles_from(n_permutations, random_state, layers)
    _core.statistics.check_groups(groups, shuffles)

    if is_auto(units) and are_of_shapes(n_permutations, len(sample)):
        units = None
    factors = [codes] if layers is None else [codes, layers]
    replicates = _units_within_groups(table, units, factors, sample)
    blocks = None if replicates is None or layers is not None else replicates.blocks
    if blocks is not None and blocks.max() + 1 >= FEWEST_CROSSED and np.ndim(n_permutations) == 0:
        shuffles, blocks = shuffles_from(n_permutations, random_state, blocks), None
    kinds = _core.statistics.Spread
    spread = kinds.equal if as_flag(equal_spread, "equal_spread") else kinds.unequal

    # Unless the user chose the space, unequal spread must not pass for a difference of means.
    is_guarded = space == "auto" and not equal_spread
    if space == "auto" and replicates is None and len(sample) <= _MOST_FOR_DISTANCES:
        space = "distances"
    if space == "distances":
        distances = _distances_of(metric, sample, replicates)
        spreads = Spreads.of_distances(distances, codes)
        if is_guarded and spreads.may_mislead and _has_tangent_space(sample):
            is_guarded = False
            if metric.kind != "landmarks":  # Procrustes distances are not warped.
                space = "tangent"

    if space == "distances":
        with execution(n_jobs, progress, "shuffles") as run:
            found = _core.statistics.permanova(distances, groups, shuffles, spread, run)
        where = "distances"
    else:
        tested = sample.space_for_factors(space, [] if equal_spread else [codes])
        spreads, where = Spreads.of_vectors(tested.vectors, codes), tested.name
        factor = None if replicates is None else core_units(replicates)
        of_units = [] if blocks is None else blocks.tolist()
        with execution(n_jobs, progress, "shuffles") as run:
            found = _core.statistics.permanova_of_vectors(
                tested.vectors, groups, factor, shuffles, spread, of_units, run
            )
    if is_guarded and where != "tangent":
        ss = spreads.within_ss * found.r_squared / max(1 - found.r_squared, np.finfo(float).eps)
        spreads.refuse_if_feigned("the groups", ss, found.test, where)
    for notice in found.notices:
        notify(notice)
    test, name = found.test, None if replicates is None else replicates.name
    return PermutationTest(
        test.statistic, test.p, found.r_squared, test.shuffled.copy(), where, name, equal_spread
    )


def _distances_of(metric: Metric, sample: Sample, replicates: Units | None) -> FloatArray:
    if replicates is not None:
        raise ValueError(
            f"units, here '{replicates.name}', are tested in the tangent space or the "
            "embedding. If every shape is independent, pass units=None"
        )
    sample.refuse_learned()
    distances = metric.pairwise(sample.shapes or [], n_jobs=sample.n_jobs, progress=sample.progress)
    metric._check_sample(metric._pack(sample.block), sample.n_jobs)
    if distances.max() < _LEAST_DISTANCE:
        raise ValueError("the shapes are all the same, so there is nothing to test")
    return distances


def _has_tangent_space(sample: Sample) -> bool:
    try:
        sample.space("tangent")
    except _core.NotSupportedError:
        return False
    return True


def _units_within_groups(
    table: pd.DataFrame, units: Column | None, factors: list[IntArray], sample: Sample
) -> Units | None:
    """Where a column's value lies in several groups or strata, its part in each is a unit."""
    found = find_units(table, units, factors, sample)
    if found is None or not isinstance(units, str):
        return found
    parts = found.split(factors)
    return None if is_auto(units) and parts.count == len(table) else parts
