"""From a face scan to a family of curves."""

from shapemetric.faces.curves import FaceLocation, facial_curves, find_face

__all__ = ["FaceLocation", "facial_curves", "find_face"]
