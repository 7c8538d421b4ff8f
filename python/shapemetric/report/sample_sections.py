"""The sections that describe the sample: its shapes, its outliers and its means."""

from contextlib import suppress
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from shapemetric import plot
from shapemetric._core import NotSupportedError
from shapemetric.plot.arrangement import box, flatten_computed, visible_magnification
from shapemetric.plot.changes import draw_changes
from shapemetric.plot.layout import Scene, fit_to_square
from shapemetric.plot.marks import Marks
from shapemetric.plot.pen import MOST_NUMBERED, Pen
from shapemetric.plot.style import MOST_CLASSES, RED
from shapemetric.plot.variation import draw_mean
from shapemetric.plot.views import SharedView, View, square_views, view_of
from shapemetric.report.analysis import SEED, Analysis, Section, at_random
from shapemetric.shapes.origin import Origin
from shapemetric.statistics.means import offsets_of_means
from shapemetric.statistics.outliers import FEWEST_FOR_OWN_LIMIT, FEWEST_JUDGED
from shapemetric.statistics.vectors import vectors_of
from shapemetric.support.arrays import FloatArray, IntArray

_MOST_IN_SHEET = 60
_MOST_OUTLIERS_DRAWN = 10


def sample(analysis: Analysis) -> Section:
    most, links = _MOST_IN_SHEET, None
    if analysis.solid:  # Wireframes need more room than outlines do.
        pen = Pen.of(analysis.metric, analysis.mean, None, Origin.of(analysis.shapes))
        most, links = most // 3, pen.as_wireframe(analysis.mean).links
    rows = _from_each_class(analysis, 12 if analysis.dense else most)
    kind = analysis.metric.part_kind
    ax = plot.sheet(analysis.laid_on_mean(rows), kind=kind, links=links, view=analysis.view)
    turned = isinstance(analysis.view, SharedView)
    return {"n_drawn": len(rows), "turned": turned, "sheet": analysis.figures.add("sample", ax)}


def _from_each_class(analysis: Analysis, most: int) -> IntArray:
    """At most ``most`` rows, drawn from the classes in turn and listed class by class."""
    random, classes = np.random.default_rng(SEED), list(analysis.classes.values())
    turns = np.concatenate([random.permutation(len(rows)) for rows in classes])
    return np.concatenate(classes)[np.sort(np.argsort(turns, kind="stable")[:most])]


def outliers(analysis: Analysis) -> Section:
    spread = analysis.by_class.judged
    distances, limits = spread.distances, spread.limits
    flagged = sorted(np.flatnonzero(distances > limits), key=lambda i: limits[i] / distances[i])
    cards: list[str] = []
    if spread.means is not None:
        for row in flagged[: 4 if analysis.dense else _MOST_OUTLIERS_DRAWN]:
            ax = _over_mean(analysis, spread.means[spread.codes[row]], int(row))
            cards.append(analysis.figures.add(f"outlier {len(cards) + 1}", ax, crop=False))
    return {
        "flagged": flagged,
        "distances": distances,
        "limits": limits,
        "cards": cards,
        "n_judged": int(np.isfinite(limits).sum()),
        "by_class": len(spread.groups) > 1,
        "fewest_judged": FEWEST_JUDGED,
        "fewest_for_own_limit": FEWEST_FOR_OWN_LIMIT,
    }


def _over_mean(analysis: Analysis, mean: FloatArray, row: int) -> Axes:
    pen, (centre, shape) = _lay_on(analysis, mean, np.array([row]))
    view = view_of(centre, analysis.view_of(mean))
    scene = Scene(_card_axes(analysis, 2.4), np.vstack([centre, shape]), view)
    pen.as_wireframe(centre).draw_change(scene.ax, scene(centre), scene(shape), RED, 1.3)
    return scene.ax


