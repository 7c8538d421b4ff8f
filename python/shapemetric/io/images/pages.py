"""An image file's pages as they are meant to be seen, and the size of their pixels."""

import math
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps
from tifffile import COMPRESSION, PHOTOMETRIC, PREDICTOR, TiffFile

from shapemetric.io.images.calibration import AXES, PixelSize, ome_planes, proportions, tagged_size
from shapemetric.io.images.pixels import (
    Pixels,
)
from shapemetric.io.problems import (
    MAX_IMAGE_PIXELS,
    check_image,
    decoding,
    log_as_notices,
    refusal,
)

_PILLOW_FORMATS = ("PNG", "GIF", "JPEG", "TIFF", "BMP", "PPM", "WEBP")
_TIFFFILE_CODECS = [COMPRESSION[name] for name in ("NONE", "ADOBE_DEFLATE", "DEFLATE", "LZMA")]
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ORIENTATION = 274
#: From this orientation on, rows and columns change places.
_TRANSPOSED = 5
#: A JPEG's further frames are previews and depth maps.
_ANIMATED = ("GIF", "PNG", "WEBP")


class Page(NamedTuple):
    """What an image shows, and the numbers that it stores. They differ where there is a palette."""

    shown: Pixels
    stored: Pixels
    pixel: PixelSize = PixelSize()
    #: Which of the file's images it belongs to, and its "time", "z" and "channel" there, from 0.
    series: int = 0
    place: Mapping[str, int] = {}


class Picture(NamedTuple):
    pages: list[Page]
    #: Whether the file gives a distance between pages that it does not call depths.
    has_spacing: bool = False
    #: Whether the caller gave the pages as separate images.
    is_list: bool = False
    #: Whether other files hold slices of its volume.
    is_split: bool = False


