"""Cutting radial curves from a mesh whose nose tip is at the origin and which faces +z."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from shapemetric.faces.depth import DepthImage, expand
from shapemetric.support.arrays import FloatArray, IntArray

#: Points of a half-plane: the distance from the z axis, plus i z.
_Planar: TypeAlias = NDArray[np.complex128]

_STATIONS = 200
# As shares of the radius: the longest hole that is bridged, and the most that an end may lack.
_LONGEST_HOLE, _LONGEST_LACK = 0.2, 0.04
_JUMP = 0.03  # A longer step between two stations has left the surface.


def radial_curves(
    vertices: FloatArray, triangles: IntArray, n_curves: int, n_points: int, smoothing: float
) -> FloatArray:
    """(n_curves, n_points, 3): the sections by half-planes round the z axis, out to distance 1."""
    triangles = _near_origin(vertices, triangles)
    tip = np.array([0, 0, _depth_at_origin(vertices, triangles)])
    angles = 2 * np.pi * np.arange(n_curves) / n_curves
    directions = np.column_stack([-np.sin(angles), np.cos(angles)])  # From +y, anticlockwise.
    stations = _stations(*_sections(vertices - tip, triangles, directions), n_curves)
    profiles = np.full((n_curves, _STATIONS), np.nan, dtype=np.complex128)
    for profile, points in zip(profiles, stations, strict=True):
        found = _without_detours(points)
        hole, lack = np.diff(found).max(initial=0), _STATIONS - found[-1]
        if hole <= _LONGEST_HOLE * _STATIONS and lack <= _LONGEST_LACK * _STATIONS:
            profile[:] = _resampled(points[found], _STATIONS)
    if smoothing > 0:
        profiles = _smoothed(profiles, smoothing * _STATIONS)

    curves = np.full((n_curves, n_points, 3), np.nan)
    for index in np.flatnonzero(np.isfinite(profiles[:, 0])):
        profile = _resampled(profiles[index], n_points)
        curves[index] = np.column_stack([np.outer(profile.real, directions[index]), profile.imag])
    curves += tip
    return curves


def _near_origin(vertices: FloatArray, triangles: IntArray) -> IntArray:
    """The triangles that are not wholly beyond one side of a cube round the curves."""
    beyond = np.hstack([vertices > 1.1, vertices < -1.1]) @ (1 << np.arange(6))
    near: IntArray = triangles[np.bitwise_and.reduce(beyond[triangles.T]) == 0]
    return near


def _depth_at_origin(vertices: FloatArray, triangles: IntArray) -> float:
    """Where the z axis meets the nose, or 0 if there is a hole."""
    depth = DepthImage.render(vertices, triangles, np.zeros((2, 2)), 1.0).z[0, 0]
    return float(depth) if abs(depth) < 0.05 else 0.0


def _sections(
    vertices: FloatArray, triangles: IntArray, directions: FloatArray
) -> tuple[IntArray, _Planar, _Planar]:
    """Each segment in which a half-plane meets a triangle: its curve, and its two ends."""
    count = len(directions)
    corners = np.ascontiguousarray(triangles.T)
    x, y, z = vertices.T
    turns = (np.arctan2(-x, y) / (2 * np.pi) * count)[corners]
    turns = turns[0] + (turns - turns[0] + count / 2) % count - count / 2
    first = np.ceil(turns.min(axis=0) - 1e-6).astype(np.int64)
    spanned = np.floor(turns.max(axis=0) + 1e-6).astype(np.int64) - first + 1
    spanned[np.ptp(turns, axis=0) > 0.499 * count] = count  # The triangle is on the axis.
    owner, place = expand(spanned)
    curve = (first[owner] + place) % count

    corners = corners.take(owner, axis=1)
    dx, dy = directions[curve].T
    side, within = x[corners] * dy - y[corners] * dx, x[corners] * dx + y[corners] * dy
    points = within + 1j * z[corners]
    above = side > 0
    crossed = above != np.roll(above, -1, axis=0)
    segment, edge = np.nonzero(crossed.T)  # Two edges of each triangle that is cut.
    start, end = (edge, segment), ((edge + 1) % 3, segment)
    share = side[start] / (side[start] - side[end])
    ends = points[start] + share * (points[end] - points[start])
    return curve[segment[::2]], ends[::2], ends[1::2]


def _stations(curve: IntArray, a: _Planar, b: _Planar, n_curves: int) -> _Planar:
    """(n_curves, _STATIONS + 1): each section's foremost point at evenly spaced distances.

    Going by distance from the tip needs no connectivity, follows the underside of the nose, and
    passes over what lies behind the skin, such as the inside of the nostrils and lips.
    """
    proper = a != b
    curve, a, b = curve[proper], a[proper], b[proper]
    length, along = np.abs(b - a), (b - a) / np.abs(b - a)
    foot = -(a * along.conj()).real  # Where along the segment's line the origin is nearest.
    nearest, farthest = np.abs(a + foot.clip(0, length) * along), np.maximum(abs(a), abs(b))
    first = np.ceil(nearest * _STATIONS).clip(1, _STATIONS + 1).astype(np.int64)
    last = np.floor(farthest * _STATIONS).clip(0, _STATIONS).astype(np.int64)
    owner, place = expand(np.maximum(last - first + 1, 0))
    station = first[owner] + place

    foot, a = foot[owner], a[owner]
    reach = np.sqrt(np.maximum((station / _STATIONS) ** 2 - abs(a) ** 2 + foot**2, 0))
    elevation = np.full((n_curves, _STATIONS + 1), -np.inf)
    for position in foot - reach, foot + reach:
        point = a + position * along[owner]
        met = (position > -1e-9) & (position < length[owner] + 1e-9) & (point.real > 0)
        np.maximum.at(elevation, (curve[owner][met], station[met]), np.angle(point[met]))
    elevation[:, 0] = 0
    elevation[np.isinf(elevation)] = np.nan
    stations: _Planar = np.linspace(0, 1, _STATIONS + 1) * np.exp(1j * elevation)
    return stations


def _without_detours(profile: _Planar) -> IntArray:
    """The stations that lie on the skin.

    A stretch that is reached by a jump and left by a jump back is something in front of the face,
    or something seen through a hole in it.
    """
    found = np.flatnonzero(np.isfinite(profile))
    while True:
        points = profile[found]
        steps = np.abs(np.diff(points))
        jumps = np.flatnonzero(steps > _JUMP + np.diff(found) / _STATIONS)
        if len(jumps) < 2:
            return found
        out, back = jumps[:, None], jumps[None, :]
        excess = steps[out] + steps[back] - 1.5 * np.abs(points[back + 1] - points[out])
        excess[back <= out] = 0
        i, j = np.unravel_index(excess.argmax(), excess.shape)
        if excess[i, j] <= 0:
            return found
        found = np.delete(found, slice(jumps[i] + 1, jumps[j] + 1))


def _resampled(profile: _Planar, count: int) -> _Planar:
    arc = np.append(0, np.cumsum(np.abs(np.diff(profile))))
    return np.interp(np.linspace(0, arc[-1], count), arc, profile)


def _smoothed(profiles: _Planar, sigma: float) -> _Planar:
    """Each row blurred. Continuing it through its ends by point reflection keeps them in place."""
    count = profiles.shape[1]
    longer = np.pad(profiles, [(0, 0), (count - 1, count - 1)], "reflect", reflect_type="odd")
    blurred: _Planar = ndimage.gaussian_filter1d(longer, sigma)[:, count - 1 : 2 * count - 1]
    return blurred
