"""Which pixels of an image are objects."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.filters import threshold_otsu

from shapemetric.io.images.objects import pieces_of, ranked
from shapemetric.io.images.pages import Pixels

#: The widest rim, as a share of the image's shorter side.
_RIM = 0.04
_EIGHT_NEIGHBOURS = np.ones((3, 3), dtype=bool)


class Silhouette(NamedTuple):
    mask: Pixels
    #: Whether the border's shade was taken for a rim round the ground, and not for the ground.
    framed: bool = False


def border(pixels: Pixels) -> Pixels:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def silhouette(pixels: Pixels, foreground: str | None) -> Silhouette:
    """The objects' pixels in an image (rows, columns) or (rows, columns, channels)."""
    if pixels.ndim == 3:
        if pixels.shape[2] in (2, 4):
            pixels, alpha = pixels[..., :-1], pixels[..., -1]
            opaque = alpha > alpha.max() / 2
            if opaque.any() and not border(opaque).all():
                if not _is_card(pixels, opaque):
                    return Silhouette(opaque)
                rim = opaque & ~ndimage.binary_erosion(opaque)
                pixels = np.where(opaque[..., None], pixels, np.median(pixels[rim], axis=0))
        # The channel with most contrast, since two colours can be equally bright.
        pixels = pixels[..., np.argmax([pixels[..., c].std() for c in range(pixels.shape[2])])]
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    light: Pixels = pixels > threshold_otsu(pixels)
    if not light.any():
        return Silhouette(light)
    # A closely cropped object can hold most of the border, but seldom the corners too.
    corners = light[[0, 0, -1, -1], [0, -1, 0, -1]]
    inner = ~light if border(light).mean() + corners.mean() > 1 else light
    width = max(2, round(_RIM * min(light.shape)))
    framed = _is_framed_ground(inner, width)
    mask = ~inner if framed else inner
    if foreground is not None and mask[light].any() != (foreground == "light"):
        return Silhouette(~mask)
    return Silhouette(_without_rim(mask, width, framed), framed and foreground is None)


def _is_framed_ground(inner: Pixels, width: int) -> bool:
    """Whether the border encloses a sheet that nearly fills the image, with things on it."""
    if min(inner.shape) < 10 * width:
        return False
    ring = max((inner[i:-i, i:-i] for i in range(1, width + 1)), key=lambda r: border(r).mean())
    if border(ring).mean() < 0.9:
        return False
    # The rounded corners of a closely cropped object are no things on it.
    things = ~inner[width:-width, width:-width]
    return bool(things[ndimage.binary_fill_holes(~things)].sum() > 0.002 * things.size)


def _without_rim(mask: Pixels, width: int, framed: bool) -> Pixels:
    """Erase the lines that a scanner's lid or a frame leaves along the edges."""
    if not border(mask).any() or min(mask.shape) < 10 * width:
        return mask
    band = np.ones(mask.shape, dtype=bool)
    band[width:-width, width:-width] = False
    numbered, _ = ndimage.label(mask, _EIGHT_NEIGHBOURS)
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


def is_photograph(pixels: Pixels) -> bool:
    """Whether an image is in many shades, and not in two flat ones with soft edges."""
    step = max(1, min(pixels.shape[:2]) // 100)
    shades = np.nan_to_num(pixels[::step, ::step].astype(np.float64), posinf=0, neginf=0)
    shades = (shades.sum(axis=2) if shades.ndim == 3 else shades).ravel()
    values, counts = np.unique(shades, return_counts=True)
    if len(values) < 16:
        return False
    threshold = threshold_otsu(shades)
    dark, light = np.median(shades[shades <= threshold]), np.median(shades[shades > threshold])
    near = np.minimum(abs(shades - dark), abs(shades - light)) < 0.15 * (light - dark)
    return bool(np.sort(counts)[-2:].sum() < 0.3 * len(shades) or near.mean() < 0.8)


def is_label_image(pixels: Pixels, *, expected: bool) -> bool:
    """Whether the values number objects, and are not shades of grey.

    Unless objects are ``expected``, each value must also be in few pieces.
    """
    if pixels.ndim != 2 or pixels.dtype == bool:
        return False
    ranks, values = ranked(pixels)
    if len(values) < 2 or (values % 1).any() or np.isinf(pixels).any():
        return False
    # Shading and soft edges scatter each value over thin strips; an object has an inside.
    middle = ranks[1:-1, 1:-1]
    inside = middle > 0
    for neighbour in (ranks[:-2, 1:-1], ranks[2:, 1:-1], ranks[1:-1, :-2], ranks[1:-1, 2:]):
        inside &= neighbour == middle
    if 2 * np.count_nonzero(np.bincount(middle[inside])) < len(values):
        return False
    has_ground = not ranks.all()
    if expected:  # two shades, neither of them 0, are an object and its ground
        return len(values) > 2 or has_ground
    if len(pieces_of(ranks)) > 3 * len(values):
        return False
    if has_ground and not (pixels.dtype == np.uint8 and values[-1] == 255 and len(values) < 100):
        return True
    return _is_numbering(ranks, values, has_ground)


def _is_numbering(ranks: NDArray[np.int32], values: Pixels, has_ground: bool) -> bool:
    """Tells labels that have no ground, or reach 255, from a drawing in a few greys."""
    sides = [(ranks[1:], ranks[:-1]), (ranks[:, 1:], ranks[:, :-1])]
    pairs = np.concatenate([np.column_stack([a[a != b], b[a != b]]) for a, b in sides])
    if len(values) >= 5 and (abs(pairs[:, 0] - pairs[:, 1]) == 1).mean() > 0.95:
        return False  # bands of shading, each beside the next
    if not has_ground:
        counted = values[-1] <= 2 * len(values)
        on_one_shade = np.bincount(border(ranks)).max() > 0.5 * len(border(ranks))
        return bool(len(values) > 2 and (counted or (len(values) >= 5 and not on_one_shade)))
    if len(values) >= 5:
        return True
    evenly_spaced = abs(values - np.linspace(0, 255, len(values) + 1)[1:]).max() <= 1
    # The white core of a grey shape, as in a trimap, does not touch the ground.
    return bool(evenly_spaced and len(np.unique(pairs[pairs.min(axis=1) == 0])) > len(values))
