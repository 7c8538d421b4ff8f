"""Marking each shape by its class, or by a number."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_hex
from matplotlib.lines import Line2D

from shapemetric.plot.style import (
    COLOURS,
    FAINT,
    GREY,
    LITERAL,
    MARKERS,
    MOST_CLASSES,
    legend,
    natural_order,
    shorten,
)
from shapemetric.shapes import identity_of
from shapemetric.support.arrays import FloatArray
from shapemetric.support.labels import as_labels
from shapemetric.support.wording import listing

#: One value per shape, or the name of a column of the ``Shapes``.
Column = Iterable[object] | str | None
# Up to this many different whole numbers are classes, such as clusters.
_MOST_NUMBERED_CLASSES = 12


def column(values: Column, shapes: object, what: str, count: int) -> list[Any] | None:
    """``values`` as a list. Without them, the "names" or "labels" of ``Shapes`` or a table."""
    columns: dict[Any, Any] = {}
    own: dict[str, Any] = {}
    if isinstance(shapes, pd.DataFrame):
        columns, own = dict(shapes.items()), {"labels": shapes.get("label")}
    elif (known := identity_of(shapes)) is not None:
        columns, own = known.columns, {"names": known.names, "labels": known.labels}
    if values is None:
        values = own.get(what)
    elif isinstance(values, str):
        if values in columns:
            values = columns[values]
        elif len(values) != count:
            others = f"only {listing(list(columns), 30)}" if columns else "since they are no Shapes"
            raise ValueError(f"the shapes have no column {values!r}, {others}")
    if values is None:
        return None
    listed = list(values)
    if len(listed) != count:
        raise ValueError(f"there are {count} shapes but {len(listed)} {what}")
    return listed


def as_texts(values: Sequence[object]) -> list[str]:
    """Each value as text, which is empty where it is missing."""
    cells = as_labels(np.fromiter(values, object, len(values)), len(values))
    return ["" if cell is None else str(cell) for cell in cells]


def as_measurements(values: Sequence[object]) -> FloatArray | None:
    """The values as numbers, NaN where missing, or ``None`` if they are rather classes."""
    try:
        numbers = np.array([text or "nan" for text in as_texts(values)], dtype=float)
    except ValueError:
        return None
    finite = np.isfinite(numbers)
    levels = np.unique(numbers[finite])
    if len(levels) <= _MOST_NUMBERED_CLASSES and (levels == levels.round()).all():
        return None
    return np.where(finite, numbers, np.nan)


@dataclass(frozen=True)
class Group:
    name: str
    members: list[int]
    colour: str
    marker: str


class Marks:
    """A marker and a colour for each label. Past ``MOST_CLASSES``, the smallest share grey.

    With ``numbers``, those give the colours, and the labels only the markers.
    """

    def __init__(
        self,
        labels: Sequence[object] | None,
        count: int,
        numbers: FloatArray | None = None,
        title: str = "",
    ) -> None:
        self.labelled, self._title = labels is not None, title
        texts = [""] * count if labels is None else as_texts(labels)
        counts = Counter(texts)
        sizes = Counter({name: counts[name] for name in sorted(counts, key=natural_order)})
        shown = sorted((name for name, _ in sizes.most_common(MOST_CLASSES)), key=natural_order)
        self.groups = [
            Group(
                name or "(no label)",
                [i for i, text in enumerate(texts) if text == name],
                COLOURS[rank % len(COLOURS)] if numbers is None else GREY,
                MARKERS[rank % len(MARKERS)],
            )
            for rank, name in enumerate(shown)
        ]
        if others := [i for i, text in enumerate(texts) if text not in shown]:
            self.groups.append(Group(f"others ({len(sizes) - len(shown)})", others, FAINT, "o"))
        self.colours = np.empty(count, dtype=object)
        for group in self.groups:
            self.colours[group.members] = group.colour
        self._scale = None
        if numbers is not None:
            span = Normalize(np.nanmin(numbers), np.nanmax(numbers))
            self._scale = ScalarMappable(span, "viridis")
            self.colours[:] = [to_hex(rgba) for rgba in self._scale.to_rgba(numbers).tolist()]
            self.colours[np.isnan(numbers)] = FAINT

    @classmethod
    def of(
        cls,
        shapes: object,
        count: int,
        labels: Column,
        color: Column = None,
        *,
        markers: bool = True,
    ) -> Self:
        """The marks that a picture's arguments ``labels`` and ``color`` ask for.

        Without ``markers``, labels cannot be shown beside colours.
        """
        classes = column(labels, shapes, "labels", count)
        values = column(color, shapes, "colours", count)
        if values is None:
            return cls(classes, count, title=labels if isinstance(labels, str) else "")
        numbers, title = as_measurements(values), color if isinstance(color, str) else ""
        return cls(
            values if numbers is None else classes if markers else None, count, numbers, title
        )

    @property
    def room(self) -> float:
        """The inches that the key takes beside the axes."""
        return 1.3 if self.labelled or self._scale else 0.0

    def scatter(self, ax: Axes, points: FloatArray, most_size: float = 22) -> None:
        """Marks ``points``, (shapes, dim) or (shapes, points, dim), by their shape."""
        total = points.size // points.shape[-1]
        options: dict[str, Any] = {"s": float(np.clip(7000 / total, 3, most_size))}
        options |= {"depthshade": False} if ax.name == "3d" else {}
        for group in self.groups:
            own = np.repeat(self.colours[group.members], total // len(points))
            ax.scatter(
                *points[group.members].reshape(-1, points.shape[-1]).T,
                **options,
                color=own.tolist() if self._scale else group.colour,
                marker=group.marker,
                linewidths=0,
                alpha=0.8 if total < 2000 else 0.5,
                zorder=2.5 if group.colour == FAINT else 3,
                rasterized=total > 3000,
            )

    def key(self, ax: Axes) -> None:
        """The legend, and the colour bar if there are numbers."""
        if self.labelled:
            marks = [
                Line2D([], [], color=group.colour, marker=group.marker, markersize=5, linestyle="")
                for group in self.groups
            ]
            names = [group.name for group in self.groups]
            legend(ax, marks, names, "" if self._scale else self._title)
        if self._scale:
            colour_bar(ax, self._scale, self._title, below=self.labelled)


def colour_bar(ax: Axes, scale: ScalarMappable, title: str, *, below: bool = False) -> None:
    side = "bottom" if below else "right"
    bar = ax.figure.colorbar(scale, ax=ax, location=side, shrink=0.6, aspect=22)
    bar.set_label(shorten(title, 40), fontsize=9, **LITERAL)
    bar.ax.tick_params(labelsize=8)
