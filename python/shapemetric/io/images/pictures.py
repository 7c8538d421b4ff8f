"""Silhouettes, label images and stacks of either."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile

from shapemetric.io.images import masks
from shapemetric.io.images.masks import Pixels, Region
from shapemetric.io.options import Options
from shapemetric.io.problems import (
    MAX_BYTES,
    MAX_IMAGE_PIXELS,
    decoding,
    log_as_notices,
    notice,
    refusal,
)
from shapemetric.shapes import Shapes
from shapemetric.support.wording import listing

_PILLOW_FORMATS = ("PNG", "GIF", "JPEG", "TIFF", "BMP", "PPM", "WEBP")
_TIFFFILE_CODECS = [COMPRESSION[name] for name in ("NONE", "ADOBE_DEFLATE", "DEFLATE", "LZMA")]
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

#: What an image shows, and the numbers that it stores. They differ where there is a palette.
Page = tuple[Pixels, Pixels]


def read_image(path: Path, options: Options) -> Shapes:
    with path.open("rb") as file:
        is_tiff = file.read(4) in _TIFF_SIGNATURES
    with decoding(path, "an image"), log_as_notices(path, "tifffile"):
        pages = list(_tiff_pages(path) if is_tiff else _pillow_pages(path))
        if not pages or any(
            stored.dtype.kind not in "biuf" or not stored.size for _, stored in pages
        ):
            raise ValueError("it has no pixels of a usable type")
    return _outlines(path, pages, options)


def read_pixels(path: Path, pixels: Pixels, options: Options) -> Shapes:
    """The same for an array (rows, columns) or (pages, rows, columns)."""
    _check_size(path, pixels.shape[-2] * pixels.shape[-1], pixels.nbytes)
    return _outlines(
        path, [(page, page) for page in pixels.reshape(-1, *pixels.shape[-2:])], options
    )


def _outlines(path: Path, pages: list[Page], options: Options) -> Shapes:
    expected = bool(options.objects)
    numbered = options.foreground is None and any(
        masks.is_label_image(_numbers(page, expected), expected=expected) for page in pages
    )
    every_object = numbered if options.objects is None else options.objects
    found: list[tuple[int, Region]] = []
    for number, page in enumerate(pages, 1):
        pixels = _numbers(page, True) if numbered else masks.silhouette(page[0], options.foreground)
        regions = [
            region
            for region in masks.regions(pixels)
            if region.area >= options.min_area and not (options.exclude_edge and region.on_edge)
        ]
        regions = regions if every_object else _main(path, regions, options)
        if options.foreground is None and any(masks.is_framed(r, pixels.shape) for r in regions):
            notice(
                path,
                "the object read is a rectangle that fills the image; if that is the ground "
                "inside a frame, give the object's shade with foreground (--foreground)",
            )
        found += [(number, region) for region in regions]
    if not found:
        notice(path, "shows no object, or none that is left by min_area and exclude_edge")
    if split := [region.number for _, region in found if 3 * region.area < 2 * region.whole_area]:
        notice(path, f"objects {listing(split)} are in pieces, of which the largest was read")

    metadata = {"page": [number for number, _ in found]} if len(pages) > 1 else {}
    if every_object:
        metadata["object"] = [region.number for _, region in found]
    names = [
        "_".join([path.stem, *(str(column[i]) for column in metadata.values())])
        for i in range(len(found))
    ]
    outlines = [masks.smoothed(masks.outline(region), options.smooth) for _, region in found]
    metadata["area"] = [region.area for _, region in found]
    return Shapes(outlines, names=names, metadata=metadata, kind="outlines")


def _numbers(page: Page, expected: bool) -> Pixels:
    """What would be the objects' numbers. Colours count only where objects are expected."""
    shown, stored = page
    if stored.ndim == 3:
        colours = stored[..., : 3 if stored.shape[2] > 2 else 1]
        keys = colours @ 65536.0 ** np.arange(colours.shape[2]) if expected else None
        if keys is None or keys.min() != 0:  # objects in colour lie on black
            return np.zeros(stored.shape[:2], np.uint8)
        return np.asarray(np.searchsorted(np.unique(keys), keys))
    if shown.ndim == 3 and not expected and shown[stored == 0][:1, :3].any():
        return np.zeros_like(stored)  # a palette whose first colour is not black is a picture's
    return stored


def _main(path: Path, regions: list[Region], options: Options) -> list[Region]:
    by_area = sorted(regions, key=lambda region: -region.area)
    if options.objects is None and len(by_area) > 1 and by_area[1].area > by_area[0].area / 2:
        notice(
            path,
            "shows several large objects and only the largest was read; "
            "objects=True (--objects all) reads them all",
        )
    return by_area[:1]


def _check_size(path: Path, pixels: int, size: int = 0) -> None:
    if pixels > MAX_IMAGE_PIXELS:
        raise refusal(path, f"has {pixels:,} pixels; the limit is {MAX_IMAGE_PIXELS:,}")
    if size > MAX_BYTES:
        raise refusal(path, f"unpacks to {size:,} bytes; the limit is {MAX_BYTES:,}")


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
    with TiffFile(path) as tiff:
        area = max(s.keyframe.imagelength * s.keyframe.imagewidth for s in tiff.series)
        _check_size(path, area, sum(math.prod(s.shape) * s.dtype.itemsize for s in tiff.series))
        if any(series.keyframe.compression not in _TIFFFILE_CODECS for series in tiff.series):
            yield from _pillow_pages(path)
            return
        for series in tiff.series:
            stack, key = series.asarray(), series.keyframe
            colour = series.axes.endswith("S") and stack.shape[-1] <= 4
            if "S" in series.axes and not colour:
                # tifffile itself stores a stack of three or four pages as planes of colour.
                colour = key.photometric == PHOTOMETRIC.RGB and not tiff.is_shaped
                stack = np.moveaxis(stack, series.axes.index("S"), -1 if colour else 0)
            for stored in stack.reshape(-1, *stack.shape[-3 if colour else -2 :]):
                if key.photometric == PHOTOMETRIC.PALETTE and key.colormap is not None:
                    yield (key.colormap.T >> 8).astype(np.uint8)[stored.astype(np.intp)], stored
                elif key.photometric == PHOTOMETRIC.MINISWHITE and stored.dtype.kind in "bu":
                    yield ~stored, stored
                else:
                    yield stored, stored
