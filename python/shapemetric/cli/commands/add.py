"""``shapemetric add``: more shapes for an index."""

import argparse

from shapemetric.cli.catalogue import add_index_argument, change_index
from shapemetric.cli.flags import Subparsers, add_jobs_option, add_scheduler_option
from shapemetric.cli.inputs import add_input_options, add_inputs, read_queries


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "add",
        help="add shapes to an index",
        description="Append shapes to an index, reading them as its own shapes were read.",
    )
    add_index_argument(parser)
    add_inputs(parser)
    add_scheduler_option(parser)
    add_jobs_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric import distributed

    with change_index(arguments) as index:
        from_files = "folder" in index._column_names()
        shapes = read_queries(arguments.inputs, arguments, index, among_others=from_files)
        distributed.add(index, shapes, client=arguments.scheduler)
