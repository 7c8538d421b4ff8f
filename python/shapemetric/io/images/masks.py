"""Which pixels of a silhouette are its objects."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from shapemetric.io.images.label_images import is_in_flat_colours
from shapemetric.io.images.pages import Page
from shapemetric.io.images.photographs import fill_shaded_holes, is_photograph, photographed
from shapemetric.io.images.pixels import (
    Pixels,
    border,
    numbered_pieces,
)
from shapemetric.io.images.sketches import close_sketch, fill_closed_strokes, has_wide_gap
from shapemetric.io.options import Options
from shapemetric.io.problems import notice, refusal

#: The widest rim, as a share of the image's shorter side.
_RIM = 0.04


class _Thresholded(NamedTuple):
    mask: Pixels
    #: Whether the border's shade was taken for a rim round the ground, and not for the ground.
    framed: bool = False
    #: What was thresholded, unless that was the opacity.
    shades: Pixels | None = None


def silhouette(source: object, page: Page, options: Options) -> Pixels:
    """The mask of a page's objects."""
    mask, framed, shades = _thresholded(source, page.shown, options)
    if options.fill_strokes:
        mask = _with_strokes_filled(source, mask, shades, options)
    if options.rings is None and shades is not None and is_photograph(shades):
        mask, count = fill_shaded_holes(shades, mask)
        if count:
            message = "filled {count} not show the ground; rings=True (--rings) keeps them"
            notice(source, message, count, "hole that does", "holes that do")
    if framed:
        notice(
            source,
            "a thin rim or frame runs round the image, so the ground was taken to lie inside it; "
            "to be sure, give the objects' shade with foreground (--foreground)",
        )
    if options.objects is None and options.foreground is None and is_in_flat_colours(page):
        notice(
            source,
            "is in a few flat colours, and was read as one drawing; "
            "objects=True (--objects all) reads each colour as an object",
        )
    return mask


def _with_strokes_filled(
    source: object, mask: Pixels, shades: Pixels | None, options: Options
) -> Pixels:
    advice = "fill_strokes=False (--no-fill-strokes) traces the stroke itself"
    # A light ring on a dark ground is a mask of something thin, and no drawing.
    is_ink = shades is None or bool(mask.any() and shades.flat[mask.argmax()] < shades.mean())
    # An icon has a clear ground, or is read as a whole, and the gaps in its lines are meant.
    on_paper = is_ink and shades is not None and options.objects != "together"
    if options.objects is not True and (closed := close_sketch(mask, on_paper)) is not None:
        notice(source, f"shows a thin stroke with a small gap, which was closed; {advice}")
        return closed
    if on_paper and options.objects is None and has_wide_gap(mask):
        raise refusal(
            source,
            "shows a thin stroke whose gap is too wide to close with certainty; close it in the "
            f"picture to read what it encloses, or {advice}",
        )
    if is_ink and options.rings is not True and (closed := fill_closed_strokes(mask)) is not None:
        notice(source, f"shows a thin closed stroke, which was filled; {advice}")
        return closed
    return mask


def _thresholded(source: object, pixels: Pixels, options: Options) -> _Thresholded:
    """The objects' pixels in an image (rows, columns) or (rows, columns, channels)."""
    if pixels.ndim == 3:
        if pixels.shape[2] in (2, 4):
            pixels, alpha = pixels[..., :-1], pixels[..., -1]
            opaque = alpha > alpha.max() / 2
            if opaque.any() and not border(opaque).all():
                if not _is_card(pixels, opaque):
                    return _Thresholded(opaque)
                rim = opaque & ~ndimage.binary_erosion(opaque)
                pixels = np.where(opaque[..., None], pixels, np.median(pixels[rim], axis=0))
        # The channel with most contrast, since two colours can be equally bright.
        pixels = pixels[..., np.argmax([pixels[..., c].std() for c in range(pixels.shape[2])])]
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    foreground, level = options.foreground, options.threshold
    light: Pixels = pixels > (threshold_otsu(pixels) if isinstance(level, str) else level)
    if light.all() or not light.any():
        return _Thresholded(np.zeros_like(light))
    # A closely cropped object can hold most of the border, but seldom the corners too.
    corners = light[[0, 0, -1, -1], [0, -1, 0, -1]]
    inner = ~light if border(light).mean() + corners.mean() > 1 else light
    width = max(2, round(_RIM * min(light.shape)))
    framed = _is_framed_ground(inner, width)
    mask = ~inner if framed else inner
    if is_flipped := foreground is not None and mask[light].any() != (foreground == "light"):
        mask, framed = ~mask, False
    if options.threshold == "auto" and not framed and is_photograph(pixels):
        mask = photographed(source, pixels, mask, foreground)
    mask = mask if is_flipped else _without_rim(mask, width, framed)
    return _Thresholded(mask, framed and foreground is None, pixels)


def _is_framed_ground(inner: Pixels, width: int) -> bool:
    """Whether the border encloses a sheet that nearly fills the image, with objects on it."""
    if min(inner.shape) < 10 * width:
        return False
    ring = max((inner[i:-i, i:-i] for i in range(1, width + 1)), key=lambda r: border(r).mean())
    if border(ring).mean() < 0.9:
        return False
    # Only enclosed marks count: the gaps at a closely cropped object's corners are not enclosed.
    things = ~inner[width:-width, width:-width]
    return bool(things[ndimage.binary_fill_holes(~things)].sum() > 0.002 * things.size)


def _without_rim(mask: Pixels, width: int, framed: bool) -> Pixels:
    """Erase the lines that a scanner's lid or a frame leaves along the edges."""
    if not border(mask).any() or min(mask.shape) < 10 * width:
        return mask
    band = np.ones(mask.shape, dtype=bool)
    band[width:-width, width:-width] = False
    numbered = numbered_pieces(mask)
    boxes, inside = ndimage.find_objects(numbered), np.bincount(numbered[~band], minlength=1)
    cleared = mask.copy()
    for number in np.unique(border(numbered)[border(mask)]):
        box = boxes[number - 1]
        span = max(np.divide(numbered[box].shape, mask.shape))
        thin = number >= len(inside) or not inside[number]
        if (thin and (framed or span > 0.5)) or (framed and span > 0.9):
            cleared[box] &= ~(band[box] & (numbered[box] == number))
    return cleared if cleared.any() else mask


def _is_card(colours: Pixels, opaque: Pixels) -> bool:
    """Whether the opaque part is itself a picture, as in a screenshot with a clear margin."""
    box = opaque.any(axis=0).sum() * opaque.any(axis=1).sum()
    if opaque.sum() < 0.9 * box:
        return False
    shades = colours[opaque].mean(axis=1)
    light = shades > shades.max() / 2
    return bool(0.02 < light.mean() < 0.98 and shades[~light].mean() < shades[light].mean() / 4)
