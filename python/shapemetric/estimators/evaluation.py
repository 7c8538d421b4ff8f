"""The named ways to classify shapes, and their comparison by cross-validation."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from tqdm import tqdm

from shapemetric.estimators.classifier import ShapeClassifier
from shapemetric.estimators.cva import ShapeCVA
from shapemetric.estimators.learner import ProcrustesMetricLearner
from shapemetric.metrics.base import Metric
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import Collection, IntArray, as_integer
from shapemetric.support.execution import execution
from shapemetric.support.labels import encode, encode_classes

_FOR_ANY_METRIC = ("neighbors", "mean", "cva")
_LEARNERS = {"learned": "ratio", "whitening": "whitening"}
# Learning takes time in the cube of the landmarks, so above this it runs only on request.
_MOST_LANDMARKS_BY_DEFAULT = 300


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How one method classified each shape while that shape was held out."""

    method: str
    classes: NDArray[Any]
    predicted: NDArray[Any]
    #: Counts, with a row for each true class and a column for each predicted one.
    confusion: IntArray

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean over the classes of the share that was recognised."""
        return float(np.mean(np.diag(self.confusion) / self.confusion.sum(axis=1)))


def make_classifier(
    method: str,
    metric: Metric,
    *,
    n_neighbors: int = 1,
    regularization: float = 0.1,
    n_jobs: int | None = None,
    progress: bool = False,
) -> ShapeClassifier | ShapeCVA:
    """The unfitted classifier of this name. "learned" and "whitening" replace a plain metric."""
    options: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress}
    if method == "cva":
        return ShapeCVA(metric, **options)
    if method in _FOR_ANY_METRIC:
        return ShapeClassifier(metric, rule=method, n_neighbors=n_neighbors, **options)
    if method not in _LEARNERS:
        known = ", ".join([*_FOR_ANY_METRIC, *_LEARNERS])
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
    n_jobs: int | None = None,
    progress: bool = False,
) -> list[Evaluation]:
    """Cross-validate each method on the same stratified folds, fitting nothing on a held-out shape.

    Shapes of one group, such as an individual, share a fold. Small samples get fewer folds.
    """
    sample = Shapes(shapes)
    classes, codes = encode_classes(sample, labels, len(sample))
    owners = None if groups is None else encode(sample, groups, len(sample), "group")[1]
    # Faults of the sample are reported here, once, and not by every fold.
    packed = metric.pack(sample)
    with execution(n_jobs) as run:
        metric.core.prepare(packed, run)
    metric.check_sample(packed, n_jobs)

    models = {
        method: make_classifier(
            method, metric, n_neighbors=n_neighbors, regularization=regularization, n_jobs=n_jobs
        )
        for method in methods or _default_methods(metric, sample)
    }
    splits = _splits(classes, codes, owners, folds, random_state)
    predicted = {method: np.empty_like(codes) for method in models}
    tasks = [(method, *split) for method in models for split in splits]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "mixed handedness")
        for method, train, test in tqdm(tasks, "cross-validating", disable=not progress):
            if np.ptp(codes[train]) == 0:
                predicted[method][test] = codes[train[0]]
            else:
                model = models[method].fit(sample[train], codes[train])
                predicted[method][test] = model.predict(sample[test])

    count = len(classes)
    return [
        Evaluation(
            method,
            classes,
            classes[guesses],
            np.bincount(codes * count + guesses, minlength=count**2).reshape(count, count),
        )
        for method, guesses in predicted.items()
    ]


def _default_methods(metric: Metric, sample: Shapes) -> list[str]:
    learnable = metric.kind == "landmarks" and len(sample[0]) <= _MOST_LANDMARKS_BY_DEFAULT
    return [*_FOR_ANY_METRIC, *(_LEARNERS if learnable else ())]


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
