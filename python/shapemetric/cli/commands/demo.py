"""``shapemetric demo``: search and metric learning at work, with nothing to download."""

import argparse
import time
from pathlib import Path

import numpy as np

from shapemetric.cli.flags import Subparsers, add_jobs_option, show_progress
from shapemetric.cli.output import save_picture
from shapemetric.metrics.region import RegionMetric

_LETTERS = "ABCEFGHJKMPQRSTUVWXYZabdefghkmrty23456789"
_QUERIES = 80
_HITS = 10
# The landmarks of a made-up wing. The first six go round its edge.
_WING = np.c_[[0, 6, 9, 10, 8.5, 5, 5.5, 5.2, 2.5], [0, 2.2, 1.6, 0, -1.8, -2.6, -0.2, -1.3, 0.2]]


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "demo",
        help="search letter outlines, and learn a landmark metric",
        description="Index letter outlines from matplotlib's fonts, and compare the index with an "
        "exact scan. Then learn which landmarks tell two made-up classes apart.",
    )
    parser.add_argument(
        "-o",
        "--output",
        dest="folder",
        type=Path,
        default=Path("shapemetric-demo"),
        metavar="DIR",
        help="the folder for the pictures and the index (default: shapemetric-demo)",
    )
    add_jobs_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.folder
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    _search_letters(folder, arguments.jobs)
    learn_landmarks(folder / "phantom.png", arguments.jobs)
    print(f"\nSaved hits.png, phantom.png, letters.index and queries.npz in {folder}. Try:")
    print(f"  shapemetric search {folder / 'letters.index'} {folder / 'queries.npz'} -k 3")


def _search_letters(folder: Path, n_jobs: int | None) -> None:
    from shapemetric import datasets, plot
    from shapemetric.estimators.index import ShapeIndex
    from shapemetric.io.writing import write

    rng = np.random.default_rng(0)
    letters = datasets.make_letters(_LETTERS)
    order = rng.permutation(len(letters))
    collection, held_out = letters[order[_QUERIES:]], letters[order[:_QUERIES]]
    angles = rng.uniform(0, 2 * np.pi, _QUERIES)
    turns = [[[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]] for a in angles]
    queries = held_out.with_points(one @ turn for one, turn in zip(held_out, turns, strict=True))
    metric = RegionMetric()
    index = ShapeIndex(
        metric, n_references=48, random_state=0, n_jobs=n_jobs, progress=show_progress()
    )

    print(f"Outlines: {len(collection)} letters and digits from matplotlib's fonts", flush=True)
    started = time.perf_counter()
    index.fit(collection).set_params(progress=False)
    fitted = time.perf_counter()
    distances, found = index.search(queries, _HITS)
    searched = time.perf_counter()
    exact = metric.pairwise(queries, collection, n_jobs=n_jobs)
    scanned = time.perf_counter()

    print(f"Indexed in {fitted - started:.1f} s. The queries are {_QUERIES} others, rotated.\n")
    print(f"{'':12}{'right letter':>16}{f'top {_HITS} found':>16}{'time per query':>17}")
    limits = np.sort(exact, axis=1)[:, _HITS - 1 : _HITS]
    for name, hits, seconds in (
        ("exact scan", np.argsort(exact, axis=1, kind="stable")[:, :_HITS], scanned - searched),
        ("index", found, searched - fitted),
    ):
        accuracy = np.mean(np.asarray(collection.labels)[hits[:, 0]] == queries.labels)
        recall = np.mean(np.take_along_axis(exact, hits, axis=1) <= limits)
        print(f"{name:12}{accuracy:16.1%}{recall:16.1%}{1000 * seconds / _QUERIES:14.1f} ms")
    speedup = (scanned - searched) / (searched - fitted)
    print(f"\nThe index is {speedup:.1f} times as fast, and gains as collections grow.", flush=True)

    results = distances[:5, :5], found[:5, :5]
    save_picture(plot.hits(index, queries[:5], results=results), folder / "hits.png")
    index.save(folder / "letters.index")
    write(folder / "queries.npz", queries[:5])


def learn_landmarks(picture: Path, n_jobs: int | None = None) -> None:
    """Show what learned weights gain on the phantom, and that they find a wing's one difference."""
    from matplotlib import pyplot

    from shapemetric import datasets, plot
    from shapemetric.estimators.classifier import ShapeClassifier
    from shapemetric.estimators.learner import ProcrustesMetricLearner
    from shapemetric.metrics.procrustes import ProcrustesMetric

    training = datasets.make_phantom(15, random_state=0)
    test = datasets.make_phantom(500, random_state=1)
    learner = ProcrustesMetricLearner(n_jobs=n_jobs).fit(training)
    print("\nLandmarks: noisy squares and rectangles (the phantom), whose corner 2 is only noise")
    print(f"Nearest-neighbour accuracy, from {len(training)} shapes on {len(test)} others:")
    for name, metric in ("Procrustes", ProcrustesMetric()), ("learned metric", learner.metric_):
        classifier = ShapeClassifier(metric, n_jobs=n_jobs).fit(training)
        print(f"  {name:16}{classifier.score(test, test.labels):.1%}")

    figure, axes = pyplot.subplot_mosaic("abc", figsize=(13, 4), width_ratios=[1, 0.8, 1.4])
    figure.set_layout_engine("constrained")
    plot.landmarks(test[::5], ax=axes["a"]).set_title("The phantom: corner 2 is only noise")
    plot.transformed_landmark(learner, test[::5], ax=axes["b"])
    axes["b"].set_title("Its corners' most weighted combination")

    # Shuffled labels get as much weight to hand out as real ones. So a landmark outdoes them only
    # if it holds most of the difference, as here, and none of the phantom's corners does.
    wings = _WING + np.random.default_rng(0).normal(0, 0.07, (80, *_WING.shape))
    wings[40:, 6, 0] += 0.3
    learner.fit(wings, np.arange(80) // 40)
    print("\nWings of two species, which differ at landmark 7 alone")
    print("  landmark             ", *(f"{k + 1:4}" for k in range(len(_WING))))
    print("  importance           ", *(f"{value:4.1f}" for value in learner.importance_))
    if (shuffled := learner.shuffled_importance_) is not None:
        print("  most by random labels", *(f"{value:4.1f}" for value in shuffled.max(axis=0)))
    print("Only a difference that lies mostly in one landmark stands out so clearly.")
    plot.importance(learner, links=[(k, (k + 1) % 6) for k in range(6)], ax=axes["c"])
    axes["c"].set_title("Wings that differ at landmark 7 alone", y=1.08)
    save_picture(axes["c"], picture)
