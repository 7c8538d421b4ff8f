"""What the caller of ``read`` asked for, as the readers see it."""

import codecs
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapemetric.support.arrays import as_flag, as_integer
from shapemetric.support.wording import simplified

CHOICES = {
    "curves": ("joined", "separate", "appended", "ignored"),
    "layout": ("wide", "long", "single"),
    "decimal": (".", ","),
    "foreground": ("light", "dark"),
    "landmark_order": ("names", "rows"),
    "on_error": ("raise", "skip"),
}
#: The options that decide which points come out of any file, and so must be the same for a
#: collection and its queries. Those that describe one file, such as its sheet, are not among them.
RECORDED = (
    *("smooth", "flip_y", "scale", "dim", "missing", "curves", "landmark_order"),
    *("objects", "foreground", "min_area", "exclude_edge"),
    *("n_curves", "n_points", "radius", "smoothing", "partial_curves"),
)
_FLAGS = ("flip_y", "objects", "exclude_edge", "drop_unlabelled", "drop_incomplete")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

Columns = str | int | Sequence[str | int] | None


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is documented in ``read``. None leaves the choice to the file."""

    include: str | None = None
    on_error: str = "raise"
    encoding: str | None = None
    dim: int | None = None
    scale: bool | float | None = None
    flip_y: bool = False
    missing: float | bool | None = None
    curves: str | None = None
    landmark_order: str | None = None
    layout: str | None = None
    coordinates: Columns = None
    name_column: Columns = None
    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    objects: bool | None = None
    foreground: str | None = None
    smooth: float | str = "auto"
    min_area: float = 0.0
    exclude_edge: bool = False
    image_size: Sequence[int] | None = None
    labels: str | Sequence[str] | None = None
    label_table: str | os.PathLike[str] | None = None
    label_pattern: str | None = None
    drop_unlabelled: bool = False
    drop_incomplete: bool = False
    n_curves: int | None = None
    n_points: int | None = None
    radius: float | None = None
    smoothing: float | None = None
    nose_tip: ArrayLike | None = None
    pose: ArrayLike | None = None
    partial_curves: bool | None = None
    #: The names of the options that come from an index or a model, and not from the caller.
    inherited: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {value!r}")
        for name in _FLAGS:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_flag(value, name))
        self._check_numbers()
        self._check_text()

    def _check_numbers(self) -> None:
        if self.smooth not in ("auto", "always") and not _is_within(self.smooth, 1000):
            raise ValueError(
                f"smooth must be a number from 0 to 1000, 'auto' or 'always', not {self.smooth!r}"
            )
        if not _is_within(self.min_area, math.inf):
            raise ValueError(f"min_area must be a number from 0 to inf, not {self.min_area!r}")
        if isinstance(self.scale, bool | np.bool_):
            object.__setattr__(self, "scale", bool(self.scale))
        elif self.scale is not None and not (_is_within(self.scale, 1e308) and self.scale):
            raise ValueError(f"scale must be True, False or a positive number, not {self.scale!r}")
        if self.dim is not None:
            as_integer(self.dim, "dim", 2, 3)
        if self.missing is True or not isinstance(self.missing, Real | None):
            raise ValueError(f"missing must be a number or False, not {self.missing!r}")
        if self.image_size is not None:
            if np.shape(self.image_size) != (2,):
                raise ValueError(f"image_size must be (width, height), not {self.image_size!r}")
            for side in self.image_size:
                as_integer(side, "each side of image_size", 1)

    def _check_text(self) -> None:
        if not isinstance(self.labels, str | list | tuple | None) or not all(
            isinstance(name, str) for name in self.label_columns
        ):
            raise ValueError(
                "labels must be a column's name; Shapes(shapes, labels=...) takes values"
            )
        if self.delimiter is not None:
            mark = _DELIMITER_NAMES.get(str(self.delimiter).lower(), self.delimiter)
            if not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n':
                raise ValueError(f"delimiter must be one character or 'tab', not {mark!r}")
            object.__setattr__(self, "delimiter", mark)
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                "a".encode(self.encoding)
            except (LookupError, TypeError):
                message = f"encoding must be a name such as 'cp1250', not {self.encoding!r}"
                raise ValueError(message) from None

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
        return _listed(self.name_column)

    @property
    def coordinate_columns(self) -> list[str | int]:
        return _listed(self.coordinates)

    @property
    def label_columns(self) -> list[str]:
        return _listed(self.labels)

    def is_label(self, header: str) -> bool:
        """Whether ``labels`` names this column, whose cells must then stay text."""
        return simplified(header) in map(simplified, self.label_columns)

    @cached_property
    def recorded(self) -> dict[str, Any]:
        """``smooth``, and the other ``RECORDED`` options that are set, as JSON's types."""
        values = {name: getattr(self, name) for name in RECORDED}
        return {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in values.items()
            if name == "smooth" or value != getattr(Options, name)
        }


def _is_within(value: object, most: float) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= most


def _listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str | int) else list(given)
