"""Several files as one collection."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapemetric.io.digitised_curves import POINT_COUNTS
from shapemetric.io.dispatch import Form, Part
from shapemetric.io.landmark_order import NamedPoints, common_names
from shapemetric.io.options import Options
from shapemetric.io.problems import CHOOSE_FILES, refusal
from shapemetric.io.records import common_length
from shapemetric.shapes import Shapes
from shapemetric.shapes.collection import check_joinable
from shapemetric.shapes.columns import side_by_side
from shapemetric.shapes.gaps import GAP_HINT, is_missing
from shapemetric.shapes.rows import are_positions
from shapemetric.support.arrays import IntArray
from shapemetric.support.notices import notify
from shapemetric.support.wording import bare_name, listing

# A folder may hold a million files. Joined in batches of this many, they take less memory.
_BATCH = 1000


class _File(NamedTuple):
    path: str
    rows: range
    folder: str
    #: Whether its shapes lie in an image, and so have no names but the file's and their numbers.
    pictured: bool


class Merger:
    """Takes files in order, and gives ``Shapes.concat`` of them with what their places add.

    That is names that tell the files apart, labels from folders, and one order of landmarks.
    """

    def __init__(self, options: Options) -> None:
        self._options = options
        self._files: list[_File] = []
        self._batches: list[Shapes] = []
        self._waiting: list[Shapes] = []
        #: The first file of a known kind, which every other must go with.
        self._model: Part | None = None
        self._named: list[NamedPoints] = []
        self._links: dict[tuple[str, ...], IntArray] = {}

    def __len__(self) -> int:
        return self._files[-1].rows.stop if self._files else 0

    def add(self, part: Part, folder: str) -> None:
        """``folder`` is the label that the file's place gives. The part's shapes are changed."""
        path, shapes, form, _ = part
        model = self._model or part
        try:
            check_joinable(model.shapes, shapes)
        except ValueError as error:
            raise refusal(path, f"does not go with {model.path}: {error}; {CHOOSE_FILES}") from None
        self._model = part if shapes.kind and not model.shapes.kind else model
        rows = range(len(self), len(self) + len(shapes))
        self._files.append(_File(str(path), rows, folder, "position_x" in shapes.sources))
        if folder and shapes.labels is None:
            shapes.labels = np.full(len(shapes), folder)
        # People mistype landmarks' names, so they are judged once all files have been seen.
        point_names = tuple(shapes.point_names or ())
        if point_names:
            alone = len(shapes) == 1 and form not in (Form.WIDE_TABLE, Form.ARRAY)
            counts = re.findall(r"\d+", str(shapes.metadata.get(POINT_COUNTS, [""])[0]))
            self._named.append(NamedPoints(path, rows, point_names, alone, (*map(int, counts),)))
        if shapes.links is not None:
            self._links.setdefault(point_names, shapes.links)
        shapes.point_names = shapes.links = None

        if self._waiting and (len(self._waiting) == _BATCH or shapes.unit != self._waiting[0].unit):
            self._batches.append(Shapes.concat(self._waiting))
            self._waiting = []
        self._waiting.append(shapes)

    def finish(self) -> Shapes:
        shapes = Shapes.concat([*self._batches, *self._waiting])
        places = _distinct_places([file.path for file in self._files])
        shapes.names = self._distinct_names(shapes.names, places)
        _note_unlabelled(shapes)
        members = list(shapes)
        point_names = common_names(self._named, members, self._options.landmark_order)
        return shapes.with_points(
            members,
            metadata=side_by_side(self._place_columns(places), shapes.metadata),
            point_names=point_names,
            links=self._links.get(point_names or ()),
            reading=self._options.recorded | shapes.reading,
        )

    def _distinct_names(self, given: list[str], places: list[str]) -> list[str]:
        lone = (given[file.rows.start] for file in self._files if len(file.rows) == 1)
        lone_numbers = Counter(filter(str.isdecimal, lone))
        names: list[str] = []
        for file, place in zip(self._files, places, strict=True):
            own, stem = given[file.rows.start : file.rows.stop], bare_name(place)
            counter = len(own) == 1 and lone_numbers[own[0]] > 1
            if counter or are_positions(own):  # these repeat across files
                own = [stem] if len(own) == 1 else [f"{stem}_{name}" for name in own]
            if file.pictured and "/" in place:
                own = [f"{place.rpartition('/')[0]}/{name}" for name in own]
            names += own
        return names

    def _place_columns(self, places: list[str]) -> dict[str, list[str]]:
        folders = [
            file.folder or os.path.basename(os.path.dirname(os.path.abspath(file.path)))
            for file in self._files
        ]
        owners = [number for number, file in enumerate(self._files) for _ in file.rows]
        return {"file": [places[i] for i in owners], "folder": [folders[i] for i in owners]}


def _note_unlabelled(shapes: Shapes) -> None:
    names = np.array(shapes.names, dtype=object)
    if shapes.labels is not None and (unlabelled := names[is_missing(shapes.labels)].tolist()):
        message = f"{len(unlabelled)} of {len(names)} shapes have no label: {listing(unlabelled)}"
        notify(f"{message} ({GAP_HINT})")


def _distinct_places(paths: list[str]) -> list[str]:
    """The files' names, or if two folders hold the same name, their paths from where they part."""
    whole = [Path(os.path.abspath(path)).parts for path in paths]
    if len({parts[-1] for parts in whole}) == len(set(whole)):
        return [parts[-1] for parts in whole]
    shared = common_length([parts[:-1] for parts in whole])
    return ["/".join(parts[shared:]) for parts in whole]
