"""Photographs, which one threshold misreads: uneven light, dim rims, highlights and sheets."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.morphology import convex_hull_image

from shapemetric.io.images.pixels import (
    EIGHT_NEIGHBOURS,
    Pixels,
    border,
    neighbours,
    numbered_pieces,
)
from shapemetric.io.problems import notice, refusal

#: Light is judged on a copy of about this many pixels a side, and edges on a larger one.
_SIDE, _SIDE_FOR_EDGES = 200, 600
#: Across a true edge, the shade changes by this share of the contrast within a few such pixels.
_LEAST_STEP = 0.3
#: A true hole's shade is within this share of the contrast from the ground's.
_LIKE_THE_GROUND = 0.25
#: What meets the frame in so many places is a patterned ground.
_MOST_CONTACTS = 8
#: So is a ground that is full of edges, if the threshold takes so many scraps of it for objects.
_MOST_SCRAPS = 5


def is_photograph(pixels: Pixels) -> bool:
    """Whether an image is in many shades, and not in two flat ones with soft edges."""
    step = max(1, min(pixels.shape[:2]) // 100)
    shades = np.nan_to_num(pixels[::step, ::step].astype(np.float64), posinf=0, neginf=0)
    shades = shades.sum(axis=2) if shades.ndim == 3 else shades
    values, counts = np.unique(shades, return_counts=True)
    if len(values) < 16:
        return False
    is_light = shades > threshold_otsu(shades)
    dark, light = np.median(shades[~is_light]), np.median(shades[is_light])
    stray = np.minimum(abs(shades - dark), abs(shades - light)) / (light - dark)
    insides = (stray[ndimage.binary_erosion(side, iterations=2)] for side in (is_light, ~is_light))
    return bool(
        np.sort(counts)[-2:].sum() < 0.3 * shades.size
        or np.mean(stray < 0.15) < 0.8
        or any(len(inside) > 20 and np.median(inside) > 0.02 for inside in insides)
    )


def photographed(source: object, shades: Pixels, mask: Pixels, foreground: str | None) -> Pixels:
    """The objects of a photograph, for which Otsu's threshold gave ``mask``."""
    shades = shades.astype(np.float32)
    is_light = shades[mask].mean() > shades[~mask].mean()
    sheet = None if foreground == "light" else _sheet(shades, mask if is_light else ~mask)
    if sheet is not None:
        return _on_sheet(source, shades, sheet, foreground)
    if _follows_the_light(shades, mask):
        mask = _within_sharpest_edges(_against_the_ground(shades))
        if not mask.any() or _follows_the_light(shades, mask):
            raise _not_told_apart(source, "is lit so unevenly")
    else:
        mask = _within_sharpest_edges(shades if is_light else -shades)
    if foreground is None and _is_amid_pattern(_small(shades), _small(mask)):
        raise _not_told_apart(source, "has so patterned a ground")
    return mask


def _not_told_apart(source: object, why: str) -> ValueError:
    return refusal(
        source,
        f"{why} that the object cannot be told from the ground; segment it first and give the "
        "mask, or give the shade that parts the two with threshold (--threshold)",
    )


