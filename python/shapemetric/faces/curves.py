"""The steps from a mesh to its radial curves."""

import numpy as np
from numpy.typing import ArrayLike

from shapemetric._arrays import FloatArray, as_integer, as_numbers
from shapemetric.faces import surface
from shapemetric.faces.cutting import radial_curves, surface_depth
from shapemetric.faces.frame import Frame
from shapemetric.faces.locating import locate

_RADIUS = 75.0  # In the template's millimetres.


def facial_curves(
    vertices: ArrayLike,
    triangles: ArrayLike,
    *,
    nose_tip: ArrayLike | None = None,
    pose: ArrayLike | None = None,
    radius: float | None = None,
    n_curves: int = 40,
    n_points: int = 101,
    smoothing: float = 0.02,
) -> FloatArray:
    """Open curves that run outwards from a face's nose tip: a shape for ``CurveSetMetric``.

    The scan may be in any unit, and must face +z with y up to within about 30 degrees on each
    axis, unless ``pose`` is given. A mesh with no usable face raises ``ValueError``.

    Parameters
    ----------
    vertices, triangles
        Arrays (n, 3): the coordinates, and each triangle's vertex numbers from 0.
    nose_tip
        The point that the curves start from. By default it is found.
    pose
        A rotation (3, 3) whose columns are the face's x, up and forward directions in the mesh's
        coordinates, so that ``vertices @ pose`` faces +z with y up. By default it is found.
    radius
        How far from the tip the curves end, in the mesh's unit. By default it follows the size
        of the face, and is about 75 mm for an adult.
    n_curves, n_points
        How many curves (4 to 360), and points on each (2 to 10,000).
    smoothing
        The standard deviation of a blur along each curve, as a share of the radius, up to 0.2.
        With 0 the points lie on the mesh, except where a hole or a fold is bridged.

    Returns
    -------
    (n_curves, n_points, 3), in the mesh's own coordinates. Curve 0 runs up the nose, and the rest
    follow anticlockwise as seen from the front. A curve too damaged to use is all NaN.

    Examples
    --------
    >>> from shapemetric.datasets.faces import make_face
    >>> facial_curves(*make_face()).shape
    (40, 101, 3)
    """
    n_curves = as_integer(n_curves, "n_curves", 4, 360)
    n_points = as_integer(n_points, "n_points", 2, 10_000)
    blur = float(_argument(smoothing, "smoothing", ()))
    if not 0 <= blur <= 0.2:
        raise ValueError(f"smoothing must be from 0 to 0.2, not {smoothing}")
    if radius is not None and _argument(radius, "radius", ()) <= 0:
        raise ValueError(f"radius must be positive, not {radius}")

    points, corners = surface.welded(*surface.checked(vertices, triangles))
    low, high = points.min(axis=0), points.max(axis=0)
    if (low == high).all():
        raise surface.NoFaceError("all of its vertices coincide")
    given = Frame(low / 2 + high / 2, _rotation(pose), np.max(high / 2 - low / 2))
    points = surface.despiked(given.local(points), corners)
    tip = None if nose_tip is None else given.local(_argument(nose_tip, "nose_tip", (3,)))

    axes, reach = np.eye(3), 0.0 if radius is None else radius / given.scale
    if tip is None or pose is None or radius is None:
        found = locate(points, corners, tip)
        axes = found.axes if pose is None else axes
        reach = reach or _RADIUS * found.scale
    face = Frame(found.origin if tip is None else tip, axes, np.asarray(reach))

    points = face.local(points)
    near = np.einsum("ij,ij->i", points, points) < 1.2**2
    corners = corners[near[corners[:, 0]] | near[corners[:, 1]] | near[corners[:, 2]]]
    start = np.zeros(3)
    depth = surface_depth(points, corners)
    if abs(depth) < 0.05:
        start[2] = depth
    curves = radial_curves(points - start, corners, n_curves, n_points, blur) + start
    usable = np.isfinite(curves[:, 0, 0]).sum()
    if usable < n_curves / 5:
        raise surface.NoFaceError(
            f"only {usable} of {n_curves} curves reach from the tip to the radius"
        )
    return given.place(face.place(curves.reshape(-1, 3).T)).T.reshape(curves.shape).copy()


def _argument(value: ArrayLike, name: str, shape: tuple[int, ...]) -> FloatArray:
    array = as_numbers(value, name)
    if array.shape != shape or not np.isfinite(array).all():
        wanted = f"an array {shape} of finite numbers" if shape else "a finite number"
        raise ValueError(f"{name} must be {wanted}")
    return array


def _rotation(pose: ArrayLike | None) -> FloatArray:
    if pose is None:
        return np.eye(3)
    matrix = _argument(pose, "pose", (3, 3))
    left, stretch, right = np.linalg.svd(matrix)
    if np.abs(stretch - 1).max() > 0.02 or np.linalg.det(matrix) < 0:
        raise ValueError("pose must be a rotation: orthonormal, with determinant 1")
    rotation: FloatArray = left @ right
    return rotation
