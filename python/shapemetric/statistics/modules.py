"""The modules of a superimposed shape, and their integration."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.landmarks.sliding import SlidShapes
from shapemetric.metrics.base import Metric
from shapemetric.metrics.packing import kind_number
from shapemetric.shapes.gaps import GAP_HINT, is_missing
from shapemetric.shapes.labels import encode
from shapemetric.statistics.anova import row_of
from shapemetric.statistics.phylogeny import on_tree
from shapemetric.statistics.shuffles import Permutations, shuffles_from
from shapemetric.statistics.trees import TreeSource
from shapemetric.statistics.units import is_auto, units_of_covariation
from shapemetric.statistics.variables import Column
from shapemetric.statistics.vectors import Sample
from shapemetric.support.arrays import FloatArray, IntArray, as_flag
from shapemetric.support.execution import execution
from shapemetric.support.seeds import RandomState

#: The rows of those on curves, and the indices of those on surfaces.
Sliders: TypeAlias = tuple[list[list[int]], list[int]]


@dataclass(frozen=True, eq=False)
class Integration:
    """What ``integration`` returns.

    Attributes
    ----------
    r
        The r-PLS: the correlation of two modules' first pair of scores, averaged over pairs.
    z, p
        The effect size and p-value. If ``calibrated``, they are those of the modules' own shapes.
    space
        What was tested: the shapes "aligned" to their mean or, without a metric, "coordinates".
    calibrated
        False for the plain test.
    tree_lambda
        Pagel's lambda, or None without a tree.
    pairs
        A square DataFrame: the r-PLS of each two modules.
    units
        The name of the replicates, or None.
    """

    r: float
    z: float
    p: float
    space: str
    calibrated: bool
    tree_lambda: float | None
    pairs: pd.DataFrame = field(repr=False)
    units: str | None = None

    @property
    def table(self) -> pd.DataFrame:
        """The test, as one row."""
        return row_of(self, "r", "z", "p", "space", "calibrated", "tree_lambda", "units")


def integration(
    metric: Metric | None,
    X: Any,
    modules: ArrayLike,
    *,
    units: Column | None = "auto",
    tree: TreeSource | None = None,
    tree_lambda: float | None = None,
    tips: str | None = None,
    calibrated: bool = True,
    n_permutations: Permutations = 999,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Integration:
    """Test whether the parts of one shape vary together, by partial least squares.

    Parameters
    ----------
    metric
        Any metric that has a mean, or None if ``X`` is already superimposed.
    X
        The shapes. With ``tree``, one per species, with the tips' names.
    modules
        The module of each landmark; for curves, of each point of their mean; and for curve sets,
        of each curve.
    units
        The replicates, such as individuals that were digitised twice, as in ``linear_model``.
        "auto" finds none for the plain test, or with a tree.
    tree, tree_lambda, tips
        Allow for the species' phylogeny, as in ``linear_model``.
    calibrated
        Superimposing and sliding make independent parts covary. So each part's position, turn and
        size, and its sliders' steps, are left out of the test. False gives geomorph's plain test.
    n_permutations, random_state, n_jobs, progress
        As in ``linear_model``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> rng = np.random.default_rng(0)
    >>> growth = rng.normal(size=(30, 1, 1)) * rng.normal(0, 0.03, (12, 2))
    >>> heads = rng.normal(size=(12, 2)) + growth + rng.normal(0, 0.01, (30, 12, 2))
    >>> result = integration(ProcrustesMetric(), heads, ["jaw"] * 6 + ["skull"] * 6, random_state=0)
    >>> result.r > 0.9, result.p
    (True, 0.001)
    """
    if tree is None and (tree_lambda is not None or tips is not None):
        raise ValueError("tree_lambda and tips need a tree")
    shuffles = shuffles_from(n_permutations, random_state)
    calibrated = is_calibrated(calibrated, n_permutations)
    sample = Sample.of(metric, X, n_jobs, progress)
    if is_auto(units) and (tree is not None or not calibrated):
        units = None
    name, owners = units_of_covariation(sample, units)
    space, aligned = sample.superimpose()
    names, codes = module_codes(modules, aligned)
    rows, related = aligned.reshape(len(aligned), -1), None
    options = _core.covariation.CovariationOptions(
        calibrated, superimposition_of(sample, aligned), owners
    )
    with execution(n_jobs, progress, "shuffles") as run:
        if tree is not None:
            related = on_tree(sample, tree, tips)[1].native
            if tree_lambda is None:
                ones = np.ones((len(rows), 1))
                tree_lambda = _core.statistics.likeliest_lambda(rows, ones, related, run)
            related = related.with_lambda(tree_lambda)
        found = _core.covariation.test_integration(
            rows, codes.tolist(), related, shuffles, options, run
        )
    pairs, test = pd.DataFrame(found.correlations.copy(), names, names), found.test
    return Integration(test.statistic, test.z, test.p, space, calibrated, tree_lambda, pairs, name)


def is_calibrated(asked: bool, n_permutations: Permutations) -> bool:
    """Shuffles that the user brings are those of another program's plain test."""
    return as_flag(asked, "calibrated") and np.ndim(n_permutations) == 0


def module_codes(modules: ArrayLike, aligned: FloatArray) -> tuple[Any, IntArray]:
    """The modules' names, and the number of each landmark's module."""
    given = np.ravel(np.array(modules, dtype=object))
    parts = aligned.shape[1] if aligned.ndim > 1 else 1
    if len(given) != parts:
        raise ValueError(f"modules has {len(given)} values, but the shapes have {parts} landmarks")
    for place in np.flatnonzero(is_missing(given)):
        raise ValueError(f"landmark {place} has no module ({GAP_HINT})")
    names, codes = encode([], given, parts, "module")
    if len(names) < 2:
        raise ValueError("the landmarks must lie in at least 2 modules")
    return names, codes


def are_points(values: FloatArray) -> bool:
    """Whether an array is (specimens, points, 2 or 3), and not a table of other numbers."""
    return values.ndim == 3 and values.shape[2] in (2, 3)


def superimposition_of(sample: Sample, aligned: FloatArray) -> "_core.covariation.Superimposition":
    """What a calibrated test must allow for in the sample's ``aligned`` shapes."""
    if not are_points(aligned) or aligned.shape[1] < 3:
        return _core.covariation.Superimposition()
    given = sample.collection
    kind = getattr(given if sample.metric is None else sample.metric, "kind", None)
    mean = aligned.mean(axis=0)
    return _core.covariation.Superimposition(mean, kind_number(kind), sliders_of(sample))


def sliders_of(sample: Sample) -> Sliders | None:
    """They are known if the shapes are a result of ``slide_landmarks``, or part of one."""
    slid = sample.collection
    return (slid.curves.tolist(), slid.surfaces.tolist()) if isinstance(slid, SlidShapes) else None
