"""``shapemetric compact``: write an index anew."""

import argparse

from shapemetric.cli.catalogue import add_index_argument, change_index
from shapemetric.cli.flags import Subparsers, add_jobs_option


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "compact",
        help="give back the space of an index's removed shapes, or refit it",
        description="Write an index anew, without the shapes that were removed from it.",
    )
    add_index_argument(parser)
    parser.add_argument(
        "--refit",
        action="store_true",
        help="also fit the index anew, which helps after adding shapes of a new sort",
    )
    add_jobs_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    with change_index(arguments, compact=True) as index:
        if arguments.refit:
            index.refit()
