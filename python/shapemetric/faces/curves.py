"""The steps from a mesh to its radial curves."""

import numpy as np
from numpy.typing import ArrayLike

from shapemetric.faces import surface
from shapemetric.faces.cutting import radial_curves
from shapemetric.faces.frame import Frame
from shapemetric.faces.locating import locate
from shapemetric.support.arrays import FloatArray, as_integer, as_numbers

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
    smoothing: float = 0.015,
) -> FloatArray:
    """Open curves that run outwards from a face's nose tip: a shape for ``CurveSetMetric``.

    The scan may be in any unit, and must face +z with y up to within about 30 degrees on each
    axis, unless ``pose`` is given. A mesh with no usable face raises ``ValueError``.

    Parameters
    ----------
    vertices, triangles
        Arrays (n, 3): the coordinates, and each triangle's vertex numbers from 0.
    nose_tip
        The curves start at the surface's point just in front of or behind this one. By default
        it is found.
    pose
        A rotation (3, 3) whose columns are the face's x, up and forward directions in the mesh's
        coordinates, so that ``vertices @ pose`` faces +z with y up. By default it is found.
    radius
        How far from the tip the curves end, in the mesh's unit. By default it follows the size
        of the face, and is about 75 mm for an adult.
    n_curves, n_points
        How many curves (4 to 360), and points on each (2 to 10,000).
    smoothing
        The standard deviation of a blur along each curve, as a share of its length, up to 0.2.
        With 0 the points lie on the mesh, except where a hole or a fold is bridged.

    Returns
    -------
    (n_curves, n_points, 3), in the mesh's own coordinates. Curve 0 runs up the nose, and the rest
    follow anticlockwise as seen from the front. A curve too damaged to use is all NaN.

    Examples
    --------
    >>> from shapemetric.datasets import make_face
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
    if len(points) == 1:
        raise surface.NoFaceError("all of its vertices coincide")
    # The work is done near the origin and at about size 1, whatever the mesh's place and unit.
    centre = np.median(points, axis=0)
    work = Frame(centre, _rotation(pose), np.abs(points - centre).max())
    points = surface.despiked(work.local(points), corners)

    origin = None if nose_tip is None else work.local(_argument(nose_tip, "nose_tip", (3,)))
    axes = None if pose is None else np.eye(3)
    reach = None if radius is None else radius / work.scale
    if origin is None or axes is None or reach is None:
        found = locate(points, corners, origin)
        origin = found.origin if origin is None else origin
        axes = found.axes if axes is None else axes
        reach = _RADIUS * found.scale if reach is None else reach
    face = Frame(origin, axes, reach)

    curves = radial_curves(face.local(points), corners, n_curves, n_points, blur)
    usable = np.isfinite(curves[:, 0, 0]).sum()
    if usable < n_curves / 5:
        raise surface.NoFaceError(
            f"only {usable} of {n_curves} curves run from the nose tip to the radius; "
            "a tightly cropped scan needs a smaller radius"
        )
    return np.ascontiguousarray(work.then(face).place(curves.swapaxes(1, 2)).swapaxes(1, 2))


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
