"""``shapemetric symmetry``: the analysis of variance of two sides."""

import argparse
from typing import TYPE_CHECKING

from shapemetric.cli.anatomy import (
    add_side_options,
    add_test_command,
    chosen_test_options,
    symmetry_from,
)
from shapemetric.cli.flags import Subparsers
from shapemetric.cli.sliders import add_study_options, read_and_slide

if TYPE_CHECKING:
    import pandas as pd


def register(subparsers: Subparsers) -> None:
    parser = add_test_command(
        subparsers,
        "symmetry",
        _table,
        help="test directional and fluctuating asymmetry",
        description="Write the analysis of variance of the individual, the side, their interaction "
        "and measurement error. Give --pairs for one structure with two halves, or --sides and "
        "--individuals for two structures.",
    )
    add_side_options(parser)
    add_study_options(parser, reduces=False)
    parser.set_defaults(needs_mean=True)


def _table(arguments: argparse.Namespace) -> "pd.DataFrame":
    shapes, metric = read_and_slide(arguments)
    result = symmetry_from(arguments, metric, shapes, **chosen_test_options(arguments))
    return result.table.assign(space=result.space).reset_index()
