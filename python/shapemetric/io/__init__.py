"""Reading and writing shapes: one module a format."""

from shapemetric.io.reading import read
from shapemetric.io.writing import write

__all__ = ["read", "write"]
