"""``shapemetric classify``: apply a saved classifier."""

import argparse

from shapemetric.cli.inputs import add_input_options, read_queries
from shapemetric.cli.options import Subparsers, add_jobs_option, show_progress
from shapemetric.cli.output import write_csv


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "classify",
        help="classify shapes with a learned model",
        description="Print each shape's predicted class, with the distance to its nearest "
        "neighbour or class mean or, for canonical variates and the kernel machine, the class's "
        "probability.",
    )
    parser.add_argument("model", metavar="MODEL", help="written by `shapemetric learn`")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files or folders")
    parser.add_argument("-o", "--output", metavar="CSV", help="default: standard output")
    add_jobs_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.estimators.saving import load
    from shapemetric.estimators.supervised import MetricClassifier

    model = load(arguments.model)
    if not isinstance(model, MetricClassifier):
        raise ValueError(
            f"{arguments.model} holds a {type(model).__name__}, not a classifier; "
            "make one with `shapemetric learn`"
        )
    model.set_params(n_jobs=arguments.jobs, progress=show_progress())
    shapes = read_queries(arguments.inputs, arguments, model)
    table = model.predict_table(shapes).reset_index()
    if shapes.labels is not None:
        table["label"] = shapes.labels
    write_csv(table.columns, table.itertuples(index=False), arguments.output)
