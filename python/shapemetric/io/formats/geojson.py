"""GeoJSON as QuPath reads and writes it: pixels from the image's top left corner, y down."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from shapemetric.io.columns import bare_name
from shapemetric.io.formats.drawn import Drawn, as_vertices, drawn_shapes
from shapemetric.io.options import Options
from shapemetric.io.placing import in_pixels
from shapemetric.io.problems import notice
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray
from shapemetric.support.wording import listing

KEY = '"geometry"'
TITLE = "GeoJSON"

_KINDS = {"Polygon": "outlines", "LineString": "curves"}
_UNREAD = ("name", "classification", "isLocked", "color", "objectType", "object_type")
#: A member of our own, for what GeoJSON has no place for.
_OURS = "shapemetric"


def _features(document: Any) -> list[Any]:
    if isinstance(document, dict):
        features = document.get("features", [document])
        return features if isinstance(features, list) else []
    return document if isinstance(document, list) else []


def is_document(document: Any) -> bool:
    first = next(iter(_features(document)), None)
    return isinstance(first, dict) and ("geometry" in first or {"type", "coordinates"} <= {*first})


def read_document(path: Path, document: Any, options: Options) -> Shapes:
    features, stem = _features(document), bare_name(path.name)
    ours = document.get(_OURS, {}) if isinstance(document, dict) else {}
    given = [(feature.get("properties") or {}).get("name") for feature in features]
    # QuPath's users name whole groups of objects alike.
    named = all(given) and (bool(ours) or len(set(map(str, given))) == len(given))
    objects = []
    for number, (feature, name) in enumerate(zip(features, given, strict=True), 1):
        properties = feature.get("properties") or {}
        metadata = _metadata(properties) | (
            {"object_name": str(name)} if name and not named else {}
        )
        pieces, kind = _geometry(feature.get("geometry", feature) or {})
        name = str(name) if named else f"{stem}_{number}"
        objects.append(Drawn(pieces, kind, name, number, _class_of(properties), metadata))
        objects[-1].point_names = ours.get("point_names")
    if len(roles := {one.metadata.get("object_type") for one in objects} - {None}) > 1:
        message = f"mixes objects of the types {listing(sorted(map(str, roles)))}; all were read"
        notice(path, f"{message}, and the column object_type tells them apart")
    if any("nucleusGeometry" in feature for feature in features):
        notice(path, "the cells' outlines were read, and not those of their nuclei")
    shapes = drawn_shapes(path, objects, options)
    return Shapes(shapes, links=ours.get("links"))


def _geometry(geometry: dict[str, Any]) -> tuple[list[FloatArray], str]:
    name, coordinates = str(geometry.get("type")), geometry.get("coordinates") or []
    if name == "GeometryCollection":
        found = map(_geometry, geometry["geometries"])
        return [one for pieces, kind in found if kind == "outlines" for one in pieces], "outlines"
    if name == "MultiPoint":
        return [as_vertices(coordinates)], "landmarks"
    if (kind := _KINDS.get(name.removeprefix("Multi"))) is None:
        return [], "single points" if name == "Point" else "empty objects"
    parts = coordinates if name.startswith("Multi") else [coordinates]
    if kind == "curves":
        return [*map(as_vertices, parts)], kind
    rings = [as_vertices(part[0]) for part in parts if part]  # the other rings are holes
    return [ring[:-1] if (ring[:1] == ring[-1:]).all() else ring for ring in rings], kind


def _class_of(properties: dict[str, Any]) -> str:
    found = next(filter(None, map(properties.get, ("classification", "class", "label"))), "")
    if isinstance(found, dict):
        return ": ".join(found.get("names") or [str(found.get("name", ""))])
    return str(found)


def _metadata(properties: dict[str, Any]) -> dict[str, Any]:
    measured = properties.get("measurements") or {}
    if isinstance(measured, list):  # before QuPath 0.4
        measured = {entry["name"]: entry["value"] for entry in measured}
    values = {key: value for key, value in properties.items() if key not in _UNREAD}
    values["object_type"] = properties.get("objectType", properties.get("object_type"))
    values |= {key: math.nan if value == "NaN" else value for key, value in measured.items()}
    if isinstance(more := properties.get("metadata"), dict):
        values |= more
    return {key: value for key, value in values.items() if isinstance(value, str | int | float)}


def write_geojson(path: Path, shapes: Shapes, target: Path) -> None:
    """``target`` is the name that the file will have."""
    for name, member in zip(shapes.names, shapes, strict=True):
        if member.shape[1] != 2 or np.isnan(member).any() or not len(member):
            raise ValueError(f"GeoJSON holds complete shapes in 2D, which '{name}' is not")
    if "position_x" in shapes.sources:
        members = [member + 0.5 for member in in_pixels(shapes)]
    else:
        notice(target, "the shapes were not read from an image, so they may not lie on one")
        members = [member * [1, -1] for member in shapes]
    columns = {key: column.tolist() for key, column in shapes.metadata.items()}
    images = [shapes.columns[key] for key in ("source", "image", "page") if key in shapes.columns]
    if "position_x" in shapes.sources and len(set(zip(*images, strict=True))) > 1:
        notice(target, "holds the objects of several images or pages; QuPath expects one per file")

    labels = [""] * len(shapes) if shapes.labels is None else shapes.labels.tolist()
    features = [
        {
            "type": "Feature",
            "geometry": _as_geometry(member, shapes.kind),
            "properties": _properties(name, label, {key: c[i] for key, c in columns.items()}),
        }
        for i, (member, name, label) in enumerate(zip(members, shapes.names, labels, strict=True))
    ]
    links = None if shapes.links is None else shapes.links.tolist()
    ours = {"point_names": shapes.point_names, "links": links}
    document = {"type": "FeatureCollection", _OURS: ours, "features": features}
    path.write_text(json.dumps(document, allow_nan=False, default=str), encoding="utf-8")


def _as_geometry(member: FloatArray, kind: str | None) -> dict[str, Any]:
    points = member.tolist()
    if kind in ("landmarks", "curves"):
        return {
            "type": "MultiPoint" if kind == "landmarks" else "LineString",
            "coordinates": points,
        }
    return {"type": "Polygon", "coordinates": [[*points, points[0]]]}


def _properties(name: str, label: object, values: dict[str, Any]) -> dict[str, Any]:
    role = "annotation" if values.pop("object_type", "") == "annotation" else "detection"
    numbers = {key: value for key, value in values.items() if type(value) in (int, float)}
    return {
        "objectType": role,
        "name": name,
        **({} if label in ("", None) else {"classification": {"name": str(label)}}),
        "measurements": {key: value for key, value in numbers.items() if math.isfinite(value)},
        "metadata": {k: v for k, v in values.items() if k not in numbers and v is not None},
    }
