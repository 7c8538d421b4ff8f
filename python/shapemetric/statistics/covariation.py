"""How shapes vary with other measurements, and their parts with each other."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.statistics.shuffles import Permutations, shuffles_from
from shapemetric.statistics.spaces import Sample, SpaceName
from shapemetric.statistics.variables import order_by_name
from shapemetric.support.arrays import FloatArray
from shapemetric.support.execution import execution
from shapemetric.support.seeds import RandomState


@dataclass(frozen=True, eq=False)
class TwoBlockPLS:
    """What ``two_block_pls`` returns.

    Attributes
    ----------
    r
        The correlation of the first pair of scores.
    z, p
        Its effect size and p-value, from shuffling the specimens of one block.
    space
        Where ``X`` was tested: "tangent", "embedding" or "coordinates".
    singular_values
        The covariance of each pair of scores.
    x_scores, y_scores
        DataFrames with one row per specimen and the columns PLS1, PLS2, ...
    x_vectors, y_vectors
        (pairs, coordinates): the orthonormal directions in each block.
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

    @property
    def table(self) -> pd.DataFrame:
        """The test, as one row."""
        return pd.DataFrame([{"r": self.r, "z": self.z, "p": self.p, "space": self.space}])


def two_block_pls(
    metric: Metric | None,
    X: Any,
    Y: Any,
    *,
    y_metric: Metric | None = None,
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
    space, n_permutations, random_state, n_jobs, progress
        As in ``linear_model``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> heights = np.linspace(1, 2, 12)
    >>> triangles = [[[0, 0], [2, 0], [1, height]] for height in heights]
    >>> pls = two_block_pls(ProcrustesMetric(), triangles, heights)
    >>> pls.r > 0.99, pls.p
    (True, 0.001)
    """
    shuffles = shuffles_from(n_permutations, random_state)
    first = Sample.of(metric, X, n_jobs, progress)
    if y_metric is None and not isinstance(Y, pd.DataFrame) and np.ndim(next(iter(Y), 0)) > 1:
        y_metric = metric
    second = Sample.of(y_metric, Y, n_jobs, progress)
    order = order_by_name(first, second.index, "Y")
    x, y = first.space(space), second.space(space)
    with execution(n_jobs, progress, "shuffles") as run:
        pls = _core.statistics.two_block_pls(x.vectors, y.vectors[order], shuffles, run)
    columns = [f"PLS{k + 1}" for k in range(len(pls.singular_values))]
    return TwoBlockPLS(
        pls.test.statistic,
        pls.test.z,
        pls.test.p,
        x.name,
        pls.singular_values.copy(),
        pd.DataFrame(pls.first_scores, index=first.index, columns=columns),
        pd.DataFrame(pls.second_scores, index=first.index, columns=columns),
        pls.first_vectors.T.copy(),
        pls.second_vectors.T.copy(),
    )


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
    """

    cr: float
    z: float
    p: float

    @property
    def table(self) -> pd.DataFrame:
        """The same, as one row."""
        return pd.DataFrame([vars(self)])


def modularity(
    metric: Metric | None,
    X: Any,
    modules: ArrayLike,
    *,
    average_rotation: bool = True,
    n_permutations: Permutations = 999,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Modularity:
    """Test whether sets of landmarks vary independently, by the covariance ratio (Adams 2016).

    The modules are compared with random ones of the same sizes. Neighbouring points covary anyway,
    so compact modules along a densely sampled curve nearly always beat those.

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
    n_permutations, random_state, n_jobs, progress
        As in ``linear_model``.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> two_parts = rng.normal(size=(30, 2, 2)).repeat(6, axis=1) + rng.normal(size=(30, 12, 2))
    >>> result = modularity(None, two_parts, ["jaw"] * 6 + ["skull"] * 6, random_state=0)
    >>> result.cr < 1, result.p < 0.02
    (True, True)
    """
    shuffles = shuffles_from(n_permutations, random_state)
    sample = Sample.of(metric, X, n_jobs, progress)
    if metric is None or sample.shapes is None:
        aligned = np.asarray(sample.numbers)
    else:
        aligned = np.asarray(metric.mean(sample.shapes, n_jobs=n_jobs, progress=progress).aligned)
    parts, given = (
        aligned.shape[1] if aligned.ndim > 1 else 1,
        pd.Series(np.ravel(np.array(modules, dtype=object))),
    )
    if len(given) != parts:
        raise ValueError(f"modules has {len(given)} values, but the shapes have {parts} landmarks")
    for place in np.flatnonzero(given.isna() | (given == "")):
        raise ValueError(f"landmark {place} has no module")
    codes, names = pd.factorize(given)
    if len(names) < 2 or (aligned.ndim == 2 and np.bincount(codes).min() < 2):
        raise ValueError("modularity needs at least 2 modules, each of 2 or more coordinates")

    in_plane = aligned.shape[2:] == (2,)
    if average_rotation and metric is not None:
        points = aligned.mean(axis=0).reshape(-1, aligned.shape[-1])
        aligned = aligned @ np.linalg.eigh(np.cov(points.T))[1]
    choices = _core.statistics.Orientation
    orientation = choices.average if average_rotation and in_plane else choices.as_given
    with execution(n_jobs, progress, "shuffles") as run:
        rows = aligned.reshape(len(aligned), -1)
        test = _core.statistics.test_modularity(rows, codes.tolist(), orientation, shuffles, run)
    return Modularity(test.statistic, test.z, test.p)
