"""Names and metadata columns, whatever the format."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shapemetric.io.problems import refusal
from shapemetric.io.text import is_missing
from shapemetric.support.wording import listing, simplified

_SUFFIX = re.compile(
    r"\.(?:jpe?g|png|gif|tiff?|bmp|p[bgnp]m|webp|tps|nts|dta|txt|[ct]sv|fcsv|(?:mrk\.)?json|roi"
    r"|np[yz]|obj|ply|stl)$",
    re.IGNORECASE,
)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FRACTION = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+(?:[eE][+-]?[0-9]+)?|[eE][+-][0-9]+)")


def bare_name(name: str) -> str:
    """A file's name without its folders and suffix, on any system."""
    return _SUFFIX.sub("", name.replace("\\", "/").rpartition("/")[2])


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


def typed(cells: Sequence[str], *, integers: bool = True) -> Sequence[Any]:
    """A column as numbers if that loses nothing. With '02513' in it, it stays text."""
    distinct = set(cells)
    if distinct <= {"True", "False"}:
        return [cell == "True" for cell in cells]
    fractions = {c for c in distinct if not is_missing(c) and not _INTEGER.fullmatch(c)}
    if not fractions:
        whole = integers and not any(map(is_missing, distinct))
        return [int(cell) for cell in cells] if whole else cells
    if not all(map(_FRACTION.fullmatch, fractions)):
        return cells
    if all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in fractions):
        return cells  # thousands or decimals
    return [math.nan if is_missing(cell) else float(cell.replace(",", ".")) for cell in cells]


def unique_headers(headers: Iterable[str]) -> list[str]:
    """Headers that can be keys: empty and repeated ones get their column's number."""
    result: dict[str, None] = {}
    for number, header in enumerate(headers, 1):
        while not header or header in result:
            header = f"{header or 'column'}_{number}"
        result[header] = None
    return list(result)


def gather(source: object, rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Columns from rows that may lack keys. A gap is NaN among numbers, else empty text."""
    samples = {key: value for row in rows for key, value in row.items()}
    if len(samples) * len(rows) > 1_000_000 + 50 * sum(map(len, rows)):
        raise refusal(source, f"has {len(samples):,} different keys, and few records share them")
    gaps = {
        key: False if isinstance(value, bool) else "" if isinstance(value, str) else math.nan
        for key, value in samples.items()
    }
    return {key: [row.get(key, gap) for row in rows] for key, gap in gaps.items()}
