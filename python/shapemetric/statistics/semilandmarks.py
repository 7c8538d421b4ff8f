"""Evenly spaced semilandmarks from the curves that a file holds beside its landmarks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapemetric.io.curves import POINT_COUNTS, curve_rows
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray, IntArray, as_integer, describe

# A curve's end is the same point as a landmark if it usually lies within this share of the
# spacing of the curve's semilandmarks.
_SAME_POINT = 0.25
_MOST_POINTS = 10_000


def semilandmarks_of_curves(
    shapes: Shapes, n_points: int | ArrayLike | None, earlier: Shapes | None
) -> tuple[Shapes, IntArray, list[int]] | None:
    """The landmarks followed by each curve's new points, the sliders, and the curves' counts.

    Point k of curve c is named "curve c.k". An end that lies on a landmark or on another curve's
    end is not repeated. An ``earlier`` result decides which those are. None without curves.
    """
    if POINT_COUNTS not in shapes.metadata:
        return None
    layouts = [curve_rows(shapes[i : i + 1]) for i in range(len(shapes))]
    if not any(layouts):
        return None
    _check_alike(shapes, layouts)
    fixed = layouts[0][0][0].start
    points = np.array([shape[:fixed] for shape in shapes])
    names = (shapes.point_names or [str(k + 1) for k in range(fixed)])[:fixed]
    anchors, sliders = list(range(fixed)), []
    counts = _counts(layouts, n_points)
    for c, count in enumerate(counts):
        closed = layouts[0][c][1]
        traced = [shape[layout[c][0]] for shape, layout in zip(shapes, layouts, strict=True)]
        even = np.array([_resampled(curve, count, closed) for curve in traced])
        chain: list[int] = []
        added: list[int] = []
        for k in range(count):
            name, is_end = f"curve {c + 1}.{k + 1}", k == 0 or (k == count - 1 and not closed)
            shared = None
            if is_end and anchors:
                shared = _anchor(even, k, points[:, anchors], name, earlier)
            chain.append(len(names) if shared is None else anchors[shared])
            if shared is None:
                added.append(k)
                names.append(name)
        points = np.concatenate([points, even[:, added]], axis=1)
        if closed:
            chain = [chain[-1], *chain, chain[0]]
        else:
            anchors += [end for end in (chain[0], chain[-1]) if end not in anchors]
        rows = zip(chain, chain[1:], chain[2:], strict=False)
        sliders += [row for row in rows if row[1] not in anchors]
    metadata = {key: column for key, column in shapes.metadata.items() if key != POINT_COUNTS}
    links = shapes.links if shapes.links is not None and (shapes.links < fixed).all() else None
    changes: dict[str, Any] = {"point_names": names, "links": links, "metadata": metadata}
    return (
        shapes.with_points(points, kind="landmarks", **changes),
        np.array(sliders, np.int64),
        counts,
    )


def _check_alike(shapes: Shapes, layouts: list[list[tuple[range, bool]]]) -> None:
    def counted(layout: list[tuple[range, bool]]) -> str:
        return f"{layout[0][0].start} landmarks and {len(layout)} curves" if layout else "no curves"

    for i, (shape, layout) in enumerate(zip(shapes, layouts, strict=True)):
        who = describe(i, shapes.names[i])
        if counted(layout) != counted(layouts[0]):
            raise ValueError(
                f"{who} has {counted(layout)}, but the first has {counted(layouts[0])}"
            )
        for c, (rows, _) in enumerate(layout):
            if len(rows) < 2 or not np.ptp(shape[rows], axis=0).max() > 0:
                raise ValueError(f"curve {c + 1} of {who} has a missing point, or no length")


def _counts(layouts: list[list[tuple[range, bool]]], wanted: int | ArrayLike | None) -> list[int]:
    curves = len(layouts[0])
    if wanted is None:
        lengths = [[len(rows) for rows, _ in layout] for layout in layouts]
        wanted = np.maximum(np.median(lengths, axis=0).astype(int), 3)
    counts = np.ravel(np.array(wanted, dtype=object)).tolist()
    if len(counts) not in (1, curves):
        raise ValueError(f"n_points has {len(counts)} numbers, but there are {curves} curves")
    return [as_integer(n, "n_points", 3, _MOST_POINTS) for n in counts] * (curves // len(counts))


def _resampled(curve: FloatArray, count: int, closed: bool) -> FloatArray:
    path = np.vstack([curve, curve[0]]) if closed else curve
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))]
    places = np.linspace(0, along[-1], count, endpoint=not closed)
    return np.column_stack([np.interp(places, along, axis) for axis in path.T])


def _anchor(
    curves: FloatArray, end: int, anchors: FloatArray, name: str, earlier: Shapes | None
) -> int | None:
    """Which of the ``anchors`` is the same point as the curves' end, if any."""
    spacing = np.linalg.norm(np.diff(curves, axis=1), axis=2).mean(axis=1, keepdims=True)
    gaps = np.median(np.linalg.norm(anchors - curves[:, end, None], axis=2) / spacing, axis=0)
    if earlier is not None and earlier.point_names:
        return None if name in earlier.point_names else int(gaps.argmin())
    return int(gaps.argmin()) if gaps.min() <= _SAME_POINT else None
