"""Colours, text and legends."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from shapemetric.support.arrays import FloatArray

# Okabe and Ito's palette, without the yellow that is lost on white.
BLUE, RED = "#0072B2", "#D55E00"
COLOURS = (BLUE, RED, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
# Their count is coprime with the colours', so no pair repeats.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
INK, GREY, FAINT = "#222222", "#8C8C8C", "#C8C8C8"
MOST_CLASSES = 24

#: Text properties that keep ``$`` and ``\`` from being read as mathematics or TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(value: object) -> str:
    """A user's text on one line, without the characters that no font or SVG file can hold."""
    return _UNPRINTABLE.sub(" ", str(value))


def shorten(value: object, most: int) -> str:
    """Cuts from the middle, since names tend to differ at their ends."""
    text = printable(value)
    if len(text) <= most:
        return text
    head = (most - 1) // 2
    return f"{text[:head]}…{text[head + 1 - most :]}"


def column(values: Iterable[object] | None, shapes: object, what: str, count: int) -> Any:
    """A list with one value a shape: ``values``, else the collection's own, else ``None``."""
    values = getattr(shapes, what, None) if values is None else values
    if values is None:
        return None
    listed = list(values)
    if len(listed) != count:
        raise ValueError(f"there are {count} shapes but {len(listed)} {what}")
    return listed


def natural_order(text: str) -> tuple[list[Any], str]:
    """A sorting key that puts "leaf 2" before "leaf 10"."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [(len(part), part) if i % 2 else part for i, part in enumerate(parts)], text


def legend(ax: Axes, handles: Sequence[Artist], texts: Sequence[str]) -> None:
    """A legend to the right of the axes."""
    # The texts are set afterwards, since matplotlib drops those that begin with an underscore.
    box = ax.legend(
        handles,
        ["-"] * len(texts),
        loc="center left",
        bbox_to_anchor=(1.01, 0.5),
        frameon=False,
        fontsize=8,
        handletextpad=0.4,
        labelspacing=0.35,
    )
    for entry, text in zip(box.get_texts(), texts, strict=True):
        entry.set(text=shorten(text, 30), **LITERAL)


@dataclass(frozen=True)
class Group:
    name: str
    members: list[int]
    colour: str
    marker: str


class Classes:
    """A colour and a marker for each label. Past ``MOST_CLASSES``, the smallest share grey."""

    def __init__(self, labels: Sequence[object] | None, count: int) -> None:
        self.labelled = labels is not None
        texts = [""] * count if labels is None else [str(label) for label in labels]
        sizes = Counter(sorted(texts, key=natural_order))
        shown = sorted((name for name, _ in sizes.most_common(MOST_CLASSES)), key=natural_order)
        self.groups = [
            Group(
                name or "(no label)",
                [i for i, text in enumerate(texts) if text == name],
                COLOURS[rank % len(COLOURS)],
                MARKERS[rank % len(MARKERS)],
            )
            for rank, name in enumerate(shown)
        ]
        if others := [i for i, text in enumerate(texts) if text not in shown]:
            self.groups.append(Group(f"others ({len(sizes) - len(shown)})", others, FAINT, "o"))
        self.colours = [BLUE] * count
        for group in self.groups:
            for member in group.members:
                self.colours[member] = group.colour

    def scatter(self, ax: Axes, points: FloatArray, most_size: float = 22) -> None:
        """Marks ``points``, (shapes, dim) or (shapes, points, dim), by their shape's class."""
        total = points.size // points.shape[-1]
        size = float(np.clip(7000 / total, 3, most_size))
        for group in self.groups:
            options: dict[str, Any] = {"depthshade": False} if ax.name == "3d" else {}
            ax.scatter(
                *points[group.members].reshape(-1, points.shape[-1]).T,
                **{"s": size, **options},
                color=group.colour,
                marker=group.marker,
                linewidths=0,
                alpha=0.8 if total < 2000 else 0.5,
                zorder=2.5 if group.colour == FAINT else 3,
                rasterized=total > 3000,
            )

    def legend(self, ax: Axes) -> None:
        if self.labelled:
            marks = [
                Line2D([], [], color=group.colour, marker=group.marker, markersize=5, linestyle="")
                for group in self.groups
            ]
            legend(ax, marks, [group.name for group in self.groups])
