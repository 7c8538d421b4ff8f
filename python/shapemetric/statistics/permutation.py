"""A permutation test of whether groups differ in shape."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_integer, describe
from shapemetric.support.execution import execution

__all__ = ["PermutationTest", "permutation_test"]

# Group indicators that go into one matrix product.
_COLUMNS = 256


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """What ``permutation_test`` returns.

    Attributes
    ----------
    statistic
        The pseudo-F ratio: the mean square between the groups over that within them.
    p_value
        The share of labellings, the observed one included, whose statistic is at least as large.
    r_squared
        The share of the sum of squares that lies between the groups.
    null_distribution
        (n_permutations,): the statistic under each shuffled labelling.
    """

    statistic: float
    p_value: float
    r_squared: float
    null_distribution: FloatArray = field(repr=False)


def permutation_test(
    metric: Metric,
    X: Collection,
    y: ArrayLike | None = None,
    *,
    n_permutations: int = 999,
    strata: ArrayLike | None = None,
    random_state: int | np.random.RandomState | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> PermutationTest:
    """Test whether groups differ in shape, by analysis of variance on distances (PERMANOVA).

    The null hypothesis is that the labels are exchangeable. So give one shape an individual, and
    never a metric that was learned from these labels.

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
    strata
        Each shape's block, such as its site or batch. Labels are shuffled within blocks only.

    Examples
    --------
    >>> import numpy as np
    >>> from shapemetric import ElasticMetric
    >>> boxes = [[[0, 0], [w, 0], [w, 1], [0, 1]] for w in np.r_[1:2:10j, 3:4:10j]]
    >>> groups = ["squat"] * 10 + ["long"] * 10
    >>> permutation_test(ElasticMetric(closed=True), boxes, groups, random_state=0).p_value
    0.001
    """
    if not isinstance(metric, Metric):
        raise ValueError(f"metric must be a Metric, not {type(metric).__name__}")
    n_permutations = as_integer(n_permutations, "n_permutations", 1, 10_000_000)
    random = check_random_state(random_state)
    shapes = metric.pack(X)
    labels = getattr(X, "labels", None) if y is None else y
    if labels is None:
        raise ValueError("the shapes have no labels: pass each shape's group as y")
    groups = _codes(labels, "y", shapes)
    n, n_groups = len(groups), len(np.unique(groups))
    if n_groups < 2:
        raise ValueError(f"the test needs at least 2 groups, not {n_groups}")
    if n_groups == n:
        raise ValueError("every shape is a group of its own; some group needs at least 2 shapes")
    blocks = np.zeros(n, np.int64) if strata is None else _codes(strata, "strata", shapes)
    if len(np.unique(blocks * n_groups + groups)) == len(np.unique(blocks)):
        raise ValueError("no stratum holds more than one group, so no labels can be shuffled")

    with execution(n_jobs, progress, "distances") as run:
        squares = metric.core.pairwise(shapes, run)
    if squares.max() < 1e-7:
        raise ValueError("the shapes are all the same, so there is nothing to test")
    squares **= 2

    total = squares.sum() / (2 * n)
    observed = _within(squares, groups[None])[0]
    batch = max(1, _COLUMNS // n_groups)
    shuffled = np.concatenate(
        [
            _within(squares, _shuffle(groups, blocks, min(batch, n_permutations - done), random))
            for done in range(0, n_permutations, batch)
        ]
    )
    # The margin counts a shuffle that repeats the observed grouping, however its sum rounds.
    as_extreme = int(np.count_nonzero(shuffled <= observed + 1e-12 * total))
    within = np.r_[observed, shuffled]
    with np.errstate(divide="ignore"):
        ratios = (total - within) / (n_groups - 1) / (within / (n - n_groups))
    p_value = (1 + as_extreme) / (1 + n_permutations)
    return PermutationTest(float(ratios[0]), p_value, float(1 - observed / total), ratios[1:])


def _codes(values: ArrayLike, what: str, shapes: _core.Shapes) -> IntArray:
    """One value a shape, numbered from 0."""
    column = np.asarray(values, dtype=object)
    if column.shape != (len(shapes),):
        raise ValueError(
            f"{what} must hold one value for each of {len(shapes)} shapes, not {column.shape}"
        )
    codes = pd.factorize(column)[0].astype(np.int64)
    for index, (code, value) in enumerate(zip(codes, column, strict=True)):
        if code < 0 or value == "":
            raise ValueError(f"{describe(index, shapes[index].name)} has no value in {what}")
    return codes


def _shuffle(
    groups: IntArray, blocks: IntArray, count: int, random: np.random.RandomState
) -> IntArray:
    """(count, n): the groups, shuffled within each block."""
    shuffled = np.empty((count, len(groups)), np.int64)
    by_block_then_at_random = np.argsort(blocks + random.random_sample(shuffled.shape), axis=1)
    shuffled[:, np.argsort(blocks, kind="stable")] = groups[by_block_then_at_random]
    return shuffled


def _within(squares: FloatArray, labellings: IntArray) -> FloatArray:
    """For each labelling, the sum over groups of their pairs' squared distances over their size."""
    sizes = np.bincount(labellings[0])
    members = labellings[:, None, :] == np.arange(len(sizes))[:, None]
    rows = members.reshape(-1, len(squares)).astype(np.float64)
    sums = np.einsum("ij,ij->i", rows @ squares, rows).reshape(len(labellings), -1)
    return np.asarray((sums / (2 * sizes)).sum(axis=1))
