"""A sample's scores, with shapes drawn where they lie."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from shapemetric.metrics.curve_set import CurveSetMetric
from shapemetric.plot.geometry import (
    box,
    drawable,
    flatten,
    turned_onto,
    view_of,
    visible_magnification,
)
from shapemetric.plot.layout import chart, fitted, flat_axes, frame, moved, padded
from shapemetric.plot.pen import Pen, kind_of
from shapemetric.plot.style import GREY, Classes, column
from shapemetric.support.arrays import Collection, FloatArray, as_integer, as_numbers


def morphospace(
    model: Any,
    X: Collection,
    labels: Iterable[object] | None = None,
    *,
    components: tuple[int, int] = (0, 1),
    shapes: Literal["auto", "sample", "grid"] | None = "auto",
    magnify: float | None = None,
    scores: ArrayLike | None = None,
    links: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The sample on two components, marked by label, with shapes drawn in place.

    Parameters
    ----------
    model
        A fitted ``ShapePCA``, ``ShapeCVA`` or ``NystromEmbedding``.
    X, labels
        The sample. ``Shapes`` brings its own labels.
    components
        The horizontal and the vertical one, from 0. A model with only one gets a row a class.
    shapes
        "sample" draws members of the sample, spread so that none overlap. "grid" draws what
        ``model.inverse_transform`` gives on a grid. "auto" is the grid for landmarks under a
        model that can draw it, else the sample. ``None`` draws only markers.
    magnify
        Multiplies the grid's differences from the mean, as a note then says. By default 1, or
        more if the shapes vary too little to see.
    scores
        ``model.transform(X)``, if you have it already.
    """
    if shapes not in ("auto", "sample", "grid", None):
        raise ValueError(f"shapes must be 'auto', 'sample', 'grid' or None, not {shapes!r}")
    metric, invertible = (
        getattr(model, "metric_", model.metric),
        hasattr(model, "inverse_transform"),
    )
    if shapes == "auto":
        shapes = "grid" if invertible and kind_of(metric) == "landmarks" else "sample"
    if shapes == "grid" and not invertible:
        raise ValueError(
            f"shapes='grid' needs inverse_transform, which {type(model).__name__} lacks"
        )
    members = list(X)
    classes = Classes(column(labels, X, "labels", len(members)), len(members))
    if scores is None:
        scores = model.transform(X if hasattr(X, "__len__") else members)
    table = as_numbers(scores, "scores")
    if table.ndim != 2 or len(table) != len(members) or not np.isfinite(table).all():
        raise ValueError(f"scores must be a finite array ({len(members)}, components)")
    pair = [as_integer(c, "a component", 0, max(table.shape[1] - 1, 1)) for c in components]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise ValueError(f"components must be two different numbers, not {components!r}")
    rows = np.zeros(len(table))  # These stand in for the second component of a model with one.
    for row, group in enumerate(classes.groups):
        rows[group.members] = -0.3 * np.ptp(table[:, 0]) * row / len(classes.groups)
    places = np.column_stack([table, rows])[:, pair]

    centre, sides = box(places)
    sides = padded(sides, 0.08, 0.45)
    width, height = sides * min(6 / sides[0], 5 / sides[1])
    ax = flat_axes(ax, width + (2.0 if classes.labelled else 0.7), max(height + 0.6, 3.8))
    frame(ax, centre, sides)
    chart(ax, *(_axis_name(model, c) if c < table.shape[1] else "" for c in pair))
    if table.shape[1] == 1:
        (ax.yaxis if pair[1] else ax.xaxis).set_ticks([])
    classes.scatter(ax, places, most_size=22 if shapes != "sample" else 12)
    classes.legend(ax)

    central = members[np.linalg.norm(table - table.mean(axis=0), axis=1).argmin()]
    if shapes == "grid":
        places, size = _grid_places(centre, sides)
        wanted = np.zeros((len(places) + 1, table.shape[1] + 1))
        if magnify is None:
            magnify = visible_magnification(np.linalg.norm(places, axis=1).max())
        if magnify != 1:
            note = f"shape differences \N{MULTIPLICATION SIGN}{magnify:g}"
            ax.set_title(note, loc="right", size=8, color=GREY)
        wanted[1:, pair] = magnify * places
        drawn = drawable(metric, model.inverse_transform(wanted[:, :-1]), central)
        pen = Pen.of(metric, drawn[0], links)
        for place, cell in zip(places, fitted(drawn, view_of(drawn[0]))[1:], strict=True):
            pen.draw(ax, moved(cell, place, size), GREY, weight=0.7, fill=0.12, zorder=1)
    elif shapes == "sample":
        size = 0.085 * sides.max()
        # A computed curve set has lost its layout.
        reference = (
            central if isinstance(metric, CurveSetMetric) else getattr(model, "mean_", central)
        )
        typical = flatten(reference)
        pen, view = Pen.of(metric, typical, links), view_of(typical)
        for i in _spread(places, 1.05 * size):
            shape = moved(
                fitted([turned_onto(metric, reference, members[i])], view)[0], places[i], size
            )
            pen.draw(ax, shape, classes.colours[i], weight=0.8, fill=0.15, zorder=4)
    return ax


def _axis_name(model: Any, component: int) -> str:
    prefix = (
        "PC"
        if hasattr(model, "inverse_transform")
        else "CV"
        if hasattr(model, "classes_")
        else "axis "
    )
    shares = getattr(model, "explained_variance_ratio_", None)
    return f"{prefix}{component + 1}" + ("" if shares is None else f" ({shares[component]:.1%})")


def _grid_places(centre: FloatArray, sides: FloatArray) -> tuple[FloatArray, float]:
    """The centres of cells that tile the box, five along its longer side, and a size that fits."""
    counts = np.round(5 * sides / sides.max()).astype(int)
    x, y = np.meshgrid(*((np.arange(count) + 0.5) / count - 0.5 for count in counts))
    return centre + sides * np.column_stack([x.ravel(), y.ravel()]), 0.8 * (sides / counts).min()


def _spread(places: FloatArray, gap: float) -> list[int]:
    """Points at least ``gap`` apart in x or y, taken from the outside in."""
    free = np.argsort(-np.linalg.norm(places - places.mean(axis=0), axis=1), kind="stable")
    chosen = []
    while len(free):
        chosen.append(int(free[0]))
        free = free[np.abs(places[free] - places[free[0]]).max(axis=1) >= gap]
    return chosen
