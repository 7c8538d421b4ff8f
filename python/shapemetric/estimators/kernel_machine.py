"""Kernel ridge classification from distances, tuned and calibrated by leaving one shape out."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from sklearn.linear_model import RidgeCV

from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.execution import interruptible

#: Up to this many shapes are compared with each other. More are embedded by these references.
MOST_EXACT, REFERENCES = 1500, 128
# Without exact distances, a third of the shapes are the kernel's centres, within these limits.
_CENTRES = 256, 1024
# The first wins a tie, as when the classes have one shape each and nothing can be left out.
_PENALTIES = (1e-2, 1e-1, 1.0, 10.0, 1e-3, 1e-4)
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
class KernelMachine:
    """The probabilities of the classes are softmax(k @ weights + intercept).

    For each centre, which is a training shape, k holds exp(-gamma d² / (s s') - gamma' m²). Here d
    is the shapes' distance, s and s' are their spacings or else 1, and m is the distance between
    their standardised log measurements. Either term may be absent.
    """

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
    def fit(cls, features: Features, codes: IntArray, classes: int) -> Self:
        """``codes`` are the training shapes' classes, from 0 and below ``classes``."""
        exact = features.distances is not None
        centres = np.arange(len(codes)) if exact else _choose_centres(codes)
        unused = np.empty((len(codes), 0))
        coordinates = unused if features.coordinates is None else features.coordinates
        logs = _logarithms(unused if features.measurements is None else features.measurements)
        standard = np.array([logs.mean(axis=0).filled(0), logs.std(axis=0).filled(0)])
        standard[1] = np.maximum(standard[1], _LEAST_SPREAD)
        measurements = _standardised(logs, standard)[centres]

        shapes = _between_shapes(features, coordinates[centres])
        spacings = np.empty(0)
        terms = _terms(shapes, spacings, features, measurements, standard)
        best = _tune(terms, centres, codes, classes)
        if shapes is not None:  # Spacings help where some classes are tight and others loose.
            local = _spacings(shapes[centres])
            spaced = _terms(shapes, local, features, measurements, standard)
            gammas = best.gammas * _medians(terms, centres) / _medians(spaced, centres)
            if (trial := _fit_ridge(spaced, gammas, centres, codes, classes)).error < best.error:
                best, spacings = trial, local
        own = codes[centres], spacings, coordinates[centres], measurements, standard
        return cls(*own, best.gammas, best.weights, best.intercept)

    def probabilities(self, features: Features) -> FloatArray:
        """(shapes, classes). Each shape must be comparable with some centre."""
        shapes = _between_shapes(features, self.coordinates)
        squares = _terms(shapes, self.spacings, features, self.measurements, self.standard)
        scores = _kernel(squares, self.gammas) @ self.weights + self.intercept
        # A class none of whose members can be compared with a shape is no answer for it.
        possible = np.isfinite(squares[0]) @ _one_hot(self.codes, len(self.intercept)) > 0
        return _softmax(np.where(possible, scores, -np.inf))

    def is_consistent(self, classes: int) -> bool:
        count, measured = len(self.codes), self.measurements.shape[1]
        return bool(
            all(np.isfinite(array).all() for array in vars(self).values())
            and self.weights.shape == (count, *self.intercept.shape) == (count, classes)
            and self.coordinates.shape[:-1] == self.measurements.shape[:-1] == (count,)
            and self.spacings.shape in ((count,), (0,))
            and self.standard.shape == (2, measured)
            and self.gammas.shape == (1 + (measured > 0),)
            and min(
                self.gammas.min(), self.spacings.min(initial=1), self.standard[1].min(initial=1)
            )
            > 0
        )


def _choose_centres(codes: IntArray) -> IntArray:
    """Shapes drawn from the classes in turn, so that a rare class has its centres too."""
    order = np.lexsort((np.random.default_rng(0).random(len(codes)), codes))
    turns = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    count = max(np.clip(len(codes) // 3, *_CENTRES), np.count_nonzero(turns == 0))
    return np.sort(order[np.argsort(turns, kind="stable")[:count]])


def _logarithms(measurements: FloatArray) -> np.ma.MaskedArray[Any, Any]:
    with np.errstate(all="ignore"):
        return np.ma.masked_invalid(np.log(measurements))


def _standardised(logs: np.ma.MaskedArray[Any, Any], standard: FloatArray) -> FloatArray:
    """A measurement that is not known counts as the mean."""
    return np.asarray(((logs - standard[0]) / standard[1]).filled(0))


def _between_shapes(features: Features, centres: FloatArray) -> FloatArray | None:
    """(shapes, centres): the distances, exact or else in the embedding."""
    if features.coordinates is None:
        return features.distances
    return np.asarray(cdist(features.coordinates, centres))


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
        standardised = _standardised(_logarithms(features.measurements), standard)
        squares.append(cdist(standardised, measurements, "sqeuclidean"))
    return squares


def _kernel(squares: list[FloatArray], gammas: FloatArray) -> FloatArray:
    exponent = sum(gamma * square for gamma, square in zip(gammas, squares, strict=True))
    return np.asarray(np.exp(-np.minimum(exponent, 100)))  # Denormal numbers are slow.


def _softmax(scores: FloatArray) -> FloatArray:
    """SciPy's takes several times as long on small arrays, and calibration calls it often."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _one_hot(codes: IntArray, classes: int) -> FloatArray:
    return np.asarray(codes[:, None] == np.arange(classes), dtype=np.float64)


class _Ridge(NamedTuple):
    gammas: FloatArray
    weights: FloatArray
    intercept: FloatArray
    #: The Brier score of the probabilities that each shape gets while it is left out.
    error: float


def _medians(squares: list[FloatArray], centres: IntArray) -> FloatArray:
    """Each term's typical value between two different centres."""
    finite = [square[centres][np.isfinite(square[centres])] for square in squares]
    return np.array([np.median(one[one > _SAME]) if one.max() > _SAME else 1 for one in finite])


def _tune(squares: list[FloatArray], centres: IntArray, codes: IntArray, classes: int) -> _Ridge:
    """From the median distance, change each width in turn for as long as the error falls."""
    best = _fit_ridge(
        squares, 1 / (len(squares) * _medians(squares, centres)), centres, codes, classes
    )
    for axis in np.eye(len(squares)):
        start = best
        for factor in 4.0**axis, 4.0**-axis:
            for _ in range(_MOST_STEPS):
                trial = _fit_ridge(squares, best.gammas * factor, centres, codes, classes)
                if not trial.error < best.error:
                    break
                best = trial
            if best is not start:
                break
    return best


def _fit_ridge(
    squares: list[FloatArray], gammas: FloatArray, centres: IntArray, codes: IntArray, classes: int
) -> _Ridge:
    """Regress the classes' indicators on coordinates in which the kernel is the dot product."""
    kernel = _kernel(squares, gammas)
    values, vectors = interruptible(lambda: np.linalg.eigh(kernel[centres]))
    # A metric that is not Euclidean gives negative eigenvalues, which are left out.
    kept = values > 1e-9 * values[-1]
    basis = vectors[:, kept] / np.sqrt(values[kept])

    def score(estimator: Any, held_out: FloatArray, _: object) -> float:
        return -_calibrate(estimator.predict(held_out), codes)[1]

    ridge = RidgeCV(_PENALTIES, scoring=score, gcv_mode="eigen", store_cv_results=True)
    interruptible(lambda: ridge.fit(kernel @ basis, _one_hot(codes, classes)))
    sharpness, error = _calibrate(ridge.cv_results_[:, :, _PENALTIES.index(ridge.alpha_)], codes)
    return _Ridge(gammas, sharpness * basis @ ridge.coef_.T, sharpness * ridge.intercept_, error)


def _calibrate(held_out: FloatArray, codes: IntArray) -> tuple[float, float]:
    """Temperature scaling: the factor on the scores with the least log loss, and its Brier score.

    ``held_out`` are each shape's scores from a fit without it.
    """
    # A class cannot be found without its only shape. If half are so, the rest would mislead.
    sizes = np.bincount(codes)
    if np.sum(sizes == 1) >= np.sum(sizes > 1):
        return 1.0, 0.0
    judged = sizes[codes] > 1
    scores, truth = held_out[judged], _one_hot(codes[judged], held_out.shape[1])
    # As in Platt's scaling, n right answers in a row are no proof that the next one is right.
    doubt = 2 / (len(scores) + 2)
    targets = (1 - doubt) * truth + doubt / scores.shape[1]

    def slope(exponent: float) -> float:
        return float(np.sum((_softmax(np.exp(exponent) * scores) - targets) * scores))

    # The loss is convex in the factor. That stays positive, so the best class stays the best.
    low, high = -3, 6
    exponent = (
        low
        if slope(low) >= 0
        else high
        if slope(high) <= 0
        else brentq(slope, low, high, xtol=1e-4)
    )
    sharpness = float(np.exp(exponent))
    return sharpness, float(np.mean((_softmax(sharpness * scores) - truth) ** 2))
