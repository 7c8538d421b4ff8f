"""TPS files, as tpsDig and the tools that imitate it write them.

tpsDig is closed, so this follows readland.tps and writeland.tps of geomorph 4.0.8, and
writeLMToTPS of StereoMorph 1.6.6.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from shapemetric.io.digitised_curves import (
    POINT_COUNTS,
    chosen_points,
    note_unread_curves,
    point_counts,
)
from shapemetric.io.missing_codes import blank_coded, blank_usual_code
from shapemetric.io.numerals import as_count, parse_numbers, parse_points
from shapemetric.io.options import Options
from shapemetric.io.problems import NotShapesError, decoding, notice, refusal
from shapemetric.io.records import records_to_columns
from shapemetric.io.text import Line, numbered_lines
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray
from shapemetric.support.wording import bare_name, counted, excerpt, listing

SIGNATURE = re.compile(r'(?:^|[\r\n])[ \t"]*+lm3?[ \t]*=[ \t]*\d', re.IGNORECASE)
#: Leads a COMMENT that holds, as JSON, what TPS has no key for.
EXTRAS = "shapemetric "
#: The extras that hold for the whole file.
COMMON = ("point_names", "links", "unit")

_KEY = re.compile(r"([A-Za-z]\w*)\s*=\s*(.*)", re.DOTALL)
_COMMENT_LINE = re.compile(r"(?<![^\r\n])[ \t]*#[^\r\n]*")
_LEAVE_OUT = "drop_incomplete=True (--drop-incomplete) leaves them out"
_MOST_AT_SIZE_ONE = 0.9
_UNSUPPORTED = {"chain": "chain-coded", "radii": "radial", "radiixy": "radial"}


class _Cursor:
    """Walks a file's lines, and sets the coordinate rows aside a block at a time."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.next = path, 0
        self.numbers, self.lines = numbered_lines(
            _COMMENT_LINE.sub(" ", text) if "#" in text else text
        )
        self.rows: list[str] = []
        self.row_numbers: list[int] = []

    def __iter__(self) -> Iterator[Line]:
        while self.next < len(self.lines):
            self.next += 1
            yield Line(self.numbers[self.next - 1], self.lines[self.next - 1])

    def take(self, count: str, line: int) -> slice:
        declared = as_count(self.path, count, "the number of points", line)
        span = slice(self.next, self.next + declared)
        block = self.lines[span]
        if len(block) < declared or "=" in "".join(block):
            found = next((i for i, row in enumerate(block) if "=" in row), len(block))
            raise refusal(self.path, f"declares {declared} points but {found} follow", line)
        self.next += declared
        self.rows += block
        self.row_numbers += self.numbers[span]
        return slice(len(self.rows) - declared, len(self.rows))


@dataclass(slots=True)
class _Record:
    """Its points are slices of the file's coordinate rows."""

    line: int
    landmarks: slice
    curves: list[slice] = field(default_factory=list)
    closed: list[bool] = field(default_factory=list)
    closing: bool = False
    curves_due: int = 0
    scales: list[Line] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)

    @property
    def blocks(self) -> list[slice]:
        return [self.landmarks, *self.curves]

    @property
    def is_empty(self) -> bool:
        return not (self.curves or _has_landmarks(self))


def read_tps(path: Path, text: str, options: Options) -> Shapes:
    records, points = _parse(path, text)
    extras = [_take_extras(record) for record in records]
    names = _names(path, records, extras)

    if options.missing is None and not any("exact" in extra for extra in extras):
        _blank_minus_ones(path, points)
        _blank_undigitised(path, records, names, points)
    if empty := [name for name, record in zip(names, records, strict=True) if record.is_empty]:
        if len(empty) == len(records):
            raise NotShapesError(f"{path}: none of its {len(records)} TPS records holds a point")
        found = counted(len(empty), "record holds", "records hold")
        notice(path, f"{found} no points: {listing(empty)}; {_LEAVE_OUT}")
    blank_coded(points, options.missing)

    columns: list[dict[str, Any]] = [dict(record.keys) for record in records]
    if any(record.scales for record in records) or options.own_scale:
        scales, applied = _scales(path, records, names, points, options)
        for record, column, scale in zip(records, columns, scales, strict=True):
            column.update(scale=scale, scale_applied=applied)
            if applied and not math.isnan(scale):
                for block in record.blocks:
                    points[block] *= scale
    for column, extra in zip(columns, extras, strict=True):
        column.update(extra.get("metadata", {}))
    if options.curves is None:
        note_unread_curves(path, sum(_has_landmarks(r) and bool(r.curves) for r in records))
    elif options.curves == "appended":
        for column, record in zip(columns, records, strict=True):
            first, *counts = (block.stop - block.start for block in record.blocks)
            column[POINT_COUNTS] = point_counts(first, counts, record.closed)

    members, owners = _members(path, records, points, options.curves)
    labels = [extra.get("label", "") for extra in extras]
    shapes = Shapes(
        members,
        names=[names[i] if curve is None else f"{names[i]}_{curve}" for i, curve in owners],
        labels=[labels[i] for i, _ in owners] if any("label" in e for e in extras) else None,
        metadata=records_to_columns(path, [columns[i] for i, _ in owners]),
        kind=_kind(records, options.curves),
    )
    return _with_common_extras(path, shapes, extras)


