"""COCO annotations and results: polygons, run-length masks and keypoints."""

from pathlib import Path
from typing import Any

import numpy as np

from shapemetric.io.columns import bare_name
from shapemetric.io.formats.drawn import Drawn, as_vertices, drawn_shapes, traced_pieces
from shapemetric.io.options import Options
from shapemetric.io.problems import check_image, notice
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray

KEY = '"image_id"'
TITLE = "COCO annotations"


def _annotations(document: Any) -> Any:
    return document.get("annotations") if isinstance(document, dict) else document


def is_document(document: Any) -> bool:
    found = _annotations(document)
    first = found[0] if isinstance(found, list) and found else None
    return isinstance(first, dict) and ("image_id" in first or "segmentation" in first)


def read_document(path: Path, document: Any, options: Options) -> Shapes:
    tables = document if isinstance(document, dict) else {}  # a model's results are a bare list
    images, classes = (
        {e["id"]: e for e in tables.get(key, ())} for key in ("images", "categories")
    )
    files = {key: str(image.get("file_name", key)) for key, image in images.items()}
    by_stem = len({bare_name(file) for file in files.values()}) == len(files)
    objects, links = [], None
    for row, entry in enumerate(_annotations(document), 1):
        number = entry["id"] if isinstance(entry.get("id"), int) else row
        image = images.get(entry.get("image_id"), {})
        file = files.get(entry.get("image_id"), str(entry.get("image_id", path.stem)))
        category = classes.get(entry.get("category_id"), {})
        pieces, kind = _geometry(path, entry, options)
        objects.append(
            Drawn(
                pieces,
                kind,
                name=f"{bare_name(file) if by_stem else file}_{number}",
                number=number,
                label=str(category.get("name", entry.get("category_id", ""))),
                metadata={"image": file}
                | {k: entry[k] for k in ("iscrowd", "score") if k in entry},
                size=(image["width"], image["height"]) if "width" in image else None,
            )
        )
        if kind == "landmarks":
            objects[-1].point_names, links = category.get("keypoints"), category.get("skeleton")
    if crowds := sum(bool(one.metadata.get("iscrowd")) for one in objects):
        message = "{count} marked iscrowd, and may hold several objects"
        notice(path, message, crowds, "annotation is", "annotations are")
    if any(
        entry.get("segmentation") and entry.get("keypoints") for entry in _annotations(document)
    ):
        notice(path, "its outlines were read, and not its keypoints")
    shapes = drawn_shapes(path, objects, options)
    if shapes.kind != "landmarks" or not links:
        return shapes
    return Shapes(shapes, links=np.subtract(links, min(1, np.min(links))))  # COCO counts from 1


def _geometry(path: Path, entry: dict[str, Any], options: Options) -> tuple[list[FloatArray], str]:
    drawn = entry.get("segmentation")
    if isinstance(drawn, dict):
        return _run_length_pieces(path, drawn, options), "outlines"
    if drawn:
        return [*map(as_vertices, drawn if isinstance(drawn[0], list) else [drawn])], "outlines"
    if not entry.get("keypoints"):
        return [], "boxes"
    triples = np.array(entry["keypoints"], dtype=np.float64).reshape(-1, 3)
    return [np.where(triples[:, 2:] > 0, as_vertices(triples), np.nan)], "landmarks"


def _run_length_pieces(path: Path, mask: dict[str, Any], options: Options) -> list[FloatArray]:
    """The runs go down each column in turn, and the first is of the ground."""
    height, width = map(int, mask["size"])
    check_image(path, height * width)
    counts = mask["counts"]
    runs = np.array(_unpacked(counts) if isinstance(counts, str) else counts, dtype=np.int64)
    if ((runs < 0) | (runs > height * width)).any() or runs.sum() != height * width:
        raise ValueError(f"a mask's runs do not add up to its {height} by {width} pixels")
    if len(runs) < 2:
        return []
    # Only the columns that the object spans are unpacked.
    skipped = int(runs[0]) // height
    runs[0] %= height
    if len(runs) % 2:
        runs[-1] %= height
    columns = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(-1, height)
    return traced_pieces(columns.T, (skipped, 0), options) if columns.size else []


def _unpacked(text: str) -> list[int]:
    """Each character holds five bits, low ones first, and a sixth if more follow. From the fourth
    on, a count is stored as its signed difference from the count two before.
    """
    counts: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        if not 0 <= bits < 64 or shift > 40:
            raise ValueError("a mask's counts are damaged")
        value, shift = value | (bits & 31) << shift, shift + 5
        if not bits & 32:
            value -= (1 << shift) if bits & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
