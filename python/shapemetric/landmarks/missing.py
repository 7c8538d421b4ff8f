"""Estimating missing landmarks."""

import numpy as np
from numpy.typing import NDArray

from shapemetric import _core
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes
from shapemetric.shapes.gaps import is_missing
from shapemetric.shapes.labels import find_levels
from shapemetric.support.arrays import Collection, IntArray, describe
from shapemetric.support.execution import execution
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

__all__ = ["estimate_missing"]

# The column that is 1 for a shape whose estimates were taken from its class.
_BY_LABEL = "estimated_by_label"


def estimate_missing(
    shapes: Collection,
    *,
    reflection: bool = False,
    drop_incomplete: bool = False,
    by_label: bool = True,
) -> Shapes:
    """Fill in missing landmarks, from what the complete specimens show.

    A regression on those predicts each other specimen's shape from the landmarks that it has, and
    a thin-plate spline bends that shape onto them. Present landmarks stay as they are. The metadata
    column "estimated" counts each specimen's estimates.

    Where the complete members of a specimen's class clearly differ at the gap, so does its
    estimate. The column "estimated_by_label" then marks it, and no classifier is scored on it.

    Parameters
    ----------
    shapes : Shapes or array (n, points, dim)
        A landmark with a NaN in it is missing.
    reflection : bool
        The sample mixes mirror images, such as left and right wings.
    drop_incomplete : bool
        List and leave out the specimens that cannot be completed, which are otherwise an error:
        those with another landmark count, or too few landmarks to span the plane or the space.
    by_label : bool
        Whether to use the labels. Shapes that are to be classified need False.

    Examples
    --------
    >>> square = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
    >>> broken = 2 * square + 5
    >>> broken[2] = np.nan
    >>> estimate_missing([square, broken])[1][2].round(6).tolist()
    [7.0, 7.0]
    """
    shapes = Shapes(shapes)
    if shapes.kind not in (None, "landmarks") or any(member.ndim != 2 for member in shapes):
        raise ValueError(f"only landmarks can be estimated, not {shapes.kind or 'curve sets'}")
    counts = [int(np.isnan(member).any(axis=1).sum()) for member in shapes]
    usual = shapes.usual_size() if len(shapes) else ()
    complete = [i for i, member in enumerate(shapes) if member.shape == usual and not counts[i]]
    if not complete:
        raise ValueError("estimating missing landmarks needs at least one complete specimen")
    metric = ProcrustesMetric(reflection=reflection)
    mean = metric.mean(shapes[complete]).points

    fitting = [i for i, member in enumerate(shapes) if member.shape == usual]
    packed = _core.Shapes()
    for i in fitting:
        if np.isinf(shapes[i]).any():
            raise ValueError(f"{describe(i, shapes.names[i])} has an infinite coordinate")
        packed.append(_core.Shape(shapes[i], shapes.names[i]))
    classes = _class_numbers(shapes)[fitting].tolist() if by_label else [-1] * len(fitting)
    with execution() as run:
        found = _core.statistics.complete_shapes(packed, mean, classes, metric.reflection, run)
    members = list(shapes)
    for i, member in zip(fitting, found.shapes.block(), strict=True):
        members[i] = member
    hopeless = [
        name
        for name, member in zip(shapes.names, members, strict=True)
        if member.shape != usual or np.isnan(member).any()
    ]
    if hopeless and not drop_incomplete:
        raise ValueError(
            f"{len(hopeless)} shapes have too few landmarks to estimate from, "
            f"or not {len(mean)} in all: {listing(hopeless)}; "
            "drop_incomplete=True (--drop-incomplete) leaves them out"
        )
    metadata = {**shapes.metadata, "estimated": counts}
    if told := [fitting[k] for k in found.by_class]:
        metadata[_BY_LABEL] = np.isin(np.arange(len(shapes)), told).astype(np.int64)
    filled = shapes.with_points(members, metadata=metadata, kind="landmarks")
    return filled.drop_incomplete() if hopeless else filled


def note_told_by_label(shapes: Shapes) -> NDArray[np.bool_]:
    """Marks the shapes whose estimates give their label away, with a notice that they go unused."""
    told = np.asarray(shapes.metadata.get(_BY_LABEL, np.zeros(len(shapes))) == 1)
    if told.any():
        names = listing(shapes[told].names)
        notify(f"left out the shapes whose landmarks were estimated from their label: {names}")
    return told


def _class_numbers(shapes: Shapes) -> IntArray:
    """-1 for a shape without a label."""
    numbers = np.full(len(shapes), -1)
    if shapes.labels is not None and (labelled := ~is_missing(shapes.labels)).any():
        numbers[labelled] = find_levels(shapes.labels[labelled])[1]
    return numbers
