"""Several files as one collection."""

import os
import warnings
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapemetric.io.columns import bare_name, common_length, gap_beside
from shapemetric.io.dispatch import Form, Part
from shapemetric.io.formats.stereomorph import FRAME
from shapemetric.io.landmark_order import NamedPoints, common_names
from shapemetric.io.options import Options
from shapemetric.io.problems import CHOOSE_FILES, refusal
from shapemetric.shapes import Shapes
from shapemetric.shapes.columns import Columns
from shapemetric.support.arrays import FloatArray, IntArray
from shapemetric.support.wording import listing


class _File(NamedTuple):
    path: str
    rows: range
    folder: str
    #: Whether its shapes lie in an image, and so have no names but the file's and their numbers.
    pictured: bool


class _Cells:
    """Columns that grow a file at a time. A file may lack some of them."""

    def __init__(self) -> None:
        self._columns: dict[str, list[Any]] = {}
        self._filled = 0

    def add(self, start: int, columns: Columns) -> None:
        for key, column in columns.items():
            cells, values = self._columns.setdefault(key, []), column.tolist()
            cells += [gap_beside(values[0])] * (start - len(cells)) + values
            self._filled += len(values)
        if len(self._columns) * start > 1_000_000 + 50 * (self._filled + start):
            message = f"has {len(self._columns):,} different keys, and few records share them"
            raise refusal("the input", message)

    def finish(self, count: int) -> dict[str, list[Any]]:
        for cells in self._columns.values():
            cells += [gap_beside(cells[-1])] * (count - len(cells))
        return self._columns


class Merger:
    """Takes files in order. It keeps plain lists, since there may be a million files."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._files: list[_File] = []
        self._members: list[FloatArray] = []
        self._names: list[str] = []
        self._labels: list[object] = []
        self._metadata, self._sources = _Cells(), _Cells()
        self._named: list[NamedPoints] = []
        self._links: dict[tuple[str, ...], IntArray] = {}
        self._kinds: set[str | None] = set()
        self._units: dict[str | None, Path] = {}
        self._reading: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._members)

    def add(self, part: Part, folder: str) -> None:
        """``folder`` is the label that the file's place gives."""
        path, shapes, form = part
        first = self._members[0] if self._members else shapes[0]
        if (shapes[0].ndim, shapes[0].shape[-1]) != (first.ndim, first.shape[-1]):
            sizes = f"{shapes[0].shape} do not go with {first.shape} in {self._files[0].path}"
            raise refusal(path, f"shapes such as {sizes}; {CHOOSE_FILES}")
        rows = range(len(self), len(self) + len(shapes))
        same = self._reading if self._files else shapes.reading
        self._reading = {key: one for key, one in same.items() if shapes.reading.get(key) == one}
        self._files.append(_File(str(path), rows, folder, "position_x" in shapes.sources))
        self._members += shapes
        self._names += shapes.names
        self._labels += [folder] * len(shapes) if shapes.labels is None else shapes.labels.tolist()
        self._metadata.add(rows.start, shapes.metadata)
        self._sources.add(rows.start, shapes.sources)
        self._kinds.add(shapes.kind)
        self._units.setdefault(shapes.unit, path)
        point_names = tuple(shapes.point_names or ())
        if point_names:
            alone = len(shapes) == 1 and form not in (Form.WIDE_TABLE, Form.ARRAY)
            self._named.append(NamedPoints(path, rows, point_names, alone))
        if shapes.links is not None:
            self._links.setdefault(point_names, shapes.links)

    def finish(self) -> Shapes:
        places = _distinct_places([file.path for file in self._files])
        names, metadata = self._distinct_names(places), self._metadata.finish(len(self))
        unlabelled = [name for name, label in zip(names, self._labels, strict=True) if label == ""]
        if 0 < len(unlabelled) < len(names):
            _warn(f"{len(unlabelled)} of {len(names)} shapes have no label: {listing(unlabelled)}")
        scaled = metadata.get("scale_applied", [])
        if any(scaled) and not all(scaled):
            raw = listing([name for name, done in zip(names, scaled, strict=True) if not done])
            _warn(f"only some files have a SCALE, so sizes differ in unit: not {raw}")
        if {"scaled", "pixel"} <= set(frames := metadata.get(FRAME, [])):
            raw = listing([name for name, one in zip(names, frames, strict=True) if one == "pixel"])
            _warn(
                f"StereoMorph's pixels are mirror images of its scaled points, and {raw} have no "
                "scale; scale=False (--scale none) reads pixels from every file"
            )
        if len(units := [f"{unit} in {path}" for unit, path in self._units.items() if unit]) > 1:
            _warn(f"the files are in different units, so sizes do not compare: {', '.join(units)}")

        point_names = common_names(self._named, self._members, self._options.landmark_order)
        kinds = self._kinds - {None}
        return Shapes(
            self._members,
            names=names,
            labels=self._labels if len(unlabelled) < len(names) else None,
            metadata=self._with_places(metadata, places),
            sources=self._sources.finish(len(self)),
            kind=kinds.pop() if len(kinds) == 1 else None,
            point_names=point_names,
            links=self._links.get(point_names or ()),
            unit=next(iter(self._units)) if len(self._units) == 1 else None,
            reading=self._options.recorded | self._reading,
        )

    def _distinct_names(self, places: list[str]) -> list[str]:
        lone = (self._names[file.rows.start] for file in self._files if len(file.rows) == 1)
        lone_numbers = Counter(filter(str.isdecimal, lone))
        names: list[str] = []
        for file, place in zip(self._files, places, strict=True):
            own, stem = self._names[file.rows.start : file.rows.stop], bare_name(place)
            counter = len(own) == 1 and lone_numbers[own[0]] > 1
            if counter or own == [str(i) for i in range(len(own))]:  # these repeat across files
                own = [stem] if len(own) == 1 else [f"{stem}_{name}" for name in own]
            if file.pictured and "/" in place:
                own = [f"{place.rpartition('/')[0]}/{name}" for name in own]
            names += own
        return names

    def _with_places(self, metadata: dict[str, list[Any]], places: list[str]) -> dict[str, Any]:
        """Add the columns "file" and "folder", wherever a file has none of its own."""
        folders = [
            file.folder or os.path.basename(os.path.dirname(os.path.abspath(file.path)))
            for file in self._files
        ]
        counts, added = [len(file.rows) for file in self._files], {}
        for key, values in (("file", places), ("folder", folders)):
            added[key] = np.repeat(np.array(values, dtype=object), counts).tolist()
            if own := metadata.pop(key, None):
                pairs = zip(own, added[key], strict=True)
                added[key] = [b if a == "" or a != a else a for a, b in pairs]
        return added | metadata


def _distinct_places(paths: list[str]) -> list[str]:
    """The files' names, or if two folders hold the same name, their paths from where they part."""
    whole = [Path(os.path.abspath(path)).parts for path in paths]
    if len({parts[-1] for parts in whole}) == len(set(whole)):
        return [parts[-1] for parts in whole]
    shared = common_length([parts[:-1] for parts in whole])
    return ["/".join(parts[shared:]) for parts in whole]


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
