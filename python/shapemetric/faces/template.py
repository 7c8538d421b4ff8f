"""A schematic face, written from round adult proportions, that defines pose and size.

It is in millimetres, with the nose tip at the origin, x across, y up and z forward. It covers
the nose, eyes, upper cheeks and forehead, which expressions move least.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from shapemetric.support.arrays import FloatArray


def depth(x: FloatArray, y: FloatArray) -> FloatArray:
    surface: FloatArray = -21 + _parts(x, y).sum(axis=0)
    return surface


def _parts(x: FloatArray, y: FloatArray) -> FloatArray:
    """The head's curvature across and up, the nose, the eye sockets and the brows."""

    def bump(x0: float, y0: float, width: float, height: float) -> FloatArray:
        return np.exp(-(((np.abs(x) - x0) / width) ** 2) - ((y - y0) / height) ** 2)

    across, up = -(x**2) / 190 - (x / 30) ** 4, -((y - 10) ** 2) / 700
    # The nose rises along its ridge for 45 mm, and falls to the lip within 15.
    profile = np.exp(-((y / np.where(y > 0, 28, 11)) ** 2))
    nose = 21 * profile * np.exp(-((x / (10 + 5 * np.exp(-((y / 18) ** 2)))) ** 2))
    return np.array([across, up, nose, -10 * bump(24, 33, 16, 15), 3 * bump(25, 54, 30, 12)])


@dataclass(frozen=True)
class Samples:
    """Points of the template. Point ``n - 1 - i`` is the mirror image of point ``i``."""

    points: FloatArray  #: (3, n)
    normals: FloatArray  #: (3, n), scaled so that z is 1
    weights: FloatArray  #: (n,), summing to 1
    parts: FloatArray  #: (5, n): the terms of the depth, which people have more or less of


@cache
def samples(spacing: float) -> Samples:
    x, y = np.meshgrid(np.arange(spacing / 2, 52, spacing), np.arange(-21, 76, spacing))
    keep = (np.hypot(x / 54, (y - 32) / 48) < 1) | (np.hypot(x, y) < 25)
    x, y = np.append(x[keep], -x[keep][::-1]), np.append(y[keep], y[keep][::-1])
    slopes = [depth(x - dx, y - dy) - depth(x + dx, y + dy) for dx, dy in np.eye(2) / 2]
    weights = 1 + 2 * np.exp(-((x / 20) ** 2) - ((y - 10) / 30) ** 2)
    return Samples(
        np.array([x, y, depth(x, y)]),
        np.array([*slopes, np.ones_like(x)]),
        weights / weights.sum(),
        _parts(x, y),
    )


def motions(points: FloatArray, normals: FloatArray) -> FloatArray:
    """(7, n): the motion along the normals under a small turn (3), shift (3) and growth (1)."""
    turns = np.cross(points, normals, axis=0)
    return np.vstack([turns, normals, (points * normals).sum(axis=0)])


def likeness(points: FloatArray, gaps: FloatArray, weights: FloatArray) -> FloatArray:
    """From -1 to 1: how alike the template and a surface ``gaps`` (..., n) in front of it are.

    Only the relief beyond a quadric counts, since anything rounded has the rest. With reliefs a
    and b it is 2 <a, b> / (<a, a> + <b, b>), so a plane or a sphere scores about 0. Faces differ
    in depth, so a is first stretched towards b, within limits. ``weights`` are the samples', or 0
    where nothing is seen. A small patch of anything can fit, so the score falls once less than
    40% is seen.
    """
    x, y, z = points / 50
    quadric = np.array([np.ones_like(x), x, y, x * x, x * y, y * y])
    weights = weights / (1 + (gaps / 30) ** 4)  # What lies that far off is not part of the face.
    weighted = weights[..., None, :] * quadric
    both = np.stack(np.broadcast_arrays(z, z + gaps / 50), axis=-1)
    rounded = np.linalg.solve(weighted @ quadric.T + 1e-9 * np.eye(6), weighted @ both)
    a, b = np.moveaxis(both - quadric.T @ rounded, -1, 0)
    aa, ab, bb = (np.vecdot(weights, product) for product in (a * a, a * b, b * b))
    stretch = np.sqrt(bb / (aa + 1e-12)).clip(0.8, 1.5)
    score = 2 * stretch * ab / (stretch**2 * aa + bb + 1e-12)
    discounted: FloatArray = score * np.minimum(2.5 * weights.sum(axis=-1), 1)
    return discounted
