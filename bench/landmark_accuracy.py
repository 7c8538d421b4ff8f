"""Accuracy of each landmark classifier from a few shapes per class, beside scikit-learn's.

For each seed and class, T random shapes train and the rest test. Classes too small to leave a test
shape, and specimens with missing landmarks, are left out. Where several shapes come from one
individual, only the first is used.
"""

import warnings

import common
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from shapemetric import ProcrustesMetric, ProcrustesMetricLearner, ShapeClassifier, ShapeCVA
from shapemetric.datasets import make_phantom

# The data set, and the training shapes per class.
TASKS = [
    ("drosophila_two_species", 15),
    ("drosophila_two_species", 25),
    ("drosophila_two_species", 40),
    ("apes", 15),
    ("drosophila_wingdb_12", 15),
    ("drosophila_wingdb_48", 15),
    ("wild_bee_wings", 5),
    ("mosquito_wings", 4),
    ("shells3d", 5),
]


def load(folder, name):
    data = np.load(folder / f"{name}.npz")
    X, y = data["landmarks"].astype(float), data["labels"]
    keep = np.flatnonzero(np.isfinite(X).all(axis=(1, 2)))
    if "individual" in data:
        keep = keep[np.sort(np.unique(data["individual"][keep], return_index=True)[1])]
    return X[keep], y[keep]


def scores(X, y, size, seed, only):
    rng = np.random.default_rng(seed)
    train = np.concatenate([rng.permutation(np.flatnonzero(y == c))[:size] for c in np.unique(y)])
    test = np.setdiff1d(np.arange(len(y)), train)
    metric = ProcrustesMetric()
    # The peers get tangent coordinates at the training mean, scaled as a whole to unit variance.
    vectors = metric.to_tangent(metric.mean(X[train]).points, X)
    vectors /= vectors[train].std()
    nca = make_pipeline(NeighborhoodComponentsAnalysis(), KNeighborsClassifier(1))
    models = {
        "Procrustes": (ShapeClassifier(metric), X),
        "class mean": (ShapeClassifier(metric, rule="mean"), X),
        "learned": (ShapeClassifier(ProcrustesMetricLearner()), X),
        "whitening": (ShapeClassifier(ProcrustesMetricLearner(method="whitening")), X),
        "CVA": (ShapeCVA(metric), X),
        "CVA, none": (ShapeCVA(metric, shrinkage="none"), X),
        "CVA, smooth": (ShapeCVA(metric, shrinkage="smooth"), X),
        "CVA, learned": (ShapeCVA(metric, shrinkage="learned"), X),
        "LDA": (LinearDiscriminantAnalysis(), vectors),
        "shrunk LDA": (LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"), vectors),
        "NCA": (nca, vectors),
    }
    return {
        name: 100 * model.fit(data[train], y[train]).score(data[test], y[test])
        for name, (model, data) in models.items()
        if name.startswith(only)
    }


def row(name, X, y, size, seeds, only):
    classes, counts = np.unique(y, return_counts=True)
    keep = np.isin(y, classes[counts > size])
    runs = [scores(X[keep], y[keep], size, seed, only) for seed in range(seeds)]
    accuracy = {method: round(np.mean([run[method] for run in runs]), 1) for method in runs[0]}
    return {"set": name, "classes": np.sum(counts > size), "T": size, **accuracy}


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", default="", help="the methods whose names start with this")
    arguments = parser.parse_args()
    if arguments.data:
        tasks = [(name, *load(arguments.data, name), size) for name, size in TASKS]
    else:
        phantom = make_phantom(200, random_state=0)
        tasks = [("phantom", phantom.to_array(), phantom.labels, size) for size in (5, 15, 40)]
    # The problems are so small that threads only slow the peers down.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Variables are collinear|the classes vary in only")
        rows = [row(*task, arguments.seeds, arguments.only) for task in tasks]
        methods = list(rows[0])[3:]
        rows.append({"set": "mean"} | {m: round(np.mean([r[m] for r in rows]), 1) for m in methods})
    common.report("landmark_accuracy", {"Accuracy, %": rows}, arguments.output)


if __name__ == "__main__":
    main()
