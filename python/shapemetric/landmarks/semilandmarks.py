"""Evenly spaced semilandmarks from the curves that a file holds beside its landmarks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.io.digitised_curves import POINT_COUNTS, curve_rows
from shapemetric.landmarks.reference import SlidingReference
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import FloatArray, IntArray, as_integer, describe
from shapemetric.support.execution import execution
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

# A curve's end is the same point as a landmark if it usually lies within this share of the
# spacing of the curve's semilandmarks.
_SAME_POINT = 0.25
_MOST_POINTS = 10_000

#: For each curve of a shape, its rows and whether it is closed.
_Layout: TypeAlias = list[tuple[range, bool]]


def has_curves(shapes: Shapes) -> bool:
    """Whether the shapes came from a file with curves, read with ``curves="appended"``."""
    each = (curve_rows(shapes[i : i + 1]) for i in range(len(shapes)))
    return POINT_COUNTS in shapes.metadata and any(each)


def semilandmarks_of_curves(
    shapes: Shapes,
    n_points: int | ArrayLike | None,
    earlier: SlidingReference | None,
    reflection: bool,
    n_jobs: int | None,
) -> tuple[Shapes, IntArray, list[int]] | None:
    """The landmarks followed by each curve's new points, the sliders, and the curves' counts.

    Point k of curve c is named "curve c.k". An end that lies on a landmark or on another curve's
    end is not repeated. An ``earlier`` sample decides which those are, and which way each curve
    runs. None without curves.
    """
    if not has_curves(shapes):
        return None
    layouts = [curve_rows(shapes[i : i + 1]) for i in range(len(shapes))]
    _check_alike(shapes, layouts)
    fixed = layouts[0][0][0].start
    points = np.array([shape[:fixed] for shape in shapes])
    names = (shapes.point_names or [str(k + 1) for k in range(fixed)])[:fixed]
    anchors, sliders = list(range(fixed)), []
    counts = _counts(layouts, n_points)
    rings = [closed for _, closed in layouts[0]]
    curves = [_resample(shapes, layouts, c, count) for c, count in enumerate(counts)]
    known, mean = None, np.empty((0, 0))
    if earlier is not None:
        known, mean = _places_in(earlier, names, counts)
    _turn_round(shapes.names, points, curves, rings, mean, reflection, n_jobs)
    for c, (even, count, closed) in enumerate(zip(curves, counts, rings, strict=True)):
        chain: list[int] = []
        added: list[int] = []
        for k in range(count):
            name, is_end = _point_name(c, k), k == 0 or (k == count - 1 and not closed)
            shared = None
            if known is not None:
                shared = None if known[name] == name else names.index(known[name])
            elif is_end and anchors:
                shared = _anchor(even, k, points, anchors)
            chain.append(len(names) if shared is None else shared)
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


def _check_alike(shapes: Shapes, layouts: list[_Layout]) -> None:
    def counted(layout: _Layout) -> str:
        return f"{layout[0][0].start} landmarks and {len(layout)} curves" if layout else "no curves"

    for i, (shape, layout) in enumerate(zip(shapes, layouts, strict=True)):
        who = describe(i, shapes.names[i])
        if counted(layout) != counted(layouts[0]):
            raise ValueError(
                f"{who} has {counted(layout)}, but the first has {counted(layouts[0])}"
            )
        for c, (rows, _) in enumerate(layout):
            if len(rows) < 2 or not 0 < np.ptp(shape[rows], axis=0).max() < np.inf:
                raise ValueError(f"curve {c + 1} of {who} has a missing point, or no length")


def _counts(layouts: list[_Layout], wanted: int | ArrayLike | None) -> list[int]:
    curves = len(layouts[0])
    if wanted is None:
        lengths = [[len(rows) for rows, _ in layout] for layout in layouts]
        wanted = np.maximum(np.median(lengths, axis=0).astype(int), 3)
    counts = np.ravel(np.array(wanted, dtype=object)).tolist()
    if len(counts) not in (1, curves):
        raise ValueError(f"n_points has {len(counts)} numbers, but there are {curves} curves")
    return [as_integer(n, "n_points", 3, _MOST_POINTS) for n in counts] * (curves // len(counts))


def _resample(shapes: Shapes, layouts: list[_Layout], curve: int, count: int) -> FloatArray:
    """(shapes, count, dim): even points on this curve of each shape."""
    closed = layouts[0][curve][1]
    traced = (shape[layout[curve][0]] for shape, layout in zip(shapes, layouts, strict=True))
    return np.array([_core.curves.resample(points, count, closed) for points in traced])


def _point_name(curve: int, point: int) -> str:
    return f"curve {curve + 1}.{point + 1}"


def _anchor(curves: FloatArray, end: int, points: FloatArray, anchors: list[int]) -> int | None:
    """Which of the ``anchors`` among ``points`` is the same point as the curves' end, if any."""
    spacing = np.linalg.norm(np.diff(curves, axis=1), axis=2).mean(axis=1, keepdims=True)
    distances = np.linalg.norm(points[:, anchors] - curves[:, end, None], axis=2)
    gaps = np.median(distances / spacing, axis=0)
    return anchors[gaps.argmin()] if gaps.min() <= _SAME_POINT else None


