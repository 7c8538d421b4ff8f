"""Sliding semilandmarks."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from shapemetric import _core
from shapemetric.landmarks.reference import SlidingReference
from shapemetric.landmarks.semilandmarks import links_along, note_reversed, semilandmarks_of_curves
from shapemetric.metrics.base import warn_not_converged
from shapemetric.metrics.packing import as_shapes
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes, as_block, identity_of
from shapemetric.shapes.point_names import landmark_indices, match_names
from shapemetric.support.arrays import Collection, FloatArray, IntArray, as_integer, as_numbers
from shapemetric.support.execution import execution
from shapemetric.support.files import FilePath
from shapemetric.support.notices import notify
from shapemetric.support.wording import listing

# A specimen that sliding shrinks below this share of its size has collapsed. The second is for a
# surface that under three other landmarks hold, and that can therefore shear at no cost in bending.
_COLLAPSED, _COLLAPSED_IF_LOOSE = 0.75, 0.95


class SlidShapes(Shapes):
    """The ``Shapes`` that ``slide_landmarks`` returns. A selection of them keeps the attributes.

    Attributes
    ----------
    reference
        The mean shape that they slid against.
    curves, surfaces
        The sliders, as indices.
    criterion, reflection
        As they were slid with. ``criterion`` is None where an earlier release did not record it.
    n_points
        If they came from a file's curves, the number of points that each was resampled to.
    iterations, converged
        How the iteration ended.
    """

    reference: FloatArray
    curves: IntArray
    surfaces: IntArray
    criterion: str | None
    reflection: bool
    n_points: list[int] | None
    iterations: int
    converged: bool

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        return self._slid_alike(part) if isinstance(part, Shapes) else part

    def _slid_alike(self, shapes: Shapes) -> "SlidShapes":
        slid = SlidShapes(shapes)
        vars(slid).update(vars(self) | vars(slid))
        return slid

    def save_reference(self, path: FilePath) -> None:
        """Write what new specimens need to ``path``. ``load`` reads it, for ``reference=``."""
        SlidingReference(**self._sliding).save(path)

    @property
    def _sliding(self) -> dict[str, Any]:
        """The fields of a ``SlidingReference``. ``Origin.of`` takes them into a fitted model."""
        return {
            "mean": self.reference.tolist(),
            "curves": self.curves.tolist(),
            "surfaces": self.surfaces.tolist(),
            "criterion": self.criterion,
            "reflection": self.reflection,
            "n_points": self.n_points,
            "point_names": self.point_names,
        }


def slide_landmarks(
    X: Collection,
    curves: ArrayLike | None = None,
    surfaces: ArrayLike | None = None,
    *,
    criterion: Literal["bending", "procrustes"] | None = None,
    max_iter: int = 200,
    reference: Any = None,
    n_points: int | ArrayLike | None = None,
    reflection: bool | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> SlidShapes:
    """Move semilandmarks along their curves and surfaces, to where they best match the mean.

    That removes the variation that only says where the points happened to be placed. Each specimen
    keeps its position, size and pose, and its fixed landmarks do not move. No curve loses a tenth
    of its length or depth, and one that was traced backwards is turned round, with a notice.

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
        distance to it. By default "bending", or that of an earlier result in ``reference``.
    max_iter
        The most steps for one specimen. A warning says if they were too few.
    reference
        For new specimens, what to slide against: an earlier result of this function, its loaded
        ``save_reference`` file, or a model that was fitted on it. Each also supplies the sliders,
        ``criterion`` and ``reflection``. Or a mean shape, which does not.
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
    earlier = _earlier_sliding(reference)
    bending = _choose_criterion(criterion, earlier) == "bending"
    if reflection is None:
        reflection = earlier is not None and earlier.reflection
    max_iter = as_integer(max_iter, "max_iter", 1)
    metric = ProcrustesMetric(reflection=reflection)
    shapes = X if isinstance(X, Shapes) else Shapes(X)
    if not len(shapes):
        raise ValueError("there are no shapes to slide")
    counts, wanted = None, earlier.n_points if earlier and n_points is None else n_points
    resamples = curves is None and (earlier is None or wanted is not None)
    if resamples and (
        made := semilandmarks_of_curves(shapes, wanted, earlier, metric.reflection, n_jobs)
    ):
        shapes, curves, counts = made
    elif n_points is not None:
        raise ValueError("n_points is for the curves of a file that is read with curves='appended'")
    if curves is None and surfaces is None and earlier is None:
        raise ValueError(
            "nothing says which landmarks slide: pass curves or surfaces, or read a TPS or "
            "StereoMorph file with curves='appended'"
        )
    given = surfaces is not None or (curves is not None and counts is None)
    names, count = shapes.point_names, shapes.usual_size()[-2]
    rows = landmark_indices([] if curves is None else curves, names, count, "curves", 3)
    points = landmark_indices([] if surfaces is None else surfaces, names, count, "surfaces")[:, 0]
    if (named := earlier or identity_of(reference)) is not None and named.point_names and names:
        shapes = shapes.matched_to(named.point_names, those="the reference")
        places = np.argsort(match_names(names, named.point_names, "the shapes", "the reference"))
        rows, points = places[rows], places[points]
    if earlier is not None and not given:
        rows = np.array(earlier.curves, np.int64).reshape(-1, 3)
        points, counts = np.array(earlier.surfaces, np.int64), earlier.n_points

    mean, packed = _mean_of(earlier or reference, metric), metric._pack(as_block(shapes))
    sliders = _core.landmarks.Sliders(rows.tolist(), points.tolist())
    with execution(n_jobs, progress, "sliding") as run:
        found = _core.landmarks.slide_landmarks(
            packed, sliders, bending, mean, metric.reflection, max_iter, run
        )
    called = shapes.point_names or [f"{k} (from 0)" for k in range(count)]
    note_reversed([(f"the curve through {called[k]}", shapes.names[i]) for i, k in found.reversed])
    hand = reference.origin_.hand if hasattr(reference, "origin_") else None
    metric._check_sample(found.shapes, n_jobs, hand or ({"form": mean} if mean.size else None))
    if not found.converged:
        hint = "raise max_iter" + (", fix more landmarks, or use 'procrustes'" if bending else "")
        warn_not_converged("sliding", found.iterations, hint)
    block = found.shapes.block()
    is_loose = bending and count - len(points) < 3
    _refuse_collapsed(shapes, block, _COLLAPSED_IF_LOOSE if is_loose else _COLLAPSED)
    slid = SlidShapes(shapes.with_points(block, kind="landmarks", links=links_along(shapes, rows)))
    slid.reference, slid.curves, slid.surfaces = found.reference.copy(), rows, points
    slid.n_points, slid.iterations, slid.converged = counts, found.iterations, found.converged
    slid.criterion, slid.reflection = "bending" if bending else "procrustes", metric.reflection
    return slid


