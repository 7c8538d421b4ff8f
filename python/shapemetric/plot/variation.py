"""A sample's mean, and how the sample varies about it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from shapemetric.metrics.base import Metric
from shapemetric.metrics.curve_set import CurveSetMetric
from shapemetric.metrics.results import MeanShape
from shapemetric.plot.geometry import drawable, most_complete, view_of, visible_magnification
from shapemetric.plot.layout import Grid, Scene, fitted, rows_and_columns
from shapemetric.plot.pen import Pen, dots, lines
from shapemetric.plot.style import BLUE, INK, RED
from shapemetric.support.arrays import Collection, as_integer, as_numbers

_MOST_OVERLAID = 500


def mean(
    metric: Metric,
    X: Collection | MeanShape,
    *,
    like: ArrayLike | None = None,
    links: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean shape over its aligned sample, of which at most 500 evenly spaced are drawn.

    ``X`` is the sample, or what ``metric.mean`` returned for it. The curves of a curve set
    are placed as in the shape ``like``, by default a member of the sample.

    Examples
    --------
    >>> from shapemetric import ElasticMetric
    >>> boxes = [[[0, 0], [width, 0], [width, 1], [0, 1]] for width in (1.5, 2, 2.5)]
    >>> ax = mean(ElasticMetric(closed=True), boxes)
    """
    if isinstance(X, MeanShape):
        result = X
    else:
        X = X if hasattr(X, "__len__") else list(X)
        result = metric.mean(X)
        like = most_complete(X) if like is None and isinstance(metric, CurveSetMetric) else like
    count = min(len(result.aligned), _MOST_OVERLAID)
    chosen = np.linspace(0, len(result.aligned) - 1, count).astype(int)
    centre, *sample = drawable(metric, [result.points, *result.aligned[chosen]], like)
    scene, pen = Scene(ax, np.vstack([centre, *sample])), Pen.of(metric, centre, links)
    style = {"color": BLUE, "zorder": 1, "rasterized": count * len(centre) > 1500}
    opacity = float(np.clip(1.8 / np.sqrt(count), 0.08, 0.6))
    if pen.kind == "landmarks":
        size = np.clip(150 / len(centre), 1.5, 8)
        dots(scene.ax, scene(np.vstack(sample)), s=size, alpha=min(2 * opacity, 0.8), **style)
    else:
        paths = [path for shape in sample for path in pen.paths(scene(shape))]
        lines(scene.ax, paths, linewidths=0.6, alpha=opacity, **style)
    pen.draw(scene.ax, scene(centre), INK, weight=1.4 if pen.kind == "landmarks" else 2)
    return scene.ax


def modes(
    pca: Any,
    n_components: int = 3,
    *,
    deviations: Sequence[float] | None = None,
    like: ArrayLike | None = None,
    links: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A row for each principal component: the mean, in grey, and the mean moved along it.

    Parameters
    ----------
    pca
        A fitted ``ShapePCA``.
    n_components
        The rows, or as many as ``pca`` has if that is fewer.
    deviations
        The columns, in standard deviations of the scores. By default -2 to 2, or a multiple of
        that if the shapes vary too little to see.
    like
        Needed for curve sets: a real shape, whose curves give the layout.
    """
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(pca)
    spreads = np.sqrt(pca.explained_variance_)
    rows = min(as_integer(n_components, "n_components", 1), len(spreads))
    if deviations is None:
        deviations = [step * visible_magnification(2 * spreads[0]) for step in range(-2, 3)]
    steps = as_numbers(deviations, "deviations")
    if steps.ndim != 1 or not steps.size or not np.isfinite(steps).all():
        raise ValueError(f"deviations must be a list of finite numbers, not {deviations!r}")
    rows_and_columns(rows * len(steps), len(steps))

    scores = [step * axis for axis in np.diag(spreads)[:rows] for step in steps]
    shapes = drawable(pca.metric, pca.inverse_transform([np.zeros_like(spreads), *scores]), like)
    pen = Pen.of(pca.metric, shapes[0], links)
    centre, *cells = fitted(shapes, view_of(shapes[0]))
    grid = Grid(ax, rows, len(steps), [np.vstack([centre, *cells])], beside=0.6)
    for i, cell in enumerate(cells):
        row, column = divmod(i, len(steps))
        colour = (INK, RED, BLUE)[int(np.sign(steps[column]))]
        start, end = (grid.place(shape, row, column) for shape in (centre, cell))
        pen.draw_change(grid.ax, start, end, colour, grid.weight)
    for row in range(rows):
        grid.row_heading(row, f"PC{row + 1}\n{pca.explained_variance_ratio_[row]:.1%}")
    for column, step in enumerate(steps):
        grid.column_heading(
            column, f"{step:+g} SD".replace("-", "\N{MINUS SIGN}") if step else "mean"
        )
    return grid.ax
