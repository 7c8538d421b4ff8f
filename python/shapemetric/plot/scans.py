"""A face scan with its curves."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from shapemetric.plot.geometry import flatten, pieces
from shapemetric.plot.layout import Scene
from shapemetric.plot.pen import dots, lines
from shapemetric.plot.style import BLUE, RED
from shapemetric.support.arrays import as_numbers

_LIGHT = np.array([-0.35, 0.45, 0.82])


def face(
    vertices: ArrayLike,
    triangles: ArrayLike,
    curves: ArrayLike | None = None,
    *,
    turn: float = 20.0,
    ax: Axes | None = None,
) -> Axes:
    """A shaded scan, seen from +z with y up, with its curves and the nose tip where they start.

    Parameters
    ----------
    curves
        In the scan's own coordinates. By default, those that ``facial_curves`` finds. They are
        drawn over the surface, also where it would hide them.
    turn
        Degrees to turn the head about y, which shows the curves' depth.
    """
    points, corners = flatten(vertices, "vertices"), as_numbers(triangles, "triangles")
    if points.shape[1] != 3:
        raise ValueError(f"vertices must be an array (n, 3), not {points.shape}")
    if corners.shape[1:] != (3,) or not np.isin(corners, np.arange(len(points))).all():
        raise ValueError(f"triangles must be an array (n, 3) of indices below {len(points)}")
    if curves is None:
        from shapemetric.faces import facial_curves

        curves = facial_curves(vertices, triangles)
    view = Rotation.from_euler("y", turn, degrees=True).as_matrix()
    paths = pieces(flatten(curves, "curves") @ view.T)

    facets = (points @ view.T)[corners.astype(np.int64)]
    normals = np.cross(facets[:, 1] - facets[:, 0], facets[:, 2] - facets[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    order = np.argsort(facets[:, :, 2].sum(axis=1))
    order = order[areas[order] > 0]
    if not len(order):
        raise ValueError("the mesh has no triangle with an area")
    # Either side of a triangle may face the viewer, since scans differ in their winding.
    lit = np.sign(normals[order, 2]) * (normals[order] @ _LIGHT) / areas[order]
    shades = np.repeat(0.5 + 0.45 * lit.clip(0)[:, None], 3, axis=1)

    ax = Scene(ax, facets[order, :, :2].reshape(-1, 2)).ax
    surface = PolyCollection(list(facets[order, :, :2]), color=shades, lw=0.3, rasterized=True)
    ax.add_collection(surface, autolim=False)
    lines(ax, paths, colors=BLUE, linewidths=1.1, zorder=2)
    if paths:
        dots(ax, paths[0][:1], s=22, color=RED, zorder=3)
    return ax