def _with_common_extras(path: Path, shapes: Shapes, extras: list[dict[str, Any]]) -> Shapes:
    """The landmarks' names and links and the unit, which a written file's first record holds."""
    found = [common for extra in extras if (common := {k: extra[k] for k in COMMON if k in extra})]
    if not found:
        return shapes
    if any(common != found[0] for common in found):
        raise refusal(path, "joins files whose landmark names or units differ; read them apart")
    with decoding(path, "TPS with our COMMENT"):
        return Shapes(shapes, **found[0])


def _blank_minus_ones(path: Path, points: FloatArray) -> None:
    """tpsDig's mark for a missing point. Among other negative values it may be a real one."""
    coded = (points == -1).all(axis=1)
    if not coded.any():
        return
    negative = (points[~coded] < 0).any(axis=1)
    # A slip of the mouse past the photograph's edge leaves a few negative pixels.
    in_pixels = not negative.any() or (negative.mean() <= 0.1 and np.nanmax(points) > 20)
    # No point of a centred shape of size 1 lies so far out.
    if in_pixels or not (abs(points[~coded]) > _MOST_AT_SIZE_ONE).any():
        blank_usual_code(path, points, -1)
    else:
        notice(
            path,
            "{count} kept, since other values are negative too; "
            "missing=-1 (--missing -1) reads them as missing, and missing=False as numbers",
            int(coded.sum()),
            "point is written as -1 and was",
            "points are written as -1 and were",
        )


def _blank_undigitised(
    path: Path, records: list[_Record], names: list[str], points: FloatArray
) -> None:
    """geomorph fills the records that are still to be digitised with zeros."""
    filled = np.concatenate([[0], np.cumsum(points.any(axis=1))]).tolist()
    blank = []
    for name, record in zip(names, records, strict=True):
        block = record.landmarks
        if block.stop - block.start > 1 and filled[block.start] == filled[block.stop]:
            points[block] = np.nan
            blank.append(name)
    if blank:
        verb = "was" if len(blank) == 1 else "were"
        message = f"{counted(len(blank), 'record')} held only zeros, and {verb} read as missing"
        notice(path, f"{message}: {listing(blank)}; {_LEAVE_OUT}")


def _parse(path: Path, text: str) -> tuple[list[_Record], FloatArray]:
    records: list[_Record] = []
    strays: list[Line] = []
    cursor = _Cursor(path, text)
    for line in cursor:
        key, value = _key_and_value(line.text)
        if key in ("lm", "lm3"):
            count, *name = value.split(maxsplit=1) or [""]
            records.append(_Record(line.number, cursor.take(count, line.number)))
            if name:
                records[-1].keys["id"] = name[0]
        elif not key or not records:
            strays.append(line)
        elif key in _UNSUPPORTED:
            raise refusal(path, f"{_UNSUPPORTED[key]} outlines are not supported", line.number)
        elif key in ("curves", "outlines"):
            records[-1].curves_due += as_count(path, value, key.upper(), line.number)
            records[-1].closing = key == "outlines"
        elif key == "points":
            records[-1].curves.append(cursor.take(value, line.number))
            records[-1].closed.append(records[-1].closing)
        elif key == "scale":
            records[-1].scales.append(Line(line.number, value))
        else:
            records[-1].keys[key] = value

    if not records:
        raise NotShapesError(f"{path}: has no LM= line, so it holds no TPS record")
    for record in records:
        if len(record.curves) < record.curves_due:
            message = f"the record declares {record.curves_due} curves and has {len(record.curves)}"
            raise refusal(path, message, record.line)
    strays = [line for line in strays if not _take_leading_key(line, records)]
    if strays:
        first = f"line {strays[0].number}, '{excerpt(strays[0].text)}'"
        lines = counted(len(strays), "line")
        notice(path, f"skipped {lines} outside the declared points, first {first}")
    return records, parse_points(path, cursor.rows, cursor.row_numbers)


