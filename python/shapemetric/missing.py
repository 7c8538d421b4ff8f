"""Where pickles of version 0.1 look for this name."""

from shapemetric.statistics.missing import estimate_missing

__all__ = ["estimate_missing"]
