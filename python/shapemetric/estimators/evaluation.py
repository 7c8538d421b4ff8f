"""``evaluate``: the ways to classify shapes, compared by cross-validation."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics.pairwise import euclidean_distances
from tqdm import tqdm

from shapemetric._core import NotSupportedError
from shapemetric.estimators import kernel_machine
from shapemetric.estimators.classifier import ShapeClassifier
from shapemetric.estimators.cva import ShapeCVA
from shapemetric.estimators.folds import Split, independent_units, split_into_folds
from shapemetric.estimators.kernel_machine import Features, KernelMachine
from shapemetric.estimators.methods import default_methods, make_classifier
from shapemetric.estimators.true_sizes import at_true_size, has_size_column
from shapemetric.estimators.verdicts import tabulate
from shapemetric.estimators.voting import refuse_incomparable, vote
from shapemetric.landmarks.missing import note_told_by_label
from shapemetric.metrics.base import Metric, check_metric
from shapemetric.metrics.packing import as_shapes
from shapemetric.shapes import Shapes, as_block
from shapemetric.shapes.columns import find_column
from shapemetric.shapes.labels import as_labels, encode, encode_classes, labels_of
from shapemetric.shapes.unit_mixes import refuse_size_conflict
from shapemetric.statistics.geometry import learnable_measurements
from shapemetric.statistics.measurements import kind_of
from shapemetric.statistics.vectors import Sample, vectors_of
from shapemetric.support.arrays import Collection, IntArray, as_flag, as_integer
from shapemetric.support.execution import execution
from shapemetric.support.notices import HandednessWarning, notify
from shapemetric.support.wording import listing

__all__ = ["evaluate"]

# The distances of more shapes than this would not fit in a few hundred megabytes.
_MOST_IN_MATRIX = 6000
# The neighbours of this many held-out shapes are found at a time.
_BATCH = 512

#: From the training rows and the held-out rows to the latter's classes.
_Predictor = Callable[[IntArray, IntArray], IntArray]


def evaluate(
    metric: Metric,
    X: Collection | Sample,
    y: str | ArrayLike | None = None,
    *,
    units: str | ArrayLike | None = "auto",
    methods: str | Sequence[str] | None = None,
    folds: int = 5,
    n_neighbors: int = 1,
    regularization: float = 0.1,
    use_size: bool = False,
    space: Literal["exact", "embedding"] = "exact",
    max_shapes: int | None = None,
    drop_unlabelled: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Cross-validate each way to classify shapes, and two baselines, on the same folds.

    No fit sees the label of a shape that it is tested on. The baselines are "majority", which
    always answers the largest class, and "measurements", which knows only those of ``measure``.

    Parameters
    ----------
    metric, X
        Any metric, and the shapes.
    y
        Each shape's class: values, or the name of a column. By default ``X.labels``.
    units
        Each shape's individual, well or image: values, or the name of a column. The shapes of one
        unit share a fold, and count as one in the standard error and the verdict. "auto" finds the
        column as ``linear_model`` does. Copies of one shape are always one unit.
    methods
        Any of "neighbors", "mean", "cva", "learned", "whitening" and "kernel". By default, all
        that apply to the metric.
    folds
        How many. A small sample gets fewer.
    n_neighbors, regularization, use_size
        As in ``ShapeClassifier`` and ``ProcrustesMetricLearner``.
    space
        With "embedding", "neighbors" and "kernel" take their distances from an embedding of the
        shapes, which takes linear time. "kernel" always does above 1,500 shapes.
    max_shapes
        Use a random part of the shapes, if there are more than this.
    drop_unlabelled
        List and leave out the shapes that have no class, which are otherwise an error.
    random_state
        An integer, which chooses the folds and the part.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Returns
    -------
    DataFrame
        A row per method and true class, with the baselines last. The columns are ``method``, its
        ``accuracy``, ``balanced_accuracy``, ``standard_error`` and ``verdict``; then ``class``,
        and for each class a count ``as ...`` of the shapes that were taken for it.
        ``attrs["units"]`` names the column that was used, and ``attrs["n_units"]`` counts them.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> from shapemetric.datasets import make_phantom
    >>> table = evaluate(ProcrustesMetric(), make_phantom(25, random_state=0), methods="cva")
    >>> table.drop_duplicates("method")["method"].tolist()
    ['cva', 'majority', 'measurements']
    """
    if space not in ("exact", "embedding"):
        raise ValueError(f"space must be 'exact' or 'embedding', not {space!r}")
    folds = as_integer(folds, "the number of folds", 2)
    seed = as_integer(random_state, "the seed", 0, 2**32 - 1)
    voters = as_integer(n_neighbors, "n_neighbors", 1)
    sample = Sample.of(check_metric(metric), X, n_jobs, progress)
    everyone = as_shapes(sample.shapes or [])
    labels = _values_of(everyone, y, "label")
    rows = _choose_rows(everyone, labels, drop_unlabelled, max_shapes, seed)
    shapes = everyone[rows]
    classes, codes = encode_classes(shapes, _at(labels, rows), len(rows))
    if not isinstance(units, str | None):
        values: Any = _at(_values_of(everyone, units, "unit"), rows)
        units = encode(shapes, values, len(rows), "unit")[1]
    block = as_block(shapes)
    _check_shapes(metric, block, n_jobs)
    unit_of, column = independent_units(metric, block, codes, units, n_jobs)

    asked = [methods] if isinstance(methods, str) else list(methods or ())
    options: dict[str, Any] = {"n_neighbors": voters, "regularization": regularization}
    models = {
        method: make_classifier(method, metric, **options, n_jobs=n_jobs)
        for method in asked or default_methods(metric, shapes)
    }
    if as_flag(use_size, "use_size") and "kernel" not in models:
        raise ValueError("use_size needs the method 'kernel'")
    if use_size:
        refuse_size_conflict(shapes)
    splits = split_into_folds(classes, codes, unit_of, folds, seed)
    fewest = min(len(train) for train, _ in splits)
    if "neighbors" in models and voters > fewest:
        raise ValueError(f"n_neighbors is {voters}, but there are {fewest} training shapes")

    sized = at_true_size(metric, shapes) if has_size_column(metric, shapes) else shapes
    measurements = learnable_measurements(sized, kind_of(shapes, metric.kind))
    shared = _shared_features(metric, sample, shapes, rows, list(models), space)
    predictors: dict[str, _Predictor] = {}
    for method, model in models.items():
        if method not in shared:
            predictors[method] = partial(_by_refitting, model, block, codes)
        elif method == "neighbors":
            predictors[method] = partial(_by_neighbors, shared[method], voters, shapes, codes)
        else:
            features = shared[method]._replace(measurements=measurements if use_size else None)
            predictors[method] = partial(_by_kernel, features, shapes, codes, unit_of)
    predictors["majority"] = lambda _, test: np.full(len(test), np.bincount(codes).argmax())
    predictors["measurements"] = partial(
        _by_kernel, Features(measurements=measurements), shapes, codes, unit_of
    )

    predictions = {}
    for method, predictor in tqdm(predictors.items(), "cross-validating", disable=not progress):
        try:
            predictions[method] = _predict_held_out(predictor, splits, codes)
        except NotSupportedError:
            if asked:  # Otherwise it is a default method that needs means, and the metric has none.
                raise
    table = tabulate(predictions, classes, codes, unit_of)
    table.attrs = {"units": column, "n_units": int(unit_of.max()) + 1}
    return table


