"""Canonical variate analysis in the tangent space of any metric."""

import warnings
from collections.abc import Callable
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from shapemetric.estimators.base import ShapeTransformer
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.estimators.supervised import MetricClassifier
from shapemetric.metrics.base import Metric
from shapemetric.support.arrays import Collection, FloatArray, as_numbers
from shapemetric.support.execution import interruptible

__all__ = ["ShapeCVA"]

#: Multiplies each row by a symmetric matrix.
RowMap: TypeAlias = Callable[[FloatArray], FloatArray]

# Ledoit and Wolf's estimate is 0 for a single pair of shapes, whose covariance has no inverse.
_LEAST_SHRINKAGE = 1e-6
# Shapes have size 1, so a variance below this is rounding.
_LEAST_VARIANCE = 1e-22


class ShapeCVA(ShapeTransformer, MetricClassifier):
    """Canonical variates of shapes, and the linear classifier that goes with them.

    Shapes become tangent vectors at their mean. Their pooled within-class covariance is shrunk
    towards a simple target, by Ledoit and Wolf's amount, so there may be far more coordinates than
    shapes. The classes' priors are their shares of the training set.

    Parameters
    ----------
    metric
        Any metric of this library, or a ``ProcrustesMetricLearner``, of which ``fit`` fits a copy.
    shrinkage
        The target. "identity": all coordinates vary alike and independently. For landmarks,
        "smooth": those near each other move together; or "learned": landmarks covary as they do
        in the sample, on every axis alike. "none" or None takes the sample covariance, as other
        programs do, which needs many more shapes than coordinates.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Attributes
    ----------
    classes_, priors_
        The sorted labels, and the share of each.
    metric_, learner_
        The metric in use, and the fitted learner or ``None``.
    mean_
        The mean training shape.
    scalings_
        (coordinates, variates): from tangent vectors at ``mean_`` to the variates, which have unit
        shrunk variance within a class. There are at most ``len(classes_) - 1``.
    centroids_
        (classes, variates): the class means.
    patterns_
        (variates, coordinates): the change of shape that goes with one unit of each variate.
    explained_variance_ratio_
        Each variate's share of the variance between the classes.
    shrinkage_
        From 0 (the sample covariance) to 1 (the target).

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> from shapemetric.datasets import make_phantom
    >>> cva = ShapeCVA(ProcrustesMetric()).fit(make_phantom(25, random_state=0))
    >>> test = make_phantom(100, random_state=1)
    >>> cva.transform(test).shape, cva.score(test) > 0.9
    ((200, 1), True)
    """

    _saved_as = "ShapeCVA"
    _results = (
        *MetricClassifier._results,
        "mean_",
        "priors_",
        "scalings_",
        "centroids_",
        "patterns_",
        "explained_variance_ratio_",
        "shrinkage_",
        "_centre",
    )

    #: Models that version 0.1 saved have none.
    patterns_: FloatArray | None = None

    def __init__(
        self,
        metric: Metric | ProcrustesMetricLearner,
        *,
        shrinkage: Literal["identity", "smooth", "learned", "none"] | None = "identity",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.metric = metric
        self.shrinkage = shrinkage
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Find the variates that separate the classes ``y``, by default ``X.labels``."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Collection, y: ArrayLike | None = None) -> FloatArray:
        """``fit(X, y)`` and then ``transform(X)``, mapping each shape to the tangent space once."""
        if self.shrinkage not in ("identity", "smooth", "learned", "none", None):
            raise ValueError(
                f"shrinkage must be identity, smooth, learned or none, not {self.shrinkage!r}"
            )
        X, codes = self._fit_metric(X, y)
        if self.shrinkage in ("smooth", "learned") and self.metric_.kind != "landmarks":
            raise ValueError(f"shrinkage='{self.shrinkage}' is for landmarks; use 'identity'")
        options: dict[str, Any] = {"n_jobs": self.n_jobs, "progress": self.progress}
        learner = self.learner_
        mean = self.metric_.mean(X, **options).points if learner is None else learner.mean_
        vectors = self.metric_.to_tangent(mean, X, **options)
        centre = vectors.mean(axis=0)
        vectors = vectors - centre

        priors = np.bincount(codes) / len(codes)
        means = np.array([vectors[codes == code].mean(axis=0) for code in range(len(priors))])
        if np.sum(means**2) < _LEAST_VARIANCE:
            raise ValueError("every class has the same mean shape, so nothing separates them")
        residuals = vectors - means[codes]
        flatten = _flattening(self.shrinkage, mean, residuals)
        shrunk = self.shrinkage not in ("none", None)
        whiten, self.shrinkage_ = _whitening(flatten(residuals), flatten(means), shrunk)
        left, spread, axes = np.linalg.svd(
            np.sqrt(priors)[:, None] * whiten(flatten(means)), full_matrices=False
        )
        # The first class that is clearly off zero lies on the negative side, whatever the rounding.
        first = np.argmax(np.abs(left) > 1e-6, axis=0)
        axes *= -np.sign(left[first, np.arange(len(axes))])[:, None]
        count = min(len(priors) - 1, np.count_nonzero(spread > 1e-9 * spread[0]))

        self.mean_, self._centre, self.priors_ = mean, centre, priors
        self.scalings_ = flatten(whiten(axes[:count])).T.copy()
        self.centroids_ = means @ self.scalings_
        self.patterns_ = np.linalg.lstsq(self.centroids_, means, rcond=None)[0]
        self.explained_variance_ratio_ = spread[:count] ** 2 / np.sum(spread**2)
        variates: FloatArray = vectors @ self.scalings_
        return variates

    def transform(self, X: Collection) -> FloatArray:
        """(len(X), variates): the canonical variates."""
        X, metric = self.admit(X), self.metric_
        vectors = metric.to_tangent(self.mean_, X, n_jobs=self.n_jobs, progress=self.progress)
        metric.check_sample(metric.pack(X), self.n_jobs, self.mean_)
        variates: FloatArray = (vectors - self._centre) @ self.scalings_
        return variates

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """The shapes that the rows of variates ``X`` stand for. A centroid gives a class mean."""
        check_is_fitted(self)
        if self.patterns_ is None:
            raise ValueError("a model that version 0.1 saved cannot give shapes: fit it again")
        scores, count = as_numbers(X, "the scores"), len(self.patterns_)
        if scores.shape[1:] != (count,) or not scores.size or not np.isfinite(scores).all():
            raise ValueError(f"the scores must be a finite array (n, {count}), not {scores.shape}")
        return self.metric_.from_tangent(self.mean_, self._centre + scores @ self.patterns_)

    def predict(self, X: Collection) -> NDArray[Any]:
        """The most probable class of each shape of ``X``."""
        best: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Collection) -> FloatArray:
        """(len(X), len(classes_)): posterior probabilities, if the classes are normal."""
        scores = (
            np.asarray(self.transform(X)) @ self.centroids_.T
            - np.sum(self.centroids_**2, axis=1) / 2
        )
        probabilities: FloatArray = softmax(scores + np.log(self.priors_), axis=1)
        return probabilities

    @property
    def _n_features_out(self) -> int:
        return int(self.scalings_.shape[1])

    def _is_consistent(self) -> bool:
        arrays = self.scalings_, self.centroids_, self._centre, self.priors_
        return bool(
            super()._is_consistent()
            and all(np.isfinite(array).all() for array in arrays)
            and self.scalings_.shape == (*self._centre.shape, self.centroids_.shape[1])
            and self.priors_.shape == self.classes_.shape == self.centroids_.shape[:-1]
            and self.priors_.min() > 0
            and (self.patterns_ is None or self.patterns_.shape == self.scalings_.T.shape)
        )


