"""Learning the weights of a Procrustes metric from labelled landmarks."""

from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from shapemetric import _core
from shapemetric.estimators.estimator import ShapeEstimator, ShapeTransformer, arrange_for
from shapemetric.estimators.folds import independent_units
from shapemetric.metrics.base import warn_not_converged
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes.labels import encode_classes
from shapemetric.shapes.origin import Origin
from shapemetric.statistics.numberings import cross_codes
from shapemetric.support.arrays import (
    Collection,
    FloatArray,
    IntArray,
    as_flag,
    as_integer,
    as_real,
)
from shapemetric.support.execution import execution
from shapemetric.support.files import FilePath

__all__ = ["ProcrustesMetricLearner"]

# Real labels beat all of this many shuffles by chance once in 20 times. Those need fewer digits.
_SHUFFLES, _TOL_OF_SHUFFLES = 19, 1e-3
_STALLED = (
    "no step lowers the cost, as happens when the classes hardly differ, or the shapes share no "
    'common form. The best metric so far is kept; method="whitening" needs no descent'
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
    units
        The column of the replicates, which ``shuffled_importance_`` shuffles whole. "auto" finds
        it as ``linear_model`` does.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Attributes
    ----------
    metric_
        The learned ``ProcrustesMetric``. Its ``weights`` are M.
    importance_
        (points,): what a move of each landmark alone adds to the squared distance, as a multiple
        of what it adds without weights.
    shuffled_importance_
        (19, points): the importances that are learned from shuffled labels. These fits are made
        when it is first read, or the learner saved. None in a pickle that was made before that.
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
        "_shuffled",
    )

    metric_: ProcrustesMetric
    _shuffled: FloatArray | None = None
    # The shapes and their classes, for the shuffles. Neither a file nor a pickle holds them.
    _training: tuple[Collection, IntArray] | None = None

    def __init__(
        self,
        *,
        regularization: float = 0.1,
        method: str = "ratio",
        reflection: bool = False,
        max_iter: int = 500,
        tol: float = 1e-6,
        units: str | None = "auto",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.regularization = regularization
        self.method = method
        self.reflection = reflection
        self.max_iter = max_iter
        self.tol = tol
        self.units = units
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Learn from landmarks ``X`` and their classes ``y``, by default ``X.labels``."""
        native = self._native()
        plain = ProcrustesMetric(reflection=self.reflection)
        X = arrange_for(plain, X)
        shapes = plain._pack(X)
        classes, codes = encode_classes(X, y, len(shapes))
        plain._check_sample(shapes, self.n_jobs)
        with execution(self.n_jobs, self.progress, "learning") as run:
            learned = native.fit(shapes, codes.tolist(), run)
        if not learned.converged:
            cause = "raise max_iter" if learned.iterations >= self.max_iter else _STALLED
            warn_not_converged("the learned metric", learned.iterations, cause)

        names = Origin.of(X).point_names
        metric = plain.replace(weights=learned.weights, point_names=names)
        self._remember(metric._mark_learned(learned.learned_from), X)
        self.classes_ = classes
        self.eigenvalues_ = learned.eigenvalues.copy()
        self.eigenvectors_ = learned.eigenvectors.copy()
        self.importance_ = learned.importance.copy()
        self.mean_ = learned.mean.copy()
        self.cost_history_ = np.array(learned.cost_history)
        self.n_iter_ = learned.iterations
        self.converged_ = learned.converged
        self._shuffled, self._training = None, (X, codes)
        return self

    @property
    def shuffled_importance_(self) -> FloatArray | None:
        check_is_fitted(self)
        if self._training is None:
            return self._shuffled
        (X, codes), plain = self._training, self.metric_._unlearned()
        units = independent_units(plain, X, codes, self.units, self.n_jobs)[0]
        native, shapes, found = self._native(_TOL_OF_SHUFFLES), plain._pack(X), []
        random = np.random.default_rng(0)
        for _ in tqdm(range(_SHUFFLES), "shuffling", disable=not self.progress):
            with execution(self.n_jobs) as run, suppress(ValueError):  # Means may coincide.
                found.append(
                    native.fit(shapes, _shuffle(codes, units, random).tolist(), run).importance
                )
        self._shuffled = np.array(found) if found else None
        del self._training
        return self._shuffled

    def save(self, path: FilePath) -> None:
        """Write one file, at ``path``, that ``load`` reads. It holds ``shuffled_importance_``."""
        self._shuffled = self.shuffled_importance_
        super().save(path)

    def __getstate__(self) -> dict[str, Any]:
        return {name: one for name, one in super().__getstate__().items() if name != "_training"}

    def transform(self, X: Collection) -> FloatArray:
        """(len(X), points * dim): features whose Euclidean distances approximate ``metric_``."""
        X = self._admit(X)
        return self.metric_.to_tangent(self.mean_, X, n_jobs=self.n_jobs)

    def transformed_landmarks(self, X: Collection) -> FloatArray:
        """(len(X), points - 1, dim): the paper's equation 9, most important landmark first.

        Each shape is normalised, rotated onto ``mean_`` and combined by ``eigenvectors_``. In these
        coordinates the metric only gives landmark i the weight ``eigenvalues_[i]``.
        """
        X, metric = self._admit(X), self.metric_
        with execution(self.n_jobs) as run:
            shapes = _core.landmarks.transformed_landmarks(
                metric._core_metric, self.eigenvectors_, self.mean_, metric._pack(X), run
            )
        return shapes.block() if len(shapes) else np.empty((0, *self.mean_[1:].shape))

    def _native(self, tol: float | None = None) -> _core.landmarks.ProcrustesMetricLearner:
        """The core's learner, from checked parameters."""
        if self.method not in ("ratio", "whitening"):
            raise ValueError(f"method must be 'ratio' or 'whitening', not {self.method!r}")
        return _core.landmarks.ProcrustesMetricLearner(
            as_real(self.regularization, "regularization"),
            self.method == "whitening",
            as_flag(self.reflection, "reflection"),
            as_integer(self.max_iter, "max_iter", 1, 1_000_000),
            as_real(self.tol if tol is None else tol, "tol"),
        )

    @property
    def _n_features_out(self) -> int:
        return self.mean_.size

    def _is_consistent(self) -> bool:
        weights = self.metric_.weights
        if self._shuffled is not None and self._shuffled.shape[1:] != self.importance_.shape:
            return False
        return weights is not None and self.eigenvectors_.shape == weights[:, 1:].shape

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _shuffle(codes: IntArray, units: IntArray, random: np.random.Generator) -> IntArray:
    """Units of one class change it whole. A unit that has several classes exchanges their names."""
    _, first, parts = np.unique(cross_codes([units, codes]), return_index=True, return_inverse=True)
    owners = units[first]
    blocks = np.where(np.bincount(owners)[owners] == 1, -1, owners)
    classes = np.empty_like(first)
    classes[np.argsort(blocks)] = codes[first][np.lexsort((random.random(len(first)), blocks))]
    return classes[parts]
