"""Pairs of curves on which a coarse-to-fine search goes wrong."""

import numpy as np

ROUND = np.linspace(0, 2 * np.pi, 600, endpoint=False)
ALONG = np.linspace(0, 1, 600)


def _polar(radius):
    return np.column_stack([np.cos(ROUND), np.sin(ROUND)]) * radius[:, None]


def _wobble(rng, size, orders=(1, 2, 3)):
    return sum(size * rng.normal() * np.cos(k * ROUND + rng.uniform(0, 7)) for k in orders)


def _gear(rng, count):
    teeth = np.tanh(2.5 * np.sin((count + 2) * ROUND + _wobble(rng, 0.4)))
    return _polar(1 + rng.uniform(0.06, 0.12) * teeth + _wobble(rng, 0.015))


def _flower(rng, count):
    petals = np.cos(count * ROUND + _wobble(rng, 0.3))
    return _polar(1 + rng.uniform(0.22, 0.35) * petals + _wobble(rng, 0.02))


def _eight(rng, count):
    x, y = (1 + rng.uniform(-0.5, 0.5) * np.sin(ROUND) for _ in range(2))
    return np.column_stack([np.sin(ROUND) * x, rng.uniform(0.3, 0.6) * np.sin(2 * ROUND) * y])


def _near_circle(rng, count):
    return _polar(1 + 1e-3 * np.sin(count * ROUND) + _wobble(rng, 3e-4, range(2, 8)))


def _wave(rng, count):
    phase = 2 * np.pi * count * ALONG ** rng.uniform(0.7, 1.3)
    return np.column_stack([ALONG, rng.uniform(0.03, 0.06) * np.sin(phase)])


def _spiral(rng, count):
    angle = np.pi * (count + rng.uniform(-0.6, 0.6)) * ALONG
    radius = 0.1 + ALONG ** rng.uniform(0.7, 1.4)
    return np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None]


def _helix(rng, count):
    angle = 16 * np.pi * ALONG ** rng.uniform(0.75, 1.3)
    return np.column_stack([np.cos(angle), np.sin(angle), rng.uniform(2, 8) * ALONG])


def _tangle(rng, at):
    orders = np.arange(1, 7)
    waves = [f(np.outer(at, orders)) / orders**1.3 for f in (np.cos, np.sin)]
    return np.hstack(waves) @ rng.normal(size=(12, 3))


# Whether each family is closed, and how to draw a member with a count of repeats.
FAMILIES = {
    "gear": (True, _gear),
    "flower": (True, _flower),
    "eight": (True, _eight),
    "near circle": (True, _near_circle),
    "loop in space": (True, lambda rng, count: _tangle(rng, ROUND)),
    "wave": (False, _wave),
    "spiral": (False, _spiral),
    "helix": (False, _helix),
    "curve in space": (False, lambda rng, count: _tangle(rng, 5 * ALONG)),
}


def random_rotation(rng, dim):
    q = np.linalg.qr(rng.normal(size=(dim, dim)))[0]
    q[:, 0] *= np.sign(np.linalg.det(q))
    return q


def draw_pair(family, rng):
    """Two members with the same count of teeth, petals or waves, in random poses."""
    count = rng.integers(4, 13)
    curves = [FAMILIES[family][1](rng, count) for _ in range(2)]
    return [curve @ random_rotation(rng, curve.shape[1]) for curve in curves]
