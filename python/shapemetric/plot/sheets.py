"""Shapes side by side: a sample, and search results."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from shapemetric._core import NotSupportedError
from shapemetric.plot.arrangement import flatten, flatten_all, turn_onto
from shapemetric.plot.layout import ShapeGrid, check_cell_count, fit_to_square, rows_and_columns
from shapemetric.plot.marks import Marks, PerShape, as_texts, values_per_shape
from shapemetric.plot.pen import Pen
from shapemetric.plot.style import BLUE, FAINT, GREY, INK, RED, in_two_lines
from shapemetric.plot.views import View, view_of
from shapemetric.shapes import KINDS
from shapemetric.shapes.origin import Origin
from shapemetric.support.arrays import Collection, FloatArray, as_integer, reusable


def sheet(
    shapes: Collection,
    labels: PerShape = None,
    *,
    names: PerShape = None,
    kind: str | None = None,
    columns: int | None = None,
    links: ArrayLike | None = None,
    view: View = "original",
    ax: Axes | None = None,
) -> Axes:
    """Up to 2,500 shapes in a grid, each in its own pose and scaled to its cell.

    Parameters
    ----------
    shapes
        Missing landmarks and curves are left out of the drawing.
    labels, names
        Labels give the colour, and both are written under the shape. ``Shapes`` brings its own,
        and either may name another of its columns.
    kind
        "outlines", "curves", "landmarks" or "curve_sets". By default that of ``Shapes``, else
        outlines (or curve sets, for shapes that are).
    columns
        How many shapes stand in a row.
    links, view, ax
        See ``help(plot)``.

    Examples
    --------
    >>> square, triangle = [[0, 0], [1, 0], [1, 1], [0, 1]], [[0, 0], [2, 0], [1, 1]]
    >>> ax = sheet([square, triangle], names=["square", "triangle"])
    >>> [text.get_text() for text in ax.texts]
    ['square', 'triangle']
    """
    flat = flatten_all(shapes)
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    classes = values_per_shape(labels, shapes, "labels", len(flat))
    titles = values_per_shape(names, shapes, "names", len(flat))
    captions = [lines for lines in (titles, classes and as_texts(classes)) if lines]
    columns = None if columns is None else as_integer(columns, "columns", 1)
    rows, columns = rows_and_columns(len(flat), columns)

    pen = Pen.for_kind(kind, max(flat, key=len), links, Origin.of(shapes))
    cells = [fit_to_square([shape], view_of(shape, view))[0] for shape in flat]
    grid = ShapeGrid(ax, rows, columns, cells, caption_lines=len(captions))
    colours = [GREY if c == FAINT else c for c in Marks(classes, len(flat)).colours]
    for i, cell in enumerate(cells):
        place = divmod(i, columns)
        pen.draw(grid.ax, grid.place(cell, *place), colours[i], weight=grid.weight, fill=0.15)
        if captions:
            grid.caption(*place, [caption[i] for caption in captions])
    return grid.ax


class _HitCell(NamedTuple):
    row: int
    column: int
    #: The query or a hit and, on a hit, perhaps the fragment.
    shapes: list[FloatArray]
    pens: list[Pen]
    colour: str
    caption: list[str]


def hits(
    index: Any,
    queries: Collection,
    k: int = 5,
    *,
    partial: bool = False,
    results: tuple[ArrayLike, ArrayLike] | None = None,
    links: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A row for each query: the query, then its nearest shapes, turned to match it.

    Each hit has its name, label and distance below. It is blue, or red if the query has a label
    and the hit has another.

    Parameters
    ----------
    index
        A fitted ``ShapeIndex``.
    queries, k
        As for ``index.search``.
    partial
        The queries are fragments. Each hit is then turned so that the fragment, in black, lies on
        the arc that it matched.
    results
        The distances and indices of a search already made. All are drawn, whatever ``k`` is.
    links, ax
        See ``help(plot)``.

    Examples
    --------
    >>> from shapemetric import ElasticMetric, ShapeIndex
    >>> square, triangle = [[0, 0], [1, 0], [1, 1], [0, 1]], [[0, 0], [2, 0], [1, 1]]
    >>> ax = hits(ShapeIndex(ElasticMetric(closed=True)).fit([square, triangle]), [square], k=2)
    """
    queries, metric = reusable(queries) if partial else index._admit(queries), index.metric_
    flat = flatten_all(queries)
    if partial and metric.kind != "outlines":
        raise NotSupportedError(f"fragments are not supported by {metric!r}")
    if results is None:
        results = index.search(queries, k, partial=partial)
    distances, indices = map(np.asarray, results)
    if indices.ndim != 2 or len(indices) != len(flat) or distances.shape != indices.shape:
        raise ValueError(f"results must be distances and indices, each ({len(flat)}, k)")
    columns = indices.shape[1] + 1
    check_cell_count(len(flat) * columns)
    names = values_per_shape(None, queries, "names", len(flat))
    labels = values_per_shape(None, queries, "labels", len(flat))
    pen = Pen.of(metric, flat[0], links, index.origin_)
    query_pen = Pen("curves") if partial else pen

    cells = []
    for row, query in enumerate(queries):
        view, label = view_of(flat[row]), "" if labels is None else as_texts(labels)[row]
        caption = [*in_two_lines("query" if names is None else str(names[row])), label]
        cells.append(_HitCell(row, 0, fit_to_square([flat[row]], view), [query_pen], INK, caption))
        ranks = np.flatnonzero(indices[row] >= 0)
        found = index.get_shapes(indices[row, ranks])
        for i, rank in enumerate(ranks):
            if partial:
                match = metric.match_part(query, found[i])
                outline = match.scale * flatten(found[i]) @ match.rotation.T + match.translation
                shapes, pens = [outline, flat[row]], [pen, query_pen]
            else:
                shapes, pens = [turn_onto(metric, query, found[i])], [pen]
            found_label = [] if found.labels is None else as_texts([found.labels[i]])
            colour = RED if label and found_label not in ([], [""], [label]) else BLUE
            caption = [*in_two_lines(found.names[i]), *found_label, f"{distances[row, rank]:.3f}"]
            cells.append(_HitCell(row, i + 1, fit_to_square(shapes, view), pens, colour, caption))

    extents = [np.vstack(cell.shapes) for cell in cells]
    longest = max(len(cell.caption) for cell in cells)
    grid = ShapeGrid(ax, len(flat), columns, extents, caption_lines=longest)
    for row, place, shapes, pens, colour, caption in cells:
        for shape, own, ink, weight in zip(shapes, pens, (colour, INK), (1, 1.4), strict=False):
            placed = grid.place(shape, row, place)
            own.draw(grid.ax, placed, ink, weight=weight * grid.weight, fill=0.15)
        grid.caption(row, place, caption)
    grid.ax.axvline(0.5, color=FAINT, linewidth=0.8)
    return grid.ax
