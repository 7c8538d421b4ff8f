"""Checking a mesh, and removing what scanners and file formats add to it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from shapemetric.support.arrays import FloatArray, IntArray, as_numbers

_LEAST_TRIANGLES = 100


class NoFaceError(ValueError):
    """Takes the reason."""

    def __str__(self) -> str:
        return f"the mesh holds no usable face: {self.args[0]}"


def checked(vertices: ArrayLike, triangles: ArrayLike) -> tuple[FloatArray, IntArray]:
    """The mesh as arrays, without the vertices that no triangle uses."""
    points, numbers = as_numbers(vertices, "vertices"), as_numbers(triangles, "triangles")
    if points.size == 0 or numbers.size == 0:
        raise NoFaceError("it is empty")
    for name, array in ("vertices", points), ("triangles", numbers):
        if array.ndim != 2 or array.shape[1] != 3:
            raise ValueError(f"{name} must be an array (n, 3), not {array.shape}")
    valid = (numbers >= 0) & (numbers < len(points)) & (numbers == np.floor(numbers))
    if not valid.all():
        row, column = np.argwhere(~valid)[0]
        raise ValueError(
            f"triangle {row} refers to vertex {numbers[row, column]:.15g}, "
            f"but the vertices are numbered from 0 to {len(points) - 1}"
        )
    corners = numbers.astype(np.int64)
    used = np.bincount(corners.ravel(), minlength=len(points)) > 0
    if (bad := used & ~np.isfinite(points).all(axis=1)).any():
        raise ValueError(f"vertex {bad.argmax()} is NaN or infinite")
    if len(corners) < _LEAST_TRIANGLES:
        raise NoFaceError(f"it has {len(corners)} triangles, and a face needs {_LEAST_TRIANGLES}")
    return points[used], (np.cumsum(used) - 1)[corners]


def welded(vertices: FloatArray, triangles: IntArray) -> tuple[FloatArray, IntArray]:
    """The mesh with equal vertices joined, as STL needs, and in an order that they alone fix."""
    order = np.argsort(vertices[:, 0] + 1j * vertices[:, 1])  # By x, then y; faster than lexsort.
    x, y, z = vertices[order].T
    new_place = np.append(True, (x[1:] != x[:-1]) | (y[1:] != y[:-1]))
    if (~new_place[1:] & (z[1:] != z[:-1])).any():
        order = order[np.argsort(np.cumsum(new_place) + 1j * z, kind="stable")]
        z = vertices[order, 2]
    new = new_place | np.append(True, z[1:] != z[:-1])
    number = np.empty(len(order), dtype=np.int64)
    number[order] = np.cumsum(new) - 1
    return vertices[order[new]], number[triangles]


def despiked(vertices: FloatArray, triangles: IntArray) -> FloatArray:
    """The vertices, with each spike moved to the middle of its neighbours.

    A spike lies farther from that middle than the neighbours do in root mean square.
    """
    # Each triangle adds its two other corners to each corner's sums.
    starts = np.arange(0, triangles.size + 1, 3)
    corners = csr_array((np.ones(triangles.size), triangles.ravel(), starts))
    uses = np.bincount(triangles.ravel())[:, None]
    vertices = vertices.copy()
    for _ in range(3):  # A tall spike hides a shorter one beside it.
        own = np.column_stack([vertices, _squares(vertices)])
        means = (corners.T @ (corners @ own) / uses - own) / 2
        middle, spread = means[:, :3], means[:, 3] - _squares(means[:, :3])
        spikes = (_squares(vertices - middle) > spread) & (uses[:, 0] > 2)
        if not spikes.any():
            break
        vertices[spikes] = middle[spikes]
    return vertices


def _squares(rows: FloatArray) -> FloatArray:
    squares: FloatArray = np.einsum("ij,ij->i", rows, rows)
    return squares
