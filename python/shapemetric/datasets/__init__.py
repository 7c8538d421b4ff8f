"""Labelled shapes that need no download."""

from shapemetric.datasets.faces import make_face
from shapemetric.datasets.letters import make_letters
from shapemetric.datasets.phantom import make_phantom
from shapemetric.datasets.plate import make_plate

__all__ = ["make_face", "make_letters", "make_phantom", "make_plate"]
