"""Reading and writing shapes: one module a format."""

from shapemetric.io.reading import from_masks, read
from shapemetric.io.writing import write

__all__ = ["from_masks", "read", "write"]
