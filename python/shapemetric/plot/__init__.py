"""Pictures of shapes, drawn with matplotlib.

Every function draws in one set of axes with equal aspect, takes it as ``ax`` (or makes a figure
of a fitting size) and returns it. Save with ``ax.figure.savefig(path)``. The colours are safe for
colour-blind readers, and names and labels are shown as they are written.

3D shapes are projected, seen from their broad side with the far parts paler. ``alignment``,
``mean``, ``deformation``, ``landmarks`` and ``importance`` also take 3D axes, which can be turned.

Landmarks are joined by ``links``, pairs of row indices. By default faint lines join neighbours,
to guide the eye; ``links=[]`` draws none.
"""

from shapemetric.plot._deformation import deformation
from shapemetric.plot._face import face
from shapemetric.plot._landmarks import importance, landmarks, transformed_landmark
from shapemetric.plot._morphospace import morphospace
from shapemetric.plot._pairs import alignment, geodesic
from shapemetric.plot._sheets import hits, sheet
from shapemetric.plot._variation import mean, modes

__all__ = [
    "alignment",
    "deformation",
    "face",
    "geodesic",
    "hits",
    "importance",
    "landmarks",
    "mean",
    "modes",
    "morphospace",
    "sheet",
    "transformed_landmark",
]
