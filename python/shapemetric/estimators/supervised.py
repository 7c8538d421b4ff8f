"""What the classifiers share: classes, and a metric that is given or learned."""

import traceback
import warnings
from typing import Any, ClassVar, Self

import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, clone

from shapemetric.estimators.base import ShapeEstimator, arranged
from shapemetric.estimators.fields import Fields
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.metrics.base import Metric
from shapemetric.shapes import identity_of
from shapemetric.support.arrays import Collection, FloatArray, IntArray, reusable
from shapemetric.support.labels import encode_classes, labels_of


class MetricClassifier(ClassifierMixin, ShapeEstimator):  # type: ignore[misc]
    _results: ClassVar[tuple[str, ...]] = "learner_", "classes_"

    metric: Metric | ProcrustesMetricLearner
    n_jobs: int | None
    progress: bool

    learner_: ProcrustesMetricLearner | None
    classes_: NDArray[Any]

    def score(
        self, X: Collection, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The share of ``X`` that is given its class ``y``, by default ``X.labels``.

        Each shape counts once, or as much as its ``sample_weight``.
        """
        labels = labels_of(X, y)
        if labels is None:
            raise ValueError("the shapes have no labels: pass y, with one class per shape")
        if y is None and _is_cross_validating():
            warnings.warn(
                "scikit-learn was given no y, so it cannot balance its folds: where the shapes are "
                "sorted by class, the scores are far too low. Pass y=shapes.labels",
                stacklevel=2,
            )
        return float(super().score(X, labels, sample_weight))

    def predict_table(self, X: Collection) -> pd.DataFrame:
        """A row per shape in ``X``, by name: the ``predicted`` class and its ``probability``."""
        probabilities = self.predict_proba(X)
        predicted = self.classes_[probabilities.argmax(axis=1)]
        return prediction_table(X, predicted, probability=probabilities.max(axis=1))

    def _fit_metric(self, X: Collection, y: ArrayLike | None) -> tuple[Collection, IntArray]:
        """Start a fit with ``metric_``, ``learner_`` and ``classes_``. Gives shapes and classes."""
        # A fit that fails from here on must not leave parts of two models.
        for name in self._results:
            self.__dict__.pop(name, None)
        X, learner = reusable(X), None
        if isinstance(self.metric, ProcrustesMetricLearner):
            learner = clone(self.metric)
            learner.n_jobs = self.n_jobs if learner.n_jobs is None else learner.n_jobs
            learner.progress = learner.progress or self.progress
            learner.fit(X, y)
        elif not isinstance(self.metric, Metric):
            raise ValueError(
                "metric must be a metric such as ProcrustesMetric(), or a "
                f"ProcrustesMetricLearner(), not {self.metric!r}"
            )
        metric: Any = self.metric if learner is None else learner.metric_
        X = arranged(metric, X)
        self._remember(metric, X)
        self.learner_ = learner
        self.classes_, codes = encode_classes(X, y, len(self.metric_.pack(X)))
        return X, codes

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        model = super()._from_fields(fields)
        if model.learner_ is not None:
            model.metric = clone(model.learner_)
        return model

    def _is_consistent(self) -> bool:
        learned = self.learner_ is None or self.learner_._is_consistent()
        return learned and self.classes_.ndim == 1 and len(self.classes_) >= 2

    @classmethod
    def _fields_from_format_1(cls, fields: Fields) -> Fields:
        keys = [key for key in fields if key.startswith("learner.")]
        inner = {key.removeprefix("learner."): fields.pop(key) for key in keys}
        learner = None
        if inner:
            inner = ProcrustesMetricLearner._fields_from_format_1(inner)
            learner = ProcrustesMetricLearner._from_fields(inner | {"metric": fields["metric"]})
        return super()._fields_from_format_1(fields) | {"learner_": learner}


def prediction_table(X: Collection, predicted: NDArray[Any], **more: FloatArray) -> pd.DataFrame:
    shapes = identity_of(X)
    names = [str(i) for i in range(len(predicted))] if shapes is None else shapes.names
    return pd.DataFrame({"predicted": predicted, **more}, index=pd.Index(names, name="name"))


def _is_cross_validating() -> bool:
    """scikit-learn tells an estimator nothing of who asks for its score, so look at the callers."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("sklearn.model_selection") for module in modules)
