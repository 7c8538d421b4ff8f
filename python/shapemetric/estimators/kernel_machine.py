"""Kernel ridge classification from distances, tuned and calibrated by leaving one shape out."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from sklearn.linear_model import RidgeCV

from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.execution import interruptible

#: Up to this many shapes are compared with each other. More are embedded by these references.
MOST_EXACT, REFERENCES = 1500, 128
# Without exact distances, a third of the shapes are the kernel's centres, within these limits.
_CENTRES = 256, 1024
# The first wins a tie, as when every class has one shape and nothing can be left out.
_PENALTIES = (1e-2, 1e-1, 1.0, 10.0, 1e-3, 1e-4)
# Each width is tried in steps of a factor 4, at most this many either way.
_MOST_STEPS = 3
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

    k holds exp(-sum of gamma d²) for each centre, which is a training shape. The sum has one term
    for the shapes' distance and one for that between their standardised log measurements.
    """

    #: The centres' places among the training shapes, and their classes.
    centres: IntArray
    codes: IntArray
    #: The centres' own features. An array that is not used has no columns.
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
        own = coordinates[centres], _standardised(logs, standard)[centres], standard

        squares = _squared_distances(features, *own)
        best = _tune(squares, centres, codes, classes)
        return cls(centres, codes[centres], *own, best.gammas, best.weights, best.intercept)

    def probabilities(self, features: Features) -> FloatArray:
        """(shapes, classes). Each shape must be comparable with some centre."""
        squares = _squared_distances(features, self.coordinates, self.measurements, self.standard)
        scores = _kernel(squares, self.gammas) @ self.weights + self.intercept
        # A class none of whose members can be compared with a shape is no answer for it.
        possible = np.isfinite(squares[0]) @ _one_hot(self.codes, len(self.intercept)) > 0
        probabilities: FloatArray = softmax(np.where(possible, scores, -np.inf), axis=1)
        return probabilities

    def is_consistent(self, classes: int) -> bool:
        count, measured = len(self.centres), self.measurements.shape[1]
        return bool(
            all(np.isfinite(array).all() for array in vars(self).values())
            and self.weights.shape == (count, *self.intercept.shape) == (count, classes)
            and self.coordinates.shape[:-1] == self.measurements.shape[:-1] == (count,)
            and self.standard.shape == (2, measured)
            and self.gammas.shape == (1 + (measured > 0),)
            and min(self.gammas.min(), self.standard[1].min(initial=1)) > 0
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


def _squared_distances(
    features: Features, coordinates: FloatArray, measurements: FloatArray, standard: FloatArray
) -> list[FloatArray]:
    """(shapes, centres) for each of the features that are given."""
    squares = [] if features.distances is None else [features.distances**2]
    if features.coordinates is not None:
        squares.append(cdist(features.coordinates, coordinates, "sqeuclidean"))
    if features.measurements is not None:
        standardised = _standardised(_logarithms(features.measurements), standard)
        squares.append(cdist(standardised, measurements, "sqeuclidean"))
    return squares


def _kernel(squares: list[FloatArray], gammas: FloatArray) -> FloatArray:
    exponent = sum(gamma * square for gamma, square in zip(gammas, squares, strict=True))
    return np.asarray(np.exp(-np.minimum(exponent, 100)))  # Denormal numbers are slow.


def _one_hot(codes: IntArray, classes: int) -> FloatArray:
    return np.asarray(codes[:, None] == np.arange(classes), dtype=np.float64)


class _Ridge(NamedTuple):
    gammas: FloatArray
    weights: FloatArray
    intercept: FloatArray
    #: The Brier score of the probabilities that each shape gets while it is left out.
    error: float


def _tune(squares: list[FloatArray], centres: IntArray, codes: IntArray, classes: int) -> _Ridge:
    """From the median distance, change each width in turn for as long as the error falls."""
    typical = [square[centres][np.isfinite(square[centres])] for square in squares]
    medians = [np.median(one[one > _SAME]) if one.max() > _SAME else 1.0 for one in typical]
    best = _fit_ridge(squares, 1 / (len(squares) * np.array(medians)), centres, codes, classes)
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
    judged = np.bincount(codes)[codes] > 1  # Without its only shape, a class cannot be found.
    if not judged.any():
        return 1.0, 0.0
    scores, truth = held_out[judged], _one_hot(codes[judged], held_out.shape[1])
    # As in Platt's scaling, n right answers in a row are no proof that the next one is right.
    doubt = 2 / (len(scores) + 2)
    targets = (1 - doubt) * truth + doubt / scores.shape[1]

    def loss(exponent: float) -> float:
        return -float(np.sum(targets * log_softmax(np.exp(exponent) * scores, axis=1)))

    found = minimize_scalar(loss, bounds=(-3, 6), method="bounded", options={"xatol": 0.01})
    sharpness = float(np.exp(found.x))
    return sharpness, float(np.mean((softmax(sharpness * scores, axis=1) - truth) ** 2))
