"""The shapes in objects with ``__geo_interface__``, such as shapely's and GeoPandas'."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shapemetric.io.geometries import as_members, feature_name, parse_geometry, valid_objects
from shapemetric.io.maps import is_in_degrees, lay_flat
from shapemetric.io.options import Formats, Options, options_of
from shapemetric.io.problems import decoding, merged_notices
from shapemetric.io.records import records_to_columns
from shapemetric.support.length_units import unit_name
from shapemetric.support.wording import listing

_SOURCE = "the geometries"


def parse_geometries(geometries: Any, **given: Any) -> dict[str, Any]:
    """The arguments of ``Shapes``, for ``Shapes.from_geometries``."""
    if odd := sorted(given.keys() - {"geographic", "rings", *options_of(Formats.LABELS)}):
        raise ValueError(f"from_geometries does not take {listing(odd)}")
    options, crs = Options(**given), getattr(geometries, "crs", None)
    if crs is not None and "Mercator" in _projection(crs) and "Transverse" not in _projection(crs):
        geometries = geometries.to_crs(4326)  # Its metres are true only near the equator.
        crs = geometries.crs
    with merged_notices(), decoding(_SOURCE, "shapes"):
        features = _features(geometries)
        names = _names(features)
        found = [parse_geometry(feature["geometry"] or {}) for feature in features]
        objects, kinds = [pieces for pieces, _ in found], [kind for _, kind in found]
        in_degrees = bool(crs and crs.is_geographic)
        in_degrees = in_degrees if options.geographic is None else options.geographic
        unit = unit_name(crs.axis_info[0].unit_name) if crs else None
        if is_in_degrees(_SOURCE, [piece for one in objects for piece in one], crs, in_degrees):
            objects, unit = [*map(lay_flat, objects, kinds)], "m"
        objects, kind, rows = valid_objects(_SOURCE, objects, kinds, names)
        names = [names[row] for row in rows]
        members = as_members(_SOURCE, objects, names, kind, options.rings is not False)
    columns = records_to_columns(_SOURCE, [features[row].get("properties") or {} for row in rows])
    if [*map(str, columns.get("name", ()))] == names:
        del columns["name"]
    return {
        "shapes": [points for points, _ in members],
        "rings": [rings for _, rings in members],
        "names": names,
        "labels": None if options.label_columns else columns.pop("label", None),
        "metadata": columns,
        "kind": kind,
        "unit": unit,
    }


def _projection(crs: Any) -> str:
    return str(crs.coordinate_operation.method_name) if crs.coordinate_operation else ""


def _features(given: Any) -> list[Mapping[str, Any]]:
    given = getattr(given, "__geo_interface__", given)
    if given is None or (isinstance(given, Mapping) and "type" in given):
        if given and "features" in given:
            return list(given["features"])
        return [given if given and "geometry" in given else {"geometry": given}]
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise ValueError(f"expected objects with __geo_interface__, not {type(given).__name__}")
    return [feature for one in given for feature in _features(one)]


def _names(features: Sequence[Mapping[str, Any]]) -> list[str]:
    """A column of names that tells them apart, or else their ids, which GeoPandas' index gives."""
    names = [feature_name(feature.get("properties") or {}) for feature in features]
    if all(names) and len({*map(str, names)}) == len(names):
        return [*map(str, names)]
    return [str(feature.get("id", row)) for row, feature in enumerate(features)]
