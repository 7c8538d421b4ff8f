"""The flags that say how to read files, shared by the commands."""

import argparse
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shapemetric.io.options import Options
    from shapemetric.io.spool import Spool
    from shapemetric.shapes import Shapes

Paths = Sequence[str | os.PathLike[str]]


def _missing(text: str) -> float | bool:
    return False if text.lower() == "none" else float(text)


def _scale(text: str) -> float | bool:
    words = {"require": True, "none": False}
    return words[text.lower()] if text.lower() in words else float(text)


def _smooth(text: str) -> float | str:
    return text.lower() if text.lower() in ("auto", "always") else float(text)


def _size(text: str) -> tuple[int, int]:
    width, height = map(int, re.split(r"[x,]", text.lower()))
    return width, height


def _columns(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


# argparse quotes these names when a value is wrong.
_missing.__name__ = _scale.__name__ = _smooth.__name__ = "number"
_size.__name__ = "WIDTHxHEIGHT"

_SWITCH: dict[str, Any] = {"action": "store_true"}
#: For what a model passes on to its queries: --no-flip-y turns it off again.
_TOGGLE: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
_REPEATED: dict[str, Any] = {"action": "append", "metavar": "COLUMN"}
#: Each of read's options, under the title of its group.
_FLAGS: dict[str, dict[str, dict[str, Any]]] = {
    "reading": {
        "include": {"metavar": "GLOB", "help": "read only these files of a folder"},
        "skip_bad": {**_SWITCH, "help": "list the files that cannot be read, and go on"},
        "encoding": {"metavar": "NAME", "help": "of text files, such as cp1250"},
        "dim": {"type": int, "choices": [2, 3], "help": "for files that do not say"},
        "scale": {
            "type": _scale,
            "metavar": "{require,none,FACTOR}",
            "help": "insist on TPS scales, ignore them and pixel sizes, or multiply by a factor",
        },
        "flip_y": {**_TOGGLE, "help": "negate y"},
        "curves": {
            "choices": ["joined", "separate", "appended", "ignored"],
            "help": "the curves of a TPS or StereoMorph file",
        },
        "landmark_order": {
            "choices": ["names", "rows"],
            "help": "match landmarks by their names, or by their order in each file",
        },
    },
    "tables": {
        "layout": {"choices": ["wide", "long", "single"], "help": "of a table"},
        "coordinates": {
            "type": _columns,
            "action": "extend",
            "metavar": "X,Y,...",
            "help": "the coordinate columns: headers, positions from 0, or ranges such as V1:V24",
        },
        "name_column": {**_REPEATED, "help": "names the specimen; repeat it to join columns"},
        "sheet": {"metavar": "NAME", "help": "of a workbook"},
        "delimiter": {"metavar": "MARK", "help": "between cells: a character, tab or space"},
        "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "a table's decimal mark"},
    },
    "images": {
        "objects": {
            "choices": ["all", "largest"],
            "help": "default: all of a label image, the largest of a silhouette",
        },
        "foreground": {"choices": ["light", "dark"], "help": "default: unlike the border"},
        "smooth": {
            "type": _smooth,
            "metavar": "{auto,always,PIXELS}",
            "help": "remove the pixel staircase from masks (auto), also from other programs' "
            "outlines (always), or blur by this sigma; 0 keeps it",
        },
        "min_area": {"type": float, "metavar": "PIXELS", "help": "leave out smaller objects"},
        "exclude_edge": {**_TOGGLE, "help": "leave out objects cut by the edge"},
        "image_size": {"type": _size, "metavar": "WIDTHxHEIGHT", "help": "for YOLO polygons"},
    },
    "face scans": {
        "n_curves": {"type": int, "metavar": "N", "help": "curves per face (40)"},
        "n_points": {"type": int, "metavar": "N", "help": "points per curve (101)"},
        "radius": {
            "type": float,
            "metavar": "LENGTH",
            "help": "how far from the nose tip the curves end, in the file's unit",
        },
        "smoothing": {
            "type": float,
            "metavar": "SHARE",
            "help": "blur along each facial curve, as a share of its length (0.015)",
        },
        "nose_tip": {"type": float, "nargs": 3, "metavar": ("X", "Y", "Z"), "help": "of one scan"},
        "pose": {
            "type": float,
            "nargs": 9,
            "metavar": "R",
            "help": "a rotation, row by row, with which vertices @ pose faces +z with y up",
        },
        "partial_curves": {**_TOGGLE, "help": "keep what there is of damaged curves"},
    },
    "labels (default: a column named label, or subfolders)": {
        "labels": {**_REPEATED, "help": "of the input, table or pattern; repeat it to cross them"},
        "label_table": {
            "metavar": "FILE",
            "help": "a table to join on names, paths, or a column that the shapes have too",
        },
        "label_pattern": {
            "metavar": "REGEX",
            "help": "its groups in a name are the label; named groups become columns",
        },
        "drop_unlabelled": {**_SWITCH, "help": "leave out shapes that get no label"},
    },
    "missing landmarks": {
        "missing": {"type": _missing, "metavar": "{CODE,none}", "help": "marks a missing point"},
        "drop_incomplete": {**_SWITCH, "help": "leave out incomplete or miscounted specimens"},
        "estimate_missing": {**_SWITCH, "help": "estimate them by thin-plate spline"},
    },
}
#: The options under which the same file gives other points, and not just other objects.
_SHAPING = ("smooth", "flip_y", "scale", "curves", "n_curves", "n_points", "radius", "smoothing")


def add_input_options(parser: argparse.ArgumentParser) -> None:
    for title, flags in _FLAGS.items():
        group = parser.add_argument_group(title)
        for name, settings in flags.items():
            group.add_argument(f"--{name.replace('_', '-')}", default=None, **settings)


def options_from(
    arguments: argparse.Namespace, inherited: dict[str, Any] | None = None
) -> "Options":
    """The flags as options of ``read``, over any that are ``inherited`` from a model."""
    from shapemetric.io.options import RECORDED, Options

    flags = {name: vars(arguments).get(name) for group in _FLAGS.values() for name in group}
    given = {name: value for name, value in flags.items() if value is not None}
    if "objects" in given:
        given["objects"] = given["objects"] == "all"
    if given.pop("skip_bad", False):
        given["on_error"] = "skip"
    if given.pop("estimate_missing", False):
        given.pop("drop_incomplete", None)  # which then comes after the estimates
    if vars(arguments).get("metric") == "face":
        given.setdefault("partial_curves", True)
    passed_on = {k: v for k, v in (inherited or {}).items() if k in RECORDED and k not in given}
    return Options(**passed_on, **given, inherited=frozenset(passed_on))


def read_inputs(paths: Paths, arguments: argparse.Namespace) -> "Shapes":
    """Read the files and folders as the flags ask."""
    from shapemetric.io.reading import read_with

    reflection = vars(arguments).get("reflection", False)
    return _completed(read_with(paths, options_from(arguments)), arguments, reflection)


@contextmanager
def spool_inputs(paths: Paths, arguments: argparse.Namespace) -> Iterator["Spool"]:
    """``read_inputs`` for collections that may be larger than memory."""
    from shapemetric.io.reading import spooled

    with spooled(paths, options_from(arguments)) as spool:
        if arguments.estimate_missing:
            reflection = vars(arguments).get("reflection", False)
            spool.hold(_completed(spool[:], arguments, reflection))
        yield spool


def read_queries(
    paths: Paths, arguments: argparse.Namespace, model: Any, *, among_others: bool = False
) -> "Shapes":
    """Read shapes as those of a fitted index or model were read. Flags that are given win."""
    from shapemetric.io.reading import read_with

    collection = dict(getattr(model, "reading_", None) or {})
    queries = read_with(paths, options_from(arguments, collection), among_others=among_others)
    smooth_matters = "position_x" in queries.sources and queries.kind == "outlines"
    for name in _SHAPING if collection else ():
        ours, theirs = (
            "auto" if (value := reading.get(name)) == "always" else value
            for reading in (queries.reading, collection)
        )
        if ours != theirs and (name != "smooth" or smooth_matters):
            warnings.warn(
                f"the queries were read with {name}={ours!r} and the collection with "
                f"{name}={theirs!r}, so the two may not be comparable",
                stacklevel=2,
            )
    metric = getattr(model, "metric_", None) or model.metric
    return _completed(queries, arguments, getattr(metric, "reflection", False))


def _completed(shapes: "Shapes", arguments: argparse.Namespace, reflection: bool) -> "Shapes":
    if not arguments.estimate_missing:
        return shapes
    from shapemetric.statistics.missing import estimate_missing

    drop = bool(arguments.drop_incomplete)
    shapes = estimate_missing(shapes, reflection=bool(reflection), drop_incomplete=drop)
    if (counts := shapes.metadata["estimated"]).any():
        names = ", ".join(f"'{name}'" for name in shapes[counts > 0].names)
        warnings.warn(f"estimated {counts.sum()} landmarks, in {names}", stacklevel=2)
    return shapes
