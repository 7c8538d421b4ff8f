"""Clusters of similar shapes, their shares in each condition, and shapes that are like no other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from shapemetric.metrics.base import Metric
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_integer
from shapemetric.support.execution import execution
from shapemetric.support.seeds import RandomState, as_seed
from shapemetric.support.wording import listing

# Clusters are fitted to, and neighbours sought among, this many shapes, so the time stays linear.
_MOST_COMPARED = 5000
_NEIGHBORS = 10
# Distances below this are rounding.
_SAME = 1e-6


def find_clusters(coordinates: FloatArray, count: int, random_state: RandomState = 0) -> IntArray:
    """Each row's k-means cluster, from 1 for the largest to ``count`` for the smallest."""
    count = as_integer(count, "the number of clusters", 1, _MOST_COMPARED)
    random = np.random.default_rng(as_seed(random_state))
    sample = coordinates[_compared(len(coordinates), random)]
    if count > (distinct := len(np.unique(np.round(sample / _SAME), axis=0))):
        raise ValueError(f"cannot make {count} clusters of {distinct} different shapes")
    with threadpool_limits(1):  # Its sums round differently on other thread counts.
        means = KMeans(count, n_init=10, random_state=as_seed(random)).fit(sample)
        found = means.predict(coordinates)
    by_size = np.argsort(-np.bincount(found, minlength=count), kind="stable")
    numbers: IntArray = np.argsort(by_size)[found] + 1
    return numbers


def unusualness(
    metric: Metric,
    X: Collection,
    coordinates: FloatArray,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> FloatArray:
    """Each shape's mean distance to its ten nearest, over the median of that: 1 is typical.

    The ``coordinates`` find the neighbours. The distances are exact, since an embedding keeps only
    what a shape has in common with its references.
    """
    if len(coordinates) < 3:
        raise ValueError("it takes at least 3 shapes to tell how unusual each is")
    rows = _compared(len(coordinates), np.random.default_rng(as_seed(random_state)))
    count = min(_NEIGHBORS, len(rows) // 2)
    nearest = rows[NearestNeighbors().fit(coordinates[rows]).kneighbors(coordinates, count + 1)[1]]
    native, distances = metric.core, np.empty((len(coordinates), count))
    with execution(n_jobs) as run:
        shapes = native.prepare(metric.pack(X), run)
        for i, found in enumerate(nearest):
            others = (shapes[j : j + 1] for j in found[found != i][:count])
            distances[i] = [
                native.pairwise(shapes[i : i + 1], one, run, True).item() for one in others
            ]
    # Pairs that cannot be compared say nothing. A shape with only those is infinitely unusual.
    apart = np.maximum(np.ma.masked_invalid(distances).mean(axis=1).filled(np.inf), _SAME)
    ratios: FloatArray = apart / np.median(apart)
    return ratios


def _compared(count: int, random: np.random.Generator) -> IntArray:
    return np.sort(random.permutation(count)[:_MOST_COMPARED])


def cluster_shares(
    table: pd.DataFrame, by: str | Sequence[str], units: str | None = None
) -> pd.DataFrame:
    """The share of each group's shapes that lies in each cluster.

    Parameters
    ----------
    table
        One row per shape, with a column "cluster", as ``measure(..., clusters=5)`` gives it.
    by
        The column or columns that make the groups, such as "drug" or ``["drug", "well"]``. Shapes
        that lack a value make a group of their own.
    units
        The column of the replicates, such as "well". A group's share is then the mean of its
        units' shares, so that a crowded well counts no more than a sparse one.

    Returns
    -------
    DataFrame
        One row per group: ``n_shapes``, then ``cluster_1``, ``cluster_2``, ..., which sum to 1.
        With ``units``, also ``n_units`` and the standard error of each share between the units,
        ``error_1``, ``error_2``, ..., which is NaN for a group of one unit.

    Examples
    --------
    >>> cells = pd.DataFrame({"drug": list("aaabb"), "cluster": [1, 1, 2, 2, 2]})
    >>> cluster_shares(cells, "drug").round(2).to_numpy().tolist()
    [[3.0, 0.67, 0.33], [2.0, 0.0, 1.0]]
    """
    groups = [by] if isinstance(by, str) else list(by)
    finest = groups if units is None or units in groups else [*groups, units]
    if absent := [name for name in (*finest, "cluster") if name not in table]:
        raise ValueError(
            f"the table has no column {listing(absent)}, only {listing(list(table), 30)}"
        )
    members = pd.get_dummies(table["cluster"]).groupby([table[key] for key in finest], dropna=False)
    shares, counts = members.mean(), members.size().rename("n_shapes")
    if units is None:
        return pd.concat([counts, shares.add_prefix("cluster_")], axis=1)
    replicates = shares.groupby(groups, dropna=False)
    parts: list[pd.DataFrame | pd.Series] = [
        counts.groupby(groups, dropna=False).sum(),
        replicates.size().rename("n_units"),
        replicates.mean().add_prefix("cluster_"),
        replicates.sem().add_prefix("error_"),
    ]
    return pd.concat(parts, axis=1)
