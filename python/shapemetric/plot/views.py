"""The direction from which a shape is seen."""

from typing import Literal, get_args

import numpy as np
from scipy.spatial.transform import Rotation

from shapemetric.metrics.base import Metric
from shapemetric.plot.geometry import principal_axes
from shapemetric.support.arrays import FloatArray

View = Literal["level", "original", "top", "side", "end"]

#: The principal axes that point right and up, in each view along a third one.
SQUARE_VIEWS: dict[View, tuple[int, int]] = {"top": (0, 1), "side": (0, 2), "end": (1, 2)}
# In these orders, a level axis stays level and an upright one upright.
_TILTS = {
    "level": Rotation.from_euler("xy", [20, -25], degrees=True).as_matrix(),
    "original": Rotation.from_euler("yx", [-25, 20], degrees=True).as_matrix(),
}


def usual_view(metric: Metric, view: View | None = None) -> View:
    """``view``, or else "level" where the pose of a computed shape means nothing."""
    posed = metric.kind == "curve_sets" or not metric.get_params().get("rotation", True)
    return view or ("original" if posed else "level")


def view_of(points: FloatArray, view: View = "original") -> FloatArray:
    """A rotation with rows right, up and, in 3D, towards the viewer.

    "level" and "original" face a 3D shape's broad side a little obliquely, so that depth shows.
    """
    if view not in get_args(View):
        raise ValueError(f"view must be one of {', '.join(get_args(View))}, not {view!r}")
    axes = principal_axes(points)[1]
    if points.shape[1] == 2:
        if view in SQUARE_VIEWS:
            raise ValueError(f"the view {view!r} is for 3D shapes, but these are 2D")
        # Of the two turns that level the long axis, the smaller keeps the shape's heading.
        x, y = (1.0, 0.0) if view == "original" else axes[0] * np.copysign(1, axes[0, 0])
        return np.array([[x, y], [-y, x]])

    nearest = np.abs(axes).argmax(axis=1)
    long, _, towards = axes * np.sign(axes[range(3), nearest])[:, None]
    if view == "original":  # y stays up, or else z
        long = np.cross(np.eye(3)[2 if nearest[2] == 1 else 1], towards)
        long /= np.linalg.norm(long)
    axes = np.array([long, np.cross(towards, long), towards])
    if view not in SQUARE_VIEWS:
        return np.asarray(_TILTS[view] @ axes)
    right, up = axes[list(SQUARE_VIEWS[view])]
    return np.array([right, up, np.cross(right, up)])
