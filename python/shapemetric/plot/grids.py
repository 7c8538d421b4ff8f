"""The thin-plate spline from one shape to another."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.interpolate import RBFInterpolator

from shapemetric.metrics.base import Metric
from shapemetric.plot.geometry import box, drawable, flatten, known, principal_axes, rank_of
from shapemetric.plot.layout import Scene, padded
from shapemetric.plot.pairs import matched_rows
from shapemetric.plot.pen import Pen, lines
from shapemetric.plot.style import RED
from shapemetric.support.arrays import FloatArray, as_integer, as_numbers

_CURVE_MATCHES = 60
_SET_STEPS = 4


def deformation(
    metric: Metric,
    a: ArrayLike,
    b: ArrayLike,
    *,
    magnify: float = 1.0,
    n_cells: int = 20,
    links: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A square grid on ``a``, bent by the thin-plate spline that carries ``a`` onto ``b``.

    The spline passes through landmarks. On curves it passes near the matched points, since an
    elastic match slides too freely to follow exactly. In 3D the grid is the plane that best fits
    ``a``.

    Parameters
    ----------
    magnify
        Multiplies the difference between the shapes.
    n_cells
        The grid's cells along its longer side.

    Examples
    --------
    >>> from shapemetric import ProcrustesMetric
    >>> square, kite = [[0, 1], [1, 0], [0, -1], [-1, 0]], [[0, 1], [1, 0.4], [0, -1], [-1, 0.4]]
    >>> ax = deformation(ProcrustesMetric(), square, kite)
    """
    n_cells = as_integer(n_cells, "n_cells", 1, 200)
    factor = as_numbers(magnify, "magnify")
    if factor.ndim or not np.isfinite(factor):
        raise ValueError(f"magnify must be a finite number, not {magnify!r}")
    match = metric.align(a, b)
    if isinstance(match, list):
        start, end = drawable(metric, metric.geodesic(a, b, 2), a)
        pairs = np.stack([start, end], axis=1)[np.isfinite(start + end).all(axis=1)]
        pairs = pairs[:: max(_SET_STEPS, len(pairs) // 500)]
    else:
        start, end = flatten(match.reference), flatten(match.aligned)
        pairs = matched_rows(match, _CURVE_MATCHES)
    pen = Pen.of(metric, start, links)

    # The trace of smoothing on landmarks lets them coincide.
    shift = _spline(pairs[:, 0], pairs[:, 1], 1e-10 if pen.kind == "landmarks" else 0.1)
    grid = [line + factor * shift(line) for line in _square_grid(start, n_cells)]
    end = start + factor * (end - start)

    scene = Scene(ax, np.vstack([*grid, start, end]))
    lines(scene.ax, [scene(line) for line in grid], colors="#9A9A9A", linewidths=0.5, zorder=0.5)
    pen.draw_change(scene.ax, scene(start), scene(end), RED, 1.6)
    return scene.ax


def _spline(
    source: FloatArray, target: FloatArray, smoothing: float
) -> Callable[[FloatArray], FloatArray]:
    """The displacement of least bending energy: kernel r^2 log r in a plane, and r in space."""
    axes, rank = principal_axes(source)[1], rank_of(source)
    if rank < 2:
        raise ValueError("the first shape lies on a line, so it fixes no deformation of a plane")
    basis = axes[:rank].T / box(source @ axes.T)[1].max()
    kernel = "thin_plate_spline" if rank == 2 else "linear"
    spline = RBFInterpolator(
        source @ basis, target - source, kernel=kernel, degree=1, smoothing=smoothing
    )
    return lambda points: np.asarray(spline(points @ basis))


def _square_grid(shape: FloatArray, n_cells: int) -> list[FloatArray]:
    """Finely sampled grid lines that cover a shape, in the plane that fits it best."""
    axes = np.eye(2) if shape.shape[1] == 2 else principal_axes(shape)[1][:2]
    origin = known(shape).mean(axis=0)
    centre, sides = box((shape - origin) @ axes.T)
    sides = padded(sides, 0.08, 0.3)
    cell = sides.max() / n_cells
    counts = np.ceil(sides / cell - 1e-9).astype(int)
    fine = 5
    x, y = np.meshgrid(*(np.linspace(-n / 2, n / 2, fine * n + 1) * cell for n in counts))
    points = origin + (centre + np.stack([x, y], axis=-1)) @ axes
    return [*points[::fine], *points.swapaxes(0, 1)[::fine]]
