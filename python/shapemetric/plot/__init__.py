"""Pictures of shapes, drawn with matplotlib.

Every function draws in one set of axes with equal aspect, takes it as ``ax`` (or makes a figure
of a fitting size) and returns it. Save with ``ax.figure.savefig(path)``. The colours are safe for
colour-blind readers, and names and labels are shown as they are written.

3D shapes are projected, seen from their broad side with the far parts paler. ``alignment``,
``mean``, ``deformation``, ``landmarks`` and ``importance`` also take 3D axes, which can be turned.

Landmarks are joined by ``links``, pairs of row indices. By default faint lines join neighbours,
to guide the eye; ``links=[]`` draws none.
"""

from shapemetric.plot.configurations import importance, landmarks, transformed_landmark
from shapemetric.plot.grids import deformation
from shapemetric.plot.pairs import alignment, geodesic
from shapemetric.plot.scans import face
from shapemetric.plot.scores import morphospace
from shapemetric.plot.sheets import hits, sheet
from shapemetric.plot.variation import mean, modes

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