def means(analysis: Analysis) -> Section:
    section: dict[str, Any] = {"mean": analysis.figures.add("mean", _mean_of_all(analysis))}
    with suppress(NotSupportedError):  # The shapes may all be the same.
        pca = analysis.components[0]
        section["variance"] = pca.explained_variance_[0] / pca.explained_variance_ratio_[0]
    classes, spread = analysis.classes, analysis.by_class
    if len(classes) < 2 or spread.means is None:
        return section

    codes = {name: spread.codes[rows[0]] for name, rows in classes.items()}
    # Means of curves that are fitted apart differ in their ripples, so one tangent space holds all.
    vectors = vectors_of(analysis.metric, analysis.sample, "tangent").vectors
    offsets = offsets_of_means(vectors, spread.codes)
    by_size = sorted(classes, key=lambda name: -len(classes[name]))
    largest = by_size[: 6 if analysis.dense else 12 if analysis.solid else MOST_CLASSES]
    magnify = visible_magnification(max(offsets[codes[name]] for name in largest))
    colours = Marks(analysis.labels, len(analysis.labels)).colours
    cards = {
        name: analysis.figures.add(
            f"mean of {name}",
            _class_mean(
                analysis, spread.means[code], classes[name], magnify, colours[classes[name][0]]
            ),
            crop=analysis.solid,
        )
        for name, code in codes.items()
        if name in largest
    }
    table = [(name, spread.variances[code], offsets[code]) for name, code in codes.items()]
    return section | {"classes": table, "cards": cards, "magnify": magnify}


def _mean_of_all(analysis: Analysis) -> Axes:
    most = 10 if analysis.dense else 500 if analysis.landmarks else 60
    rows = at_random(np.arange(len(analysis.shapes)), most)
    pen, (centre, *others) = _lay_on(analysis, analysis.mean, rows)
    numbers = analysis.landmarks and len(centre) <= MOST_NUMBERED

    def draw(view: View, ax: Axes | None) -> Axes:
        return draw_mean(pen.as_wireframe(centre), centre, others, view, numbers, ax)

    if centre.shape[1] == 3:
        return plot.three_views(draw, view=analysis.view)[0]
    return draw(analysis.view, None)


def _class_mean(
    analysis: Analysis, mean: FloatArray, rows: IntArray, magnify: int, colour: str
) -> Axes:
    if analysis.solid or analysis.planar:
        start, end = analysis.metric.geodesic(analysis.mean, mean, 2)
        pen = Pen.of(analysis.metric, start, None, Origin.of(analysis.shapes))
        views = square_views(analysis.view) if analysis.solid else [analysis.view]
        ax = None if analysis.solid else _card_axes(analysis, 3)
        change = start, [start + magnify * (end - start)], [colour], (1, 1)
        return draw_changes(pen, *change, grid=analysis.planar, views=views, ax=ax).ax
    ax = _card_axes(analysis, 3)
    pen, (centre, *others) = _lay_on(analysis, mean, at_random(rows, 5 if analysis.dense else 30))
    return draw_mean(pen, centre, others, analysis.view_of(mean), False, ax)


def _card_axes(analysis: Analysis, inches: float) -> Axes:
    """Axes that fill a figure, which is lower for wide landmarks."""
    height = 1.0
    if analysis.landmarks:
        view = view_of(analysis.mean, analysis.view)
        height = box(fit_to_square([analysis.mean], view)[0])[1][1]
    return plt.figure(figsize=(inches, inches * min(height + 0.2, 0.9))).add_axes((0, 0, 1, 1))


def _lay_on(analysis: Analysis, mean: FloatArray, rows: IntArray) -> tuple[Pen, list[FloatArray]]:
    """A pen, and the points to draw: the mean, followed by these shapes aligned to it."""
    metric = analysis.metric
    aligned = [metric.geodesic(mean, analysis.shapes[row], 2)[1] for row in rows]
    shapes = flatten_computed(metric, [mean, *aligned], analysis.like)
    return Pen.of(metric, shapes[0], None, Origin.of(analysis.shapes)), shapes
