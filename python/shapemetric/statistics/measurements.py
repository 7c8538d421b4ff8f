"""A table with one row per shape: where it came from, its measurements and its cluster."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from shapemetric.metrics.base import Metric
from shapemetric.metrics.curve_set import CurveSetMetric
from shapemetric.metrics.elastic import ElasticMetric
from shapemetric.metrics.packing import as_shapes
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes
from shapemetric.statistics.clusters import find_clusters, unusualness
from shapemetric.statistics.coordinates import principal_coordinates
from shapemetric.statistics.geometry import MEASURERS
from shapemetric.support.arrays import Collection, as_flag, as_integer, describe
from shapemetric.support.seeds import RandomState, as_seed
from shapemetric.support.wording import listing

__all__ = ["measure"]


def measure(
    shapes: Collection,
    metric: Metric | None = None,
    *,
    scores: int = 0,
    clusters: int = 0,
    unusual: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """One row per shape: its source, label and metadata, and its measurements.

    Outlines get area, perimeter, major_axis and minor_axis in the shapes' own unit, and the ratios
    circularity, solidity, convexity and elongation. Open curves get length, span and straightness,
    landmarks centroid_size, and curve sets mean_length. A measurement that a shape does not have,
    such as the solidity of a line, is NaN, with a warning.

    Parameters
    ----------
    shapes
        Plain coordinates are of the metric's kind or, without a metric, outlines.
    metric
        Compares the shapes for ``scores``, ``clusters`` and ``unusual``. By default Procrustes for
        landmarks, and elastic for anything else.
    scores
        How many principal coordinates of shape to add, as score_1, score_2, ...
    clusters
        How many k-means clusters of shape to make. The column cluster counts from 1, the largest.
    unusual
        Add the column unusual: the distance to the ten most similar shapes, where 1 is typical.
    random_state
        Chooses the reference shapes of the embedding, and the starts of k-means.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Returns
    -------
    DataFrame
        Indexed by the shapes' names. A metadata column that is named like one of these results,
        such as the pixel count "area" of a mask, is kept as "input_area".

    Examples
    --------
    >>> boxes = [[[0, 0], [width, 0], [width, 1], [0, 1]] for width in (1, 4, 5)]
    >>> table = measure(boxes, clusters=2)
    >>> table[["area", "perimeter", "elongation", "cluster"]].round(2).to_numpy().tolist()
    [[1.0, 4.0, 1.0, 2.0], [4.0, 10.0, 4.0, 1.0], [5.0, 12.0, 5.0, 1.0]]
    """
    if not isinstance(metric, Metric | None):
        raise ValueError(f"metric must be a metric such as ProcrustesMetric(), not {metric!r}")
    scores, clusters = as_integer(scores, "scores", 0), as_integer(clusters, "clusters", 0)
    unusual, seed = as_flag(unusual, "unusual"), as_seed(random_state)
    sample = as_shapes(shapes)
    kind = kind_of(sample, None if metric is None else metric.kind)
    results: dict[str, Any] = {str(k): v for k, v in measurements_of(sample, kind).items()}
    if scores or clusters or unusual:
        metric = _usual_metric(kind) if metric is None else metric
        coordinates = principal_coordinates(
            metric,
            sample,
            n_references=max(64, 2 * scores),
            random_state=seed,
            n_jobs=n_jobs,
            progress=progress,
        )
        if scores > coordinates.shape[1]:
            raise ValueError(f"these shapes have {coordinates.shape[1]} scores, not {scores}")
        results |= {f"score_{i + 1}": coordinates[:, i] for i in range(scores)}
        if clusters:
            results["cluster"] = find_clusters(coordinates, clusters, seed)
        if unusual:
            results["unusual"] = unusualness(metric, sample, coordinates, seed, n_jobs)
    if sample.unit is not None:
        results["unit"] = [sample.unit] * len(sample)

    given, columns = sample.columns, {}
    for key in dict.fromkeys([*sample.sources, *given]):
        free = key
        while free in results or (free != key and free in given):
            free = f"input_{free}"
        columns[free] = given[key] if given[key].ndim == 1 else given[key].tolist()
    if "name" not in sample.metadata:
        del columns["name"]
    return pd.DataFrame(columns | results).set_axis(pd.Index(sample.names, name="name"))


def kind_of(shapes: Shapes, preferred: str | None) -> str:
    """What to measure the shapes as. ``preferred``, a metric's kind, overrides their own."""
    if len(shapes) and shapes[0].ndim == 3:
        return "curve_sets"
    return preferred or shapes.kind or "outlines"


def measurements_of(shapes: Shapes, kind: str) -> pd.DataFrame:
    """The measurements alone, with the rows numbered from 0."""
    if not len(shapes):
        raise ValueError("there are no shapes to measure")
    for index, shape in enumerate(shapes):
        if not shape.size or shape.shape[-1] != shapes[0].shape[-1]:
            found = f"is {shape.shape}, but the first is {shapes[0].shape}"
            problem = found if shape.size else "has no points"
            raise ValueError(f"{describe(index, shapes.names[index])} {problem}")
    with np.errstate(all="ignore"):
        table = pd.DataFrame(map(MEASURERS[kind], shapes), dtype=float)
    undefined = ~np.isfinite(table)
    if (rows := np.flatnonzero(undefined.any(axis=1))).size:
        lacking = ", ".join(key for key in table.columns if undefined[key].any())
        warnings.warn(
            f"{listing([shapes.names[row] for row in rows])} could not be measured in full "
            f"({lacking}): such shapes are flat, cross themselves or lack points",
            stacklevel=3,
        )
    return table.mask(undefined)


def _usual_metric(kind: str) -> Metric:
    if kind == "landmarks":
        return ProcrustesMetric()
    elastic = ElasticMetric(closed=kind == "outlines")
    return CurveSetMetric(elastic) if kind == "curve_sets" else elastic
