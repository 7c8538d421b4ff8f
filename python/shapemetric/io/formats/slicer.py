"""3D Slicer's markups (.fcsv, .mrk.json and point tables), in LPS and millimetres.

After vtkMRMLMarkupsFiducialStorageNode, vtkMRMLMarkupsJsonStorageNode and
ExportControlPointsToTable of Slicer 5.13 (commit 583e9b3).
"""

import re
from pathlib import Path
from typing import Any

import numpy as np

from shapemetric.io.landmark_order import NamedPoints, common_names
from shapemetric.io.missing_codes import blank_coded
from shapemetric.io.numerals import parse_numbers
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, notice, refusal
from shapemetric.io.records import as_point_names
from shapemetric.io.tables.cells import Table, data_rows, filled_width
from shapemetric.io.tables.layouts import without_total
from shapemetric.io.tables.splitting import split_rows
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray
from shapemetric.support.length_units import known_unit, length_ratio
from shapemetric.support.wording import bare_name, excerpt

FCSV_SIGNATURE = re.compile(r"# ?(?:markups fiducial|fiducial list) file", re.IGNORECASE)
#: One of the first lines has the cells "label" and l, p, s or r, a, s.
TABLE_SIGNATURE = re.compile(
    r"(?:[^\r\n]{0,200}[\r\n]++){0,10}?"
    + "".join(
        rf'(?=(?:[^\r\n]{{0,200}}[,;\t|])?[" ]*{cell}[" ]*[,;\t|\r\n])'
        for cell in ("label", "[lr]", "[pa]", "s")
    ),
    re.IGNORECASE,
)
KEY = '"markups"'
TITLE = "Slicer markups"

_FRAMES = {"RAS": "RAS", "0": "RAS", "LPS": "LPS", "1": "LPS"}
_KINDS = {"Curve": "curves", "ClosedCurve": "outlines"}
_LABEL_FIELD = 11
_STATUS_FIELD = 14  # follows the named fields in newer files
_NOT_PLACED = ("0", "1", "3")


def _to_lps(path: Path, points: FloatArray, code: object, line: int | None = None) -> str:
    """Turn the points in place, and return the frame that they were in."""
    frame = _FRAMES.get(str(code).upper())
    if frame is None:
        message = f"coordinate system '{excerpt(str(code))}' is neither RAS (0) nor LPS (1)"
        raise refusal(path, message, line)
    if frame == "RAS":
        points[:, :2] *= -1
    return frame