def _values_of(shapes: Shapes, given: str | ArrayLike | None, what: str) -> NDArray[Any] | None:
    """A value per shape, from a column's name or from values. By default, the labels."""
    if isinstance(given, str):
        given = shapes.columns[find_column(given, shapes.columns)]
    values = labels_of(shapes, given, f"the {what}s")
    return None if values is None else as_labels(values, len(shapes), what)


def _at(values: NDArray[Any] | None, rows: IntArray) -> list[Any] | None:
    return None if values is None else list(values[rows])


def _choose_rows(
    shapes: Shapes, labels: NDArray[Any] | None, drop_unlabelled: bool, most: int | None, seed: int
) -> IntArray:
    rows = np.arange(len(shapes))
    if as_flag(drop_unlabelled, "drop_unlabelled") and labels is not None:
        unlabelled = pd.isna(labels)
        if unlabelled.any():
            notify(f"left out the shapes that have no label: {listing(shapes[unlabelled].names)}")
        rows = rows[~unlabelled]
    rows = rows[~note_told_by_label(shapes)[rows]]
    if most is not None and len(rows) > as_integer(most, "max_shapes", 2):
        rows = np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
    return rows


def _check_shapes(metric: Metric, shapes: Collection, n_jobs: int | None) -> None:
    """Report the sample's faults once, and by their place in it, before it is split."""
    packed = metric._pack(shapes)
    with execution(n_jobs) as run:
        metric._core_metric.prepare(packed, run)
    metric._check_sample(packed, n_jobs)
    metric._refuse_training_shapes(shapes, n_jobs)


