"""Generated curves for the tests of geodesics, means and tangent vectors."""

import numpy as np

from shapemetric import ElasticMetric

#: Every option, as (metric, dim).
CASES = {
    "closed": (ElasticMetric(closed=True), 2),
    "open": (ElasticMetric(closed=False), 2),
    "closed 3D": (ElasticMetric(closed=True, resolution=60), 3),
    "open 3D, reversal": (ElasticMetric(closed=False, resolution=60, reversal=True), 3),
    "reflection": (ElasticMetric(closed=True, resolution=60, reflection=True), 2),
    "no rotation": (ElasticMetric(closed=True, resolution=60, rotation=False, reflection=True), 2),
    "5D": (ElasticMetric(closed=False, resolution=50, reflection=True, reversal=True), 5),
}


def smooth_curves(count, metric, dim, seed=0):
    """Variations on one lobed curve."""
    rng = np.random.default_rng(seed)
    t = np.linspace(0, 2 * np.pi if metric.closed else 4.5, 200, endpoint=False)
    waves = np.stack([f(k * t) / k for k in (1, 2, 3) for f in (np.cos, np.sin)], axis=1)
    curves = []
    for _ in range(count):
        heights = waves @ (0.25 * rng.normal(size=(6, dim - 1)))
        radius = np.exp(0.2 * np.cos(3 * t) + 0.15 * np.sin(2 * t) + heights[:, 0])
        curves.append(np.c_[radius * np.cos(t), radius * np.sin(t), heights[:, 1:]])
    return curves


def disguise(curve, metric, rng):
    """The curve after a random change of every kind that the metric ignores."""
    dim = curve.shape[1]
    if metric.reflection and rng.random() < 0.5:
        curve = curve * np.r_[-1, np.ones(dim - 1)]
    if metric.rotation:
        turn = np.linalg.qr(rng.normal(size=(dim, dim)))[0]
        turn[:, 0] *= np.sign(np.linalg.det(turn))
        curve = curve @ turn
    if (metric.closed or metric.reversal) and rng.random() < 0.5:
        curve = curve[::-1]
    if metric.closed:
        curve = np.roll(curve, rng.integers(len(curve)), axis=0)
    return curve * rng.uniform(0.1, 10) + rng.normal(size=dim)


def length(points):
    return np.linalg.norm(np.diff(points, axis=-2), axis=-1).sum(axis=-1)
