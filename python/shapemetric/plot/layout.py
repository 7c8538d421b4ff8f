"""Axes for one scene, and for a grid of shapes."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from shapemetric.plot.arrangement import box
from shapemetric.plot.style import FAINT, GREY, INK, LITERAL, shorten
from shapemetric.plot.views import view_of
from shapemetric.support.arrays import FloatArray

MOST_CELLS = 2500


def chart_axes(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is not None and ax.name == "3d":
        raise ValueError("this picture needs flat axes, on which it projects 3D shapes")
    if ax is None:
        ax = plt.figure(figsize=(width, height), layout="compressed").add_subplot()
    return ax


def flat_axes(ax: Axes | None, width: float, height: float) -> Axes:
    ax = chart_axes(ax, width, height)
    ax.set_aspect("equal")
    return ax


def frame(ax: Axes, centre: FloatArray, sides: FloatArray) -> None:
    ax.set_xlim(centre[0] - sides[0] / 2, centre[0] + sides[0] / 2)
    ax.set_ylim(centre[1] - sides[1] / 2, centre[1] + sides[1] / 2)


def pad_box(sides: FloatArray, margin: float, thinnest: float) -> FloatArray:
    """A box's sides with a margin, none shorter than a share of the longest."""
    longest = sides.max() or 1.0
    return np.asarray(np.maximum(sides + 2 * margin * longest, thinnest * longest))


def plane(
    ax: Axes | None, places: FloatArray, beside: float, margin: float = 0.08
) -> tuple[Axes, FloatArray, FloatArray]:
    """Axes that frame scores, with the frame's centre and sides. ``beside`` is in inches."""
    centre, sides = box(places)
    sides = pad_box(sides, margin, 0.45)
    width, height = sides * min(6 / sides[0], 5 / sides[1])
    ax = flat_axes(ax, width + 0.7 + beside, max(height + 0.6, 3.8))
    frame(ax, centre, sides)
    return ax, centre, sides


def note_magnification(ax: Axes, factor: float, pad: float = 6) -> None:
    if factor != 1:
        note = f"shape differences \N{MULTIPLICATION SIGN}{factor:g}"
        ax.set_title(note, loc="right", size=8, color=GREY, pad=pad)


def chart(ax: Axes, x_label: str, y_label: str) -> None:
    """Light axes with scales."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=8)
    ax.locator_params(nbins=6)
    ax.set_xlabel(x_label, fontsize=9)
    ax.set_ylabel(y_label, fontsize=9)


class Scene:
    """Bare axes that frame ``points``. Calling it gives the coordinates to draw at."""

    def __init__(
        self,
        ax: Axes | None,
        points: FloatArray,
        view: FloatArray | None = None,
        *,
        legend: bool = False,
        margin: float = 0.06,
    ) -> None:
        if ax is not None and ax.name == "3d":
            if points.shape[1] != 3:
                raise ValueError("2D shapes need flat axes")
            self.ax, self._view = ax, np.eye(3)
            _frame_solid(ax, points)
            return
        self._view = view_of(points) if view is None else view
        centre, sides = box(self(points)[:, :2])
        sides = pad_box(sides, margin, 0.3)
        width, height = sides * min(5.2 / sides[0], 4.2 / sides[1])
        self.ax = flat_axes(ax, max(width, 2.5) + (1.3 if legend else 0), height + 0.3)
        frame(self.ax, centre, sides)
        self.ax.set_axis_off()

    def __call__(self, points: FloatArray) -> FloatArray:
        return points @ self._view.T


def _frame_solid(ax: Any, points: FloatArray) -> None:
    centre, sides = box(points)
    sides = pad_box(sides, 0.02, 0.15)
    for axis, middle, side in zip("xyz", centre, sides, strict=True):
        ax.set(**{f"{axis}lim": (middle - side / 2, middle + side / 2), f"{axis}ticks": []})
        getattr(ax, f"{axis}axis").line.set_color(FAINT)
    ax.set_box_aspect(sides)
    ax.set_proj_type("ortho")
    ax.computed_zorder = False


def fit_to_square(shapes: Sequence[FloatArray], view: FloatArray) -> list[FloatArray]:
    """The shapes, as seen in ``view``, moved and scaled as one to fit a unit square at 0."""
    return fit_views_to_square([shapes], [view])[0]


def fit_views_to_square(
    shapes: Sequence[Sequence[FloatArray]], views: Sequence[FloatArray]
) -> list[list[FloatArray]]:
    """The same for each view's own shapes, all at one scale."""
    seen = [[shape @ view.T for shape in own] for own, view in zip(shapes, views, strict=True)]
    boxes = [box(np.vstack(own)) for own in seen]
    scale = max(sides[:2].max() for _, sides in boxes) or 1.0
    return [
        [(shape - centre) / scale for shape in own]
        for own, (centre, _) in zip(seen, boxes, strict=True)
    ]


