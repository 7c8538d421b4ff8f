"""Outlines on the image that they came from."""

import os
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import ArrayLike, NDArray

from shapemetric.io.images.pages import read_pages
from shapemetric.io.placing import in_pixels
from shapemetric.plot.layout import flat_axes
from shapemetric.plot.marks import Marks, PerShape, as_texts
from shapemetric.plot.pen import Pen, annotate, dots, lines
from shapemetric.plot.style import GREY, RED
from shapemetric.shapes import Shapes
from shapemetric.shapes.origin import Origin
from shapemetric.support.arrays import FloatArray, IntArray, as_integer, as_numbers
from shapemetric.support.files import FilePath
from shapemetric.support.wording import listing


def overlay(
    shapes: Shapes,
    image: ArrayLike | FilePath | None = None,
    *,
    color: PerShape = None,
    source: FilePath | None = None,
    highlight: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The shapes of one image, drawn where they lie on it.

    Parameters
    ----------
    shapes
        As ``read`` or ``from_masks`` gave them, or a selection of those.
    image
        The picture to draw on, such as the micrograph: a file, or an array (rows, columns) or
        (rows, columns, 3). By default the file that the shapes were traced from.
    color
        Values to colour by, or the name of a column; see ``help(plot)``. By default the labels.
        The colours are chosen for all of ``shapes``, so they mean the same on every image.
    source
        Which image to draw, if the shapes come from several: its path, or the end of that. By
        default, that of the first highlighted shape.
    highlight
        Indices into ``shapes``, such as one query's hits. These are drawn boldly and numbered by
        their place in the list, from 1.
    ax
        See ``help(plot)``.

    Examples
    --------
    >>> from shapemetric import from_masks
    >>> mask = np.zeros((40, 60), int)
    >>> mask[5:20, 5:25], mask[22:35, 30:55] = 1, 2
    >>> ax = overlay(from_masks(mask), mask, color="object")
    """
    if not isinstance(shapes, Shapes) or not len(shapes):
        raise ValueError("overlay needs Shapes that were read from an image, and at least one")
    marks = Marks.of(shapes, len(shapes), None, color, markers=False)
    listed = np.ravel([] if highlight is None else highlight)  # A search pads its rows with -1.
    hits = [as_integer(i, "an index", -1, len(shapes) - 1) for i in listed]
    rows = _rows_of_one_image(shapes, source, [i for i in hits if i >= 0])
    placed = dict(zip(rows.tolist(), in_pixels(shapes[rows]), strict=True))
    pixels = _background(shapes[rows[:1]], image)
    height, width = pixels.shape[:2]
    centres = np.array([np.nanmean(shape, axis=0) for shape in placed.values()])
    if (centres > [width, height]).any():
        raise ValueError(f"the shapes lie beyond this image of {width} by {height} pixels")

    inches = 6.5 / max(width, height)
    ax = flat_axes(ax, width * inches + marks.room, max(height * inches, 2.5))
    ax.imshow(pixels, cmap="gray", vmin=0, vmax=1)
    ax.set_autoscale_on(False)
    ax.set_axis_off()
    colours = {row: marks.colours[row] for row in placed}
    if hits and color is None:
        colours = {row: RED if row in hits else GREY for row in placed}
    else:
        marks.key(ax)
    pen = Pen.for_kind(None, placed[rows[0]], None, Origin.of(shapes))
    strokes = [(row, path) for row, shape in placed.items() for path in pen.paths(shape)]
    strokes.sort(key=lambda stroke: stroke[0] in hits)  # Hits lie on top.
    paths, inks = [path for _, path in strokes], [colours[row] for row, _ in strokes]
    if pen.kind == "outlines":
        ax.add_collection(PolyCollection(paths, color=inks, alpha=0.35, lw=0), autolim=False)
    lines(ax, paths, colors=inks, linewidths=[2.2 if row in hits else 0.9 for row, _ in strokes])
    if pen.kind == "landmarks":
        inks = [colours[row] for row, shape in placed.items() for _ in shape]
        dots(ax, np.vstack(list(placed.values())), s=12, color=inks, zorder=3)
    ranks = {i: str(hits.index(row) + 1) for i, row in enumerate(placed) if row in hits}
    annotate(ax, centres, ranks, size=9, gap=0)
    return ax


def _rows_of_one_image(shapes: Shapes, source: FilePath | None, hits: list[int]) -> IntArray:
    columns, blank = shapes.columns, [""] * len(shapes)
    files, images, pages = (
        as_texts(list(columns.get(key, blank))) for key in ("source", "image", "page")
    )
    keys = list(zip(files, images, pages, strict=True))
    found = list(dict.fromkeys(keys))
    if source is not None:
        end = PurePath(source).parts
        found = [k for k in found if end in (PurePath(name).parts[-len(end) :] for name in k[:2])]
        if not found:
            known = listing(list(dict.fromkeys(files)), 5)
            raise ValueError(f"no shape comes from '{source}'; their sources are {known}")
    found = [keys[hit] for hit in hits if keys[hit] in found][:1] or found
    if len(found) > 1:
        names = listing([" ".join(filter(None, key)) for key in found], 3)
        raise ValueError(
            f"the shapes come from {len(found)} images ({names}): name one with source=, or select "
            "the shapes of one page"
        )
    return np.flatnonzero([key == found[0] for key in keys])


def _background(first: Shapes, image: ArrayLike | FilePath | None) -> FloatArray:
    """The image under the ``first`` shape, from 0 to 1."""
    if image is not None and not isinstance(image, str | os.PathLike):
        return _stretch_contrast(as_numbers(image, "image"))
    path = Path(first.columns.get("source", [""])[0] if image is None else image)
    if image is None and not path.is_file():
        raise ValueError(f"shape '{first.names[0]}' has no image file at hand: pass image=")
    pages = read_pages(path).pages
    page = int(first.metadata.get("page", [1])[0])
    if 1 < len(pages) < page:
        raise ValueError(f"the shapes are from page {page}, but {path} has {len(pages)} pages")
    pixels = pages[min(page, len(pages)) - 1].shown
    if image is None and "object" in first.metadata and pixels.ndim == 2:
        return np.where(pixels != 0, 0.92, 1.0)  # A mask's values number its objects.
    return _stretch_contrast(pixels)


def _stretch_contrast(pixels: NDArray[Any]) -> FloatArray:
    if not pixels.size or pixels.shape[2:] not in ((), (3,), (4,)) or pixels.ndim < 2:
        raise ValueError(f"image must be (rows, columns) or (rows, columns, 3), not {pixels.shape}")
    values = (pixels if pixels.ndim == 2 else pixels[..., :3]).astype(np.float32)
    low, high = np.nanpercentile(values, [0.1, 99.9])
    return np.asarray(np.clip((values - low) / (high - low or 1), 0, 1))
