"""Kernel ridge classification from distances, tuned and calibrated by leaving one unit out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances

from shapemetric.estimators.ridge import PENALTIES, Ridge, fit_ridge, one_hot
from shapemetric.estimators.stored import Stored
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.execution import interruptible

#: Up to this many shapes are compared with each other. More are compared in an embedding.
MOST_EXACT = 1500
# Without exact distances, a third of the shapes are the kernel's centres, within these limits.
_CENTRES = 256, 1024
# A machine with more centres is tuned with the fewest, or this many a class, on this many shapes.
_TUNING_CENTRES_PER_CLASS, _TUNING_SHAPES = 16, 1500
# Each width is tried in steps of a factor 4, at most this many either way.
_MOST_STEPS = 3
# A shape's spacing is its mean distance to this many centres.
_NEAREST = 10
# Squared distances below this are rounding, and so is a spread of measurements below 0.1%.
_SAME, _LEAST_SPREAD = 1e-12, 1e-3


class Features(NamedTuple):
    """What a machine is told of some shapes: any of these, each with one row per shape."""

    #: To each training shape. Infinite for a pair that cannot be compared.
    distances: FloatArray | None = None
    coordinates: FloatArray | None = None
    #: Positive, or NaN where not known.
    measurements: FloatArray | None = None

    def rows(self, rows: IntArray, train: IntArray) -> "Features":
        """Of a whole sample's features, those of ``rows`` for a machine trained on ``train``."""
        distances = None if self.distances is None else self.distances[np.ix_(rows, train)]
        return Features(distances, *(None if part is None else part[rows] for part in self[1:]))


@dataclass(frozen=True, eq=False)
class KernelMachine(Stored):
    """The probabilities of the classes are softmax(k @ weights + intercept).

    For each centre, which is a training shape, k holds exp(-gamma d² / (s s') - gamma' m²). Here d
    is the shapes' distance, s and s' are their spacings or else 1, and m is the distance between
    their standardised log measurements. Either term may be absent.
    """

    _saved_as = "KernelMachine"

    #: The centres' classes and features. An array that is not used is empty.
    codes: IntArray
    spacings: FloatArray
    coordinates: FloatArray
    measurements: FloatArray
    #: (2, measurements): the mean and the spread of the logarithms.
    standard: FloatArray
    gammas: FloatArray
    weights: FloatArray
    intercept: FloatArray

    @classmethod
    def fit(
        cls,
        features: Features,
        codes: IntArray,
        classes: int,
        units: IntArray | None = None,
        *,
        winners_only: bool = False,
    ) -> Self:
        """``codes`` are the shapes' classes, below ``classes``. By default each is a unit.

        With ``winners_only``, a large fit saves the time of calibrating its probabilities.
        """
        units = np.arange(len(codes)) if units is None else units
        centres = centres_for(features, codes)
        training = _Training(features, codes, classes, units, centres)
        few = max(_CENTRES[0], _TUNING_CENTRES_PER_CLASS * classes)
        if features.distances is not None or len(centres) <= few:
            choice, ridge = _tune(training)
        else:
            choice, trial = _tune(training.part(few))
            ridge = training.fit(choice, [trial.penalty], calibrate=not winners_only)
        spacings = training.spacings if choice.spaced else np.empty(0)
        own = codes[centres], spacings, training.coordinates, *training.measurements
        return cls(*own, training.gammas(choice), ridge.weights, ridge.intercept)

    def probabilities(self, features: Features) -> FloatArray:
        """(shapes, classes). Each shape must be comparable with some centre."""
        shapes = _between_shapes(features, self.coordinates)
        squares = _terms(shapes, self.spacings, features, self.measurements, self.standard)
        scores = _kernel(squares, self.gammas) @ self.weights + self.intercept
        # A class none of whose members can be compared with a shape is no answer for it.
        possible = np.isfinite(squares[0]) @ one_hot(self.codes, len(self.intercept)) > 0
        return np.asarray(softmax(np.where(possible, scores, -np.inf), axis=1))

    def distances(self, features: Features) -> FloatArray:
        """(shapes, centres): the distances between the shapes alone."""
        return np.asarray(_between_shapes(features, self.coordinates))

    def measurement_offsets(self, features: Features, codes: IntArray) -> FloatArray:
        """How far each shape's standardised measurements lie from the mean of its class."""
        if features.measurements is None:
            return np.zeros(len(codes))
        members = one_hot(self.codes, len(self.intercept))
        means = members.T @ self.measurements / members.sum(axis=0)[:, None]
        own = _standardise(_logarithms(features.measurements), self.standard)
        return np.asarray(np.linalg.norm(own - means[codes], axis=1))

    def is_consistent(self, classes: int) -> bool:
        count, measured = len(self.codes), self.measurements.shape[1]
        return bool(
            all(np.isfinite(array).all() for array in vars(self).values())
            and self.weights.shape == (count, *self.intercept.shape) == (count, classes)
            and self.coordinates.shape[:-1] == self.measurements.shape[:-1] == (count,)
            and self.spacings.shape in ((count,), (0,))
            and self.standard.shape == (2, measured)
            and self.gammas.shape == (1 + (measured > 0),)
            and all((part > 0).all() for part in (self.gammas, self.spacings, self.standard[1]))
        )


