"""Pen strokes, which stand for what they enclose."""

import numpy as np
from scipy import ndimage

from shapemetric.io.images.pixels import (
    Pixels,
    numbered_pieces,
)

#: As shares of a sketch's size: the widest stroke, and the widest gap that is closed.
_WIDEST_STROKE, WIDEST_GAP = 0.06, 0.12
#: The same for what is not dark on paper, which may well be an icon or the mask of a curled worm.
_WIDEST_OTHER_STROKE, _WIDEST_OTHER_GAP = 0.04, 0.08
#: Up to this gap a stroke on paper may be a careless outline, or may be a letter C.
_WIDEST_DOUBTFUL_GAP = 0.3
#: A closed stroke must be thinner, since a washer or the letter O looks the same.
WIDEST_CLOSED_STROKE = 0.02
#: Beside the largest stroke, a smaller share than this is dirt on the paper.
_LEAST_STROKE = 0.03


def _is_stroke(ink: Pixels, widest: float) -> bool:
    """Whether the ink, cropped to its box, is a long line no wider than this share of the box."""
    size = max(ink.shape)
    if size < 40 or ink.mean() > 0.5:
        return False
    # A stroke's area is its width times its length, and its two sides are twice that length.
    sides = np.count_nonzero(np.diff(ink, axis=0)) + np.count_nonzero(np.diff(ink, axis=1))
    return bool(2 * ink.sum() <= widest * size * sides and sides >= 3 * size)


def fill_closed_strokes(mask: Pixels) -> Pixels | None:
    """What thin strokes enclose, with the strokes. One within another draws a hole."""
    pieces = numbered_pieces(mask)
    inside = np.zeros_like(mask)
    for number, box in enumerate(ndimage.find_objects(pieces), 1):
        ink = pieces[box] == number
        # The outer stroke comes first. That of a hole is as wide, and so too wide for its own size.
        if inside[box][ink].all() or _is_stroke(ink, WIDEST_CLOSED_STROKE):
            enclosed = ndimage.binary_fill_holes(ink) & ~ink
            inside[box] ^= enclosed & (enclosed.sum() > ink.sum())
    return mask | inside if inside.any() else None


def close_sketch(mask: Pixels, on_paper: bool) -> Pixels | None:
    """What a thin stroke nearly encloses, with the stroke. None if the mask is no such sketch."""
    if on_paper:
        return _closed(mask, _WIDEST_STROKE, WIDEST_GAP)
    return _closed(mask, _WIDEST_OTHER_STROKE, _WIDEST_OTHER_GAP)


def has_wide_gap(mask: Pixels) -> bool:
    """Whether a stroke on paper that ``close_sketch`` leaves open nearly encloses something."""
    return _closed(mask, _WIDEST_STROKE, _WIDEST_DOUBTFUL_GAP) is not None


def _closed(mask: Pixels, widest_stroke: float, widest_gap: float) -> Pixels | None:
    if not mask.any():
        return None
    pieces = numbered_pieces(mask)
    areas = np.bincount(pieces[mask])
    strokes = (areas > _LEAST_STROKE * areas.max())[pieces]
    (box,) = ndimage.find_objects(strokes.view(np.uint8))
    ink, size = strokes[box], max(strokes[box].shape)
    longest = pieces[box] == areas.argmax()
    is_dotted = max(longest.any(axis=0).sum(), longest.any(axis=1).sum()) < size / 3
    if is_dotted or not _is_stroke(ink, widest_stroke):
        return None
    enclosed = ndimage.binary_fill_holes(ink).sum()
    if enclosed > ink.size / 2:
        return None

    widest_reach = widest_gap * size / 2
    margin = int(widest_reach) + 2
    distances = ndimage.distance_transform_edt(~np.pad(ink, margin))
    # Closing a gap also fills the notches that are as narrow, so the least reach comes first.
    for reach in widest_reach * np.array([1 / 4, 1 / 2, 1]):
        filled = ndimage.binary_fill_holes(distances <= reach)
        if (filled & (distances > reach)).sum() < enclosed / 4:
            continue
        # The inside grows back up to the stroke, which keeps the stroke's own outer side.
        inside = (ndimage.distance_transform_edt(filled) > reach)[margin:-margin, margin:-margin]
        if (inside | ink).sum() > 2 * enclosed:
            closed = mask.copy()
            closed[box] |= inside
            return closed
    return None
