"""``shapemetric pca``: the principal components of a study."""

import argparse

import numpy as np

from shapemetric.cli.coordinates import add_coordinate_options, read_coordinates
from shapemetric.cli.flags import Subparsers, show_progress
from shapemetric.cli.output import add_table_option, write_columns
from shapemetric.shapes.columns import side_by_side


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "pca",
        help="write the principal components' variances, or scores",
        description="Print each principal component's variance, its share and the running sum of "
        "the shares.",
    )
    add = parser.add_argument
    add_table_option(parser)
    add("--scores", action="store_true", help="print each shape's metadata and scores instead")
    add_coordinate_options(parser)
    parser.set_defaults(run=run, needs_mean=True)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.statistics.vectors import Sample

    shapes, metric = read_coordinates(arguments)
    space = Sample.of(metric, shapes, arguments.jobs, show_progress()).space("tangent")
    found = space.principal_components()
    names = [f"PC{k + 1}" for k in range(len(found.variances))]
    if arguments.scores:
        scores = dict(zip(names, space.leading_scores(len(names)).T, strict=True))
        write_columns(side_by_side(shapes.columns, scores), arguments.output)
        return
    shares = {"share": found.shares, "cumulative": np.cumsum(found.shares)}
    write_columns({"component": names, "variance": found.variances, **shares}, arguments.output)
