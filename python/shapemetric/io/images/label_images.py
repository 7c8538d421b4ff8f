"""Label images, in numbers or in colours: recognising them, and finding their ground."""

import numpy as np
from numpy.typing import NDArray

from shapemetric.io.images.objects import pieces_of, rank_values
from shapemetric.io.images.pages import Page
from shapemetric.io.images.pixels import (
    Pixels,
    border,
)
from shapemetric.io.options import Options
from shapemetric.io.problems import notice, refusal

#: From this many flat colours on, an image is taken for labels wherever they lie.
_MANY_COLOURS = 5


def are_label_pages(source: object, pages: list[Page], options: Options) -> bool:
    """Whether the pages are label images, and not silhouettes."""
    if options.foreground is not None:
        return False
    is_doubtful = False
    for page in pages:
        if verdict := _is_label_page(page, expected=options.objects is True):
            return True
        is_doubtful |= verdict is None
    if not is_doubtful or options.threshold != "auto":
        return False
    if options.objects is None:
        raise refusal(
            source,
            "is in a few flat shades that lie side by side, as labels or as one drawing; give "
            "objects=True (--objects all) or objects='together' (--objects together)",
        )
    return options.objects == "together"


def labels_of_page(source: object, page: Page, options: Options) -> Pixels:
    """Each pixel's object, with 0 for the ground."""
    numbers = _object_numbers(page, expected=options.objects is True)
    if numbers.min() < 0 and (numbers == 0).any():
        notice(source, "has negative numbers, but 0 was taken for the ground and is no object")
    if ground := _ground_number(numbers):
        notice(source, f"label {ground} surrounds the others, so it was taken for the ground")
        return np.where(numbers == ground, 0, numbers)
    return numbers


def _is_label_page(page: Page, *, expected: bool) -> bool | None:
    """Whether a page numbers its objects, or None if it cannot be told from a drawing.

    It takes less proof where objects are ``expected``.
    """
    if (numbers := _plain_numbers(page, expected)) is not None:
        return _is_label_image(numbers, expected=expected)
    if not (expected or _has_hard_edges(page.shown)):
        return False
    keys, on_black = _colour_keys(page.shown)
    regions, colours = _regions(keys)
    count = len(np.unique(colours)) - 1
    if count < 2 or not _is_label_image(regions, expected=True):
        return False
    if expected or count >= _MANY_COLOURS:
        return True
    # A drawing's inner colours, such as an eye's, do not touch the ground.
    pairs = _touching_values(keys)
    return on_black and len(np.unique(pairs[pairs.min(axis=1) == 0])) > count


def is_in_flat_colours(page: Page) -> bool:
    """Whether a page that was read as a silhouette could also be labels in colours."""
    is_coloured = _plain_numbers(page, False) is None and _has_hard_edges(page.shown)
    return is_coloured and bool(_is_label_page(page, expected=True))


def _object_numbers(page: Page, *, expected: bool) -> Pixels:
    """Each pixel's object in a label page. Colours go by their place in a palette, or by rank."""
    if (numbers := _plain_numbers(page, expected)) is not None:
        return numbers
    keys = _colour_keys(page.shown)[0]
    is_indexed = page.stored.ndim == 2 and np.array_equal(page.stored == 0, keys == 0)
    regions, colours = _regions(page.stored.astype(np.int64) if is_indexed else keys)
    distinct, ranks = np.unique(colours, return_inverse=True)
    # A short cycle of colours, such as scikit-image's ten, gives many objects the same one.
    solid = np.count_nonzero(np.bincount(regions.ravel())[1:] >= 20)
    if solid > len(distinct) - 1:
        return regions
    return page.stored if is_indexed else np.asarray(ranks[regions])


def _ground_number(numbers: Pixels) -> int:
    """The number of the ground. It is not 0 where another surrounds the objects."""
    values, counts = np.unique(border(numbers), return_counts=True)
    commonest, share = values[counts.argmax()], counts.max() / counts.sum()
    edges = numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1]
    sides = sum(commonest in edge for edge in edges)
    surrounds = (sides == 4 and share > 0.25) or (sides == 3 and share > 0.5 and commonest == 1)
    return int(commonest) if surrounds and commonest > 0 else 0


