"""An image file's pages as they are meant to be seen, and the size of their pixels."""

import math
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT, TiffFile, TiffPageSeries

from shapemetric.io.problems import (
    MAX_IMAGE_PIXELS,
    check_image,
    decoding,
    log_as_notices,
    refusal,
)
from shapemetric.io.units import unit_name

Pixels = NDArray[Any]

_PILLOW_FORMATS = ("PNG", "GIF", "JPEG", "TIFF", "BMP", "PPM", "WEBP")
_TIFFFILE_CODECS = [COMPRESSION[name] for name in ("NONE", "ADOBE_DEFLATE", "DEFLATE", "LZMA")]
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ORIENTATION = 274
#: From this orientation on, rows and columns change places.
_TRANSPOSED = 5
_MICROMETRES = {RESUNIT.CENTIMETER: 1e4, RESUNIT.MILLIMETER: 1e3, RESUNIT.MICROMETER: 1.0}
#: In micrometres. A coarser resolution is a printer's or a screen's, and says nothing of size.
_MICROSCOPIC = 10


class Page(NamedTuple):
    """What an image shows, and the numbers that it stores. They differ where there is a palette."""

    shown: Pixels
    stored: Pixels


class Picture(NamedTuple):
    pages: list[Page]
    #: A pixel's width and height. In "px" they give only its proportions.
    pixel: tuple[float, float] = (1.0, 1.0)
    unit: str = "px"
    #: What the file says that its pages are: "Z" for depths, "T" for times.
    stacking: str = ""


def read_pages(path: Path) -> Picture:
    with path.open("rb") as file:
        is_tiff = file.read(4) in _TIFF_SIGNATURES
    with decoding(path, "an image"), log_as_notices(path, "tifffile"):
        picture = _read_tiff(path) if is_tiff else _read_other(path)
        if not picture.pages or any(
            stored.dtype.kind not in "biuf" or not stored.size for _, stored in picture.pages
        ):
            raise ValueError("it has no pixels of a usable type")
    return picture


def _open(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(path, formats=_PILLOW_FORMATS)
    except Image.DecompressionBombError:
        raise refusal(path, f"has more pixels than the limit, {MAX_IMAGE_PIXELS:,}") from None


def _pillow_page(path: Path, image: Image.Image) -> Page:
    check_image(path, image.width * image.height)
    page = ImageOps.exif_transpose(image)
    stored = np.asarray(page)
    as_stored = page.mode in ("1", "L", "RGB", "F") or page.mode.startswith("I")
    if as_stored and not page.has_transparency_data:
        return Page(stored, stored)
    return Page(np.asarray(page.convert("RGBA")), stored)


def _read_other(path: Path) -> Picture:
    with _open(path) as image:
        page = _pillow_page(path, image)
        across, down = image.info.get("dpi") or image.info.get("aspect") or (1, 1)
        if image.getexif().get(_ORIENTATION, 1) in range(_TRANSPOSED, 9):
            across, down = down, across
    return Picture([page], _proportions(float(across), float(down)))


def _proportions(across: float, down: float) -> tuple[float, float]:
    """Of a pixel, from the resolutions. Those that differ only by rounding are equal."""
    ratio = across / down if across > 0 and down > 0 else 1.0
    return 1.0, ratio if 0.002 < abs(math.log(ratio)) < math.inf else 1.0


def _read_tiff(path: Path) -> Picture:
    """tifffile knows every number type and stack layout; Pillow has the LZW and JPEG codecs."""
    # As a dataset, an OME or Micro-Manager file would bring in the pages of the files it names.
    with TiffFile(path, is_ome=False, is_mmstack=False, is_ndtiff=False) as tiff:
        stacks = [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series
        area = max(s.keyframe.imagelength * s.keyframe.imagewidth for s in stacks)
        check_image(path, area, sum(math.prod(s.shape) * s.dtype.itemsize for s in stacks))
        if all(series.keyframe.compression in _TIFFFILE_CODECS for series in stacks):
            pages = [page for series in stacks for page in _tifffile_pages(tiff, series)]
        else:
            with _open(path) as image:
                pages = []
                for number in sorted(page.index for s in stacks for page in s if page is not None):
                    image.seek(number)
                    pages.append(_pillow_page(path, image))

        picture = _described(pages, stacks[0].keyframe, tiff.imagej_metadata or {})
        if stacks[0].keyframe.tags.valueof(_ORIENTATION, 1) >= _TRANSPOSED:
            return picture._replace(pixel=(picture.pixel[1], picture.pixel[0]))
        return picture


def _tifffile_pages(tiff: TiffFile, series: TiffPageSeries) -> Iterator[Page]:
    stack, key = series.asarray(), series.keyframe
    colour = series.axes.endswith("S") and stack.shape[-1] <= 4
    if "S" in series.axes and not colour:
        # tifffile itself stores a stack of three or four pages as planes of colour.
        colour = key.photometric == PHOTOMETRIC.RGB and not tiff.is_shaped
        stack = np.moveaxis(stack, series.axes.index("S"), -1 if colour else 0)
    for plane in stack.reshape(-1, *stack.shape[-3 if colour else -2 :]):
        stored = _upright(plane, key.tags.valueof(_ORIENTATION, 1))
        if key.photometric == PHOTOMETRIC.PALETTE and key.colormap is not None:
            yield Page((key.colormap.T >> 8).astype(np.uint8)[stored.astype(np.intp)], stored)
        elif key.photometric == PHOTOMETRIC.MINISWHITE and stored.dtype.kind in "bu":
            yield Page(~stored, stored)
        else:
            yield Page(stored, stored)


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation >= _TRANSPOSED:
        pixels = pixels.swapaxes(0, 1)
    rows, columns = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return pixels[:: -1 if rows else 1, :: -1 if columns else 1]


def _described(pages: list[Page], key: Any, imagej: dict[str, Any]) -> Picture:
    """Add what OME's XML, ImageJ's description or the resolution tags say, in that order."""
    stacking = "T" if imagej.get("frames", 1) > 1 else ""
    if imagej.get("slices", 1) > 1 and "spacing" in imagej:  # any plain stack has "slices"
        stacking = "Z"
    if re.search(r"<(?:\w+:)?OME\b", key.description):
        pixels = ElementTree.fromstring(key.description).find(".//{*}Pixels")
        ome = {} if pixels is None else pixels.attrib
        stacking = next((axis for axis in "ZT" if int(ome.get(f"Size{axis}", 1)) > 1), "")
        width, height = (float(ome.get(f"PhysicalSize{axis}", 0)) for axis in "XY")
        units = {unit_name(ome.get(f"PhysicalSize{axis}Unit", "um")) for axis in "XY"}
        if 0 < width * (height or width) < math.inf and width > 0 and len(units) == 1:
            return Picture(pages, (width, height or width), units.pop() or "px", stacking)

    across, down = (
        top / bottom if top > 0 and bottom > 0 else 1.0
        for top, bottom in (key.tags.valueof(f"{axis}Resolution", (1, 1))[:2] for axis in "XY")
    )
    if (unit := unit_name(imagej.get("unit"))) not in (None, "px"):
        return Picture(pages, (1 / across, 1 / down), str(unit), stacking)
    if (length := _MICROMETRES.get(key.resolutionunit, math.inf)) / across < _MICROSCOPIC:
        return Picture(pages, (length / across, length / down), "um", stacking)
    return Picture(pages, _proportions(across, down), "px", stacking)
