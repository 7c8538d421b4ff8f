"""What the caller of ``read`` asked for, as the readers see it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from shapemetric.support.arrays import as_flag, as_integer

CHOICES = {
    "curves": ("joined", "separate", "appended"),
    "layout": ("wide", "long", "single"),
    "decimal": (".", ","),
    "foreground": ("light", "dark"),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is documented in ``read``. None leaves the choice to the file."""

    dim: int | None = None
    scale: bool | None = None
    missing: float | bool | None = None
    curves: str | None = None
    layout: str | None = None
    name_column: str | Sequence[str] | None = None
    labels: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    objects: bool | None = None
    foreground: str | None = None
    smooth: float = 0.0
    min_area: float = 0.0
    exclude_edge: bool = False

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {value!r}")
        for name in ("scale", "objects", "exclude_edge"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_flag(value, name))
        for name, most in (("smooth", 1000), ("min_area", math.inf)):
            if not isinstance(value := getattr(self, name), Real) or not 0 <= float(value) <= most:
                raise ValueError(f"{name} must be a number from 0 to {most}, not {value!r}")
        if not isinstance(self.labels, str | None):
            raise ValueError(
                "labels must be a column's name; Shapes(shapes, labels=...) takes values"
            )
        if self.dim is not None:
            as_integer(self.dim, "dim", 2, 3)
        if self.missing is True or not isinstance(self.missing, Real | None):
            raise ValueError(f"missing must be a number or False, not {self.missing!r}")

    @property
    def name_columns(self) -> list[str]:
        given = self.name_column
        return [given] if isinstance(given, str) else [str(name) for name in given or ()]
