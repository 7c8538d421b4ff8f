"""Calls that run for a long time, for bench/interrupt.py and for the tests of Ctrl-C.

Each entry sets its call up and returns it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from shapemetric import (
    CurveSetMetric,
    ElasticMetric,
    NystromEmbedding,
    ProcrustesMetric,
    ProcrustesMetricLearner,
    ShapeClassifier,
    ShapeCVA,
    ShapeIndex,
    ShapePCA,
    distributed,
    permutation_test,
)
from shapemetric.support.arrays import FloatArray

Call = Callable[[], object]

FINE = ElasticMetric(closed=True, resolution=400, reflection=True)
FINEST = ElasticMetric(closed=True, resolution=10_000, reflection=True)
SETS = CurveSetMetric(FINE)
PLAIN = ProcrustesMetric()


def walks(*size: int) -> FloatArray:
    return np.random.default_rng(0).normal(size=size).cumsum(axis=-2)


def curves(count: int = 3000) -> FloatArray:
    return walks(count, 20, 3)


def classes(count: int = 3000) -> np.ndarray:
    return np.arange(count) % 3


def small_index() -> ShapeIndex:
    return ShapeIndex(FINE, n_references=8).fit(curves(16))


def first_diffusion() -> Call:
    index = ShapeIndex(PLAIN, n_references=24).fit(walks(60_000, 14, 2))
    return partial(index.search, walks(2000, 14, 2), diffusion=True)


#: Long because there are many shapes.
MANY_SHAPES: dict[str, Callable[[], Call]] = {
    "pairwise, elastic": lambda: partial(FINE.pairwise, curves(500)),
    "pairwise, two collections": lambda: partial(FINE.pairwise, curves(500), curves(500)),
    "pairwise, curve sets": lambda: partial(SETS.pairwise, walks(100, 8, 20, 3)),
    "pairwise, Procrustes": lambda: partial(PLAIN.pairwise, walks(4000, 30, 5)),
    "pairwise, tiled": lambda: partial(distributed.pairwise, FINE, curves(500)),
    "mean, elastic": lambda: partial(FINE.mean, curves()),
    "mean, curve sets": lambda: partial(SETS.mean, walks(400, 8, 20, 3)),
    "to_tangent": lambda: partial(FINE.to_tangent, curves(1)[0], curves()),
    "embedding.fit": lambda: partial(NystromEmbedding(FINE).fit, curves()),
    "embedding.transform": lambda: partial(small_index().embedding_.transform, curves()),
    "index.fit": lambda: partial(ShapeIndex(FINE).fit, curves()),
    "index.add": lambda: partial(small_index().add, curves()),
    "index.search": lambda: partial(small_index().search, curves()),
    "learner.fit": lambda: partial(ProcrustesMetricLearner().fit, walks(3000, 200, 3), classes()),
    "classifier.fit": lambda: partial(ShapeClassifier(FINE, rule="mean").fit, curves(), classes()),
    "classifier.predict": lambda: partial(
        ShapeClassifier(FINE).fit(curves(300), classes(300)).predict, curves(1000)
    ),
    "pca.fit": lambda: partial(ShapePCA(FINE).fit, curves()),
    "cva.fit": lambda: partial(ShapeCVA(FINE).fit, curves(), classes()),
    "permutation_test": lambda: partial(
        permutation_test, PLAIN, walks(1000, 5, 2), classes(1000), n_permutations=10**6
    ),
}

#: Long because one piece of the work is large.
LARGE_PIECES: dict[str, Callable[[], Call]] = {
    "distance, resolution 10,000": lambda: partial(FINEST.distance, *curves(2)),
    "align, resolution 10,000": lambda: partial(FINEST.align, *curves(2)),
    "pairwise, resolution 10,000": lambda: partial(FINEST.pairwise, curves(100)),
    "geodesic, 10,000 steps": lambda: partial(FINE.geodesic, *curves(2), steps=10_000),
    "mean, Procrustes": lambda: partial(PLAIN.mean, walks(100_000, 50, 3)),
    "embedding.fit, 1,024 references": lambda: partial(
        NystromEmbedding(PLAIN, n_references=1024).fit, walks(1024, 30, 2)
    ),
    "index.search, first diffusion": first_diffusion,
    "weights, 1,000 landmarks": lambda: partial(ProcrustesMetric, np.eye(1000) + 1e-3),
    "learner.fit, 1,000 landmarks": lambda: partial(
        ProcrustesMetricLearner().fit, walks(60, 1000, 3), classes(60)
    ),
    "pca.fit, 3,000 x 1,500": lambda: partial(ShapePCA(PLAIN).fit, walks(3000, 500, 3)),
    "cva.fit, 3,000 x 1,500": lambda: partial(ShapeCVA(PLAIN).fit, walks(3000, 500, 3), classes()),
}
