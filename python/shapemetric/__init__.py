"""Fast comparison of outlines, landmarks and 3D faces."""

import importlib as _importlib
import typing as _typing

# NumPy must load GCC's runtime first. An extension built with libc++ would bind that runtime to
# LLVM's unwinder, and any other package's C++ exception would then crash the process.
import numpy as _numpy  # noqa: F401

from shapemetric._core import NotSupportedError
from shapemetric.metrics.base import Metric
from shapemetric.metrics.curve_set import CurveSetMetric
from shapemetric.metrics.custom import CustomMetric
from shapemetric.metrics.elastic import ElasticMetric, StraightenedPath
from shapemetric.metrics.face import FaceMetric
from shapemetric.metrics.procrustes import ProcrustesMetric
from shapemetric.metrics.results import Alignment, MeanShape
from shapemetric.shapes import Shapes

__version__ = "0.2.0"

__all__ = [
    "Alignment",
    "CurveSetMetric",
    "CustomMetric",
    "ElasticMetric",
    "FaceMetric",
    "LinearModel",
    "MeanShape",
    "Metric",
    "NotSupportedError",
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
    "find_outliers",
    "from_masks",
    "linear_model",
    "load",
    "measure",
    "modularity",
    "permutation_test",
    "phylogenetic_pca",
    "phylogenetic_signal",
    "plot",
    "read",
    "slide_landmarks",
    "symmetry",
    "two_block_pls",
    "write",
]

if _typing.TYPE_CHECKING:
    from shapemetric import datasets, distributed, plot
    from shapemetric.estimators.classifier import ShapeClassifier
    from shapemetric.estimators.cva import ShapeCVA
    from shapemetric.estimators.embedding import NystromEmbedding
    from shapemetric.estimators.index import ShapeIndex
    from shapemetric.estimators.learner import ProcrustesMetricLearner
    from shapemetric.estimators.pca import ShapePCA
    from shapemetric.estimators.saving import load
    from shapemetric.faces import facial_curves
    from shapemetric.io import from_masks, read, write
    from shapemetric.statistics import (
        LinearModel,
        find_outliers,
        linear_model,
        modularity,
        phylogenetic_pca,
        phylogenetic_signal,
        slide_landmarks,
        symmetry,
        two_block_pls,
    )
    from shapemetric.statistics.measurements import measure
    from shapemetric.statistics.missing import estimate_missing
    from shapemetric.statistics.permutation import PermutationTest, permutation_test
else:
    # Loaded on first use, so that importing the package loads only NumPy and the extension.
    _LAZY = {
        "NystromEmbedding": "estimators.embedding",
        "PermutationTest": "statistics.permutation",
        "ProcrustesMetricLearner": "estimators.learner",
        "ShapeCVA": "estimators.cva",
        "ShapeClassifier": "estimators.classifier",
        "ShapeIndex": "estimators.index",
        "ShapePCA": "estimators.pca",
        "estimate_missing": "statistics.missing",
        "facial_curves": "faces",
        "load": "estimators.saving",
        "permutation_test": "statistics.permutation",
        "from_masks": "io",
        "read": "io",
        "write": "io",
        "measure": "statistics.measurements",
        "LinearModel": "statistics",
        "find_outliers": "statistics",
        "linear_model": "statistics",
        "modularity": "statistics",
        "phylogenetic_pca": "statistics",
        "phylogenetic_signal": "statistics",
        "slide_landmarks": "statistics",
        "symmetry": "statistics",
        "two_block_pls": "statistics",
    }

    def _deferred(module: str, name: str) -> object:
        def call(*arguments: object, **options: object) -> object:
            function = getattr(_importlib.import_module(f"{__name__}.{module}"), name)
            return function(*arguments, **options)

        return staticmethod(call)

    Shapes._write_frame = _deferred("io.tables.exporting", "to_frame")
    Shapes._read_frame = _deferred("io.reading", "read_frame")

    def __getattr__(name: str) -> object:
        if name in _LAZY:
            return getattr(_importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
        if name in ("datasets", "distributed", "plot"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