def read_fcsv(path: Path, text: str, options: Options) -> Shapes:
    # Where lines end in LF, a CR is debris, and may stand in the middle of a row.
    all_rows, _ = split_rows(path, text.replace("\r", "") if "\n" in text else text, None)
    settings, rows = {}, []
    for row in all_rows:
        if row.cells[0].startswith("#"):
            key, _, value = ",".join(row.cells).partition("=")
            settings[key.strip("# ").lower()] = (value.strip(", "), row.line)
        elif len(row.cells) > 1:
            rows.append(row)
    if not rows:
        raise refusal(path, "holds no points")

    listed, line = settings.get("columns", ("id,x,y,z", 1))
    columns = re.split(r"[,;\s]+", listed.lower())
    if not {"x", "y", "z"} <= set(columns):
        raise refusal(path, "the columns line does not name x, y and z", line)
    axes = [columns.index(axis) for axis in "xyz"]
    if short := next((row for row in rows if len(row.cells) <= max(axes)), None):
        raise refusal(path, "the row ends before its three coordinates", short.line)
    cells = [row.cells[axis] for row in rows for axis in axes]
    points = parse_numbers(path, cells, lambda i: rows[i // 3].line).reshape(-1, 3)
    blank_coded(points, options.missing)
    for point, row in zip(points, rows, strict=True):
        has_status = filled_width(row.cells) - _STATUS_FIELD in (1, 2)
        if has_status and row.cells[_STATUS_FIELD] in _NOT_PLACED:
            point[:] = np.nan

    frame = ""
    if "coordinatesystem" in settings:
        frame = _to_lps(path, points, *settings["coordinatesystem"])
    elif any(key.startswith("fiducial list file") for key in settings):
        frame = _to_lps(path, points, "RAS")  # Slicer 3 knew no other.
    else:
        notice(path, "has no CoordinateSystem header, so the points were taken as written")
    # Without a columns line, the labels are where Slicer 4 puts them.
    place = columns.index("label") if "label" in columns else _LABEL_FIELD
    return _specimen(path, points, frame, [row.cell(place) for row in rows])


def _specimen(path: Path, points: FloatArray, frame: str, labels: list[str]) -> Shapes:
    return Shapes(
        [points],
        names=[bare_name(path.name)],
        metadata={"coordinate_system": [frame]},
        kind="landmarks",
        point_names=as_point_names(labels),
        unit="mm",
    )


def read_point_table(path: Path, text: str, options: Options) -> Shapes:
    """The table of control points, whose axes are l, p, s or r, a, s."""
    rows, delimiter = split_rows(path, text, options.delimiter)
    for start, row in enumerate(rows, 1):
        columns = [name.lower() for name in row.cells]
        if frame := next((axes for axes in ("lps", "ras") if {"label", *axes} <= {*columns}), ""):
            rows = rows[start:]
            break
    else:
        raise refusal(path, "has no header with a label and the axes l, p, s or r, a, s")
    axes = [columns.index(axis) for axis in frame]
    table = Table(path, columns, data_rows(path, columns, rows, [axes]), [axes], delimiter)
    table, coordinates = without_total(table, table.coordinates(options))
    points = coordinates[:, 0]
    blank_coded(points, options.missing)
    if "defined" in columns:
        flags = table.text(columns.index("defined"))
        points[[flag.lower() in ("0", "0.0", "false") for flag in flags]] = np.nan
    return _specimen(path, points, _to_lps(path, points, frame), table.text(columns.index("label")))


def is_document(document: Any) -> bool:
    return isinstance(document, dict) and "markups" in document


def read_document(path: Path, document: Any, options: Options) -> Shapes:
    markups = [m for m in document["markups"] if m.get("type") not in ("Plane", "ROI")]
    if not markups:
        raise NotShapesError(f"{path}: has no markup that is a list of points")
    if len(markups) < len(document["markups"]):
        notice(path, "planes and boxes are not lists of points, and were skipped")

    members = [_control_points(path, markup, options) for markup in markups]
    frames = [
        _to_lps(path, points, markup.get("coordinateSystem", "LPS"))
        for points, markup in zip(members, markups, strict=True)
    ]
    kinds = {_KINDS.get(markup.get("type"), "landmarks") for markup in markups}
    point_names = None
    if kinds == {"landmarks"} and options.landmark_order != "rows":
        labels = [[point.get("label") for point in m.get("controlPoints", [])] for m in markups]
        lists = [
            NamedPoints(f"{path}, markup {i + 1}", range(i, i + 1), tuple(names), alone=True)
            for i, names in enumerate(map(as_point_names, labels))
            if names
        ]
        point_names = common_names(lists, members, options.landmark_order)
    stem = bare_name(path.name)
    return Shapes(
        members,
        names=[stem] if len(members) == 1 else [f"{stem}_{i + 1}" for i in range(len(members))],
        metadata={"coordinate_system": frames},
        kind=kinds.pop() if len(kinds) == 1 else None,
        point_names=point_names,
        unit="mm",
    )


def _control_points(path: Path, markup: dict[str, Any], options: Options) -> FloatArray:
    unit = markup.get("coordinateUnits", "mm")
    unit = unit[0] if isinstance(unit, list) else unit
    if not (units_per_mm := length_ratio("mm", known_unit(unit))):
        raise refusal(path, f"'{excerpt(unit)}' is no known unit of length")
    controls = markup.get("controlPoints", [])
    points = np.full((len(controls), 3), np.nan)
    for i, control in enumerate(controls):
        status = str(control.get("positionStatus", "defined")).strip().lower()
        if status not in ("defined", "undefined", "preview", "missing"):
            notice(path, f"control point {i + 1} is '{excerpt(status)}', which was read as missing")
        if status == "defined" and "position" not in control:
            notice(path, f"control point {i + 1} has no position, and was read as missing")
        elif status == "defined":
            position = np.array(control["position"], dtype=np.float64)
            if position.shape != (3,) or np.isinf(position).any():
                raise refusal(path, f"control point {i + 1} has no position of three numbers")
            points[i] = position
    blank_coded(points, options.missing)
    points /= units_per_mm
    return points
