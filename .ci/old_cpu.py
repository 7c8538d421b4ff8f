"""Run every metric and an index on the kernel that is named. Meant for an emulated processor."""

import sys
import tempfile
from pathlib import Path

import numpy as np

import shapemetric
from shapemetric import CurveSetMetric, ElasticMetric, ProcrustesMetric, ShapeIndex

kernel = shapemetric._core.curves.kernel_name()
assert kernel == sys.argv[1], kernel

rng = np.random.default_rng(0)
for metric, size in [
    (ElasticMetric(closed=True, reflection=True), (20, 2)),
    (ElasticMetric(closed=False), (20, 3)),
    (CurveSetMetric(ElasticMetric(closed=False, resolution=20)), (2, 20, 3)),
    (ProcrustesMetric(), (20, 2)),
    (ProcrustesMetric(np.linspace(1, 2, 20)), (20, 3)),
]:
    shapes = rng.normal(size=(6, *size)).cumsum(axis=-2)
    turn = np.eye(size[-1])
    turn[:2, :2] = [[0.6, -0.8], [0.8, 0.6]]
    with tempfile.TemporaryDirectory() as folder:
        ShapeIndex(metric, n_references=4).fit(shapes).save(Path(folder) / "index")
        distances, indices = shapemetric.load(Path(folder) / "index").search(shapes @ turn, k=2)
    assert indices[:, 0].tolist() == list(range(6)), metric
    assert distances[:, 0].max() < 1e-6 < distances[:, 1].min(), metric
print(f"The {kernel} kernel works.")
