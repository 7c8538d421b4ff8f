"""Learning the weights of a Procrustes metric from labelled landmarks."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.estimators.base import ShapeEstimator, ShapeTransformer, arranged
from shapemetric.metrics.base import warn_not_converged
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes.origin import Origin
from shapemetric.support.arrays import Collection, FloatArray, as_flag, as_integer
from shapemetric.support.execution import execution
from shapemetric.support.labels import encode_classes

__all__ = ["ProcrustesMetricLearner"]

_STALLED = (
    "no step lowers the cost, as happens when the shapes share no common form and their mean is "
    'unstable. The best metric so far is kept; method="whitening" needs no descent'
)


class ProcrustesMetricLearner(ShapeTransformer, ShapeEstimator):
    """Learn the Procrustes metric that best separates labelled classes (Fan, Houle and Mio).

    It finds M = exp(A), of determinant 1, that minimises ``r(A) / r(0) + regularization / 2 *
    |A|**2``, where r is the within-class over the between-class scatter under M.

    Parameters
    ----------
    regularization
        Positive. Large values keep the plain distance; small ones drive M towards rank one.
    method
        "ratio" minimises the cost. "whitening" is a closed form, the shrunk inverse of the
        within-class scatter matrix, on which ``regularization`` has no effect.
    reflection
        Whether the mirror image counts as the same shape.
    max_iter, tol
        The descent ends when the gradient's norm falls to ``tol``, or with a warning after
        ``max_iter`` iterations.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Attributes
    ----------
    metric_
        The learned ``ProcrustesMetric``. Its ``weights`` are M.
    importance_
        (points,): what a move of each landmark alone adds to the squared distance, as a multiple
        of what it adds without weights.
    eigenvalues_, eigenvectors_
        (points - 1,), falling, and (points, points - 1): the combinations of landmarks that M
        weights, one per column. The vector of ones, which centring removes, is left out.
    mean_
        (points, dim): the mean of the training shapes under ``metric_``.
    classes_
        The sorted labels.
    cost_history_
        The cost at A = 0 and after each iteration; for "whitening", at the result alone. The first
        iterations use a stronger regularization, where it is below 0.3.
    n_iter_, converged_
        How the descent ended.

    Examples
    --------
    >>> from shapemetric.datasets import make_phantom
    >>> learner = ProcrustesMetricLearner().fit(make_phantom(random_state=0))
    >>> int(learner.importance_.argmin())  # the landmark that is only noise
    1
    """

    _saved_as = "ProcrustesMetricLearner"
    _results = (
        "classes_",
        "eigenvalues_",
        "eigenvectors_",
        "importance_",
        "mean_",
        "cost_history_",
        "n_iter_",
        "converged_",
    )

    metric_: ProcrustesMetric

    def __init__(
        self,
        *,
        regularization: float = 0.1,
        method: str = "ratio",
        reflection: bool = False,
        max_iter: int = 500,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.regularization = regularization
        self.method = method
        self.reflection = reflection
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Learn from landmarks ``X`` and their classes ``y``, by default ``X.labels``."""
        native = self._native()
        plain = ProcrustesMetric(reflection=self.reflection)
        X = arranged(plain, X)
        shapes = plain.pack(X)
        classes, codes = encode_classes(X, y, len(shapes))
        plain.check_sample(shapes, self.n_jobs)
        with execution(self.n_jobs, self.progress, "learning") as run:
            learned = native.fit(shapes, codes.tolist(), run)
        if not learned.converged:
            cause = "raise max_iter" if learned.iterations >= self.max_iter else _STALLED
            warn_not_converged("the learned metric", learned.iterations, cause)

        names = Origin.of(X).point_names
        self._remember(plain.replace(weights=learned.weights, point_names=names), X)
        self.classes_ = classes
        self.eigenvalues_ = learned.eigenvalues.copy()
        self.eigenvectors_ = learned.eigenvectors.copy()
        self.importance_ = learned.importance.copy()
        self.mean_ = learned.mean.copy()
        self.cost_history_ = np.array(learned.cost_history)
        self.n_iter_ = learned.iterations
        self.converged_ = learned.converged
        return self

    def transform(self, X: Collection) -> FloatArray:
        """(len(X), points * dim): features whose Euclidean distances approximate ``metric_``."""
        X = self.admit(X)
        return self.metric_.to_tangent(self.mean_, X, n_jobs=self.n_jobs)

    def transformed_landmarks(self, X: Collection) -> FloatArray:
        """(len(X), points - 1, dim): the paper's equation 9, most important landmark first.

        Each shape is normalised, rotated onto ``mean_`` and combined by ``eigenvectors_``. In these
        coordinates the metric only gives landmark i the weight ``eigenvalues_[i]``.
        """
        X, metric = self.admit(X), self.metric_
        with execution(self.n_jobs) as run:
            shapes = _core.landmarks.transformed_landmarks(
                metric.core, self.eigenvectors_, self.mean_, metric.pack(X), run
            )
        return shapes.block() if len(shapes) else np.empty((0, *self.mean_[1:].shape))

    def _native(self) -> _core.landmarks.ProcrustesMetricLearner:
        """The core's learner, from checked parameters."""
        if self.method not in ("ratio", "whitening"):
            raise ValueError(f"method must be 'ratio' or 'whitening', not {self.method!r}")
        return _core.landmarks.ProcrustesMetricLearner(
            _as_real(self.regularization, "regularization"),
            self.method == "whitening",
            as_flag(self.reflection, "reflection"),
            as_integer(self.max_iter, "max_iter", 1, 1_000_000),
            _as_real(self.tol, "tol"),
        )

    @property
    def _n_features_out(self) -> int:
        return self.mean_.size

    def _is_consistent(self) -> bool:
        weights = self.metric_.weights
        return weights is not None and self.eigenvectors_.shape == weights[:, 1:].shape

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _as_real(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{what} must be a number, not {value!r}")
    return float(value)
