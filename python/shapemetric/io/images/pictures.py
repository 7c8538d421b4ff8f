"""Silhouettes, label images and stacks of either."""

from pathlib import Path
from typing import Any

import numpy as np

from shapemetric.io.images import masks
from shapemetric.io.images.objects import Objects
from shapemetric.io.images.pages import Page, Picture, Pixels, read_pages
from shapemetric.io.images.volumes import Volume
from shapemetric.io.options import Options
from shapemetric.io.placing import place, selected, stretch
from shapemetric.io.problems import check_image, notice, refusal
from shapemetric.io.staircases import smoothed
from shapemetric.shapes import Shapes
from shapemetric.support.wording import listing

#: In pixels. A smaller object's outline is mostly the grid.
_LEAST_AREA = 20


def read_image(path: Path, options: Options) -> tuple[Shapes, bool]:
    """The outlines, and whether the image looks like a photograph."""
    picture = read_pages(path)
    numbered = _is_numbered(picture.pages, options)
    shapes = _outlines(path, path.stem, picture, numbered, options)
    return shapes, not numbered and masks.is_photograph(picture.pages[0].shown)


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
    return _outlines(source, stem, Picture(pages), _is_numbered(pages, options), options)


def _is_numbered(pages: list[Page], options: Options) -> bool:
    expected = bool(options.objects)
    return options.foreground is None and any(
        masks.is_label_image(_numbers(page, expected), expected=expected) for page in pages
    )


def _outlines(
    source: object, stem: str, picture: Picture, numbered: bool, options: Options
) -> Shapes:
    every_object = numbered if options.objects is None else options.objects
    traced, volume = [], Volume(picture)
    columns: dict[str, list[int]] = {"page": [], "object": [], "area": []}
    for number, page in enumerate(picture.pages, 1):
        pixels = _numbers(page, True) if numbered else _silhouette(source, page, options)
        if pixels.min() < 0 and (pixels == 0).any():
            notice(source, "has negative numbers, but 0 was taken for the ground and is no object")
        volume.add(pixels)
        objects = _chosen(source, Objects.of(pixels), every_object, options)
        traced += objects.outlines()
        columns["page"] += [number] * len(objects.areas)
        columns["object"] += objects.numbers.tolist()
        columns["area"] += objects.areas.tolist()
    _note_doubts(source, columns["area"], volume, options)

    numbers = columns["object"] if every_object else [1] * len(traced)
    if len(picture.pages) == 1:
        del columns["page"]
    if not every_object:
        del columns["object"]
    naming = [column for key, column in columns.items() if key != "area"]
    names = ["_".join([stem, *(str(column[i]) for column in naming)]) for i in range(len(traced))]
    shapes = Shapes(
        smoothed(traced, options.smooth),
        names=names,
        metadata=columns,
        kind="outlines",
        reading={"smooth": options.recorded["smooth"]},
    )
    place(shapes, numbers, from_corner=False)
    if options.scale is not False:
        width, height = picture.pixel
        shapes.unit = "px" if options.factor else picture.unit
        sides = (1.0, height / width) if options.factor else (width, height)
        if sides != (1, 1):
            stretch(shapes, sides)
    return shapes


def _silhouette(source: object, page: Page, options: Options) -> Pixels:
    mask, framed = masks.silhouette(page.shown, options.foreground)
    if framed:
        notice(
            source,
            "a thin rim or frame runs round the image, so the ground was taken to lie inside it; "
            "to be sure, give the objects' shade with foreground (--foreground)",
        )
    return mask


def _numbers(page: Page, expected: bool) -> Pixels:
    """What would be the objects' numbers. Colours count only where objects are expected."""
    shown, stored = page
    if stored.shape[2:] == (3,) and not expected and _is_grey(stored):
        return stored[..., 0]
    if stored.ndim == 3:
        colours = stored[..., : 3 if stored.shape[2] > 2 else 1]
        keys = colours @ 65536.0 ** np.arange(colours.shape[2]) if expected else None
        if keys is None or keys.min() != 0:  # objects in colour lie on black
            return np.zeros(stored.shape[:2], np.uint8)
        return np.asarray(np.searchsorted(np.unique(keys), keys))
    if shown.ndim == 3 and not expected and (stored.all() or shown[stored == 0][:1, :3].any()):
        return np.zeros_like(stored)  # a palette whose first colour is not black is a picture's
    return stored


def _is_grey(colours: Pixels) -> bool:
    return all(np.array_equal(colours[..., 0], colours[..., other]) for other in (1, 2))


def _chosen(source: object, objects: Objects, every_object: bool, options: Options) -> Objects:
    if not every_object and options.inherited & {"min_area", "exclude_edge"}:
        objects = _main(source, objects, options)  # or a speck might stand in for the query
    objects = objects[selected(source, objects.areas, objects.margins.min(axis=0) == 0, options)]
    if not every_object:
        objects = _main(source, objects, options)
    if split := objects.numbers[3 * objects.areas < 2 * objects.whole_areas].tolist():
        notice(source, f"objects {listing(split)} are in pieces, of which the largest was read")
    filling = (objects.margins.max(axis=0) <= 4) & (objects.areas > objects.ranks.size / 2)
    if every_object and len(objects.areas) > 1 and filling.any():
        number = objects.numbers[filling][0]
        notice(source, f"object {number} spans the image; if it is the ground, number it 0")
    return objects


def _main(source: object, objects: Objects, options: Options) -> Objects:
    by_area = np.argsort(-objects.areas, kind="stable")
    areas = objects.areas[by_area[:2]]
    if options.objects is None and len(areas) > 1 and areas[1] > areas[0] / 2:
        notice(
            source,
            "shows several large objects and only the largest was read; "
            "objects=True (--objects all) reads them all",
        )
    return objects[by_area[:1]]


def _note_doubts(source: object, areas: list[int], volume: Volume, options: Options) -> None:
    if not areas:
        notice(source, "shows no object, or none that is left by min_area and exclude_edge")
    if (small := sum(area < _LEAST_AREA for area in areas)) and not options.min_area:
        notice(
            source,
            f"{{count}} fewer than {_LEAST_AREA} pixels, which is too small to have a "
            "shape; min_area (--min-area) leaves them out",
            small,
            "object has",
            "objects have",
        )
    if volume.is_likely():
        notice(
            source,
            "the stack looks like a volume, but each page was read as an image of its own, so "
            "one object gives several outlines; pass one slice or a projection",
        )
