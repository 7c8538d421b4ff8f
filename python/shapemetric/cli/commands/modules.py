"""``shapemetric modules``: the modularity and integration of a shape's parts."""

import argparse
from itertools import combinations
from typing import TYPE_CHECKING

from shapemetric.cli.anatomy import (
    add_modules_option,
    add_test_command,
    chosen_test_options,
)
from shapemetric.cli.coordinates import add_coordinate_options, read_coordinates
from shapemetric.cli.flags import Subparsers, add_tree_options, tree_from, units_option
from shapemetric.support.notices import notify

if TYPE_CHECKING:
    import pandas as pd


def register(subparsers: Subparsers) -> None:
    parser = add_test_command(
        subparsers,
        "modules",
        _table,
        help="test the modularity and integration of parts",
        description="Test whether a shape's parts vary independently (modularity: the covariance "
        "ratio cr) and whether they vary together (integration: the correlation r, also for each "
        "pair of several parts). With --tree, only integration is tested.",
    )
    add_modules_option(parser, required=True)
    parser.add_argument(
        "--units",
        type=units_option,
        default="auto",
        metavar="COLUMN",
        help="the replicates in the test of integration, such as individuals; or none (auto)",
    )
    add_tree_options(parser)
    add_coordinate_options(parser, momocs=False)
    parser.set_defaults(needs_mean=True)


def _table(arguments: argparse.Namespace) -> "pd.DataFrame":
    import pandas as pd

    from shapemetric.cli.module_files import read_modules
    from shapemetric.statistics.covariation import modularity
    from shapemetric.statistics.modules import integration

    tree = tree_from(arguments)
    shapes, metric = read_coordinates(arguments)
    modules = read_modules(arguments.modules, shapes, arguments.encoding)
    options, tables = chosen_test_options(arguments), {}
    if tree:
        notify("modularity cannot allow for a tree, so only integration is tested")
    else:
        tables["modularity"] = modularity(metric, shapes, modules, **options).table
    options |= {"tree": tree, "tree_lambda": arguments.tree_lambda, "tips": arguments.tips}
    tied = integration(metric, shapes, modules, units=arguments.units, **options)
    tables["integration"] = tied.table
    if len(tied.pairs) > 2:
        for (i, a), (j, b) in combinations(enumerate(tied.pairs), 2):
            tables[f"integration of {a} and {b}"] = pd.DataFrame({"r": [tied.pairs.iat[i, j]]})
    table = pd.concat(tables.values()).set_axis(list(tables))
    first = [name for name in ("cr", "r") if name in table]
    table = table[[*first, *table.columns.drop(first)]]
    return table.reset_index(names="test")
