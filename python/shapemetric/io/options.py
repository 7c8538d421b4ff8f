"""The one table of reading options. ``read``, its help and the commands' flags are made from it."""

# ruff: noqa: RUF009 (_option returns a dataclass field)

import codecs
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property, partial
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from shapemetric.support.arrays import as_flag, as_integer
from shapemetric.support.files import FilePath
from shapemetric.support.wording import simplified

ColumnChoice: TypeAlias = str | int | Sequence[str | int] | None
#: Takes a value and its option's name. Returns the value to use, or raises ``ValueError``.
Check: TypeAlias = Callable[[Any, str], Any]


class Formats(StrEnum):
    """The inputs that take an option. Each is also the title of a group of flags."""

    ALL = "reading"
    LANDMARKS = "landmarks"
    TABLES = "tables"
    IMAGES = "images"
    SCANS = "face scans"
    LABELS = "labels (default: a column named label, or subfolders)"


class Flag(NamedTuple):
    """How an option is typed on the command line. A plain ``Flag()`` is --name and --no-name."""

    #: The placeholder in --help for a value that ``parse`` converts from text.
    value: str | None = None
    parse: Callable[[str], Any] = str
    #: The words that are taken, and the value that each stands for.
    words: Mapping[str, Any] = {}
    #: Further arguments of argparse's ``add_argument``.
    extra: Mapping[str, Any] = {}
    #: Where it is not the option's own name with hyphens.
    name: str | None = None


class Option(NamedTuple):
    formats: Formats
    #: Its first sentence is also the flag's help.
    help: str
    flag: Flag
    check: Check | None
    #: Whether a model stores it, to read its queries alike. Those that describe one file are not.
    stored: bool
    #: Whether the same object gets other points under another value.
    changes_points: bool


def _option(
    default: Any,
    formats: Formats,
    text: str,
    flag: Flag | None = None,
    check: Check | None = None,
    *,
    choices: Sequence[Any] = (),
    stored: bool = False,
    changes_points: bool = False,
) -> Any:
    """A row of the table. ``choices`` and a True or False default bring a flag and a check."""
    if choices:
        check = partial(_check_choice, tuple(choices))
    elif isinstance(default, bool):
        check = as_flag
    flag = flag or Flag(words={str(choice): choice for choice in choices})
    option = Option(formats, text, flag, check, stored or changes_points, changes_points)
    return field(default=default, metadata={"option": option})


def _check_choice(choices: tuple[Any, ...], value: Any, name: str) -> Any:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")
    return choices[choices.index(value)]


def _is_within(value: object, most: float) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= most


def _check_encoding(value: Any, name: str) -> Any:
    try:
        codecs.lookup(value)
        "a".encode(value)  # Some codecs, such as "hex", are not for text.
    except (LookupError, TypeError):
        raise ValueError(f"{name} must be a name such as 'cp1250', not {value!r}") from None
    return value


def _check_scale(value: Any, name: str) -> Any:
    if not isinstance(value, bool) and not (_is_within(value, 1e308) and value):
        raise ValueError(f"{name} must be True, False or a positive number, not {value!r}")
    return value


def _check_missing(value: Any, name: str) -> Any:
    if value is True or not isinstance(value, Real):
        raise ValueError(f"{name} must be a number or False, not {value!r}")
    return value


def _check_delimiter(value: Any, name: str) -> Any:
    mark = {"tab": "\t", "space": " "}.get(str(value).lower(), value)
    if not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n':
        raise ValueError(f"{name} must be one character, 'tab' or 'space', not {mark!r}")
    return mark


def _check_objects(value: Any, name: str) -> Any:
    if isinstance(value, str) and value != "together":
        raise ValueError(f"{name} must be True, False or 'together', not {value!r}")
    return value if isinstance(value, str) else as_flag(value, name)


def _check_smooth(value: Any, name: str) -> Any:
    if value not in ("auto", "always") and not _is_within(value, 1000):
        message = f"{name} must be a number from 0 to 1000, 'auto' or 'always', not {value!r}"
        raise ValueError(message)
    return value


def _check_threshold(value: Any, name: str) -> Any:
    if value not in ("auto", "otsu") and not (isinstance(value, Real) and math.isfinite(value)):
        raise ValueError(f"{name} must be a number, 'auto' or 'otsu', not {value!r}")
    return value


def _check_area(value: Any, name: str) -> Any:
    if not _is_within(value, math.inf):
        raise ValueError(f"{name} must be a number from 0 to inf, not {value!r}")
    return value