def slide_for(model: Any, X: Collection) -> Collection:
    """``X``, slid as the shapes that ``model`` was fitted on were.

    A second slide would move the points a little further. So shapes stay as they are if they are
    known to have slid against the model's reference: as ``SlidShapes``, or as the model's own.
    """
    earlier, given = SlidingReference(**model.origin_.sliding), identity_of(X)
    if isinstance(given, SlidShapes) and _slid_against(given, earlier):
        return X
    metric, shapes = ProcrustesMetric(), as_shapes(X)
    is_own = np.zeros(len(shapes), bool)
    if earlier.fingerprints is not None:
        prints = metric._fingerprints(shapes, model.n_jobs), np.array(earlier.fingerprints)
        is_own = np.array(_core.landmarks.match_fingerprints(*prints)) >= 0
    if is_own.all():
        return X
    slid = slide_landmarks(shapes, reference=model, n_jobs=model.n_jobs, progress=model.progress)
    if not is_own.any():
        return slid
    points = np.where(is_own[:, None, None], shapes.matched_to(slid.point_names), slid)
    return slid._slid_alike(slid.with_points(points))


def _slid_against(shapes: SlidShapes, earlier: SlidingReference) -> bool:
    return (
        shapes.criterion == earlier.criterion
        and shapes.reference.shape == np.shape(earlier.mean)
        and np.allclose(shapes.reference, earlier.mean, rtol=0, atol=1e-9)
    )


def _earlier_sliding(reference: Any) -> SlidingReference | None:
    """How the sample behind ``reference`` slid. None for a mere shape or collection."""
    if isinstance(reference, SlidingReference):
        return reference
    if isinstance(reference, SlidShapes):
        return SlidingReference(**reference._sliding)
    if (origin := getattr(reference, "origin_", None)) is None:
        return None
    if origin.sliding is None:
        raise ValueError(
            "the model holds no reference to slide against: it was not fitted on a result of "
            "slide_landmarks"
        )
    return SlidingReference(**origin.sliding)


def _choose_criterion(asked: str | None, earlier: SlidingReference | None) -> str:
    if asked not in (None, "bending", "procrustes"):
        raise ValueError(f"criterion must be 'bending' or 'procrustes', not {asked!r}")
    used = None if earlier is None else earlier.criterion
    if asked and used and asked != used:
        raise ValueError(
            f"the reference was slid with criterion={used!r}, so shapes slid with {asked!r} "
            "could not be compared with it; leave criterion out"
        )
    if earlier is not None and not (asked or used):
        notify(
            "the reference does not record its criterion, so 'bending' is assumed; "
            "pass the criterion that it was slid with"
        )
    return asked or used or "bending"


def _mean_of(reference: Any, metric: ProcrustesMetric) -> FloatArray:
    if reference is None:
        return np.empty((0, 0))
    if isinstance(reference, SlidingReference):
        return as_numbers(reference.mean, "reference")
    points = as_numbers(reference, "reference")
    if points.ndim not in (2, 3) or not points.size:
        raise ValueError(f"reference must be a shape or a collection, not {points.shape}")
    return points if points.ndim == 2 else metric.mean(points).points


def _refuse_collapsed(shapes: Shapes, slid: FloatArray, least: float) -> None:
    before, after = (ProcrustesMetric()._sizes(block) for block in (shapes.to_array(), slid))
    if shrunk := [shapes.names[i] for i in np.flatnonzero(after < least * before)]:
        raise ValueError(
            f"the sliders of {listing(shrunk)} ran together, since too few fixed landmarks hold "
            "them. Fix more, or use criterion='procrustes' (--slide procrustes)"
        )
