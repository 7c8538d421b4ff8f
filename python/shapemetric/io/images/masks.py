"""From pixels to outlines: which pixels are an object, and where its boundary runs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.measure import find_contours, label

from shapemetric.support.arrays import FloatArray

Pixels = NDArray[Any]
_EIGHT_NEIGHBOURS = np.ones((3, 3), dtype=bool)


class Region(NamedTuple):
    """One object: its number in the image, and its pixels within its bounding box."""

    number: int
    mask: Pixels
    top: int
    left: int
    area: int
    #: With the smaller pieces that have the same number.
    whole_area: int
    on_edge: bool


def _border(pixels: Pixels) -> Pixels:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def silhouette(pixels: Pixels, foreground: str | None) -> Pixels:
    """The object's pixels in an image (rows, columns) or (rows, columns, channels)."""
    if pixels.ndim == 3:
        if pixels.shape[2] in (2, 4):
            pixels, alpha = pixels[..., :-1], pixels[..., -1]
            opaque = alpha > alpha.max() / 2
            if opaque.any() and not _border(opaque).all():
                if not _is_card(pixels, opaque):
                    return np.asarray(opaque)
                rim = opaque & ~ndimage.binary_erosion(opaque)
                pixels = np.where(opaque[..., None], pixels, np.median(pixels[rim], axis=0))
        # The channel with most contrast, since two colours can be equally bright.
        pixels = pixels[..., np.argmax([pixels[..., c].std() for c in range(pixels.shape[2])])]
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    light: Pixels = pixels > threshold_otsu(pixels)
    if not light.any():
        return light
    if foreground is None:
        # A closely cropped object can hold most of the border, but seldom the corners too.
        corners = light[[0, 0, -1, -1], [0, -1, 0, -1]]
        foreground = "dark" if _border(light).mean() + corners.mean() > 1 else "light"
    return light if foreground == "light" else ~light


def _is_card(colours: Pixels, opaque: Pixels) -> bool:
    """Whether the opaque part is itself a picture, as in a screenshot with a clear margin."""
    box = opaque.any(axis=0).sum() * opaque.any(axis=1).sum()
    if opaque.sum() < 0.9 * box:
        return False
    shades = colours[opaque].mean(axis=1)
    light = shades > shades.max() / 2
    return bool(0.02 < light.mean() < 0.98 and shades[~light].mean() < shades[light].mean() / 4)


def is_framed(region: Region, shape: tuple[int, ...]) -> bool:
    """Whether a region may be the ground inside a line that was drawn round the image."""
    margin = max(np.subtract(shape[:2], region.mask.shape))
    hollow = region.area < 0.98 * region.mask.size
    return bool(margin <= 8 and hollow and _border(region.mask).all())


def is_label_image(pixels: Pixels, *, expected: bool) -> bool:
    """Whether the values number objects, and are not shades of grey.

    Unless objects are ``expected``, there must also be a ground of 0 and few pieces to a value.
    """
    if pixels.ndim != 2 or pixels.dtype == bool or not (expected or pixels.min() == 0):
        return False
    values = np.unique(pixels[pixels > 0])
    if len(values) < 2 or not np.isfinite(values).all() or (values % 1).any():
        return False
    # Shading and soft edges scatter each value over thin strips; an object has an inside.
    middle = pixels[1:-1, 1:-1]
    inside = middle > 0
    for neighbour in (pixels[:-2, 1:-1], pixels[2:, 1:-1], pixels[1:-1, :-2], pixels[1:-1, 2:]):
        inside &= neighbour == middle
    if 2 * len(np.unique(middle[inside])) < len(values):
        return False
    if expected:  # two shades, neither of them 0, are an object and its ground
        return bool(len(values) > 2 or pixels.min() <= 0)
    if pixels.dtype == np.uint8 and values[-1] == 255 and len(values) < 100:
        return False  # a drawing in white and a few greys
    _, pieces = label(np.searchsorted(values, pixels, side="right"), return_num=True)
    return bool(pieces <= 3 * len(values))


def regions(pixels: Pixels) -> Iterator[Region]:
    """The connected parts of a mask, or the largest part of each value of a label image."""
    if pixels.dtype == bool:
        numbered, count = ndimage.label(pixels, _EIGHT_NEIGHBOURS)
        values = np.arange(1, count + 1)
    else:
        values = np.unique(pixels[(pixels > 0) & np.isfinite(pixels)])
        numbered = np.where(np.isfinite(pixels), np.searchsorted(values, pixels, side="right"), 0)
    height, width = pixels.shape
    for index, (rows, columns) in enumerate(ndimage.find_objects(numbered)):
        mask = numbered[rows, columns] == index + 1
        whole = int(mask.sum())
        if pixels.dtype != bool:
            parts, _ = ndimage.label(mask, _EIGHT_NEIGHBOURS)
            mask = parts == np.bincount(parts[mask]).argmax()
        on_edge = (
            (rows.start == 0 and mask[0].any())
            or (rows.stop == height and mask[-1].any())
            or (columns.start == 0 and mask[:, 0].any())
            or (columns.stop == width and mask[:, -1].any())
        )
        number, area = int(values[index]), int(mask.sum())
        yield Region(number, mask, rows.start, columns.start, area, whole, bool(on_edge))


def outline(region: Region) -> FloatArray:
    """The outer boundary, anticlockwise with y up, half way between pixel centres."""
    outside, _ = ndimage.label(np.pad(~region.mask, 1, constant_values=True))
    (contour,) = find_contours(
        outside != outside[0, 0], 0.5, fully_connected="high", positive_orientation="high"
    )
    rows, columns = contour[:-1].T - 1
    return np.column_stack([columns + region.left, -(rows + region.top)])


def smoothed(points: FloatArray, sigma: float) -> FloatArray:
    """A closed outline under a Gaussian of ``sigma`` pixels along its length."""
    ring = np.vstack([points, points[:1]])
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(ring, axis=0), axis=1))])
    if sigma == 0 or along[-1] == 0:
        return points
    count = int(np.clip(np.ceil(along[-1]), len(points), 100 * len(points)))
    steps = np.linspace(0, along[-1], count, endpoint=False)
    even = np.column_stack([np.interp(steps, along, axis) for axis in ring.T])
    width = min(sigma * count / along[-1], count)
    return np.asarray(ndimage.gaussian_filter1d(even, width, axis=0, mode="wrap"))
