"""Distinct outer contours of the glyphs in a folder of fonts.

Glyphs are read in one fixed random order, so the first n contours are a fair sample of them all.
A contour is outer if it runs the same way round as its glyph's largest. Two contours are duplicates
if their sides, as shares of the perimeter and sorted, agree to four decimals. That drops the copies
that accented and composed glyphs make, whether moved, scaled, turned or mirrored.
"""

import hashlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.path import Path as Drawing

from shapemetric import Shapes
from shapemetric.support.arrays import FloatArray
from shapemetric.support.atomic import atomic_path

GLYPHS_PER_BATCH = 10_000


def open_font(path: Path) -> FT2Font:
    font = FT2Font(str(path), hinting_factor=1)
    font.set_size(250, 72)  # In pixels, which sets how finely the curves are flattened.
    return font


def outer_contours(font: FT2Font, glyph: int) -> list[FloatArray]:
    font.load_glyph(glyph, LoadFlags.NO_HINTING | LoadFlags.NO_BITMAP)
    vertices, codes = font.get_path()
    if len(vertices) == 0:
        return []
    drawing = Drawing(vertices, codes)
    drawing.should_simplify = False
    contours = [np.asarray(polygon) for polygon in drawing.to_polygons()]
    areas = [p[:-1, 0] @ p[1:, 1] - p[1:, 0] @ p[:-1, 1] for p in contours]
    largest = max(areas, key=abs, default=0)
    return [p for p, area in zip(contours, areas, strict=True) if area * largest > 0]


def signature(contour: FloatArray) -> int:
    sides = np.hypot(*(contour[1:] - contour[:-1]).T)
    shares = np.sort(sides[sides > 0]) * (1e4 / sides.sum())
    return int.from_bytes(hashlib.blake2b(shares.round().tobytes(), digest_size=7).digest())


def extract(fonts: list[Path], glyphs: np.ndarray, seen: set[int], path: Path) -> None:
    """Write the contours of some (font, glyph) rows whose signatures have not been ``seen``."""
    found = {}
    for number in np.unique(glyphs[:, 0]):
        font = open_font(fonts[number])
        for glyph in glyphs[glyphs[:, 0] == number, 1].tolist():
            for i, contour in enumerate(outer_contours(font, glyph)):
                if (key := signature(contour)) not in seen:
                    found.setdefault(key, (f"{fonts[number].stem}/{glyph}/{i}", contour[:-1]))
    keys = sorted(found)  # Hashes are in no order, which mixes the fonts.
    names, contours = zip(*map(found.get, keys), strict=True)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        points, ends = np.concatenate(contours, dtype=np.float32), np.cumsum([*map(len, contours)])
        np.savez(file, keys=keys, names=names, points=points, ends=ends)


def batches(folder: Path, cache: Path) -> Iterator[Shapes]:
    """The contours, with their font as metadata. Each batch is extracted once, into ``cache``."""
    fonts = sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".ttf", ".otf", ".ttc"))
    if not fonts:
        raise SystemExit(f"{folder} holds no fonts")
    sizes = [open_font(path).num_glyphs for path in fonts]
    glyphs = np.c_[np.repeat(range(len(fonts)), sizes), np.concatenate([*map(np.arange, sizes)])]
    glyphs = glyphs[np.random.default_rng(0).permutation(len(glyphs))]
    cache.mkdir(parents=True, exist_ok=True)
    seen: set[int] = set()
    for number, start in zip(count(), range(0, len(glyphs), GLYPHS_PER_BATCH)):
        if not (path := cache / f"glyphs-{number}.npz").exists():
            extract(fonts, glyphs[start : start + GLYPHS_PER_BATCH], seen, path)
        with np.load(path) as batch:
            seen.update(batch["keys"].tolist())
            names = batch["names"].tolist()
            contours = np.split(batch["points"].astype(float), batch["ends"][:-1])
        metadata = {"font": [name.partition("/")[0] for name in names]}
        yield Shapes(contours, names=names, metadata=metadata, kind="outlines")
