"""Names and metadata columns, whatever the format."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from shapemetric.io.problems import refusal
from shapemetric.io.text import is_missing
from shapemetric.support.wording import listing, simplified

_SUFFIX = re.compile(
    r"\.(?:jpe?g|png|gif|tiff?|bmp|p[bgnp]m|webp|tps|nts|dta|txt|[ct]sv|fcsv|(?:mrk\.)?json|roi"
    r"|np[yz]|obj|ply|stl|geojson|pts|pp|am|landmarkascii)$",
    re.IGNORECASE,
)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FRACTION = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+(?:[eE][+-]?[0-9]+)?|[eE][+-][0-9]+)")
_GROUPED = re.compile(
    r"-?[1-9][0-9]{0,2}([.,' \u00a0\u202f])(?:[0-9]{3}\1)*[0-9]{3}(?!\1)[.,][0-9]+"
)


def bare_name(name: str) -> str:
    """A file's name without its folders and suffix, on any system."""
    return _SUFFIX.sub("", name.replace("\\", "/").rpartition("/")[2])


def common_length(sequences: Sequence[Sequence[str]]) -> int:
    """The number of items, from the first on, that all have in common."""
    agreeing = takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))
    return sum(1 for _ in agreeing)


def natural_key(text: str) -> list[Any]:
    """Sorts 'wing2' before 'Wing10'."""
    parts = re.split(r"([0-9]{1,100})", text.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def find_column(source: object, headers: Sequence[str], wanted: str) -> int:
    """The place of a column that the caller named, in any letter case."""
    if wanted in headers:
        return headers.index(wanted)
    simple = [simplified(header) for header in headers]
    if simplified(wanted) not in simple:
        there = f"there are {listing(headers, 20)}" if headers else "there are none"
        raise refusal(source, f"has no column '{wanted}' to go with each shape; {there}")
    return simple.index(simplified(wanted))


def find_place(source: object, headers: Sequence[str], wanted: str | int) -> int:
    """The same, or a position from 0. Digits are a header where there is one so called."""
    is_header = isinstance(wanted, str) and wanted in headers
    if not is_header and re.fullmatch(r"[0-9]{1,9}", str(wanted)) and int(wanted) < len(headers):
        return int(wanted)
    return find_column(source, headers, str(wanted))


def as_point_names(labels: Sequence[object]) -> list[str] | None:
    """A file's labels for its points, unless too many are blank or repeated to tell them apart."""
    names = ["" if label is None else str(label).strip() for label in labels]
    return names if 2 * len(set(names) - {""}) > len(names) else None


def typed(cells: Sequence[str], *, integers: bool = True) -> Sequence[Any]:
    """A column as numbers if that loses nothing. With '02513' in it, it stays text."""
    distinct = set(cells)
    if distinct <= {"True", "False"}:
        return [cell == "True" for cell in cells]
    plain = {cell: _plainly_spelled(cell) for cell in distinct if not is_missing(cell)}
    fractions = {number for number in plain.values() if not _INTEGER.fullmatch(number)}
    if not fractions:
        whole = integers and len(plain) == len(distinct)
        return [int(plain[cell]) for cell in cells] if whole else cells
    if not all(map(_FRACTION.fullmatch, fractions)):
        return cells
    if all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", number) for number in fractions):
        return cells  # thousands or decimals
    return [float(plain.get(cell, "nan").replace(",", ".")) for cell in cells]


def _plainly_spelled(cell: str) -> str:
    """With a hyphen for a true minus sign, and without groups that a decimal mark shows up."""
    cell = cell.replace("\u2212", "-")
    return cell.replace(grouped[1], "") if (grouped := _GROUPED.fullmatch(cell)) else cell


def unique_headers(headers: Iterable[str]) -> list[str]:
    """Headers that can be keys: empty and repeated ones get their column's number."""
    result: dict[str, None] = {}
    for number, header in enumerate(headers, 1):
        while not header or header in result:
            header = f"{header or 'column'}_{number}"
        result[header] = None
    return list(result)


def gather(source: object, rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Columns from rows that may lack keys."""
    samples = {key: value for row in rows for key, value in row.items()}
    if len(samples) * len(rows) > 1_000_000 + 50 * sum(map(len, rows)):
        raise refusal(source, f"has {len(samples):,} different keys, and few records share them")
    gaps = {key: gap_beside(value) for key, value in samples.items()}
    return {key: [row.get(key, gap) for row in rows] for key, gap in gaps.items()}


def gap_beside(value: object) -> Any:
    """What stands for an absent cell in a column that holds ``value``."""
    return False if isinstance(value, bool) else "" if isinstance(value, str) else math.nan
