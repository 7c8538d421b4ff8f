"""Canonical variate analysis in the tangent space at the mean shape."""

import warnings
from contextlib import suppress
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from shapemetric import _core
from shapemetric.estimators.estimator import ShapeTransformer
from shapemetric.estimators.folds import deal_into_folds, have_peers
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.estimators.pca import as_scores
from shapemetric.estimators.supervised import MetricClassifier
from shapemetric.estimators.typicality import Typicality
from shapemetric.metrics.base import Metric
from shapemetric.statistics.vectors import Sample, solve_gram, vectors_of
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_flag
from shapemetric.support.convergence import NotConvergedWarning
from shapemetric.support.execution import execution
from shapemetric.support.notices import HandednessWarning, notify

__all__ = ["ShapeCVA"]

_FOLDS = 5
# The limits of the factor on the log probabilities.
_SHARPNESS = 1e-9, 4.0
# In a shape's distance to its class, the whole tangent space counts as at least this many variates.
_LEAST_WEIGHT_OF_WHOLE = 8
# A training shape is known by its fingerprint, and told from its mirror image by its scores.
_WEIGHT_OF_SCORES = 1e-3


class ShapeCVA(ShapeTransformer, MetricClassifier):
    """Canonical variates of shapes, and the linear classifier that goes with them.

    Shapes become tangent vectors at their mean. Their pooled within-class covariance is shrunk
    towards a simple target, by Ledoit and Wolf's amount, so there may be far more coordinates than
    shapes. The classes' priors are their shares of the training set.

    Parameters
    ----------
    metric
        Any metric that has a mean, or a ``ProcrustesMetricLearner``, of which ``fit`` fits a copy.
    shrinkage
        The target. "identity": all coordinates vary alike and independently. For landmarks,
        "smooth": those near each other move together; or "learned": landmarks covary as they do
        in the sample, on every axis alike. "none" or None takes the sample covariance, as other
        programs do, which needs many more shapes than coordinates.
    calibrate
        Whether to fit again in five folds, for the probabilities, the typicality and the scores
        that pictures show. Without, the probabilities are those of other programs, and too sure.
    units
        The column of the replicates, such as individuals or wells, which share a fold. "auto"
        finds it as ``linear_model`` does.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Attributes
    ----------
    classes_, priors_
        The sorted labels, and the share of each.
    metric_, learner_
        The metric in use, and the fitted learner or ``None``.
    mean_
        The mean training shape. Of more than 300 curves, that of a random 300.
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
        "_sharpness",
        "_weight_of_whole",
        "_training_keys",
        "_held_out_scores",
    )

    patterns_: FloatArray | None
    # What calibration finds: the factor on the log probabilities, the weight in _distances, and
    # for each training shape a key to know it by, and its scores from a fit without it.
    _sharpness = 1.0
    _weight_of_whole = 0.0
    _training_keys: FloatArray | None = None
    _held_out_scores: FloatArray | None = None

    def __init__(
        self,
        metric: Metric | ProcrustesMetricLearner,
        *,
        shrinkage: Literal["identity", "smooth", "learned", "none"] | None = "identity",
        calibrate: bool = True,
        units: str | None = "auto",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.metric = metric
        self.shrinkage = shrinkage
        self.calibrate = calibrate
        self.units = units
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Find the variates that separate the classes ``y``, by default ``X.labels``."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Collection, y: ArrayLike | None = None) -> FloatArray:
        """``fit(X, y)`` and then ``transform(X)``, mapping each shape to the tangent space once."""
        calibrate = as_flag(self.calibrate, "calibrate")
        X, codes, vectors = self._fit_rule(X, y)
        scores: FloatArray = (vectors - self._centre) @ self.scalings_
        if calibrate:
            self._calibrate(X, codes, vectors, scores)
        return scores

    def _fit_rule(
        self, X: Collection, y: ArrayLike | None
    ) -> tuple[Collection, IntArray, FloatArray]:
        """Returns the shapes, their classes and their tangent vectors."""
        if self.shrinkage not in ("identity", "smooth", "learned", "none", None):
            raise ValueError(
                f"shrinkage must be identity, smooth, learned or none, not {self.shrinkage!r}"
            )
        sample = X if isinstance(X, Sample) else None  # The report's, which has its mean already.
        X, codes = self._fit_metric(X if sample is None else sample.shapes or [], y)
        if self.shrinkage in ("smooth", "learned") and self.metric_.kind != "landmarks":
            raise ValueError(f"shrinkage='{self.shrinkage}' is for landmarks; use 'identity'")
        mean, vectors = self._fit_tangent(X, sample)
        found = self._find_variates(mean, vectors, codes)
        if found.ignores_differences:
            notify(
                f"the classes vary in only {found.rank} directions, and without shrinkage their "
                "differences in all others are ignored: use more shapes, or the default shrinkage"
            )
        self.mean_, self._centre, self.priors_ = mean, found.centre.copy(), found.priors.copy()
        self.scalings_, self.patterns_ = found.scalings.copy(), found.patterns.copy()
        self.centroids_, self.shrinkage_ = found.centroids.copy(), found.shrinkage
        self.explained_variance_ratio_ = found.shares.copy()
        return X, codes, vectors

    def _find_variates(
        self, mean: FloatArray, vectors: FloatArray, codes: IntArray
    ) -> _core.vectors.CanonicalVariates:
        target = _core.vectors.ShrinkageTarget.__members__[self.shrinkage or "none"]
        landmarks = mean.reshape(-1, mean.shape[-1])
        with execution(self.n_jobs) as run:
            return _core.vectors.canonical_variates(
                vectors, codes.tolist(), target, landmarks, solve_gram, run
            )

    def _calibrate(
        self, X: Collection, codes: IntArray, vectors: FloatArray, scores: FloatArray
    ) -> None:
        """Learn from the scores that each shape gets from a fit without its fold."""
        units, count, classes = self._find_units(X, codes), len(codes), len(self.classes_)
        held_out, logs = np.zeros_like(scores), np.full((count, classes), np.nan)
        given, squares = np.zeros_like(codes), np.full((count, 2), np.inf)
        keys = np.linalg.norm(vectors - self._centre, axis=1)
        for train, test in deal_into_folds(codes, units, keys, _FOLDS):
            with suppress(ValueError):  # A fold may be left with nothing that separates classes.
                known, numbers = np.unique(codes[train], return_inverse=True)
                mean, rows = self._tangent_of_fold(X, vectors, train, numbers)
                fold = self._find_variates(mean, rows[train], numbers)
                own, squares[test], best = _place(
                    rows[test] - fold.centre,
                    fold.scalings,
                    fold.centroids,
                    fold.patterns,
                    fold.priors,
                )
                found = np.log(fold.priors) - cdist(own, fold.centroids, "sqeuclidean") / 2
                logs[test] = found.min(axis=1, keepdims=True)
                logs[np.ix_(test, known)], given[test] = found, known[best]
                held_out[test] = _onto_axes(own, fold.centroids, self.centroids_[known])

        done = np.isfinite(logs[:, 0])
        if (usable := done & have_peers(codes, units)).any():
            true = codes[usable].tolist()
            self._sharpness = _core.vectors.fit_sharpness(logs[usable], true, *_SHARPNESS, False)[0]
        else:  # Nothing shows that the classes differ by more than their units do.
            self._sharpness, self._only_ranks = _SHARPNESS[0], True
        if not done.any():
            return
        self._training_keys, self._held_out_scores = self._keys(X, scores), held_out
        on_variates, whole = np.median(squares[done], axis=0)
        if whole > 0:
            weight = max(1, _LEAST_WEIGHT_OF_WHOLE / scores.shape[1])
            self._weight_of_whole = float(weight * on_variates / whole)
            distances = np.where(done, self._distances(np.where(done[:, None], squares, 0)), np.inf)
            self._typicality = Typicality.fit(distances, given, codes, units, classes)

    def _tangent_of_fold(
        self, X: Collection, vectors: FloatArray, train: IntArray, codes: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        """A mean, and every shape's vector there. A learner must learn again from ``train``."""
        if self.learner_ is None:
            return self.mean_, vectors
        shapes = np.asarray(list(X))
        with warnings.catch_warnings():  # The fit to all shapes has told of both.
            warnings.simplefilter("ignore", HandednessWarning)
            warnings.simplefilter("ignore", NotConvergedWarning)
            learner = clone(self.learner_).set_params(units=None).fit(shapes[train], codes)
        return learner.mean_, learner.metric_.to_tangent(learner.mean_, shapes, n_jobs=self.n_jobs)

    def _distances(self, squares: FloatArray) -> FloatArray:
        """The variates show a stranger that is near a class, and the whole space an odd one."""
        return np.sqrt(squares @ [1, self._weight_of_whole])

    def _keys(self, X: Collection, scores: FloatArray) -> FloatArray:
        return np.hstack([self.metric_._fingerprints(X, self.n_jobs), _WEIGHT_OF_SCORES * scores])

    def _transform_held_out(self, X: Collection) -> FloatArray:
        """``transform``, but a training shape gets its scores from the fit that left it out."""
        X = self._admit(X)
        scores = self._centred_vectors(X) @ self.scalings_
        if self._training_keys is not None and self._held_out_scores is not None:
            keys = self._keys(X, scores)
            rows = np.array(_core.landmarks.match_fingerprints(keys, self._training_keys), np.int64)
            scores[rows >= 0] = self._held_out_scores[rows[rows >= 0]]
        return scores

    def _fit_tangent(self, X: Collection, sample: Sample | None) -> tuple[FloatArray, FloatArray]:
        """The mean of ``X``, which a learner has found already, and the tangent vectors there."""
        options: dict[str, Any] = {"n_jobs": self.n_jobs, "progress": self.progress}
        if self.learner_ is not None:
            return self.learner_.mean_, self.metric_.to_tangent(self.learner_.mean_, X, **options)
        space = vectors_of(self.metric_, sample or X, "tangent", **options)
        return np.asarray(space.base), space.vectors

    def transform(self, X: Collection) -> FloatArray:
        """(len(X), variates): the canonical variates."""
        return self._centred_vectors(self._admit(X)) @ self.scalings_

    def _centred_vectors(self, X: Collection) -> FloatArray:
        vectors = self.metric_.to_tangent(self.mean_, X, n_jobs=self.n_jobs, progress=self.progress)
        return np.asarray(vectors - self._centre)

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """The shapes that the rows of variates ``X`` stand for. A centroid gives a class mean."""
        check_is_fitted(self)
        if self.patterns_ is None:
            raise ValueError("this model was saved without its patterns: fit it again")
        scores = as_scores(X, len(self.patterns_))
        return self.metric_.from_tangent(self.mean_, self._centre + scores @ self.patterns_)

    def predict(self, X: Collection) -> NDArray[Any]:
        """The most probable class of each shape of ``X``."""
        best: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Collection) -> FloatArray:
        """(len(X), len(classes_)): the probabilities of the classes."""
        return self._probabilities(np.asarray(self.transform(X)))

    def _probabilities(self, scores: FloatArray) -> FloatArray:
        """Those of normal classes, raised to the power of the sharpness."""
        if len(scores) == 0:
            return np.empty((0, len(self.classes_)))
        root, priors = np.sqrt(self._sharpness), self.priors_**self._sharpness
        return _core.vectors.class_probabilities(root * scores, root * self.centroids_, priors)

    def _predict_in_full(self, X: Collection) -> tuple[IntArray, dict[str, FloatArray], FloatArray]:
        vectors = self._centred_vectors(X)
        probabilities = self._probabilities(vectors @ self.scalings_)
        winners, distances = probabilities.argmax(axis=1), np.zeros(len(vectors))
        if self.patterns_ is not None and len(vectors):
            fitted = self.scalings_, self.centroids_, self.patterns_, self.priors_
            distances = self._distances(_place(vectors, *fitted)[1])
        typicality = self._typicality_at(distances, winners)
        return winners, {"probability": probabilities.max(axis=1)}, typicality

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
            and 0 < self._sharpness < np.inf
            and 0 <= self._weight_of_whole < np.inf
            and np.shape(self._training_keys)[:1] == np.shape(self._held_out_scores)[:1]  # type: ignore[arg-type]
        )


