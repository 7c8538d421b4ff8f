"""Fast comparison of outlines, landmarks and 3D faces."""

import importlib as _importlib
import typing as _typing

from shapemetric.metrics.base import Metric
from shapemetric.metrics.curve_set import CurveSetMetric
from shapemetric.metrics.elastic import ElasticMetric, StraightenedPath
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.metrics.results import Alignment, MeanShape
from shapemetric.shapes import Shapes

__version__ = "0.1.0"

__all__ = [
    "Alignment",
    "CurveSetMetric",
    "ElasticMetric",
    "MeanShape",
    "Metric",
    "NystromEmbedding",
    "PermutationTest",
    "ProcrustesMetric",
    "ProcrustesMetricLearner",
    "ShapeCVA",
    "ShapeClassifier",
    "ShapeIndex",
    "ShapePCA",
    "Shapes",
    "StraightenedPath",
    "datasets",
    "distributed",
    "estimate_missing",
    "facial_curves",
    "load",
    "permutation_test",
    "plot",
    "read",
    "write",
]

if _typing.TYPE_CHECKING:
    from shapemetric import datasets, distributed, plot
    from shapemetric._saving import load
    from shapemetric.estimators.classifier import ShapeClassifier
    from shapemetric.estimators.cva import ShapeCVA
    from shapemetric.estimators.embedding import NystromEmbedding
    from shapemetric.estimators.index import ShapeIndex
    from shapemetric.estimators.learner import ProcrustesMetricLearner
    from shapemetric.estimators.pca import ShapePCA
    from shapemetric.faces import facial_curves
    from shapemetric.io import read, write
    from shapemetric.missing import estimate_missing
    from shapemetric.permutation import PermutationTest, permutation_test
else:
    # Loaded on first use, so that importing the package loads only NumPy and the extension.
    _LAZY = {
        "NystromEmbedding": "estimators.embedding",
        "PermutationTest": "permutation",
        "ProcrustesMetricLearner": "estimators.learner",
        "ShapeCVA": "estimators.cva",
        "ShapeClassifier": "estimators.classifier",
        "ShapeIndex": "estimators.index",
        "ShapePCA": "estimators.pca",
        "estimate_missing": "missing",
        "facial_curves": "faces",
        "load": "_saving",
        "permutation_test": "permutation",
        "read": "io",
        "write": "io",
    }

    def __getattr__(name: str) -> object:
        if name in _LAZY:
            return getattr(_importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
        if name in ("datasets", "distributed", "plot"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
