"""``shapemetric learn``: fit a classifier and save it."""

import argparse

from shapemetric.cli.labelled import METHODS, METHODS_HELP, add_labelled_options, read_labelled
from shapemetric.cli.options import Subparsers, show_progress
from shapemetric.cli.output import write_csv


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "learn",
        help="learn to classify labelled shapes",
        description="Fit a classifier and save it for `shapemetric classify`. Where it learns "
        "landmark weights, print each landmark's importance, numbered from 1.",
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--method",
        choices=METHODS,
        help=f"{METHODS_HELP} (default: kernel with --use-size, else learned for landmarks, "
        "else neighbors)",
    )
    add_labelled_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.estimators.evaluation import make_classifier

    shapes, metric = read_labelled(arguments)
    usual = "learned" if metric.kind == "landmarks" else "neighbors"
    model = make_classifier(
        arguments.method or ("kernel" if arguments.use_size else usual),
        metric,
        n_neighbors=arguments.neighbors,
        regularization=arguments.regularization,
        use_size=arguments.use_size,
        n_jobs=arguments.jobs,
        progress=show_progress(),
    )
    model.fit(shapes).save(arguments.output)
    if model.learner_ is not None:
        write_csv(["landmark", "importance"], enumerate(model.learner_.importance_.tolist(), 1))
