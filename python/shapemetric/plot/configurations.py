"""Labelled landmarks, and what a learned metric makes of them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from shapemetric.plot.geometry import box, flatten, flatten_all, principal_axes
from shapemetric.plot.layout import Scene, chart, flat_axes, frame, padded
from shapemetric.plot.pen import Pen, dots, lines
from shapemetric.plot.style import FAINT, INK, Classes, column
from shapemetric.support.arrays import Collection, FloatArray, as_integer, describe

_MOST_NUMBERED = 30


def landmarks(
    X: Collection, labels: Iterable[object] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Every landmark of every shape where it lies, marked by label and numbered from 1.

    On ``datasets.make_phantom`` this is figure 2 of Fan, Houle and Mio. Nothing is aligned: for
    shapes in different poses, pass ``metric.mean(X).aligned``.

    Examples
    --------
    >>> ax = landmarks([[[0, 0], [1, 0], [0, 1]], [[0, 0], [1, 0], [0, 1.2]]], ["low", "high"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['high', 'low']
    """
    flat = flatten_all(X)
    for i, shape in enumerate(flat):
        if shape.shape != flat[0].shape:
            raise ValueError(f"{describe(i)} is {shape.shape}, but the first is {flat[0].shape}")
    classes = Classes(column(labels, X, "labels", len(flat)), len(flat))
    scene = Scene(ax, np.vstack(flat), legend=classes.labelled)
    points = scene(np.array(flat))
    classes.scatter(scene.ax, points if scene.ax.name == "3d" else points[..., :2])
    classes.legend(scene.ax)
    if points.shape[2] == 2:
        scene.ax.set_axis_on()
        chart(scene.ax, "x", "y")
    if points.shape[1] <= _MOST_NUMBERED:
        centres = np.ma.masked_invalid(points).mean(axis=0).filled(np.nan)
        _number(scene.ax, centres, np.flatnonzero(np.isfinite(centres[:, 0])), 7)
    return scene.ax


def transformed_landmark(
    learner: Any,
    X: Collection,
    labels: Iterable[object] | None = None,
    *,
    rank: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """One transformed landmark of each shape, marked by label: figure 3 of Fan, Houle and Mio.

    The transformed landmarks q = PU are the combinations of landmarks that a fitted
    ``ProcrustesMetricLearner`` weights independently. ``rank=0`` is q1, which weighs most.
    In 3D it is shown in the plane in which it varies most.
    """
    transformed = learner.transformed_landmarks(X)
    points = flatten(transformed[:, as_integer(rank, "rank", 0, transformed.shape[1] - 1)])
    names = "x", "y"
    if points.shape[1] == 3:
        points, names = points @ principal_axes(points)[1][:2].T, ("first axis", "second axis")
    classes = Classes(column(labels, X, "labels", len(points)), len(points))
    ax = flat_axes(ax, 5.6 if classes.labelled else 4.3, 4)
    centre, sides = box(points)
    frame(ax, centre, padded(sides, 0.05, 0.7))
    chart(ax, *(f"$q_{{{rank + 1}}}$, {name}" for name in names))
    classes.scatter(ax, points)
    classes.legend(ax)
    return ax


def importance(learner: Any, *, links: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """The mean shape, with each landmark's importance to a fitted ``ProcrustesMetricLearner``.

    Colour and size show ``importance_``, which is 1 under plain Procrustes. Landmarks are
    numbered from 1; of more than 30, only the 10 most important are.
    """
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(learner)
    shape = flatten(learner.mean_)
    weights = learner.importance_
    scene, pen = Scene(ax, shape, legend=True, margin=0.11), Pen.of(learner.metric_, shape, links)
    ax, points = scene.ax, scene(shape)
    lines(ax, pen.paths(points), colors=FAINT, linewidths=0.9, zorder=1)
    largest = float(np.clip(3000 / len(points), 50, 220))
    sizes = largest * (0.15 + 0.85 * (weights - weights.min()) / (np.ptp(weights) or 1))
    marks = dots(ax, points, s=sizes, c=weights, cmap="viridis_r", edgecolors=INK, linewidths=0.4)
    bar = ax.figure.colorbar(marks, ax=ax, shrink=0.75, aspect=18)
    bar.set_label("importance", fontsize=9)
    bar.ax.tick_params(labelsize=8)
    ranked = np.argsort(-weights)
    _number(ax, points, ranked if len(ranked) <= _MOST_NUMBERED else ranked[:10], largest**0.5 / 2)
    return ax


def _number(ax: Any, points: FloatArray, which: Iterable[int], gap: float) -> None:
    """Writes each number ``gap`` typographic points from its landmark, away from the others."""
    style = {"size": 9, "color": INK, "zorder": 5, "va": "center"}
    halo = [withStroke(linewidth=3, foreground="white")]
    for i in which:
        if ax.name == "3d":
            ax.text(*points[i], f"   {i + 1}", path_effects=halo, **style)
            continue
        away = points[i, :2] - points[:, :2]
        squares = (away**2).sum(axis=1)
        push = (away[squares > 0] / squares[squares > 0, None] ** 1.5).sum(axis=0)
        angle = np.arctan2(push[1], push[0])
        ax.annotate(
            str(i + 1),
            points[i, :2],
            (gap + 6) * np.array([np.cos(angle), np.sin(angle)]),
            textcoords="offset points",
            ha="center",
            path_effects=halo,
            **style,
        )