def _flattening(target: str | None, mean: FloatArray, residuals: FloatArray) -> RowMap:
    """Multiplication by T^-1/2 on every axis, which turns the landmark covariance T into I."""
    if target not in ("smooth", "learned") or np.mean(residuals**2) < _LEAST_VARIANCE:
        return lambda rows: rows
    count, dim = mean.shape
    if target == "smooth":
        gaps = pdist(mean)
        near = np.exp(-squareform(gaps) / np.median(gaps[gaps > 0]))
        near -= near.mean(axis=0)
        covariance = 0.8 * (near - near.mean(axis=1, keepdims=True)) + 0.2 * np.eye(count)
    else:
        moves = residuals.reshape(-1, count, dim).swapaxes(1, 2).reshape(-1, count)
        covariance = 0.9 * (count - 1) * moves.T @ moves / np.sum(moves**2) + 0.1 * np.eye(count)
    values, vectors = interruptible(lambda: np.linalg.eigh(covariance))
    root = vectors * values**-0.5 @ vectors.T
    return lambda rows: (root @ rows.reshape(-1, count, dim)).reshape(rows.shape)


def _whitening(residuals: FloatArray, means: FloatArray, shrunk: bool) -> tuple[RowMap, float]:
    """Multiplication of rows by the shrunk covariance to the power -1/2, and the shrinkage.

    The covariance is never formed: beyond the residuals' span it is a multiple of the identity.
    """
    if np.mean(residuals**2) < _LEAST_VARIANCE:
        # With no spread within classes to measure, take the spread between them.
        return lambda rows: rows / np.sqrt(np.mean(means**2)), 1.0
    _, singular, axes = interruptible(lambda: np.linalg.svd(residuals, full_matrices=False))
    variances = singular**2 / (len(residuals) - len(means))
    if not shrunk:
        axes = axes[singular > 1e-7 * singular[0]]
        if np.linalg.norm(means - means @ axes.T @ axes) > 1e-4 * np.linalg.norm(means):
            warnings.warn(
                f"the classes vary in only {len(axes)} directions, and without shrinkage their "
                "differences in all others are ignored: use more shapes, or the default shrinkage",
                stacklevel=4,
            )
        return lambda rows: (rows @ axes.T * variances[: len(axes)] ** -0.5) @ axes, 0.0
    shrinkage = _ledoit_wolf_shrinkage(residuals, singular)
    floor = shrinkage * variances.sum() / residuals.shape[1]
    change = ((1 - shrinkage) * variances + floor) ** -0.5 - floor**-0.5
    return lambda rows: rows * floor**-0.5 + (rows @ axes.T * change) @ axes, shrinkage


def _ledoit_wolf_shrinkage(residuals: FloatArray, singular: FloatArray) -> float:
    """The sample covariance's own error, over its squared distance from a multiple of I.

    scikit-learn's function gives the same, but in time that grows with the coordinates squared.
    """
    count, coordinates = residuals.shape
    eigenvalues = singular**2 / count
    squared_norm = np.sum(eigenvalues**2)
    error = (np.mean(np.sum(residuals**2, axis=1) ** 2) - squared_norm) / count
    distance = squared_norm - eigenvalues.sum() ** 2 / coordinates
    return 1.0 if error >= distance else max(float(error / distance), _LEAST_SHRINKAGE)
