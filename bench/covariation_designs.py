"""How often the tests of modularity, integration, PLS and symmetry reject at the 5% level.

Each design draws one sample and returns the p-values of its tests, at the defaults and with
``calibrated=False``. Where there is no effect, that share should be 5%. The designs with an effect,
but for the smooth ones, are ones in which the plain test is valid, so the shares compare power.
"""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from model_designs import random_tree

import shapemetric as sm

METRIC = sm.ProcrustesMetric()
NOISE = 0.02
#: Four landmarks on the midline, and then three pairs.
SKULL = np.array(
    [
        *([0, 3, 0], [0, -2, 1], [0, 1, 2], [0, 0, 0.5]),
        *([-1, 2, 1], [1, 2, 1], [-2, 0, 0], [2, 0, 0], [-1.5, -1, -1], [1.5, -1, -1]),
    ]
)
PAIRS = [[4, 5], [6, 7], [8, 9]]


def both(test, rng, *arguments, **options):
    """The result at the defaults, and that of the plain test."""
    options |= {"n_permutations": 99, "n_jobs": 1, "random_state": int(rng.integers(2**31))}
    return [test(*arguments, calibrated=calibrated, **options) for calibrated in (True, False)]


def p_values(test, rng, *arguments, **options):
    return [result.p for result in both(test, rng, *arguments, **options)]


def ring(points, dim):
    """Points round an oval, which in 3D is bent like a saddle."""
    angles = 2 * np.pi * np.arange(points) / points
    return np.c_[2 * np.cos(angles), np.sin(angles), 0.6 * np.cos(2 * angles + 1)][:, :dim]


def ring_sliders(points):
    return [[i - 1, i, (i + 1) % points] for i in range(points) if i % 4]


