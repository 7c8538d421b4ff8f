"""The elastic distance by brute force, written apart from the library."""

from math import gcd

import numpy as np

STEPS = [(a, b) for a in range(1, 7) for b in range(1, 7) if gcd(a, b) == 1]


def srvf(vertices):
    steps = np.diff(vertices, axis=0)
    lengths = np.linalg.norm(steps, axis=1, keepdims=True)
    return steps / np.sqrt(lengths * lengths.sum())


def matched_distance(reference, aligned):
    """The arc between two polylines that are matched row by row."""
    chord = np.linalg.norm(srvf(reference) - srvf(aligned))
    return 2 * np.arcsin(chord / 2)


def step_weights(a, b):
    """(a, b): sqrt(ab) times the overlap of a equal parts of [0, 1] with b equal parts."""
    i, j = np.arange(a)[:, None], np.arange(b)
    overlap = np.minimum((i + 1) / a, (j + 1) / b) - np.maximum(i / a, j / b)
    return np.sqrt(a * b) * overlap.clip(0)


def best_warps(products):
    """The largest inner product over all warps, for each matrix of products (..., n, n)."""
    n = products.shape[-1]
    best = np.full((*products.shape[:-2], n + 1, n + 1), -np.inf)
    best[..., 0, 0] = 0
    steps = [(a, b, step_weights(a, b)) for a, b in STEPS if b <= n]
    for i in range(1, n + 1):
        for a, b, weights in steps:
            if a <= i:
                gain = sum(
                    weights[r, c] * products[..., i - a + r, c : n - b + 1 + c]
                    for r, c in np.argwhere(weights > 1e-12)
                )
                best[..., i, b:] = np.maximum(
                    best[..., i, b:], best[..., i - a, : n - b + 1] + gain
                )
    return best[..., n, n]


def planar_distance(a, b, *, closed, angles=72):
    """Over a grid of rotations and, if closed, every vertex of b against a's first.

    a and b are already resampled; closed ones repeat their first vertex.
    """
    qa, qb = (srvf(curve) @ [1, 1j] for curve in (a, b))
    starts = np.stack([np.roll(qb, -start) for start in range(len(qb) if closed else 1)])
    turned = np.exp(2j * np.pi * np.arange(angles) / angles)[:, None, None] * starts
    return np.arccos(best_warps((qa.conj()[:, None] * turned[..., None, :]).real).max())