def _place(
    vectors: FloatArray,
    scalings: FloatArray,
    centroids: FloatArray,
    patterns: FloatArray,
    priors: FloatArray,
) -> tuple[FloatArray, FloatArray, IntArray]:
    """Centred vectors' scores, their squared distances to the likeliest class, and that class.

    The distances are (vectors, 2): on the variates, and in the whole space.
    """
    scores = vectors @ scalings
    best = _core.vectors.class_probabilities(scores, centroids, priors).argmax(axis=1)
    offsets = scores - centroids[best], vectors - (centroids @ patterns)[best]
    return scores, np.column_stack([np.vecdot(one, one) for one in offsets]), best


def _onto_axes(scores: FloatArray, own: FloatArray, centroids: FloatArray) -> FloatArray:
    """A fold's scores, moved and turned so that its ``own`` centroids lie on ``centroids``."""
    width = max(own.shape[1], centroids.shape[1])
    moved, source, target = (
        np.pad(rows - middle.mean(axis=0), ((0, 0), (0, width - rows.shape[1])))
        for rows, middle in ((scores, own), (own, own), (centroids, centroids))
    )
    turned = moved @ orthogonal_procrustes(source, target)[0]
    return np.asarray(turned[:, : centroids.shape[1]] + centroids.mean(axis=0))
