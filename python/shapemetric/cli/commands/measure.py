"""``shapemetric measure``: a table with one row per shape."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from shapemetric.cli.destinations import TABLES
from shapemetric.cli.flags import (
    Subparsers,
    add_jobs_option,
    add_metric_options,
    add_seed_option,
    metric_from,
    show_progress,
)
from shapemetric.cli.inputs import add_input_options, add_inputs, read_inputs
from shapemetric.cli.output import write_columns
from shapemetric.shapes.columns import find_column

if TYPE_CHECKING:
    import pandas as pd

    from shapemetric.shapes import Shapes


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "measure",
        help="measure each shape, and score or cluster them",
        description="Print one row per shape: its source, object number, position and metadata; "
        "its area, perimeter, circularity, solidity and elongation, in the image's units (for "
        "landmarks, the centroid size); and on request its scores, its cluster and how "
        "unusual it is.",
    )
    add_inputs(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="TABLE",
        help="CSV, or .geojson for QuPath (default: standard output)",
    )
    for flag, what in ("--scores", "principal components"), ("--clusters", "clusters"):
        parser.add_argument(
            flag,
            type=int,
            nargs="?",
            const=5,
            default=0,
            metavar="N",
            help=f"add N {what} of shape (5 if N is left out)",
        )
    parser.add_argument("--unusual", action="store_true", help="add how unusual each shape is")
    parser.add_argument(
        "--shares",
        metavar="COLUMN",
        help="in place of the shapes, print each cluster's share for each value of this column",
    )
    parser.add_argument(
        "--units",
        metavar="COLUMN",
        help="with --shares, the replicates, such as wells: print each, and average over them",
    )
    add_seed_option(parser, "clusters")
    add_jobs_option(parser)
    add_metric_options(parser)
    add_input_options(parser)
    parser.set_defaults(run=run, writes=(*TABLES, ".geojson"))


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.statistics.measurements import measure

    as_geojson = Path(arguments.output or "").suffix.lower() == ".geojson"
    if arguments.units and not arguments.shares:
        raise ValueError("--units needs --shares COLUMN")
    if arguments.shares and (as_geojson or not arguments.clusters):
        raise ValueError("--shares needs --clusters N, and writes a table, not GeoJSON")
    shapes = read_inputs(arguments.inputs, arguments)
    by, units = (
        name and find_column(name, shapes.columns) for name in (arguments.shares, arguments.units)
    )
    table = measure(
        shapes,
        metric_from(arguments, shapes),
        scores=arguments.scores,
        clusters=arguments.clusters,
        unusual=arguments.unusual,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        progress=show_progress(),
    )
    if as_geojson:
        _write_geojson(arguments.output, shapes, table)
        return
    table = table.reset_index(allow_duplicates=True)
    write_columns(_shares(table, by, units) if by else table, arguments.output)


def _write_geojson(path: str, shapes: "Shapes", table: "pd.DataFrame") -> None:
    from shapemetric.io.writing import write

    # The writer takes the label and the place in the image from the shapes themselves.
    columns = table.drop(columns=list(shapes.columns.keys() - shapes.metadata), errors="ignore")
    write(path, shapes.with_points(shapes, metadata=dict(columns.items())))


def _shares(table: "pd.DataFrame", by: str, units: str | None) -> "pd.DataFrame":
    """A row per value of ``by`` and then, with ``units``, a row per unit."""
    import pandas as pd

    from shapemetric.statistics.clusters import cluster_shares

    groups = cluster_shares(table, by, units).reset_index()
    if units in (None, by):
        return groups
    each = cluster_shares(table, [by, units]).reset_index().assign(n_units=1)
    groups.insert(1, units, "(all)")
    return pd.concat([groups, each])
