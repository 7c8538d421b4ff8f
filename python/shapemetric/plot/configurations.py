"""Labelled landmarks, and what a learned metric makes of them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from shapemetric.plot.arrangement import box, flatten, flatten_all, principal_axes
from shapemetric.plot.layout import Scene, chart, flat_axes, frame, pad_box
from shapemetric.plot.marks import Marks, PerShape, colour_bar
from shapemetric.plot.pen import MOST_NUMBERED, Numbers, Pen, dots, lines
from shapemetric.plot.style import FAINT, GREY, INK, RED
from shapemetric.plot.views import View, view_of
from shapemetric.shapes.origin import Origin
from shapemetric.support.arrays import Collection, FloatArray, as_integer, describe
from shapemetric.support.notices import notify


def landmarks(
    X: Collection,
    labels: PerShape = None,
    *,
    color: PerShape = None,
    links: ArrayLike | None = None,
    numbers: Numbers | None = None,
    view: View | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Every landmark of every shape where it lies, marked by label.

    On ``datasets.make_phantom`` this is figure 2 of Fan, Houle and Mio. Nothing is aligned: for
    shapes in different poses, pass ``metric.mean(X).aligned``.

    Parameters
    ----------
    X
        Shapes with the same landmarks.
    labels, color, links, numbers, view, ax
        See ``help(plot)``. Links join the landmarks' average places. Up to 30 landmarks are
        numbered by default. The view is "level" by default if the shapes are superimposed: all
        centred at the origin and of size 1.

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
    sample, marks = np.array(flat), Marks.of(X, len(flat), labels, color)
    centres = np.ma.masked_invalid(sample).mean(axis=0).filled(np.nan)
    pen = Pen.for_kind("landmarks", centres, links, Origin.of(X))
    view = view or ("level" if _is_superimposed(sample) else "original")
    scene = Scene(ax, np.vstack(flat), view_of(centres, view), legend=marks.room > 0)
    points = scene(sample)
    lines(scene.ax, pen.paths(scene(centres)), colors=GREY, linewidths=0.9, zorder=1)
    marks.scatter(scene.ax, points if scene.ax.name == "3d" else points[..., :2])
    marks.key(scene.ax)
    if points.shape[2] == 2 and view == "original":
        scene.ax.set_axis_on()
        chart(scene.ax, "x", "y")
    numbers = len(centres) <= MOST_NUMBERED if numbers is None else numbers
    pen.number(scene.ax, scene(centres), numbers, gap=7)
    return scene.ax


def _is_superimposed(sample: FloatArray) -> bool:
    sizes = np.linalg.norm(sample, axis=(1, 2))
    return np.allclose(sample.mean(axis=1), 0, atol=1e-3) and np.allclose(sizes, 1, atol=1e-3)


def transformed_landmark(
    learner: Any,
    X: Collection,
    labels: PerShape = None,
    *,
    rank: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """One transformed landmark of each shape, marked by label: figure 3 of Fan, Houle and Mio.

    In 3D it is shown in the plane in which it varies most.

    Parameters
    ----------
    learner
        A fitted ``ProcrustesMetricLearner``. The transformed landmarks q = PU are the combinations
        of landmarks that it weights independently.
    X
        The sample.
    rank
        0 is q1, which weighs most.
    labels, ax
        See ``help(plot)``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetricLearner, datasets
    >>> phantom = datasets.make_phantom(20, random_state=0)
    >>> ax = transformed_landmark(ProcrustesMetricLearner().fit(phantom), phantom)
    """
    transformed = learner.transformed_landmarks(X)
    points = flatten(transformed[:, as_integer(rank, "rank", 0, transformed.shape[1] - 1)])
    names = "x", "y"
    if points.shape[1] == 3:
        points, names = points @ principal_axes(points)[1][:2].T, ("first axis", "second axis")
    marks = Marks.of(X, len(points), labels)
    ax = flat_axes(ax, 4.3 + marks.room, 4)
    centre, sides = box(points)
    frame(ax, centre, pad_box(sides, 0.05, 0.7))
    chart(ax, *(f"$q_{{{rank + 1}}}$, {name}" for name in names))
    marks.scatter(ax, points)
    marks.key(ax)
    return ax


def importance(
    learner: Any,
    *,
    links: ArrayLike | None = None,
    numbers: Numbers = True,
    view: View = "level",
    ax: Axes | None = None,
) -> Axes:
    """The mean shape, with each landmark's importance to a learned metric.

    Parameters
    ----------
    learner
        A fitted ``ProcrustesMetricLearner``. Colour and size show its ``importance_``, which is 1
        under plain Procrustes. A ring shows the most that each landmark gets in 19 fits to shuffled
        labels, and a band on the colour bar the range of those. What lies within may be chance,
        or a real difference that several landmarks share: ``linear_model`` tests for that.
    links, numbers, view, ax
        See ``help(plot)``. Of more than 30 landmarks, only the 10 most important are numbered.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetricLearner, datasets
    >>> ax = importance(ProcrustesMetricLearner().fit(datasets.make_phantom(20, random_state=0)))
    """
    check_is_fitted(learner)
    shape, weights = flatten(learner.mean_), learner.importance_
    scene = Scene(ax, shape, view_of(shape, view), legend=True, margin=0.11)
    pen, ax, points = Pen.of(learner.metric_, shape, links, learner.origin_), scene.ax, scene(shape)
    lines(ax, pen.paths(points), colors=FAINT, linewidths=0.9, zorder=1)
    largest, shuffled = float(np.clip(4000 / len(points), 50, 400)), learner.shuffled_importance_
    scale = Normalize()
    scale.autoscale(weights if shuffled is None else np.vstack([weights, shuffled]))

    def sizes(values: FloatArray) -> FloatArray:
        """The areas of markers whose diameters grow evenly with the values."""
        return np.asarray(largest * (0.25 + 0.75 * scale(values)) ** 2)

    if shuffled is not None:
        rings: dict[str, Any] = {"facecolors": "none", "edgecolors": RED, "linewidths": 1.1}
        dots(ax, points, s=sizes(shuffled.max(axis=0)), zorder=3, **rings)
    colours: dict[str, Any] = {"c": weights, "cmap": "viridis_r", "norm": scale}
    marks = dots(ax, points, s=sizes(weights), edgecolors=INK, linewidths=0.4, **colours)
    bar = colour_bar(ax, marks, "importance")
    if shuffled is None:
        notify("this learner was stored without its fits to shuffled labels: fit it again")
    else:
        ends = [shuffled.min(), shuffled.max()]
        bar.plot([-0.8, -0.8], ends, color=RED, lw=2, clip_on=False, scalex=False, scaley=False)
        note = f"red rings and line: the reach of {len(shuffled)} fits to shuffled labels"
        ax.set_title(note, loc="right", size=8, color=GREY)
    ranked = np.argsort(-weights)
    shown = ranked if len(ranked) <= MOST_NUMBERED else ranked[:10]
    pen.number(ax, points, numbers, shown, largest**0.5 / 2)
    return ax