def _shared_features(
    metric: Metric, sample: Sample, shapes: Shapes, rows: IntArray, methods: list[str], space: str
) -> dict[str, Features]:
    """The distances or coordinates that serve a method in every fold, for those that have such.

    ``shapes`` are the ``rows`` of ``sample``.
    """
    if space == "embedding":
        coordinates = sample.space("embedding").vectors[rows]
        return dict.fromkeys(("neighbors", "kernel"), Features(coordinates=coordinates))
    running: dict[str, Any] = {"n_jobs": sample.n_jobs, "progress": sample.progress}
    limits = {"neighbors": _MOST_IN_MATRIX, "kernel": kernel_machine.MOST_EXACT}
    shared: dict[str, Features] = {}
    if exact := [method for method in methods if len(shapes) <= limits.get(method, 0)]:
        distances = metric.pairwise(shapes, incomparable="inf", **running)
        shared = dict.fromkeys(exact, Features(distances))
    if "kernel" in methods and "kernel" not in exact:
        embedded = vectors_of(metric, shapes, "embedding", for_model=True, **running)
        shared["kernel"] = Features(coordinates=embedded.vectors)
    return shared


def _predict_held_out(predictor: _Predictor, splits: list[Split], codes: IntArray) -> IntArray:
    guesses = np.empty_like(codes)
    # _check_shapes has already told of any mirror images.
    with warnings.catch_warnings(action="ignore", category=HandednessWarning):
        for train, test in splits:
            one_class = np.ptp(codes[train]) == 0
            guesses[test] = codes[train[0]] if one_class else predictor(train, test)
    return guesses


def _by_refitting(
    model: ShapeClassifier | ShapeCVA,
    shapes: Any,
    codes: IntArray,
    train: IntArray,
    test: IntArray,
) -> IntArray:
    model._fit_rule(shapes[train], codes[train])
    model.origin_ = replace(model.origin_, hand=None)  # The whole sample was checked.
    return model.predict(shapes[test])


def _by_neighbors(
    features: Features,
    voters: int,
    shapes: Shapes,
    codes: IntArray,
    train: IntArray,
    test: IntArray,
) -> IntArray:
    winners = []
    for batch in np.array_split(test, 1 + len(test) // _BATCH):
        distances = features.rows(batch, train).distances
        if distances is None:
            vectors = np.asarray(features.coordinates)
            distances = euclidean_distances(vectors[batch], vectors[train])
        refuse_incomparable(distances, shapes, batch)
        if voters == 1:
            nearest = distances.argmin(axis=1, keepdims=True)
        else:
            nearest = np.argsort(distances, axis=1, kind="stable")[:, :voters]
        distances = np.take_along_axis(distances, nearest, axis=1)
        winners.append(vote(distances, codes[train][nearest], codes.max() + 1)[1])
    return np.concatenate(winners)


def _by_kernel(
    features: Features,
    shapes: Shapes,
    codes: IntArray,
    units: IntArray,
    train: IntArray,
    test: IntArray,
) -> IntArray:
    queries = features.rows(test, train)
    if queries.distances is not None:
        refuse_incomparable(queries.distances, shapes, test)
    machine = KernelMachine.fit(
        features.rows(train, train), codes[train], codes.max() + 1, units[train], winners_only=True
    )
    winners: IntArray = machine.probabilities(queries).argmax(axis=1)
    return winners
