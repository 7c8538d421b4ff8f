"""``shapemetric classify``: apply a saved classifier."""

import argparse
from pathlib import Path

from shapemetric.cli.flags import Subparsers, add_jobs_option, show_progress
from shapemetric.cli.inputs import add_input_options, add_inputs, read_queries
from shapemetric.cli.output import add_table_option, write_columns


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "classify",
        help="classify shapes with a learned model",
        description="Print each shape's predicted class, with the distance to its nearest "
        "neighbour or class mean or, for canonical variates and the kernel machine, the class's "
        "probability; and its typicality. A shape that is like no class is 'unknown'.",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="written by `shapemetric learn`")
    add_inputs(parser)
    add_table_option(parser)
    parser.add_argument(
        "--least-typicality",
        type=float,
        metavar="P",
        help="a less typical shape is unknown; 0 gives every shape a class (default: 0.025)",
    )
    add_jobs_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.estimators.saving import load
    from shapemetric.estimators.supervised import MetricClassifier
    from shapemetric.estimators.typicality import LEAST_TYPICALITY

    model = load(arguments.model)
    if not isinstance(model, MetricClassifier):
        raise ValueError(
            f"{arguments.model} holds a {type(model).__name__}, not a classifier; "
            "make one with `shapemetric learn`"
        )
    model.set_params(n_jobs=arguments.jobs, progress=show_progress())
    shapes = read_queries(arguments.inputs, arguments, model)
    least = LEAST_TYPICALITY if arguments.least_typicality is None else arguments.least_typicality
    table = model.predict_table(shapes, least_typicality=least).reset_index()
    if shapes.labels is not None:
        table["label"] = shapes.labels
    write_columns(table, arguments.output)
