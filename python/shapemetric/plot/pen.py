"""Drawing each kind of shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from mpl_toolkits.mplot3d.art3d import Line3DCollection
from numpy.typing import ArrayLike

from shapemetric.metrics.base import Metric
from shapemetric.plot.geometry import as_links, known, neighbour_links, pieces
from shapemetric.plot.style import INK
from shapemetric.support.arrays import FloatArray


def kind_of(metric: Metric) -> str:
    """The kind of shapes that a metric compares; for a curve set, that of its curves."""
    closed = getattr(getattr(metric, "metric", metric), "closed", None)
    return "landmarks" if closed is None else "outlines" if closed else "curves"


def lines(ax: Axes, paths: Sequence[FloatArray] | FloatArray, **style: Any) -> None:
    """Polylines, in flat or 3D axes. Flat axes drop the third coordinate."""
    if len(paths) == 0:
        return
    style = {"capstyle": "round", "joinstyle": "round", **style}
    if ax.name == "3d":
        ax.add_collection(Line3DCollection(list(paths), **style), autolim=False)
    else:
        ax.add_collection(LineCollection([path[:, :2] for path in paths], **style), autolim=False)


def dots(ax: Axes, points: FloatArray, **style: Any) -> Any:
    """Markers, in flat or 3D axes."""
    style = {"linewidths": 0, **style}
    if ax.name == "3d":
        return ax.scatter(*points.T, depthshade=False, **style)
    return ax.scatter(points[:, 0], points[:, 1], **style)


def _nearness(points: FloatArray) -> FloatArray:
    """From 1 at the front of a projected shape to 0.3 at the back of one as deep as it is wide."""
    if points.shape[1] == 2:
        return np.ones(len(points))
    rows = known(points)
    behind = np.nan_to_num(rows[:, 2].max() - points[:, 2]) / (np.ptp(rows, axis=0).max() or 1)
    return np.asarray(1 - 0.7 * np.minimum(1.5 * behind, 1))


def _faded(colour: str, nearness: FloatArray) -> FloatArray:
    return np.asarray(1 - nearness[:, None] * (1 - to_rgba_array(colour)))


def _joined(segments: FloatArray) -> FloatArray:
    """Segments (n, 2, dim) as one path, broken by NaN where they do not meet."""
    rows = np.pad(segments, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    keep = np.ones(rows.shape[:2], dtype=bool)
    keep[:-1, 1:] = (segments[:-1, 1] != segments[1:, 0]).any(axis=1, keepdims=True)
    return np.asarray(rows[keep])


@dataclass(frozen=True)
class Pen:
    """Draws flattened shapes of one kind."""

    kind: str
    links: ArrayLike | None = None

    @classmethod
    def of(cls, metric: Metric, like: FloatArray, links: ArrayLike | None) -> Self:
        """The pen for a metric's shapes. All get the links of ``like``, so that they compare."""
        kind = kind_of(metric)
        return cls(kind, neighbour_links(like) if kind == "landmarks" and links is None else links)

    def paths(self, shape: FloatArray) -> list[FloatArray]:
        if self.kind == "landmarks":
            links = neighbour_links(shape) if self.links is None else self.links
            return [pair for pair in shape[as_links(links, len(shape))] if np.isfinite(pair).all()]
        if self.kind == "outlines":
            return [np.vstack([piece, piece[:1]]) for piece in pieces(shape)]
        return pieces(shape)

    def draw(
        self,
        ax: Axes,
        shape: FloatArray,
        colour: str,
        *,
        weight: float = 1.0,
        fill: float = 0.0,
        zorder: float = 2,
    ) -> None:
        """One shape. ``fill`` is the opacity inside a planar outline."""
        paths = self.paths(shape)
        width = weight * (0.6 if len(paths) > 8 else 1)
        projected = shape.shape[1] == 3 and ax.name != "3d"
        if self.kind == "landmarks":
            links = paths if ax.name == "3d" or not paths else [_joined(np.array(paths))]
            lines(ax, links, colors=colour, linewidths=0.6 * weight, alpha=0.55, zorder=zorder)
            points = known(shape)[: np.isfinite(shape[:, 0]).sum()]
            size = weight**2 * np.clip(60 / max(len(points), 1), 2.5, 5)
            if projected and len(points):
                points = points[np.argsort(points[:, 2])]
                dots(ax, points, s=size, c=_faded(colour, _nearness(points)), zorder=zorder)
            else:
                dots(ax, points, s=size, color=colour, zorder=zorder)
        elif projected and paths:
            segments = np.concatenate([np.stack([p[:-1], p[1:]], axis=1) for p in paths])
            # One path for each of a few shades keeps vector files small.
            steps = np.round(10 * _nearness(segments[:, 0])) / 10
            shades = np.unique(steps)
            layers = [_joined(segments[steps == shade]) for shade in shades]
            lines(ax, layers, colors=_faded(colour, shades), linewidths=width, zorder=zorder)
        else:
            if fill and self.kind == "outlines" and len(paths) == 1 and shape.shape[1] == 2:
                inside = PolyCollection(paths, color=colour, alpha=fill, lw=0, zorder=zorder)
                ax.add_collection(inside, autolim=False)
            lines(ax, paths, colors=colour, linewidths=width, zorder=zorder)

    def draw_change(
        self, ax: Axes, start: FloatArray, end: FloatArray, colour: str, weight: float = 1.0
    ) -> None:
        """``end`` over a grey ``start``. A stalk joins each landmark to where it was."""
        self.draw(ax, start, "#A8A8A8", weight=0.8 * weight, zorder=1)
        if self.kind == "landmarks":
            lines(ax, np.stack([start, end], axis=1), colors=INK, linewidths=0.55 * weight)
        self.draw(ax, end, colour, weight=weight, fill=0.12)
