"""Silhouettes, label images and stacks of either."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapemetric.io.images import label_images, masks
from shapemetric.io.images.objects import LEAST_AREA, Objects, is_noise
from shapemetric.io.images.pages import Page, Picture, Pixels, read_pages
from shapemetric.io.images.photographs import fill_shaded_holes, is_photograph
from shapemetric.io.images.sketches import close_sketch, fill_closed_strokes, has_wide_gap
from shapemetric.io.images.volumes import is_volume_by_looks, keep_largest_slices
from shapemetric.io.options import Options
from shapemetric.io.placing import place, place_in_stack, select_objects, stretch
from shapemetric.io.problems import check_image, notice, refusal
from shapemetric.io.rings import Piece, join_pieces
from shapemetric.shapes import Shapes
from shapemetric.shapes.origin import OTHER_PARTS
from shapemetric.support.arrays import IntArray
from shapemetric.support.length_units import length_ratio
from shapemetric.support.wording import listing

#: Beside the largest object, a smaller share than this is dust, and gets no notice.
_LEAST_PART = 0.002


class _Traced(NamedTuple):
    pieces: list[Piece]
    #: From 1.
    page: int
    object: int
    area: int
    on_edge: bool
    #: How many objects of its silhouette it was parted from unasked.
    others: int


def read_image(path: Path, options: Options) -> tuple[Shapes, bool]:
    """The outlines, and whether the image looks like a photograph."""
    picture = read_pages(path)
    if picture.is_split and options.stack != "pages":
        raise refusal(
            path,
            "holds slices of a volume whose others are in other files; save the volume as one "
            "file, or give stack='pages' (--stack pages) to read each slice as an image of its own",
        )
    numbered = _is_numbered(path, picture.pages, options)
    shapes = _outlines(path, path.stem, picture, numbered, options)
    return shapes, not numbered and is_photograph(picture.pages[0].shown)


def read_pixels(source: object, stem: str, array: Any, options: Options) -> Shapes:
    """The outlines in an array (rows, columns) or (pages, rows, columns), or a list of images."""
    is_list = isinstance(array, list | tuple) and len(array) > 0 and np.ndim(array[0]) == 2
    planes = [*map(np.asarray, array)] if is_list else [np.asarray(array)]
    if not is_list and planes[0].ndim == 3:
        if planes[0].shape[2] <= 4 < planes[0].shape[0]:
            message = f"is {planes[0].shape}, like an image in colour; pass one channel of it"
            raise refusal(source, message)
        planes = list(planes[0]) or planes
    for plane in planes:
        if plane.ndim != 2 or not plane.size or plane.dtype.kind not in "biuf":
            expected = "numbers (rows, columns) or (pages, rows, columns)"
            raise refusal(source, f"expected {expected}, not {plane.dtype.name} {plane.shape}")
        check_image(source, plane.size)
    pages = [Page(plane, plane) for plane in planes]
    picture = Picture(pages, is_list=is_list)
    return _outlines(source, stem, picture, _is_numbered(source, pages, options), options)


def _is_numbered(source: object, pages: list[Page], options: Options) -> bool:
    """Whether the pages are label images, and not silhouettes."""
    if options.foreground is not None:
        return False
    is_doubtful = False
    for page in pages:
        if verdict := label_images.is_label_page(page, expected=options.objects is True):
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


def _outlines(
    source: object, stem: str, picture: Picture, numbered: bool, options: Options
) -> Shapes:
    every_object = numbered if options.objects is None else options.objects is True
    stacks = list(_stacks(source, picture, numbered, options))
    if options.objects is None and options.split_fields and not numbered:
        every_object = _shows_fields(source, [p for planes, _ in stacks for p in planes.values()])
    traced: list[_Traced] = []
    for planes, is_volume in stacks:
        found: list[_Traced] = []
        for page, pixels in planes.items():
            objects, others = _chosen(source, pixels, every_object, options)
            columns = objects.numbers.tolist(), objects.areas.tolist(), objects.on_edge.tolist()
            rows = zip(objects.trace(source, options), *columns, strict=True)
            found += [_Traced(pieces, page, *values, others) for pieces, *values in rows]
        if is_volume and not every_object:
            found = [found[row] for row in _main(source, [one.area for one in found], options)]
        traced += found
    traced.sort(key=lambda one: one.page)
    _note_doubts(source, [one.area for one in traced], options)

    naming = ["page"] * (len(picture.pages) > 1) + ["object"] * every_object
    keys = [*naming, "area"]
    if every_object and (options.exclude_edge is False or any(one.on_edge for one in traced)):
        keys.append("on_edge")
    joined = [join_pieces(one.pieces) for one in traced]
    shapes = Shapes(
        [outline for outline, _ in joined],
        rings=[rings for _, rings in joined],
        names=["_".join([stem, *(str(getattr(one, key)) for key in naming)]) for one in traced],
        metadata={key: [getattr(one, key) for one in traced] for key in keys},
        kind="outlines",
        reading={"smooth": options.recorded["smooth"]},
    )
    pages = [picture.pages[one.page - 1] for one in traced]
    place(shapes, [one.object if every_object else 1 for one in traced], from_corner=False)
    place_in_stack(shapes, [page.place for page in pages])
    if any(one.others for one in traced):
        shapes.sources[OTHER_PARTS] = np.array([one.others for one in traced])
    if options.scale is not False and pages:
        _apply_pixel_sizes(source, shapes, pages, options)
    return shapes


def _shows_fields(source: object, planes: list[Pixels]) -> bool:
    """Whether most of a file's masks show many small objects. A few pages stand for the rest."""
    sample = [Objects.of(plane) for plane in planes[:: 1 + len(planes) // 10] if plane.any()]
    if 2 * sum(objects.are_a_field for objects in sample) <= len(sample):
        return False
    notice(
        source,
        "shows many small objects, so each was read; objects='together' (--objects together) "
        "reads them as one shape, and objects=False (--objects largest) the largest",
    )
    return True


def _stacks(
    source: object, picture: Picture, numbered: bool, options: Options
) -> Iterator[tuple[dict[int, Pixels], bool]]:
    """The pages that differ only in depth, by their numbers, and whether they are a volume."""
    groups: dict[tuple[Any, ...], dict[int, Page]] = {}
    has_depth = any("z" in page.place for page in picture.pages)
    for number, page in enumerate(picture.pages, 1):
        place = {axis: index for axis, index in page.place.items() if axis != "z"}
        key = () if options.stack == "volume" and not has_depth else (page.series, *place.items())
        groups.setdefault(key, {})[number] = page
    for group in groups.values():
        numbers = sorted(group, key=lambda number: group[number].place.get("z", 0))
        find = _labels if numbered else _silhouette
        planes = [find(source, group[number], options) for number in numbers]
        is_volume = len(planes) > 1 and options.stack != "pages"
        if is_volume and options.stack is None and "z" not in group[numbers[0]].place:
            is_volume = is_volume_by_looks(source, planes, picture)
        if is_volume:
            if len({plane.shape for plane in planes}) > 1:
                raise refusal(source, "its pages differ in size, so they are not one volume")
            if options.objects != "together":
                planes = keep_largest_slices(planes)
            if options.stack is None:
                notice(
                    source,
                    "was read as a volume, so each object is its largest slice; "
                    "stack='pages' (--stack pages) reads each page as an image of its own",
                )
        yield dict(zip(numbers, planes, strict=True)), is_volume


def _apply_pixel_sizes(source: object, shapes: Shapes, pages: list[Page], options: Options) -> None:
    """Each shape gets the size of its own page's pixels, in the unit of the first."""
    sides, unit = np.array([page.pixel[:2] for page in pages]), pages[0].pixel.unit
    if options.factor:
        sides /= sides[:, :1]
    elif None in (ratios := [length_ratio(page.pixel.unit, unit) for page in pages]):
        raise refusal(
            source,
            "only some of its images have a pixel size, so their sizes cannot be compared; "
            "scale=False (--scale none) reads all in pixels",
        )
    else:
        sides, shapes.unit = sides * np.array(ratios)[:, None], unit
    if (sides != 1).any():
        stretch(shapes, sides)


def _silhouette(source: object, page: Page, options: Options) -> Pixels:
    mask, framed, shades = masks.silhouette(source, page.shown, options)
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
    if (
        options.objects is None
        and options.foreground is None
        and label_images.is_in_flat_colours(page)
    ):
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


def _labels(source: object, page: Page, options: Options) -> Pixels:
    numbers = label_images.object_numbers(page, expected=options.objects is True)
    if numbers.min() < 0 and (numbers == 0).any():
        notice(source, "has negative numbers, but 0 was taken for the ground and is no object")
    if ground := label_images.ground_number(numbers):
        notice(source, f"label {ground} surrounds the others, so it was taken for the ground")
        return np.where(numbers == ground, 0, numbers)
    return numbers


def _chosen(
    source: object, pixels: Pixels, every_object: bool, options: Options
) -> tuple[Objects, int]:
    """A page's objects, and the number of others that a silhouette's were parted from unasked."""
    together = options.objects == "together"
    objects = Objects.of(pixels > 0 if together else pixels)
    largest = objects.largest_pieces()
    scattered = objects.numbers[3 * largest.areas < 2 * objects.areas]
    objects = largest if options.rings is False else objects.without_specks(source, options)
    if not (every_object or together) and options.inherited & {"min_area", "exclude_edge"}:
        # Otherwise a speck might stand in for the query.
        objects = objects[_main(source, objects.areas, options)]
    if every_object and options.objects is None and pixels.dtype == bool:
        objects = _without_dust(source, objects)
    objects = objects[select_objects(source, objects.areas, objects.on_edge, options)]
    if together:
        return objects.together().without_specks(source, options), 0
    others = _count_others(objects.areas) if options.objects is None and pixels.dtype == bool else 0
    if not every_object:
        objects = objects[_main(source, objects.areas, options)]
    if split := np.intersect1d(scattered, objects.numbers).tolist():
        fate = "of which the largest was read" if options.rings is False else "kept as their parts"
        notice(source, f"objects {listing(split)} are in pieces, {fate}")
    filling = (objects.margins.max(axis=0) <= 4) & (objects.areas > objects.ranks.size / 2)
    if every_object and len(objects.areas) > 1 and filling.any():
        number = objects.numbers[filling][0]
        notice(source, f"object {number} spans the image; if it is the ground, number it 0")
    if every_object and options.exclude_edge is None:
        objects = _without_cut(source, objects)
    return objects, others


def _without_dust(source: object, objects: Objects) -> Objects:
    dust = is_noise(objects.areas, objects.areas.max(initial=0))
    if count := int(dust.sum()):
        notice(source, "left out {count}; objects=True (--objects all) keeps them", count, "speck")
    return objects[~dust]


def _without_cut(source: object, objects: Objects) -> Objects:
    """What the frame cuts has neither its size nor its shape. A close crop keeps its one object."""
    if not (count := int(objects.on_edge.sum())):
        return objects
    if count == len(objects.areas):
        notice(source, "every object touches the image's edge, so all were kept, and may be cut")
        return objects
    message = "left out {count} the image's edge; exclude_edge=False (--no-exclude-edge) keeps such"
    notice(source, f"{message} objects", count, "object that touches", "objects that touch")
    return objects[~objects.on_edge]


def _count_others(areas: Sequence[int] | IntArray) -> int:
    """The objects beside the largest, without dust."""
    *others, largest = 0, *np.sort(areas)
    sizes = np.array(others)
    return int(np.sum((sizes > _LEAST_PART * largest) & ~is_noise(sizes, largest)))


def _main(source: object, areas: Sequence[int] | IntArray, options: Options) -> IntArray:
    """The row of the largest object, if there is any."""
    if options.objects is None and _count_others(areas):
        notice(
            source,
            "shows several objects and only the largest was read; objects=True (--objects all) "
            "reads each, and objects='together' (--objects together) reads them as one shape",
        )
    return np.argsort(np.negative(areas), kind="stable")[:1]


def _note_doubts(source: object, areas: list[int], options: Options) -> None:
    if not areas:
        notice(source, "shows no object, or none that is left by min_area and exclude_edge")
    if (small := sum(area < LEAST_AREA for area in areas)) and not options.min_area:
        notice(
            source,
            f"{{count}} fewer than {LEAST_AREA} pixels, which is too small to have a "
            "shape; min_area (--min-area) leaves them out",
            small,
            "object has",
            "objects have",
        )
