"""The flags of the tests of symmetry and of modules, for their commands and the report."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapemetric.cli.flags import Subparsers, add_shuffle_options, show_progress
from shapemetric.cli.output import add_table_option, write_columns
from shapemetric.metrics.base import Metric
from shapemetric.shapes import Shapes

if TYPE_CHECKING:
    import pandas as pd

    from shapemetric.statistics.bilateral import Symmetry


def add_modules_option(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--modules",
        type=Path,
        required=required,
        metavar="TABLE",
        help="each landmark's module: one column in the landmarks' order, or rows of a landmark "
        "and its module",
    )


def add_side_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--individuals", metavar="COLUMN", help="names each shape's individual")
    add("--sides", metavar="COLUMN", help="names each shape's side, in place of --pairs")
    add(
        "--error-level",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a level of measurement error, such as the photograph; repeat it, coarsest first; "
        "or none (auto)",
    )


def add_test_command(
    subparsers: Subparsers,
    name: str,
    test: Callable[[argparse.Namespace], "pd.DataFrame"],
    **texts: Any,
) -> argparse.ArgumentParser:
    """A command that writes the table of a calibrated ``test``. ``texts`` describe it."""
    parser: argparse.ArgumentParser = subparsers.add_parser(name, **texts)
    add = parser.add_argument
    add_table_option(parser)
    add("--plain", action="store_true", help="make geomorph's tests, which are not calibrated")
    add_shuffle_options(parser)
    parser.set_defaults(run=lambda given: write_columns(test(given), given.output))
    return parser


def chosen_test_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        "calibrated": not arguments.plain,
        "n_permutations": arguments.permutations,
        "random_state": arguments.seed,
        "n_jobs": arguments.jobs,
        "progress": show_progress(),
    }


def symmetry_from(
    arguments: argparse.Namespace, metric: Metric, shapes: Shapes, **options: Any
) -> "Symmetry":
    """The symmetry that the flags describe, of shapes that were not yet made symmetric."""
    from shapemetric.cli.landmark_files import read_landmark_table
    from shapemetric.statistics.bilateral import symmetry

    if bool(arguments.pairs) == bool(arguments.sides and arguments.individuals):
        raise ValueError("give either --pairs, or --sides with --individuals")
    pairs = arguments.pairs and read_landmark_table(arguments.pairs, shapes, 2, arguments.encoding)
    columns = arguments.individuals, arguments.sides
    levels = [name for name in arguments.error_level if name.casefold() != "none"]
    error = levels if arguments.error_level else "auto"
    return symmetry(metric, shapes, *columns, pairs=pairs, error=error, **options)
