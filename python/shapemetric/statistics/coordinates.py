"""Shapes as rows of numbers, for any metric and in linear time."""

import numpy as np
from sklearn.utils.extmath import svd_flip

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.support.arrays import Collection, FloatArray
from shapemetric.support.execution import execution, interruptible
from shapemetric.support.seeds import RandomState, as_seed


def principal_coordinates(
    metric: Metric,
    X: Collection,
    *,
    n_references: int = 64,
    rough: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> FloatArray:
    """(len(X), components): the Nyström embedding, centred and turned to its principal axes.

    Euclidean distances between the rows approximate the metric, and the first column varies most.
    Each shape costs one distance to each of ``n_references`` others: with ``rough``, a coarse one.
    """
    options = _core.search.EmbeddingOptions(n_references, 0, as_seed(random_state), rough, "")
    with execution(n_jobs, progress, "embedding") as run:
        embedded = _core.search.fit_transform(metric.core, metric.pack(X), options, run)[1]
    centred = embedded - embedded.mean(axis=0)
    left, spread, axes = interruptible(lambda: np.linalg.svd(centred, full_matrices=False))
    coordinates: FloatArray = svd_flip(left, axes)[0] * spread
    return coordinates
