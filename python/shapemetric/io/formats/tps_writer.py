"""Writing TPS. What the format has no key for goes in each record's COMMENT."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from shapemetric.io.formats.tps import COMMON, EXTRAS, names_from
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray


def write_tps(path: Path, shapes: Shapes) -> None:
    metadata = {key: column.tolist() for key, column in shapes.metadata.items()}
    labels = None if shapes.labels is None else shapes.labels.tolist()
    blank = [""] * len(shapes)
    images = [_one_line(image) for image in metadata.get("image", blank)]
    ids = [_one_line(text) for text in metadata.get("id", blank)]
    if names_from(ids, images) != shapes.names:
        ids = [_one_line(name) for name in shapes.names]
    implied_names = names_from(ids, images)

    with path.open("w", encoding="utf-8", newline="") as file:
        for i, points in enumerate(shapes):
            values = {key: column[i] for key, column in metadata.items()}
            keys = {"image": images[i], "id": ids[i]}
            # Points that were scaled on reading are in length units, and must not be scaled again.
            if values.get("scale_applied") is False and isinstance(values.get("scale"), float):
                scale, _ = values.pop("scale"), values.pop("scale_applied")
                keys["scale"] = _plain(scale) if scale > 0 else ""
            keys |= {key: _one_line(values.get(key, "")) for key in ("variables", "comment")}

            extras = _common_extras(shapes) if i == 0 else {}
            if not implied_names[i] or implied_names[i] != shapes.names[i]:
                extras["name"] = shapes.names[i]
            if labels is not None:
                extras["label"] = labels[i]
            if (points == -1).all(axis=1).any() or not points.any():
                extras["exact"] = True  # these are real points, not the marks for missing ones
            if extras or any(keys.get(key) != value for key, value in values.items()):
                keys["comment"] = ""
                if rest := {key: value for key, value in values.items() if keys.get(key) != value}:
                    extras["metadata"] = rest
                keys["comment"] = EXTRAS + json.dumps(extras, default=str)

            lines = _coordinates(points, shapes.kind)
            lines += [f"{key.upper()}={value}" for key, value in keys.items() if value]
            file.write("\n".join(lines) + "\n")


def _common_extras(shapes: Shapes) -> dict[str, Any]:
    found = {key: value for key in COMMON if (value := getattr(shapes, key)) is not None}
    return {key: np.asarray(value).tolist() for key, value in found.items()}


def _plain(number: float) -> str:
    """Every digit, without an exponent, which some readers of TPS refuse."""
    return np.format_float_positional(number, trim="0") if "e" in (text := repr(number)) else text


def _one_line(value: object) -> str:
    return " ".join(str(value).splitlines()).strip().rstrip(",; \t")


def _coordinates(points: FloatArray, kind: str | None) -> list[str]:
    key = "LM3" if points.shape[1] == 3 else "LM"
    rows = [" ".join(map(_plain, point)).replace("nan", "NA") for point in points.tolist()]
    if kind in ("outlines", "curves"):
        return [f"{key}=0", f"{kind.upper()}=1", f"POINTS={len(rows)}", *rows]
    return [f"{key}={len(rows)}", *rows]
