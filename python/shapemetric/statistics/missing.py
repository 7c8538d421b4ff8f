"""Estimating missing landmarks."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator

from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.shapes import Shapes
from shapemetric.support.arrays import Collection, FloatArray
from shapemetric.support.wording import listing

__all__ = ["estimate_missing"]


def estimate_missing(
    shapes: Collection, *, reflection: bool = False, drop_incomplete: bool = False
) -> Shapes:
    """Fill in missing landmarks by thin-plate spline from the mean shape.

    The mean is that of the complete specimens. For each other specimen, the spline that takes the
    mean's landmarks to those that are present carries the rest along. Present landmarks stay as
    they are. The metadata column "estimated" counts each specimen's estimates.

    Parameters
    ----------
    shapes : Shapes or array (n, points, dim)
        A landmark with a NaN in it is missing.
    reflection : bool
        The sample mixes mirror images, such as left and right wings.
    drop_incomplete : bool
        List and leave out the specimens that cannot be completed, which are otherwise an error:
        those with another landmark count, or too few landmarks to span the plane or the space.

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
    with warnings.catch_warnings(action="ignore"):
        complete = Shapes(shapes, kind="landmarks").drop_incomplete()
    if not len(complete):
        raise ValueError("estimating missing landmarks needs at least one complete specimen")
    mean = ProcrustesMetric(reflection=reflection).mean(complete).points

    members = [member.copy() for member in shapes]
    counts = [int(np.isnan(member).any(axis=1).sum()) for member in members]
    weights: dict[bytes, FloatArray | None] = {}
    hopeless = []
    for i, member in enumerate(members):
        absent = np.asarray(np.isnan(member).any(axis=1))
        if member.shape != mean.shape:
            hopeless.append(shapes.names[i])
        elif absent.any():
            if absent.tobytes() not in weights:
                weights[absent.tobytes()] = _spline_weights(mean, absent)
            if (matrix := weights[absent.tobytes()]) is None:
                hopeless.append(shapes.names[i])
            else:
                centre = member[~absent].mean(axis=0)
                member[absent] = matrix @ (member[~absent] - centre) + centre
    if hopeless and not drop_incomplete:
        raise ValueError(
            f"{len(hopeless)} shapes have too few landmarks to estimate from, "
            f"or not {len(mean)} in all: {listing(hopeless)}; "
            "drop_incomplete=True (--drop-incomplete) leaves them out"
        )
    metadata = {**shapes.metadata, "estimated": counts}
    filled = shapes.with_points(members, metadata=metadata, kind="landmarks")
    return filled.drop_incomplete() if hopeless else filled


def _spline_weights(mean: FloatArray, absent: NDArray[np.bool_]) -> FloatArray | None:
    """The matrix W of the spline, absent = W @ present. None if the points do not span."""
    present, dim = mean[~absent], mean.shape[1]
    if len(present) <= dim or np.linalg.matrix_rank(present - present[0], tol=1e-9) < dim:
        return None
    spline = RBFInterpolator(
        present,
        np.eye(len(present)),
        kernel="thin_plate_spline" if dim == 2 else "linear",  # r^2 log r in 2D, r in 3D
        degree=1,
        smoothing=1e-12,  # keeps the system regular where landmarks coincide
    )
    return np.asarray(spline(mean[absent]))
