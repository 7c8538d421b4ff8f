"""Generated landmarks for the tests."""

import numpy as np
from scipy.stats import special_ortho_group


def posed(X, rng):
    """Each shape rotated, scaled and moved at random."""
    count, _, dim = X.shape
    rotations = special_ortho_group.rvs(dim, count, rng)
    return X @ rotations * rng.uniform(0.5, 2, (count, 1, 1)) + rng.normal(size=(count, 1, dim))


def labelled(count=30, points=7, dim=2, *, classes=3, noise=0.05, gap=0.15, seed=0):
    """Noisy copies of a few similar shapes, in random poses, and the class of each."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % classes
    forms = rng.normal(size=(points, dim)) + gap * rng.normal(size=(classes, points, dim))
    return posed(forms[y] + noise * rng.normal(size=(count, points, dim)), rng), y


def weight_matrix(points, seed=0):
    factor = np.random.default_rng(seed).normal(size=(points, points))
    return factor @ factor.T / points + 0.2 * np.eye(points)


def lobed_outlines(count=12, seed=0):
    """Outlines with two, three or four lobes and unequal point counts, and their labels."""
    rng = np.random.default_rng(seed)
    lobes = 2 + np.arange(count) % 3
    outlines = []
    for n in lobes:
        angle = np.linspace(0, 2 * np.pi, rng.integers(40, 60), endpoint=False)
        radius = 1 + rng.uniform(0.25, 0.35) * np.cos(n * angle + rng.uniform(0, 6))
        outlines.append(radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]))
    return outlines, np.array([f"{n} lobes" for n in lobes])
