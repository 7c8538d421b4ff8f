"""Bilateral symmetry: of paired structures, and of a structure with two halves."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import Metric
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes
from shapemetric.statistics.anova import RESIDUALS, anova_table
from shapemetric.statistics.landmark_tables import landmark_indices
from shapemetric.statistics.shuffles import Permutations, shuffles_from
from shapemetric.statistics.spaces import Sample, SpaceName
from shapemetric.statistics.units import Outcome
from shapemetric.statistics.variables import Column, Data, combined, gather, levels_of
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.execution import execution
from shapemetric.support.seeds import RandomState
from shapemetric.support.wording import listing

_FAR_FROM_SYMMETRIC = 0.35


@dataclass(frozen=True, eq=False)
class Symmetry:
    """What ``symmetry`` returns.

    Attributes
    ----------
    table
        As ``LinearModel.table``, with the rows "individual", "side" (directional asymmetry),
        "individual:side" (fluctuating asymmetry), "Residuals" (between replicates, if there are
        any) and "Total". The first two are tested against the third, and that against the fourth.
    asymmetry
        A DataFrame with one row per individual: the distance between its sides, as "total" and,
        once the directional asymmetry is taken away, as "fluctuating".
    symmetric, asymmetric
        ``Shapes``, one per individual: the mean of its sides, and the first side less the second,
        added to the mean shape.
    side_means
        ``Shapes``: the mean of each side. All three are arrays without a metric, and None in an
        embedding.
    space
        Where the test was made: "tangent", "embedding" or "coordinates".
    """

    table: pd.DataFrame
    asymmetry: pd.DataFrame = field(repr=False)
    symmetric: Any = field(repr=False)
    asymmetric: Any = field(repr=False)
    side_means: Any = field(repr=False)
    space: str


def symmetry(
    metric: Metric | None,
    X: Any,
    individuals: Column | None = None,
    sides: Column | None = None,
    *,
    pairs: ArrayLike | None = None,
    data: Data = None,
    space: SpaceName = "tangent",
    n_permutations: Permutations = 999,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Symmetry:
    """Split shape into its symmetric part, directional asymmetry and fluctuating asymmetry.

    Give ``sides`` for separate structures, such as two wings (matching symmetry), or ``pairs`` for
    one structure with two halves, such as a skull (object symmetry).

    Parameters
    ----------
    metric
        Any metric. If the two sides are mirror images, it needs ``reflection=True``. With
        ``sides``, it may be None if ``X`` is already superimposed.
    X
        The shapes. Several of one individual and side are replicate measurements.
    individuals
        The column that names each shape's individual, or one value per shape. With ``pairs``,
        each shape is by default an individual of its own.
    sides
        The same for its side, which takes two values.
    pairs
        Rows of two landmarks that mirror each other, as indices from 0 or as names. All other
        landmarks lie on the midline.
    data
        A table with further columns, as in ``linear_model``.
    space
        "tangent" or, for a metric that has no tangent spaces, "embedding".
    n_permutations, random_state, n_jobs, progress
        As in ``linear_model``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> leaning = [[0.3, 2], [0, -1], [-1, 0], [1, 0]]
    >>> kites = leaning + 0.05 * np.random.default_rng(0).normal(size=(20, 4, 2))
    >>> result = symmetry(ProcrustesMetric(), kites, pairs=[[2, 3]], random_state=0)
    >>> float(result.table.loc["side", "p"])
    0.001
    """
    if (sides is None) == (pairs is None):
        raise ValueError("pass either sides, for matching symmetry, or pairs, for object symmetry")
    shuffles = shuffles_from(n_permutations, random_state)
    sample = Sample.of(metric, X, n_jobs, progress)
    table = gather(sample, data)
    if individuals is not None:
        names, owners = levels_of(table, individuals, "individual")
    elif pairs is not None:
        names, owners = table.index.to_numpy(), np.arange(len(table))
    else:
        raise ValueError("pass individuals, to say which shapes are two sides of one")
    identity = _identity(table, owners)
    if sides is not None:
        side_names, side_codes = levels_of(table, sides, "side")
        _check_sides(names, owners, side_names, side_codes)
    else:
        side_names, side_codes = np.array(["original", "mirrored"]), np.repeat([0, 1], len(owners))
        sample, owners = _with_mirror_images(sample, pairs), np.tile(owners, 2)

    found = sample.space(space)
    with execution(n_jobs, progress, "shuffles") as run:
        parts = _core.statistics.analyse_symmetry(
            found.vectors, owners.tolist(), side_codes.tolist(), sides is None, shuffles, run
        )
    count = len(parts.tests) + 1
    rows = ["individual", "side", "individual:side", RESIDUALS][:count]
    total = len(owners) - 1, parts.ss.sum()
    outcomes = [Outcome.of(test, 1) for test in parts.tests]
    differences, mean = parts.asymmetric, found.vectors.mean(axis=0)
    distances = {
        "total": np.linalg.norm(differences, axis=1),
        "fluctuating": np.linalg.norm(differences - differences.mean(axis=0), axis=1),
    }

    def shapes(vectors: FloatArray, names: Any, **more: Any) -> Any:
        return None if found.name == "embedding" else found.shapes(vectors, names, **more)

    return Symmetry(
        anova_table(rows, list(parts.df[:count]), list(parts.ss[:count]), total, outcomes),
        pd.DataFrame(distances, index=pd.Index(names, name="individual")),
        shapes(parts.symmetric, names, **identity),
        shapes(mean + differences, names, **identity),
        shapes(parts.side_means, side_names),
        found.name,
    )


def _identity(table: pd.DataFrame, owners: IntArray) -> dict[str, Any]:
    """Each individual's label and metadata: the values that all its shapes share, and mean size."""
    first = combined([owners], len(owners))[0]
    metadata = {}
    for name, column in table.drop(columns="name", errors="ignore").items():
        codes = pd.factorize(column)[0]
        if np.array_equal(codes, codes[first][owners]):
            metadata[name] = column.to_numpy()[first]
        elif name in ("size", "log_size") and column.dtype.kind == "f":
            metadata[name] = np.bincount(owners, column) / np.bincount(owners)
    return {"labels": metadata.pop("label", None), "metadata": metadata}


