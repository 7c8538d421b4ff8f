"""A permutation test of whether groups differ in shape."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.statistics.design import MOST_COLUMNS
from shapemetric.statistics.shuffles import MOST_PERMUTATIONS, shuffles_from
from shapemetric.statistics.spaces import Sample, Space, SpaceName
from shapemetric.statistics.units import Outcome, Units
from shapemetric.statistics.variables import Column, gather, levels_of
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_integer
from shapemetric.support.execution import execution
from shapemetric.support.labels import as_labels, labels_of, warn_if_continuous, warn_if_padded
from shapemetric.support.seeds import RandomState, as_seed

__all__ = ["PermutationTest", "permutation_test"]

# Up to this many shapes, "auto" computes every distance.
_MOST_FOR_DISTANCES = 3000
# The labels that are shuffled at a time.
_BATCH = 1 << 20


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """What ``permutation_test`` returns.

    Attributes
    ----------
    statistic
        The pseudo-F ratio: the mean square between the groups over that within them. With units,
        it is that of the units' means.
    p_value
        The share of labellings, the observed one included, whose statistic is at least as large.
    r_squared
        The share of the shapes' sum of squares that lies between the groups.
    null_distribution
        (n_permutations,): the statistic under each shuffled labelling.
    space
        What was tested: the "distances", the "tangent" space or the "embedding".
    """

    statistic: float
    p_value: float
    r_squared: float
    null_distribution: FloatArray = field(repr=False)
    space: str = "distances"


def permutation_test(
    metric: Metric,
    X: Collection,
    y: ArrayLike | None = None,
    *,
    n_permutations: int = 999,
    strata: Column | None = None,
    units: Column | None = None,
    space: Literal[SpaceName, "distances"] = "auto",
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> PermutationTest:
    """Test whether groups differ in shape, by analysis of variance on distances (PERMANOVA).

    The null hypothesis is that the labels are exchangeable. So give one shape per individual, or
    else ``units``, and never a metric that was learned from these labels. For covariates or
    several factors, use ``linear_model``.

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
        Each shape's block, such as its site or batch, or the name of that column of ``X``. Labels
        are shuffled within blocks only.
    units
        Each shape's well, animal or image, or the name of that column. Units are shuffled whole
        and count equally. Each must lie in one group and one stratum.
    space
        "distances" computes them all. "tangent" and "embedding" take time and memory in proportion
        to the shapes. "auto" takes distances for up to 3,000 shapes without units, and otherwise
        chooses as ``linear_model`` does.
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
    if not isinstance(metric, Metric):
        raise ValueError(f"metric must be a Metric, not {type(metric).__name__}")
    n_permutations = as_integer(n_permutations, "n_permutations", 1, MOST_PERMUTATIONS)
    sample = Sample.of(metric, X, n_jobs, progress)
    if (labels := labels_of(X, y)) is None:
        raise ValueError("the shapes have no labels: pass each shape's group as y")
    named = isinstance(strata, str) or isinstance(units, str)
    table = gather(sample) if named else pd.DataFrame(index=sample.index)
    groups = _codes(sample, table, labels, "y")
    warn_if_continuous(labels)
    n, n_groups = len(groups), int(groups.max()) + 1
    if n_groups < 2:
        raise ValueError(f"the test needs at least 2 groups, not {n_groups}")
    if n_groups == n:
        raise ValueError("every shape is a group of its own; some group needs at least 2 shapes")
    blocks = np.zeros(n, np.int64) if strata is None else _codes(sample, table, strata, "strata")
    if len(np.unique(blocks * n_groups + groups)) == len(np.unique(blocks)):
        raise ValueError("no stratum holds more than one group, so no labels can be shuffled")

    if space == "distances" or (space == "auto" and units is None and n <= _MOST_FOR_DISTANCES):
        if units is not None:
            raise ValueError("units are tested in the tangent space or the embedding")
        return _test_distances(metric, sample, groups, blocks, n_permutations, random_state)
    if n_groups > MOST_COLUMNS:
        raise ValueError(f"over {MOST_COLUMNS} groups can be tested with space='distances' only")
    replicates = None if units is None else Units.of(table, units)
    if replicates is not None:
        if not (replicates.share(groups) and replicates.share(blocks)):
            raise ValueError(
                f"each of '{replicates.name}' must lie in one group and one stratum. If units of "
                "different groups share a name, rename them; if a unit holds several groups, use "
                "linear_model"
            )
        replicates.warn_if_few("the groups", groups, len(replicates) - n_groups, blocks)
        blocks = blocks[replicates.first]
    shuffles = shuffles_from(n_permutations, random_state, None if strata is None else blocks)
    return _test_vectors(sample.space(space), groups, replicates, shuffles)


