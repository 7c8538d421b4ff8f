"""What the classifiers share: a metric that is given or learned, classes, and saving them."""

from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from shapemetric import _core
from shapemetric.estimators.labels import encode_classes
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.estimators.saving import Fields, Saveable
from shapemetric.metrics.base import Metric
from shapemetric.support.arrays import Collection, IntArray

_LEARNER = "learner."


class MetricClassifier(Saveable, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    #: The attributes, other than those set here, that a saved file holds.
    _saved_parameters: ClassVar[tuple[str, ...]]
    _saved_results: ClassVar[tuple[str, ...]]

    metric: Metric | ProcrustesMetricLearner
    n_jobs: int | None
    progress: bool

    metric_: Metric
    learner_: ProcrustesMetricLearner | None
    classes_: NDArray[Any]

    def score(
        self, X: Collection, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The share of ``X`` that is given its class ``y``, by default ``X.labels``."""
        labels = getattr(X, "labels", None) if y is None else y
        if labels is None:
            raise ValueError("the shapes have no labels: pass y, with one class a shape")
        return float(super().score(X, labels, sample_weight))

    def _fit_metric(self, X: Collection, y: ArrayLike | None) -> tuple[_core.Shapes, IntArray]:
        """Start a fit with ``metric_``, ``learner_`` and ``classes_``. Gives shapes and classes."""
        # A fit that fails from here on must not leave parts of two models.
        for name in self._saved_results:
            self.__dict__.pop(name, None)
        if isinstance(self.metric, Metric):
            self.learner_, self.metric_ = None, self.metric
        elif isinstance(self.metric, ProcrustesMetricLearner):
            learner = clone(self.metric)
            learner.n_jobs = self.n_jobs if learner.n_jobs is None else learner.n_jobs
            learner.progress = learner.progress or self.progress
            self.learner_, self.metric_ = learner, learner.fit(X, y).metric_
        else:
            raise ValueError(
                "metric must be a metric such as ProcrustesMetric(), or a "
                f"ProcrustesMetricLearner(), not {self.metric!r}"
            )
        shapes = self.metric_.pack(X)
        self.classes_, codes = encode_classes(X, y, len(shapes))
        return shapes, codes

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in self._saved_results)

    def _to_fields(self) -> Fields:
        fields = {
            name: getattr(self, name) for name in self._saved_parameters + self._saved_results
        }
        if self.learner_ is not None:
            fields |= {_LEARNER + name: value for name, value in self.learner_._to_fields().items()}
            del fields[_LEARNER + "metric"]
        return fields | {"metric": self.metric_, "classes": self.classes_}

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        metric, classes = fields["metric"], fields["classes"]
        if not isinstance(metric, Metric) or classes.ndim != 1 or len(classes) < 2:
            raise ValueError("the file is damaged: it lacks a metric or classes")
        nested = {n.removeprefix(_LEARNER): v for n, v in fields.items() if n.startswith(_LEARNER)}
        learner = (
            ProcrustesMetricLearner._from_fields(nested | {"metric": metric}) if nested else None
        )
        model = cls(
            metric if learner is None else clone(learner),
            **{name: fields[name] for name in cls._saved_parameters},
        )
        model.metric_, model.learner_, model.classes_ = metric, learner, classes
        for name in cls._saved_results:
            setattr(model, name, fields[name])
        if not model._is_consistent():
            raise ValueError("the file is damaged: its arrays do not fit each other")
        return model

    def _is_consistent(self) -> bool:
        """Whether loaded results could have come from a fit."""
        raise NotImplementedError
