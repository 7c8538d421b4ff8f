"""Small operations on an image (rows, columns)."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Pixels: TypeAlias = NDArray[Any]

EIGHT_NEIGHBOURS = np.ones((3, 3), dtype=bool)


def border(pixels: Pixels) -> Pixels:
    """The outermost pixels, in order round the image."""
    return np.concatenate([pixels[0], pixels[:, -1], pixels[-1, ::-1], pixels[::-1, 0]])


def numbered_pieces(mask: Pixels) -> Pixels:
    """The mask with its pieces numbered from 1. Pixels that share a corner are joined."""
    return np.asarray(ndimage.label(mask, EIGHT_NEIGHBOURS)[0])


def neighbours(pixels: Pixels) -> tuple[Pixels, Pixels]:
    """Each pair of pixels that share a side."""
    first, second = (pixels[1:], pixels[:, 1:]), (pixels[:-1], pixels[:, :-1])
    return np.concatenate(first, axis=None), np.concatenate(second, axis=None)
