"""One of every kind of metric, with small shapes to suit it, for tests that cover them all."""

from dataclasses import dataclass

import numpy as np

from shapemetric import CurveSetMetric, ElasticMetric, Metric, ProcrustesMetric


@dataclass(frozen=True)
class Family:
    metric: Metric
    size: tuple[int, ...]

    def sample(self, count, seed=0):
        """Smooth shapes around two forms, and which form each has."""
        rng = np.random.default_rng(seed)
        *curves, points, dim = self.size
        labels = np.arange(count) % 2
        angles = np.linspace(0, 2 * np.pi, points, endpoint=False)[:, None]
        waves = np.hstack([f(k * angles) / k**2 for k in (1, 2, 3) for f in (np.cos, np.sin)])
        forms = np.eye(6, dim) + 0.4 * np.random.default_rng(7).normal(size=(2, *curves, 6, dim))
        return waves @ (forms[labels] + 0.1 * rng.normal(size=(count, *curves, 6, dim))), labels

    def shapes(self, count, seed=0):
        return self.sample(count, seed)[0]


FAMILIES = {
    "closed": Family(ElasticMetric(closed=True, resolution=24, reflection=True), (30, 2)),
    "open 3D": Family(ElasticMetric(closed=False, resolution=24), (30, 3)),
    "landmarks": Family(ProcrustesMetric(), (9, 2)),
    "weighted 3D": Family(ProcrustesMetric(np.linspace(1, 2, 9)), (9, 3)),
    "curve sets": Family(CurveSetMetric(ElasticMetric(closed=False, resolution=12)), (2, 15, 3)),
}
