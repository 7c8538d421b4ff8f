"""``shapemetric index``: build an index to search."""

import argparse
from pathlib import Path

from shapemetric.cli.inputs import add_input_options, spool_inputs
from shapemetric.cli.options import (
    Subparsers,
    add_jobs_option,
    add_metric_options,
    add_scheduler_option,
    metric_from,
    show_progress,
)


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "index",
        help="build an index of shapes for `search`",
        description="Save the shapes, with their names, labels and metadata, as an index for "
        "`shapemetric search`.",
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files or folders of shapes")
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="INDEX", help="the file to write"
    )
    group = parser.add_argument_group("embedding")
    group.add_argument(
        "--references", type=int, default=128, metavar="N", help="shapes to compare with (128)"
    )
    group.add_argument("--components", type=int, metavar="N", help="coordinates to keep (all)")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="picks the references (0)")
    group.add_argument(
        "--rough", action="store_true", help="build much faster, but search more slowly"
    )
    add_scheduler_option(parser)
    add_jobs_option(parser)
    add_metric_options(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.distributed.estimators import fit_in_batches
    from shapemetric.estimators.index import ShapeIndex
    from shapemetric.support.arrays import as_integer

    components = arguments.components
    options = {
        "n_references": as_integer(arguments.references, "--references", 1),
        "n_components": None if components is None else as_integer(components, "--components", 1),
        "random_state": as_integer(arguments.seed, "--seed", 0, 2**63 - 1),
        "rough": arguments.rough,
    }
    with spool_inputs(arguments.inputs, arguments) as spool:
        # The metric follows from the kind of shapes, their sizes, and the look of the first.
        outline = spool.outline
        first = outline.with_points([*spool[:1], *list(outline)[1:]])
        index = ShapeIndex(metric_from(arguments, first, assume="outlines")).set_params(
            **options, n_jobs=arguments.jobs, progress=show_progress()
        )
        del first
        fit_in_batches(index, spool, client=arguments.scheduler)
    index.save(arguments.output)
