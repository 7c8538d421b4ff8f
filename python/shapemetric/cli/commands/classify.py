"""``shapemetric classify``: apply a saved classifier."""

import argparse
from typing import Any

from shapemetric.cli.inputs import add_input_options, read_inputs
from shapemetric.cli.options import Subparsers, add_jobs_option, show_progress
from shapemetric.cli.output import write_csv


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "classify",
        help="classify shapes with a learned model",
        description="Print each shape's predicted class, with the distance to its nearest "
        "neighbour or class mean or, for canonical variates, the class's probability.",
    )
    parser.add_argument("model", metavar="MODEL", help="written by `shapemetric learn`")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files or folders")
    parser.add_argument("-o", "--output", metavar="CSV", help="default: standard output")
    add_jobs_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.estimators.classifier import ShapeClassifier
    from shapemetric.estimators.cva import ShapeCVA
    from shapemetric.estimators.saving import load

    model = load(arguments.model)
    if not isinstance(model, ShapeClassifier | ShapeCVA):
        raise ValueError(
            f"{arguments.model} holds a {type(model).__name__}, not a classifier; "
            "make one with `shapemetric learn`"
        )
    model.set_params(n_jobs=arguments.jobs, progress=show_progress())
    # Estimating missing landmarks reads this.
    arguments.reflection = getattr(model.metric_, "reflection", False)
    shapes = read_inputs(arguments.inputs, arguments)

    columns: dict[str, Any] = {"name": shapes.names}
    if isinstance(model, ShapeCVA):
        probabilities = model.predict_proba(shapes)
        columns["predicted"] = model.classes_[probabilities.argmax(axis=1)].tolist()
        columns["probability"] = probabilities.max(axis=1).tolist()
    else:
        distances, neighbors = model.kneighbors(shapes)
        columns["predicted"] = model._elect(neighbors).tolist()
        columns["distance"] = distances[:, 0].tolist()
    if shapes.labels is not None:
        columns["label"] = shapes.labels.tolist()
    write_csv(columns, zip(*columns.values(), strict=True), arguments.output)
