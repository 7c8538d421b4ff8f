"""How shapes vary with other measurements, and their parts with each other."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.metrics.packing import kind_number
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.migrations import upgrade_state
from shapemetric.shapes.rows import match_rows
from shapemetric.statistics.anova import row_of
from shapemetric.statistics.modules import (
    are_points,
    is_calibrated,
    module_codes,
    superimposition_of,
)
from shapemetric.statistics.shuffles import Permutations, shuffles_from
from shapemetric.statistics.units import is_auto, units_of_covariation
from shapemetric.statistics.variables import Column
from shapemetric.statistics.vectors import Sample, SpaceName
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.execution import execution
from shapemetric.support.seeds import RandomState

# Two parts were centred as one if their centroids cancel to within this share, which is rounding.
_CENTRED = 0.01


@dataclass(frozen=True, eq=False)
class TwoBlockPLS:
    """What ``two_block_pls`` returns.

    Attributes
    ----------
    r
        The correlation of the first pair of scores.
    z, p
        Its effect size and p-value.
    space
        Where ``X`` was tested: "tangent", "embedding" or "coordinates".
    singular_values
        The covariance of each pair of scores.
    x_scores, y_scores
        DataFrames with one row per specimen and the columns PLS1, PLS2, ...
    x_vectors, y_vectors
        (pairs, coordinates): the orthonormal directions in each block.
    calibrated
        False for the plain test.
    units
        The name of the replicates, or None.
    """

    r: float
    z: float
    p: float
    space: str
    singular_values: FloatArray = field(repr=False)
    x_scores: pd.DataFrame = field(repr=False)
    y_scores: pd.DataFrame = field(repr=False)
    x_vectors: FloatArray = field(repr=False)
    y_vectors: FloatArray = field(repr=False)
    calibrated: bool
    units: str | None = None

    @property
    def table(self) -> pd.DataFrame:
        """The test, as one row."""
        return row_of(self, "r", "z", "p", "space", "calibrated", "units")

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_state(self, state))


def two_block_pls(
    metric: Metric | None,
    X: Any,
    Y: Any,
    *,
    y_metric: Metric | None = None,
    units: Column | None = "auto",
    calibrated: bool = True,
    space: SpaceName = "auto",
    n_permutations: Permutations = 999,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> TwoBlockPLS:
    """Find the directions in which two sets of measurements covary most (partial least squares).

    Parameters
    ----------
    metric
        Any metric, or None if ``X`` is a table of numbers.
    X
        The first block: shapes or, with ``metric=None``, an array (n, ...).
    Y
        The second block: a table (n, variables), or other shapes of the same specimens. If both
        blocks name their specimens alike, they are matched by name. Columns are not standardised.
    y_metric
        The metric of ``Y``, if it holds shapes. By default, ``metric``.
    units
        The replicates, such as individuals that were digitised twice, as in ``linear_model``.
        "auto" finds none for the plain test.
    calibrated
        Let the specimens differ in spread, and test two parts of one superimposed or slid shape as
        ``integration`` does. False gives geomorph's plain test.
    space, n_permutations, random_state, n_jobs, progress
        As in ``linear_model``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> heights = np.linspace(1, 2, 12)
    >>> triangles = [[[0, 0], [2, 0], [1, height]] for height in heights]
    >>> pls = two_block_pls(ProcrustesMetric(), triangles, heights)
    >>> pls.r > 0.99, pls.p < 0.02
    (True, True)
    """
    shuffles = shuffles_from(n_permutations, random_state)
    calibrated = is_calibrated(calibrated, n_permutations)
    first = Sample.of(metric, X, n_jobs, progress)
    if y_metric is None and not isinstance(Y, pd.DataFrame) and np.ndim(next(iter(Y), 0)) > 1:
        y_metric = metric
    second = Sample.of(y_metric, Y, n_jobs, progress)
    order = match_rows(first.names, len(first), pd.DataFrame(index=second.index), "Y")
    name, owners = units_of_covariation(first, None if is_auto(units) and not calibrated else units)
    x, y = first.space(space), second.space(space)
    with execution(n_jobs, progress, "shuffles") as run:
        tied = _test_as_parts(first, second, order, owners, shuffles, run) if calibrated else None
        # If the parts have had their own test, only the decomposition is needed.
        needed = shuffles if tied is None else shuffles_from(1, 0)
        pls = _core.covariation.two_block_pls(
            x.vectors, y.vectors[order], needed, calibrated, owners, run
        )
    test = pls.test if tied is None else tied
    columns = [f"PLS{k + 1}" for k in range(len(pls.singular_values))]
    return TwoBlockPLS(
        pls.test.statistic,
        test.z,
        test.p,
        x.name,
        pls.singular_values.copy(),
        pd.DataFrame(pls.first_scores, index=first.index, columns=columns),
        pd.DataFrame(pls.second_scores, index=first.index, columns=columns),
        pls.first_vectors.T.copy(),
        pls.second_vectors.T.copy(),
        calibrated,
        name,
    )


def _test_as_parts(
    first: Sample,
    second: Sample,
    order: IntArray,
    owners: list[int],
    shuffles: _core.statistics.Shuffles,
    run: _core.Execution,
) -> _core.statistics.TestResult | None:
    """The test of integration, if the blocks may have been superimposed or slid as one shape."""
    if (parts := _landmarks_of(first, second)) is None:
        return None
    whole = np.concatenate([parts[0], parts[1][order]], axis=1)
    if first.metric is not None:
        plain = ProcrustesMetric(reflection=getattr(first.metric, "reflection", False))
        whole = plain._core_metric.mean(plain._pack(whole), run).aligned.block()
    rows = whole.reshape(len(whole), -1)
    done = _core.covariation.Superimposition(whole.mean(axis=0), kind_number("landmarks"), None)
    # A metric superimposes each block on its own, which unties all but the sliders.
    if first.metric is not None and not _core.covariation.has_sliders(rows, done, run):
        return None
    modules = [0] * parts[0].shape[1] + [1] * parts[1].shape[1]
    options = _core.covariation.CovariationOptions(True, done, owners)
    return _core.covariation.test_integration(rows, modules, None, shuffles, options, run).test


def _landmarks_of(first: Sample, second: Sample) -> tuple[FloatArray, FloatArray] | None:
    """Both blocks as (n, landmarks, dim), if they are landmarks of one dimension."""
    if first.numbers is not None and second.numbers is not None:
        x, y = _unflatten(first.numbers, second.numbers)
    elif all(getattr(block.metric, "kind", None) == "landmarks" for block in (first, second)):
        x, y = np.asarray(first.block, float), np.asarray(second.block, float)
    else:
        return None
    return (x, y) if are_points(x) and x.shape[2:] == y.shape[2:] else None


def _unflatten(x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Tables of x1, y1, x2, ... as landmarks, if together they are centred as superimposed ones."""
    for dim in 2, 3:
        if x.ndim == y.ndim == 2 and x.shape[1] % dim == y.shape[1] % dim == 0:
            parts = x.reshape(len(x), -1, dim), y.reshape(len(y), -1, dim)
            own, other = (part.sum(axis=1) for part in parts)
            if ((own + other).std(axis=0) < _CENTRED * own.std(axis=0)).all():
                return parts
    return x, y


