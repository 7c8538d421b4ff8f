"""Labelled shapes that need no download."""

from shapemetric.datasets.letters import make_letters

__all__ = ["make_letters"]