def _places_in(
    earlier: SlidingReference, landmarks: list[str], counts: list[int]
) -> tuple[dict[str, str], FloatArray]:
    """What each landmark and each point of a curve is called in ``earlier``, and its mean there."""
    theirs = earlier.point_names or []
    known = {name: name for name in landmarks}
    neighbours = {theirs[slider]: (before, after) for before, slider, after in earlier.curves}
    for c, count in enumerate(counts):
        names = [_point_name(c, k) for k in range(count)]
        known |= {name: name for name in names}
        for end, inner, side in (names[0], names[1], 0), (names[-1], names[-2], 1):
            if end not in theirs and inner in neighbours:
                known[end] = theirs[neighbours[inner][side]]
    if counts != earlier.n_points or set(known.values()) != set(theirs):
        raise ValueError(
            f"the landmarks {listing(landmarks)} and curves of {counts} points are not those of "
            f"the reference, which has {len(theirs)} points in all and curves of {earlier.n_points}"
        )
    return known, np.array([earlier.mean[theirs.index(name)] for name in known.values()])


def _turn_round(
    names: list[str],
    landmarks: FloatArray,
    curves: list[FloatArray],
    rings: list[bool],
    mean: FloatArray,
    reflection: bool,
    n_jobs: int | None,
) -> None:
    """Reverse, in place, the curves that run against ``mean`` or, if it is empty, the others."""
    starts = np.cumsum([landmarks.shape[1], *(curve.shape[1] for curve in curves)])
    # A ring keeps its first point.
    runs = [list(range(starts[c] + ring, starts[c + 1])) for c, ring in enumerate(rings)]
    packed = _core.Shapes(np.concatenate([landmarks, *curves], axis=1), names)
    with execution(n_jobs) as run:
        found = _core.landmarks.find_reversed_runs(packed, runs, mean, reflection, run)
    for shape, c in found:
        curve = curves[c][shape, int(rings[c]) :]
        curve[:] = curve[::-1]
    note_reversed([(f"curve {c + 1}", names[shape]) for shape, c in found])


def links_along(shapes: Shapes, curves: IntArray | None) -> IntArray | None:
    """The shapes' own links or, if they have none, those from each slider to its neighbours."""
    if shapes.links is not None or curves is None or not len(curves):
        return shapes.links
    return np.unique(np.sort(np.concatenate([curves[:, :2], curves[:, 1:]])), axis=0)


def note_reversed(found: list[tuple[str, str]]) -> None:
    """Give one notice for pairs of a curve and the name of a shape."""
    by_curve: dict[str, list[str]] = {}
    for curve, name in found:
        by_curve.setdefault(curve, []).append(name)
    if by_curve:
        places = "; ".join(f"{curve} of {listing(names)}" for curve, names in by_curve.items())
        notify(f"turned round what was traced backwards: {places}")