def read_pages(path: Path) -> Picture:
    with path.open("rb") as file:
        is_tiff = file.read(4) in _TIFF_SIGNATURES
    with decoding(path, "an image"), log_as_notices(path, "tifffile"):
        picture = _read_tiff(path) if is_tiff else _read_other(path)
        if not picture.pages or any(
            page.stored.dtype.kind not in "biuf" or not page.stored.size for page in picture.pages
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
        across, down = image.info.get("dpi") or image.info.get("aspect") or (1, 1)
        top = _top_value(image)
        if image.format in _ANIMATED and getattr(image, "is_animated", False):
            pages = list(_frames(path, image))
        else:
            pages = [_pillow_page(path, image)]
        if image.getexif().get(_ORIENTATION, 1) in range(_TRANSPOSED, 9):
            across, down = down, across
    if top:
        stretched = pages[0].stored * (top / (255 if top < 256 else 65535))
        pages = [pages[0]._replace(stored=np.rint(stretched).astype(np.uint16))]
    pixel = proportions(float(across), float(down))
    return Picture([page._replace(pixel=pixel) for page in pages])


def _top_value(image: Any) -> int | None:
    """The greatest value that a PGM file allows, if Pillow stretches that to white."""
    if image.format != "PPM" or image.mode not in ("L", "I"):
        return None
    decoder, _, _, arguments = image.tile[0]
    return int(arguments[-1]) if decoder != "raw" and arguments[-1] != 255 else None


def _frames(path: Path, image: Any) -> Iterator[Page]:
    check_image(path, image.width * image.height, 4 * image.width * image.height * image.n_frames)
    first = int(bool(image.info.get("default_image")))  # an APNG's stand-in for old viewers
    for time, number in enumerate(range(first, image.n_frames)):
        image.seek(number)
        # A GIF's frames have palettes of their own, so only their colours can be compared.
        page = _pillow_page(path, image.convert("RGBA") if image.format == "GIF" else image)
        yield page._replace(place={"time": time})


def _read_tiff(path: Path) -> Picture:
    # As a dataset, an OME or Micro-Manager file would bring in the pages of the files it names.
    with TiffFile(path, is_ome=False, is_mmstack=False, is_ndtiff=False) as tiff:
        stacks = [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series
        area = max(s.keyframe.imagelength * s.keyframe.imagewidth for s in stacks)
        check_image(path, area, sum(math.prod(s.shape) * s.dtype.itemsize for s in stacks))
        imagej = tiff.imagej_metadata or {}
        ome = ome_planes(tiff.pages.first.description, path, len(tiff.pages))
        numbered: list[tuple[int, Page]] = []
        for number, series in enumerate(stacks):
            key, pages = series.keyframe, _decode(path, tiff, series)
            tagged, places = tagged_size(key, imagej), _places(series, len(pages), imagej)
            own = [one.index for one in series if one is not None] if ome else []
            for row, (page, place) in enumerate(zip(pages, places, strict=True)):
                index = own[row * len(own) // len(pages)] if ome else len(numbered)
                pixel, image, place, _ = ome.get(index, (None, number, place, False))
                width, height, unit = pixel or tagged
                if key.tags.valueof(_ORIENTATION, 1) >= _TRANSPOSED:
                    width, height = height, width
                page = page._replace(
                    pixel=PixelSize(width, height, unit), series=image, place=place
                )
                numbered.append((index, page))
    pages = [page for _, page in sorted(numbered, key=lambda n: n[0])]
    return Picture(pages, "spacing" in imagej, is_split=any(one.is_split for one in ome.values()))


def _places(series: Any, count: int, imagej: dict[str, Any]) -> list[dict[str, int]]:
    """Each page's place along the axes that the file names."""
    sizes = zip(series.axes, series.shape, strict=True)
    axes = [(axis, size) for axis, size in sizes if axis not in "YXS"]
    # ImageJ calls the pages of any plain stack slices.
    is_plain = imagej and len(axes) == 1 and axes[0][0] == "Z" and not imagej.get("hyperstack")
    if is_plain or math.prod(size for _, size in axes) != count:
        return [{}] * count
    return [
        {AXES[a]: i for (a, size), i in zip(axes, index, strict=True) if a in AXES and size > 1}
        for index in np.ndindex(*(size for _, size in axes))
    ]


def _decode(path: Path, tiff: TiffFile, series: Any) -> list[Page]:
    """tifffile knows every number type and stack layout; Pillow has more codecs and depths."""
    key = series.keyframe
    is_packed = key.bitspersample in (2, 4, 12)
    is_plain = key.compression in _TIFFFILE_CODECS and key.predictor != PREDICTOR.FLOATINGPOINT
    if is_plain and not is_packed:
        return list(_tifffile_pages(tiff, series))
    pages = []
    with _open(path) as image:
        for number in (page.index for page in series if page is not None):
            image.seek(number)
            page = _pillow_page(path, image)
            if image.mode == "L":  # Pillow stretches greys to 8 bits, with white the greatest.
                is_negative = key.photometric == PHOTOMETRIC.MINISWHITE
                stored = ~page.stored if is_negative else page.stored
                page = page._replace(stored=stored // (255 // (2**key.bitspersample - 1)))
            pages.append(page)
    return pages


def _tifffile_pages(tiff: TiffFile, series: Any) -> Iterator[Page]:
    stack, key = series.asarray(), series.keyframe
    # ImageJ's palette only colours the display of its numbers, unless the file says otherwise.
    has_lut = tiff.is_imagej and not (tiff.imagej_metadata or {}).get("8bitcolor")
    colour = series.axes.endswith("S") and stack.shape[-1] <= 4
    if "S" in series.axes and not colour:
        # tifffile itself stores a stack of three or four pages as planes of colour.
        colour = key.photometric == PHOTOMETRIC.RGB and not tiff.is_shaped
        stack = np.moveaxis(stack, series.axes.index("S"), -1 if colour else 0)
    for plane in stack.reshape(-1, *stack.shape[-3 if colour else -2 :]):
        stored = _upright(plane, key.tags.valueof(_ORIENTATION, 1))
        if key.photometric == PHOTOMETRIC.PALETTE and key.colormap is not None and not has_lut:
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
