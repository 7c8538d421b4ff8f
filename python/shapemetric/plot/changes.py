"""Cells that each show a shape over the mean, for the pictures of modes and effects."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from shapemetric.plot.grids import bent, draw_grid, square_grid
from shapemetric.plot.layout import Grid, fitted
from shapemetric.plot.pen import Pen
from shapemetric.plot.views import View, view_of
from shapemetric.support.arrays import FloatArray

_GRID_CELLS = 16


def draw_changes(
    pen: Pen,
    mean: FloatArray,
    shapes: Sequence[FloatArray],
    colours: Sequence[str],
    size: tuple[int, int],
    *,
    grid: bool,
    view: View,
    captions: bool = False,
    ax: Axes | None,
) -> Grid:
    """Flattened ``shapes``, whose rows match the mean's, in ``size`` rows and columns."""
    square = square_grid(mean, _GRID_CELLS, view) if grid else []
    layers = [[mean, shape, *(bent(square, mean, shape, pen) if grid else [])] for shape in shapes]
    parts = fitted([part for layer in layers for part in layer], view_of(mean, view))
    cells = Grid(
        ax, *size, [np.vstack(parts)], caption_lines=captions, beside=0.6, widest=3 if grid else 2
    )
    each = len(layers[0])
    for i, colour in enumerate(colours):
        start, end, *bent_lines = (
            cells.place(part, *divmod(i, size[1])) for part in parts[i * each : (i + 1) * each]
        )
        draw_grid(cells.ax, bent_lines, 0.7 * cells.weight)
        pen.draw_change(cells.ax, start, end, colour, cells.weight)
    return cells
