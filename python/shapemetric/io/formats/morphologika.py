"""Morphologika's text files.

The program is closed, so this follows read.morphologika of geomorph 4.0.8, r2morphologika of
Morpho 2.13, and the export of Modan2 (commit cf40a11).
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shapemetric.io.missing_codes import blank_coded
from shapemetric.io.numerals import as_count, parse_numbers, parse_points
from shapemetric.io.options import Options
from shapemetric.io.problems import notice, refusal
from shapemetric.io.records import parse_column, unique_headers
from shapemetric.io.text import Line, filled_lines
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray

SIGNATURE = re.compile(r"\[ ?(?:individuals|rawpoints) ?\]", re.IGNORECASE)

_SECTION = re.compile(r"\[([A-Za-z ]+)\]\s*(\d*)")
#: No coordinate of a superimposed shape is larger, and some of any shape in pixels are.
_MOST_SUPERIMPOSED = 5

#: Each section's lines, led by its heading.
Sections = dict[str, list[Line]]


def read_morphologika(path: Path, text: str, options: Options) -> Shapes:
    sections = _sections(path, text)
    count, landmarks, dim = (
        _integer(path, sections, name) for name in ("individuals", "landmarks", "dimensions")
    )
    heading, *rows = _section(path, sections, "rawpoints")
    if len(rows) != count * landmarks or not rows:
        message = (
            f"[rawpoints] has {len(rows)} rows, not {count} individuals x {landmarks} landmarks"
        )
        raise refusal(path, message, heading.number)
    points = parse_points(path, [row.text for row in rows], [row.number for row in rows])
    if points.shape[1] != dim:
        message = f"has {points.shape[1]} coordinates, but [dimensions] is {dim}"
        raise refusal(path, message, rows[0].number)
    blank_coded(points, options.missing)

    names = [path.stem] if count == 1 else None
    if "names" in sections:
        heading, *lines = sections["names"]
        if len(lines) != count:
            raise refusal(path, f"[names] has {len(lines)} lines, not {count}", heading.number)
        names = [line.text for line in lines]
    variables = _variables(path, sections, count)
    labels = next(iter(variables.values())) if len(variables) == 1 else None
    metadata: dict[str, Sequence[Any]] = {
        name: cells if options.is_label(name) else parse_column(cells)
        for name, cells in variables.items()
    }
    if len(sections.get("groups", [])) > 1:
        labels = metadata["group"] = _groups(path, sections["groups"], count)
    block, unit = points.reshape(count, landmarks, dim), None
    scales = _pixel_sizes(path, sections, block)
    if not np.isnan(scales).all():
        applied = options.own_scale is not False and not np.isnan(scales).any()
        metadata |= {"scale": scales.tolist(), "scale_applied": [applied] * count}
        if applied:
            block, unit = block * scales[:, None, None], "mm"
    links = _wireframe(path, sections.get("wireframe", []), landmarks)
    return Shapes(
        block,
        names=names,
        labels=labels,
        metadata=metadata,
        kind="landmarks",
        links=links,
        unit=unit,
    )


def _pixel_sizes(path: Path, sections: Sections, block: FloatArray) -> FloatArray:
    """Each specimen's millimetres per pixel, or NaN, from the [pixelspermm] that Modan2 adds."""
    sizes, lines = np.full(len(block), np.nan), sections.get("pixelspermm", [])[1:]
    # Modan2 writes the section beside superimposed points too, which are no longer pixels.
    if len(lines) == len(block) and (abs(block) > _MOST_SUPERIMPOSED).any():
        per_mm = parse_numbers(path, [line.text for line in lines], lambda i: lines[i].number)
        np.divide(1, per_mm, out=sizes, where=per_mm > 0)
    return sizes


def _wireframe(path: Path, section: list[Line], landmarks: int) -> list[list[int]] | None:
    pairs = [line.text.replace(",", " ").split() for line in section[1:]]
    numbers = {str(number + 1): number for number in range(landmarks)}
    if not all(len(pair) == 2 and numbers.keys() >= set(pair) for pair in pairs):
        notice(path, f"[wireframe] is not pairs of numbers from 1 to {landmarks}, and was skipped")
        return None
    return [[numbers[end] for end in pair] for pair in pairs] or None


def _sections(path: Path, text: str) -> Sections:
    sections: Sections = {}
    current: list[Line] = []
    for line in filled_lines(text):
        if heading := _SECTION.fullmatch(line.text):
            name = heading[1].replace(" ", "").lower()
            if name in sections:
                raise refusal(path, f"has a second [{name}] section", line.number)
            current = sections[name] = [line]
            if heading[2]:
                current.append(Line(line.number, heading[2]))
        elif not line.text.startswith("'"):
            current.append(line)
    return sections


def _section(path: Path, sections: Sections, name: str) -> list[Line]:
    if name not in sections:
        raise refusal(path, f"has no [{name}] section")
    return sections[name]


def _integer(path: Path, sections: Sections, name: str) -> int:
    heading, *lines = _section(path, sections, name)
    return as_count(path, " ".join(line.text for line in lines), f"[{name}]", heading.number)


def _variables(path: Path, sections: Sections, count: int) -> dict[str, list[str]]:
    if len(sections.get("labels", [])) < 2 or "labelvalues" not in sections:
        return {}
    heading, *lines = sections["labelvalues"]
    if len(lines) != count:
        raise refusal(path, f"[labelvalues] has {len(lines)} lines, not {count}", heading.number)
    names = [name for line in sections["labels"][1:] for name in _fields(line.text)]
    rows = [_fields(line.text) if len(names) > 1 else [line.text] for line in lines]
    if all(len(row) == 1 for row in rows):
        names = [" ".join(names)]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != len(names):
            raise refusal(path, f"has {len(row)} values for {len(names)} labels", line.number)
    return {name: [row[i] for row in rows] for i, name in enumerate(unique_headers(names))}


def _fields(text: str) -> list[str]:
    return [field.strip() for field in text.split("\t")] if "\t" in text else text.split()


def _groups(path: Path, section: list[Line], count: int) -> list[str]:
    groups: list[tuple[str, int]] = []
    name: list[str] = []
    for line in section[1:]:
        for word in line.text.split():
            if name and word.isdecimal():
                groups.append((" ".join(name), as_count(path, word, "a count", line.number)))
                name = []
            else:
                name.append(word)
    if name or sum(size for _, size in groups) != count:
        message = f"[groups] must be pairs of a name and a count that add up to {count}"
        raise refusal(path, message, section[0].number)
    return [group for group, size in groups for _ in range(size)]