def _check_sides(names: Any, owners: IntArray, side_names: Any, sides: IntArray) -> None:
    if len(side_names) != 2:
        raise ValueError(f"there must be two sides, not {listing(list(side_names))}")
    both = np.intersect1d(owners[sides == 0], owners[sides == 1])
    if lacking := list(np.delete(names, both)):
        raise ValueError(f"only one side was measured of {listing(lacking)}: leave them out")


def _with_mirror_images(sample: Sample, pairs: Any) -> Sample:
    """The shapes, and then each one's mirror image with its paired landmarks exchanged."""
    metric, shapes = sample.metric, sample.shapes
    if metric is None or shapes is None or metric.kind not in (None, "landmarks"):
        raise ValueError("pairs needs landmarks and their metric, such as ProcrustesMetric()")
    points = shapes.to_array()
    rows = landmark_indices(pairs, shapes, "pairs", 2)
    if not rows.size or len(np.unique(rows)) < rows.size:
        raise ValueError("pairs must name each paired landmark once")
    order = np.arange(points.shape[1])
    order[rows] = rows[:, ::-1]
    mirrored = points[:, order] * np.r_[-1, np.ones(points.shape[2] - 1)]
    if (gap := ProcrustesMetric().distance(points[0], mirrored[0])) > _FAR_FROM_SYMMETRIC:
        warnings.warn(
            f"{sample.describe(0)} is {gap:.2f} from its own mirror image. Check that pairs counts "
            "from 0, and names every landmark off the midline",
            stacklevel=3,
        )
    both = Shapes.concat([shapes, shapes.with_points(mirrored)])
    return Sample.of(metric, both, sample.n_jobs, sample.progress)
