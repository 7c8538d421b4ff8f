"""Principal components of shape."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.extmath import svd_flip
from sklearn.utils.validation import check_is_fitted

from shapemetric.estimators.base import ShapeEstimator, ShapeTransformer, arranged
from shapemetric.metrics.base import Metric
from shapemetric.support.arrays import Collection, FloatArray, as_integer, as_numbers
from shapemetric.support.execution import interruptible

__all__ = ["ShapePCA"]

# Variances below this, in squared radians or as a share of the first, are rounding errors.
_LEAST_VARIANCE, _LEAST_SHARE = 1e-20, 1e-13


class ShapePCA(ShapeTransformer, ShapeEstimator):
    """Principal component analysis in the tangent space at the mean shape.

    Parameters
    ----------
    metric
        Any metric.
    n_components
        How many components to keep, or, between 0 and 1, the share of the variance to keep.
        ``None`` keeps every direction in which the shapes vary.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Attributes
    ----------
    mean_
        The mean shape, as ``metric.mean(X).points``.
    components_
        (n_components_, coordinates): orthonormal vectors of the tangent space at ``mean_``.
    explained_variance_, explained_variance_ratio_
        (n_components_,): the variance of each score, and its share of the total.
    n_components_
        How many were kept.

    Examples
    --------
    >>> from shapemetric import ElasticMetric
    >>> arches = [[[0, 0], [1, height], [2, 0]] for height in (0.2, 0.4, 0.6, 0.8, 1.0)]
    >>> pca = ShapePCA(ElasticMetric(closed=False), n_components=1).fit(arches)
    >>> bool(pca.explained_variance_ratio_[0] > 0.99)
    True
    >>> pca.inverse_transform(pca.transform(arches)).shape
    (5, 601, 2)
    """

    _saved_as = "ShapePCA"
    _results = "mean_", "components_", "explained_variance_", "explained_variance_ratio_", "_centre"

    mean_: FloatArray
    components_: FloatArray
    explained_variance_: FloatArray
    explained_variance_ratio_: FloatArray
    _centre: FloatArray

    def __init__(
        self,
        metric: Metric,
        *,
        n_components: int | float | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.metric = metric
        self.n_components = n_components
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def n_components_(self) -> int:
        return len(self.components_)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def fit(self, X: Collection, y: object = None) -> Self:
        """Find the mean of ``X`` and the directions in which it varies. ``y`` is ignored."""
        self._fit(X)
        return self

    def fit_transform(self, X: Collection, y: object = None) -> FloatArray:
        """``fit(X).transform(X)``, matching each shape to the mean once. ``y`` is ignored."""
        return self._scores(self._fit(X))

    def transform(self, X: Collection) -> FloatArray:
        """The scores (len(X), n_components_) of any shapes ``X``."""
        X = self.admit(X)
        return self._scores(self._tangent(X))

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """The shapes (len(X), points, dim) that scores stand for, of size 1 in the mean's pose."""
        check_is_fitted(self)
        scores = as_numbers(X, "the scores")
        if scores.ndim != 2 or scores.shape[1] != self.n_components_ or len(scores) == 0:
            raise ValueError(
                f"the scores must be an array (n, {self.n_components_}), not {scores.shape}"
            )
        if (bad := np.flatnonzero(~np.isfinite(scores).all(axis=1))).size:
            raise ValueError(f"row {bad[0]} of the scores holds NaN or infinity")
        return self.metric_.from_tangent(self.mean_, self._centre + scores @ self.components_)

    def _fit(self, X: Collection) -> FloatArray:
        """Fit, and return the tangent vectors of ``X``."""
        if not isinstance(self.metric, Metric):
            raise ValueError(f"metric must be a Metric, not {type(self.metric).__name__}")
        wanted = self.n_components
        if wanted is not None and not _is_share(wanted):
            wanted = as_integer(wanted, "n_components, unless between 0 and 1,", 1)
        shapes = arranged(self.metric, X)
        mean = self.metric.mean(shapes, n_jobs=self.n_jobs, progress=self.progress).points
        vectors = self.metric.to_tangent(mean, shapes, n_jobs=self.n_jobs, progress=self.progress)
        if len(vectors) < 2:
            raise ValueError("PCA needs at least 2 shapes")
        if vectors.var(axis=0).sum() < _LEAST_VARIANCE:
            raise ValueError("the shapes are all the same, so they have no principal components")

        # NumPy's SVD, since the one in scikit-learn's PCA holds the GIL and with it Ctrl-C.
        centre = vectors.mean(axis=0)
        _, spread, axes = interruptible(
            lambda: np.linalg.svd(vectors - centre, full_matrices=False)
        )
        variances = spread**2 / (len(vectors) - 1)
        kept = _count(wanted, variances / variances.sum())
        self._remember(self.metric, shapes)
        self.mean_, self._centre = mean, centre
        self.components_ = svd_flip(None, axes[:kept].copy(), u_based_decision=False)[1]
        self.explained_variance_ = variances[:kept]
        self.explained_variance_ratio_ = variances[:kept] / variances.sum()
        return vectors

    def _tangent(self, X: Collection) -> FloatArray:
        return self.metric_.to_tangent(self.mean_, X, n_jobs=self.n_jobs, progress=self.progress)

    def _scores(self, vectors: FloatArray) -> FloatArray:
        return (vectors - self._centre) @ self.components_.T

    def _is_consistent(self) -> bool:
        kept, coordinates = len(self.components_), self._tangent([self.mean_]).size
        sizes = (kept, coordinates), (kept,), (kept,), (coordinates,)
        for name, size in zip(self._results[1:], sizes, strict=True):
            array = getattr(self, name)
            if array.shape != size or not np.isfinite(array).all():
                raise ValueError(f"the file is damaged: {name} does not fit the mean shape")
        return True


def _is_share(value: object) -> bool:
    return isinstance(value, float | np.floating) and bool(0 < value < 1)


def _count(wanted: int | float | None, shares: FloatArray) -> int:
    """How many of the components with these shares of the variance to keep."""
    varying = int(np.count_nonzero(shares > _LEAST_SHARE * shares[0]))
    if wanted is None:
        return varying
    if _is_share(wanted):
        return min(varying, int(np.searchsorted(np.cumsum(shares), wanted)) + 1)
    if wanted > len(shares):
        raise ValueError(f"n_components is {wanted}, but these shapes have at most {len(shares)}")
    return int(wanted)
