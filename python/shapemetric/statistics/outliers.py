"""Shapes that lie unusually far from their mean."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric._core import NotSupportedError
from shapemetric.metrics.base import Metric
from shapemetric.statistics.spaces import Sample, shapes_for
from shapemetric.support.arrays import Collection, FloatArray, IntArray
from shapemetric.support.labels import encode, labels_of

FEWEST_JUDGED = 3
FEWEST_FOR_OWN_LIMIT = 10
_ROUNDING = 1e-6


def find_outliers(
    metric: Metric,
    X: Collection,
    y: ArrayLike | None = None,
    *,
    n_jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Each shape's distance from its group's mean, and whether that is unusually far.

    The limit is Tukey's fence: the upper quartile of the distances plus one and a half
    interquartile ranges. Groups of under 10 shapes share one limit, and those of under 3 are not
    judged. A flagged shape deserves a look, for swapped landmarks or a bad mask; it need not be
    wrong.

    Parameters
    ----------
    metric
        Any metric. If it has no mean, the distances are those in the embedding.
    X
        The shapes.
    y
        Each shape's group. By default the labels of ``X`` or, without them, one group.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Returns
    -------
    DataFrame
        One row per shape, in the order of ``X``: name, group, distance, limit and outlier.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> triangles = [[[0, 0], [2, 0], [1, height]] for height in (1.0, 1.1, 0.9, 1.05, 0.95, 3)]
    >>> find_outliers(ProcrustesMetric(), triangles).query("outlier").index.tolist()
    [5]
    """
    shapes = shapes_for(metric, X)
    labels = ["all"] * len(shapes) if (given := labels_of(shapes, y)) is None else given
    groups, codes = encode(shapes, labels, len(shapes), "label")
    distances = np.empty(len(shapes))
    try:
        for code in range(len(groups)):
            members = shapes[codes == code]
            mean = metric.mean(members, n_jobs=n_jobs, progress=progress).points
            distances[codes == code] = metric.pairwise(members, [mean], n_jobs=n_jobs)[:, 0]
    except NotSupportedError:
        vectors = Sample.of(metric, shapes, n_jobs, progress).space("embedding").vectors
        means = _core.statistics.group_means(vectors, codes.tolist())
        distances = np.linalg.norm(vectors - means[codes], axis=1)
    limits = outlier_limits(distances, codes)
    columns = {"name": shapes.names, "group": groups[codes], "distance": distances}
    return pd.DataFrame(columns | {"limit": limits, "outlier": distances > limits})


def outlier_limits(distances: FloatArray, groups: IntArray) -> FloatArray:
    """Each shape's limit, from its distance to its group's mean and that group's number.

    A small group cannot show its own spread, so it gets the limit of all groups together. The
    limit is infinite in a group that is too small to judge.
    """
    counts = np.bincount(groups)
    sizes = counts[groups]
    judged = sizes >= FEWEST_JUDGED
    limits = np.full(len(distances), np.inf)
    if judged.any():
        # Members lie nearer to their own mean than to the true one, by sqrt((n - 1) / n).
        shrinkage = np.sqrt(1 - 1 / sizes[judged])
        limits[judged] = _fence(distances[judged] / shrinkage) * shrinkage
    for group in np.flatnonzero(counts >= FEWEST_FOR_OWN_LIMIT):
        limits[groups == group] = _fence(distances[groups == group])
    return limits


def _fence(distances: FloatArray) -> float:
    lower, upper = np.percentile(distances, [25, 75])
    return max(float(upper + 1.5 * (upper - lower)), _ROUNDING)
