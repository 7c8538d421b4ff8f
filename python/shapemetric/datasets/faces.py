"""A face-like surface, for examples and tests. It is no model of real faces."""

import numpy as np

from shapemetric.support.arrays import FloatArray, IntArray, as_integer

# Mirrored Gaussian bumps, in millimetres: x, y, half-width, half-height, height.
_FEATURES = np.array(
    [
        [0, 0, 11, 11, 17],  # the nose's tip
        [0, 20, 9, 17, 11],  # its ridge
        [13, -5, 6, 6, 5],  # its wings
        [31, 35, 17, 11, -11],  # eye sockets
        [26, 54, 24, 9, 4],  # brows
        [42, 8, 18, 18, 5],  # cheeks
        [0, -27, 20, 6, 7],  # upper lip
        [0, -40, 17, 5, 6],  # lower lip
        [0, -67, 20, 13, 11],  # chin
    ]
)
_HEAD = np.array([76.0, 125.0, 80.0])  # The half-axes of the ellipsoid that carries them.


def make_face(
    identity: int = 0, *, expression: float = 0.0, spacing: float = 2.5
) -> tuple[FloatArray, IntArray]:
    """The vertices and triangles of a face-like surface with holes at the eyes.

    It is in millimetres and faces +z with y up. The nose tip is near x = y = 0.

    Parameters
    ----------
    identity
        Each number from 0 up gives another face.
    expression
        From 0 to 1: how far the mouth opens and the cheeks lift.
    spacing
        The distance between vertices, from 0.25 to 10.

    Examples
    --------
    >>> vertices, triangles = make_face(7, expression=0.5)
    >>> vertices.shape[1], triangles.shape[1]
    (3, 3)
    """
    rng = np.random.default_rng(as_integer(identity, "identity", 0))
    if not 0 <= expression <= 1:
        raise ValueError(f"expression must be from 0 to 1, not {expression}")
    if not 0.25 <= spacing <= 10:
        raise ValueError(f"spacing must be from 0.25 to 10, not {spacing}")

    across, up = (spacing * np.arange(-(end // spacing), end // spacing + 1) for end in (72, 95))
    x, y = (grid.ravel() for grid in np.meshgrid(across, up))
    inside = 1 - (x / _HEAD[0]) ** 2 - ((y - 10) / _HEAD[1]) ** 2
    z = _HEAD[2] * rng.uniform(0.85, 1.15) * np.sqrt(np.maximum(inside, 0))

    def bump(x0: float, y0: float, width: float, height: float) -> FloatArray:
        one, mirrored = (np.exp(-(((x - at) / width) ** 2)) for at in (x0, -x0))
        overlap = 1 + np.exp(-((2 * x0 / width) ** 2))
        both: FloatArray = (one + mirrored) / overlap * np.exp(-(((y - y0) / height) ** 2))
        return both

    for *place, height in _FEATURES * rng.uniform(0.85, 1.15, _FEATURES.shape):
        z += height * bump(*place)
    for place in rng.uniform([0, -70, 10, 10], [60, 80, 20, 20], (30, 4)):
        z += rng.normal(0, 1.2) * bump(*place)

    eyes = np.hypot((np.abs(x) - 31) / 11, (y - 35) / 4) < 1
    mouth = (np.abs(x) < 20) & (np.abs(y + 34) <= spacing / 2) & (expression > 0.3)
    jaw = np.exp(-((x / 45) ** 2)) / (1 + np.exp((y + 34) / 2))
    z += expression * (3 * bump(35, -10, 16, 16) - 4 * jaw)
    vertices = np.column_stack([x, y - 10 * expression * jaw, z]) * rng.uniform(0.93, 1.07, 3)

    corner = np.arange(len(x)).reshape(len(up), -1)[:-1, :-1].reshape(-1, 1, 1)
    row = len(across)
    triangles = (corner + np.array([[0, 1, row + 1], [0, row + 1, row]])).reshape(-1, 3)
    triangles = triangles[((inside > 0.1) & ~eyes & ~mouth)[triangles].all(axis=1)]
    used, renumbered = np.unique(triangles, return_inverse=True)
    return vertices[used], renumbered.reshape(-1, 3).astype(np.int64)
