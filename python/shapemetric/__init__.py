"""Fast comparison of outlines, landmarks and 3D faces."""

from importlib import import_module as _import_module

from shapemetric.metrics.base import Metric
from shapemetric.metrics.elastic import ElasticMetric
from shapemetric.metrics.results import Alignment, MeanShape

__version__ = "0.1.0"

# Loaded on first use, so that importing the package loads only NumPy and the extension.
_LAZY = {
    "CurveSetMetric": "metrics.curve_set",
    "NystromEmbedding": "estimators.embedding",
    "ProcrustesMetric": "metrics.procrustes",
    "ProcrustesMetricLearner": "estimators.learner",
    "ShapeCVA": "estimators.cva",
    "ShapeClassifier": "estimators.classifier",
    "ShapeIndex": "estimators.index",
    "ShapePCA": "estimators.pca",
    "Shapes": "shapes",
    "estimate_missing": "missing",
    "facial_curves": "faces",
    "load": "_saving",
    "permutation_test": "permutation",
    "read": "io",
    "write": "io",
}
_SUBMODULES = ("datasets", "distributed", "plot")

__all__ = ["Alignment", "ElasticMetric", "MeanShape", "Metric"]


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return _import_module(f"{__name__}.{name}")
    if name in _LAZY:
        return getattr(_import_module(f"{__name__}.{_LAZY[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
