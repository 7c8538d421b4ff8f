"""Classifying shapes by their nearest neighbours, or by the nearest class mean."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapemetric import _core
from shapemetric.estimators.fields import trusted
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.estimators.supervised import MetricClassifier
from shapemetric.metrics.base import Metric, warn_not_converged
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_integer
from shapemetric.support.execution import execution

__all__ = ["ShapeClassifier"]


class ShapeClassifier(MetricClassifier):
    """Give a shape the class of its nearest training shapes, or of the nearest class mean.

    Parameters
    ----------
    metric
        Any metric of this library, or a ``ProcrustesMetricLearner``, of which ``fit`` fits a copy.
    rule
        "neighbors" or "mean".
    n_neighbors
        How many neighbours vote. A tie goes to the tied class with the nearest member.
        ``rule="mean"`` ignores it.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Attributes
    ----------
    classes_
        The sorted labels.
    metric_
        The metric in use.
    learner_
        The fitted learner, or ``None`` if a metric was given.

    Examples
    --------
    >>> from shapemetric.datasets import make_phantom
    >>> train, test = make_phantom(25, random_state=0), make_phantom(100, random_state=1)
    >>> ShapeClassifier(ProcrustesMetricLearner()).fit(train).score(test) > 0.9
    True
    """

    _saved_as = "ShapeClassifier"
    # The references are prepared shapes, the training set or the class means, and each has a class
    # code. _exemplar is what the hand of new landmarks is checked against.
    _results = (*MetricClassifier._results, "_references", "_codes", "_voters", "_exemplar")

    def __init__(
        self,
        metric: Metric | ProcrustesMetricLearner,
        *,
        rule: str = "neighbors",
        n_neighbors: int = 1,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.metric = metric
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Remember the shapes ``X`` and their classes ``y``, by default ``X.labels``."""
        if self.rule not in ("neighbors", "mean"):
            raise ValueError(f"rule must be 'neighbors' or 'mean', not {self.rule!r}")
        voters = as_integer(self.n_neighbors, "n_neighbors", 1)
        X, codes = self._fit_metric(X, y)
        shapes = self.metric_.pack(X)
        with execution(self.n_jobs) as run:
            references = self.metric_.core.prepare(shapes, run)
        if self.learner_ is None:
            self.metric_.check_sample(shapes, self.n_jobs)
        exemplar = self.metric_.exemplar(shapes, self.n_jobs)

        if self.rule == "mean":
            references = self._class_means(list(X), codes)
            codes, voters = np.arange(len(self.classes_)), 1
        elif voters > len(codes):
            raise ValueError(f"n_neighbors is {voters}, but there are {len(codes)} training shapes")
        self._references, self._codes = references, codes
        self._voters, self._exemplar = voters, exemplar
        return self

    def kneighbors(self, X: Collection) -> tuple[FloatArray, IntArray]:
        """The distances and indices, each (len(X), n_neighbors), of the shapes that vote.

        The indices are into the training shapes or, with ``rule="mean"``, into ``classes_``.
        """
        X = self.admit(X)
        native, shapes, references = self.metric_.core, self.metric_.pack(X), self._references
        with execution(self.n_jobs, self.progress, "classifying") as run:
            queries = native.prepare(shapes, run, references)
            found = _core.search.nearest_neighbors(native, references, queries, self._voters, run)
        if self._exemplar is not None:
            self.metric_.check_sample(shapes, self.n_jobs, self._exemplar)
        return found

    def predict(self, X: Collection) -> NDArray[Any]:
        """The class of each shape."""
        return self._elect(self.kneighbors(X)[1])

    def predict_proba(self, X: Collection) -> FloatArray:
        """(len(X), len(classes_)): each class's share of the votes."""
        return self._vote_shares(self.kneighbors(X)[1])

    def _vote_shares(self, neighbors: IntArray) -> FloatArray:
        votes = np.zeros((len(neighbors), len(self.classes_)))
        np.add.at(votes, (np.arange(len(neighbors))[:, None], self._codes[neighbors]), 1)
        return votes / self._voters

    def _elect(self, neighbors: IntArray) -> NDArray[Any]:
        codes = self._codes[neighbors]
        support = np.take_along_axis(self._vote_shares(neighbors), codes, axis=1)
        winners: IntArray = codes[np.arange(len(codes)), support.argmax(axis=1)]
        return self.classes_[winners]

    def _class_means(self, shapes: list[Any], codes: IntArray) -> _core.PreparedShapes:
        means = []
        for code, label in enumerate(self.classes_.tolist()):
            members = [shapes[index] for index in np.flatnonzero(codes == code)]
            with warnings.catch_warnings(action="ignore"):  # The whole sample has been checked.
                mean = self.metric_.mean(members, n_jobs=self.n_jobs, progress=self.progress)
            if not mean.converged:
                warn_not_converged(f"the mean of class {label!r}", mean.iterations)
            means.append(mean.points)
        with execution(self.n_jobs) as run:
            return self.metric_.core.prepare(self.metric_.pack(means), run)

    def _upgrade(self) -> None:
        block: Any = self._references
        self._references = trusted(_core.PreparedShapes(block), self.metric_, version=1)

    def _is_consistent(self) -> bool:
        trusted(self._references, self.metric_)
        return bool(
            super()._is_consistent()
            and len(self._references) > 0
            and self._codes.dtype.kind == "i"
            and self._codes.shape == (len(self._references),)
            and 0 <= self._codes.min() <= self._codes.max() < len(self.classes_)
            and type(self._voters) is int
            and 1 <= self._voters <= len(self._codes)
            and (self._exemplar is None or self._exemplar.ndim == 2)
        )
