"""Classifying shapes by their nearest neighbours, the nearest class mean or a kernel machine."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapemetric import _core
from shapemetric.estimators import kernel_machine
from shapemetric.estimators.embedding import NystromEmbedding
from shapemetric.estimators.fields import Fields
from shapemetric.estimators.folds import have_peers
from shapemetric.estimators.kernel_machine import Features, KernelMachine, centres_for
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.estimators.supervised import MetricClassifier
from shapemetric.estimators.true_sizes import at_true_size, has_size_column
from shapemetric.estimators.typicality import (
    Typicality,
    nearest_of_other_unit,
    to_held_out_centroids,
    to_held_out_means,
)
from shapemetric.estimators.voting import refuse_incomparable, vote
from shapemetric.metrics.base import Metric, warn_not_converged
from shapemetric.metrics.packing import as_shapes
from shapemetric.shapes.unit_mixes import refuse_size_conflict
from shapemetric.statistics.geometry import learnable_measurements
from shapemetric.statistics.measurements import kind_of
from shapemetric.statistics.vectors import vectors_of
from shapemetric.support.arrays import (
    Collection,
    FloatArray,
    IntArray,
    as_flag,
    as_integer,
)
from shapemetric.support.convergence import NotConvergedWarning
from shapemetric.support.execution import execution
from shapemetric.support.notices import HandednessWarning, notify

__all__ = ["ShapeClassifier"]

_RULES = "neighbors", "mean", "kernel"
# The kernel rule holds the distances of this many new shapes at a time.
_BATCH = 4096
# At most this many training shapes are compared to learn how far apart neighbours lie. Neighbours
# in a part are farther than in the whole, so this errs towards calling a shape typical.
_MOST_LANDMARK_SETS_COMPARED, _MOST_CURVES_COMPARED = 3000, 800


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
    units
        The column of the replicates, such as individuals or wells, which are left out whole for
        tuning, probabilities and typicality. "auto" finds it as ``linear_model`` does.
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
    _results = (
        *MetricClassifier._results,
        "_references",  # the prepared training shapes, or class means
        "_codes",  # each reference's place in classes_
        "_voters",  # how many references vote
        "_machine",
        "_embedding",
        "_unlearned",
        "_takes_size_column",
        "_size_typicality",
    )

    # Only the kernel rule has a machine, and only for a large sample an embedding.
    _machine: KernelMachine | None = None
    _embedding: NystromEmbedding | None = None
    _takes_size_column = False
    # With use_size, how far from their class's mean the members' measurements lie.
    _size_typicality: Typicality | None = None
    # A learned metric draws its training shapes together, so typicality is judged without it.
    # These are then the references, prepared by the plain metric.
    _unlearned: _core.PreparedShapes | None = None
    # Training shapes, with their classes and units, that are compared once typicality is needed.
    _uncompared: tuple[_core.PreparedShapes, IntArray, IntArray] | None = None

    def __init__(
        self,
        metric: Metric | ProcrustesMetricLearner,
        *,
        rule: str = "neighbors",
        n_neighbors: int = 1,
        use_size: bool = False,
        units: str | None = "auto",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.metric = metric
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.use_size = use_size
        self.units = units
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Collection, y: ArrayLike | None = None) -> Self:
        """Learn from the shapes ``X`` and their classes ``y``, by default ``X.labels``."""
        X, codes, means = self._fit_rule(X, y)
        plain = self.metric_._unlearned()
        learned = plain is not self.metric_
        if self._machine is not None and not learned:
            return self  # The machine had all the distances that typicality needs.
        shapes, units = list(X), self._find_units(X, codes)
        if learned:
            self._unlearned = self._prepare_by(plain, means or X)
        if means:
            distances = to_held_out_means(plain, shapes, means, codes, units, self.n_jobs)
            self._typicality = Typicality.fit(distances, codes, codes, units, len(means))
            return self
        most = _MOST_LANDMARK_SETS_COMPARED if plain.kind == "landmarks" else _MOST_CURVES_COMPARED
        rows, part = np.arange(len(codes)), self._unlearned or self._references
        if len(codes) > most:
            rows = np.random.default_rng(0).permutation(rows)[:most]
            part = self._prepare_by(plain, [shapes[row] for row in rows])
        self._uncompared = part, codes[rows], units[rows]
        return self

    def _fit_rule(
        self, X: Collection, y: ArrayLike | None
    ) -> tuple[Collection, IntArray, list[FloatArray]]:
        """Returns the shapes, their classes and, under the rule "mean", the class means."""
        if self.rule not in _RULES:
            raise ValueError(f"rule must be 'neighbors', 'mean' or 'kernel', not {self.rule!r}")
        if as_flag(self.use_size, "use_size") and self.rule != "kernel":
            raise ValueError(f"use_size needs rule='kernel', not {self.rule!r}")
        voters = as_integer(self.n_neighbors, "n_neighbors", 1)
        X, codes = self._fit_metric(X, y)
        shapes = self.metric_._pack(X)
        with execution(self.n_jobs) as run:
            references = self.metric_._core_metric.prepare(shapes, run)
        if self.learner_ is None:
            self.metric_._check_sample(shapes, self.n_jobs)

        self._machine = self._embedding = self._uncompared = None
        means, all_codes = [], codes
        if self.rule == "kernel":
            self._machine, voters = self._fit_machine(X, references, codes), 1
            if self._embedding is not None and self.metric_._unlearned() is self.metric_:
                # The embedding has its own references. One is kept to check new shapes' dimensions.
                references, codes = references[:1], codes[:1]
        elif self.rule == "mean":
            means = self._class_means(X, codes)
            references = self._prepare_by(self.metric_, means)
            codes, voters = np.arange(len(self.classes_)), 1
        elif voters > len(codes):
            raise ValueError(f"n_neighbors is {voters}, but there are {len(codes)} training shapes")
        self._references, self._codes, self._voters = references, codes, voters
        return X, all_codes, means

    def kneighbors(self, X: Collection) -> tuple[FloatArray, IntArray]:
        """(len(X), n_neighbors): the distances and the indices of the shapes that vote.

        The indices are into the training shapes or, with ``rule="mean"``, into ``classes_``. Shapes
        that cannot be compared come last, at an infinite distance, and have no vote.
        """
        if self._machine is not None:
            raise ValueError("with rule='kernel' no neighbours vote; use predict_proba")
        return self._neighbors(self._admit(X))

    def predict(self, X: Collection) -> NDArray[Any]:
        """The class of each shape in ``X``."""
        winners: IntArray = (
            self._vote(self._admit(X))[1]
            if self._machine is None
            else self.predict_proba(X).argmax(axis=1)
        )
        return self.classes_[winners]

    def predict_proba(self, X: Collection) -> FloatArray:
        """(len(X), len(classes_)): the kernel's probabilities, or else the shares of the votes."""
        X = self._admit(X)
        if self._machine is None:
            return self._vote(X)[0]
        parts = [self._machine.probabilities(batch) for batch in self._batches(self._machine, X)]
        return np.concatenate([np.empty((0, len(self.classes_))), *parts])

    def _batches(self, machine: KernelMachine, X: Collection) -> Iterator[Features]:
        """What the machine must know of the shapes, for some of them at a time."""
        queries = self._prepare(X)
        measurements = self._measurements(X) if machine.measurements.size and len(queries) else None
        with execution(self.n_jobs, self.progress, "classifying") as run:
            for start in range(0, len(queries), _BATCH):
                rows = slice(start, start + _BATCH)
                distances = coordinates = None
                if self._embedding is None:
                    native = self.metric_._core_metric
                    distances = native.pairwise(
                        queries[rows], self._references, run, allow_incomparable=True
                    )
                    refuse_incomparable(distances, X, range(len(queries))[rows])
                else:
                    coordinates = self._embedding._embed_prepared(queries[rows], run)
                yield Features(
                    distances, coordinates, None if measurements is None else measurements[rows]
                )

    def _predict_in_full(self, X: Collection) -> tuple[IntArray, dict[str, FloatArray], FloatArray]:
        if (machine := self._machine) is None:
            _, winners, distances, voters = self._vote(X)
            certainty = {"distance": distances[:, 0]}
            return winners, certainty, self._typicality_of_shape(X, distances[:, 0], voters[:, 0])

        none = np.empty(0)
        parts = [(np.empty((0, len(self.classes_))), none, np.empty(0, np.int64), none)]
        for batch in self._batches(machine, X):
            shares, distances = machine.probabilities(batch), machine.distances(batch)
            offsets = machine.measurement_offsets(batch, shares.argmax(axis=1))
            nearest = machine.codes[distances.argmin(axis=1)]
            parts.append((shares, distances.min(axis=1), nearest, offsets))
        shares, lengths, nearest, offsets = map(np.concatenate, zip(*parts, strict=True))
        winners, typicality = shares.argmax(axis=1), self._typicality_of_shape(X, lengths, nearest)
        if self._size_typicality is not None:
            # The lesser of two p-values, with Šidák's correction for there being two.
            typicality = 1 - (1 - np.fmin(typicality, self._size_typicality(offsets, winners))) ** 2
        return winners, {"probability": shares.max(axis=1)}, typicality

    def _typicality_of_shape(
        self, X: Collection, lengths: FloatArray, nearest: IntArray
    ) -> FloatArray:
        """From each shape's distance to its nearest reference, and that one's class."""
        if self._unlearned is not None and len(lengths):
            plain = self.metric_._unlearned()
            queries = self._prepare_by(plain, X)
            with execution(self.n_jobs) as run:
                distances, rows = _core.search.nearest_neighbors(
                    plain._core_metric, self._unlearned, queries, 1, run
                )
            lengths, nearest = distances[:, 0], self._codes[rows[:, 0]]
        self._compare_training_shapes()
        return self._typicality_at(lengths, nearest)

    def _prepare_by(self, metric: Metric, X: Collection) -> _core.PreparedShapes:
        with execution(self.n_jobs) as run:
            return metric._core_metric.prepare(metric._pack(X), run)

    def _prepare(self, X: Collection) -> _core.PreparedShapes:
        with execution(self.n_jobs) as run:
            return self.metric_._core_metric.prepare(self.metric_._pack(X), run, self._references)

    def _neighbors(self, X: Collection) -> tuple[FloatArray, IntArray]:
        queries, native = self._prepare(X), self.metric_._core_metric
        with execution(self.n_jobs, self.progress, "classifying") as run:
            return _core.search.nearest_neighbors(
                native, self._references, queries, self._voters, run
            )

    def _vote(self, X: Collection) -> tuple[FloatArray, IntArray, FloatArray, IntArray]:
        """The shares of the votes, the winning classes, and the voters' distances and classes."""
        distances, neighbors = self._neighbors(X)
        refuse_incomparable(distances, X, range(len(distances)))
        voters = self._codes[neighbors]
        return *vote(distances, voters, len(self.classes_)), distances, voters

    def _fit_machine(
        self, X: Collection, prepared: _core.PreparedShapes, codes: IntArray
    ) -> KernelMachine:
        distances = coordinates = measurements = None
        if self.use_size:
            self._takes_size_column = has_size_column(self.metric_, as_shapes(X))
            measurements = self._measurements(X)
        if len(codes) <= kernel_machine.MOST_EXACT:
            with execution(self.n_jobs, self.progress, "distances") as run:
                distances = self.metric_._core_metric.pairwise(
                    prepared, run, allow_incomparable=True
                )
        else:
            running: dict[str, Any] = {"n_jobs": self.n_jobs, "progress": self.progress}
            space = vectors_of(self.metric_, X, "embedding", for_model=True, **running)
            self._embedding, coordinates = NystromEmbedding._of(space), space.vectors
        features = Features(distances, coordinates, measurements)
        units, classes = self._find_units(X, codes), len(self.classes_)
        machine = KernelMachine.fit(features, codes, classes, units)
        of_centres = units[centres_for(features, codes)]
        self._only_ranks = not have_peers(codes, units).any()
        if self.use_size:
            offsets = to_held_out_centroids(machine.measurements, machine.codes, of_centres)
            self._size_typicality = Typicality.fit(
                offsets, machine.codes, machine.codes, of_centres, classes
            )
        if self.metric_._unlearned() is self.metric_:
            rows = np.arange(len(codes))
            nearest = [
                nearest_of_other_unit(
                    machine.distances(features.rows(part, rows)), units[part], of_centres
                )
                for part in np.array_split(rows, 1 + len(rows) // _BATCH)
            ]
            lengths, centres = map(np.concatenate, zip(*nearest, strict=True))
            self._typicality = Typicality.fit(
                lengths, machine.codes[centres], codes, units, classes
            )
        return machine

    def _measurements(self, X: Collection) -> FloatArray:
        refuse_size_conflict(shapes := as_shapes(X))
        if len({shapes.unit, self.unit_} - {None}) > 1:
            raise ValueError(
                f"the shapes are in {shapes.unit}, but the classifier learned sizes in {self.unit_}"
            )
        if self.unit_ is None and shapes.unit is not None:
            message = f"the shapes are in {shapes.unit}, and the training shapes had no known unit"
            notify(f"{message}; their sizes must be on one scale")
        if self._takes_size_column:
            shapes = at_true_size(self.metric_, shapes)
        kind = kind_of(shapes, self.metric_.kind or self.kind_ or "outlines")
        return learnable_measurements(shapes, kind)

    def _class_means(self, X: Collection, codes: IntArray) -> list[FloatArray]:
        means, shapes = [], X if isinstance(X, np.ndarray) else list(X)
        for code, label in enumerate(self.classes_.tolist()):
            rows = np.flatnonzero(codes == code)
            members = shapes[rows] if isinstance(shapes, np.ndarray) else [shapes[i] for i in rows]
            # fit has told of any mirror images, and the notice below names the class.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", HandednessWarning)
                warnings.simplefilter("ignore", NotConvergedWarning)
                mean = self.metric_.mean(members, n_jobs=self.n_jobs, progress=self.progress)
            if not mean.converged:
                warn_not_converged(f"the mean of class {label!r}", mean.iterations)
            means.append(mean.points)
        return means

    def _compare_training_shapes(self) -> None:
        """Left until it is needed, since it takes far longer than the rest of the fit."""
        if self._uncompared is None:
            return
        shapes, codes, units = self._uncompared
        with execution(self.n_jobs, self.progress, "typicality") as run:
            distances = self.metric_._unlearned()._core_metric.pairwise(
                shapes, run, allow_incomparable=True
            )
        lengths, nearest = nearest_of_other_unit(distances, units, units)
        self._typicality = Typicality.fit(lengths, codes[nearest], codes, units, len(self.classes_))
        self._uncompared = None

    def _to_fields(self) -> Fields:
        self._compare_training_shapes()
        return super()._to_fields()

    def _is_consistent(self) -> bool:
        with execution() as run:  # This raises for shapes that the metric cannot have prepared.
            version = _core.storage.FORMAT_VERSION
            _core.storage.admit_shapes(self._references, self.metric_._core_metric, version, run)
            if self._unlearned is not None:
                plain = self.metric_._unlearned()._core_metric
                _core.storage.admit_shapes(self._unlearned, plain, version, run)
        return bool(
            super()._is_consistent()
            and len(self._references) > 0
            and self._codes.dtype.kind == "i"
            and self._codes.shape == (len(self._references),)
            and 0 <= self._codes.min() <= self._codes.max() < len(self.classes_)
            and type(self._voters) is int
            and 1 <= self._voters <= len(self._codes)
            and (self._unlearned is None or len(self._unlearned) == len(self._codes))
            and (
                self._size_typicality is None
                or self._size_typicality.is_consistent(len(self.classes_))
            )
            and (self._machine is None or self._machine_fits(self._machine))
        )

    def _machine_fits(self, machine: KernelMachine) -> bool:
        embedded = 0 if self._embedding is None else self._embedding.n_components_
        return (
            machine.is_consistent(len(self.classes_))
            and (embedded > 0 or np.array_equal(machine.codes, self._codes))
            and machine.coordinates.shape[1] == embedded
        )