def _take_leading_key(line: Line, records: list[_Record]) -> bool:
    """Where names stand above each LM=, every record has been given the next one's. Undo that."""
    key, value = _key_and_value(line.text)
    if key not in ("id", "image") or key in records[-1].keys:
        return False
    values = [value, *(record.keys.pop(key, "") for record in records[:-1])]
    for record, own in zip(records, values, strict=True):
        record.keys[key] = own
    return True


def _key_and_value(text: str) -> tuple[str, str]:
    if text[0] == text[-1] == '"':
        text = text[1:-1].strip()
    match = _KEY.match(text)
    return (match[1].lower(), match[2]) if match else ("", text)


def _take_extras(record: _Record) -> dict[str, Any]:
    comment = record.keys.get("comment", "")
    if not comment.startswith(EXTRAS + "{"):
        return {}
    try:
        extras: dict[str, Any] = json.loads(comment.removeprefix(EXTRAS))
        values = [extras.get("label"), *extras.get("metadata", {}).values()]
    except (ValueError, AttributeError, RecursionError):
        return {}
    if any(isinstance(value, list | dict) for value in values):
        return {}
    del record.keys["comment"]
    return extras


def names_from(ids: Sequence[str], images: Sequence[str]) -> list[str]:
    """IDs, unless they only count the records or the images tell more records apart."""
    stems = [bare_name(image) for image in images]
    counters = all(re.fullmatch(r"0|[1-9]\d*|", text) for text in ids)
    distinct_stems, distinct_ids = len(set(stems) - {""}), len(set(ids) - {""})
    by_image = distinct_stems > distinct_ids or (counters and 2 * distinct_stems > distinct_ids)
    first, second = (stems, ids) if by_image else (ids, stems)
    return [a or b for a, b in zip(first, second, strict=True)]


def _names(path: Path, records: list[_Record], extras: list[dict[str, Any]]) -> list[str]:
    ids, images = ([record.keys.get(key, "") for record in records] for key in ("id", "image"))
    return [
        str(extra.get("name", name or (path.stem if len(records) == 1 else i)))
        for i, (name, extra) in enumerate(zip(names_from(ids, images), extras, strict=True))
    ]


def _scales(
    path: Path, records: list[_Record], names: list[str], points: FloatArray, options: Options
) -> tuple[list[float], bool]:
    """Each record's scale, NaN for none, and whether to apply them."""
    if doubled := [name for name, r in zip(names, records, strict=True) if len(r.scales) > 1]:
        notice(path, f"the last of several SCALE lines was used for {listing(doubled)}")
    lines = [record.scales[-1] if record.scales else Line(record.line, "") for record in records]
    scales = parse_numbers(path, [line.text for line in lines], lambda i: lines[i].number)
    if (scales < 0).any():
        raise refusal(path, "SCALE is negative", lines[int(np.argmax(scales < 0))].number)
    scales[scales == 0] = np.nan
    if math.isinf(float(np.nanmax(scales, initial=0)) * float(np.nanmax(abs(points), initial=0))):
        raise refusal(path, "SCALE is too large", lines[int(np.nanargmax(scales))].number)

    lacking = [
        i
        for i in np.flatnonzero(np.isnan(scales))
        if not all(np.isnan(points[b]).all() for b in records[i].blocks)
    ]
    if lacking and options.own_scale is not False:
        message = f"{len(lacking)} of {len(records)} records have no SCALE"
        listed = listing([names[i] for i in lacking])
        if options.own_scale:
            raise refusal(path, f"{message}: {listed}", records[lacking[0]].line)
        if not np.isnan(scales).all():
            notice(path, f"{message}, so none was scaled: {listed}")
    return scales.tolist(), not lacking and options.own_scale is not False


def _has_landmarks(record: _Record) -> bool:
    return bool(record.landmarks.stop > record.landmarks.start)


def _members(
    path: Path, records: list[_Record], points: FloatArray, curves: str | None
) -> tuple[list[FloatArray], list[tuple[int, int | None]]]:
    """The shapes, and for each its record and its curve's number."""
    members: list[FloatArray] = []
    owners: list[tuple[int, int | None]] = []
    for i, record in enumerate(records):
        if curves in ("separate", "joined") and not record.curves:
            raise refusal(path, f"curves='{curves}', but this record has no curves", record.line)
        landmarks, *own = (points[block] for block in record.blocks)
        chosen = chosen_points(landmarks, own, curves)
        members += chosen
        owners += [(i, n + 1 if curves == "separate" else None) for n in range(len(chosen))]
    return members, owners


def _kind(records: list[_Record], curves: str | None) -> str | None:
    if curves not in ("joined", "separate") and any(map(_has_landmarks, records)):
        return "landmarks"
    kinds = {"outlines" if closed else "curves" for record in records for closed in record.closed}
    return kinds.pop() if len(kinds) == 1 else None
