"""Reading and writing shapes: one module a format."""

from shapemetric.io.reading import read

__all__ = ["read"]
