"""Speed of Procrustes means, distance matrices and metric learning, on one thread."""

import common
import numpy as np
from ktch.landmark import GeneralizedProcrustesAnalysis

from shapemetric import ProcrustesMetric, ProcrustesMetricLearner

METRIC = ProcrustesMetric()


def sample(count, points, dim, rng, classes=1):
    """Noisy copies of a few similar shapes in random poses, and the class of each."""
    labels = np.arange(count) % classes
    forms = rng.normal(size=(points, dim)) + 0.02 * rng.normal(size=(classes, points, dim))
    noise = rng.uniform(0.02, 0.1, (points, 1)) * rng.normal(size=(count, points, dim))
    return np.array([common.randomise(x, rng, closed=False) for x in forms[labels] + noise]), labels


def numpy_pairwise(X):
    """One matrix product, then a modulus (2D) or singular values (3D) for each pair."""
    count, points, dim = X.shape
    Z = X - X.mean(axis=1, keepdims=True)
    Z /= np.linalg.norm(Z, axis=(1, 2), keepdims=True)
    if dim == 2:
        z = Z[..., 0] + 1j * Z[..., 1]
        trace = np.abs(z @ z.conj().T)
    else:
        rows = Z.transpose(0, 2, 1).reshape(-1, points)
        C = (rows @ rows.T).reshape(count, dim, count, dim).transpose(0, 2, 1, 3)
        singular = np.linalg.svd(C, compute_uv=False)
        trace = singular[..., :-1].sum(axis=-1) + np.sign(np.linalg.det(C)) * singular[..., -1]
    return np.sqrt(np.maximum(2 - 2 * trace, 0))


def mean_row(X):
    flat, peer = X.reshape(len(X), -1), GeneralizedProcrustesAnalysis(n_dim=X.shape[2])
    ours = common.best_time(lambda: METRIC.mean(X), repeats=9)
    theirs = common.best_time(lambda: peer.fit_transform(flat), repeats=2)
    return {
        "shapes": " x ".join(map(str, X.shape)),
        "ms": 1e3 * ours,
        "ktch, ms": 1e3 * theirs,
        "ratio": theirs / ours,
        "distance between the means": METRIC.distance(
            METRIC.mean(X).points, peer.mu_.reshape(X.shape[1:])
        ),
    }


def pairwise_row(X):
    ours = common.best_time(lambda: METRIC.pairwise(X), repeats=7)
    theirs = common.best_time(lambda: numpy_pairwise(X), repeats=7 if X.shape[2] == 2 else 2)
    reference = numpy_pairwise(X)
    # NumPy's diagonal is the root of a rounding error.
    np.fill_diagonal(reference, 0)
    return {
        "shapes": " x ".join(map(str, X.shape)),
        "ms": 1e3 * ours,
        "NumPy, ms": 1e3 * theirs,
        "ratio": theirs / ours,
        "largest difference": np.abs(METRIC.pairwise(X) - reference).max(),
    }


def learning_row(X, y):
    learner = ProcrustesMetricLearner()
    return {
        "shapes": " x ".join(map(str, X.shape)),
        "classes": len(np.unique(y)),
        "seconds": common.best_time(lambda: learner.fit(X, y)),
        "iterations": learner.n_iter_,
        "converged": learner.converged_,
        "final cost": learner.cost_history_[-1],
    }


def main():
    arguments = common.parser(__doc__).parse_args()
    rng = np.random.default_rng(0)
    planar = [(300, 12, 2), (2000, 12, 2), (5000, 12, 2), (2000, 48, 2), (2000, 200, 2)]
    sizes = [*planar, (1000, 12, 3), (1000, 50, 3)]
    matrices = [sample(*size, rng)[0] for size in sizes]
    labelled = [sample(1000, 50, 3, rng, classes) for classes in (2, 10)]
    for name in ("drosophila_wingdb_12", "shells3d") if arguments.data else ():
        data = np.load(arguments.data / f"{name}.npz")
        matrices.append(data["landmarks"].astype(float))
        labelled.append((matrices[-1], data["labels"]))
    tables = {
        "Mean shape": [mean_row(sample(10_000, 12, 2, rng)[0])],
        "Distance matrix": [pairwise_row(X) for X in matrices],
        "Learning a metric": [learning_row(X, y) for X, y in labelled],
    }
    common.report("procrustes", tables, arguments.output)


if __name__ == "__main__":
    main()
