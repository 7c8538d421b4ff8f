"""Collections of shapes that keep their identity. Imports nothing but ``support``."""

from shapemetric.shapes.collection import KINDS, ShapeArray, Shapes, identity_of

__all__ = ["KINDS", "ShapeArray", "Shapes", "identity_of"]
