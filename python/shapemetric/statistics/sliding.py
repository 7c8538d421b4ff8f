"""Sliding semilandmarks."""

import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.metrics.base import warn_not_converged
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes, identity_of
from shapemetric.shapes.point_names import match_names
from shapemetric.statistics.landmark_tables import landmark_indices
from shapemetric.statistics.semilandmarks import semilandmarks_of_curves
from shapemetric.statistics.spaces import as_block
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_integer, as_numbers
from shapemetric.support.execution import execution
from shapemetric.support.wording import listing

# A specimen that sliding shrinks below this share of its size has collapsed.
_COLLAPSED = 0.75


class SlidShapes(Shapes):
    """The ``Shapes`` that ``slide_landmarks`` returns. A selection of them is plain ``Shapes``.

    Attributes
    ----------
    reference
        The mean shape that they slid against.
    curves, surfaces
        The sliders, as indices.
    n_points
        If they came from a file's curves, the number of points that each was resampled to.
    iterations, converged
        How the iteration ended.
    """

    reference: FloatArray
    curves: IntArray
    surfaces: IntArray
    n_points: list[int] | None
    iterations: int
    converged: bool


def slide_landmarks(
    X: Collection,
    curves: ArrayLike | None = None,
    surfaces: ArrayLike | None = None,
    *,
    criterion: Literal["bending", "procrustes"] = "bending",
    max_iter: int = 200,
    reference: Any = None,
    n_points: int | ArrayLike | None = None,
    reflection: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
) -> SlidShapes:
    """Move semilandmarks along their curves and surfaces, to where they best match the mean.

    That removes the variation that only says where the points happened to be placed. Each specimen
    keeps its position, size and pose, and its fixed landmarks do not move.

    Parameters
    ----------
    X
        Landmarks in 2D or 3D.
    curves
        Rows of (before, slider, after), as indices from 0 or as names. By default, the curves of a
        TPS or StereoMorph file that was read with ``curves="appended"``: each is resampled evenly,
        and all its points but the ends slide.
    surfaces
        The landmarks that slide on a surface.
    criterion
        What to minimise: the "bending" energy of the spline from the mean, or the "procrustes"
        distance to it.
    max_iter
        The most passes over the sample. A warning says if they were too few.
    reference
        For new specimens: an earlier result of this function, or a mean shape, to slide against.
        An earlier result also supplies the sliders.
    n_points
        For a file's curves: the number of points on each, ends included, or one number per curve.
        By default, as many as the file has.
    reflection
        The sample mixes mirror images, such as left and right wings.
    n_jobs, progress
        The threads to use, and whether to draw a progress bar.

    Examples
    --------
    >>> roofs = [[[0, 0], [4, 0], [2, 3], [x, 0]] for x in (1, 2, 3)]
    >>> slid = slide_landmarks(roofs, curves=[[0, 3, 1]])
    >>> slid.to_array()[:, 3, 0].round(1).tolist(), slid.converged
    ([2.0, 2.0, 2.0], True)
    """
    if criterion not in ("bending", "procrustes"):
        raise ValueError(f"criterion must be 'bending' or 'procrustes', not {criterion!r}")
    max_iter = as_integer(max_iter, "max_iter", 1)
    metric, shapes = (
        ProcrustesMetric(reflection=reflection),
        X if isinstance(X, Shapes) else Shapes(X),
    )
    if not len(shapes):
        raise ValueError("there are no shapes to slide")
    earlier = reference if isinstance(reference, SlidShapes) else None
    counts, wanted = None, earlier.n_points if earlier and n_points is None else n_points
    if curves is None and (made := semilandmarks_of_curves(shapes, wanted, earlier)):
        shapes, curves, counts = made
    elif n_points is not None:
        raise ValueError("n_points is for the curves of a file that is read with curves='appended'")
    if curves is None and surfaces is None and earlier is None:
        raise ValueError(
            "nothing says which landmarks slide: pass curves or surfaces, or read a TPS or "
            "StereoMorph file with curves='appended'"
        )
    given = surfaces is not None or (curves is not None and counts is None)
    rows = landmark_indices([] if curves is None else curves, shapes, "curves", 3)
    points = landmark_indices([] if surfaces is None else surfaces, shapes, "surfaces")[:, 0]
    if (named := identity_of(reference)) is not None and named.point_names and shapes.point_names:
        before, shapes = (
            shapes.point_names,
            shapes.matched_to(named.point_names, those="the reference"),
        )
        places = np.argsort(match_names(before, named.point_names, "the shapes", "the reference"))
        rows, points = places[rows], places[points]
    if earlier is not None and not given:
        rows, points = earlier.curves, earlier.surfaces

    mean, packed = _mean_of(reference, metric), metric.pack(as_block(shapes))
    sliders = _core.statistics.Sliders(rows.tolist(), points.tolist())
    with execution(n_jobs, progress, "sliding") as run:
        found = _core.statistics.slide_landmarks(
            packed, sliders, criterion == "bending", mean, metric.reflection, max_iter, run
        )
    metric.check_sample(packed, n_jobs, mean if mean.size else None)
    if not found.converged:
        hint = (
            "raise max_iter"
            + (criterion == "bending") * ", fix more landmarks, or use 'procrustes'"
        )
        warn_not_converged("sliding", found.iterations, hint)
    block = found.shapes.block()
    _warn_if_collapsed(shapes, block)
    slid = SlidShapes(shapes.with_points(block, kind="landmarks"))
    slid.reference, slid.curves, slid.surfaces = found.reference.copy(), rows, points
    slid.n_points, slid.iterations, slid.converged = counts, found.iterations, found.converged
    return slid


def _mean_of(reference: Any, metric: ProcrustesMetric) -> FloatArray:
    if reference is None:
        return np.empty((0, 0))
    if isinstance(reference, SlidShapes):
        return reference.reference
    points = as_numbers(reference, "reference")
    if points.ndim not in (2, 3) or not points.size:
        raise ValueError(f"reference must be a shape or a collection, not {points.shape}")
    return points if points.ndim == 2 else metric.mean(points).points


def _warn_if_collapsed(shapes: Shapes, slid: FloatArray) -> None:
    before, after = (block.var(axis=1).sum(axis=1) for block in (shapes.to_array(), slid))
    if shrunk := [shapes.names[i] for i in np.flatnonzero(after < _COLLAPSED**2 * before)]:
        warnings.warn(
            f"the sliders of {listing(shrunk)} ran together, since too few fixed landmarks hold "
            "them. Fix more, or use criterion='procrustes'",
            stacklevel=3,
        )
