"""``shapemetric evaluate``: compare the classifiers by cross-validation."""

import argparse
import sys
from typing import TYPE_CHECKING

from shapemetric.cli.flags import Subparsers, add_seed_option
from shapemetric.cli.labelled import (
    METHODS,
    METHODS_HELP,
    add_labelled_options,
    classifier_options,
    read_labelled,
)
from shapemetric.cli.output import add_table_option, write_columns

if TYPE_CHECKING:
    import pandas as pd


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="cross-validate each way to classify labelled shapes",
        description="Print each method's cross-validated accuracy and confusion matrix: a row for "
        "each true class, counting how its shapes were classified. Two baselines stand beside the "
        "methods: the largest class, and the ordinary measurements alone.",
    )
    add_table_option(parser)
    parser.add_argument(
        "--method",
        action="append",
        choices=METHODS,
        help=f"{METHODS_HELP} (repeat it for several; default: all that apply)",
    )
    parser.add_argument(
        "--folds",
        type=int,
        default=5,
        metavar="N",
        help="how many parts are held out in turn (default: 5)",
    )
    parser.add_argument(
        "--space",
        choices=["exact", "embedding"],
        default="exact",
        help="compare by the metric, or by an embedding, which is quicker (default: exact)",
    )
    parser.add_argument("--max-shapes", type=int, metavar="N", help="use only N, drawn at random")
    add_seed_option(parser, "folds")
    add_labelled_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from shapemetric.estimators.evaluation import evaluate

    shapes, metric = read_labelled(arguments, arguments.method or [])
    table = evaluate(
        metric,
        shapes,
        methods=arguments.method,
        space=arguments.space,
        max_shapes=arguments.max_shapes,
        folds=arguments.folds,
        random_state=arguments.seed,
        **classifier_options(arguments),
    )
    write_columns(table.round(4), arguments.output)
    summary, units = _summary(table.drop_duplicates("method")), table.attrs["units"]
    held_out = f"with each value of '{units}' in one fold, " if units else ""
    print(f"shapemetric: {held_out}{summary}", file=sys.stderr)


def _summary(methods: "pd.DataFrame") -> str:
    def figures(verdict: str) -> str:
        rows = methods[methods["verdict"] == verdict].itertuples()
        return " and ".join(f"{r.method} {r.accuracy:.1%} +/- {r.standard_error:.1%}" for r in rows)

    best, baselines = figures("best"), figures("baseline")
    if not best:
        return f"no method beats the baselines, {baselines}, by more than sampling error"
    return f"the best is {best}; the baselines are {baselines}"
