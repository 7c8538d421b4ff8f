"""Silhouettes, label images and stacks of either."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageOps

from shapemetric.io import masks
from shapemetric.io.masks import Pixels, Region
from shapemetric.io.options import Options
from shapemetric.io.problems import MAX_IMAGE_PIXELS, MAX_STACK_PIXELS, decoding, notice, refusal
from shapemetric.shapes import Shapes

_PILLOW_FORMATS = ("PNG", "GIF", "JPEG", "TIFF", "BMP", "PPM", "WEBP")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

#: What an image shows, and the numbers that it stores. They differ where there is a palette.
Page = tuple[Pixels, Pixels]


def read_image(path: Path, options: Options) -> Shapes:
    found: list[tuple[int, Region]] = []
    page, numbered, objects = 0, False, options.objects
    for page, (shown, stored) in enumerate(_pages(path), 1):
        if options.objects is not False and masks.is_label_image(stored):
            objects = numbered = True
        # Once a page shows that a stack is numbered, a page with one object is numbered too.
        lone = objects and stored.ndim == 2 and _is_lone_label(stored, options)
        if objects and (masks.is_label_image(stored) or lone):
            regions = list(masks.regions(stored))
        else:
            regions = list(masks.regions(masks.silhouette(shown, options.foreground)))
        regions = [
            region
            for region in regions
            if region.area >= options.min_area and not (options.exclude_edge and region.on_edge)
        ]
        found += [(page, region) for region in (regions if objects else _main(path, regions))]

    if not found and not (objects or options.min_area or options.exclude_edge):
        raise refusal(path, "the image is blank: it shows no object")
    metadata = {}
    if page > 1:
        metadata["page"] = [number for number, _ in found]
    if objects or numbered:
        metadata["object"] = [region.number for _, region in found]
    names = [
        "_".join([path.stem, *(str(column[i]) for column in metadata.values())])
        for i in range(len(found))
    ]
    outlines = [masks.smoothed(masks.outline(region), options.smooth) for _, region in found]
    metadata["area"] = [region.area for _, region in found]
    return Shapes(outlines, names=names, metadata=metadata, kind="outlines")


def _is_lone_label(stored: Pixels, options: Options) -> bool:
    values = np.unique(stored)
    return bool(
        len(values) == 2 and values[0] == 0 and 1 < values[1] < 255 and not options.foreground
    )


def _main(path: Path, regions: list[Region]) -> list[Region]:
    by_area = sorted(regions, key=lambda region: -region.area)
    if len(by_area) > 1 and by_area[1].area > by_area[0].area / 2:
        notice(
            path,
            "shows several large objects and only the largest was read; "
            "objects=True (--objects all) reads them all",
        )
    return by_area[:1]


def _check_size(path: Path, pixels: int, pages: int = 1) -> None:
    if pixels > MAX_IMAGE_PIXELS:
        raise refusal(path, f"has {pixels:,} pixels; the limit is {MAX_IMAGE_PIXELS:,}")
    if pixels * pages > MAX_STACK_PIXELS:
        raise refusal(
            path, f"has {pixels * pages:,} pixels; the limit for a stack is {MAX_STACK_PIXELS:,}"
        )


def _pages(path: Path) -> Iterator[Page]:
    with path.open("rb") as file:
        is_tiff = file.read(4) in _TIFF_SIGNATURES
    with decoding(path, "an image"):
        yield from _tiff_pages(path) if is_tiff else _pillow_pages(path)


def _pillow_pages(path: Path) -> Iterator[Page]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path, formats=_PILLOW_FORMATS)
    except Image.DecompressionBombError:
        raise refusal(path, f"has more pixels than the limit, {MAX_IMAGE_PIXELS:,}") from None
    with image:
        for number in range(getattr(image, "n_frames", 1) if image.format == "TIFF" else 1):
            image.seek(number)
            _check_size(path, image.width * image.height)
            page = ImageOps.exif_transpose(image)
            stored = np.asarray(page)
            as_stored = page.mode in ("1", "L", "RGB", "F") or page.mode.startswith("I")
            if as_stored and not page.has_transparency_data:
                yield stored, stored
            else:
                yield np.asarray(page.convert("RGBA")), stored


def _tiff_pages(path: Path) -> Iterator[Page]:
    """tifffile knows every number type and stack layout; Pillow has the LZW and JPEG codecs."""
    with tifffile.TiffFile(path) as tiff:
        first = tiff.series[0].keyframe
        area = max(int(s.keyframe.imagelength * s.keyframe.imagewidth) for s in tiff.series)
        _check_size(path, area, sum(series.size for series in tiff.series) // max(area, 1))
        if first.compression.name not in ("NONE", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "LZMA"):
            yield from _pillow_pages(path)
            return
        for series in tiff.series:
            stack, axes, key = series.asarray(), series.axes, series.keyframe
            # tifffile stores a stack of three or four planes as colour planes.
            if "S" in axes and not (axes.endswith("S") and stack.shape[-1] <= 4):
                colour = stack.dtype == np.uint8 and key.photometric.name == "RGB"
                colour = colour and not tiff.is_shaped
                stack = np.moveaxis(stack, axes.index("S"), -1 if colour else 0)
            else:
                colour = "S" in axes
            for stored in stack.reshape(-1, *stack.shape[-3 if colour else -2 :]):
                if key.photometric.name == "PALETTE" and key.colormap is not None:
                    yield key.colormap.T[stored.astype(np.intp)], stored
                elif key.photometric.name == "MINISWHITE" and stored.dtype.kind in "bu":
                    yield ~stored, stored
                else:
                    yield stored, stored
