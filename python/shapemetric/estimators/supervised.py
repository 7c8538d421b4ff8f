"""What the classifiers share: classes, and a metric that is given or learned."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, clone

from shapemetric.estimators.estimator import ShapeEstimator, arrange_for
from shapemetric.estimators.fields import Fields
from shapemetric.estimators.folds import independent_units, refuse_folds_cut_in_order
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.estimators.typicality import LEAST_TYPICALITY, Typicality
from shapemetric.landmarks.missing import note_told_by_label
from shapemetric.metrics.base import Metric
from shapemetric.shapes import identity_of
from shapemetric.shapes.labels import encode_classes, labels_of
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_real, reusable
from shapemetric.support.notices import notify

UNKNOWN = "unknown"


class MetricClassifier(ClassifierMixin, ShapeEstimator):  # type: ignore[misc]
    _results: ClassVar[tuple[str, ...]] = "learner_", "classes_", "_typicality", "_only_ranks"

    metric: Metric | ProcrustesMetricLearner
    units: str | None

    learner_: ProcrustesMetricLearner | None
    classes_: NDArray[Any]
    _typicality: Typicality | None = None
    #: Whether too few classes had a second unit, by which to calibrate the probabilities.
    _only_ranks = False

    def score(
        self, X: Collection, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The share of ``X`` that is given its class ``y``, by default ``X.labels``.

        Each shape counts once, or as much as its ``sample_weight``. One whose missing landmarks
        were estimated from its label is left out.
        """
        labels = labels_of(X, y)
        if labels is None:
            raise ValueError("the shapes have no labels: pass y, with one class per shape")
        if (shapes := identity_of(X)) is not None and (told := note_told_by_label(shapes)).any():
            if told.all():
                raise ValueError("every shape was estimated from its label, so none can be scored")
            sample_weight = ~told * np.asarray(1 if sample_weight is None else sample_weight)
        return float(super().score(X, labels, sample_weight))

    def predict_table(
        self, X: Collection, *, least_typicality: float = LEAST_TYPICALITY
    ) -> pd.DataFrame:
        """A row per shape in ``X``, by name: the ``predicted`` class, and how sure that is.

        The second column is the class's ``probability`` or, for the rules "neighbors" and "mean",
        the ``distance`` to the nearest training shape or class mean. ``typicality`` is the share
        of true members that lie as far from their class. Below ``least_typicality`` the shape is
        like no class, and ``predicted`` is "unknown".
        """
        if not 0 <= as_real(least_typicality, "least_typicality") <= 1:
            raise ValueError(f"least_typicality must be from 0 to 1, not {least_typicality!r}")
        winners, certainty, typicality = self._predict_in_full(self._admit(X))
        if self._only_ranks:
            notify("too few classes had a second unit to hold out, so no probability is known")
            certainty = {"probability": np.full(len(winners), np.nan)}
        predicted, shapes = self.classes_[winners], identity_of(X)
        if (strangers := typicality < least_typicality).any():
            if UNKNOWN in self.classes_.tolist():
                notify(
                    f"a class is called '{UNKNOWN}', as is a shape like no class: see typicality"
                )
            predicted = np.where(strangers, UNKNOWN, predicted.astype(object))
        names = [str(i) for i in range(len(predicted))] if shapes is None else shapes.names
        columns = {"predicted": predicted, **certainty, "typicality": typicality}
        return pd.DataFrame(columns, index=pd.Index(names, name="name"))

    def _fit_rule(self, X: Collection, y: ArrayLike | None) -> object:
        """As much of ``fit`` as ``predict`` needs."""
        raise NotImplementedError

    def _predict_in_full(self, X: Collection) -> tuple[IntArray, dict[str, FloatArray], FloatArray]:
        """Admitted shapes' classes, the column that says how sure they are, and typicalities."""
        raise NotImplementedError

    def _typicality_at(self, distances: FloatArray, given: IntArray) -> FloatArray:
        if self._typicality is None:
            return np.full(len(distances), np.nan)
        return self._typicality(distances, given)

    def _fit_metric(self, X: Collection, y: ArrayLike | None) -> tuple[Collection, IntArray]:
        """Set ``metric_``, ``learner_`` and ``classes_``, and return the shapes and their codes."""
        # A fit that fails from here on must not leave parts of two models.
        for name in self._results:
            self.__dict__.pop(name, None)
        X, learner = reusable(X), None
        if isinstance(self.metric, ProcrustesMetricLearner):
            learner = clone(self.metric)
            learner.n_jobs = self.n_jobs if learner.n_jobs is None else learner.n_jobs
            learner.progress = learner.progress or self.progress
            learner.units = self.units if learner.units == "auto" else learner.units
            learner.fit(X, y)
        metric: Any = self.metric if learner is None else learner.metric_
        X = arrange_for(metric, X)
        self._remember(metric, X)
        self.learner_ = learner
        self.classes_, codes = encode_classes(X, y, len(self.metric_._pack(X)))
        if y is None:
            refuse_folds_cut_in_order(codes)
        return X, codes

    def _find_units(self, X: Collection, codes: IntArray) -> IntArray:
        if not isinstance(self.units, str | None):
            raise ValueError("units must be 'auto', None or the name of a column of the shapes")
        return independent_units(self.metric_, X, codes, self.units, self.n_jobs)[0]

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        model = super()._from_fields(fields)
        if model.learner_ is not None:
            model.metric = clone(model.learner_)
        return model

    def _is_consistent(self) -> bool:
        learned = self.learner_ is None or self.learner_._is_consistent()
        typical = self._typicality is None or self._typicality.is_consistent(len(self.classes_))
        return learned and typical and self.classes_.ndim == 1 and len(self.classes_) >= 2
