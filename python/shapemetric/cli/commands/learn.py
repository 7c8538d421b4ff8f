"""``shapemetric learn``: fit a classifier and save it."""

import argparse

from shapemetric.cli.flags import Subparsers
from shapemetric.cli.labelled import (
    METHODS,
    METHODS_HELP,
    add_labelled_options,
    classifier_options,
    read_labelled,
)
from shapemetric.cli.output import write_columns
from shapemetric.metrics.base import Metric


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "learn",
        help="learn to classify labelled shapes",
        description="Fit a classifier and save it for `shapemetric classify`. Where it learns "
        "landmark weights, print each landmark's importance, numbered from 1, and the least and "
        "the most that shuffled labels give it.",
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--method",
        choices=METHODS,
        help=f"{METHODS_HELP} (default: cva for landmarks and kernel for curves; but kernel with "
        "--use-size, and one that takes -k or --regularization if that is given)",
    )
    add_labelled_options(parser)
    parser.set_defaults(run=run, writes=())


def run(arguments: argparse.Namespace) -> None:
    import pandas as pd

    from shapemetric.estimators.methods import make_classifier

    shapes, metric = read_labelled(arguments, [arguments.method] if arguments.method else [])
    method = arguments.method or _default_method(arguments, metric)
    model = make_classifier(method, metric, **classifier_options(arguments))
    learner = model.fit(shapes).learner_
    # Read before saving, so that the file holds the shuffles too.
    shuffled = None if learner is None else learner.shuffled_importance_
    model.save(arguments.output)
    if learner is not None:
        table = pd.DataFrame({"landmark": range(1, len(learner.mean_) + 1)})
        table["importance"] = learner.importance_
        if shuffled is not None:
            table["least_shuffled"], table["most_shuffled"] = shuffled.min(0), shuffled.max(0)
        write_columns(table, None)


def _default_method(arguments: argparse.Namespace, metric: Metric) -> str:
    """The most accurate in docs/benchmarks.md, unless it would ignore a flag."""
    landmarks = metric.kind == "landmarks"
    if arguments.use_size:
        return "kernel"
    if arguments.neighbors is not None or arguments.regularization is not None:
        return "learned" if landmarks else "neighbors"
    return "cva" if landmarks else "kernel"
