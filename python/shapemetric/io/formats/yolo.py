"""YOLO's text labels: a class, then x y x y ... as shares of the image's width and height."""

import re
from pathlib import Path

import numpy as np

from shapemetric.io.formats.drawn import Drawn, drawn_shapes
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, refusal
from shapemetric.io.text import filled_lines, read_text, split_lines
from shapemetric.shapes import Shapes

_SHARE = r"(?:-?0(?:\.\d*)?|1(?:\.0\d*)?|-?\d(?:\.\d*)?[eE]-\d+)"
_POLYGON = re.compile(rf"\d{{1,9}}(?:\s+{_SHARE}){{4,}}")
#: A box, then x, y and a visibility of 0, 1 or 2 for each keypoint.
_POSE = re.compile(rf"\d+(?:\s+{_SHARE}){{4}}(?:(?:\s+{_SHARE}){{2}}\s+[012](?:\.0*)?)+")
_TABLE_INSTEAD = "if it is a table of coordinates, give layout (--layout)"


def looks_like_yolo(start: str) -> bool:
    lines = [line.text for line in filled_lines(start[:20_000])]
    if len(start) > 20_000:
        lines = lines[:-1] or [lines[0].rpartition(" ")[0]]
    fits = all(_POLYGON.fullmatch(line) or _POSE.fullmatch(line) for line in lines)
    return fits and any("." in line for line in lines)


def read_yolo(path: Path, text: str, options: Options) -> Shapes:
    lines = filled_lines(text)
    rows = [line.text.split() for line in lines]
    if all(len(row) <= 6 for row in rows):
        raise NotShapesError(f"{path}: holds YOLO boxes, which have no shape; {_TABLE_INSTEAD}")
    if all(_POSE.fullmatch(line.text) for line in lines):
        raise refusal(path, f"holds YOLO keypoints, which are not read; {_TABLE_INSTEAD}")
    if options.image_size is None:
        raise refusal(
            path,
            "holds YOLO polygons, in shares of the image's sides; give those with "
            f"image_size=(width, height) (--image-size WIDTHxHEIGHT), or {_TABLE_INSTEAD}",
        )
    classes, objects = _class_names(path, options), []
    scored = all(len(row) % 2 == 0 for row in rows)  # predictions end in their confidence
    for number, (line, (code, *cells)) in enumerate(zip(lines, rows, strict=True), 1):
        if len(cells) % 2 != scored or not _POLYGON.fullmatch(line.text):
            raise refusal(path, "expected a class, then pairs of numbers from 0 to 1", line.number)
        values = np.array(cells, dtype=np.float64)
        points = values[: len(values) - scored].reshape(-1, 2) * options.image_size
        kind = "outlines" if len(points) > 2 else "boxes"
        metadata = {"score": float(values[-1])} if scored else {}
        label = classes.get(int(code), code)
        objects.append(Drawn([points], kind, f"{path.stem}_{number}", number, label, metadata))
    return drawn_shapes(path, objects, options)


def _class_names(path: Path, options: Options) -> dict[int, str]:
    """Labelling tools list the classes, one per line, in classes.txt beside the labels."""
    if not (listed := path.with_name("classes.txt")).is_file():
        return {}
    names = map(str.strip, split_lines(read_text(listed, options.encoding)))
    return {code: name for code, name in enumerate(names) if name}
