"""Drawing each kind of shape."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from mpl_toolkits.mplot3d.art3d import Line3DCollection
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from shapemetric.metrics.base import Metric
from shapemetric.plot.arrangement import known_points, pieces
from shapemetric.plot.style import INK, LITERAL, shorten
from shapemetric.shapes.origin import Origin
from shapemetric.shapes.point_names import landmark_indices
from shapemetric.support.arrays import FloatArray, IntArray

Numbers = bool | Literal["names"]
#: More landmarks than this are not all numbered unasked, and get smaller numbers.
MOST_NUMBERED = 30
# More markers or lines than this are kept as pixels in a vector file.
_MOST_AS_VECTORS = 1000
# A wireframe of more landmarks than this hides more than it shows. Only near ones are joined.
_MOST_WIRED, _NEAREST_WIRED = 1000, 8


def lines(ax: Axes, paths: Sequence[FloatArray] | FloatArray, **style: Any) -> None:
    """Polylines, in flat or 3D axes. Flat axes drop the third coordinate."""
    if len(paths) == 0:
        return
    style = {"capstyle": "round", "joinstyle": "round", **style}
    style.setdefault("rasterized", len(paths) > _MOST_AS_VECTORS)
    if ax.name == "3d":
        ax.add_collection(Line3DCollection(list(paths), **style), autolim=False)
    else:
        ax.add_collection(LineCollection([path[:, :2] for path in paths], **style), autolim=False)


def dots(ax: Axes, points: FloatArray, **style: Any) -> Any:
    """Markers, in flat or 3D axes."""
    style = {"linewidths": 0, "rasterized": len(points) > _MOST_AS_VECTORS, **style}
    if ax.name == "3d":
        return ax.scatter(*points.T, depthshade=False, **style)
    return ax.scatter(points[:, 0], points[:, 1], **style)


def annotate(
    ax: Any, points: FloatArray, texts: Mapping[int, str], size: float, gap: float
) -> None:
    """Writes each text ``gap`` typographic points clear of its row of ``points``, or on it."""
    halo = [withStroke(linewidth=2.5, foreground="white")]
    style = {"size": size, "color": INK, "zorder": 5, "path_effects": halo, **LITERAL}
    for i, text in texts.items():
        if ax.name == "3d":
            ax.text(*points[i], f"   {shorten(text, 30)}", va="center", **style)
            continue
        # The text goes on the emptiest side: each other point pushes it, by 1 / distance squared.
        away = points[i, :2] - points[:, :2]
        squares = (away**2).sum(axis=1)
        push = (away[squares > 0] / squares[squares > 0, None] ** 1.5).sum(axis=0)
        angle = np.arctan2(push[1], push[0])
        x, y = (np.cos(angle), np.sin(angle)) if gap else (0, 0)
        ax.annotate(
            shorten(text, 30),
            points[i, :2],
            ((gap + 2) * x, (gap + 2) * y),
            textcoords="offset points",
            ha=("center", "left", "right")[round(x)],
            va=("center", "bottom", "top")[round(y)],
            **style,
        )


def _nearness(points: FloatArray) -> FloatArray:
    """Each point's strength of colour: 1 at the front of a 3D shape, down to 0.3 far behind."""
    if points.shape[1] == 2:
        return np.ones(len(points))
    rows = known_points(points)
    behind = np.nan_to_num(rows[:, 2].max() - points[:, 2]) / (np.ptp(rows, axis=0).max() or 1)
    return np.asarray(1 - 0.7 * np.minimum(1.5 * behind, 1))


def _fade(colour: str, nearness: FloatArray) -> FloatArray:
    return np.asarray(1 - nearness[:, None] * (1 - to_rgba_array(colour)))


