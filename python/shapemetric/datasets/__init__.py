"""Labelled shapes that need no download."""

from shapemetric.datasets.letters import make_letters
from shapemetric.datasets.phantom import make_phantom

__all__ = ["make_letters", "make_phantom"]