def _check_image_size(value: Any, name: str) -> Any:
    if np.shape(value) != (2,):
        raise ValueError(f"{name} must be (width, height), not {value!r}")
    return tuple(as_integer(side, f"each side of {name}", 1) for side in value)


def _check_keypoints(value: Any, name: str) -> Any:
    if value is False:
        return value
    if np.shape(value) != (2,) or value[1] not in (2, 3):
        raise ValueError(f"{name} must be (count, 2), (count, 3) or False, not {value!r}")
    return as_integer(value[0], f"the count of {name}", 1), int(value[1])


def _check_labels(value: Any, name: str) -> Any:
    names = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(one, str) for one in names):
        raise ValueError(f"{name} must be a column's name; Shapes(shapes, labels=...) takes values")
    return value


def _parse_size(text: str) -> tuple[int, int]:
    width, height = map(int, text.lower().split("x"))
    return width, height


def _parse_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


_SWITCH = Flag(extra={"action": "store_true"})
_REPEATED_COLUMN = Flag("COLUMN", extra={"action": "append"})


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the caller of ``read`` asked for. A default of None leaves the choice to the file.

    Saved models hold the values of the stored options, so a default may change freely, but a value
    must keep its meaning: a new behaviour gets a new value.
    """

    include: str | None = _option(
        None,
        Formats.ALL,
        'Read only those files of a folder whose names match, such as "*_mask.png".',
        Flag("GLOB"),
    )
    on_error: str = _option(
        "raise",
        Formats.ALL,
        'List the bad files in one warning, and go on. That is "skip"; "raise" stops at the first.',
        Flag(name="--skip-bad", extra={"action": "store_const", "const": "skip"}),
        choices=("raise", "skip"),
    )
    encoding: str | None = _option(
        None,
        Formats.ALL,
        'For text that is not in UTF-8, UTF-16 or Windows-1252, such as "cp1250".',
        Flag("NAME"),
        _check_encoding,
    )
    dim: int | None = _option(
        None, Formats.ALL, "2 or 3, for files that do not say.", choices=(2, 3), stored=True
    )
    scale: bool | float | None = _option(
        None,
        Formats.ALL,
        "A factor for the coordinates as written, or whether to use a file's own scale. False "
        "takes the coordinates as written, and as all in one unit. True refuses a TPS record "
        "without a scale. By default an image's pixel size is applied, and TPS scales if every "
        "record has one.",
        Flag("FACTOR", float, {"require": True, "none": False}),
        _check_scale,
        changes_points=True,
    )
    flip_y: bool = _option(
        False,
        Formats.ALL,
        "Negate y, for coordinates that were measured downwards, such as ImageJ's XY text.",
        changes_points=True,
    )

    missing: float | bool | None = _option(
        None,
        Formats.LANDMARKS,
        "A point with this value in every coordinate is missing. False keeps -1 and 9999 as "
        "numbers.",
        Flag("CODE", float, {"none": False}),
        _check_missing,
        stored=True,
    )
    curves: str | None = _option(
        None,
        Formats.LANDMARKS,
        'What becomes of the curves of a TPS or StereoMorph record. They are "joined" into one '
        'shape, "separate" shapes, "appended" to its landmarks, or "ignored".',
        choices=("joined", "separate", "appended", "ignored"),
        changes_points=True,
    )
    landmark_order: str | None = _option(
        None,
        Formats.LANDMARKS,
        'Match landmarks by their "names", or by their "rows" in each file. By default tables go '
        "by name, and files of one specimen each are refused if the two ways disagree.",
        choices=("names", "rows"),
        stored=True,
    )
    drop_incomplete: bool = _option(
        False,
        Formats.LANDMARKS,
        "List and leave out specimens with missing or miscounted landmarks.",
        _SWITCH,
    )

    layout: str | None = _option(
        None,
        Formats.TABLES,
        'A row is a specimen ("wide"), a point of one of many ("long"), or a point of the only one '
        '("single"). In an "array", as R writes it, a row is one landmark of every specimen.',
        choices=("wide", "long", "single", "array"),
    )
    coordinates: ColumnChoice = _option(
        None,
        Formats.TABLES,
        "The coordinate columns, in the order x, y, [z,] x, y: headers, positions from 0, or "
        'ranges with both ends, such as "V1:V24".',
        Flag("X,Y,...", _parse_list, extra={"action": "extend"}),
    )
    name_column: ColumnChoice = _option(
        None, Formats.TABLES, "The column that names the specimen, or several.", _REPEATED_COLUMN
    )
    sheet: str | None = _option(None, Formats.TABLES, "The sheet of a workbook.", Flag("NAME"))
    delimiter: str | None = _option(
        None,
        Formats.TABLES,
        'Between cells: a character, "tab" or "space". A space stands for any white space.',
        Flag("MARK"),
        _check_delimiter,
    )
    decimal: str | None = _option(
        None, Formats.TABLES, 'The decimal mark, "." or ",".', Flag("MARK"), choices=(".", ",")
    )

    objects: bool | str | None = _option(
        None,
        Formats.IMAGES,
        "Whether to read every object: by default all of a label image, and the largest of a "
        'silhouette. True reads all, False the largest, and "together" all of a picture as one '
        "shape in several parts.",
        Flag(words={"all": True, "largest": False, "together": "together"}),
        _check_objects,
        stored=True,
    )
    split_fields: bool = _option(
        True,
        Formats.IMAGES,
        "Read every object of a silhouette that shows many small ones, such as nuclei.",
        stored=True,
    )
    rings: bool | None = _option(
        None,
        Formats.IMAGES,
        "Whether a shape keeps its holes and further parts. By default it does, but for a mask's "
        "pinholes and specks. True keeps those too, and False only the outer outline.",
        check=as_flag,
        changes_points=True,
    )
    fill_strokes: bool = _option(
        True,
        Formats.IMAGES,
        "Read a thin pen stroke as what it encloses, even if it has a small gap.",
        stored=True,
    )
    foreground: str | None = _option(
        None,
        Formats.IMAGES,
        'Whether the objects are "light" or "dark"; by default, unlike the border.',
        choices=("light", "dark"),
        stored=True,
    )
    threshold: float | str = _option(
        "auto",
        Formats.IMAGES,
        'The shade that parts a silhouette from its ground. "otsu" is Otsu\'s threshold. "auto" '
        "starts there, and in a photograph evens out the light and seeks the sharpest edge.",
        Flag("SHADE", float, {"auto": "auto", "otsu": "otsu"}),
        _check_threshold,
        stored=True,
    )
    smooth: float | str = _option(
        "auto",
        Formats.IMAGES,
        "Take the pixel staircase out of traced outlines, or blur them by a Gaussian of this sigma "
        'in pixels; 0 keeps the staircase. "always" also smooths what "auto" leaves as it was '
        "written: in the command convert, and in a file that was made with smooth=0.",
        Flag("PIXELS", float, {"auto": "auto", "always": "always"}),
        _check_smooth,
        changes_points=True,
    )
    smooth_by: str = _option(
        "detail",
        Formats.IMAGES,
        'How the steps of the pixels are smoothed away. "moments" blurs the outline and restores '
        'its area and elongation, "detail" also restores tips and notches, and "bending" stays '
        "within half a pixel, so some steps remain.",
        choices=("detail", "moments", "bending"),
        changes_points=True,
    )
    min_area: float = _option(
        0.0,
        Formats.IMAGES,
        "Leave out objects with fewer pixels.",
        Flag("PIXELS", float),
        _check_area,
        stored=True,
    )
    exclude_edge: bool | None = _option(
        None,
        Formats.IMAGES,
        "Leave out objects that touch the image's edge. By default, only where every object of an "
        "image is traced.",
        stored=True,
    )
    geographic: bool | None = _option(
        None,
        Formats.IMAGES,
        "Whether GeoJSON is in degrees of longitude and latitude, and not in pixels.",
        stored=True,
    )
    image_size: Sequence[int] | None = _option(
        None,
        Formats.IMAGES,
        "The width and height in pixels, for YOLO files, whose coordinates are shares of them.",
        Flag("WIDTHxHEIGHT", _parse_size),
        _check_image_size,
    )
    keypoints: Sequence[int] | bool | None = _option(
        None,
        Formats.IMAGES,
        "The keypoints of a YOLO pose and the numbers of each, such as 17 and 3, where the file "
        "leaves doubt. False reads polygons. In COCO, it takes keypoints before outlines.",
        Flag("COUNTx3", _parse_size, {"none": False}),
        _check_keypoints,
    )
    stack: str | None = _option(
        None,
        Formats.IMAGES,
        'A stack is a "volume", whose objects each give their largest slice, or separate "pages". '
        "By default its own axes decide, or else its looks.",
        choices=("volume", "pages"),
    )

    # These are the arguments of facial_curves, which checks them.
    n_curves: int = _option(
        40, Formats.SCANS, "Curves per face.", Flag("N", int), changes_points=True
    )
    n_points: int = _option(
        101, Formats.SCANS, "Points per facial curve.", Flag("N", int), changes_points=True
    )
    radius: float | None = _option(
        None,
        Formats.SCANS,
        "How far from the nose tip the curves end, in the file's unit.",
        Flag("LENGTH", float),
        changes_points=True,
    )
    smoothing: float = _option(
        0.015,
        Formats.SCANS,
        "The blur along each facial curve, as a share of its length.",
        Flag("SHARE", float),
        changes_points=True,
    )
    nose_tip: ArrayLike | None = _option(
        None,
        Formats.SCANS,
        "The x, y and z of the nose tip of one scan.",
        Flag("X", float, extra={"nargs": 3, "metavar": ("X", "Y", "Z")}),
    )
    pose: ArrayLike | None = _option(
        None,
        Formats.SCANS,
        "A rotation, row by row, with which vertices @ pose faces +z with y up.",
        Flag("R", float, extra={"nargs": 9}),
    )
    partial_curves: bool = _option(
        False,
        Formats.SCANS,
        "Keep what there is of damaged facial curves. Only FaceMetric can use them, and the "
        "commands that compare by it turn this on.",
        changes_points=True,
    )

    labels: str | Sequence[str] | None = _option(
        None,
        Formats.LABELS,
        "The column of the input, the label table or the label pattern that holds the labels; "
        'several are crossed, as in "oak_north".',
        _REPEATED_COLUMN,
        _check_labels,
    )
    label_table: FilePath | Sequence[FilePath] | None = _option(
        None,
        Formats.LABELS,
        "A table that is joined on the shapes' names or paths, or on a column that both have. Its "
        "other columns become metadata. It may be a plate's grid. Several are joined in turn.",
        Flag("FILE", Path, extra={"action": "append"}),
    )
    label_pattern: str | None = _option(
        None,
        Formats.LABELS,
        "A regular expression whose groups, or whole match, in a name are the label. Named groups "
        'become metadata. A pattern with a "/" is sought in the file\'s path.',
        Flag("REGEX"),
    )
    drop_unlabelled: bool = _option(
        False,
        Formats.LABELS,
        "List and leave out the shapes that get no label, which are otherwise an error.",
        _SWITCH,
    )

    #: The options that are turned on by a model, and not by the caller.
    inherited: frozenset[str] = field(default=frozenset(), init=False)
    #: Leave other programs' staircases, unless ``smooth`` asks, because the shapes are only copied.
    as_written: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            value = getattr(self, name)
            if value is None:
                value = getattr(Options, name)
            elif isinstance(value, np.generic):
                value = value.item()  # JSON, in which options are stored, has no NumPy types.
            if value is not None and option.check is not None:
                value = option.check(value, name)
            object.__setattr__(self, name, value)

    @classmethod
    def for_queries(cls, stored: Mapping[str, Any], given: Mapping[str, Any]) -> Self:
        """The options that a model ``stored``, except where others are ``given``."""
        kept = {name: stored[name] for name in STORED if name in stored and name not in given}
        options = cls(**kept, **given)
        object.__setattr__(options, "inherited", frozenset(filter(kept.get, kept)))
        return options

    @classmethod
    def for_copying(cls, given: Mapping[str, Any]) -> Self:
        options = cls(**given)
        object.__setattr__(options, "as_written", True)
        return options

    @cached_property
    def recorded(self) -> dict[str, Any]:
        """The value in force of every stored option, whether it was given or is the default."""
        return {name: getattr(self, name) for name in STORED}

    @property
    def factor(self) -> float | None:
        """``scale``, if it is a number."""
        return None if isinstance(self.scale, bool | None) else float(self.scale)

    @property
    def own_scale(self) -> bool | None:
        """Whether to use a scale that the file records: True insists, and None does if it can."""
        return self.scale if isinstance(self.scale, bool | None) else False

    @property
    def name_columns(self) -> list[str | int]:
        return _as_list(self.name_column)

    @property
    def coordinate_columns(self) -> list[str | int]:
        return _as_list(self.coordinates)

    @property
    def label_columns(self) -> list[str]:
        return _as_list(self.labels)

    @property
    def label_tables(self) -> list[Path]:
        given = (
            [self.label_table] if isinstance(self.label_table, os.PathLike) else self.label_table
        )
        return [Path(path).expanduser() for path in _as_list(given)]

    def is_label(self, header: str) -> bool:
        """Whether ``labels`` names this column, whose cells must then stay text."""
        return simplified(header) in map(simplified, self.label_columns)


OPTIONS: dict[str, Option] = {
    one.name: one.metadata["option"] for one in fields(Options) if one.init
}
STORED = [name for name, option in OPTIONS.items() if option.stored]


def options_of(*formats: Formats) -> list[str]:
    return [name for name, option in OPTIONS.items() if option.formats in formats]


def _as_list(given: str | int | Iterable[Any] | None) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str | int) else list(given)
