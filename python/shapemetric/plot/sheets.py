"""Shapes side by side: a sample, and search results."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from shapemetric.plot.geometry import flatten_all, turned_onto
from shapemetric.plot.layout import Grid, fitted, rows_and_columns
from shapemetric.plot.marks import Column, Marks, as_texts, column
from shapemetric.plot.pen import Pen
from shapemetric.plot.style import BLUE, FAINT, GREY, INK, RED
from shapemetric.plot.views import View, view_of
from shapemetric.shapes import KINDS
from shapemetric.shapes.origin import Origin
from shapemetric.support.arrays import Collection, as_integer


def sheet(
    shapes: Collection,
    labels: Column = None,
    *,
    names: Column = None,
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
    classes = column(labels, shapes, "labels", len(flat))
    captions = [as_texts(c) for c in (column(names, shapes, "names", len(flat)), classes) if c]
    columns = None if columns is None else as_integer(columns, "columns", 1)
    rows, columns = rows_and_columns(len(flat), columns)

    pen = Pen.for_kind(kind, max(flat, key=len), links, Origin.of(shapes))
    cells = [fitted([shape], view_of(shape, view))[0] for shape in flat]
    grid = Grid(ax, rows, columns, cells, caption_lines=len(captions))
    colours = [GREY if c == FAINT else c for c in Marks(classes, len(flat)).colours]
    for i, cell in enumerate(cells):
        place = divmod(i, columns)
        pen.draw(grid.ax, grid.place(cell, *place), colours[i], weight=grid.weight, fill=0.15)
        if captions:
            grid.caption(*place, [caption[i] for caption in captions])
    return grid.ax


def hits(
    index: Any,
    queries: Collection,
    k: int = 5,
    *,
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
    results
        The distances and indices of a search already made. All are drawn, whatever ``k`` is.
    """
    queries = index.admit(queries)
    flat = flatten_all(queries)
    distances, indices = map(np.asarray, index.search(queries, k) if results is None else results)
    if indices.ndim != 2 or len(indices) != len(flat) or distances.shape != indices.shape:
        raise ValueError(f"results must be distances and indices, each ({len(flat)}, k)")
    columns = indices.shape[1] + 1
    rows_and_columns(len(flat) * columns, columns)
    names, labels = (column(None, queries, what, len(flat)) for what in ("names", "labels"))

    cells = []
    for row, query in enumerate(queries):
        pen, view = Pen.of(index.metric_, flat[row], links, index.origin_), view_of(flat[row])
        label = "" if labels is None else str(labels[row])
        caption = ["query" if names is None else names[row], label]
        cells.append((row, 0, pen, fitted([flat[row]], view)[0], INK, caption))
        ranks = np.flatnonzero(indices[row] >= 0)
        found = index.get_shapes(indices[row, ranks])
        for i, rank in enumerate(ranks):
            shape = fitted([turned_onto(index.metric_, query, found[i])], view)[0]
            found_label = [] if found.labels is None else [str(found.labels[i])]
            colour = RED if label and found_label not in ([], [""], [label]) else BLUE
            caption = [found.names[i], *found_label, f"{distances[row, rank]:.3f}"]
            cells.append((row, i + 1, pen, shape, colour, caption))

    caption_lines = max(len(cell[5]) for cell in cells)
    grid = Grid(ax, len(flat), columns, [cell[3] for cell in cells], caption_lines=caption_lines)
    for row, place, pen, shape, colour, caption in cells:
        pen.draw(grid.ax, grid.place(shape, row, place), colour, weight=grid.weight, fill=0.15)
        grid.caption(row, place, caption)
    grid.ax.axvline(0.5, color=FAINT, linewidth=0.8)
    return grid.ax
