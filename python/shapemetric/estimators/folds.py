"""Splitting a labelled sample for cross-validation, with replicates and copies kept together."""

from traceback import walk_stack
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.statistics.units import find_units
from shapemetric.statistics.variables import Column, gather
from shapemetric.statistics.vectors import Sample
from shapemetric.support.arrays import Collection, FloatArray, IntArray
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

#: The training rows and the held-out rows.
Split: TypeAlias = tuple[IntArray, IntArray]

# The fewest classes that can stand for a sample whose other classes have one unit each.
_SEVERAL = 3


def independent_units(
    metric: Metric, X: Collection, codes: IntArray, units: Column | None, n_jobs: int | None
) -> tuple[IntArray, str | None]:
    """A number that each shape shares with its replicates and copies, and the replicates' column.

    ``codes`` are the classes, and ``units`` is as in ``linear_model``.
    """
    found, count = None, len(codes)
    if units is not None:
        sample = Sample.of(metric._unlearned(), X, n_jobs, False)
        found = find_units(gather(sample), units, [codes], sample)
    numbers = np.arange(count) if found is None else found.codes
    prints = metric._fingerprints(X, n_jobs)
    originals = numbers[_core.landmarks.match_fingerprints(prints, prints)]
    copies = coo_array((np.ones(count), (numbers, originals)), (numbers.max() + 1,) * 2)
    joined = connected_components(copies, directed=False)[1][numbers].astype(np.int64)
    # Where classes are nothing but copies, as in made-up data, there is nothing else to hold out.
    name = None if found is None else found.name
    return joined if have_peers(codes, joined).any() else numbers, name


def count_units(codes: IntArray, units: IntArray) -> IntArray:
    """How many units each class has."""
    return np.bincount(np.unique(codes * (units.max() + 1) + units) // (units.max() + 1))


def have_peers(codes: IntArray, units: IntArray) -> NDArray[np.bool_]:
    """Which shapes' class is still known when their unit is held out.

    None counts unless they represent the sample: as most of its classes, or as most of its shapes
    in several classes.
    """
    sizes = count_units(codes, units)
    peers, repeated = sizes[codes] > 1, np.sum(sizes > 1)
    is_most = repeated > np.sum(sizes == 1) or (repeated >= _SEVERAL and peers.mean() > 0.5)
    return np.asarray(peers & is_most)


def deal_into_folds(codes: IntArray, units: IntArray, keys: FloatArray, folds: int) -> list[Split]:
    """Folds that do not depend on the shapes' order: each class deals out its units by ``keys``."""
    order = np.lexsort((keys, codes))
    firsts = order[np.sort(np.unique(units[order], return_index=True)[1])]
    fold_of_unit = np.empty(len(firsts), np.int64)
    turns = np.arange(len(firsts)) - np.searchsorted(codes[firsts], codes[firsts])
    fold_of_unit[units[firsts]] = turns % folds
    return _as_splits(fold_of_unit[units])


def split_into_folds(
    classes: NDArray[Any], codes: IntArray, units: IntArray, folds: int, seed: int
) -> list[Split]:
    """Folds with each class in proportion, and all shapes of a unit in one of them.

    ``codes`` number each shape's class, and ``units`` its unit. There are never more folds than
    the largest class has units.
    """
    sizes, is_grouped = count_units(codes, units), units.max() + 1 < len(units)
    _check_class_sizes(classes, sizes, "unit" if is_grouped else "shape")
    folds = min(folds, int(sizes.max()))
    fold_of_unit = np.full(units.max() + 1, -1)

    # scikit-learn's splitters are made for classes that have a shape for every fold.
    common = np.flatnonzero(np.bincount(codes)[codes] >= folds)
    kind = StratifiedGroupKFold if is_grouped else StratifiedKFold
    splitter = kind(folds, shuffle=True, random_state=seed)
    groups = units[common] if is_grouped else None
    for fold, (_, test) in enumerate(splitter.split(common, codes[common], groups)):
        fold_of_unit[units[common[test]]] = fold

    # The units of rarer classes are dealt out in turn, class by class, in random order.
    order = np.lexsort((np.random.default_rng(seed).random(len(codes)), codes))
    rare = [unit for unit in dict.fromkeys(units[order]) if fold_of_unit[unit] < 0]
    fold_of_unit[rare] = np.arange(len(rare)) % folds
    return _as_splits(fold_of_unit[units])


def refuse_folds_cut_in_order(codes: IntArray) -> None:
    """For a fit that got no ``y``: stop scikit-learn's tools, if the shapes are sorted by class.

    Those tools cannot see the shapes' own labels, and then cut their folds in the shapes' order.
    Only the call stack tells such a fold from a sample that the user chose.
    """
    changes_by_chance = (len(codes) - 1) * (1 - np.sum((np.bincount(codes) / len(codes)) ** 2))
    if np.count_nonzero(np.diff(codes)) >= changes_by_chance / 2:
        return
    callers = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(None))
    if any(name.startswith("sklearn.model_selection") for name in callers):
        raise ValueError(
            "the shapes are sorted by class, so scikit-learn needs y to balance its folds: "
            "pass y=shapes.labels"
        )


def _as_splits(folds: IntArray) -> list[Split]:
    held_out = (folds == fold for fold in np.unique(folds))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in held_out]


def _check_class_sizes(classes: NDArray[Any], sizes: IntArray, what: str) -> None:
    if sizes.max() < 2:
        raise ValueError(f"every class has a single {what}, so there is nothing to cross-validate")
    if lone := classes[sizes == 1].tolist():
        notify(
            f"a class with a single {what} cannot be recognised once that is held out, and counts "
            f"as wrong: {listing(lone, 20)}"
        )
