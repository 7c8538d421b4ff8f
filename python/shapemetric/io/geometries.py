"""Geometries in GeoJSON's form, whether from a file or from ``__geo_interface__``."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapemetric.io.problems import NotShapesError, notice
from shapemetric.io.rings import Piece, join_pieces, mark_closed, repair_all
from shapemetric.shapes.further_rings import Rings
from shapemetric.support.arrays import FloatArray
from shapemetric.support.wording import listing

#: The kinds of shape, in the order in which they are preferred, and the points that each needs.
_FEWEST_POINTS = {"outlines": 3, "curves": 2, "landmarks": 1}
_KINDS = {"Polygon": "outlines", "LineString": "curves", "LinearRing": "outlines"}


def as_vertices(values: ArrayLike) -> FloatArray:
    """(points, 2) from pairs, from triples whose z is left out, or from x, y, x, y, ..."""
    points = np.array(values, dtype=np.float64)
    points = points.reshape(-1, 2) if points.ndim == 1 else points[:, :2]
    if points.shape[1:] != (2,) or not (abs(points) < 1e100).all():
        raise ValueError("an object's vertices are not pairs of finite numbers")
    return points


def parse_geometry(geometry: Mapping[str, Any]) -> tuple[list[Piece], str]:
    """Its pieces, and its kind of shape or else what to call it."""
    pieces, kind = _parse(geometry)
    return _usable(pieces, kind), kind


def _parse(geometry: Mapping[str, Any]) -> tuple[list[Piece], str]:
    name, coordinates = str(geometry.get("type")), geometry.get("coordinates") or []
    if name == "GeometryCollection":
        found = map(parse_geometry, geometry["geometries"])
        return [one for pieces, kind in found if kind == "outlines" for one in pieces], "outlines"
    if name == "MultiPoint":
        return [[as_vertices(coordinates)]], "landmarks"
    if (kind := _KINDS.get(name.removeprefix("Multi"))) is None:
        return [], "single points" if name == "Point" else "empty objects"
    parts = coordinates if name.startswith("Multi") else [coordinates]
    if kind == "curves":
        return [[as_vertices(part)] for part in parts], kind
    parts = [parts] if name == "LinearRing" else parts
    return [[_open(as_vertices(ring)) for ring in part] for part in parts if part], kind


def _open(ring: FloatArray) -> FloatArray:
    return ring[:-1] if (ring[:1] == ring[-1:]).all() else ring


def _usable(pieces: Sequence[Piece], kind: str) -> list[Piece]:
    """Without the rings and lines that have too few points to be any."""
    least = _FEWEST_POINTS.get(kind, 1)
    return [[one for one in p if len(one) >= least] for p in pieces if len(p[0]) >= least]


def _choose_kind(source: object, kinds: Iterable[str]) -> str:
    """Outlines, or if there are none curves, or else landmarks. A notice counts the rest."""
    counts = Counter(kinds)
    kind = next((kind for kind in _FEWEST_POINTS if counts[kind]), None)
    others = ", ".join(f"{other} ({count})" for other, count in counts.items() if other != kind)
    if kind is None:
        raise NotShapesError(f"{source}: holds no shapes{f', only {others}' if others else ''}")
    if others:
        notice(source, f"only its {kind} were read, and not its {others}")
    return kind


def as_members(
    source: object, objects: Sequence[list[Piece]], names: Sequence[str], kind: str, rings: bool
) -> list[tuple[FloatArray, Rings]]:
    """Each object's points and further rings. Of a curve in pieces, the longest is taken."""
    if kind == "outlines":
        joined = map(join_pieces, objects)
        return [(mark_closed(outline), others if rings else ()) for outline, others in joined]
    if split := [name for name, pieces in zip(names, objects, strict=True) if len(pieces) > 1]:
        notice(source, f"objects {listing(split)} are in pieces, of which the largest was read")
    return [(max((piece[0] for piece in pieces), key=_length), ()) for pieces in objects]


def _length(line: FloatArray) -> float:
    return float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum())


def feature_name(properties: Mapping[str, Any]) -> Any:
    return next((properties[key] for key in ("name", "Name", "NAME") if key in properties), None)


def valid_objects(
    source: object,
    objects: Sequence[list[Piece]],
    kinds: Sequence[str],
    names: Sequence[str],
    verbatim: Sequence[bool] = (),
) -> tuple[list[list[Piece]], str, list[int]]:
    """The objects of the preferred kind, repaired unless ``verbatim``; that kind; their rows."""
    objects = [*map(_usable, objects, kinds)]
    rows = [i for i, kind in enumerate(kinds) if kind == "outlines" and objects[i]]
    rows = [i for i in rows if not (verbatim and verbatim[i])]
    repaired = repair_all(source, [objects[i] for i in rows], [names[i] for i in rows])
    for row, pieces in zip(rows, repaired, strict=True):
        objects[row] = pieces
    kinds = [
        kind if pieces or kind not in _FEWEST_POINTS else "empty objects"
        for pieces, kind in zip(objects, kinds, strict=True)
    ]
    chosen = _choose_kind(source, kinds)
    rows = [i for i, kind in enumerate(kinds) if kind == chosen]
    return [objects[i] for i in rows], chosen, rows
