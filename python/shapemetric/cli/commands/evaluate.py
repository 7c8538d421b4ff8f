"""``shapemetric evaluate``: compare the classifiers by cross-validation."""

import argparse

from shapemetric.cli.labelled import (
    METHODS,
    METHODS_HELP,
    add_labelled_options,
    groups_from,
    read_labelled,
)
from shapemetric.cli.options import Subparsers, show_progress
from shapemetric.cli.output import write_csv


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="cross-validate each way to classify labelled shapes",
        description="Print each method's cross-validated accuracy and confusion matrix: a row for "
        "each true class, counting how its shapes were classified.",
    )
    parser.add_argument("-o", "--output", metavar="CSV", help="default: standard output")
    parser.add_argument(
        "--method",
        action="append",
        choices=METHODS,
        help=f"{METHODS_HELP} (repeat it for several; default: all that apply)",
    )
    parser.add_argument("--folds", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--groups",
        metavar="COLUMN",
        help="keep shapes that share this value, such as an individual's, in one fold",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the folds (0)")
    add_labelled_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.estimators.evaluation import evaluate

    shapes, metric = read_labelled(arguments)
    results = evaluate(
        shapes,
        shapes.labels,
        metric,
        methods=arguments.method,
        groups=groups_from(arguments, shapes),
        folds=arguments.folds,
        random_state=arguments.seed,
        n_neighbors=arguments.neighbors,
        regularization=arguments.regularization,
        n_jobs=arguments.jobs,
        progress=show_progress(),
    )
    classes = results[0].classes.tolist()
    write_csv(
        ["method", "accuracy", "balanced_accuracy", "class", *(f"as {name}" for name in classes)],
        (
            [one.method, round(one.accuracy, 4), round(one.balanced_accuracy, 4), name, *counts]
            for one in results
            for name, counts in zip(classes, one.confusion.tolist(), strict=True)
        ),
        arguments.output,
    )
