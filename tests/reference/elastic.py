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


def _step_gains(products):
    """(steps, n + 1, m + 1): each step's gain when it ends at (i, j), for products (n, m)."""
    n, m = products.shape
    gains = np.full((len(STEPS), n + 1, m + 1), -np.inf, dtype=products.dtype)
    for s, (a, b) in enumerate(STEPS):
        weights = step_weights(a, b)
        gains[s, a:, b:] = sum(
            float(weights[r, c]) * products[r : n - a + 1 + r, c : m - b + 1 + c]
            for r, c in np.argwhere(weights > 1e-12)
        )
    return gains


def _programme(gains):
    """(n + 7, ..., n + 7): the whole table for gains (steps, n + 1, ..., n + 1), padded by 6."""
    n = gains.shape[-1] - 1
    best = np.full((n + 7, *gains.shape[2:-1], n + 7), -np.inf, dtype=gains.dtype)
    best[6, ..., 6] = 0
    for i in range(1, n + 1):
        row = best[6 + i, ..., 6:]
        for s, (a, b) in enumerate(STEPS):
            np.maximum(row, best[6 + i - a, ..., 6 - b : n + 7 - b] + gains[s, i], out=row)
    return best


def _best_path(products):
    """The weight that the best warp gives each pair of segments, and a node on its way."""
    gains = _step_gains(products)
    best, weights = _programme(gains), np.zeros(products.shape)
    rises, runs = np.transpose(STEPS)
    i = j = len(products)
    nodes = []
    while i:
        a, b = STEPS[np.argmax(best[6 + i - rises, 6 + j - runs] + gains[:, i, j])]
        i, j = i - a, j - b
        weights[i : i + a, j : j + b] = step_weights(a, b)
        nodes.append((i, j))
    return weights, nodes[len(nodes) // 3]


def _best_rotation(covariance):
    u, _, vt = np.linalg.svd(covariance)
    u[:, -1] *= np.linalg.det(u @ vt)
    return u @ vt


def _refined(qa, qb, rotation, closed):
    """Warp and rotation in turn, with a closed path cut open at a new place each time."""
    score = -1
    while True:
        weights, (i, j) = _best_path(qa @ rotation @ qb.T)
        covariance = qa.T @ weights @ qb
        rotation = _best_rotation(covariance)
        last, score = score, np.sum(rotation * covariance)
        if score - last < 1e-3 * (1 - score) + 1e-12:
            return score
        if closed:
            qa, qb = np.roll(qa, -i, axis=0), np.roll(qb, -j, axis=0)


def exhaustive_distance(a, b, rotations, *, closed, both_ways=False, refined=8):
    """The whole programme for each of the rotations and each start; then the best few refined.

    a and b are already resampled, in any dimension; closed ones repeat their first vertex.
    """
    qa, n, seeds = srvf(a), len(a) - 1, []
    for qb in [srvf(b), srvf(b[::-1])][: 1 + both_ways]:
        # A grid of rotations is too coarse for round curves, so the best rigid ones join it.
        covariances = [qa.T @ np.roll(qb, -k, axis=0) for k in range(n)]
        covariances.sort(key=lambda covariance: -np.sum(_best_rotation(covariance) * covariance))
        for rotation in [*rotations, *map(_best_rotation, covariances[: 2 if closed else 16])]:
            products = (qa @ rotation @ qb.T).astype(np.float32)
            gains = _step_gains(np.tile(products, 2) if closed else products)
            starts = np.lib.stride_tricks.sliding_window_view(gains, n + 1, axis=2)[:, :, :n]
            scores = _programme(starts)[-1, :, -1]
            peaks = (scores >= np.roll(scores, 1)) & (scores >= np.roll(scores, -1))
            seeds += [(scores[k], np.roll(qb, -k, axis=0), rotation) for k in np.flatnonzero(peaks)]
    seeds.sort(key=lambda seed: -seed[0])
    best = max(_refined(qa, qb, rotation, closed) for _, qb, rotation in seeds[:refined])
    return np.arccos(min(best, 1))
