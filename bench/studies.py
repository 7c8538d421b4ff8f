"""The time of linear models, sliding and estimating landmarks on one thread, beside plain NumPy.

NumPy's versions run a share of the shuffles, and one pass of sliding, and are scaled up: to 999
shuffles, and to the 9 passes that geomorph takes.
"""

import common
import numpy as np
import pandas as pd
from formulaic import model_matrix
from scipy.spatial.distance import cdist

from shapemetric import (
    ProcrustesMetric,
    Shapes,
    estimate_missing,
    linear_model,
    read,
    slide_landmarks,
)

METRIC = ProcrustesMetric()
NUMPY_SHUFFLES, GEOMORPH_PASSES = 30, 9


def generated(count, points, dim, rng):
    """Points on a loop or a dome, with noise."""
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    plane = (
        np.c_[2 * np.cos(angles), np.sin(angles)] if dim == 2 else rng.uniform(-1, 1, (points, 2))
    )
    base = np.c_[plane, np.cos(plane).sum(axis=1)][:, :dim]
    shapes = rng.permutation(base) if dim == 3 else np.r_[base[::4], np.delete(base, np.s_[::4], 0)]
    noisy = shapes + 0.005 * rng.normal(size=(count, points, dim))
    metadata = {"sex": rng.choice(["f", "m"], count)}
    return Shapes(noisy, labels=rng.integers(5, size=count), metadata=metadata)


def numpy_anova(shapes, formula):
    mean = METRIC.mean(shapes)
    values = METRIC.to_tangent(mean.points, shapes)
    data = {"log_size": np.log(mean.sizes), "label": shapes.labels.astype(str), **shapes.metadata}
    matrix = model_matrix(formula, pd.DataFrame(data))
    basis, rng, ratios = np.linalg.qr(matrix)[0], np.random.default_rng(0), []
    for term in list(matrix.model_spec.term_slices.values())[1:]:
        left = values - basis[:, : term.start] @ (basis[:, : term.start].T @ values)
        total = np.sum(left**2)
        for _ in range(NUMPY_SHUFFLES):
            seen = basis[rng.permutation(len(left))].T @ left
            ratios.append(np.sum(seen[term] ** 2) / (total - np.sum(seen**2)))
    return ratios


def numpy_sliding(shapes, curves=(), surfaces=()):
    mean = METRIC.mean(shapes)
    x, (count, dim) = np.asarray(mean.aligned), mean.points.shape
    r, affine = cdist(mean.points, mean.points), np.c_[np.ones(count), mean.points]
    kernel = r**2 * np.log(r + (r == 0)) if dim == 2 else -r
    energy = np.linalg.inv(np.block([[kernel, affine], [affine.T, np.zeros((dim + 1, dim + 1))]]))
    if len(curves):
        before, moved, after = np.transpose(curves)
        tangents = x[:, after] - x[:, before]
    else:
        moved = np.repeat(surfaces, 2)
        near = np.array([s[cdist(s[surfaces], s).argpartition(5)[:, :5]] for s in x])
        planes = np.linalg.svd(near - near.mean(axis=2, keepdims=True), full_matrices=False)[2]
        tangents = planes[:, :, :2].reshape(len(x), -1, 3)
    curvature = energy[np.ix_(moved, moved)] * (tangents @ tangents.swapaxes(1, 2))
    slope = np.sum(tangents * (energy[moved, :count] @ x), axis=2, keepdims=True)
    return np.linalg.solve(curvature, -slope)


def main():
    arguments, rng = common.parser(__doc__).parse_args(), np.random.default_rng(0)
    if arguments.data:
        wings = read(arguments.data / "drosophila_wingdb_48.npz")
        shells = read(arguments.data / "shells3d.npz")
        curves = [[k - 1, k, (k + 1) % 48] for k in range(12, 48)]
    else:
        wings, shells = generated(2264, 48, 2, rng), generated(278, 90, 3, rng)
        order = np.argsort(np.r_[np.arange(48)[::4], np.delete(np.arange(48), np.s_[::4])])
        curves = [order[[k - 1, k, (k + 1) % 48]] for k in range(48) if k % 4]

    rows = []

    def add(job, ours, plain=None, scale=1, repeats=3):
        row = {"job": job, "shapemetric, s": common.best_time(ours, repeats)}
        rows.append(row | ({"NumPy, s": scale * common.best_time(plain, 1)} if plain else {}))

    models = (wings, "label"), (wings, "log_size + label * sex"), (shells, "label")
    for x, formula in models:
        add(
            f"{formula}, {x.shape}",
            lambda x=x, f=formula: linear_model(METRIC, x, f),
            lambda x=x, f=formula: numpy_anova(x, f),
            999 / NUMPY_SHUFFLES,
        )
    for x, sliders in (wings, {"curves": curves}), (shells, {"surfaces": np.arange(10, 90)}):
        add(
            f"sliding, {x.shape}",
            lambda x=x, s=sliders: slide_landmarks(x, **s),
            lambda x=x, s=sliders: numpy_sliding(x, **s),
            GEOMORPH_PASSES,
        )
    many, wells = generated(100_000, 12, 2, rng), np.arange(100_000) % 96
    plate = {"well": wells, "drug": (wells % 8).astype(str)}
    add(
        "log_size + label * sex, 100,000",
        lambda: linear_model(METRIC, many, models[1][1]),
        repeats=1,
    )
    add(
        "drug by 96 wells, 100,000",
        lambda: linear_model(METRIC, many, "drug", plate, units="well"),
        repeats=1,
    )
    dense = generated(20, 6000, 3, rng).to_array()
    for shape in dense[:5]:
        shape[rng.choice(6000, 10)] = np.nan
    dense[5, cdist(dense[5, :1], dense[5])[0].argsort()[:300]] = np.nan
    add("estimate_missing, 6,000 landmarks", lambda: estimate_missing(dense))
    common.report("studies", {"One thread": rows}, arguments.output)


if __name__ == "__main__":
    main()
