"""The named ways to classify shapes, and their comparison by cross-validation."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.neighbors import NearestNeighbors
from tqdm import tqdm

from shapemetric._core import NotSupportedError
from shapemetric.estimators import kernel_machine
from shapemetric.estimators.classifier import ShapeClassifier
from shapemetric.estimators.cva import ShapeCVA
from shapemetric.estimators.kernel_machine import Features, KernelMachine
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.estimators.voting import refuse_incomparable, vote
from shapemetric.metrics.base import Metric
from shapemetric.metrics.packing import as_shapes
from shapemetric.shapes import Shapes
from shapemetric.statistics.coordinates import principal_coordinates
from shapemetric.statistics.measurements import kind_of, measurements_of
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_integer
from shapemetric.support.execution import execution
from shapemetric.support.labels import encode, encode_classes

#: What a page calls each method and baseline.
TITLES = {
    "neighbors": "Nearest neighbour",
    "mean": "Nearest class mean",
    "cva": "Canonical variates",
    "learned": "Nearest neighbour, learned metric",
    "whitening": "Nearest neighbour, whitened metric",
    "kernel": "Kernel machine",
    "majority": "Baseline: the largest class",
    "measurements": "Baseline: measurements alone",
}
_FOR_ANY_METRIC = ("neighbors", "mean", "cva")
_LEARNERS = {"learned": "ratio", "whitening": "whitening"}
_BASELINES = ("majority", "measurements")
# Learning takes time in the cube of the landmarks, so above this it runs only on request.
_MOST_LANDMARKS_BY_DEFAULT = 300
# The distances of more shapes than this would not fit in a few hundred megabytes.
_MOST_IN_MATRIX = 6000
# The normal quantile for p = 0.05, two-sided.
_CLEAR_GAIN = 1.96

#: From the training rows and the held-out rows to the latter's classes.
_Predictor = Callable[[IntArray, IntArray], IntArray]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How one method classified each shape while that shape was held out."""

    method: str
    classes: NDArray[Any]
    predicted: NDArray[Any]
    #: Counts, with a row for each true class and a column for each predicted one.
    confusion: IntArray
    #: Of the accuracy, from sampling these shapes or their groups.
    standard_error: float
    #: Whether it is ahead of both baselines by more than sampling error.
    beats_baselines: bool

    @property
    def is_baseline(self) -> bool:
        return self.method in _BASELINES

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean over the classes of the share that was recognised."""
        return float(np.mean(np.diag(self.confusion) / self.confusion.sum(axis=1)))


def best_of(results: Sequence[Evaluation]) -> Evaluation | None:
    """The most accurate of the methods that beat both baselines, if any does."""
    winners = (result for result in results if result.beats_baselines)
    return max(winners, key=lambda result: result.accuracy, default=None)


def make_classifier(
    method: str,
    metric: Metric,
    *,
    n_neighbors: int = 1,
    regularization: float = 0.1,
    use_size: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
) -> ShapeClassifier | ShapeCVA:
    """The unfitted classifier of this name. "learned" and "whitening" replace a plain metric.

    Each method ignores the options that are for others.
    """
    options: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress}
    if method == "kernel":
        return ShapeClassifier(metric, rule=method, use_size=use_size, **options)
    if method == "cva":
        return ShapeCVA(metric, **options)
    if method in _FOR_ANY_METRIC:
        return ShapeClassifier(metric, rule=method, n_neighbors=n_neighbors, **options)
    if method not in _LEARNERS:
        known = ", ".join([*_FOR_ANY_METRIC, *_LEARNERS, "kernel"])
        raise ValueError(f"the method must be one of {known}, not {method!r}")
    if metric.kind != "landmarks":
        raise ValueError(f"method {method!r} needs landmarks and the Procrustes metric")
    learner = ProcrustesMetricLearner(
        regularization=regularization,
        method=_LEARNERS[method],
        reflection=metric.get_params().get("reflection", False),
    )
    return ShapeClassifier(learner, n_neighbors=n_neighbors, **options)


def evaluate(
    shapes: Collection,
    labels: ArrayLike | None,
    metric: Metric,
    *,
    methods: Sequence[str] | None = None,
    groups: ArrayLike | None = None,
    folds: int = 5,
    random_state: int = 0,
    n_neighbors: int = 1,
    regularization: float = 0.1,
    use_size: bool = False,
    coordinates: FloatArray | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> list[Evaluation]:
    """Cross-validate each method, and then the two baselines, on the same stratified folds.

    No fit sees the label of a held-out shape. Shapes of one group, such as an individual, share a
    fold. Small samples get fewer folds. "neighbors" and "kernel" share one set of distances. Given
    the shapes' ``coordinates`` in an embedding, they use those and compute none.
    """
    sample = as_shapes(shapes)
    classes, codes = encode_classes(sample, labels, len(sample))
    owners = None if groups is None else encode(sample, groups, len(sample), "group")[1]
    if coordinates is not None and len(coordinates) != len(sample):
        raise ValueError(f"there are {len(sample)} shapes but {len(coordinates)} coordinates")
    # Faults of the sample are reported here, once, and not by every fold.
    packed = metric.pack(sample)
    with execution(n_jobs) as run:
        metric.core.prepare(packed, run)
    metric.check_sample(packed, n_jobs)

    options: dict[str, Any] = {"n_neighbors": n_neighbors, "regularization": regularization}
    models = {
        method: make_classifier(method, metric, **options, n_jobs=n_jobs)
        for method in methods or _default_methods(metric, sample)
    }
    splits = _splits(classes, codes, owners, folds, random_state)
    voters, fewest = as_integer(n_neighbors, "n_neighbors", 1), min(len(s[0]) for s in splits)
    if "neighbors" in models and voters > fewest:
        raise ValueError(f"n_neighbors is {voters}, but there are {fewest} training shapes")
    measurements = measurements_of(sample, kind_of(sample, metric.kind)).to_numpy()
    if coordinates is None:
        shared = _shared_features(metric, sample, list(models), n_jobs=n_jobs, progress=progress)
    else:
        shared = dict.fromkeys(("neighbors", "kernel"), Features(coordinates=coordinates))

    predictors: dict[str, _Predictor] = {}
    for method, model in models.items():
        if method not in shared:
            predictors[method] = partial(_refit, model, sample, codes)
        elif method == "neighbors":
            predictors[method] = partial(_by_neighbors, shared[method], voters, sample, codes)
        else:
            features = shared[method]._replace(measurements=measurements if use_size else None)
            predictors[method] = partial(_by_kernel, features, sample, codes)
    predictors["majority"] = lambda _, test: np.full(len(test), np.bincount(codes).argmax())
    predictors["measurements"] = partial(
        _by_kernel, Features(measurements=measurements), sample, codes
    )

    predicted = {}
    for method, predictor in tqdm(predictors.items(), "cross-validating", disable=not progress):
        try:
            predicted[method] = _held_out(predictor, splits, codes)
        except NotSupportedError:
            if methods:  # else it is a default that needs means, which this metric lacks
                raise
    return _judged(predicted, classes, codes, np.arange(len(codes)) if owners is None else owners)


def _default_methods(metric: Metric, sample: Shapes) -> list[str]:
    learnable = metric.kind == "landmarks" and len(sample[0]) <= _MOST_LANDMARKS_BY_DEFAULT
    return [*_FOR_ANY_METRIC, *(_LEARNERS if learnable else ()), "kernel"]


def _shared_features(
    metric: Metric, sample: Shapes, methods: list[str], **running: Any
) -> dict[str, Features]:
    """The distances or coordinates that serve a method in every fold, for those that have such."""
    limits = {"neighbors": _MOST_IN_MATRIX, "kernel": kernel_machine.MOST_EXACT}
    shared = {}
    if exact := [method for method in methods if len(sample) <= limits.get(method, 0)]:
        distances = metric.pairwise(sample, incomparable="inf", **running)
        shared = dict.fromkeys(exact, Features(distances))
    if "kernel" in methods and "kernel" not in exact:
        count = kernel_machine.REFERENCES
        embedded = principal_coordinates(metric, sample, n_references=count, **running)
        shared["kernel"] = Features(coordinates=embedded)
    return shared


def _splits(
    classes: NDArray[Any], codes: IntArray, owners: IntArray | None, folds: int, seed: int
) -> list[tuple[IntArray, IntArray]]:
    folds = as_integer(folds, "the number of folds", 2)
    seed = as_integer(seed, "the seed", 0, 2**32 - 1)
    unit, units = ("shape", np.arange(len(codes))) if owners is None else ("group", owners)
    sizes = np.bincount(np.unique([codes, units], axis=1)[0])
    if sizes.max() < 2:
        raise ValueError(f"every class has a single {unit}, so there is nothing to cross-validate")
    if lone := classes[sizes == 1].tolist():
        more = f" and {len(lone) - 20} more" if len(lone) > 20 else ""
        warnings.warn(
            f"a class with a single {unit} cannot be recognised once that is held out, and counts "
            f"as wrong: {', '.join(map(repr, lone[:20]))}{more}",
            stacklevel=3,
        )
    kind = StratifiedKFold if owners is None else StratifiedGroupKFold
    splitter = kind(min(folds, int(sizes.max())), shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return [(train, test) for train, test in splitter.split(codes, codes, owners) if len(test)]


def _held_out(
    predictor: _Predictor, splits: list[tuple[IntArray, IntArray]], codes: IntArray
) -> IntArray:
    guesses = np.empty_like(codes)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "mixed handedness")
        for train, test in splits:
            guesses[test] = predictor(train, test) if np.ptp(codes[train]) else codes[train[0]]
    return guesses


def _refit(
    model: ShapeClassifier | ShapeCVA,
    sample: Shapes,
    codes: IntArray,
    train: IntArray,
    test: IntArray,
) -> IntArray:
    return model.fit(sample[train], codes[train]).predict(sample[test])


def _by_neighbors(
    features: Features,
    voters: int,
    sample: Shapes,
    codes: IntArray,
    train: IntArray,
    test: IntArray,
) -> IntArray:
    queries = features.rows(test, train)
    if queries.distances is None:
        search = NearestNeighbors().fit(features.rows(train, train).coordinates)
        distances, nearest = search.kneighbors(queries.coordinates, voters)
    else:
        nearest = np.argsort(queries.distances, axis=1, kind="stable")[:, :voters]
        distances = np.take_along_axis(queries.distances, nearest, axis=1)
    refuse_incomparable(distances, sample, test)
    return vote(distances, codes[train][nearest], codes.max() + 1)[1]


def _by_kernel(
    features: Features, sample: Shapes, codes: IntArray, train: IntArray, test: IntArray
) -> IntArray:
    queries = features.rows(test, train)
    if queries.distances is not None:
        refuse_incomparable(queries.distances, sample, test)
    machine = KernelMachine.fit(features.rows(train, train), codes[train], codes.max() + 1)
    winners: IntArray = machine.probabilities(queries).argmax(axis=1)
    return winners


def _judged(
    predicted: dict[str, IntArray], classes: NDArray[Any], codes: IntArray, units: IntArray
) -> list[Evaluation]:
    """``units`` are what was sampled independently: the shapes' groups, or the shapes."""
    count = len(classes)
    hits = {method: np.bincount(units, one == codes) for method, one in predicted.items()}
    return [
        Evaluation(
            method,
            classes,
            classes[guesses],
            np.bincount(codes * count + guesses, minlength=count**2).reshape(count, count),
            _standard_error(hits[method], np.bincount(units)),
            all(_is_clear(hits[method] - hits[baseline]) for baseline in _BASELINES),
        )
        for method, guesses in predicted.items()
    ]


def _standard_error(hits: NDArray[Any], sizes: NDArray[Any]) -> float:
    """That of a ratio between the units, but at least Agresti and Coull's, which is never zero."""
    total, units = sizes.sum(), len(sizes)
    between = np.sum((hits - sizes * hits.sum() / total) ** 2) / total**2 * units / (units - 1)
    share = (hits.sum() + 2) / (total + 4)
    return float(np.sqrt(max(between, share * (1 - share) / (total + 4))))


def _is_clear(gains: NDArray[Any]) -> bool:
    """McNemar's test, for each unit's gain in right answers: by chance, any sign could flip."""
    return bool(gains.sum() > _CLEAR_GAIN * np.sqrt(np.sum(gains**2)))
