"""The flags that say how to read files, shared by the commands."""

import argparse
import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shapemetric.shapes import Shapes


def _missing(text: str) -> float | bool:
    return False if text.lower() == "none" else float(text)


def _scale(text: str) -> float | bool:
    words = {"require": True, "none": False}
    return words[text.lower()] if text.lower() in words else float(text)


# argparse quotes these names when a value is wrong.
_missing.__name__ = _scale.__name__ = "number"

_SWITCH: dict[str, Any] = {"action": "store_true"}
#: Each of read's options, under the title of its group.
_FLAGS: dict[str, dict[str, dict[str, Any]]] = {
    "reading": {
        "include": {"metavar": "GLOB", "help": "read only these files of a folder"},
        "dim": {"type": int, "choices": [2, 3], "help": "for files that do not say"},
        "scale": {
            "type": _scale,
            "metavar": "{require,none,FACTOR}",
            "help": "insist on TPS scales, ignore them, or multiply by a factor",
        },
        "flip_y": {**_SWITCH, "help": "negate y"},
        "curves": {"choices": ["joined", "separate", "appended"], "help": "read TPS curves"},
        "layout": {"choices": ["wide", "long", "single"], "help": "of a table"},
        "name_column": {
            "action": "append",
            "metavar": "COLUMN",
            "help": "names the specimen; repeat it to join columns",
        },
        "sheet": {"metavar": "NAME", "help": "of a workbook"},
        "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "a table's decimal mark"},
    },
    "images": {
        "objects": {
            "choices": ["all", "largest"],
            "help": "default: all of a label image, the largest of a silhouette",
        },
        "foreground": {"choices": ["light", "dark"], "help": "default: unlike the border"},
        "smooth": {"type": float, "metavar": "PIXELS", "help": "smooth the pixel staircase"},
        "min_area": {"type": float, "metavar": "PIXELS", "help": "leave out smaller objects"},
        "exclude_edge": {**_SWITCH, "help": "leave out objects cut by the edge"},
    },
    "labels (default: a column named label, or subfolders)": {
        "labels": {"metavar": "COLUMN", "help": "of the input, or of the label table"},
        "label_table": {"metavar": "FILE", "help": "a table to join on the shapes' names"},
        "label_pattern": {"metavar": "REGEX", "help": "its group in a name is the label"},
        "drop_unlabelled": {**_SWITCH, "help": "leave out shapes that get no label"},
    },
    "missing landmarks": {
        "missing": {"type": _missing, "metavar": "{CODE,none}", "help": "marks a missing point"},
        "drop_incomplete": {**_SWITCH, "help": "leave out incomplete or miscounted specimens"},
        "estimate_missing": {**_SWITCH, "help": "estimate them by thin-plate spline"},
    },
}


def add_input_options(parser: argparse.ArgumentParser) -> None:
    for title, flags in _FLAGS.items():
        group = parser.add_argument_group(title)
        for name, settings in flags.items():
            group.add_argument(f"--{name.replace('_', '-')}", default=None, **settings)


def read_inputs(paths: Sequence[str | os.PathLike[str]], arguments: argparse.Namespace) -> "Shapes":
    """Read the files and folders as the flags ask."""
    from shapemetric.io import read

    given = {name: getattr(arguments, name) for flags in _FLAGS.values() for name in flags}
    options = {name: value for name, value in given.items() if value is not None}
    if "objects" in options:
        options["objects"] = options["objects"] == "all"
    if not options.pop("estimate_missing", False):
        return read(paths, **options)

    from shapemetric.statistics.missing import estimate_missing

    drop = options.pop("drop_incomplete", False)
    reflection = getattr(arguments, "reflection", False)
    shapes = estimate_missing(read(paths, **options), reflection=reflection, drop_incomplete=drop)
    if (counts := shapes.metadata["estimated"]).any():
        names = ", ".join(f"'{name}'" for name in shapes[counts > 0].names)
        warnings.warn(f"estimated {counts.sum()} landmarks, in {names}", stacklevel=2)
    return shapes