def _join_segments(segments: FloatArray) -> FloatArray:
    """Segments (n, 2, dim) as one path, broken by NaN where they do not meet."""
    rows = np.pad(segments, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    keep = np.ones(rows.shape[:2], dtype=bool)
    keep[:-1, 1:] = (segments[:-1, 1] != segments[1:, 0]).any(axis=1, keepdims=True)
    return np.asarray(rows[keep])


@dataclass(frozen=True)
class Pen:
    """Draws flattened shapes of one kind."""

    kind: str
    links: IntArray | None = None
    point_names: list[str] | None = None

    @classmethod
    def of(
        cls, metric: Metric, like: FloatArray, links: ArrayLike | None, origin: Origin | None = None
    ) -> Self:
        """The pen for a metric's shapes, of which ``like`` is one."""
        return cls.for_kind(metric.part_kind, like, links, origin or Origin())

    @classmethod
    def for_kind(
        cls, kind: str | None, like: FloatArray, links: ArrayLike | None, origin: Origin
    ) -> Self:
        """What ``kind`` and ``links`` leave open comes from ``origin``, else from ``like``."""
        kind = kind or origin.kind or ("curves" if np.isnan(like[-1, 0]) else "outlines")
        if kind != "landmarks":
            return cls(kind)
        links = origin.links if links is None else links
        names = origin.point_names if len(origin.point_names or []) == len(like) else None
        pairs = None if links is None else landmark_indices(links, names, len(like), "links", 2)
        return cls(kind, pairs, names)

    def as_wireframe(self, like: FloatArray) -> Self:
        """With links for the 3D landmarks that have none, since bare points show no form.

        Two are joined if no third is nearer to both: their relative neighbourhood graph.
        """
        if self.kind != "landmarks" or like.shape[1] != 3 or not 3 < len(like) <= _MOST_WIRED:
            return self
        if np.isnan(like).any() or (self.links is not None and not len(self.links)):
            return self
        lengths, near = KDTree(like).query(like, min(_NEAREST_WIRED + 1, len(like)))
        among = np.linalg.norm(like[near][:, :, None] - like[near][:, None], axis=-1)
        detours = np.maximum(among, lengths[:, None])
        is_clear = detours.min(axis=2) >= (1 - 1e-9) * lengths
        pairs = np.column_stack([np.nonzero(is_clear)[0], near[is_clear]])
        pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
        if self.links is not None:
            pairs = np.vstack([self.links, pairs[~np.isin(pairs, self.links).all(axis=1)]])
        return replace(self, links=pairs)

    def paths(self, shape: FloatArray) -> list[FloatArray]:
        if self.kind == "landmarks":
            if self.links is None or not len(self.links):
                return []
            pairs = shape[self.links[self.links.max(axis=1) < len(shape)]]
            return list(pairs[np.isfinite(pairs).all(axis=(1, 2))])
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
            links = paths if ax.name == "3d" or not paths else [_join_segments(np.array(paths))]
            lines(ax, links, colors=colour, linewidths=0.7 * weight, alpha=0.8, zorder=zorder)
            points = shape[np.isfinite(shape[:, 0])]
            size = weight**2 * np.interp(len(points), [12, 30, 300, 3000], [6, 3, 2, 0.3])
            if projected and len(points):
                points = points[np.argsort(points[:, 2])]
                dots(ax, points, s=size, c=_fade(colour, _nearness(points)), zorder=zorder)
            else:
                dots(ax, points, s=size, color=colour, zorder=zorder)
        elif projected and paths:
            segments = np.concatenate([np.stack([p[:-1], p[1:]], axis=1) for p in paths])
            # One path for each of a few shades keeps vector files small.
            steps = np.round(10 * _nearness(segments[:, 0])) / 10
            shades = np.unique(steps)
            layers = [_join_segments(segments[steps == shade]) for shade in shades]
            lines(ax, layers, colors=_fade(colour, shades), linewidths=width, zorder=zorder)
        else:
            if fill and self.kind == "outlines" and paths and shape.shape[1] == 2:
                # One path leaves the holes empty, since they wind against the outline.
                whole = Path.make_compound_path(*(Path(path, closed=True) for path in paths))
                inside: Any = PolyCollection([], color=colour, alpha=fill, lw=0, zorder=zorder)
                inside.set_verts_and_codes([whole.vertices], [whole.codes])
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

    def number(
        self,
        ax: Axes,
        points: FloatArray,
        numbers: Numbers,
        which: Iterable[int] | None = None,
        gap: float = 2,
    ) -> None:
        """Writes each landmark's number or name ``gap`` typographic points clear of it."""
        if numbers not in (True, False, "names"):
            raise ValueError(f"numbers must be True, False or 'names', not {numbers!r}")
        if not numbers:
            return
        if self.kind != "landmarks":
            raise ValueError("only landmarks can be numbered: the points of curves mean nothing")
        if numbers == "names" and self.point_names is None:
            raise ValueError("these landmarks have no names: pass numbers=True")
        names = self.point_names if numbers == "names" else None
        size = 9 if len(points) <= MOST_NUMBERED or which is not None else 6.5
        rows = np.flatnonzero(np.isfinite(points[:, 0])).tolist() if which is None else which
        annotate(ax, points, {i: names[i] if names else str(i + 1) for i in rows}, size, gap)
