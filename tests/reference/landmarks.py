"""Fan, Houle and Mio's equations in slow NumPy, on centred landmarks (points, dim)."""

import numpy as np
from scipy.linalg import expm, null_space
from scipy.optimize import brentq


def preshape(shape):
    centred = shape - np.mean(shape, axis=0)
    return centred / np.linalg.norm(centred)


def squared_norm(difference, M):
    return np.sum(difference * (M @ difference))


def rotated_onto(target, shape, M, reflection=False):
    """Equation 8."""
    u, _, vt = np.linalg.svd(shape.T @ M @ target)
    if not reflection and np.linalg.det(u @ vt) < 0:
        u[:, -1] *= -1
    return shape @ u @ vt


def distance(a, b, M=None, reflection=False):
    """Equation 6."""
    M = np.eye(len(a)) if M is None else M
    p, q = preshape(a), preshape(b)
    return np.sqrt(squared_norm(p - rotated_onto(p, q, M, reflection), M))


def mean(shapes, M, reflection=False):
    """Equation 10, with the Lagrange multiplier found by bisection."""
    shapes = [preshape(shape) for shape in shapes]
    centred = null_space(np.ones((1, len(M))))
    values, vectors = np.linalg.eigh(centred.T @ M @ centred)
    basis, values = centred @ vectors, values[:, None]
    current = shapes[0]
    for _ in range(1000):
        average = np.mean([rotated_onto(current, shape, M, reflection) for shape in shapes], axis=0)
        pull = values * (basis.T @ average)
        nu = brentq(
            lambda nu, pull=pull: np.linalg.norm(pull / (values + nu)) - 1,
            -values.min() * (1 - 1e-12),
            values.max(),
            xtol=1e-16,
        )
        previous, current = current, basis @ (pull / (values + nu))
        if np.linalg.norm(current - previous) < 1e-13:
            break
    return current


def scatter_ratio(shapes, labels, M, reflection=False):
    """S_W / S_B, equations 11 and 12."""
    overall = mean(shapes, M, reflection)
    within = between = 0
    for label in np.unique(labels):
        members = shapes[labels == label]
        centre = mean(members, M, reflection)
        within += sum(distance(centre, shape, M, reflection) ** 2 for shape in members)
        between += len(members) * distance(overall, centre, M, reflection) ** 2
    return within / between


def cost(shapes, labels, A, beta, reflection=False):
    """Equation 13, with the ratio measured against its value at A = 0."""
    ratio = scatter_ratio(shapes, labels, expm(A), reflection)
    return ratio / scatter_ratio(shapes, labels, np.eye(len(A)), reflection) + beta / 2 * np.sum(
        A**2
    )
