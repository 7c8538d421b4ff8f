"""From a face scan to a family of curves."""

from shapemetric.faces.curves import facial_curves

__all__ = ["facial_curves"]