def noise(rng, count, points, dim, uneven=None):
    """Independent errors, tripled for some "landmarks" or "specimens", or along one "axis"."""
    errors = rng.normal(0, NOISE, (count, points, dim))
    if uneven == "landmarks":
        errors[:, : points // 2] *= 3
    elif uneven == "specimens":
        errors[: count // 4] *= 3
    elif uneven == "axis":
        errors[..., -1] *= 3
    return errors


def factor(rng, scores, points, dim):
    """Moves of every landmark, each in a direction of its own, in proportion to the scores."""
    return np.reshape(scores, (len(scores), -1, 1)) * rng.normal(0, NOISE, (points, dim))


def halves(points):
    """The front and the back of a ring."""
    return np.roll(np.arange(points) < points // 2, -(points // 4))


def parts(rng, dim, count=40, points=12, uneven=None, slide=None):
    """Independent landmarks, in two compact modules."""
    shapes = ring(points, dim) + noise(rng, count, points, dim, uneven)
    if slide:
        shapes = sm.slide_landmarks(shapes, ring_sliders(points), criterion=slide, n_jobs=1)
    front, raw, aligned = halves(points), np.asarray(shapes), METRIC.mean(shapes, n_jobs=1).aligned
    found = {
        "modularity": p_values(sm.modularity, rng, METRIC, shapes, front),
        "integration": p_values(sm.integration, rng, METRIC, shapes, front),
        "PLS of aligned parts": p_values(
            sm.two_block_pls, rng, None, aligned[:, front], aligned[:, ~front]
        ),
    }
    if slide:  # A plain array does not say which landmarks slid.
        found["modularity, sliders not known"] = p_values(sm.modularity, rng, METRIC, raw, front)
        found["PLS of parts, each superimposed"] = p_values(
            sm.two_block_pls, rng, METRIC, raw[:, front], raw[:, ~front]
        )
    return found


def one_factor(rng, dim):
    """One factor moves all landmarks, so there are no modules."""
    shapes = ring(12, dim) + noise(rng, 40, 12, dim) + factor(rng, rng.normal(size=40), 12, dim)
    return {"modularity": p_values(sm.modularity, rng, METRIC, shapes, halves(12))}


def smooth_noise(rng, count, mean, reach):
    """Moves that neighbours share, up to about ``reach`` apart, beside some digitising error."""
    kernel = np.exp(-(((mean[:, None] - mean) / reach) ** 2).sum(axis=2) / 2)
    kernel /= np.linalg.norm(kernel, axis=1, keepdims=True)
    return kernel @ noise(rng, count, *mean.shape) + 0.3 * noise(rng, count, *mean.shape)


def dense_curve(rng, points=40, reach=0.4, count=40, slide=None, closed=True, modular=False):
    """A smooth curve. If it is ``modular``, each half has its own smooth variation."""
    mean = ring(points, 2) if closed else ring(2 * points, 2)[:points]
    front = halves(points) if closed else np.arange(points) < points // 3
    moves = smooth_noise(rng, count, mean, reach)
    if modular:
        moves[:, front] = smooth_noise(rng, count, mean, reach)[:, front]
    shapes = mean + moves
    if slide:
        sliders = [row for row in ring_sliders(points) if row[1] % 10]
        shapes = sm.slide_landmarks(shapes, sliders, criterion=slide, n_jobs=1)
    return {"modularity": p_values(sm.modularity, rng, METRIC, shapes, front)}


def dense_surface(rng, modular=False):
    """The same on a dome, in three strips."""
    plane = np.mgrid[-2:2:9j, -1:1:5j].reshape(2, -1).T
    mean, strips = np.c_[plane, -0.2 * (plane**2).sum(axis=1)], np.arange(45) // 15
    moves = np.array([smooth_noise(rng, 30, mean, 0.5) for _ in range(3)])
    moves = moves[strips * modular, :, np.arange(45)].swapaxes(0, 1)
    return {"modularity": p_values(sm.modularity, rng, METRIC, mean + moves, strips)}


def separate_factors(rng, dim):
    """Three modules, each with a factor and a shift of its own, so there is no integration."""
    modules = np.arange(15) // 5
    moves = factor(rng, rng.normal(size=(40, 3))[:, modules], 15, dim)
    shapes = ring(15, dim) + noise(rng, 40, 15, dim) + moves + noise(rng, 40, 3, dim)[:, modules]
    return {"integration": p_values(sm.integration, rng, METRIC, shapes, modules)}


def curves(rng, closed):
    """Independent errors at the vertices of an outline or an arc, under the elastic metric."""
    metric = sm.ElasticMetric(closed=closed, resolution=24)
    mean = ring(24, 2) if closed else ring(48, 2)[:24]
    shapes = mean * (1 + 0.2 * mean[:, :1]) + noise(rng, 20, 24, 2)
    aligned = sm.Shapes(metric.mean(shapes, n_jobs=1).aligned, kind=metric.kind)
    modules = np.arange(25) < 12
    return {
        "modularity": p_values(sm.modularity, rng, None, aligned, modules),
        "integration": p_values(sm.integration, rng, None, aligned, modules),
    }


def species(rng, pagel_lambda):
    """Landmarks that evolve independently on a tree of 30 species."""
    tree, shared = random_tree(rng, 30)
    root = np.linalg.cholesky(pagel_lambda * shared + (1 - pagel_lambda) * np.eye(30))
    points = ring(12, 2) + np.tensordot(root, noise(rng, 30, 12, 2), 1)
    shapes = sm.Shapes(points, names=[f"t{i}" for i in range(30)])

    def test(*, calibrated, **options):
        fixed = None if calibrated else 1
        options |= {"tree": tree, "tree_lambda": fixed, "calibrated": calibrated}
        return sm.integration(METRIC, shapes, halves(12), **options)

    return {"integration": p_values(test, rng)}


def shape_and_table(rng, uneven=None, effect=0.0):
    """Shapes and three skewed variables."""
    cause = rng.normal(size=30)
    shapes = ring(8, 2) + noise(rng, 30, 8, 2, uneven) + effect * factor(rng, cause, 8, 2)
    table = rng.gamma(2, size=(30, 3)) - 2 + 3 * effect * cause[:, None]
    if uneven:
        table[:7] *= 3
    return {"PLS with a table": p_values(sm.two_block_pls, rng, METRIC, shapes, table)}


def true_modules(rng, dim):
    """Two interleaved modules, which superimposing does not favour."""
    modules = np.arange(14) % 2
    moves = 0.55 * factor(rng, rng.normal(size=(40, 2))[:, modules], 14, dim)
    shapes = ring(14, dim) + noise(rng, 40, 14, dim) + moves
    return {"modularity": p_values(sm.modularity, rng, METRIC, shapes, modules)}


def true_integration(rng, dim):
    """One factor moves both parts. The valid plain test superimposes each part on its own."""
    moves = 0.6 * factor(rng, rng.normal(size=40), 12, dim)
    shapes, front = ring(12, dim) + noise(rng, 40, 12, dim) + moves, halves(12)
    apart = p_values(sm.two_block_pls, rng, METRIC, shapes[:, front], shapes[:, ~front])
    return {
        "PLS of parts, each superimposed": apart,
        "integration": [p_values(sm.integration, rng, METRIC, shapes, front)[0], apart[1]],
    }


def symmetry_rows(kind, terms, rng, *arguments, **options):
    tables = [result.table for result in both(sm.symmetry, rng, METRIC, *arguments, **options)]
    terms = terms or tables[0]["p"].dropna().index
    return {
        f"{kind} symmetry: {term}": [table.loc[term, "p"] for table in tables] for term in terms
    }


def skulls(rng, dim, replicates=2, uneven=None):
    """Nothing but digitising error, on one skull."""
    count = 20 * replicates
    shapes = SKULL[:, :dim] + noise(rng, count, 10, dim, uneven)
    return symmetry_rows("object", None, rng, shapes, np.arange(count) // replicates, pairs=PAIRS)


def slid_heads(rng, dim, slide, known=True):
    """The same on a ring whose points slide."""
    mean = ring(16, 2)[:, ::-1]
    mean = np.c_[mean, 0.3 * mean[:, 1] ** 2][:, :dim]
    shapes = mean + noise(rng, 40, 16, dim)
    shapes = sm.slide_landmarks(shapes, ring_sliders(16), criterion=slide, n_jobs=1)
    pairs, who = [[i, 16 - i] for i in range(1, 8)], np.arange(40) // 2
    return symmetry_rows(
        "object", None, rng, shapes if known else np.asarray(shapes), who, pairs=pairs
    )


def lopsided_skulls(rng, dim):
    """Fluctuating asymmetry, but no more variation in the symmetric part."""
    own = SKULL[:, :dim] + 2 * noise(rng, 20, 10, dim)
    shapes, who = own.repeat(2, axis=0) + noise(rng, 40, 10, dim), np.arange(40) // 2
    return symmetry_rows("object", ["individual", "side"], rng, shapes, who, pairs=PAIRS)


def photographs(rng):
    """Two photographs a skull, each digitised twice. The plain test ignores the photograph."""
    photos = SKULL[:, :2] + noise(rng, 30, 10, 2)
    shapes = photos.repeat(2, axis=0) + noise(rng, 60, 10, 2)
    data = {"who": np.arange(60) // 4, "photo": np.arange(60) // 2 % 2}

    def test(*, calibrated, **options):
        error = "photo" if calibrated else ()
        return sm.symmetry(METRIC, shapes, "who", pairs=PAIRS, data=data, error=error, **options)

    term = "individual:side"
    return {f"object symmetry: {term}": [one.table.loc[term, "p"] for one in both(test, rng)]}


def wings(rng, dim, uneven=None):
    """Nothing but digitising error, on both wings, with 1 to 3 replicates of each."""
    cells = np.repeat(np.arange(32), rng.integers(1, 4, 32))
    errors = noise(rng, len(cells), 8, dim, uneven)
    if uneven == "side":
        errors[cells % 2 == 0] *= 3
    return symmetry_rows("matching", None, rng, ring(8, dim) + errors, cells // 2, cells % 2)


def true_asymmetry(rng):
    """Weak effects of all three kinds, in the plane."""
    own = SKULL[:, :2] + 0.45 * noise(rng, 20, 10, 2) + 0.25 * noise(rng, 1, 10, 2)
    moves = 0.4 * noise(rng, 20, 10, 2)
    own += (moves + moves[:, [0, 1, 2, 3, 5, 4, 7, 6, 9, 8]] * [-1, 1]) / 2
    shapes, who = own.repeat(2, axis=0) + noise(rng, 40, 10, 2), np.arange(40) // 2
    return symmetry_rows("object", None, rng, shapes, who, pairs=PAIRS)


NULL_DESIGNS = {
    "2D, 8 landmarks, 100 shapes": partial(parts, dim=2, count=100, points=8),
    "3D, 12 shapes": partial(parts, dim=3, count=12),
    "2D, uneven landmarks": partial(parts, dim=2, uneven="landmarks"),
    "2D, uneven specimens": partial(parts, dim=2, uneven="specimens"),
    "3D, noisy depth": partial(parts, dim=3, uneven="axis"),
    "2D, slid by bending": partial(parts, dim=2, points=16, slide="bending"),
    "2D, slid by distance": partial(parts, dim=2, points=16, slide="procrustes"),
    "3D, slid by bending": partial(parts, dim=3, points=16, slide="bending"),
    "2D, one factor": partial(one_factor, dim=2),
    "3D, one factor": partial(one_factor, dim=3),
    "3D, three separate factors": partial(separate_factors, dim=3),
    "outlines": partial(curves, closed=True),
    "open curves": partial(curves, closed=False),
    "tree, lambda 0": partial(species, pagel_lambda=0),
    "tree, lambda 0.9": partial(species, pagel_lambda=0.9),
    "tree, lambda 1": partial(species, pagel_lambda=1),
    "skewed variables": shape_and_table,
    "uneven specimens": partial(shape_and_table, uneven="specimens"),
    "2D skulls, uneven specimens": partial(skulls, dim=2, uneven="specimens"),
    "3D skulls": partial(skulls, dim=3),
    "3D skulls, noisy depth": partial(skulls, dim=3, uneven="axis"),
    "3D skulls, once, uneven landmarks": partial(skulls, dim=3, replicates=1, uneven="landmarks"),
    "3D skulls, asymmetric": partial(lopsided_skulls, dim=3),
    "2D heads, slid by distance": partial(slid_heads, dim=2, slide="procrustes"),
    "2D heads, sliders not known": partial(slid_heads, dim=2, slide="procrustes", known=False),
    "3D heads, slid by bending": partial(slid_heads, dim=3, slide="bending"),
    "2D skulls, photographed twice": photographs,
    "2D wings, uneven sides": partial(wings, dim=2, uneven="side"),
    "3D wings, uneven specimens": partial(wings, dim=3, uneven="specimens"),
    "smooth outline": dense_curve,
    "smooth outline, 12 landmarks": partial(dense_curve, points=12, reach=0.6),
    "smooth outline, slid by bending": partial(dense_curve, slide="bending"),
    "smooth outline, slid by distance": partial(dense_curve, reach=0.8, slide="procrustes"),
    "smooth arc, 150 shapes": partial(dense_curve, points=30, count=150, closed=False),
    "smooth surface": dense_surface,
    "2D, 8 uneven specimens": partial(parts, dim=2, count=8, uneven="specimens"),
}
EFFECT_DESIGNS = {
    "2D modules": partial(true_modules, dim=2),
    "3D modules": partial(true_modules, dim=3),
    "2D common factor": partial(true_integration, dim=2),
    "3D common factor": partial(true_integration, dim=3),
    "a cause of shape and table": partial(shape_and_table, effect=0.5),
    "2D skulls, weak effects": true_asymmetry,
    "smooth halves, slid by bending": partial(dense_curve, slide="bending", modular=True),
    "smooth strips": partial(dense_surface, modular=True),
}


def rows(trials, seed=0, only=""):
    """A row for each test in each design whose name contains ``only``."""
    found = []
    for number, (design, draw) in enumerate((NULL_DESIGNS | EFFECT_DESIGNS).items()):
        if only not in design:
            continue
        rng = np.random.default_rng([seed, number])
        with warnings.catch_warnings(action="ignore", category=sm.ShapeWarning):
            samples = pd.DataFrame([draw(rng) for _ in range(trials)])
        for test, pairs in samples.items():
            default, plain = 100 * np.mean(np.array(pairs.tolist()) <= 0.05, axis=0)
            row = {"test": test, "design": design, "effect": design in EFFECT_DESIGNS}
            found.append(row | {"default, %": default, "plain, %": plain})
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the designs whose name contains this")
    arguments = parser.parse_args()
    found = rows(arguments.trials, arguments.seed, arguments.only)
    print(pd.DataFrame(found).round(1).to_string(index=False))


if __name__ == "__main__":
    main()