def _codes(sample: Sample, table: pd.DataFrame, values: Column, what: str) -> IntArray:
    """One value per shape, numbered in order of appearance, which fixes a seed's shuffles."""
    given = levels_of(table, values, what)[1] if isinstance(values, str) else values
    numbers, distinct = pd.factorize(as_labels(given, len(sample), f"{what} value"))
    warn_if_padded(distinct)
    codes = numbers.astype(np.int64)
    for index in np.flatnonzero(codes < 0):
        raise ValueError(f"{sample.describe(index)} has no value in {what}")
    return codes


def _test_vectors(
    space: Space, groups: IntArray, units: Units | None, shuffles: _core.statistics.Shuffles
) -> PermutationTest:
    count = int(groups.max()) + 1
    _core.check_memory(24.0 * len(groups) * count, "a test of so many groups")
    design = np.c_[np.ones(len(groups)), groups[:, None] == np.arange(1, count)]
    hypothesis = _core.statistics.Hypothesis([0], list(range(1, count)), -1, False)
    with execution(space.sample.n_jobs, space.sample.progress, "shuffles") as run:
        model = _core.statistics.LinearModel(space.vectors, design, groups.tolist(), run)
        r_squared = 1 - model.residual_ss / model.total_ss
        if units is not None:
            model = units.model(space.vectors, design, groups, run)
        test = model.test([hypothesis], shuffles, run)[0]
    outcome = Outcome.of(test, model.residual_df)
    return PermutationTest(outcome.f, outcome.p, r_squared, test.shuffled.copy(), space.name)


def _test_distances(
    metric: Metric,
    sample: Sample,
    groups: IntArray,
    blocks: IntArray,
    count: int,
    random_state: RandomState,
) -> PermutationTest:
    is_generator = isinstance(random_state, np.random.Generator)
    random = check_random_state(as_seed(random_state) if is_generator else random_state)
    squares = metric.pairwise(sample.shapes or [], n_jobs=sample.n_jobs, progress=sample.progress)
    if squares.max() < 1e-7:
        raise ValueError("the shapes are all the same, so there is nothing to test")
    squares **= 2

    n, n_groups, batch = len(groups), int(groups.max()) + 1, max(1, _BATCH // len(groups))
    with execution(sample.n_jobs) as run:
        parts = [_core.statistics.within_group_squares(squares, [groups.tolist()], run)]
        for done in range(0, count, batch):
            labellings = _shuffle(groups, blocks, min(batch, count - done), random).tolist()
            parts.append(_core.statistics.within_group_squares(squares, labellings, run))
    within, total = np.concatenate(parts), squares.sum() / (2 * n)
    # The margin counts a shuffle that repeats the observed grouping, however its sum rounds.
    p_value = np.mean(within <= within[0] + 1e-12 * total)
    with np.errstate(divide="ignore"):
        ratios = (total - within) / (n_groups - 1) / (within / (n - n_groups))
    return PermutationTest(
        float(ratios[0]), float(p_value), float(1 - within[0] / total), ratios[1:]
    )


def _shuffle(
    groups: IntArray, blocks: IntArray, count: int, random: np.random.RandomState
) -> IntArray:
    """(count, n): the groups, shuffled within each block."""
    shuffled = np.empty((count, len(groups)), np.int64)
    by_block_then_at_random = np.argsort(blocks + random.random_sample(shuffled.shape), axis=1)
    shuffled[:, np.argsort(blocks, kind="stable")] = groups[by_block_then_at_random]
    return shuffled
