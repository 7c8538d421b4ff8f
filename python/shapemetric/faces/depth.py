"""A mesh as seen from +z: an image of its depth, whatever its density and winding."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from shapemetric.support.arrays import FloatArray, IntArray


def expand(counts: IntArray) -> tuple[IntArray, IntArray]:
    """Every pair (i, k) with k < counts[i], as two arrays."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


@dataclass(frozen=True)
class DepthImage:
    """``z[i, j]`` is the greatest z at (x, y) = corner + (i, j) * pixel, or NaN."""

    z: FloatArray
    corner: FloatArray
    pixel: float

    @classmethod
    def render(
        cls, vertices: FloatArray, triangles: IntArray, box: FloatArray, pixel: float
    ) -> Self:
        """The image of the rectangle from ``box[0]`` to ``box[1]``."""
        shape = np.ceil((box[1] - box[0]) / pixel).astype(np.int64) + 1
        corners = np.ascontiguousarray(triangles.T)
        x, y = (((vertices[:, axis] - box[0, axis]) / pixel)[corners] for axis in (0, 1))
        left, width = _pixels_spanned(x, shape[0])
        bottom, height = _pixels_spanned(y, shape[1])
        seen = np.flatnonzero(width * height)
        x, y, z = x[:, seen], y[:, seen], vertices[:, 2][corners[:, seen]]
        left, width, bottom, height = left[seen], width[seen], bottom[seen], height[seen]

        image = np.full(shape.prod(), -np.inf)
        # Batches bound the memory that a mesh of large triangles takes.
        batch = np.cumsum(width * height) // 1_000_000
        for part in np.split(np.arange(len(seen)), np.flatnonzero(np.diff(batch)) + 1):
            owner, place = expand(width[part] * height[part])
            owner = part[owner]
            i, j = np.divmod(place, height[owner])
            i, j = i + left[owner], j + bottom[owner]
            (x0, x1, x2), (y0, y1, y2) = x.take(owner, axis=1) - i, y.take(owner, axis=1) - j
            areas = np.array([x1 * y2 - x2 * y1, x2 * y0 - x0 * y2, x0 * y1 - x1 * y0])
            with np.errstate(divide="ignore", invalid="ignore"):
                barycentric = areas / areas.sum(axis=0)
                inside = barycentric.min(axis=0) > -1e-9
                inside &= barycentric.max(axis=0) < 2
                depth = (barycentric * z.take(owner, axis=1)).sum(axis=0)
            np.maximum.at(image, (i * shape[1] + j)[inside], depth[inside])
        image[np.isinf(image)] = np.nan
        return cls(image.reshape(shape), box[0], pixel)

    def without_pits(self, width: int, depth: float) -> Self:
        """With holes for pits under ``width`` pixels wide: what is seen through a hole."""
        closed = ndimage.grey_closing(np.fmax(self.z, -np.inf), width)
        return replace(self, z=np.where(self.z < closed - depth, np.nan, self.z))

    def smoothed(self, sigma: float) -> Self:
        """Blurred over ``sigma`` pixels. Holes stay holes, and do not spread."""
        known = np.isfinite(self.z)
        total = ndimage.gaussian_filter(np.where(known, self.z, 0), sigma, truncate=3)
        weight = ndimage.gaussian_filter(known.astype(np.float64), sigma, truncate=3)
        return replace(self, z=total / np.where(known, weight, np.nan))

    def filled(self) -> FloatArray:
        """``z`` with each unknown pixel taken from the nearest known one."""
        nearest = ndimage.distance_transform_edt(
            np.isnan(self.z), return_distances=False, return_indices=True
        )
        filled: FloatArray = self.z[tuple(nearest)]
        return filled

    def at(self, x: FloatArray, y: FloatArray) -> FloatArray:
        """The depth between the pixels: NaN beside a hole and outside the image."""
        places = [(x - self.corner[0]) / self.pixel, (y - self.corner[1]) / self.pixel]
        depth: FloatArray = ndimage.map_coordinates(self.z, places, order=1, cval=np.nan)
        return depth


def _pixels_spanned(corners: FloatArray, size: int) -> tuple[IntArray, IntArray]:
    """Along one axis: the first pixel within each triangle's extent, and how many there are."""
    first = np.ceil(corners.min(axis=0)).clip(0, size).astype(np.int64)
    last = np.floor(corners.max(axis=0)).clip(-1, size - 1).astype(np.int64)
    return first, np.maximum(last - first + 1, 0)
