"""Classifying shapes by their nearest neighbours, the nearest class mean or a kernel machine."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from shapemetric import _core
from shapemetric.estimators import kernel_machine
from shapemetric.estimators.embedding import NystromEmbedding
from shapemetric.estimators.fields import Fields, trusted
from shapemetric.estimators.kernel_machine import Features, KernelMachine
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.estimators.supervised import MetricClassifier, prediction_table
from shapemetric.estimators.voting import refuse_incomparable, vote
from shapemetric.metrics.base import Metric, warn_not_converged
from shapemetric.metrics.packing import as_shapes
from shapemetric.statistics.measurements import kind_of, measurements_of
from shapemetric.support.arrays import (
    Collection,
    FloatArray,
    IntArray,
    as_flag,
    as_integer,
    reusable,
)
from shapemetric.support.execution import execution

__all__ = ["ShapeClassifier"]

_RULES = "neighbors", "mean", "kernel"
# The kernel rule holds the distances of this many new shapes at a time.
_BATCH = 4096


class ShapeClassifier(MetricClassifier):
    """Classify by the nearest training shapes, the nearest class mean, or a kernel machine.

    Parameters
    ----------
    metric
        Any metric, or a ``ProcrustesMetricLearner``, of which ``fit`` fits a copy.
    rule
        "neighbors", "mean" or "kernel". The last is kernel ridge regression on exp(-gamma d²), and
        usually the most accurate for curves. It tunes itself and calibrates its probabilities on
        the training shapes. Above 1,500 of them, it takes d from their embedding.
    n_neighbors
        How many neighbours vote. A tie goes to the tied class with the nearest member. The other
        rules ignore it.
    use_size
        With ``rule="kernel"``, also use size and the other measurements of ``measure``. All shapes
        must then be in one unit.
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
    >>> from shapemetric import ProcrustesMetric
    >>> from shapemetric.datasets import make_phantom
    >>> train, test = make_phantom(25, random_state=0), make_phantom(100, random_state=1)
    >>> ShapeClassifier(ProcrustesMetric(), rule="kernel").fit(train).score(test) > 0.9
    True
    """

    _saved_as = "ShapeClassifier"
    # The references are prepared shapes: the training set or the class means. Each has a class
    # code. _exemplar is what the hand of new landmarks is checked against.
    _results = (*MetricClassifier._results, "_references", "_codes", "_voters", "_exemplar")

    # The kernel rule's results, which save themselves in _to_fields.
    _machine: KernelMachine | None = None
    _embedding: NystromEmbedding | None = None

    def __init__(
        self,
        metric: Metric | ProcrustesMetricLearner,
        *,
        rule: str = "neighbors",
        n_neighbors: int = 1,
        use_size: bool = False,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.metric = metric
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.use_size = use_size
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Learn from the shapes ``X`` and their classes ``y``, by default ``X.labels``."""
        if self.rule not in _RULES:
            raise ValueError(f"rule must be 'neighbors' or 'mean' or 'kernel', not {self.rule!r}")
        if as_flag(self.use_size, "use_size") and self.rule != "kernel":
            raise ValueError(f"use_size needs rule='kernel', not {self.rule!r}")
        voters = as_integer(self.n_neighbors, "n_neighbors", 1)
        X, codes = self._fit_metric(X, y)
        shapes = self.metric_.pack(X)
        with execution(self.n_jobs) as run:
            references = self.metric_.core.prepare(shapes, run)
        if self.learner_ is None:
            self.metric_.check_sample(shapes, self.n_jobs)
        exemplar = self.metric_.exemplar(shapes, self.n_jobs)

        self._machine = self._embedding = None
        if self.rule == "kernel":
            self._machine, voters = self._fit_machine(X, references, codes), 1
            if self._embedding is not None:  # One shape is enough to check new ones' sizes.
                references, codes = references[:1], codes[:1]
        elif self.rule == "mean":
            references = self._class_means(list(X), codes)
            codes, voters = np.arange(len(self.classes_)), 1
        elif voters > len(codes):
            raise ValueError(f"n_neighbors is {voters}, but there are {len(codes)} training shapes")
        self._references, self._codes = references, codes
        self._voters, self._exemplar = voters, exemplar
        return self

    def kneighbors(self, X: Collection) -> tuple[FloatArray, IntArray]:
        """The distances and indices, each (len(X), n_neighbors), of the shapes that vote.

        The indices are into the training shapes or, with ``rule="mean"``, into ``classes_``. Shapes
        that cannot be compared come last, at an infinite distance, and have no vote.
        """
        if self._machine is not None:
            raise ValueError("with rule='kernel' no neighbours vote; use predict_proba")
        queries, native = self._prepare(self.admit(X)), self.metric_.core
        with execution(self.n_jobs, self.progress, "classifying") as run:
            return _core.search.nearest_neighbors(
                native, self._references, queries, self._voters, run
            )

    def predict(self, X: Collection) -> NDArray[Any]:
        """The class of each shape in ``X``."""
        winners: IntArray = (
            self._vote(X)[1] if self._machine is None else self.predict_proba(X).argmax(axis=1)
        )
        return self.classes_[winners]

    def predict_proba(self, X: Collection) -> FloatArray:
        """(len(X), len(classes_)): the kernel's probabilities, or else the shares of the votes."""
        if self._machine is None:
            return self._vote(X)[0]
        X = self.admit(X)
        queries, parts = self._prepare(X), [np.empty((0, len(self.classes_)))]
        sized = self._machine.measurements.size and len(queries)
        measurements = self._measurements(X) if sized else None
        with execution(self.n_jobs, self.progress, "classifying") as run:
            for start in range(0, len(queries), _BATCH):
                rows = slice(start, start + _BATCH)
                distances = coordinates = None
                if self._embedding is None:
                    native = self.metric_.core
                    distances = native.pairwise(queries[rows], self._references, run, True)
                    refuse_incomparable(distances, X, range(len(queries))[rows])
                else:
                    coordinates = self._embedding.embed_prepared(queries[rows], run)
                sizes = None if measurements is None else measurements[rows]
                parts.append(self._machine.probabilities(Features(distances, coordinates, sizes)))
        return np.concatenate(parts)

    def predict_table(self, X: Collection) -> pd.DataFrame:
        """One row per shape in ``X``, under its name: ``predicted``, and how sure that is.

        That is the class's ``probability`` under the kernel rule, and else the ``distance`` to the
        nearest training shape or class mean.
        """
        if self._machine is not None:
            return super().predict_table(X)
        X = reusable(X)
        _, winners, distances = self._vote(X)
        return prediction_table(X, self.classes_[winners], distance=distances[:, 0])

    def _prepare(self, X: Collection) -> _core.PreparedShapes:
        shapes = self.metric_.pack(X)
        with execution(self.n_jobs) as run:
            queries = self.metric_.core.prepare(shapes, run, self._references)
        if self._exemplar is not None:
            self.metric_.check_sample(shapes, self.n_jobs, self._exemplar)
        return queries

    def _vote(self, X: Collection) -> tuple[FloatArray, IntArray, FloatArray]:
        """The shares of the votes, the winning classes and the voters' distances."""
        distances, neighbors = self.kneighbors(X)
        refuse_incomparable(distances, X, range(len(distances)))
        return *vote(distances, self._codes[neighbors], len(self.classes_)), distances

    def _fit_machine(
        self, X: Collection, prepared: _core.PreparedShapes, codes: IntArray
    ) -> KernelMachine:
        distances = coordinates = None
        measurements = self._measurements(X) if self.use_size else None
        if len(codes) <= kernel_machine.MOST_EXACT:
            with execution(self.n_jobs, self.progress, "distances") as run:
                distances = self.metric_.core.pairwise(prepared, run, True)
        else:
            self._embedding = NystromEmbedding(
                self.metric_,
                n_references=kernel_machine.REFERENCES,
                random_state=0,
                n_jobs=self.n_jobs,
                progress=self.progress,
            )
            coordinates = np.asarray(self._embedding.fit_transform(X))
        features = Features(distances, coordinates, measurements)
        return KernelMachine.fit(features, codes, len(self.classes_))

    def _measurements(self, X: Collection) -> FloatArray:
        shapes = as_shapes(X)
        if len({shapes.unit, self.unit_} - {None}) > 1:
            raise ValueError(
                f"the shapes are in {shapes.unit}, but the classifier learned sizes in {self.unit_}"
            )
        if self.unit_ is None and shapes.unit is not None:
            message = f"the shapes are in {shapes.unit}, and the training shapes had no known unit"
            warnings.warn(f"{message}; their sizes must be on one scale", stacklevel=3)
        kind = kind_of(shapes, self.metric_.kind or self.kind_ or "outlines")
        return measurements_of(shapes, kind).to_numpy()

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

    def _to_fields(self) -> Fields:
        fields = super()._to_fields()
        if self._machine is not None:
            fields |= {f"machine.{name}": array for name, array in vars(self._machine).items()}
        if self._embedding is not None:
            fields["embedding"] = _embedding_to_array(self._embedding)
        return fields

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        keys = [key for key in fields if key.startswith("machine.")]
        machine = {key.removeprefix("machine."): fields.pop(key) for key in keys}
        embedding = fields.pop("embedding", None)
        model = super()._from_fields(fields)
        model._machine = KernelMachine(**machine) if machine else None
        model._embedding = None if embedding is None else _embedding_from_array(embedding)
        return model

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
            and (self._machine is None or self._suits(self._machine))
        )

    def _suits(self, machine: KernelMachine) -> bool:
        embedded = 0 if self._embedding is None else self._embedding.n_components_
        return (
            machine.is_consistent(len(self.classes_))
            and (embedded > 0 or np.array_equal(machine.codes, self._codes))
            and machine.coordinates.shape[1] == embedded
        )


def _embedding_to_array(embedding: NystromEmbedding) -> NDArray[np.uint8]:
    """The bytes of the embedding's own file, which only the core can write."""
    return np.frombuffer(embedding.__getstate__()["_native"], np.uint8)


def _embedding_from_array(content: NDArray[np.uint8]) -> NystromEmbedding:
    with execution() as run:
        return NystromEmbedding.from_record(_core.storage.read_bytes(content.tobytes(), run), run)
