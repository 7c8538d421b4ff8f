"""Silhouettes, label images and stacks of either."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapemetric.io.images.choosing import chosen_objects, largest_row, shows_fields
from shapemetric.io.images.label_images import are_label_pages, labels_of_page
from shapemetric.io.images.masks import silhouette
from shapemetric.io.images.objects import LEAST_AREA
from shapemetric.io.images.pages import Page, Picture, read_pages
from shapemetric.io.images.photographs import is_photograph
from shapemetric.io.images.pixels import (
    Pixels,
)
from shapemetric.io.images.volumes import is_volume_by_looks, keep_largest_slices
from shapemetric.io.options import Options
from shapemetric.io.placing import place, place_in_stack, stretch
from shapemetric.io.problems import check_image, notice, refusal
from shapemetric.io.rings import Piece, join_pieces
from shapemetric.shapes import Shapes
from shapemetric.shapes.origin import OTHER_OBJECTS
from shapemetric.support.length_units import length_ratio


class _Traced(NamedTuple):
    pieces: list[Piece]
    #: From 1.
    page: int
    #: How many objects of its silhouette it was parted from unasked.
    others: int
    object: int
    area: int
    on_edge: bool


def read_image(path: Path, options: Options) -> tuple[Shapes, bool]:
    """The outlines, and whether the image looks like a photograph."""
    picture = read_pages(path)
    if picture.is_split and options.stack != "pages":
        raise refusal(
            path,
            "holds slices of a volume whose others are in other files; save the volume as one "
            "file, or give stack='pages' (--stack pages) to read each slice as an image of its own",
        )
    numbered = are_label_pages(path, picture.pages, options)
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
    return _outlines(source, stem, picture, are_label_pages(source, pages, options), options)


def _outlines(
    source: object, stem: str, picture: Picture, numbered: bool, options: Options
) -> Shapes:
    every_object = numbered if options.objects is None else options.objects is True
    stacks = list(_stacks(source, picture, numbered, options))
    if options.objects is None and options.split_fields and not numbered:
        every_object = shows_fields(source, [p for planes, _ in stacks for p in planes.values()])
    traced: list[_Traced] = []
    for planes, is_volume in stacks:
        found: list[_Traced] = []
        for page, pixels in planes.items():
            objects, others = chosen_objects(source, pixels, every_object, options)
            columns = objects.numbers.tolist(), objects.areas.tolist(), objects.on_edge.tolist()
            rows = zip(objects.trace(source, options), *columns, strict=True)
            found += [_Traced(pieces, page, others, *values) for pieces, *values in rows]
        if is_volume and not every_object:
            found = [
                found[row] for row in largest_row(source, [one.area for one in found], options)
            ]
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
        reading={"smooth": options.smooth},
    )
    pages = [picture.pages[one.page - 1] for one in traced]
    place(shapes, [one.object if every_object else 1 for one in traced], from_corner=False)
    place_in_stack(shapes, [page.place for page in pages])
    if any(one.others for one in traced):
        shapes.sources[OTHER_OBJECTS] = np.array([one.others for one in traced])
    if options.scale is not False and pages:
        _apply_pixel_sizes(source, shapes, pages, options)
    return shapes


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
        find = labels_of_page if numbered else silhouette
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