@dataclass(frozen=True, eq=False)
class Modularity:
    """What ``modularity`` returns.

    Attributes
    ----------
    cr
        The covariance ratio. Below 1, modules covary less with each other than within themselves.
    z, p
        Its effect size, which is negative for modular shapes, and the share of random partitions
        whose ratio is as low.
    space
        What was tested: the shapes "aligned" to their mean or, without a metric, "coordinates".
    calibrated
        False for the plain test.
    """

    cr: float
    z: float
    p: float
    space: str
    calibrated: bool

    @property
    def table(self) -> pd.DataFrame:
        """The same, as one row."""
        return pd.DataFrame([vars(self)])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_state(self, state))


def modularity(
    metric: Metric | None,
    X: Any,
    modules: ArrayLike,
    *,
    average_rotation: bool = True,
    calibrated: bool = True,
    n_permutations: Permutations = 999,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Modularity:
    """Test whether sets of landmarks vary independently, by the covariance ratio (Adams 2016).

    The modules are compared with random ones of the same sizes. Where neighbouring points covary,
    as along a densely sampled curve, they must also beat random ones that are compact.

    Parameters
    ----------
    metric
        Any metric that has a mean, or None if ``X`` is already superimposed.
    X
        The shapes.
    modules
        The module of each landmark; for curves, of each point of their mean; and for curve sets,
        of each curve.
    average_rotation
        The ratio depends a little on how the sample is turned. By default, landmarks in a plane
        are turned to where it takes its average, and other shapes to their mean's principal axes.
    calibrated
        Superimposing makes neighbouring landmarks covary, so that noise passes for modules. The
        test undoes that first. False gives geomorph's plain test.
    n_permutations, random_state, n_jobs, progress
        As in ``linear_model``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> rng = np.random.default_rng(0)
    >>> growth = rng.normal(0, 0.02, (30, 2, 1, 1)) * rng.normal(size=(2, 6, 2))
    >>> growth = growth.reshape(30, 12, 2)  # each half grows by its own amount
    >>> heads = rng.normal(size=(12, 2)) + growth + rng.normal(0, 0.01, (30, 12, 2))
    >>> result = modularity(ProcrustesMetric(), heads, ["jaw"] * 6 + ["skull"] * 6, random_state=0)
    >>> result.cr < 1, result.p < 0.02
    (True, True)
    """
    shuffles = shuffles_from(n_permutations, random_state)
    calibrated = is_calibrated(calibrated, n_permutations)
    sample = Sample.of(metric, X, n_jobs, progress)
    space, aligned = sample.superimpose()
    codes = module_codes(modules, aligned)[1]
    if aligned.ndim == 2 and np.bincount(codes).min() < 2:
        raise ValueError("each module needs 2 or more coordinates")

    in_plane = aligned.shape[2:] == (2,)
    if average_rotation and metric is not None:
        points = aligned.mean(axis=0).reshape(-1, aligned.shape[-1])
        aligned = aligned @ np.linalg.eigh(np.cov(points.T))[1]
    choices = _core.covariation.Orientation
    orientation = choices.average if average_rotation and in_plane else choices.as_given
    options = _core.covariation.CovariationOptions(
        calibrated, superimposition_of(sample, aligned), []
    )
    with execution(n_jobs, progress, "shuffles") as run:
        rows = aligned.reshape(len(aligned), -1)
        test = _core.covariation.test_modularity(
            rows, codes.tolist(), orientation, shuffles, options, run
        )
    return Modularity(test.statistic, test.z, test.p, space, calibrated)
