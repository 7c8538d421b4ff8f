"""What a linear model says of shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from shapemetric._core import NotSupportedError
from shapemetric.plot.arrangement import as_factor, flatten_computed, visible_magnification
from shapemetric.plot.changes import draw_changes, views_of_changes
from shapemetric.plot.layout import chart, chart_axes, note_magnification, rows_and_columns
from shapemetric.plot.marks import Marks, PerShape, as_measurements
from shapemetric.plot.pen import Pen, lines
from shapemetric.plot.style import BLUE, INK, RED
from shapemetric.plot.views import View
from shapemetric.shapes.columns import find_column
from shapemetric.shapes.origin import Origin
from shapemetric.statistics.models import LinearModel
from shapemetric.statistics.variables import levels_of

_MOST_IN_ROW = 4


def effect(
    fit: LinearModel,
    predictor: str,
    values: Sequence[Any] | None = None,
    *,
    magnify: float | None = None,
    grid: bool = True,
    like: ArrayLike | None = None,
    links: ArrayLike | None = None,
    view: View | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The shapes that a model predicts along one variable, each over the average, in grey.

    The other covariates are held at their mean, and the other factors are averaged over. Unless
    ``view`` is given, 3D landmarks are seen from the top, the side and the end.

    Parameters
    ----------
    fit
        What ``linear_model`` returned.
    predictor
        A variable of its formula.
    values
        Where to draw. By default a covariate's least and greatest value, or a factor's levels.
    magnify
        Multiplies the differences from the average, as a note then says. By default 1, or more if
        they are too small to see.
    grid
        Whether to draw the deformation grid from the average to each shape.
    like
        Needed for curve sets: a real shape, whose curves give the layout.
    links, view, ax
        See ``help(plot)``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric, datasets, linear_model
    >>> fit = linear_model(ProcrustesMetric(), datasets.make_phantom(20, random_state=0), "label")
    >>> [text.get_text() for text in effect(fit, "label").texts]
    ['high', 'low']
    """
    if (metric := fit.metric) is None:
        raise NotSupportedError("effects are not supported without a metric: there is no shape")
    name = find_column(predictor, fit.data.columns)
    column = fit.data[name]
    is_numeric = pd.api.types.is_numeric_dtype(column)
    is_covariate = is_numeric and as_measurements(list(column)) is not None
    if values is None and is_covariate:
        values = [column.min(), column.max()]
    elif values is None:
        values = list(levels_of(fit.data, name, name)[0])
    if np.ndim(values) != 1 or not len(values):
        raise ValueError(f"values must be a list of values of '{name}', not {values!r}")
    size = rows_and_columns(len(values), _MOST_IN_ROW)
    predicted, average = fit.predict({name: list(values)}), fit.predict({})
    if magnify is None:
        magnify = visible_magnification(metric.pairwise(average, predicted).max())

    centre, *shapes = flatten_computed(metric, [*average, *predicted], like)
    shapes = [centre + as_factor(magnify) * (shape - centre) for shape in shapes]
    pen = Pen.of(metric, centre, links, Origin.of(predicted))
    views = views_of_changes(metric, centre, view)
    if is_covariate:
        colours = [RED if value > column.mean() else BLUE for value in values]
        captions = [f"{name} = {value:.4g}" for value in values]
    else:
        colours, captions = list(Marks(values, len(values)).colours), list(values)
    cells = draw_changes(
        pen, centre, shapes, colours, size, grid=grid, views=views, captions=captions, ax=ax
    )
    note_magnification(cells.ax, magnify, pad=16 if len(views) > 1 else 6)
    return cells.ax


def allometry(
    fit: LinearModel,
    labels: PerShape = None,
    *,
    predictor: str = "log_size",
    color: PerShape = None,
    ax: Axes | None = None,
) -> Axes:
    """Each shape's regression score against its size, with a line through each class's predictions.

    The score is the shape's place along the direction in which size changes shape. That direction
    is fitted to these very shapes, so some trend shows even without allometry: judge by the
    model's table.

    Parameters
    ----------
    fit
        What ``linear_model`` returned.
    predictor
        A covariate of its formula.
    labels, color, ax
        See ``help(plot)``. Columns are those of ``fit.data``.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric, datasets, linear_model
    >>> phantom = datasets.make_phantom(20, random_state=0)
    >>> allometry(linear_model(ProcrustesMetric(), phantom, "log_size + label")).get_xlabel()
    'log_size'
    """
    sizes, scores, predicted = fit.regression_scores(predictor).to_numpy().T
    marks = Marks.of(fit.data, len(sizes), labels, color)
    ax = chart_axes(ax, 5 + marks.room, 3.8)
    marks.scatter(ax, np.column_stack([sizes, scores]))
    # A model that does not know the classes has one line for them all.
    is_shared = np.ptp(sizes) > 0 and abs(np.corrcoef(sizes, predicted)[0, 1]) > 1 - 1e-9
    for group in Marks(None, len(sizes)).groups if is_shared else marks.groups:
        x, y = sizes[group.members], predicted[group.members]
        if np.ptp(x) > 0:
            ends = np.array([x.min(), x.max()])
            line = np.column_stack([ends, np.polynomial.Polynomial.fit(x, y, 1)(ends)])
            colour = group.colour if marks.labelled and not is_shared else INK
            lines(ax, [line], colors=colour, lw=1.2, zorder=4)
            ax.update_datalim(line)
    ax.autoscale_view()
    chart(ax, predictor, "regression score")
    ax.xaxis.label.set(parse_math=False)
    marks.key(ax)
    return ax