def _plain_numbers(page: Page, expected: bool) -> Pixels | None:
    """The page's one number per pixel, or None if it is in colours."""
    shown, stored = page.shown, page.stored
    if shown.ndim == 2:
        return stored
    # A palette whose first colour is not black is a picture's.
    if stored.ndim == 2 and (expected or not (stored.all() or shown[stored == 0][:1, :3].any())):
        return stored
    has_alpha = shown.shape[2] in (2, 4)
    if has_alpha and np.ptp(shown[..., -1]):
        return None
    others = range(1, shown.shape[2] - has_alpha)
    return (
        shown[..., 0] if all(np.array_equal(shown[..., 0], shown[..., c]) for c in others) else None
    )


def _has_hard_edges(colours: Pixels) -> bool:
    """A quick look along some rows: photographs and soft edges change colour pixel after pixel."""
    rows = colours[:: max(1, len(colours) // 64)]
    changes = (rows[:, 1:] != rows[:, :-1]).any(axis=2)
    return bool(4 * (changes[:, 1:] & changes[:, :-1]).sum() < changes.sum())


def _colour_keys(colours: Pixels) -> tuple[NDArray[np.int64], bool]:
    """A number per colour, with 0 for the ground, and whether that is black or transparent."""
    has_alpha = colours.shape[2] in (2, 4)
    keys = np.zeros(colours.shape[:2], np.int64)
    for channel in reversed(range(colours.shape[2] - has_alpha)):
        plane = colours[..., channel]
        keys = keys << 20 | (plane if plane.dtype.kind in "bu" else rank_values(plane)[0])
    if has_alpha and np.ptp(colours[..., -1]):
        return np.where(colours[..., -1] > 0, keys + 1, 0), True
    if ground := _ground_number(keys):
        return np.where(keys == ground, 0, keys + 1), False
    return keys, not keys.all()


def _regions(keys: NDArray[np.int64]) -> tuple[Pixels, NDArray[np.int64]]:
    """The connected regions of one colour, numbered from 1, and each one's colour."""
    from skimage.measure import label

    regions, count = label(keys, connectivity=2, return_num=True)
    colours = np.zeros(count + 1, np.int64)
    colours[regions] = keys
    return regions, colours


def _touching_values(values: Pixels) -> Pixels:
    """Each pair of unequal values that lie side by side."""
    sides = [(values[1:], values[:-1]), (values[:, 1:], values[:, :-1])]
    return np.concatenate([np.column_stack([a[a != b], b[a != b]]) for a, b in sides])


def _is_label_image(pixels: Pixels, *, expected: bool) -> bool | None:
    """Whether the values number objects, and are not shades of grey.

    Unless objects are ``expected``, each value must also be in few pieces.
    """
    if pixels.ndim != 2 or pixels.dtype == bool:
        return False
    ranks, values = rank_values(pixels)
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


def _is_numbering(ranks: NDArray[np.int32], values: Pixels, has_ground: bool) -> bool | None:
    """Tells labels that have no 0, or reach 255, from a drawing in a few greys."""
    pairs, edge = _touching_values(ranks), border(ranks)
    if len(values) + has_ground < 3:
        return False
    is_counted = not has_ground and values[-1] <= 2 * len(values)
    if len(values) >= _MANY_COLOURS:
        is_shading = (abs(pairs[:, 0] - pairs[:, 1]) == 1).mean() > 0.95  # each beside the next
        on_one_shade = np.bincount(edge).max() > 0.5 * len(edge)
        return not is_shading and bool(has_ground or is_counted or not on_one_shade)
    if is_counted:
        return True
    ground = np.bincount(edge).argmax()
    on_ground = (pairs == ground).any(axis=1)
    # Ink is black, and the core of a shape, as in a trimap, does not touch the ground.
    if (has_ground and ground) or len(np.unique(pairs[on_ground])) < len(values) + has_ground:
        return False
    is_stretched = abs(values - np.linspace(0, 255, len(values) + 1)[1:]).max() <= 1
    # The shades of one drawing would touch.
    return True if on_ground.all() or (has_ground and is_stretched) else None
