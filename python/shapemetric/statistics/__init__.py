"""Statistics of shape, each written once against the metric interface."""

from shapemetric.statistics.outliers import find_outliers

__all__ = ["find_outliers"]
