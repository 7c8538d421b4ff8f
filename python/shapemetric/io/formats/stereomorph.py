"""StereoMorph's shape files: R's lists and matrices, between tags that are not quite XML.

After list2XML4R, XML4R2listLines and the digitising app of StereoMorph 1.6.6. Older files give no
types or sizes in most tags.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapemetric.io.digitised_curves import (
    POINT_COUNTS,
    chosen_points,
    note_unread_curves,
    point_counts,
)
from shapemetric.io.missing_codes import blank_coded
from shapemetric.io.numerals import as_count, parse_points
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, refusal
from shapemetric.io.records import as_point_names
from shapemetric.io.text import Line, filled_lines
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray
from shapemetric.support.length_units import unit_name

SIGNATURE = re.compile(
    r"(?:<shapes>\s*)?<(?:(?:shapes|landmarks|curves|scaling|ruler)[\w.]* (?:type|as\.?numeric)="
    r"|image\.(?:id|name)[ >])"
)

#: The column that says whether a file gave "scaled" or "pixel" coordinates.
_FRAME = "stereomorph_frame"

_OPENING = re.compile(r"<([^/<>=][^<>=]*?)((?: [\w.]+=[^ <>]*)*+) ?>(.*)")


class _Element(NamedTuple):
    line: int
    settings: dict[str, str]
    rows: list[Line]


#: By their tags, from the outside in.
Elements = dict[tuple[str, ...], _Element]


def read_stereomorph(path: Path, text: str, options: Options) -> Shapes:
    """Scaled coordinates have y up. Pixels have y down, and come back as written."""
    elements = _elements(path, text)
    tags = {key[0] for key in elements}
    frames = [".scaled", ".pixel", ""] if options.own_scale is not False else [".pixel", ""]
    frame = next((f for f in frames if tags & {f"landmarks{f}", f"curves{f}"}), None)
    if frame is None:
        raise NotShapesError(f"{path}: is from StereoMorph, but holds no landmarks or curves")
    if options.scale is True and frame == ".pixel":
        raise refusal(path, "has no scale")

    curves = {
        key[1]: _matrix(path, element, options)[1]
        for key, element in elements.items()
        if key[0] == f"curves{frame}" and len(key) == 2 and element.rows
    }
    if options.curves in ("joined", "separate") and not curves:
        raise refusal(path, f"curves='{options.curves}', but this file has no curves")
    labels: list[str] = []
    if (f"landmarks{frame}",) in elements:
        labels, landmarks = _matrix(path, elements[f"landmarks{frame}",], options)
    else:
        landmarks = next(iter(curves.values()), np.empty((0, 2)))[:0]
    if not (len(landmarks) or curves):
        raise NotShapesError(f"{path}: is from StereoMorph, but holds no landmarks or curves")
    note_unread_curves(path, bool(options.curves is None and curves and len(landmarks)))

    members = chosen_points(landmarks, [*curves.values()], options.curves)
    names, metadata = [path.stem], {}
    if options.curves == "separate":
        names, metadata = [f"{path.stem}_{name}" for name in curves], {"curve": [*curves]}
    elif options.curves == "appended":
        counts = [len(curve) for curve in curves.values()]
        metadata = {POINT_COUNTS: [point_counts(len(landmarks), counts, [False] * len(counts))]}
        labels += [f"{name}_{i + 1}" for name, curve in curves.items() for i in range(len(curve))]
    as_curves = options.curves in ("joined", "separate") or not (len(landmarks) or options.curves)
    # Some files give JavaScript's "undefined" as their unit.
    written = elements.get(("scaling.units",))
    unit = unit_name(written and written.settings["value"].replace("undefined", ""))
    is_on_image = frame and members[0].shape[1] == 2
    height = -1.0 if frame == ".pixel" else _pixel_size(elements)
    return Shapes(
        members,
        names=names,
        metadata=metadata | ({_FRAME: [frame[1:]] * len(members)} if frame else {}),
        sources={"pixel_height": [height] * len(members)} if is_on_image else None,
        kind="curves" if as_curves else "landmarks",
        point_names=None if as_curves or len(labels) != len(members[0]) else as_point_names(labels),
        unit="px" if frame == ".pixel" else unit,
    )


def _pixel_size(elements: Elements) -> float:
    """As the ruler gave it, or 1 if the file does not say."""
    written = elements.get(("scaling",))
    with suppress(ValueError):
        return abs(float(written.settings["value"])) if written else 1.0
    return 1.0


def _elements(path: Path, text: str) -> Elements:
    elements: Elements = {}
    within: list[str] = []
    for line in filled_lines(text):
        if opening := _OPENING.fullmatch(line.text):
            tag, written, rest = opening.groups()
            settings = dict(re.findall(r"([\w.]+)=(\S+)", written)) | {"value": rest.split("<")[0]}
            if settings.get("type") == "array" and tag.startswith("landmarks"):
                raise refusal(path, "holds a StereoMorph array of several views, which is not read")
            if tag == "shapes" and not within:
                if elements:
                    raise refusal(path, "holds a second set of shapes", line.number)
                continue
            elements[*within, tag] = _Element(line.number, settings, [])
            if "</" not in rest:
                within.append(tag)
        elif within and line.text == f"</{within[-1]}>":
            within.pop()
        elif within:
            elements[*within,].rows.append(line)
    if within:
        raise refusal(path, f"ends before </{within[-1]}>")
    return elements


def _matrix(path: Path, element: _Element, options: Options) -> tuple[list[str], FloatArray]:
    line, settings, rows = element
    rows = rows[settings.get("colnames") == "TRUE" :]
    named = settings.get("rownames") == "TRUE"
    first = rows[0].text if rows else ""
    found = {"nrow": len(rows), "ncol": len(first.split("\t" if "\t" in first else None)) - named}
    count, dim = (as_count(path, settings.get(k, str(n)), k, line) for k, n in found.items())
    if len(rows) != count or dim not in (2, 3):
        raise refusal(path, f"declares {count} points in {dim}D, and {len(rows)} follow", line)
    fields = [row.text.rsplit(maxsplit=dim) if named else ["", row.text] for row in rows]
    points = parse_points(path, [" ".join(f[1:]) for f in fields], [row.number for row in rows])
    if count and points.shape[1] != dim:
        raise refusal(path, f"declares points in {dim}D, but they are in {points.shape[1]}D", line)
    blank_coded(points, options.missing)
    return [field[0] for field in fields], points.reshape(count, dim)