def _small(pixels: Pixels, side: int = _SIDE) -> Pixels:
    step = max(1, max(pixels.shape) // side)
    return pixels[::step, ::step]


def _enlarged(small: Pixels, like: Pixels) -> Pixels:
    rows, columns = (np.arange(n) * m // n for n, m in zip(like.shape, small.shape, strict=True))
    return np.asarray(small[np.ix_(rows, columns)])


def _largest(mask: Pixels) -> Pixels:
    pieces = numbered_pieces(mask)
    return np.asarray(pieces == 1 + np.bincount(pieces.ravel(), minlength=2)[1:].argmax())


def _edges(shades: Pixels, mask: Pixels) -> Pixels:
    """Where the shades change as they do across a true edge of ``mask``."""
    contrast = abs(shades[mask].mean() - shades[~mask].mean())
    change = ndimage.morphological_gradient(ndimage.median_filter(shades, 3), 5)
    return np.asarray(change >= _LEAST_STEP * contrast)


def _blunt_share(shades: Pixels, mask: Pixels) -> float:
    """How much of the mask's boundary lies where the shades have no edge."""
    boundary = mask & ~ndimage.binary_erosion(mask, border_value=1)
    return float(np.mean(~_edges(shades, mask)[boundary]))


def _is_amid_pattern(shades: Pixels, mask: Pixels) -> bool:
    """Whether the largest object often meets the frame, or lies among edges and scraps."""
    largest = _largest(mask)
    if np.count_nonzero(np.diff(border(largest))) >= 2 * _MOST_CONTACTS:
        return True
    near = ndimage.binary_dilation(largest, iterations=12) & ~largest
    ground = near & ~ndimage.binary_dilation(mask, iterations=4)
    # Noise crosses the threshold in single pixels, and clutter in patches.
    _, scraps = ndimage.label(ndimage.binary_opening(mask & near, np.ones((2, 2))))
    return bool(
        scraps >= _MOST_SCRAPS and ground.any() and _edges(shades, mask)[ground].mean() > 1 / 3
    )


def _follows_the_light(shades: Pixels, mask: Pixels) -> bool:
    """Whether the mask takes in a part of the border, and is cut off where nothing has an edge."""
    shades, mask = _small(shades), _small(mask)
    pieces = numbered_pieces(mask)
    outer = mask & np.isin(pieces, border(pieces))
    if mask.all() or border(outer).sum() < 0.1 * sum(mask.shape):
        return False
    return _blunt_share(shades, outer) > 0.3


def _against_the_ground(shades: Pixels, sheet: Pixels | None = None) -> Pixels:
    """How far each pixel differs from the ground, whose shade is a smooth surface.

    The surface is a cubic. It is first fitted to the rim of the sheet or of the image, and then to
    all that agrees with it.
    """
    rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) for side in shades.shape)
    small, (y, x) = _small(shades), map(_small, np.broadcast_arrays(rows[:, None], columns))
    within = np.ones(small.shape, dtype=bool) if sheet is None else _small(sheet)
    ground = within & ~ndimage.binary_erosion(within, iterations=1 + min(small.shape) // 14)
    terms = np.polynomial.polynomial.polyvander2d(y, x, [3, 3])
    degrees = np.add.outer(range(4), range(4)).ravel()
    for degree in 2, 2, 3, 3, 3:
        weights = np.linalg.lstsq(terms[ground] * (degrees <= degree), small[ground])[0]
        misfit = abs(small - terms @ weights)
        ground = within & (misfit <= threshold_otsu(misfit[within]))
    light = np.polynomial.polynomial.polygrid2d(rows, columns, weights.reshape(4, 4))
    # Light multiplies, so an object darker than the ground differs less where both are dim.
    is_darker = sheet is not None or np.median((small - terms @ weights)[~ground]) < 0
    difference = 1 - shades / np.maximum(light, 1e-6) if is_darker else shades - light
    return np.asarray(difference.clip(0) * (True if sheet is None else sheet), np.float32)


def _within_sharpest_edges(values: Pixels) -> Pixels:
    """The pixels above the level, from Otsu's down towards the ground, whose boundary is steepest.

    Otsu's level lies half way to the objects' mean, and so cuts into a rim that is dimmer than
    that. The boundary's steepness is a geometric mean, which any blunt stretch pulls down.
    """
    otsu = threshold_otsu(values)
    levels = np.linspace(otsu, np.median(values[values <= otsu]), 21)[:17]
    small = _small(values, _SIDE_FOR_EDGES)
    a, b = neighbours(small)
    slopes = abs(np.subtract(*neighbours(ndimage.gaussian_filter(small, 1)))) + 1e-12
    crossed = (slopes[(a > level) != (b > level)] for level in levels)
    steepness = np.array([np.log(steps).mean() if len(steps) else -np.inf for steps in crossed])
    # A clean edge is about as steep at any level near its middle, and then Otsu's stands.
    best = steepness.argmax() if steepness.max() > steepness[0] + 0.03 else 0
    return np.asarray(values > levels[best])


def _sheet(shades: Pixels, light: Pixels) -> Pixels | None:
    """The inside of a light, oblong sheet that fills most of the picture and has marks on it."""
    import shapely

    small = _small(light)
    margin = max(2, min(small.shape) // 40)
    paper = _largest(ndimage.binary_opening(small, EIGHT_NEIGHBOURS, iterations=margin))
    if paper.mean() < 0.3 or border(paper).mean() > 0.7:
        return None
    whole = convex_hull_image(paper)
    rim = np.argwhere(whole & ~ndimage.binary_erosion(whole))
    inside = ndimage.binary_erosion(whole, EIGHT_NEIGHBOURS, iterations=margin)
    sides = sum(not side.all() for side in (whole[0], whole[-1], whole[:, 0], whole[:, -1]))
    is_sheet = (
        whole.mean() > 0.4
        and sides >= 3
        and whole.sum() > 0.9 * shapely.oriented_envelope(shapely.multipoints(rim)).area
        and small[whole & ~inside].mean() > 0.5
        and (inside & ~small).sum() > 0.001 * whole.sum()
        and not whole.all()
        and _blunt_share(_small(shades), whole) < 0.7
    )
    return _enlarged(inside, light) if is_sheet else None


def _on_sheet(source: object, shades: Pixels, sheet: Pixels, foreground: str | None) -> Pixels:
    mask = _within_sharpest_edges(_against_the_ground(shades, sheet))
    if foreground is None and mask.any():
        mark, paper, table = (np.median(shades[one]) for one in (mask, sheet & ~mask, ~sheet))
        if abs(mark - table) < 0.05 * (paper - mark):
            raise refusal(
                source,
                "shows a dark object on a light sheet, or else a light object with a hole; say "
                "which with foreground='dark' or 'light' (--foreground)",
            )
        notice(
            source,
            "shows a light sheet, and what lies on it was read; "
            "foreground='light' (--foreground light) reads the sheet itself",
        )
    return mask


def fill_shaded_holes(shades: Pixels, mask: Pixels) -> tuple[Pixels, int]:
    """Fill the holes that only just cross the threshold, as texture does, and count them."""
    gaps, count = ndimage.label(np.pad(~mask, 1, constant_values=True))
    gaps = gaps[1:-1, 1:-1]  # The first gap is the ground round the objects.
    if count < 2:
        return mask, 0
    is_false = np.zeros(count + 1, dtype=bool)
    objects = numbered_pieces(gaps != 1)
    boxes = ndimage.find_objects(objects)
    for number in np.unique(objects[gaps > 1]):
        near = tuple(slice(max(side.start - 5, 0), side.stop + 5) for side in boxes[number - 1])
        seen, own, gap = shades[near].astype(np.float32), objects[near] == number, gaps[near]
        if (gap == 1).any():
            ground, body = np.median(seen[gap == 1]), np.median(seen[own & (gap == 0)])
            inside = own & (gap > 1)
            holes = np.unique(gap[inside])
            found = np.array(ndimage.median(seen[inside], gap[inside], holes))
            is_false[holes] = (found - ground) / (body - ground or 1) > _LIKE_THE_GROUND
    return mask | is_false[gaps], int(is_false.sum())