def place_at(shape: FloatArray, place: Sequence[float] | FloatArray, size: float) -> FloatArray:
    return np.asarray(shape * size + np.pad(place, (0, shape.shape[1] - 2)))


class ShapeGrid:
    """Rows and columns of cells, one unit wide, for shapes of unit size with captions below."""

    _FILL = 0.86

    def __init__(
        self,
        ax: Axes | None,
        rows: int,
        columns: int,
        shapes: Sequence[FloatArray],
        *,
        caption_lines: int = 0,
        beside: float = 0.0,
        widest: float = 2.0,
    ) -> None:
        """``beside`` is the room for headings or a legend, and ``widest`` a cell's, in inches."""
        self._height = max(0.3, *(box(shape)[1][1] for shape in shapes)) * self._FILL
        # The inches that a cell is wide decide the size of its text and lines.
        if ax is None:
            inches = min(
                float(np.clip(7.5 / columns, 0.45 * widest, widest)), 60 / max(columns, 1.5 * rows)
            )
        else:
            room = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
            width, height = room.width / ax.figure.dpi, room.height / ax.figure.dpi
            inches = min(
                width / columns, height / rows / (self._height + 0.14 + 0.15 * caption_lines)
            )
        self._font = float(np.clip(10 * inches, 3, 7.5))
        self._letters = max(6, int(inches * 72 / (0.68 * self._font)))
        self.weight = float(np.clip(1.1 * inches, 0.5, 1.3))
        self._pitch = self._height + 0.14 + caption_lines * 1.3 * self._font / 72 / inches
        depth = rows * self._pitch
        self.ax = flat_axes(ax, columns * inches + beside + 0.1, depth * inches + 0.35)
        self.ax.set(xlim=(-0.5, columns - 0.5), ylim=(-depth, 0))
        self.ax.set_axis_off()

    def _centre(self, row: int) -> float:
        return -row * self._pitch - 0.07 - self._height / 2

    def place(self, shape: FloatArray, row: int, column: int) -> FloatArray:
        return place_at(shape, (column, self._centre(row)), self._FILL)

    def caption(self, row: int, column: int, texts: Sequence[object]) -> None:
        text = "\n".join(shorten(line, self._letters) for line in texts)
        top = self._centre(row) - self._height / 2 - 0.04
        self.ax.text(
            column, top, text, ha="center", va="top", size=self._font, color=INK, **LITERAL
        ).set_in_layout(False)

    def row_heading(self, row: int, text: str) -> None:
        style: dict[str, Any] = {"ha": "right", "va": "center", "size": self._font + 1, **LITERAL}
        self.ax.text(-0.55, self._centre(row), text, **style)

    def column_heading(self, column: int, text: str) -> None:
        self.ax.text(column, 0, text, ha="center", va="bottom", size=self._font + 1)


def check_cell_count(count: int) -> None:
    if count > MOST_CELLS:
        raise ValueError(f"a picture holds at most {MOST_CELLS} shapes, not {count}: draw a part")


def rows_and_columns(count: int, columns: int | None) -> tuple[int, int]:
    """By default, a grid about one and a half times as wide as it is high, with even rows."""
    check_cell_count(count)
    if columns is None:
        columns = math.ceil(count / math.ceil(count / max(6, math.ceil(math.sqrt(1.5 * count)))))
    return math.ceil(count / columns), min(columns, count)