def centres_for(features: Features, codes: IntArray) -> IntArray:
    """The training shapes that a machine takes as its centres."""
    if features.distances is not None:
        return np.arange(len(codes))
    return _draw_by_class(codes, int(np.clip(len(codes) // 3, *_CENTRES)))


def _draw_by_class(codes: IntArray, count: int) -> IntArray:
    """Shapes drawn from the classes in turn, so that a rare class has its centres too."""
    order = np.lexsort((np.random.default_rng(0).random(len(codes)), codes))
    turns = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    count = max(count, int(np.count_nonzero(turns == 0)))
    return np.sort(order[np.argsort(turns, kind="stable")[:count]])


def _logarithms(measurements: FloatArray) -> np.ma.MaskedArray[Any, Any]:
    with np.errstate(all="ignore"):
        return np.ma.masked_invalid(np.log(measurements))


def _standardise(logs: np.ma.MaskedArray[Any, Any], standard: FloatArray) -> FloatArray:
    """A measurement that is not known counts as the mean."""
    return np.asarray(((logs - standard[0]) / standard[1]).filled(0))


def _between_shapes(features: Features, centres: FloatArray) -> FloatArray | None:
    """(shapes, centres): the distances, exact or else in the embedding."""
    if features.coordinates is None:
        return features.distances
    return np.asarray(euclidean_distances(features.coordinates, centres))


def _spacings(distances: FloatArray) -> FloatArray:
    """How far apart shapes lie around each one."""
    others = np.where(distances**2 > _SAME, distances, np.inf)  # not itself, nor its copies
    count = min(_NEAREST, others.shape[1])
    nearest = np.ma.masked_invalid(np.partition(others, count - 1, axis=1)[:, :count])
    return np.asarray(nearest.mean(axis=1).filled(1))


def _terms(
    shapes: FloatArray | None,
    spacings: FloatArray,
    features: Features,
    measurements: FloatArray,
    standard: FloatArray,
) -> list[FloatArray]:
    """The squared distances in the kernel's exponent, each (shapes, centres)."""
    squares = []
    if shapes is not None:
        squares.append(shapes**2 / (np.outer(_spacings(shapes), spacings) if spacings.size else 1))
    if features.measurements is not None:
        standardised = _standardise(_logarithms(features.measurements), standard)
        squares.append(cdist(standardised, measurements, "sqeuclidean"))
    return squares


def _kernel(squares: list[FloatArray], gammas: FloatArray) -> FloatArray:
    exponent = -gammas[0] * squares[0]
    for gamma, square in zip(gammas[1:], squares[1:], strict=True):
        exponent -= gamma * square
    np.maximum(exponent, -100, out=exponent)  # Denormal numbers are slow.
    return np.asarray(np.exp(exponent, out=exponent))


def _medians(squares: list[FloatArray], centres: IntArray) -> FloatArray:
    """Each term's typical value between two different centres."""
    finite = [among[np.isfinite(among)] for among in (square[centres] for square in squares)]
    return np.array([np.median(one[one > _SAME]) if one.max() > _SAME else 1 for one in finite])


class _Choice(NamedTuple):
    """What tuning chooses for the kernel. It carries over to other centres."""

    #: Each gamma, times its term's median.
    steepness: FloatArray
    spaced: bool


class _Training:
    """Labelled shapes and their centres, with the terms of the kernel between them."""

    def __init__(
        self, features: Features, codes: IntArray, classes: int, units: IntArray, centres: IntArray
    ) -> None:
        self.features, self.codes, self.classes = features, codes, classes
        self.units, self.centres = units, centres
        unused = np.empty((len(codes), 0))
        logs = _logarithms(unused if features.measurements is None else features.measurements)
        standard = np.array([logs.mean(axis=0).filled(0), logs.std(axis=0).filled(0)])
        standard[1] = np.maximum(standard[1], _LEAST_SPREAD)
        self.measurements = _standardise(logs, standard)[centres], standard
        coordinates = unused if features.coordinates is None else features.coordinates
        self.coordinates = coordinates[centres]
        self.distances = _between_shapes(features, self.coordinates)
        self._terms: dict[bool, tuple[list[FloatArray], FloatArray]] = {}

    def part(self, n_centres: int) -> "_Training":
        """Fewer centres, and a random part of the other shapes."""
        centres = _draw_by_class(self.codes, n_centres)
        others = np.random.default_rng(0).permutation(len(self.codes))[:_TUNING_SHAPES]
        rows = np.union1d(centres, others)
        labelled = self.features.rows(rows, rows), self.codes[rows], self.classes, self.units[rows]
        return _Training(*labelled, np.searchsorted(rows, centres))

    @cached_property
    def spacings(self) -> FloatArray:
        return _spacings(np.asarray(self.distances)[self.centres])

    def terms(self, spaced: bool) -> tuple[list[FloatArray], FloatArray]:
        """The squared distances, and their medians."""
        if spaced not in self._terms:
            spacings = self.spacings if spaced else np.empty(0)
            squares = _terms(self.distances, spacings, self.features, *self.measurements)
            self._terms[spaced] = squares, _medians(squares, self.centres)
        return self._terms[spaced]

    def gammas(self, choice: _Choice) -> FloatArray:
        return choice.steepness / self.terms(choice.spaced)[1]

    def fit(
        self, choice: _Choice, penalties: Sequence[float] = PENALTIES, *, calibrate: bool = True
    ) -> Ridge:
        kernel = _kernel(self.terms(choice.spaced)[0], self.gammas(choice))
        # Exact distances need not be Euclidean, and spacings make any others not so.
        is_definite = self.features.distances is None and not choice.spaced
        labels = self.codes, self.classes, self.units if calibrate else None
        return interruptible(
            lambda: fit_ridge(kernel, self.centres, is_definite, *labels, penalties)
        )


def _tune(training: _Training) -> tuple[_Choice, Ridge]:
    """From the median distance, change each width in turn for as long as the error falls."""
    count = len(training.terms(False)[0])
    choice = _Choice(np.full(count, 1 / count), False)
    best = training.fit(choice)
    for axis in np.eye(count):
        start = best
        for factor in 4.0**axis, 4.0**-axis:
            for _ in range(_MOST_STEPS):
                other = choice._replace(steepness=choice.steepness * factor)
                if not (trial := training.fit(other)).error < best.error:
                    break
                choice, best = other, trial
            if best is not start:
                break
    # Spacings help where some classes are tight and others loose.
    if training.distances is not None:
        other = choice._replace(spaced=True)
        if (trial := training.fit(other)).error < best.error:
            return other, trial
    return choice, best
