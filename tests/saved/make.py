"""One small object of each kind that can be saved.

The files beside this one are never rewritten: they show that old files keep loading. A new format
version or kind adds its own, by ``python -m tests.saved.make``.
"""

from pathlib import Path

import numpy as np

import shapemetric as sm

FOLDER = Path(__file__).parent
VERSION = 1

HOUSES = sm.Shapes(
    [[[0, 0], [1 + i / 2, 0], [1 + i / 2, 1], [0.5, 1.5 + i % 2], [0, 1]] for i in range(8)],
    names=[f"house {i}" for i in range(8)],
    labels=["low", "tall"] * 4,
)
ELASTIC = sm.ElasticMetric(closed=True, resolution=12, reflection=True)
METRICS = {
    "ElasticMetric": ELASTIC,
    "ProcrustesMetric": sm.ProcrustesMetric(np.arange(1, 6), reflection=True),
    "CurveSetMetric": sm.CurveSetMetric(sm.ElasticMetric(closed=False, reversal=True)),
}
ESTIMATORS = {
    "NystromEmbedding": sm.NystromEmbedding(ELASTIC, n_references=4, random_state=0),
    "ShapeIndex": sm.ShapeIndex(ELASTIC, n_references=4, random_state=0),
    "ProcrustesMetricLearner": sm.ProcrustesMetricLearner(),
    "ShapeClassifier": sm.ShapeClassifier(sm.ProcrustesMetric()),
    "ShapeCVA": sm.ShapeCVA(sm.ProcrustesMetric()),
    "ShapePCA": sm.ShapePCA(sm.ProcrustesMetric(), n_components=2),
}


def fresh(kind):
    return METRICS[kind] if kind in METRICS else ESTIMATORS[kind].fit(HOUSES, HOUSES.labels)


if __name__ == "__main__":
    for kind in METRICS | ESTIMATORS:
        path = FOLDER / f"{kind}.v{VERSION}"
        if not path.exists():
            fresh(kind).save(path)
